//! How a fault is put right, as data. `report` words it as commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::git::Oid;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// The help says it all.
    None,
    /// Change the file as the help says, in the commit that is at fault.
    Edit,
    /// Like `Edit`, but the change renames, removes or touches other files of the board.
    Rearrange,
    /// Take the change to this file back.
    Undo,
    /// Take the file as it is in another commit: a merge's binding parent.
    TakeFrom(Oid),
    /// Put these lines back at the end of the file.
    PutBack(Vec<String>),
    /// Make the change to this file a commit of its own.
    Split,
    /// Change the message as the help says.
    Reword,
    /// Add this line to the message.
    AddTrailer(String),
    /// The same, and become the commit's author: only the holder may adopt work.
    AdoptCommit(String),
    /// Have the work tree stamp the item's current claim.
    Adopt,
    /// Do not bring in someone else's stale work.
    LeaveOut,
    /// Start a branch of this name.
    NewBranch(String),
    /// Commit the changes in a work tree: this one, or the one in `folder`.
    Commit {
        folder: Option<PathBuf>,
    },
    Push(Box<PushWork>),
    Salvage(Box<Salvage>),
    GiveWay(Box<GiveWay>),
    /// Put the commits on top of the board branch.
    Rebase(BoardRef),
}

impl Remedy {
    /// Whether it is a git recipe, whose commands depend on where the commit at fault stands.
    pub fn rewrites_commit(&self) -> bool {
        !matches!(
            self,
            Self::None
                | Self::Adopt
                | Self::LeaveOut
                | Self::NewBranch(_)
                | Self::Commit { .. }
                | Self::Push(_)
                | Self::Salvage(_)
        )
    }

    /// True for the remedies that a `stale-generation` has when it is about work, and not about the item's state.
    pub fn is_for_stale_work(&self) -> bool {
        matches!(self, Self::Salvage(_) | Self::LeaveOut | Self::Adopt | Self::AddTrailer(_) | Self::AdoptCommit(_))
    }

    pub fn changes_message(&self) -> bool {
        matches!(self, Self::Reword | Self::AddTrailer(_) | Self::AdoptCommit(_))
    }

    pub fn takes_file_back(&self) -> bool {
        matches!(self, Self::Undo | Self::TakeFrom(_))
    }
}

/// The board branch, as commands name it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoardRef {
    pub remote: String,
    pub branch: Option<String>,
}

/// Put work where a reviewer can get it: on a branch of the remote or, with no remote, of this clone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PushWork {
    pub remote: Option<String>,
    pub branch: String,
    /// The work, unless it is on a local branch of that name.
    pub commit: Option<Oid>,
    /// The remote's branch has commits that the work lacks.
    pub overwrites: bool,
}

/// Keep stale work on a branch for the item's new holder, and take it out of the checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Salvage {
    pub item: String,
    /// The branch that has the work, if it is not the one in hand.
    pub branch: Option<String>,
}

/// Merge the board branch, and take its version of one item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GiveWay {
    pub landed: Oid,
    pub path: String,
    /// Where else the item has been. If both sides moved it, the merge leaves these in conflict too.
    pub other_paths: Vec<String>,
    pub upstream: BoardRef,
}

/// When the commands that rewrite a commit can be given.
#[derive(Debug, Clone)]
pub enum Rewrite {
    Now(Box<Site>),
    /// The commands of the commit's first error mend this one too.
    WithFirst,
    /// The remedy of the finding before this one takes the whole file back.
    ClearedAbove,
    /// Another remedy changes this commit's id, so commands that name the id would undo that remedy.
    NextRun,
}

/// Where the commit at fault stands.
#[derive(Debug, Clone)]
pub struct Site {
    pub commit: Oid,
    /// Its first parent.
    pub parent: Option<Oid>,
    pub is_merge: bool,
    pub position: Position,
    pub approach: Approach,
    /// The board branch's tip, and what to call that branch in a sentence.
    pub landed: Option<Oid>,
    pub branch: String,
    pub mend: Mend,
}

/// What clears all the errors of one commit.
#[derive(Debug, Clone)]
pub enum Mend {
    /// With the files that the commit changes.
    Drop(Vec<String>),
    Amend(Amendment),
    GiveWay(Vec<GiveWay>),
    Rebase(BoardRef),
}

#[derive(Debug, Clone, Default)]
pub struct Amendment {
    /// The files to take back, by the commit to take them from.
    pub take_back: BTreeMap<Oid, BTreeSet<String>>,
    /// The lines to put back at the end of each file.
    pub put_back: BTreeMap<String, Vec<String>>,
    /// The files and folders in which the user makes a change that the help asks for in words.
    pub by_hand: BTreeSet<String>,
    /// The items whose claims become commits of their own, each with its paths.
    pub claims: Vec<(String, Vec<String>)>,
    pub trailers: BTreeSet<String>,
    pub takes_authorship: bool,
    pub rewords: bool,
    pub is_revert: bool,
}

impl Amendment {
    /// The files that the commands themselves change.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.take_back.values().flatten().chain(self.put_back.keys())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// A hook is looking at it before it exists. HEAD is its parent, unless it is an amend.
    BeingMade {
        head_is_parent: bool,
    },
    Tip,
    BelowTip,
}

/// How to get to the branch that the commands are for.
#[derive(Debug, Clone)]
pub enum Approach {
    AlreadyThere,
    Switch(String),
    /// No branch here is known to end at this commit.
    Unknown(Oid),
}
