//! How each tool writes a time, a handle and a note.

use crate::boards::generic::claims;
use crate::boards::generic::description::Description;
use crate::boards::generic::presets::Tool;
use crate::boards::{Acting, drafting};
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time::{leading_date, show};
use crate::document::{Node, Time, Unreadable};

const NOTES: &str = "Notes";
const BACKLOG_MD_NOTES: &str = "Implementation Notes";
/// In their order, so that `Claims` stays at the end.
pub const HEADINGS: [&str; 5] = [drafting::CRITERIA, BACKLOG_MD_NOTES, "Final Summary", NOTES, claims::LOG];

/// The order in which the tool writes the fields that a command may add.
pub fn key_order(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::BacklogMd => &[
            "id",
            "title",
            "status",
            "assignee",
            "created_date",
            "updated_date",
            "labels",
            "milestone",
            "dependencies",
            "parent_task_id",
            "priority",
        ],
        Tool::KanbanMd => {
            &["id", "title", "status", "priority", "created", "updated", "started", "completed", "assignee"]
        }
        Tool::Beans => &["title", "status", "type", "priority", "created_at", "updated_at"],
        Tool::Ticket => &["id", "status", "deps", "links", "created", "type", "priority", "assignee"],
        Tool::Taskmd | Tool::Madr | Tool::Unknown => &[],
    }
}

pub fn created_field(tool: Tool) -> Option<&'static str> {
    match tool {
        Tool::BacklogMd => Some("created_date"),
        Tool::Beans => Some("created_at"),
        Tool::KanbanMd | Tool::Taskmd | Tool::Ticket => Some("created"),
        Tool::Madr => Some("date"),
        Tool::Unknown => None,
    }
}

pub fn updated_field(tool: Tool) -> Option<&'static str> {
    match tool {
        Tool::BacklogMd => Some("updated_date"),
        Tool::Beans => Some("updated_at"),
        Tool::KanbanMd => Some("updated"),
        Tool::Taskmd | Tool::Ticket | Tool::Madr | Tool::Unknown => None,
    }
}

/// `now` as the tool writes it. On any other board it is a date where `example` is one.
pub fn time_value(tool: Tool, example: Option<&Node>, now: Time) -> Yaml {
    let is_date = || example.and_then(Node::text).and_then(leading_date).is_some_and(|(_, rest)| rest.is_empty());
    match tool {
        Tool::BacklogMd => Yaml::Text(now.format("%F %R").to_string()),
        Tool::Taskmd | Tool::Madr => Yaml::date(now),
        Tool::Unknown if is_date() => Yaml::date(now),
        Tool::KanbanMd | Tool::Beans | Tool::Ticket | Tool::Unknown => Yaml::time(now),
    }
}

/// The holder field with `handle` alone. It stays a list if its `old` value is one.
pub fn holder_value(tool: Tool, old: Option<&Node>, handle: &str) -> Yaml {
    match tool {
        Tool::BacklogMd => Yaml::BlockList(vec![format!("@{}", handle.trim_start_matches('@')).into()]),
        _ if old.is_some_and(|old| old.list().is_some()) => Yaml::list([handle]),
        _ => handle.into(),
    }
}

/// Backlog.md finds a section's text by the comments round it.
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
    match description.tool {
        Tool::BacklogMd => {
            let (text, body) = (escape::paragraphs(text), editor.body());
            match body.find(&format!("\n<!-- {MARK}:END -->")) {
                Some(end) => {
                    let gap = if body[..end].trim_end().ends_with(":BEGIN -->") { "\n" } else { "\n\n" };
                    editor.splice_body(end..end, &format!("{gap}{text}"));
                    Ok(())
                }
                // Older versions wrote no comments.
                None if editor.section(BACKLOG_MD_NOTES).is_some() => editor.append(BACKLOG_MD_NOTES, &text),
                None => editor.append(BACKLOG_MD_NOTES, &marked(MARK, &text)),
            }
        }
        Tool::Ticket => editor.append(NOTES, &format!("**{time}**\n\n{}", escape::paragraphs(text))),
        _ => {
            let log = description.append_only.iter().find(|name| !name.eq_ignore_ascii_case(claims::LOG));
            editor.append(log.map_or(NOTES, String::as_str), &format!("- {time} {who}: {}", escape::line(text)))
        }
    }
}
