//! The claim whose work is handed over, and the tests that tell its work from all else in a checkout.

use std::collections::HashSet;
use std::time::SystemTime;

use crate::act::Landed;
use crate::base::error::Result;
use crate::boards::Role;
use crate::git::{Commit, Entry, Graph, Oid, Person, WorkPath, inside};
use crate::model::trailers::{self, ClaimLine};
use crate::query::pages::Page;
use crate::snapshot::{ClaimAtCommit, claims_named, is_board_path};

pub struct OldClaim<'a> {
    pub landed: &'a Landed<'a>,
    pub item: &'a ClaimAtCommit,
    /// Its stamp, if that is known. Work with that stamp goes even while the board still shows the claim.
    pub line: Option<ClaimLine>,
    pub tenure: Tenure,
    pub start: ClaimStart,
}

/// Whose work the commits without a stamp are, and the uncommitted changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    /// The user never held the item, and has only merged or picked another's work on it.
    Never,
    /// The work tree has gone on to another item. A commit goes with the stamped one before it.
    Past,
    /// All that was done here since the start is this claim's, unless it follows another stamp.
    InHand,
}

/// When the claim was made. By default, nothing is older.
#[derive(Default)]
pub struct ClaimStart {
    /// As commits are dated.
    pub date: Option<i64>,
    /// As files are stamped.
    pub clock: Option<SystemTime>,
    /// The unlanded commits of that moment, by what a rebase keeps of them.
    pub commits: HashSet<(Person, i64, String)>,
}

/// What a changed path is to the claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    Work,
    /// The claimed item's own file.
    Item,
    /// A page that is generated from the items.
    Page,
    /// Another item, or any other file of a board.
    Board,
}

impl ClaimStart {
    /// Notes the commits that `head` had, unless git has dropped them since.
    pub fn with_head(mut self, landed: &Landed<'_>, head: Option<Oid>) -> Self {
        let objects = &landed.guard.repo.objects;
        let unlanded = Graph::new(objects).exclusive(head.as_slice(), &[landed.tip.commit, landed.code_tip()]);
        let commits = unlanded.into_iter().flatten().filter_map(|id| objects.commit(id).ok());
        self.commits = commits.map(|commit| (commit.author, commit.author_date, commit.message)).collect();
        self
    }

    pub fn is_after_commit(&self, commit: &Commit) -> bool {
        self.date.is_some_and(|date| commit.author_date < date)
            || self.commits.contains(&(commit.author.clone(), commit.author_date, commit.message.clone()))
    }

    pub fn is_after(&self, moment: Option<SystemTime>) -> bool {
        moment.zip(self.clock).is_some_and(|(moment, start)| moment < start)
    }
}

impl OldClaim<'_> {
    /// Whether the commit's stamp makes it work to hand over. `None` if it has no stamp.
    pub fn is_stamped_on(&self, commit: &Commit) -> Option<bool> {
        let lines: Vec<ClaimLine> = trailers::claim_lines(&commit.message).collect();
        if lines.is_empty() {
            return None;
        }
        let ClaimAtCommit { id, state, .. } = self.item;
        let is_old = |line: &ClaimLine| self.line.as_ref().is_some_and(|old| line.names(old));
        let is_current = |line: &ClaimLine| state.claim.is_some() && line.names(&state.line(id)) && !is_old(line);
        Some(lines.iter().any(|line| line.item == *id) && !lines.iter().any(is_current))
    }

    /// `versions` are what git has had at that path.
    pub fn share(&self, path: &WorkPath, versions: [Option<Entry>; 2]) -> Result<Ownership> {
        let reader = self.landed.reader;
        let path = path.to_string();
        if path == self.item.path {
            return Ok(Ownership::Item);
        }
        if !is_board_path(reader, &path) {
            return Ok(Ownership::Work);
        }
        for board in reader.boards(self.landed.tip.tree) {
            let board = board?;
            let root = board.format().root();
            let Some(within) = inside(&path, root).filter(|_| inside(&self.item.path, root).is_some()) else {
                continue;
            };
            if Page::all_of(&board).iter().any(|page| page.path() == within) {
                return Ok(Ownership::Page);
            }
            // Some formats move an item's file with its status.
            for entry in versions.into_iter().flatten() {
                let is_item = board.format().role(within, entry.kind) == Role::Item;
                if is_item && board.version(within, entry)?.readable().is_some_and(|item| item.id == self.item.id) {
                    return Ok(Ownership::Item);
                }
            }
        }
        Ok(Ownership::Board)
    }

    /// Whether the item is claimed between two trees.
    pub fn is_made_between(&self, old: Oid, new: Oid) -> Result<bool> {
        let generation = |tree: Oid| -> Result<Option<u64>> {
            let seen = claims_named(self.landed.reader, tree, &self.item.id)?;
            Ok(seen.iter().map(|seen| seen.state.generation).max())
        };
        Ok(generation(new)? > generation(old)?)
    }
}
