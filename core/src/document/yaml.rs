//! YAML from parser events, so that depth and alias expansion are bounded before they cost anything.

use std::collections::HashMap;

use foldhash::{HashSet, HashSetExt};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};

use super::text::{conflict, conflict_marker};
use super::{Field, Map, Node, Unreadable, Value};
use crate::base::limits::{FILE_BYTES, YAML_DEPTH, YAML_VALUES, mebibytes};
use crate::base::words::clip;

/// Parses one YAML (or JSON) document that starts on line `first_line` of its file.
pub fn parse(text: &str, first_line: u32) -> Result<Node, Unreadable> {
    parse_events(text, first_line, &mut |_| {})
        .or_else(|why| with_raw_controls(text, first_line).ok_or_else(|| false_space(text, first_line).unwrap_or(why)))
}

/// Word processors and web pages put these where a space is meant. YAML takes them for text.
fn is_false_space(c: char) -> bool {
    (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}'))
        && !c.is_ascii()
        && !matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The first such character after a key or in an indent, provided that real spaces would make `text` valid.
fn false_space(text: &str, first_line: u32) -> Option<Unreadable> {
    let culprit = |line: &str| {
        let after_key = line.split_once(':').map(|(_, rest)| rest).unwrap_or_default();
        [line.trim_start_matches([' ', '-']), after_key]
            .into_iter()
            .find_map(|rest| rest.chars().next().filter(|c| is_false_space(*c)))
    };
    let (c, line) = text.lines().zip(first_line..).find_map(|(line, number)| Some((culprit(line)?, number)))?;
    parse_events(&text.replace(is_false_space, " "), first_line, &mut |_| {}).ok()?;
    Some(misplaced_space(c, line))
}

/// A false space that leaves the YAML valid, but hides a field from whoever reads it: at either end of a key, or after
/// the colon of a map's only field, which makes text of the whole map.
fn hidden_field(collection: &OpenCollection) -> Option<Unreadable> {
    let children = &collection.children;
    children.iter().enumerate().find_map(|(at, node)| {
        let text = node.text().filter(|text| !text.is_ascii())?;
        let suspects = match (collection.is_map, at % 2) {
            (true, 0) => [text.chars().next(), text.chars().next_back()],
            (true, _) if children[at - 1].line == node.line => return None,
            _ => {
                let is_key = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '_' | '-'));
                [text.split_once(':').filter(|(key, _)| is_key(key))?.1.chars().next(), None]
            }
        };
        suspects.into_iter().flatten().find(|c| is_false_space(*c)).map(|c| misplaced_space(c, node.line))
    })
}

fn misplaced_space(c: char, line: u32) -> Unreadable {
    let name = if c == '\u{a0}' { "a no-break space" } else { "a special space" };
    let cause = format!("its YAML has {name} (U+{:04X}) where it needs a plain one", u32::from(c));
    Unreadable::new(line, cause, "delete that character, which looks like a space or like nothing, and type a space.")
}

/// YAML 1.2 allows these raw between double quotes, as JSON does and as JavaScript writes them. The parser does not.
fn is_raw_control(c: char) -> bool {
    matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')
}

/// Parses `text` with those characters escaped, provided that it has some and that they come out of double quotes.
fn with_raw_controls(text: &str, first_line: u32) -> Option<Node> {
    let mut unseen = Some(text.matches(is_raw_control).count()).filter(|count| *count > 0)?;
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match is_raw_control(c) {
            true => escaped.push_str(&format!("\\u{:04X}", u32::from(c))),
            false => escaped.push(c),
        }
    }
    let mut see = |value: &str| unseen = unseen.saturating_sub(value.matches(is_raw_control).count());
    let node = parse_events(&escaped, first_line, &mut see).ok();
    node.filter(|_| unseen == 0)
}

fn parse_events(text: &str, first_line: u32, see_scalar: &mut dyn FnMut(&str)) -> Result<Node, Unreadable> {
    let file_line = |line: usize| u32::try_from(line).unwrap_or(u32::MAX).saturating_add(first_line).saturating_sub(1);
    let mut builder = Builder::default();
    for parsed in Parser::new_from_str(text) {
        let (event, span) = parsed.map_err(|error| match conflict_marker(text.lines().zip(first_line..)) {
            Some(line) => conflict(line),
            None if text.starts_with("```") => {
                Unreadable::new(first_line, "it is wrapped in a Markdown code fence", "remove the lines of backticks.")
            }
            None => syntax_error(&error, file_line(error.marker().line())),
        })?;
        if let Event::Scalar { value, .. } = &event {
            see_scalar(value);
        }
        builder.take(event, file_line(span.start.line()))?;
    }
    Ok(builder.root.unwrap_or(Node { line: first_line, value: Value::Null }))
}

/// Parses a document of `key: value` fields. An empty one has none.
pub fn parse_map(text: &str, first_line: u32) -> Result<Map, Unreadable> {
    match super::flat::fields(text, first_line).filter(|fields| repeated_key(fields).is_none()) {
        Some(fields) => Ok(Map(fields)),
        None => into_map(parse(text, first_line)?),
    }
}

pub(super) fn into_map(node: Node) -> Result<Map, Unreadable> {
    match node.value {
        Value::Map(map) => Ok(map),
        Value::Null => Ok(Map::default()),
        _ => Err(Unreadable::new(
            node.line,
            "its YAML is not a set of fields",
            "write one `key: value` a line, with a space after the colon.",
        )),
    }
}

fn syntax_error(error: &ScanError, line: u32) -> Unreadable {
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(line);
    }
    Unreadable::new(
        line,
        format!("its YAML is invalid: {}", error.info()),
        "put double quotes round a value that holds `: ` or starts with a symbol, and indent with spaces.",
    )
}

fn too_deep(line: u32) -> Unreadable {
    Unreadable::limit(line, format!("its YAML is nested over {YAML_DEPTH} deep"), "flatten the nested values.")
}

/// A finished node with what it would cost to copy.
#[derive(Clone)]
struct BuiltNode {
    node: Node,
    bytes: usize,
    depth: usize,
}

struct OpenCollection {
    line: u32,
    anchor: usize,
    is_map: bool,
    children: Vec<Node>,
    bytes: usize,
    depth: usize,
}

#[derive(Default)]
struct Builder {
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, BuiltNode>,
    copied_bytes: usize,
    values: usize,
    root: Option<Node>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), Unreadable> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let untyped = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let is_null = value.is_empty() || untyped && matches!(&*value, "~" | "null" | "Null" | "NULL");
                let bytes = value.len() + size_of::<Node>();
                let value = if is_null { Value::Null } else { Value::Text(value.into()) };
                self.finish(BuiltNode { node: Node { line, value }, bytes, depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let mut built = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                    Unreadable::new(line, "a YAML alias refers to the value it is part of", "write the value out.")
                })?;
                self.charge_copy(built.bytes, line)?;
                if self.open.len() + built.depth > YAML_DEPTH {
                    return Err(too_deep(line));
                }
                built.node.line = line;
                self.finish(built, 0)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(line, anchor_id, false),
            Event::MappingStart { anchor_id, .. } => self.begin(line, anchor_id, true),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::DocumentStart { .. } if self.root.is_some() => {
                Err(Unreadable::new(line, "it holds a second YAML document", "keep all fields in one document."))
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, line: u32, anchor: usize, is_map: bool) -> Result<(), Unreadable> {
        if self.open.len() == YAML_DEPTH {
            return Err(too_deep(line));
        }
        let children = Vec::with_capacity(if self.open.is_empty() { 64 } else { 0 });
        self.open.push(OpenCollection { line, anchor, is_map, children, bytes: size_of::<Node>(), depth: 1 });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Unreadable> {
        let Some(done) = self.open.pop() else { return Ok(()) };
        if let Some(why) = hidden_field(&done) {
            return Err(why);
        }
        let value = if done.is_map { Value::Map(pair_up(done.children)?) } else { Value::List(done.children) };
        self.finish(
            BuiltNode { node: Node { line: done.line, value }, bytes: done.bytes, depth: done.depth },
            done.anchor,
        )
    }

    fn finish(&mut self, built: BuiltNode, anchor: usize) -> Result<(), Unreadable> {
        self.values += 1;
        if self.values > YAML_VALUES {
            return Err(Unreadable::too_large(&format!("has over {YAML_VALUES} YAML values")));
        }
        if anchor != 0 {
            self.charge_copy(built.bytes, built.node.line)?;
            self.anchors.insert(anchor, built.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.bytes += built.bytes;
                parent.depth = parent.depth.max(built.depth + 1);
                parent.children.push(built.node);
            }
            None => self.root = Some(built.node),
        }
        Ok(())
    }

    fn charge_copy(&mut self, bytes: usize, line: u32) -> Result<(), Unreadable> {
        self.copied_bytes += bytes;
        if self.copied_bytes > FILE_BYTES {
            let cause = format!("its YAML aliases expand past {}", mebibytes(FILE_BYTES));
            return Err(Unreadable::limit(line, cause, "write the values out without anchors and aliases."));
        }
        Ok(())
    }
}

/// Alternating keys and values, as a map.
fn pair_up(children: Vec<Node>) -> Result<Map, Unreadable> {
    let mut fields = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        let name = match key.value {
            Value::Text(text) => text,
            _ => key.canonical().into(),
        };
        fields.push(Field { key: name, node: Node { line: key.line, value: node.value } });
    }
    if let Some(repeat) = repeated_key(&fields) {
        let key = clip(&repeat.key);
        return Err(Unreadable::new(
            repeat.node.line,
            format!("it sets `{key}` twice"),
            format!("keep one `{key}` line."),
        ));
    }
    inherit(&mut fields);
    Ok(Map(fields))
}

fn repeated_key(fields: &[Field]) -> Option<&Field> {
    let mut seen = HashSet::with_capacity(fields.len());
    fields.iter().find(|field| !seen.insert(field.key.as_str()))
}

/// Applies a `<<` merge key, as the YAML libraries of the boards' own tools do.
fn inherit(fields: &mut Vec<Field>) {
    let Some(at) = fields.iter().position(|field| field.key == "<<") else { return };
    let merged = fields.remove(at).node;
    let mut taken: HashSet<_> = fields.iter().map(|field| field.key.clone()).collect();
    let inherited = merged.entries().iter().filter_map(Node::map).flat_map(|map| &map.0);
    fields.extend(inherited.filter(|field| taken.insert(field.key.clone())).cloned());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_keep_their_text_and_line() {
        let map = parse_map("# note\nclaim_id: 1234e56\nnothing: ~\nword: 'null'\n", 2).unwrap();
        assert_eq!((map.text("claim_id"), map.line("claim_id")), (Some("1234e56"), Some(3)));
        assert!(map.get("nothing").is_none());
        assert_eq!(map.text("word"), Some("null"));
    }

    #[test]
    fn a_line_separator_sets_no_second_key() {
        assert!(parse_map("title: a\u{2028}status: done\n", 1).is_err());
        assert_eq!(parse_map("title: a\u{2028}b\n", 1).unwrap().text("title"), Some("a\u{2028}b"));
    }

    #[test]
    fn a_no_break_space_is_named_only_where_it_is_the_cause() {
        for text in ["id: 1\nstatus:\u{a0}ready\ntype: story\n", "# note\nstatus:\u{a0}ready\ntype: story\n"] {
            let why = parse_map(text, 1).unwrap_err();
            assert_eq!((why.line, why.cause.contains("no-break space")), (2, true), "{why:?}");
        }
        assert!(!parse_map("title: a\u{a0}b: c\n", 1).unwrap_err().cause.contains("no-break"));
    }

    #[test]
    fn a_raw_delete_character_needs_double_quotes() {
        assert_eq!(parse_map("title: \"a\u{7f}b\u{9b}\"\n", 1).unwrap().text("title"), Some("a\u{7f}b\u{9b}"));
        assert!(parse_map("title: a\u{7f}b\n", 1).is_err());
    }

    #[test]
    fn duplicate_keys_are_found_however_spelt() {
        assert_eq!(parse_map("status: a\n\"stat\\x75s\": b\n", 1).unwrap_err().line, 2);
        let many: String = (0..100).chain([7]).map(|n| format!("k{n}: 1\n")).collect();
        assert_eq!(parse_map(&many, 1).unwrap_err().line, 101);
    }

    #[test]
    fn aliases_and_merge_keys_resolve() {
        let map = parse_map("base: &b {x: 1, y: 2}\n<<: *b\ny: 3\n", 1).unwrap();
        assert_eq!((map.text("x"), map.text("y")), (Some("1"), Some("3")));
    }

    #[test]
    fn depth_is_limited_exactly() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(&nested(64), 1).is_ok());
        assert!(parse(&nested(65), 1).unwrap_err().over_limit);
        assert!(parse(&nested(100_000), 1).unwrap_err().over_limit);
    }

    #[test]
    fn alias_bombs_are_refused() {
        let levels: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
        assert!(parse(&format!("a0: &a0 x\n{levels}"), 1).unwrap_err().over_limit);
    }

    #[test]
    fn spelling_does_not_change_the_canonical_form() {
        let canonical = |text| parse(text, 1).unwrap().canonical();
        assert_eq!(
            canonical("{a: yes, b: '3', c: [], t: 2026-06-01 09:00}"),
            canonical("t: 2026-06-01T09:00:00Z\nb: 3\na: true")
        );
        assert_ne!(canonical("[a, b]"), canonical("['a, b']"));
    }
}
