//! How a board shows that an item is blocked, on whom, and for what.

use super::board::GenericBoard;
use super::tool::Blocking;
use super::words::{BLOCKED, sounds_blocked};
use crate::boards::Blocker;
use crate::model::item::Item;

/// Starts the note that holds the reason, where no field does.
pub const NOTE: &str = "Blocked on ";

#[derive(Clone, Copy)]
pub enum Mark<'a> {
    Fields {
        flag: &'static str,
        reason: &'static str,
    },
    Status(&'a str),
    /// The word `blocked`, in this field.
    Label(&'static str),
}

/// What `block` writes.
pub fn mark(board: &GenericBoard) -> Option<Mark<'_>> {
    let status = board.columns().find(|status| sounds_blocked(status)).map(Mark::Status);
    match board.tool.blocking {
        Blocking::None => None,
        Blocking::Fields { .. } => overlay(board),
        Blocking::StatusOrFields { .. } | Blocking::StatusOrLabel(_) => status.or(overlay(board)),
    }
}

/// Each way in which `item` is marked.
pub fn marks_on<'a>(board: &'a GenericBoard, item: &'a Item) -> impl Iterator<Item = Mark<'a>> {
    let is_set = |mark: &Mark<'_>| match mark {
        Mark::Fields { flag, .. } => item.fields.is_true(flag),
        Mark::Status(status) => sounds_blocked(status),
        Mark::Label(field) => item.fields.texts(field).any(is_label),
    };
    overlay(board).into_iter().chain(board.written_status(item).map(Mark::Status)).filter(is_set)
}

pub fn is_label(label: &str) -> bool {
    label.trim().eq_ignore_ascii_case(BLOCKED)
}

/// The one text that stands for both, which [`blocker`] takes apart again.
pub fn reason(owner: &str, action_needed: &str) -> String {
    format!("@{}: {action_needed}", owner.trim_start_matches('@'))
}

pub fn blocker(board: &GenericBoard, item: &Item) -> Option<Blocker> {
    let reason = match marks_on(board, item).next()? {
        Mark::Fields { reason, .. } => item.fields.text(reason).map(str::to_owned),
        Mark::Status(_) | Mark::Label(_) => noted_reason(item),
    };
    Some(match reason.as_deref().and_then(|reason| reason.strip_prefix('@')?.split_once(": ")) {
        Some((owner, action)) => Blocker { owner: Some(owner.into()), action_needed: Some(action.into()), since: None },
        None => Blocker { action_needed: reason, ..Blocker::default() },
    })
}

fn overlay(board: &GenericBoard) -> Option<Mark<'static>> {
    match board.tool.blocking {
        Blocking::None => None,
        Blocking::Fields { flag, reason } | Blocking::StatusOrFields { flag, reason } => {
            Some(Mark::Fields { flag, reason })
        }
        Blocking::StatusOrLabel(field) => Some(Mark::Label(field)),
    }
}

/// From the latest such note, without the backslashes that keep it text in Markdown.
fn noted_reason(item: &Item) -> Option<String> {
    let start = item.text.rfind(&format!("{NOTE}@"))? + NOTE.len();
    let mut chars = item.text[start..].lines().next()?.chars().peekable();
    let mut reason = String::new();
    while let Some(c) = chars.next() {
        reason.push(if c == '\\' { chars.next_if(char::is_ascii_punctuation).unwrap_or(c) } else { c });
    }
    Some(reason)
}
