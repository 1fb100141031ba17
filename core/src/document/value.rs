//! Parsed YAML. A scalar keeps its text and is typed by whoever reads it, so the id `1234e56` is no float.

use std::collections::HashMap;

use compact_str::CompactString;

use super::{Time, time};

#[derive(Debug, Clone)]
pub struct Node {
    pub line: u32,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    /// `null`, `~`, nothing, or an empty string.
    Null,
    /// Most values and keys are short, and a board has so many that allocating each would be a fifth of all the work.
    Text(CompactString),
    List(Vec<Node>),
    Map(Map),
}

/// A key and its value. The node's line is the key's.
#[derive(Debug, Clone)]
pub struct Field {
    pub key: CompactString,
    pub node: Node,
}

/// Fields in the order written, with unique keys.
#[derive(Debug, Clone, Default)]
pub struct Map(pub Vec<Field>);

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(nodes) => Some(nodes),
            _ => None,
        }
    }

    pub fn map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn flag(&self) -> Option<bool> {
        let text = self.text()?;
        let is = |spellings: [&str; 3]| spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling));
        if is(["true", "yes", "on"]) { Some(true) } else { is(["false", "no", "off"]).then_some(false) }
    }

    /// A whole number. Spreadsheets and data frames write 3 as `3.0`.
    pub fn integer(&self) -> Option<i64> {
        let text = self.text()?.trim();
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }

    pub fn timestamp(&self) -> Option<Time> {
        time::timestamp(self.text()?)
    }

    pub fn date(&self) -> Option<Time> {
        time::date_or_timestamp(self.text()?)
    }

    /// A list's entries, or a lone value as a list of one.
    pub fn entries(&self) -> &[Node] {
        match &self.value {
            Value::Null => &[],
            Value::List(nodes) => nodes,
            _ => std::slice::from_ref(self),
        }
    }

    /// The value for a message: "`P7`", "a list".
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Null => "empty".into(),
            Value::Text(text) => format!("`{}`", crate::base::words::clip(text)),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
        }
    }

    /// One spelling for all the ways to write this value. Empty for null and for empty collections.
    pub fn canonical(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::Text(text) => {
                let typed = self.flag().map(|flag| flag.to_string());
                let typed = typed.or_else(|| self.integer().map(|number| number.to_string()));
                typed.or_else(|| self.timestamp().map(time::show)).unwrap_or_else(|| format!("{:?}", text.trim_end()))
            }
            Value::List(nodes) => enclose('[', nodes.iter().map(Self::canonical).collect(), ']'),
            Value::Map(map) => map.canonical(),
        }
    }

    /// Whether two optional values mean the same, however they are spelt.
    pub fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        match (a.and_then(Self::text), b.and_then(Self::text)) {
            (Some(a), Some(b)) if a == b => true,
            _ => a.map(Self::canonical).unwrap_or_default() == b.map(Self::canonical).unwrap_or_default(),
        }
    }
}

fn enclose(open: char, parts: Vec<String>, close: char) -> String {
    if parts.is_empty() { String::new() } else { format!("{open}{}{close}", parts.join(", ")) }
}

impl Map {
    /// The value of `key`, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.written(key).filter(|node| !node.is_null())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).and_then(Node::flag) == Some(true)
    }

    /// The scalars under `key`, which holds a list or a lone value.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> + Clone + use<'_> {
        self.get(key).map(Node::entries).unwrap_or_default().iter().filter_map(Node::text)
    }

    /// The line of `key`, even if it is null.
    pub fn line(&self, key: &str) -> Option<u32> {
        self.written(key).map(|node| node.line)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Node)> + Clone {
        self.0.iter().map(|field| (field.key.as_str(), &field.node))
    }

    /// For many look-ups in a map whose size a pusher chooses.
    pub fn by_key(&self) -> HashMap<&str, &Node> {
        self.iter().collect()
    }

    /// Gives `key` the value it has in `source`.
    pub fn copy_from(&mut self, source: &Self, key: &str) {
        let line = self.line(key);
        self.0.retain(|field| field.key != key);
        if let Some(node) = source.written(key) {
            let node = Node { line: line.unwrap_or(1), value: node.value.clone() };
            self.0.push(Field { key: key.into(), node });
        }
    }

    pub fn canonical(&self) -> String {
        let values = self.iter().map(|(key, node)| (key, node.canonical())).filter(|(_, value)| !value.is_empty());
        let mut parts: Vec<String> = values.map(|(key, value)| format!("{key:?}: {value}")).collect();
        parts.sort();
        enclose('{', parts, '}')
    }

    fn written(&self, key: &str) -> Option<&Node> {
        self.0.iter().find(|field| field.key.as_str() == key).map(|field| &field.node)
    }
}
