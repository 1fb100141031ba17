//! What a format says of an item and of a sprint, so that every board is listed, ranked and measured alike.

use serde::{Deserialize, Serialize};

use crate::document::Time;

/// An item by itself. Whether its dependencies are finished is for whoever has all the cards to say.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub title: String,
    pub stage: Stage,
    /// Its type, as in `bug`.
    pub kind: Option<String>,
    pub priority: Option<Priority>,
    pub points: Option<i64>,
    pub epic: Option<String>,
    pub sprint: Option<String>,
    /// The ids that must be done before it is claimed.
    pub depends_on: Vec<String>,
    /// The ids that wait for it, where a board writes dependencies that way round.
    pub blocks: Vec<String>,
    /// Who it is assigned to, where that is possible without a claim.
    pub assignees: Vec<String>,
    /// A claim that names no item leaves it to its assignees, if it has any.
    pub is_reserved: bool,
    /// A claim that was made with the board's own tool.
    pub taken: Option<Taken>,
    /// It is [`Stage::Dropped`], yet what depends on it may start.
    pub frees_dependents: bool,
    /// It is no item, but a page among them.
    pub is_prose: bool,
    /// Where the board's tool has an order of its own.
    pub place: Option<Rank>,
    /// The item that replaced it. It then counts toward no total.
    pub superseded_by: Option<String>,
    /// When it was closed, as the item writes it.
    pub completed: Option<String>,
    /// What a claim would be refused for although its stage is [`Stage::Ready`], as in "it has no points".
    pub flaw: Option<String>,
    pub blocker: Option<Blocker>,
    /// Who alone may accept it, if anyone.
    pub acceptance_owner: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    pub by: String,
    /// In seconds since 1970. `None` if it never runs out.
    pub until: Option<i64>,
}

/// The highest score comes first, and then the lowest key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    pub score: i64,
    pub key: String,
}

/// A card among all of its board's, which the format may still adjust.
pub struct Related<'a> {
    pub id: &'a str,
    pub card: &'a mut Card,
    pub is_shelved: bool,
}

/// What a status means, whatever the board calls it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Open, but in no status that can be claimed.
    #[default]
    Backlog,
    Ready,
    InProgress,
    InReview,
    Done,
    /// Closed without being done, so that what depends on it still waits, unless its card says otherwise.
    Dropped,
}

impl Stage {
    pub fn is_open(self) -> bool {
        self < Self::Done
    }

    /// The stage of a status in which work is under way.
    pub fn under_way(status: &str) -> Self {
        let mut words = status.split(|c: char| !c.is_alphanumeric());
        let is_review = words.any(|word| ["review", "reviewing", "qa"].iter().any(|it| word.eq_ignore_ascii_case(it)));
        if is_review { Self::InReview } else { Self::InProgress }
    }

    /// Whether a status says that the work was given up. A board may still let its dependents start.
    pub fn sounds_dropped(status: &str) -> bool {
        const DROPPED: [&str; 16] = [
            "abandoned",
            "canceled",
            "cancelled",
            "declined",
            "deleted",
            "deprecated",
            "discarded",
            "dropped",
            "duplicate",
            "obsolete",
            "rejected",
            "scrapped",
            "superseded",
            "withdrawn",
            "wont",
            "wontfix",
        ];
        let status = status.to_lowercase().replace(['\'', '’'], "");
        let words: Vec<&str> = status.split(|c: char| !c.is_alphanumeric()).collect();
        let is_refusal = ["wontdo", "notplanned", "notdoing", "willnotdo", "willnotfix"].contains(&&*words.concat());
        is_refusal || words.iter().any(|word| DROPPED.contains(word))
    }

    /// The same for one of `statuses`, which are in the board's order. All that follow a review are in review too.
    pub fn under_way_among<'a>(statuses: impl Iterator<Item = &'a str>, status: &str) -> Self {
        let mut from_review = statuses.skip_while(|name| Self::under_way(name) != Self::InReview);
        if from_review.any(|name| name == status) { Self::InReview } else { Self::under_way(status) }
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, Self::InProgress | Self::InReview)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Priority {
    /// As the board writes it.
    pub name: String,
    /// The lowest comes first.
    pub rank: i64,
}

impl Priority {
    /// `P1`, a plain number, or a usual word such as `high`. Anything else ranks after all of those.
    pub fn named(name: &str) -> Self {
        let word = name.trim().to_lowercase();
        let rank = match word.as_str() {
            "critical" | "urgent" | "highest" => 0,
            "high" => 1,
            "medium" | "normal" => 2,
            "low" => 3,
            "lowest" | "deferred" => 4,
            other => other.trim_start_matches('p').parse().unwrap_or(i64::MAX),
        };
        Self { name: name.to_owned(), rank }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocker {
    /// Who must act.
    pub owner: Option<String>,
    pub action_needed: Option<String>,
    /// As the item writes it: a date or a timestamp.
    pub since: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Sprint {
    pub name: String,
    /// Of its file, from the board's folder.
    pub path: String,
    pub is_open: bool,
    pub goal: Option<String>,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub capacity_points: Option<i64>,
    /// How many items an acceptance owner can take.
    pub capacity_actions: Option<i64>,
    /// Those of these items that name no sprint are in this one.
    pub committed: Vec<String>,
    /// The items that were unfinished when it closed, and their points then, as its record has them.
    pub carried: Vec<String>,
    pub carried_points: Option<i64>,
}
