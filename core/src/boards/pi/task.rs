//! A task's file: its name, its fields, and the comments in its body.

use std::ops::Deref;

use chrono::TimeDelta;
use memchr::memmem;

use super::history;
use super::history::{HistoryEntry, LoggedAction};
use super::workflow::Workflows;
use crate::boards::{HELD, Index};
use crate::document::{Document, Time, Unreadable, Value, markdown};
use crate::model::item::{Claim, Item, Log, LogEntry, Prose, State};

pub const FOLDER: &str = "tasks";
pub const HISTORY: &str = "history";
pub const COMMENTS: &str = "comment thread";
/// The age at which the tool calls a claim stale.
const CLAIM_LIFE: TimeDelta = TimeDelta::hours(24);

pub static ASSIGNED: Index = Index {
    name: "assigned",
    // History entries have the key too, so in a block of unindented keys only an unindented or disguised one counts.
    prefilter: |_, bytes| {
        let has = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
        ["\nassignee", "\n\"", "\n'", "\n?", "\n<<", "\n!", "\n&", "\n*"].into_iter().any(has) || !has("\nhistory:")
    },
    keys: |item| Task(item).assignee().map(|_| HELD.to_owned()).into_iter().collect(),
};

/// The id in a task's file name: `T-` and four or more digits.
pub fn id_of_file(name: &str) -> Option<&str> {
    let id = name.strip_suffix(".md")?;
    let digits = id.strip_prefix("T-")?;
    (digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(id)
}

pub fn id_at(path: &str) -> Option<&str> {
    id_of_file(path.strip_prefix(FOLDER)?.strip_prefix('/')?)
}

/// The number in a valid id. One too long to count is above every counter.
pub fn number(id: &str) -> u64 {
    id.trim_start_matches("T-").parse().unwrap_or(u64::MAX)
}

pub fn read(path: &str, text: &str) -> Result<Item, Unreadable> {
    let document = Document::with_frontmatter(text)?;
    let mut fields = document.fields()?;
    // The entries move out of the field, so that a merge combines them as a log.
    let entries = match fields.0.iter_mut().find(|field| field.key == HISTORY).map(|field| &mut field.node.value) {
        Some(Value::List(entries)) => std::mem::take(entries),
        _ => Vec::new(),
    };
    let (description, comments) = split_body(document.body, document.body_line);
    let logs = vec![
        Log { name: HISTORY.into(), entries: entries.into_iter().map(history::log_entry).collect() },
        Log { name: COMMENTS.into(), entries: comments },
    ];
    let id = id_at(path).unwrap_or(path).to_owned();
    Ok(Item { path: path.to_owned(), id, fields, prose: vec![description], logs, ..Item::default() })
}

/// The tool knows nothing of Markdown, so a sentinel counts inside a code fence too.
fn split_body(body: &str, first_line: u32) -> (Prose, Vec<LogEntry>) {
    let (mut description, mut comments) = (Prose { line: first_line, ..Prose::default() }, Vec::<LogEntry>::new());
    for (text, line) in body.lines().zip(first_line..) {
        if let Some((at, by)) = sentinel(text) {
            comments.push(LogEntry { line, text: format!("{by} at {at}:"), node: None });
        } else if let Some(text) = markdown::comparable(text) {
            match comments.last_mut() {
                Some(comment) => comment.text.extend(["\n", &text]),
                None => description.text.extend([&text, "\n"]),
            }
        }
    }
    (description, comments)
}

/// The time and author in `<!-- kanban:comment at=TIME by=HANDLE -->`.
fn sentinel(line: &str) -> Option<(&str, &str)> {
    let mut words = line.trim().strip_prefix("<!--")?.strip_suffix("-->")?.split_whitespace();
    match (words.next()?, words.next()?, words.next()?, words.next()) {
        ("kanban:comment", at, by, None) => at.strip_prefix("at=").zip(by.strip_prefix("by=")),
        _ => None,
    }
}

/// An invalid value reads as absent; `content` reports it.
#[derive(Clone, Copy)]
pub struct Task<'a>(pub &'a Item);

impl Deref for Task<'_> {
    type Target = Item;

    fn deref(&self) -> &Item {
        self.0
    }
}

impl<'a> Task<'a> {
    pub fn status(self) -> Option<&'a str> {
        self.0.fields.text("status")
    }

    pub fn assignee(self) -> Option<&'a str> {
        self.0.fields.text("assignee")
    }

    pub fn time(self, key: &str) -> Option<Time> {
        self.fields.get(key)?.timestamp()
    }

    pub fn rev(self) -> Option<u64> {
        u64::try_from(self.fields.get("rev")?.integer()?).ok()
    }

    pub fn state(self, workflows: &Workflows) -> State {
        let assignment = |entry: HistoryEntry<'a>| match entry.action {
            LoggedAction::Assign { assignee } | LoggedAction::ForceAssign { assignee } => Some((assignee, entry.at())),
            _ => None,
        };
        let assignments: Vec<_> =
            self.0.log(HISTORY).iter().filter_map(HistoryEntry::read).filter_map(assignment).collect();
        let (status, workflow) = (self.status().unwrap_or_default(), workflows.newest());
        let is_worked_in = workflow.is_some_and(|workflow| workflow.is_worked_in(status));
        // The tool calls a claim stale only in an active status.
        let is_timeless = is_worked_in && workflow.is_some_and(|workflow| !workflow.is_active(status));
        let claim = self.assignee().map(|holder| {
            let taken = assignments.iter().rfind(|(assignee, _)| *assignee == holder).and_then(|(_, at)| *at);
            let expires = taken.or_else(|| self.time("updated")).and_then(|since| since.checked_add_signed(CLAIM_LIFE));
            Claim { holder: holder.to_owned(), heartbeat: taken, expires: expires.filter(|_| !is_timeless) }
        });
        State {
            status: status.to_owned(),
            in_progress: claim.is_some() && is_worked_in,
            claim,
            generation: assignments.len() as u64,
            claim_id: assignments.last().map(|(assignee, _)| (*assignee).to_owned()),
            blocked: false,
        }
    }
}
