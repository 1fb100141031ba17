//! A shortcut for the usual frontmatter: nothing but `key: plain value` lines.
//!
//! It takes only text that YAML can read in one way, and leaves the rest to the real parser. A property test and a fuzz
//! target hold the two to the same result.

use super::{Field, Node, Value};

/// Fewer than the limit on values, and keys shorter than YAML's own limit.
const MOST_FIELDS: usize = 64;
const LONGEST_KEY: usize = 128;

pub(super) fn fields(text: &str, first_line: u32) -> Option<Vec<Field>> {
    let mut fields = Vec::with_capacity(32);
    for (written, line) in text.split_terminator('\n').zip(first_line..) {
        let (key, rest) =
            written.split_at(written.bytes().take_while(|byte| byte.is_ascii_lowercase() || *byte == b'_').count());
        if key.is_empty() || key.len() > LONGEST_KEY || key == "null" || fields.len() == MOST_FIELDS {
            return None;
        }
        let value = match rest.strip_prefix(": ")? {
            "null" | "Null" | "NULL" | "~" => Value::Null,
            "[]" => Value::List(Vec::new()),
            plain => Value::Text(is_plain(plain.as_bytes()).then_some(plain)?.into()),
        };
        fields.push(Field { key: key.into(), node: Node { line, value } });
    }
    Some(fields)
}

fn is_plain(value: &[u8]) -> bool {
    let is_inert = |pair: &[u8]| match pair[0] {
        b':' => pair[1] != b' ',
        byte => byte.is_ascii_alphanumeric() || b" -_.,/+()'".contains(&byte),
    };
    let ends = value.first().zip(value.last());
    ends.is_some_and(|(first, last)| {
        first.is_ascii_alphanumeric() && (last.is_ascii_alphanumeric() || b".)".contains(last))
    }) && value.windows(2).all(is_inert)
}

/// Panics if the shortcut takes `text` and reads it otherwise than the parser.
#[cfg(any(test, fuzzing))]
pub fn assert_agrees(text: &str) {
    let shown = |map: Result<super::Map, super::Unreadable>| format!("{map:?}");
    assert_eq!(
        shown(super::yaml::parse_map(text, 2)),
        shown(super::yaml::parse(text, 2).and_then(super::yaml::into_map))
    );
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, ..crate::seeded() })]
        #[test]
        fn the_shortcut_reads_what_the_parser_reads(
            text in r"((a|b|c_d|null|e): ([a-c0-9]([ab0 :,.'()/+#-]{0,4}[a0.): ])?|null|NULL|~|\[\])\n){0,3}( a)?",
        ) {
            super::assert_agrees(&text);
        }
    }

    #[test]
    fn it_takes_an_ordinary_story() {
        let story = include_str!("../../../fixtures/llm-kanban/kanban/stories/WB-001.md");
        let frontmatter = crate::document::Document::split(story).unwrap().frontmatter.unwrap();
        assert_eq!(super::fields(frontmatter, 2).unwrap().len(), 28);
    }
}
