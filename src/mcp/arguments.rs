//! Arguments as models really send them: `1` for `"1"`, `[1, 3]` for `"1,3"`, and `""` for what they mean to leave out.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};

/// The arguments of the tool `name`, whose `schema` says what each should be.
pub fn read<T: DeserializeOwned>(tool: &str, schema: &JsonObject, mut given: JsonObject) -> Result<T> {
    let none = JsonObject::new();
    let properties = schema.get("properties").and_then(Value::as_object).unwrap_or(&none);
    given.retain(|_, value| !is_blank(value));
    for (name, value) in &mut given {
        let Some(property) = properties.get(name) else {
            let error = Error::usage(format!("`{tool}` has no argument `{}`", clip(name)));
            return Err(error.hint(choose(name, properties.keys().map(String::as_str))));
        };
        *value = as_type(property["type"].as_str(), value)
            .map_err(|wanted| Error::usage(format!("`{name}` must be {wanted}")).hint("correct it, and call again."))?;
    }
    let mut required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    if let Some(missing) = required.find(|name| !given.contains_key(*name)) {
        return Err(Error::usage(format!("`{tool}` needs `{missing}`")).hint("add it, and call again."));
    }
    serde_json::from_value(given.into()).map_err(|error| Error::usage(format!("an argument is invalid: {error}")))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        _ => false,
    }
}

/// The error says what the value should have been.
fn as_type(wanted: Option<&str>, value: &Value) -> Result<Value, &'static str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts: Option<Vec<String>> = items.iter().filter(|item| !is_blank(item)).map(text_of).collect();
    let text = texts.as_ref().map(|texts| texts.join(","));
    let word = text.as_deref().unwrap_or_default().trim().to_lowercase();
    match wanted {
        Some("array") => texts.map(Value::from).ok_or("a list of strings"),
        Some("boolean") => word.parse::<bool>().map(Value::from).map_err(|_| "true or false"),
        Some("integer") => word.parse::<u32>().map(Value::from).map_err(|_| "a whole number, 0 or more"),
        _ if value.is_boolean() => Err("a string"),
        _ => text.map(Value::from).ok_or("a string"),
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if number.is_f64() => number.as_f64().map(|number| number.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
