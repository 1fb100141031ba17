use crate::git::Oid;
use crate::model::journal::HandIn;
use crate::query::work::EarlierWork;

#[derive(Debug, Clone)]
pub enum WorkNote {
    /// `None` for an item that has no code.
    HandedIn(Option<HandIn>),
    /// Files that are in no commit.
    Untracked(Vec<String>),
    /// Criteria, counted from 1.
    Unticked(Vec<usize>),
    /// This branch has work of the claim that the one handed in lacks.
    LeftOut {
        id: String,
        branch: String,
    },
    /// A dry run runs no command, and nor does a step that neither hands in nor merges.
    NotVerified,
    Merged {
        branch: String,
        into: String,
    },
    /// The merge has commits of these open items too.
    BroughtAlong(Vec<String>),
    MergedAs(Oid),
    MergeLater {
        branch: String,
        into: String,
    },
    NothingToMerge {
        has_code: bool,
    },
    Earlier {
        id: String,
        work: EarlierWork,
    },
}
