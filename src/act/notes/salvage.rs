use std::path::PathBuf;

use crate::git::{Oid, Shelf};

#[derive(Debug, Clone)]
pub enum SalvageNote {
    Published {
        id: String,
        branch: String,
        paths: Vec<String>,
        is_dry_run: bool,
    },
    Shelved {
        id: String,
        folder: PathBuf,
        paths: Vec<String>,
        stashes: usize,
    },
    WouldShelve {
        paths: Vec<String>,
        stashes: usize,
    },
    OlderThanClaim(Vec<String>),
    LeftOnDisk(Vec<String>),
    /// What `run` has not published stays in the work tree at this folder.
    LeftInWorkTree(PathBuf),
    /// `run` could not publish the work in this folder.
    NotPublished {
        id: String,
        folder: PathBuf,
    },
    Earlier(AdoptedWork),
    /// `elsewhere` is another local branch that has work on the item.
    NoWork {
        id: String,
        elsewhere: Option<String>,
        never_held: bool,
    },
    TryAgain {
        id: String,
    },
    PushedWorkStays,
    AlreadyAdopted {
        source: String,
    },
    WouldAdopt {
        source: String,
        files: usize,
    },
    Adopted {
        source: String,
        commit: Oid,
        files: usize,
    },
    Unshelved {
        paths: Vec<String>,
        stashes: usize,
    },
    WouldUnshelve(PathBuf),
    StillShelved {
        folder: PathBuf,
        paths: Vec<String>,
    },
}

/// An earlier attempt's work, which a new work tree starts from.
#[derive(Debug, Clone)]
pub struct AdoptedWork {
    pub branch: String,
    /// It conflicts with the default branch, so the work tree starts without it.
    pub has_conflict: bool,
}

impl SalvageNote {
    pub fn shelved(id: &str, shelf: &Shelf) -> Self {
        Self::Shelved {
            id: id.to_owned(),
            folder: shelf.folder.clone(),
            paths: shelf.listing(),
            stashes: shelf.stashes().len(),
        }
    }
}
