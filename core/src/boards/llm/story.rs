//! A story's fields, typed.

use std::ops::Deref;

use crate::base::files::is_debris;
use crate::boards::Group;
use crate::document::{Map, Node, Time};
use crate::model::item::{Claim, Item, State};

pub const BACKLOG: &str = "backlog";
pub const READY: &str = "ready";
pub const IN_PROGRESS: &str = "in-progress";
pub const IN_REVIEW: &str = "in-review";
pub const DONE: &str = "done";

pub const PRIORITIES: [&str; 4] = ["P0", "P1", "P2", "P3"];

pub const CLAIM_FIELDS: [&str; 5] = ["claimed_by", "claim_id", "claimed_at", "heartbeat_at", "lease_until"];

pub const CRITERIA: &str = "acceptance criteria";
pub const EVIDENCE: &str = "evidence";
pub const ACTIVITY: &str = "Activity";
/// The body's sections in order, as matched and as written.
pub const SECTIONS: [(&str, &str); 4] = [
    (CRITERIA, "Acceptance criteria"),
    ("implementation notes", "Implementation notes"),
    (EVIDENCE, "Evidence"),
    ("activity", ACTIVITY),
];

pub fn group(key: &str) -> Group {
    match key {
        "status" | "completed" | "superseded_by" => Group::Status,
        "updated" => Group::Bookkeeping,
        _ if key == "claim_generation" || CLAIM_FIELDS.contains(&key) => Group::Claim,
        _ => Group::Alone,
    }
}

/// `PREFIX-123`.
pub fn is_id(text: &str) -> bool {
    prefix_of(text).is_some()
}

pub fn prefix_of(id: &str) -> Option<&str> {
    let (prefix, number) = id.rsplit_once('-')?;
    let is_prefix = prefix.starts_with(char::is_alphabetic)
        && prefix.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    (is_prefix && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(prefix)
}

/// The path of a story less `stories/` and `.md`.
pub fn name_in(path: &str) -> Option<&str> {
    path.strip_prefix("stories/")?.strip_suffix(".md")
}

pub fn is_from_future(fields: &Map) -> bool {
    fields.text("schema_version").and_then(|text| text.trim().parse::<f64>().ok()).is_some_and(|version| version > 1.0)
}

/// Whether a file of this name only keeps the stories, sprints or retros company.
pub fn is_aside(name: &str) -> bool {
    name.starts_with(['_', '.'])
        || is_debris(name)
        || ["README.md", "TEMPLATE.md"].iter().any(|aside| name.eq_ignore_ascii_case(aside))
}

/// An invalid value reads as absent; `content` reports it.
#[derive(Clone, Copy)]
pub struct Story<'a>(pub &'a Item);

impl Deref for Story<'_> {
    type Target = Item;

    fn deref(&self) -> &Item {
        self.0
    }
}

impl<'a> Story<'a> {
    pub fn text(self, key: &str) -> Option<&'a str> {
        self.0.fields.text(key)
    }

    pub fn has(self, key: &str) -> bool {
        self.fields.get(key).is_some()
    }

    pub fn time(self, key: &str) -> Option<Time> {
        self.fields.get(key)?.timestamp()
    }

    pub fn differs(self, other: Self, key: &str) -> bool {
        !Node::same(self.fields.get(key), other.fields.get(key))
    }

    pub fn status(self) -> &'a str {
        self.text("status").unwrap_or_default()
    }

    /// Also true of `Done`, which is invalid but leaves no doubt.
    pub fn was_closed(self) -> bool {
        self.status().trim().eq_ignore_ascii_case(DONE)
    }

    pub fn points(self) -> Option<i64> {
        self.fields.get("points")?.integer()
    }

    pub fn generation(self) -> Option<u64> {
        self.fields.get("claim_generation").map_or(Some(0), |node| u64::try_from(node.integer()?).ok())
    }

    pub fn holder(self) -> Option<&'a str> {
        self.text("claimed_by")
    }

    pub fn dependencies(self) -> Vec<&'a str> {
        self.0.fields.texts("depends_on").collect()
    }

    pub fn is_blocked(self) -> bool {
        self.fields.is_true("blocked")
    }

    pub fn is_gated(self) -> bool {
        self.fields.is_true("requires_acceptance")
    }

    pub fn is_epic(self) -> bool {
        self.text("type") == Some("epic")
    }

    pub fn is_superseded(self) -> bool {
        self.has("superseded_by")
    }

    /// The people and agents it names.
    pub fn handles(self) -> Vec<&'a str> {
        ["owner", "acceptance_owner", "claimed_by", "blocked_owner"].iter().filter_map(|key| self.text(key)).collect()
    }

    pub fn state(self) -> State {
        let claim = self.holder().map(|holder| Claim {
            holder: holder.to_owned(),
            heartbeat: self.time("heartbeat_at"),
            expires: self.time("lease_until"),
        });
        State {
            status: self.status().to_owned(),
            claim,
            generation: self.generation().unwrap_or(0),
            claim_id: self.text("claim_id").map(str::to_owned),
            blocked: self.is_blocked(),
            in_progress: self.status() == IN_PROGRESS,
        }
    }
}

/// What a change does to the claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClaimChange {
    /// There is none before or after.
    Unclaimed,
    Claim,
    Reclaim,
    /// The same claim, perhaps with a heartbeat.
    Kept,
    Release,
}

impl ClaimChange {
    pub fn between(old: Story<'_>, new: Story<'_>) -> Self {
        let is_claimed = |story: Story<'_>| story.has("claimed_by") || story.has("claim_id");
        // Filling in the missing half of an old, partial claim replaces nothing.
        let replaces = |key: &str| old.text(key).zip(new.text(key)).is_some_and(|(old, new)| old != new);
        match (is_claimed(old), is_claimed(new)) {
            (false, false) => Self::Unclaimed,
            (false, true) => Self::Claim,
            (true, false) => Self::Release,
            (true, true) if replaces("claimed_by") || replaces("claim_id") => Self::Reclaim,
            (true, true) => Self::Kept,
        }
    }

    pub fn is_new_claim(self) -> bool {
        matches!(self, Self::Claim | Self::Reclaim)
    }
}
