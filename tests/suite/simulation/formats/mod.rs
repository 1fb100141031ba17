//! What the simulation knows of each format: how to read an item, and how its own tool or a person would change one.
//! None of it comes from the guard.

mod generic;
mod llm;
mod maildir;
mod pi;

use std::collections::BTreeMap;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use self::generic::Generic;
use super::dice::Dice;
use crate::support::Checkout;

pub const ALL: [&dyn Format; 5] = [&llm::Llm, &pi::Pi, &maildir::Maildir, &Generic::Described, &Generic::BacklogMd];

pub trait Format {
    fn name(&self) -> &'static str;

    fn folder(&self) -> &'static str;

    /// What the settings must say of the board.
    fn settings(&self) -> String {
        String::new()
    }

    /// The first commit's files, with two items that are ready.
    fn files(&self) -> Vec<(String, String)>;

    /// The item in a file of the board's folder, with its id.
    fn read(&self, path: &str, text: &str) -> Option<(String, Item)>;

    /// The id of an item that is created at this minute.
    fn id(&self, minute: &str) -> String;

    fn has(&self, deed: Deed) -> bool;

    /// Edits the work tree as the format prescribes. `item` is empty for a capture.
    fn perform(&self, here: &Checkout<'_>, deed: Deed, id: &str, item: &Item);

    /// Changes the item's state as nobody should, and says how.
    fn scramble(&self, here: &Checkout<'_>, dice: &mut Dice, id: &str, item: &Item) -> String;

    /// What this format forbids of a push by `pusher`, beyond what all do.
    fn objection(&self, old: &Item, new: &Item, pusher: &str, now: &str) -> Option<&'static str>;

    /// True if keeping both sides' lines merges a comment with any other change.
    fn merges_by_union(&self) -> bool {
        true
    }

    /// How long a first lease lasts. The world's clock runs that many times as fast, so that leases run out as often.
    fn lease_hours(&self) -> i64 {
        1
    }

    /// The status that `kanban-guard move` is given to review an item or to close it, with any other options.
    fn move_options(&self, deed: Deed) -> &'static [&'static str];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    Capture,
    Refine,
    /// A reclaim too, if the item is held.
    Claim,
    Heartbeat,
    Work,
    Review,
    Reopen,
    Release,
    Close,
    Comment,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Backlog,
    Ready,
    InProgress,
    InReview,
    Done,
}

pub type Board = BTreeMap<String, Item>;

#[derive(Debug, Clone, Default)]
pub struct Item {
    pub path: String,
    pub text: String,
    pub phase: Phase,
    pub holder: Option<String>,
    pub claim_id: Option<String>,
    pub generation: u64,
    /// All times are written alike, so they compare as text.
    pub lease_until: String,
    /// The status and all of the claim, as written.
    pub state: String,
    pub log: Vec<String>,
}

impl Item {
    pub fn worker(&self) -> Option<&str> {
        self.holder.as_deref().filter(|_| self.phase == Phase::InProgress)
    }

    pub fn is_leased_at(&self, now: &str) -> bool {
        self.worker().is_some() && now <= self.lease_until.as_str()
    }

    /// The lines of its log that `earlier` lacks.
    fn added_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a String> {
        self.log.iter().filter(|line| !earlier.log.contains(line))
    }
}

/// The value of a top-level key, unless it is absent or null.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).filter(|value| *value != "null")
}

/// The word after `key` in a line of a log.
fn word_after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(key)?.1.split([' ', ',', '}']).next()
}

fn hours_after(hours: i64, time: &str) -> String {
    let time: Result<DateTime<Utc>, _> = time.trim_matches(['\'', '"']).parse();
    time.map(|time| (time + TimeDelta::hours(hours)).to_rfc3339_opts(SecondsFormat::Secs, true)).unwrap_or_default()
}
