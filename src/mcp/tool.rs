//! A tool is a struct of its arguments. Its comments are what a model reads, so every word in them costs context.

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments;
use super::call::Call;
use super::reply::ToolReply;
use crate::base::error::Result;

pub trait McpTool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: ToolEffect;
    /// Once it has succeeded, the lease that the agent had before is of no interest.
    const SETTLES_CLAIM: bool = false;

    fn run(self, call: &Call<'_>) -> Result<ToolReply>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolEffect {
    Reads,
    /// A repeated call changes nothing more.
    Sets,
    Adds,
    /// It may take work out of the checkout.
    Removes,
}

/// A tool in the server's list.
pub struct Offered {
    pub name: &'static str,
    pub declaration: fn() -> rmcp::model::Tool,
    pub run: fn(&Call<'_>, JsonObject) -> Result<ToolReply>,
}

impl Offered {
    pub const fn of<T: McpTool>() -> Self {
        Self { name: T::NAME, declaration: declaration::<T>, run: run::<T> }
    }
}

fn run<T: McpTool>(call: &Call<'_>, given: JsonObject) -> Result<ToolReply> {
    let tool: T = arguments::read(T::NAME, &schema::<T>(), given)?;
    // A client may run a tool that only reads without asking its user, so such a tool pushes no heartbeat.
    if T::EFFECT == ToolEffect::Reads {
        let reply = ToolReply::or_failure(tool.run(call));
        return Ok(reply.remark("lease", call.word_on_lease()).remark("sent_back", call.word_on_rework()));
    }
    let lease = call.renew_lease();
    let reply = ToolReply::or_failure(tool.run(call));
    let reply = reply.remark("sent_back", call.word_on_rework());
    Ok(if T::SETTLES_CLAIM && reply.is_ok() { reply } else { reply.remark("lease", lease) })
}

fn declaration<T: McpTool>() -> rmcp::model::Tool {
    let mut schema = schema::<T>();
    let about = schema.remove("description").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    let hints = ToolAnnotations::new()
        .read_only(T::EFFECT == ToolEffect::Reads)
        .destructive(T::EFFECT == ToolEffect::Removes)
        .idempotent(T::EFFECT != ToolEffect::Adds)
        .open_world(false);
    rmcp::model::Tool::new(T::NAME, about, schema).with_annotations(hints)
}

fn schema<T: McpTool>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(shorten));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

/// Leaves one type and the description. Some clients refuse a list of types, or a format that they do not know.
fn shorten(schema: &mut Schema) {
    for key in ["$schema", "title", "default", "format", "minimum"] {
        schema.remove(key);
    }
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), first);
    }
}
