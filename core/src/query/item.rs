//! An item as every command's JSON shows it. The names of these fields are its keys.

use serde::Serialize;
use serde_json::Value as Json;

use crate::boards::Board;
use crate::document::{Map, Node, Value, time};
use crate::git::join;
use crate::model::item::Item;

#[derive(Debug, Clone, Serialize)]
pub struct ItemView {
    pub id: String,
    pub title: String,
    pub status: String,
    /// From the top of the repository.
    pub path: String,
    pub holder: Option<String>,
    pub generation: u64,
    pub lease_until: Option<String>,
    /// The whole frontmatter.
    pub fields: serde_json::Map<String, Json>,
}

impl ItemView {
    /// `root` is the board's folder.
    pub fn of(item: &Item, rules: &dyn Board, root: &str) -> Self {
        let state = rules.state(item);
        Self {
            id: item.id.clone(),
            title: rules.card(item).title,
            status: state.status,
            path: join(root, &item.path),
            lease_until: state.claim.as_ref().and_then(|claim| claim.expires).map(time::show),
            holder: state.claim.map(|claim| claim.holder),
            generation: state.generation,
            fields: object(&item.fields, &item.text.lines().collect::<Vec<_>>()),
        }
    }
}

fn object(map: &Map, lines: &[&str]) -> serde_json::Map<String, Json> {
    map.iter().map(|(key, node)| (key.to_owned(), json(node, lines))).collect()
}

fn json(node: &Node, lines: &[&str]) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Text(text) => {
            // A parsed value does not remember its quotes, so its line is asked.
            let line = lines.get((node.line as usize).saturating_sub(1)).copied().unwrap_or_default();
            let is_quoted = || ['"', '\''].iter().any(|quote| line.contains(&format!("{quote}{text}{quote}")));
            literal(text).filter(|_| !is_quoted()).unwrap_or_else(|| Json::from(text.as_str()))
        }
        Value::List(nodes) => nodes.iter().map(|node| json(node, lines)).collect(),
        Value::Map(map) => object(map, lines).into(),
    }
}

/// A flag or a number, if JSON spells it the same. So `007` and `1234e56` stay text.
fn literal(text: &str) -> Option<Json> {
    let might_be =
        matches!(text, "true" | "false") || text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.'));
    let value: Json = might_be.then(|| text.parse().ok())??;
    let spelt = value.to_string();
    (spelt == text).then_some(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    #[test]
    fn fields_have_the_types_that_they_are_written_with() {
        let text = "---\na: 3\nb: '3'\nc: 007\nd: false\ne: \"true\"\nf: null\ng: [1.5, 2026-06-01]\nh: 1234e56\n---\n";
        let fields = object(&Document::split(text).unwrap().fields().unwrap(), &text.lines().collect::<Vec<_>>());
        let expected = json!({
            "a": 3, "b": "3", "c": "007", "d": false, "e": "true", "f": null, "g": [1.5, "2026-06-01"], "h": "1234e56"
        });
        assert_eq!(Json::from(fields), expected);
    }
}
