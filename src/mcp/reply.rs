//! What a tool answers. Some clients show a model only the text and others only the data, so each is complete.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::act::Outcome;
use crate::base::error::Result;
use crate::report::outcome;

pub struct ToolReply {
    is_ok: bool,
    text: String,
    data: Value,
}

impl ToolReply {
    pub fn found(text: &str, data: Value) -> Self {
        Self { is_ok: true, text: plain(text), data }
    }

    pub fn of(ended: &Outcome) -> Self {
        let text = plain(&(outcome::result(ended) + &outcome::complaints(ended)));
        let mut data = json!(outcome::OutcomeJson::of(ended));
        // `show` has the frontmatter, for whoever needs it.
        data["item"].as_object_mut().map(|item| item.remove("fields"));
        let brief = data["brief"].as_str().map(str::to_owned);
        Self { is_ok: ended.is_ok(), text, data }.remark("brief", brief)
    }

    pub fn or_failure(reply: Result<Self>) -> Self {
        reply.unwrap_or_else(|error| Self::of(&Outcome::failed(error)))
    }

    pub fn is_ok(&self) -> bool {
        self.is_ok
    }

    /// Adds a remark that the model must not miss.
    pub fn remark(mut self, key: &str, text: Option<String>) -> Self {
        if let Some(text) = text.as_deref().map(plain) {
            self.text = format!("{}\n{text}", self.text).trim().to_owned();
            self.data[key] = text.into();
        }
        self
    }
}

impl From<ToolReply> for CallToolResult {
    fn from(ToolReply { is_ok, text, data }: ToolReply) -> Self {
        let mut result = if is_ok { Self::structured(data) } else { Self::structured_error(data) };
        result.content = vec![ContentBlock::text(text)];
        result
    }
}

fn plain(coloured: &str) -> String {
    anstream::adapter::strip_str(coloured).to_string().trim_end().to_owned()
}
