//! What came of a board command, as data. `report` words it.

use super::notes::{Note, WorkNote};
use crate::base::error::Error;
use crate::boards::Card;
use crate::document::Time;
use crate::git::Oid;
use crate::model::action::Action;
use crate::model::finding::Finding;
use crate::query::brief::Brief;
use crate::query::item::ItemView;

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// How many pushes it took.
    pub attempts: u32,
    pub findings: Vec<Finding>,
    /// The board branch's tree afterwards, or the one that a dry run would leave.
    pub tree: Option<Oid>,
    /// The subject of the commit that landed, or would.
    pub subject: Option<String>,
    /// Only for a dry run.
    pub diff: Vec<ChangedFile>,
    /// One for each request that was about an item.
    pub items: Vec<ItemAfter>,
    /// What else was done or found.
    pub notes: Vec<Note>,
    /// What is wrong, though no rule covers it.
    pub warnings: Vec<Note>,
}

#[derive(Debug)]
pub enum Ending {
    Landed(Oid),
    /// Nothing had to land.
    AlreadySo,
    /// A dry run that the judge accepts.
    WouldLand,
    /// The findings say why.
    Refused,
    NothingToClaim(Error),
    Failed(Error),
}

#[derive(Debug)]
pub struct ChangedFile {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

/// The item that a command was about, as it stands in [`Outcome::tree`].
#[derive(Debug)]
pub struct ItemAfter {
    pub view: ItemView,
    pub card: Card,
    /// What was asked of it, if that was an action.
    pub action: Option<Action>,
    pub now: Time,
    /// What became of its code.
    pub work: Vec<WorkNote>,
    /// For an item that has been claimed.
    pub brief: Option<Brief>,
}

impl Outcome {
    pub fn of(ending: Ending) -> Self {
        Self {
            ending,
            attempts: 0,
            findings: Vec::new(),
            tree: None,
            subject: None,
            diff: Vec::new(),
            items: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Nothing had to land, and there is this to tell.
    pub fn noting(note: Note) -> Self {
        Self { notes: vec![note], ..Self::of(Ending::AlreadySo) }
    }

    pub fn failed(error: Error) -> Self {
        Self::of(Ending::Failed(error))
    }

    /// The item, for a command that was about one.
    pub fn item(&self) -> Option<&ItemAfter> {
        self.items.first()
    }

    pub fn is_ok(&self) -> bool {
        matches!(self.ending, Ending::Landed(_) | Ending::AlreadySo | Ending::WouldLand)
    }

    pub fn error(&self) -> Option<&Error> {
        match &self.ending {
            Ending::NothingToClaim(error) | Ending::Failed(error) => Some(error),
            _ => None,
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self.ending {
            Ending::Landed(_) | Ending::AlreadySo | Ending::WouldLand => 0,
            Ending::Refused => 1,
            Ending::Failed(_) => 2,
            Ending::NothingToClaim(_) => 3,
        }
    }
}
