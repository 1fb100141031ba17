//! The tools, as a model reads of them. Every word here costs each agent some of its context.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use self::Type::{Flag, Number, Text, Texts};
use super::calls::{self, Agent, Reply};
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    effect: Effect,
    /// The name, type and description of each argument.
    arguments: &'static [(&'static str, Type, &'static str)],
    required: &'static [&'static str],
    pub run: fn(&Agent, Arguments) -> Result<Reply>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    /// A repeated call changes nothing more.
    Sets,
    Adds,
    /// It may take work out of the checkout.
    Removes,
}

#[derive(Clone, Copy)]
enum Type {
    Text,
    Texts,
    Flag,
    Number,
}

const ID: (&str, Type, &str) = ("id", Text, "Default: the story you hold");
const MESSAGE: (&str, Type, &str) = ("message", Text, "For the story's log");
const TICK: (&str, Type, &str) = ("tick", Text, "Criteria that are met: `all` or `1,3`");
const EVIDENCE: (&str, Type, &str) = ("evidence", Text, "What shows that it works");
const KIND: (&str, Type, &str) = ("type", Text, "");
const EPIC: (&str, Type, &str) = ("epic", Text, "");
const SPRINT: (&str, Type, &str) = ("sprint", Text, "");

pub const TOOLS: [Tool; 8] = [
    Tool {
        name: "list",
        about: "List open stories, best first.",
        effect: Effect::Reads,
        arguments: &[
            ("text", Text, "Words in the id or title"),
            ("status", Text, ""),
            ("ready", Flag, "Only what can be claimed now"),
            ("blocked", Flag, ""),
            ("mine", Flag, ""),
            KIND,
            EPIC,
            SPRINT,
            ("limit", Number, "Default 20, at most 200"),
        ],
        required: &[],
        run: calls::list,
    },
    Tool {
        name: "show",
        about: "Read a story: its text, criteria, dependencies and what may come next.",
        effect: Effect::Reads,
        arguments: &[ID],
        required: &[],
        run: calls::show,
    },
    Tool {
        name: "claim",
        about: "Claim a story before you work on it.",
        effect: Effect::Sets,
        arguments: &[
            ("id", Text, "Default: the best free story"),
            ("take_over", Flag, "Take over a claim whose lease has run out; needs id"),
            KIND,
            EPIC,
            SPRINT,
        ],
        required: &[],
        run: calls::claim,
    },
    Tool {
        name: "note",
        about: "Record progress or evidence, or tick criteria.",
        effect: Effect::Adds,
        arguments: &[ID, MESSAGE, TICK, EVIDENCE],
        required: &[],
        run: calls::note,
    },
    Tool {
        name: "move",
        about: "Move a story one status on. Push your work first.",
        effect: Effect::Sets,
        arguments: &[ID, ("to", Text, "One of the board's statuses; `show` names the next"), TICK, EVIDENCE, MESSAGE],
        required: &["to"],
        run: calls::move_to,
    },
    Tool {
        name: "block",
        about: "Mark a story as waiting for someone, or clear that.",
        effect: Effect::Sets,
        arguments: &[
            ID,
            ("owner", Text, "Who must act"),
            ("action", Text, "The exact decision or input needed"),
            ("clear", Flag, "Unblock it"),
            MESSAGE,
        ],
        required: &[],
        run: calls::block,
    },
    Tool {
        name: "release",
        about: "Give a story up.",
        effect: Effect::Removes,
        arguments: &[ID, MESSAGE, ("salvage", Flag, "After losing the claim: move your work to a salvage branch")],
        required: &[],
        run: calls::release,
    },
    Tool {
        name: "new",
        about: "Add a story to the backlog, for work that is not part of yours.",
        effect: Effect::Adds,
        arguments: &[
            ("title", Text, ""),
            ("story", Text, "Who needs what, and why"),
            ("criteria", Texts, "Acceptance criteria"),
            ("depends_on", Texts, "Ids"),
            ("points", Number, ""),
            ("priority", Text, ""),
            KIND,
            EPIC,
        ],
        required: &["title"],
        run: calls::new,
    },
];

/// The arguments of all tools. Each tool is given only those that it declares.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub id: Option<String>,
    pub message: Option<String>,
    pub tick: Option<String>,
    pub evidence: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub epic: Option<String>,
    pub sprint: Option<String>,
    pub text: Option<String>,
    pub status: Option<String>,
    pub ready: bool,
    pub blocked: bool,
    pub mine: bool,
    pub limit: Option<u32>,
    pub take_over: bool,
    pub to: String,
    pub owner: Option<String>,
    pub action: Option<String>,
    pub clear: bool,
    pub salvage: bool,
    pub title: String,
    pub story: Option<String>,
    pub criteria: Vec<String>,
    pub depends_on: Vec<String>,
    pub points: Option<u32>,
    pub priority: Option<String>,
}

impl Tool {
    pub fn declaration(&self) -> rmcp::model::Tool {
        let property = |(name, kind, about): &(&str, Type, &str)| {
            let mut schema = kind.schema();
            if !about.is_empty() {
                schema["description"] = (*about).into();
            }
            ((*name).to_owned(), schema)
        };
        let properties: JsonObject = self.arguments.iter().map(property).collect();
        let mut schema =
            JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        schema.extend((!self.required.is_empty()).then(|| ("required".into(), self.required.into())));
        let hints = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Removes)
            .idempotent(self.effect != Effect::Adds)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.about, schema).with_annotations(hints)
    }

    /// Models write `null` or an empty text for what they mean to leave out.
    pub fn read(&self, mut given: JsonObject) -> Result<Arguments> {
        given.retain(|_, value| !value.is_null() && !value.as_str().is_some_and(|text| text.trim().is_empty()));
        for (name, value) in &given {
            let Some((_, kind, _)) = self.arguments.iter().find(|(known, ..)| known == name) else {
                let known = self.arguments.iter().map(|(known, ..)| *known);
                return Err(
                    Error::usage(format!("`{}` has no argument `{}`", self.name, clip(name))).hint(choose(name, known))
                );
            };
            if let Some(wanted) = kind.objection(value) {
                return Err(Error::usage(format!("`{name}` must be {wanted}")).hint("correct it, and call again."));
            }
        }
        if let Some(missing) = self.required.iter().find(|name| !given.contains_key(**name)) {
            return Err(Error::usage(format!("`{}` needs `{missing}`", self.name)).hint("add it, and call again."));
        }
        serde_json::from_value(given.into()).map_err(|error| Error::usage(format!("an argument is invalid: {error}")))
    }
}

impl Type {
    fn schema(self) -> Value {
        match self {
            Text => json!({"type": "string"}),
            Texts => json!({"type": "array", "items": {"type": "string"}}),
            Flag => json!({"type": "boolean"}),
            Number => json!({"type": "integer"}),
        }
    }

    /// What `value` should have been, if it is not of this type.
    fn objection(self, value: &Value) -> Option<&'static str> {
        match self {
            Text => (!value.is_string()).then_some("a string"),
            Texts => {
                (!value.as_array().is_some_and(|all| all.iter().all(Value::is_string))).then_some("a list of strings")
            }
            Flag => (!value.is_boolean()).then_some("true or false"),
            Number => (!value.is_u64()).then_some("a whole number, 0 or more"),
        }
    }
}
