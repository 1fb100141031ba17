//! What a board command asks for, and the file edits that a format proposes for it.

use std::sync::Arc;

use super::finding::Finding;
use super::plan_file::PlanFile;
use super::planning::{FieldEdits, NewItem, Revision, SprintChange};

/// One change to a board, in words that every format shares. The item that it is about is named separately.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Take an item that nobody holds.
    Claim,
    /// Take over an item that is in progress.
    Reclaim,
    Heartbeat,
    /// Record the command's remark and this proof.
    Note(Proof),
    Move {
        to: String,
        proof: Proof,
        superseded_by: Option<String>,
    },
    Accept,
    /// Send an item back from review: to its holder, or with `release` to whoever claims it next.
    Reject {
        release: bool,
    },
    Release,
    Block {
        owner: String,
        action_needed: String,
    },
    Unblock,
    New(Box<NewItem>),
    /// Create all the items of a plan, in one commit.
    NewAll(Arc<PlanFile>),
    Set(FieldEdits),
    /// Take in what the user made of the item in an editor.
    Revise(Box<Revision>),
    /// Note an idea that is no item yet.
    Capture(String),
    Sprint {
        name: String,
        change: SprintChange,
    },
}

impl Action {
    /// The command that asks for it.
    pub fn command(&self) -> &'static str {
        match self {
            Self::Claim => "claim",
            Self::Reclaim => "reclaim",
            Self::Heartbeat => "heartbeat",
            Self::Note(_) => "note",
            Self::Move { .. } => "move",
            Self::Accept => "accept",
            Self::Reject { .. } => "reject",
            Self::Release => "release",
            Self::Block { .. } => "block",
            Self::Unblock => "unblock",
            Self::New(_) | Self::NewAll(_) => "new",
            Self::Set(_) => "set",
            Self::Revise(_) => "edit",
            Self::Capture(_) => "capture",
            Self::Sprint { .. } => "sprint",
        }
    }
}

/// What shows that an item is done.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Proof {
    pub ticks: Option<Ticks>,
    pub evidence: Option<String>,
}

/// Which acceptance criteria to tick.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ticks {
    All,
    /// Counted from 1.
    Numbered(Vec<usize>),
}

impl std::str::FromStr for Ticks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let numbers = text.split(',').map(|number| number.trim().parse().ok().filter(|number| *number > 0));
        let numbers: Option<Vec<usize>> = numbers.collect();
        numbers.map(Self::Numbered).ok_or_else(|| "write `all`, or numbers from 1 as in `1,3`".to_owned())
    }
}

/// A file's new content. To move a file, delete it and write another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: String,
    /// `None` deletes the file.
    pub content: Option<Vec<u8>>,
}

impl FileEdit {
    pub fn write(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: Some(content.into()) }
    }

    pub fn delete(path: impl Into<String>) -> Self {
        Self { path: path.into(), content: None }
    }
}

/// A format's answer to an action. Whether the edits may land is for the judge to say.
#[derive(Debug, Clone)]
pub enum Proposal {
    Edits {
        /// With paths from the board's folder.
        edits: Vec<FileEdit>,
        /// The commit's subject, as in "Claim WB-001".
        subject: String,
        /// The id of the item that the action creates, if it does.
        created: Option<String>,
    },
    /// The edits for a plan, and the ids of its items in its order.
    Creations {
        edits: Vec<FileEdit>,
        ids: Vec<String>,
    },
    AlreadySo,
    /// No edit means what was asked, so there is nothing to show the judge.
    Refused(Box<Finding>),
}

impl Proposal {
    /// Edits that create no item.
    pub fn edits(subject: impl Into<String>, edits: Vec<FileEdit>) -> Self {
        Self::Edits { edits, subject: subject.into(), created: None }
    }
}
