//! A file as an item. Its body is parsed only if a rule looks at it.

use memchr::memmem;

use super::claims;
use super::description::{Description, file_name, file_stem};
use super::frontmatter::{glued_fence, parse_quoted};
use super::ids::is_id;
use crate::document::{Document, Unreadable, markdown};
use crate::model::item::{Item, Log};

pub fn item(description: &Description, path: &str, text: &str) -> Result<Item, Unreadable> {
    match glued_fence(text) {
        Some((end, _)) if description.tool.reading.has_glued_fences => {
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
    let reading = &description.tool.reading;
    let frontmatter = document.frontmatter.unwrap_or_default();
    let fields = document.fields().or_else(|why| parse_quoted(frontmatter, 2, reading.has_raw_values, why))?;
    let written = fields.text(&description.id_field).map(str::trim).filter(|id| is_id(id));
    let named = || description.id_from_name(file_name(path)).filter(|id| is_id(id));
    let id = match written.or_else(named) {
        Some(_) if reading.has_pages && document.frontmatter.is_none() => path,
        None if reading.has_pages => path,
        id => id.unwrap_or_else(|| file_stem(path)),
    };
    let id = id.to_owned();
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
