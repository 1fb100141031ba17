//! An item in the form that all formats share, and that merges take apart and put together.

use std::borrow::Cow;
use std::collections::HashMap;

use super::finding::Finding;
use super::identity::same_handle;
use super::rules::Rule;
use super::trailers::ClaimLine;
use crate::base::words::clip;
use crate::document::markdown::Line;
use crate::document::{Document, Map, Node, Time, markdown};

/// One version of a story, task or record.
#[derive(Debug, Clone, Default)]
pub struct Item {
    /// From the board's folder.
    pub path: String,
    /// What people and claim lines call it.
    pub id: String,
    /// The whole file, for excerpts.
    pub text: String,
    pub fields: Map,
    /// The parts of the body that may be edited. Empty if the format has left the body unread, as no rule looks at it.
    pub prose: Vec<Prose>,
    /// The parts that may only grow.
    pub logs: Vec<Log>,
    /// The generation of a claim that history shows to have ended, although the file does not.
    pub ended_generation: Option<u64>,
}

#[derive(Debug, Clone, Default)]
pub struct Prose {
    pub title: String,
    pub line: u32,
    /// Its non-blank lines in comparable form, each with its newline.
    pub text: String,
    /// The line of each checklist item, and whether it is ticked.
    pub checklist: Vec<(u32, bool)>,
}

#[derive(Debug, Clone, Default)]
pub struct Log {
    /// As messages call it: "Activity", "history".
    pub name: String,
    pub entries: Vec<LogEntry>,
}

#[derive(Debug, Clone)]
pub struct LogEntry {
    pub line: u32,
    /// Two entries are the same if this is.
    pub text: String,
    /// The entry itself, where the log is YAML.
    pub node: Option<Node>,
}

/// What tells apart two items that were issued one id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    /// Its title, or what stands in for one.
    pub name: Option<String>,
    /// When it was created, in one spelling.
    pub created: Option<String>,
}

/// The part of an item that a claim protects. Of two rival claims, a merge must keep one side's state whole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct State {
    pub status: String,
    pub claim: Option<Claim>,
    /// How many claims the item has had.
    pub generation: u64,
    /// The id of the latest claim, unless a release has erased it.
    pub claim_id: Option<String>,
    pub blocked: bool,
    /// Work is being done under the claim.
    pub in_progress: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claim {
    pub holder: String,
    /// When the holder was last heard from.
    pub heartbeat: Option<Time>,
    /// When others may take the item.
    pub expires: Option<Time>,
}

impl State {
    /// The line that names this claim on the item `id`.
    pub fn line(&self, id: &str) -> ClaimLine {
        ClaimLine { item: id.to_owned(), generation: self.generation, claim: self.claim_id.clone() }
    }

    /// Whether the claim of this generation and id has given way to the one in `self`.
    pub fn replaces(&self, generation: u64, claim_id: Option<&str>) -> bool {
        self.generation > generation
            || self.generation == generation
                && self.claim_id.as_deref().zip(claim_id).is_some_and(|(current, own)| current != own)
    }

    /// "agent-b holds it at generation 2", or what has become of it since.
    pub fn whereabouts(&self) -> String {
        let claim =
            self.claim_id.as_deref().filter(|id| Some(*id) != self.worker()).map(|id| format!(", claim {}", clip(id)));
        let generation = format!("generation {}{}", self.generation, claim.unwrap_or_default());
        match self.worker() {
            Some(holder) => format!("{} holds it now ({generation})", clip(holder)),
            None => format!("it is now {} ({generation})", clip(&self.status)),
        }
    }

    /// Who holds the item while it is in progress.
    pub fn worker(&self) -> Option<&str> {
        self.claim.as_ref().filter(|_| self.in_progress).map(|claim| claim.holder.as_str())
    }

    /// Whether the item is in progress and half its lease has passed, so that a heartbeat is due.
    pub fn is_half_spent(&self, now: Time) -> bool {
        let lease =
            self.claim.as_ref().filter(|_| self.in_progress).and_then(|claim| claim.heartbeat.zip(claim.expires));
        lease.is_some_and(|(start, end)| now - start >= end - now)
    }

    /// The claim's id and holder, which no heartbeat changes.
    pub fn issued_to(&self) -> (Option<&str>, Option<&str>) {
        (self.claim_id.as_deref(), self.claim.as_ref().map(|claim| claim.holder.as_str()))
    }

    /// Two agents that race for an item may well make up the same claim id.
    pub fn has_other_holder_than(&self, other: &Self) -> bool {
        self.claim.as_ref().zip(other.claim.as_ref()).is_some_and(|(a, b)| !same_handle(&a.holder, &b.holder))
    }
}

impl Item {
    /// A finding about this item as a whole.
    pub fn finding(&self, rule: Rule, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding::new(rule, message, help).path(&self.path).item(&self.id).line(1)
    }

    /// A finding that points at a field, and shows its old and new line.
    pub fn at(&self, key: &str, rule: Rule, message: impl Into<String>, help: impl Into<String>) -> Finding {
        self.pointing_at(key, self.finding(rule, message, help))
    }

    /// `finding`, moved to this item's field `key`.
    pub fn pointing_at(&self, key: &str, finding: Finding) -> Finding {
        let finding = finding.path(&self.path).item(&self.id).line(self.fields.line(key).unwrap_or(1));
        Finding { field: Some(key.to_owned()), ..finding }
    }

    /// [`Self::prose`], which is read now if the format has not read it.
    pub fn all_prose(&self) -> Cow<'_, [Prose]> {
        const NONE: &[&str] = &[];
        match self.prose.is_empty().then(|| Document::split(&self.text)) {
            Some(Ok(document)) => {
                let mut read = Self::default();
                read.read_body(document.body, document.body_line, NONE, NONE);
                Cow::Owned(read.prose)
            }
            _ => Cow::Borrowed(&self.prose),
        }
    }

    pub fn section(&self, title: &str) -> Option<&Prose> {
        self.prose.iter().find(|prose| prose.title == title)
    }

    pub fn log(&self, name: &str) -> &[LogEntry] {
        self.logs.iter().find(|log| log.name == name).map_or(&[], |log| &log.entries)
    }

    /// Sorts a Markdown body into prose and the logs named in `logs`. Sections of one title are joined.
    pub fn read_body(&mut self, body: &str, first_line: u32, known: &[impl AsRef<str>], logs: &[impl AsRef<str>]) {
        let titles: Vec<String> = logs.iter().map(|name| markdown::title(name.as_ref())).collect();
        self.logs = logs.iter().map(|name| Log { name: name.as_ref().to_owned(), entries: Vec::new() }).collect();
        let mut places: HashMap<String, usize> = HashMap::new();
        for section in markdown::sections(body, first_line, known) {
            let log = titles.iter().position(|title| *title == section.title).and_then(|at| self.logs.get_mut(at));
            let place = *places.entry(section.title).or_insert_with_key(|title| {
                self.prose.push(Prose { title: title.clone(), line: section.line, ..Prose::default() });
                self.prose.len() - 1
            });
            match log {
                // A template's comment is no entry, and may go.
                Some(log) => log
                    .entries
                    .extend(section.lines.iter().filter(|line| !line.commented).filter_map(LogEntry::of_line)),
                None => self.prose[place].extend(&section.lines),
            }
        }
    }
}

impl Prose {
    pub fn extend(&mut self, lines: &[Line<'_>]) {
        for line in lines {
            self.checklist.extend(line.checkbox.map(|ticked| (line.number, ticked)));
            if let Some(text) = markdown::comparable(line.text) {
                self.text.extend([&text, "\n"]);
            }
        }
    }
}

impl LogEntry {
    pub fn of_line(line: &Line<'_>) -> Option<Self> {
        Some(Self { line: line.number, text: markdown::comparable(line.text)?, node: None })
    }

    /// The entries of `these` that `those` lack, counting repeats. Of equal entries, the last are the surplus.
    pub fn surplus<'a>(these: &'a [Self], those: &[Self]) -> Vec<&'a Self> {
        let shared = these.iter().zip(those).take_while(|(a, b)| a.text == b.text).count();
        let mut left: HashMap<&str, usize> = HashMap::new();
        those[shared..].iter().for_each(|entry| *left.entry(&entry.text).or_default() += 1);
        let mut is_matched =
            |entry: &Self| left.get_mut(entry.text.as_str()).filter(|n| **n > 0).map(|n| *n -= 1).is_some();
        these[shared..].iter().filter(|entry| !is_matched(entry)).collect()
    }

    /// The first of `old` that does not stand in `new` in the same order.
    pub fn first_lost<'a>(old: impl IntoIterator<Item = &'a Self>, new: &[Self]) -> Option<&'a Self> {
        let mut rest = new.iter();
        old.into_iter().find(|entry| !rest.any(|candidate| candidate.text == entry.text))
    }
}
