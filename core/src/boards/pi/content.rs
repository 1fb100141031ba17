//! What one version of a task must hold.

use std::cell::LazyCell;

use super::history::ACTIONS;
use super::task::{HISTORY, Task};
use super::workflow::Workflows;
use crate::base::words::{clip, list};
use crate::document::{Map, Node};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const LONGEST_LINE: usize = 200;

#[derive(Clone, Copy)]
enum FieldShape {
    Word,
    Line,
    Timestamp,
    Count,
    Flag,
    List,
    Action,
}

const FIELDS: [(&str, FieldShape); 8] = [
    ("id", FieldShape::Word),
    ("title", FieldShape::Line),
    ("status", FieldShape::Word),
    ("assignee", FieldShape::Word),
    ("created", FieldShape::Timestamp),
    ("updated", FieldShape::Timestamp),
    ("rev", FieldShape::Count),
    (HISTORY, FieldShape::List),
];

const ENTRY_KEYS: [(&str, FieldShape); 8] = [
    ("at", FieldShape::Timestamp),
    ("action", FieldShape::Action),
    ("by", FieldShape::Word),
    ("from", FieldShape::Word),
    ("to", FieldShape::Word),
    ("assignee", FieldShape::Word),
    ("forced", FieldShape::Flag),
    ("reason", FieldShape::Line),
];

impl FieldShape {
    fn fits(self, node: &Node) -> bool {
        match self {
            Self::Word => node.text().is_some(),
            Self::Line => node
                .text()
                .map(str::trim)
                .is_some_and(|text| !text.contains(['\n', '\r']) && (1..=LONGEST_LINE).contains(&text.chars().count())),
            Self::Timestamp => node.timestamp().is_some(),
            Self::Count => node.integer().is_some_and(|count| count >= 0),
            Self::Flag => node.flag().is_some(),
            Self::List => node.list().is_some(),
            Self::Action => ACTIONS.iter().any(|(name, _)| node.text() == Some(name)),
        }
    }

    fn wanted(self) -> String {
        match self {
            Self::Word => "a single value".into(),
            Self::Line => format!("one line of 1 to {LONGEST_LINE} characters"),
            Self::Timestamp => "a timestamp such as `2026-06-01T09:00:00.000Z`".into(),
            Self::Count => "a whole number".into(),
            Self::Flag => "`true` or `false`".into(),
            Self::List => "a list of entries".into(),
            Self::Action => list(ACTIONS.map(|(name, _)| format!("`{name}`")), "or"),
        }
    }

    /// The message and help, if `key` of `owner` does not have this shape.
    fn objection(
        self,
        keys: &Map,
        key: &str,
        is_required: bool,
        owner: &dyn Fn() -> String,
    ) -> Option<(String, String)> {
        let message = match keys.get(key) {
            None if is_required => format!("{} has no `{key}`", owner()),
            Some(node) if !self.fits(node) => format!("`{key}` of {} is {}", owner(), node.describe()),
            _ => return None,
        };
        Some((message, format!("make `{key}` {}.", self.wanted())))
    }
}

pub fn check(workflows: &Workflows, task: Task<'_>, out: &mut Vec<Finding>) {
    for (key, shape) in FIELDS {
        let objection = shape.objection(&task.fields, key, key != "assignee", &|| task.id.clone());
        out.extend(objection.map(|(message, help)| task.at(key, Rule::InvalidField, message, help)));
    }
    check_entries(task, out);
    if let Some(id) = task.fields.text("id").filter(|id| *id != task.id) {
        let message = format!("{}.md has the id `{}`", task.id, clip(id));
        let help = format!("write `id: {}`. To renumber a task, rename its file too, and raise the counter.", task.id);
        out.push(task.at("id", Rule::IdMismatch, message, help).remedy(Remedy::Rearrange));
    }
    let Some(status) = task.status() else { return };
    if let Some(workflow) = workflows.newest().filter(|workflow| !workflow.has(status)) {
        let message = format!("{} is in `{}`, which the workflow does not have", task.id, clip(status));
        let help = format!("move it with `kanban_move` to {}.", list(workflow.names().map(clip), "or"));
        out.push(task.at("status", Rule::Drifted, message, help));
    }
    if let Some(assignee) = task.assignee().filter(|_| workflows.is_terminal(status)) {
        let message = format!("{} is finished, but is assigned to {}", task.id, clip(assignee));
        let help = "release it with `kanban_assign`, which records an `unassign` entry and removes `assignee`.";
        out.push(task.at("assignee", Rule::TerminalAssigned, message, help));
    }
}

fn check_entries(task: Task<'_>, out: &mut Vec<Finding>) {
    let lines = LazyCell::new(|| task.text.lines().map(has_empty_reason).collect::<Vec<bool>>());
    for (entry, number) in task.log(HISTORY).iter().zip(1_usize..) {
        let owner = || format!("history entry {number} of {}", task.id);
        let Some(keys) = entry.node.as_ref().and_then(Node::map) else {
            let (message, help) = (format!("{} is not a map", owner()), "give it `at`, `action` and `by`.");
            out.push(task.finding(Rule::InvalidField, message, help).line(entry.line));
            continue;
        };
        let needed = ACTIONS.iter().find(|(name, _)| keys.text("action") == Some(name)).map_or(&[][..], |row| row.1);
        for (key, shape) in ENTRY_KEYS {
            let line = keys.line(key);
            // An empty string parses as null, which is no reason at all; only the file's text tells the two apart.
            let is_emptied = key == "reason"
                && keys.get(key).is_none()
                && line.is_some_and(|line| lines.get((line as usize).saturating_sub(1)) == Some(&true));
            let is_required = ["at", "action", "by"].contains(&key) || needed.contains(&key) || is_emptied;
            if let Some((message, help)) = shape.objection(keys, key, is_required, &owner) {
                out.push(task.finding(Rule::InvalidField, message, help).line(line.unwrap_or(entry.line)));
            }
        }
    }
}

fn has_empty_reason(line: &str) -> bool {
    line.contains("reason: \"\"") || line.contains("reason: ''")
}
