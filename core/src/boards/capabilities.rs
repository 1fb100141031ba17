//! What a board can do and how it keeps its claims, as data that the judge, the commands and their callers ask for.

use super::Index;
use crate::model::item::Log;
use crate::model::planning::Estimates;

/// What holds for a format, whatever a board's configuration says.
#[derive(Debug, Clone, Copy, Default)]
pub struct Conventions {
    /// An id stays taken after its item is deleted. [`super::Format::key_in_path`] must then give it.
    pub never_reissues_ids: bool,
    /// A commit that changes the configuration may follow either the old or the new one.
    pub follows_either_configuration: bool,
    /// It may be a board while its folder has no file.
    pub may_be_empty: bool,
    /// How a page that the commands generate begins, if the format has such pages.
    pub page_mark: Option<&'static str>,
    /// Merges two versions of an item field by field. An edit of such an item is a command, which is logged.
    pub merge_item: Option<MergeItem>,
}

/// Takes the base, ours and theirs.
pub type MergeItem = fn(&[u8], &[u8], &[u8]) -> MergedText;

pub struct MergedText {
    pub bytes: Vec<u8>,
    pub has_conflict: bool,
}

/// What holds for one board, under its configuration.
#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    /// Files each item that may be in progress under [`super::HELD`]. A board without claims has none.
    pub held_index: Option<&'static Index>,
    pub generation: Generation,
    /// The board's own tool may end a claim without a word in its log.
    pub has_unlogged_ends: bool,
    /// The log that the tool may drop as a whole. The format judges that itself.
    pub droppable_log: Option<&'static str>,
    /// A lease can be renewed.
    pub has_heartbeats: bool,
    /// Handles cannot contain spaces.
    pub has_one_word_handles: bool,
    /// Claimed items leave git, so a claim line may name an item that is not there.
    pub hides_claims: bool,
    /// Fields that gate an item. An old fork must pass under the board branch's values of them too.
    pub gates: &'static [&'static str],
    /// Where `set` changes an item's priority and points.
    pub estimates: Option<Estimates>,
    /// It answers `Action::NewAll`. Other boards are asked for one item after another.
    pub creates_in_bulk: bool,
    /// The file that tells agents how to work, if that is no part of the configuration.
    pub instructions: Option<&'static str>,
    /// The file that lists the agents, if the board has a registry.
    pub registry_file: &'static str,
    /// What a holder should do about a lease that has run out.
    pub renewal_advice: &'static str,
}

impl Capabilities {
    pub fn has_claims(&self) -> bool {
        self.held_index.is_some()
    }

    /// Whether `log`, as an item now has it, is empty and may have been dropped.
    pub fn allows_loss_of(&self, log: &Log) -> bool {
        self.droppable_log == Some(&log.name) && log.entries.is_empty()
    }

    /// Claims are entries of a log, so one commit may hold several steps.
    pub fn replays_log(&self) -> bool {
        self.generation == Generation::CountedFromLog
    }
}

/// Where an item's generation is kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Generation {
    InField(&'static str),
    #[default]
    CountedFromLog,
}

impl Generation {
    pub fn field(self) -> Option<&'static str> {
        match self {
            Self::InField(key) => Some(key),
            Self::CountedFromLog => None,
        }
    }
}
