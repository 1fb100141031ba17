//! How each tool writes a time, a handle and a note.

use crate::boards::generic::claims;
use crate::boards::generic::description::Description;
use crate::boards::generic::tool::{BodyStyle, Times, Writing};
use crate::boards::{Acting, drafting};
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time::{leading_date, show};
use crate::document::{Node, Time, Unreadable};

const NOTES: &str = "Notes";
const MARKED_NOTES: &str = "Implementation Notes";
/// In their order, so that `Claims` stays at the end.
pub const HEADINGS: [&str; 5] = [drafting::CRITERIA, MARKED_NOTES, "Final Summary", NOTES, claims::LOG];

/// `now` as the tool writes it. `example` is an earlier value of the field.
pub fn time_value(writing: &Writing, example: Option<&Node>, now: Time) -> Yaml {
    let is_date = || example.and_then(Node::text).and_then(leading_date).is_some_and(|(_, rest)| rest.is_empty());
    match writing.times {
        Times::Minute => Yaml::Text(now.format("%F %R").to_string()),
        Times::Date => Yaml::date(now),
        Times::AsBefore if is_date() => Yaml::date(now),
        Times::AsBefore | Times::Second => Yaml::time(now),
    }
}

/// The holder field with `handle` alone. It stays a list if its `old` value is one.
pub fn holder_value(writing: &Writing, old: Option<&Node>, handle: &str) -> Yaml {
    if writing.has_block_lists {
        Yaml::BlockList(vec![format!("@{}", handle.trim_start_matches('@')).into()])
    } else if old.is_some_and(|old| old.list().is_some()) {
        Yaml::list([handle])
    } else {
        handle.into()
    }
}

/// A section's text in a [`BodyStyle::Marked`].
pub fn marked(name: &str, text: &str) -> String {
    format!("<!-- {name}:BEGIN -->\n{text}\n<!-- {name}:END -->")
}

/// Adds a note. `text` is as it was typed.
pub fn note_into(
    editor: &mut Editor<'_>,
    description: &Description,
    acting: &Acting<'_>,
    text: &str,
) -> Result<(), Unreadable> {
    const MARK: &str = "SECTION:NOTES";
    let (time, who) = (show(acting.now), escape::literal(acting.handle));
    match description.tool.writing.body {
        BodyStyle::Marked => {
            let (text, body) = (escape::paragraphs(text), editor.body());
            match body.find(&format!("\n<!-- {MARK}:END -->")) {
                Some(end) => {
                    let gap = if body[..end].trim_end().ends_with(":BEGIN -->") { "\n" } else { "\n\n" };
                    editor.splice_body(end..end, &format!("{gap}{text}"));
                    Ok(())
                }
                // Older versions wrote no comments.
                None if editor.section(MARKED_NOTES).is_some() => editor.append(MARKED_NOTES, &text),
                None => editor.append(MARKED_NOTES, &marked(MARK, &text)),
            }
        }
        BodyStyle::TimedNotes => editor.append(NOTES, &format!("**{time}**\n\n{}", escape::paragraphs(text))),
        BodyStyle::Plain => {
            let log = description.append_only.iter().find(|name| !name.eq_ignore_ascii_case(claims::LOG));
            editor.append(log.map_or(NOTES, String::as_str), &format!("- {time} {who}: {}", escape::line(text)))
        }
    }
}
