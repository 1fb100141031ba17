//! One entry of a task's `history`.

use crate::document::{Map, Node, Time};
use crate::model::item::LogEntry;

/// Each action with the keys it needs besides `at` and `by`.
pub const ACTIONS: [(&str, &[&str]); 5] = [
    ("create", &["to"]),
    ("move", &["from", "to"]),
    ("assign", &["assignee"]),
    ("force-assign", &["assignee"]),
    ("unassign", &[]),
];

#[derive(Clone, Copy)]
pub enum LoggedAction<'a> {
    Create { to: &'a str },
    Move { from: &'a str, to: &'a str },
    Assign { assignee: &'a str },
    ForceAssign { assignee: &'a str },
    Unassign { assignee: Option<&'a str>, forced: bool },
}

#[derive(Clone, Copy)]
pub struct HistoryEntry<'a> {
    pub line: u32,
    pub by: &'a str,
    pub action: LoggedAction<'a>,
    keys: &'a Map,
}

impl<'a> HistoryEntry<'a> {
    /// `None` if it does not say who did what.
    pub fn read(entry: &'a LogEntry) -> Option<Self> {
        let keys = entry.node.as_ref()?.map()?;
        let action = match keys.text("action")? {
            "create" => LoggedAction::Create { to: keys.text("to")? },
            "move" => LoggedAction::Move { from: keys.text("from")?, to: keys.text("to")? },
            "assign" => LoggedAction::Assign { assignee: keys.text("assignee")? },
            "force-assign" => LoggedAction::ForceAssign { assignee: keys.text("assignee")? },
            "unassign" => LoggedAction::Unassign { assignee: keys.text("assignee"), forced: keys.is_true("forced") },
            _ => return None,
        };
        Some(Self { line: entry.line, by: keys.text("by")?, action, keys })
    }

    pub fn at(self) -> Option<Time> {
        self.keys.get("at")?.timestamp()
    }

    pub fn has_reason(self) -> bool {
        self.keys.get("reason").is_some()
    }
}

/// Handles and statuses compare as text, so `no` is not `off` and `007` is not `7`.
pub fn log_entry(node: Node) -> LogEntry {
    let spell = |(key, value): (&str, &Node)| match (key, value.text()) {
        _ if value.is_null() || key == "forced" && value.flag() == Some(false) => None,
        ("at" | "forced", _) | (_, None) => Some(format!("{}: {}", key.escape_debug(), value.canonical())),
        (_, Some(text)) => Some(format!("{}: {:?}", key.escape_debug(), text.trim_end())),
    };
    let text = match node.map() {
        Some(keys) => {
            let mut parts: Vec<String> = keys.iter().filter_map(spell).collect();
            parts.sort_unstable();
            parts.join(", ")
        }
        None => node.canonical(),
    };
    LogEntry { line: node.line, text, node: Some(node) }
}
