//! Faults of a story that have only one possible mend.

use super::config::Schema;
use super::story::{PRIORITIES, SECTIONS, Story, is_id};
use crate::document::Unreadable;
use crate::document::edit::Editor;
use crate::model::rules::Rule;

/// Only the start of the standard's order, since nothing later is ever added here.
const KEYS: [&str; 2] = ["schema_version", "id"];

pub fn mended(
    schema: &Schema,
    story: Story<'_>,
    bytes: &[u8],
    is_on: &dyn Fn(Rule) -> bool,
) -> Result<Vec<u8>, Unreadable> {
    let headings = SECTIONS.map(|(_, heading)| heading);
    let mut editor = Editor::open(bytes)?.with_keys(&KEYS).with_headings(&headings);
    match story.fields.get("schema_version") {
        // Under another version, its fields may mean something else.
        Some(version) if version.integer() != Some(1) => return Ok(bytes.to_vec()),
        None if is_on(Rule::UnknownSchemaVersion) => editor.set("schema_version", 1_i64)?,
        _ => {}
    }
    if is_on(Rule::InvalidField) {
        if !story.has("id") && is_id(&story.id) {
            editor.set("id", story.id.as_str())?;
        }
        let priorities = PRIORITIES.map(str::to_owned);
        for (key, names) in [("status", &schema.statuses[..]), ("type", &schema.types), ("priority", &priorities)] {
            if let Some(proper) = story.text(key).and_then(|written| misspelt(written, names)) {
                editor.set(key, proper)?;
            }
        }
    }
    for (_, heading) in SECTIONS.iter().filter(|(title, _)| is_on(Rule::BodyLayout) && story.section(title).is_none()) {
        editor.ensure_section(heading)?;
    }
    Ok(editor.bytes())
}

/// The only one of `names` that `written` spells with other capitals, spaces or dashes: `In Progress`, `in_progress`.
fn misspelt<'a>(written: &str, names: &'a [String]) -> Option<&'a str> {
    let letters =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let mut alike = names.iter().filter(|name| letters(name) == letters(written));
    alike.next().filter(|name| *name != written && alike.next().is_none()).map(String::as_str)
}
