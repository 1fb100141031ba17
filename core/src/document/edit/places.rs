//! Where each field of a YAML map stands in its text.

use std::ops::Range;

use granit_parser::{Event, Parser, StructureStyle};

use super::spell::Quotes;

/// A value, without the comments and space round it.
#[derive(Debug, Clone)]
pub struct ValuePlace {
    pub range: Range<usize>,
    pub shape: Shape,
    /// A list's entries, or a map's keys and values in turn.
    pub parts: Vec<ValuePlace>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shape {
    Scalar(String),
    List { flow: bool },
    Map { flow: bool },
}

/// The top value of `yaml`. One that is empty is an empty map.
pub fn locate(yaml: &str) -> Option<ValuePlace> {
    let mut open: Vec<ValuePlace> = Vec::new();
    for parsed in Parser::new_from_str(yaml) {
        let (event, span) = parsed.ok()?;
        let range = span.byte_range()?;
        let range = range.start..range.start + yaml.get(range)?.trim_end_matches([' ', '\t', '\n']).len();
        let place = |shape| ValuePlace { range: range.clone(), shape, parts: Vec::new() };
        let finished = match event {
            Event::Scalar { value, .. } => place(Shape::Scalar(value.into_owned())),
            Event::Alias { .. } => place(Shape::Scalar(String::new())),
            Event::SequenceStart { style, .. } => {
                open.push(place(Shape::List { flow: matches!(style, StructureStyle::Flow) }));
                continue;
            }
            Event::MappingStart { style, .. } => {
                open.push(place(Shape::Map { flow: matches!(style, StructureStyle::Flow) }));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => open.pop()?.closed(yaml, range.start),
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.parts.push(finished),
            None if matches!(finished.shape, Shape::Map { .. }) => return Some(finished),
            None => break,
        }
    }
    Some(ValuePlace { range: yaml.len()..yaml.len(), shape: Shape::Map { flow: false }, parts: Vec::new() })
}

impl ValuePlace {
    /// A block ends with its last part. The parser reports its end only at the next token, past any comments.
    fn closed(mut self, yaml: &str, reported: usize) -> Self {
        let is_map = matches!(self.shape, Shape::Map { .. });
        for at in (1..self.parts.len()).step_by(2).filter(|_| is_map) {
            // A value that is left out stands right after its colon.
            let colon = after_colon(yaml, &self.parts[at - 1]);
            if self.parts[at].range.is_empty() || self.parts[at].range.end <= colon {
                self.parts[at].range = colon..colon;
            }
        }
        self.range.end = match self.is_flow() {
            true => (reported + 1).min(yaml.len()),
            false => self.parts.last().map_or(self.range.end, |last| last.range.end),
        };
        self
    }

    pub fn is_flow(&self) -> bool {
        matches!(self.shape, Shape::List { flow: true } | Shape::Map { flow: true })
    }

    /// The key and the value of a map's field.
    pub fn field(&self, name: &str) -> Option<(&Self, &Self)> {
        let is_named = |key: &Self| matches!(&key.shape, Shape::Scalar(text) if text == name);
        self.parts.chunks_exact(2).map(|pair| (&pair[0], &pair[1])).find(|(key, _)| is_named(key))
    }

    /// How a scalar that says something is quoted.
    pub fn quotes(&self, yaml: &str) -> Quotes {
        match (&self.shape, yaml[self.range.clone()].chars().next()) {
            (Shape::Scalar(text), Some('\'')) if !text.is_empty() => Quotes::Single,
            (Shape::Scalar(text), Some('"')) if !text.is_empty() => Quotes::Double,
            _ => Quotes::IfNeeded,
        }
    }
}

pub fn after_colon(yaml: &str, key: &ValuePlace) -> usize {
    let rest = yaml[key.range.end..].trim_start_matches([' ', '\t']);
    rest.strip_prefix(':').map_or(key.range.end, |rest| yaml.len() - rest.len())
}
