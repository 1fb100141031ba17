//! Values to write, and how YAML spells them.

use std::fmt::Write;

use chrono::SecondsFormat;

use super::escape::is_hazard;
use crate::document::{Field, Map, Node, Time, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Yaml {
    Null,
    /// Any text. It is quoted where some YAML reader would take it for anything else.
    Text(String),
    /// A number, a flag or a date, which readers are meant to type.
    Typed(String),
    /// A list. Where the file has no style to follow, it is `[a, b]`.
    List(Vec<Yaml>),
    /// A list. Where the file has no style to follow, it has a `- entry` on each line.
    BlockList(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quotes {
    #[default]
    IfNeeded,
    Single,
    Double,
}

impl Yaml {
    /// `2026-06-01`
    pub fn date(time: Time) -> Self {
        Self::Typed(time.date_naive().to_string())
    }

    /// `2026-06-01T09:00:00Z`
    pub fn time(time: Time) -> Self {
        Self::Typed(time.to_rfc3339_opts(SecondsFormat::Secs, true))
    }

    pub fn list(entries: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(entries.into_iter().map(Into::into).collect())
    }

    pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(super) fn entries(&self) -> Option<&[Self]> {
        match self {
            Self::List(entries) | Self::BlockList(entries) => Some(entries),
            _ => None,
        }
    }

    /// What reading it back must give.
    pub(super) fn node(&self) -> Node {
        let field = |(key, value): &(String, Self)| Field { key: key.into(), node: value.node() };
        let value = match self {
            Self::Text(text) | Self::Typed(text) if !text.is_empty() => Value::Text(text.into()),
            Self::Null | Self::Text(_) | Self::Typed(_) => Value::Null,
            Self::List(entries) | Self::BlockList(entries) => Value::List(entries.iter().map(Self::node).collect()),
            Self::Map(fields) => Value::Map(Map(fields.iter().map(field).collect())),
        };
        Node { line: 1, value }
    }

    /// Whether `node` says this already.
    pub fn is(&self, node: &Node) -> bool {
        match (self, &node.value) {
            (Self::Text(text), Value::Text(written)) => text == written,
            (Self::List(entries) | Self::BlockList(entries), Value::List(nodes)) => {
                entries.len() == nodes.len() && entries.iter().zip(nodes).all(|(entry, node)| entry.is(node))
            }
            _ => Node::same(Some(&self.node()), Some(node)),
        }
    }

    /// On one line. `in_flow` is for a place between brackets or braces.
    pub(super) fn inline(&self, quotes: Quotes, in_flow: bool) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Null => "null".into(),
            Self::Typed(text) if quotes == Quotes::IfNeeded && is_typed(text) => text.clone(),
            Self::Text(text) | Self::Typed(text) => scalar(text, quotes, in_flow),
            Self::List(entries) | Self::BlockList(entries) => {
                format!("[{}]", joined(entries.iter().map(|entry| entry.inline(quotes, true)).collect()))
            }
            Self::Map(fields) => {
                let field = |(name, value): &(String, Self)| format!("{}: {}", key(name), value.inline(quotes, true));
                format!("{{{}}}", joined(fields.iter().map(field).collect()))
            }
        }
    }

    /// What follows the colon of a key in column `indent`, without a final line break.
    pub(super) fn after_colon(&self, indent: usize) -> String {
        let dash = format!("{}- ", " ".repeat(indent + 2));
        let lines = |entries: &[Self]| entries.iter().map(|entry| entry.entry(&dash, Quotes::IfNeeded)).collect();
        match self {
            Self::BlockList(entries) if !entries.is_empty() => lines(entries),
            Self::List(entries) if entries.iter().any(|entry| matches!(entry, Self::Map(_))) => lines(entries),
            Self::Map(fields) if !fields.is_empty() => {
                fields.iter().map(|(name, value)| format!("\n{}", value.field(name, indent + 2))).collect()
            }
            _ => format!(" {}", self.inline(Quotes::IfNeeded, false)),
        }
    }

    /// `name: value`, in column `indent`.
    pub(super) fn field(&self, name: &str, indent: usize) -> String {
        format!("{}{}:{}", " ".repeat(indent), key(name), self.after_colon(indent))
    }

    /// A line break and an entry of a block list. `dash` is the indent, the dash and the space after it.
    pub(super) fn entry(&self, dash: &str, quotes: Quotes) -> String {
        match self {
            Self::Map(fields) if !fields.is_empty() => {
                let lines: Vec<String> = fields.iter().map(|(name, value)| value.field(name, dash.len())).collect();
                format!("\n{dash}{}", lines.join("\n").trim_start_matches(' '))
            }
            _ => format!("\n{dash}{}", self.inline(quotes, false)),
        }
    }
}

pub(super) fn key(name: &str) -> String {
    scalar(name, Quotes::IfNeeded, true)
}

fn scalar(text: &str, quotes: Quotes, in_flow: bool) -> String {
    let needs_escape = |c: char| is_hazard(c) || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    match (quotes, text.contains(needs_escape)) {
        (Quotes::IfNeeded, false) if is_plain(text, in_flow) => return text.to_owned(),
        (Quotes::Single, false) => return format!("'{}'", text.replace('\'', "''")),
        _ => {}
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            _ if needs_escape(c) => _ = write!(quoted, "\\u{:04X}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Whether YAML 1.1 and 1.2 both read `text` without quotes as just that string.
fn is_plain(text: &str, in_flow: bool) -> bool {
    const WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    // Hexadecimal and octal numbers, exponents and timestamps have letters too.
    let rules_out_number = |c: char| c.is_alphabetic() && !"abcdefotxz".contains(c.to_ascii_lowercase());
    let starts_well = text.starts_with(char::is_alphabetic)
        || text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(rules_out_number);
    let is_syntax = text.ends_with(|c: char| c == ':' || c.is_whitespace())
        || text.contains(": ")
        || text.contains(" #")
        || in_flow && text.contains([',', '[', ']', '{', '}', ':', '?']);
    starts_well && !is_syntax && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn is_typed(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c))
}

impl From<&str> for Yaml {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&String> for Yaml {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<String> for Yaml {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

macro_rules! typed {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Yaml {
            fn from(value: $kind) -> Self {
                Self::Typed(value.to_string())
            }
        }
    )*};
}
typed!(bool, i32, i64, u32, u64);

impl<T: Into<Self>> From<Option<T>> for Yaml {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
