//! A file as an item. Its body is parsed only if a rule looks at it.

use memchr::memmem;

use super::claims;
use super::description::{Description, file_name, file_stem};
use super::ids::is_id;
use super::presets::Tool;
use crate::document::{Document, Map, Unreadable, markdown, yaml};
use crate::model::item::{Item, Log};

const FENCE: &str = "---";

pub fn item(description: &Description, path: &str, text: &str) -> Result<Item, Unreadable> {
    match glued_fence(text) {
        // Backlog.md reads such a file, and older versions of it wrote them.
        Some((end, _)) if description.tool == Tool::BacklogMd => {
            let parted = [&text[..end], "\n", &text[end..]].concat();
            let document = Document::split(&parted)?;
            from_document(description, path, &Document { body_line: document.body_line - 1, ..document }, true)
        }
        glued => {
            let has_defaults = description.default_status.is_some();
            let document = if has_defaults { Document::split(text) } else { Document::with_frontmatter(text) };
            document.and_then(|document| from_document(description, path, &document, false)).map_err(|why| {
                let cause = "the `---` that closes its frontmatter has text after it";
                glued.map_or(why, |(_, line)| Unreadable::new(line, cause, "start that text on the next line."))
            })
        }
    }
}

fn from_document(
    description: &Description,
    path: &str,
    document: &Document<'_>,
    needs_body: bool,
) -> Result<Item, Unreadable> {
    let fields = document.fields().or_else(|why| with_handles(document.frontmatter.unwrap_or_default(), 2, why))?;
    let written = fields.text(&description.id_field).map(str::trim).filter(|id| is_id(id));
    let named = || description.id_from_name(file_name(path)).filter(|id| is_id(id));
    let id = written.or_else(named).unwrap_or_else(|| file_stem(path)).to_owned();
    let mut item = Item { path: path.to_owned(), id, fields, ..Item::default() };

    let has_claims = description.claims.is_on;
    let is_looked_at = needs_body || !description.append_only.is_empty() || !description.frozen_in.is_empty();
    // This finds the heading and the entries alike.
    let may_be_claimed = || has_claims && memmem::find(document.body.as_bytes(), b"laim").is_some();
    if is_looked_at || may_be_claimed() {
        let own = description.append_only.iter().map(String::as_str);
        let own = own.filter(|name| !has_claims || !name.eq_ignore_ascii_case(claims::LOG));
        let logs: Vec<&str> = own.chain(has_claims.then_some(claims::LOG)).collect();
        let titles: Vec<String> = logs.iter().map(|name| markdown::title(name)).collect();
        item.read_body(document.body, document.body_line, &titles, &logs);
    } else if has_claims {
        item.logs.push(Log { name: claims::LOG.into(), entries: Vec::new() });
    }
    if has_claims {
        claims::keep_only_entries(&mut item);
    }
    Ok(item)
}

/// The fields of any Markdown file that has frontmatter, read as an item's are.
pub fn frontmatter_of(text: &str) -> Result<Option<Map>, Unreadable> {
    Document::split(text)?.frontmatter.map(|yaml| parse_with_handles(yaml, 2)).transpose()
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

/// The `title` field, else the first heading.
pub fn title(item: &Item) -> Option<&str> {
    let heading = || {
        let line = item.all_prose().iter().find(|prose| !prose.title.is_empty())?.line;
        item.text.lines().nth((line as usize).checked_sub(1)?).map(|line| line.trim_matches(['#', ' ']))
    };
    item.fields.text("title").map(str::trim).or_else(heading)
}

/// YAML in which a handle such as `@name` need not be quoted. Valid YAML is left as it is.
pub fn parse_with_handles(text: &str, first_line: u32) -> Result<Map, Unreadable> {
    yaml::parse_map(text, first_line).or_else(|why| with_handles(text, first_line, why))
}

/// A second try at `text`, which could not be read for the reason `why`.
fn with_handles(text: &str, first_line: u32, why: Unreadable) -> Result<Map, Unreadable> {
    match text.contains('@') && !why.over_limit {
        true => yaml::parse_map(&text.lines().map(|line| quote_handles(line) + "\n").collect::<String>(), first_line),
        false => Err(why),
    }
}

/// Quotes the handles in `key: @a`, `- @a` and `key: [@a, @b]`.
fn quote_handles(line: &str) -> String {
    let value = line.trim_start().strip_prefix("- ").or_else(|| Some(line.split_once(": ")?.1));
    let Some(value) = value.map(str::trim_start).filter(|value| value.starts_with(['@', '['])) else {
        return line.to_owned();
    };
    let start = line.strip_suffix(value).unwrap_or_default();
    let quote = |text: &str| match text.trim() {
        handle if handle.starts_with('@') => format!("'{}'", handle.replace('\'', "''")),
        _ => text.to_owned(),
    };
    let bare = value.split(" #").next().unwrap_or(value).trim_end();
    match bare.strip_prefix('[').map(|rest| rest.strip_suffix(']')) {
        Some(Some(entries)) => format!("{start}[{}]", entries.split(',').map(quote).collect::<Vec<_>>().join(",")),
        Some(None) => line.to_owned(),
        None => format!("{start}{}", quote(bare)),
    }
}
