//! Frontmatter as tools and people write it, which is not always YAML.

use crate::document::{Document, Map, Unreadable, yaml};

const FENCE: &str = "---";

/// The fields of any Markdown file that has frontmatter, read as an item's are.
pub fn frontmatter_of(text: &str) -> Result<Option<Map>, Unreadable> {
    Document::split(text)?.frontmatter.map(|yaml| parse_with_handles(yaml, 2)).transpose()
}

/// YAML in which a handle such as `@name` need not be quoted. Valid YAML is left as it is.
pub fn parse_with_handles(text: &str, first_line: u32) -> Result<Map, Unreadable> {
    yaml::parse_map(text, first_line).or_else(|why| parse_quoted(text, first_line, false, why))
}

/// A second try at `text`, which could not be read for the reason `why`.
pub fn parse_quoted(text: &str, first_line: u32, has_raw_values: bool, why: Unreadable) -> Result<Map, Unreadable> {
    if why.over_limit || !has_raw_values && !text.contains('@') {
        return Err(why);
    }
    let lines = text.lines().map(|line| quoted(line, has_raw_values) + "\n");
    yaml::parse_map(&lines.collect::<String>(), first_line)
}

/// The line with the quotes that YAML needs.
pub fn quoted(line: &str, has_raw_values: bool) -> String {
    let line = quote_handles(line);
    match line.split_once(": ") {
        Some((key, value)) if has_raw_values && !key.contains(' ') && yaml::parse_map(&line, 1).is_err() => {
            format!("{key}: {}", in_quotes(value.trim()))
        }
        _ => line,
    }
}

/// Quotes the handles in `key: @a`, `- @a` and `key: [@a, @b]`.
fn quote_handles(line: &str) -> String {
    let value = line.trim_start().strip_prefix("- ").or_else(|| Some(line.split_once(": ")?.1));
    let Some(value) = value.map(str::trim_start).filter(|value| value.starts_with(['@', '['])) else {
        return line.to_owned();
    };
    let start = line.strip_suffix(value).unwrap_or_default();
    let quote = |text: &str| if text.trim().starts_with('@') { in_quotes(text.trim()) } else { text.to_owned() };
    let bare = value.split(" #").next().unwrap_or(value).trim_end();
    match bare.strip_prefix('[').map(|rest| rest.strip_suffix(']')) {
        Some(Some(entries)) => format!("{start}[{}]", entries.split(',').map(quote).collect::<Vec<_>>().join(",")),
        Some(None) => line.to_owned(),
        None => format!("{start}{}", quote(bare)),
    }
}

fn in_quotes(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The end and the line of a closing fence that text follows directly, as in `---## Description`.
pub fn glued_fence(text: &str) -> Option<(usize, u32)> {
    let mut lines = text.split_inclusive('\n');
    let mut start = lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == FENCE)?.len();
    for (line, number) in lines.zip(2..) {
        if let Some(rest) = line.strip_prefix(FENCE) {
            return (!rest.trim().is_empty() && !rest.starts_with('-')).then_some((start + FENCE.len(), number));
        }
        start += line.len();
    }
    None
}
