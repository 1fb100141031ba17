//! The smallest changes of text that set, add or remove a field of a YAML map.

use std::ops::Range;

use super::places::{self, Shape, ValuePlace};
use super::source::{line_end, line_start, whole_lines};
use super::spell::{self, Quotes, Yaml};
use crate::document::{Map, Node, Unreadable, Value, yaml};

/// A range of the text and what replaces it.
pub type Splice = (Range<usize>, String);

/// A character for private use, which YAML takes for a letter.
const STAND_IN: &str = "\u{e040}";

/// A YAML map, read both for its values and for where they stand.
pub struct Fields<'a> {
    text: &'a str,
    root: ValuePlace,
    pub values: Map,
}

impl<'a> Fields<'a> {
    pub fn read(text: &'a str, first_line: u32) -> Result<Self, Unreadable> {
        let values = yaml::parse_map(text, first_line).or_else(|why| {
            // Boards allow a handle such as `@name` without quotes, which YAML does not.
            yaml::parse_map(&text.replace('@', STAND_IN), first_line).map(with_at_signs).map_err(|_| why)
        })?;
        let root = places::locate(text).or_else(|| places::locate(&masked(text)));
        let help = "write one `key: value` a line.";
        let root = root.ok_or_else(|| Unreadable::new(first_line, "its YAML is too unusual to edit", help))?;
        Ok(Self { text, root, values })
    }

    /// The value of `name`, even if it is null.
    pub fn written(&self, name: &str) -> Option<&Node> {
        self.values.iter().find(|(key, _)| *key == name).map(|(_, node)| node)
    }

    /// Gives `name` a value. A new field follows the last of `before` that is there, or else all others.
    pub fn set(&self, name: &str, value: &Yaml, before: &[&str]) -> Vec<Splice> {
        let Some((key, old)) = self.root.field(name) else { return vec![self.add(name, value, before)] };
        let nodes = self.written(name).and_then(Node::list).filter(|nodes| nodes.len() == old.parts.len());
        match (value.entries(), nodes) {
            (Some(new @ [_, ..]), Some(nodes @ [_, ..])) => self.relist(old, nodes, new),
            _ => self.replace(key, old, value),
        }
    }

    /// Adds an entry to the list under `name`. `None` if there is no list with an entry to follow.
    pub fn push(&self, name: &str, entry: &Yaml) -> Option<Splice> {
        let (_, list) = self.root.field(name).filter(|(_, list)| matches!(list.shape, Shape::List { .. }))?;
        self.extend(list, std::slice::from_ref(entry))
    }

    pub fn remove(&self, name: &str) -> Option<Splice> {
        let (key, value) = self.root.field(name)?;
        let range = key.range.start..value.range.end;
        if !self.root.is_flow() {
            return Some((whole_lines(self.text, &range), String::new()));
        }
        let after = self.text[range.end..].trim_start().strip_prefix(',').map(str::trim_start);
        Some((range.start..after.map_or(range.end, |after| self.text.len() - after.len()), String::new()))
    }

    fn add(&self, name: &str, value: &Yaml, before: &[&str]) -> Splice {
        if self.root.is_flow() {
            let field = format!("{}: {}", spell::key(name), value.inline(Quotes::IfNeeded, true));
            return match self.root.parts.last() {
                Some(last) => insert(last.range.end, format!(", {field}")),
                None => insert(self.root.range.end - 1, field),
            };
        }
        let field = value.field(name, self.indent());
        match before.iter().rev().find_map(|name| self.root.field(name)) {
            Some((_, earlier)) => insert(line_end(self.text, earlier.range.end), format!("\n{field}")),
            None if self.text.is_empty() || self.text.ends_with('\n') => insert(self.text.len(), field + "\n"),
            None => insert(self.text.len(), format!("\n{field}\n")),
        }
    }

    fn replace(&self, key: &ValuePlace, old: &ValuePlace, value: &Yaml) -> Vec<Splice> {
        let colon = places::after_colon(self.text, key);
        let key_line_end = line_end(self.text, colon);
        let in_flow = self.root.is_flow();
        let written = value.after_colon(self.indent());
        let is_inline = in_flow || !written.starts_with('\n');
        let rest = &self.text[colon..key_line_end];
        let gap = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        // What the old value has on the key's line, and on the lines below. A comment between the two stays.
        let is_below = !old.range.is_empty() && (gap == rest.len() || rest[gap..].starts_with('#'));
        let (beside, below) = match is_below {
            true => (colon..colon, key_line_end..line_end(self.text, old.range.end)),
            false => (colon..old.range.end, line_end(self.text, old.range.end)..line_end(self.text, old.range.end)),
        };
        if !is_inline {
            return vec![(beside, String::new()), (below, written)];
        }
        let space = if gap == 0 || beside.is_empty() { " " } else { &rest[..gap] };
        let inline = format!("{space}{}", value.inline(old.quotes(self.text), in_flow));
        match in_flow {
            true => vec![(colon..old.range.end, inline)],
            false => vec![(beside, inline), (below, String::new())],
        }
    }

    /// Entries that stay keep their text and their comments, as long as they keep their order.
    fn relist(&self, list: &ValuePlace, nodes: &[Node], new: &[Yaml]) -> Vec<Splice> {
        let mut added = new.iter().peekable();
        let stays: Vec<bool> = nodes.iter().map(|node| added.next_if(|entry| entry.is(node)).is_some()).collect();
        let added: Vec<Yaml> = added.cloned().collect();
        let those = |staying: bool| list.parts.iter().zip(&stays).filter(move |(_, stays)| **stays == staying);
        if list.is_flow() && stays.contains(&false) {
            let quotes = list.parts.last().map(|last| last.quotes(self.text)).unwrap_or_default();
            let kept = those(true).map(|(entry, _)| self.text[entry.range.clone()].to_owned());
            let entries: Vec<String> = kept.chain(added.iter().map(|entry| entry.inline(quotes, true))).collect();
            let ends = list.parts.first().zip(list.parts.last());
            let all = ends.map(|(first, last)| (first.range.start..last.range.end, entries.join(self.comma(list))));
            return all.into_iter().collect();
        }
        // Each goes with the line break before it, since each new one brings its own.
        let dropped = those(false).map(|(entry, _)| {
            let lines = self.dash_line(entry).saturating_sub(1)..line_end(self.text, entry.range.end);
            (lines, String::new())
        });
        dropped.chain(self.extend(list, &added)).collect()
    }

    fn extend(&self, list: &ValuePlace, entries: &[Yaml]) -> Option<Splice> {
        let last = list.parts.last()?;
        let quotes = last.quotes(self.text);
        if list.is_flow() {
            let written = entries.iter().map(|entry| format!("{}{}", self.comma(list), entry.inline(quotes, true)));
            return Some(insert(last.range.end, written.collect()));
        }
        let line = &self.text[self.dash_line(last)..];
        let indent = line.len() - line.trim_start_matches(' ').len();
        let dash = format!("{}- ", &line[..indent]);
        let written = entries.iter().map(|entry| entry.entry(&dash, quotes));
        Some(insert(line_end(self.text, last.range.end), written.collect()))
    }

    /// What stands between the entries of a flow list.
    fn comma(&self, list: &ValuePlace) -> &str {
        let between =
            list.parts.first().zip(list.parts.get(1)).and_then(|(a, b)| self.text.get(a.range.end..b.range.start));
        between.filter(|between| between.trim() == ",").unwrap_or(", ")
    }

    /// The start of the line that has a block entry's dash. The entry itself may begin on a later one.
    fn dash_line(&self, entry: &ValuePlace) -> usize {
        let mut start = line_start(self.text, entry.range.start);
        while start > 0 && !self.text[start..].trim_start_matches(' ').starts_with('-') {
            start = line_start(self.text, start - 1);
        }
        start
    }

    fn indent(&self) -> usize {
        self.root.parts.first().map_or(0, |key| key.range.start - line_start(self.text, key.range.start))
    }
}

fn with_at_signs(mut fields: Map) -> Map {
    fn restore(node: &mut Node) {
        match &mut node.value {
            Value::Null => {}
            Value::Text(text) => *text = text.replace(STAND_IN, "@").into(),
            Value::List(nodes) => nodes.iter_mut().for_each(restore),
            Value::Map(map) => map.0.iter_mut().for_each(|field| restore(&mut field.node)),
        }
    }
    fields.0.iter_mut().for_each(|field| restore(&mut field.node));
    fields
}

fn insert(at: usize, text: String) -> Splice {
    (at..at, text)
}

/// `text` with letters in place of what boards allow and the parser does not. Every offset stays.
fn masked(text: &str) -> String {
    let is_refused = |c: char| matches!(c, '@' | '\u{fffe}' | '\u{ffff}') || c.is_control() && !c.is_whitespace();
    let mask = |c: char| if is_refused(c) { "a".repeat(c.len_utf8()) } else { c.to_string() };
    text.chars().map(mask).collect()
}
