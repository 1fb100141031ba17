//! Whether one version of an item led to another. A squash or a cherry-pick copies versions, so ancestry cannot tell.
//!
//! An item is followed back through plain commits, each of which is judged, and through merges that take it as it is.
//! Any other merge may have dropped a change, and ends the trail.

use std::collections::VecDeque;

use super::reader::BoardAt;
use super::scope::Tip;
use crate::boards::{Board, View};
use crate::error::Result;
use crate::git::{Entry, Graph, Oid, OidSet};

/// How many commits back an item is followed.
pub const COMMITS_FOLLOWED: usize = 10_000;
const COMMITS_GLANCED_AT: usize = 100;

/// One item of one board.
pub struct Lineage<'a> {
    board: BoardAt<'a>,
    id: &'a str,
    most_commits: usize,
}

impl<'a> Lineage<'a> {
    pub fn of(board: BoardAt<'a>, id: &'a str) -> Self {
        Self { board, id, most_commits: COMMITS_FOLLOWED }
    }

    /// Looks back only a little way, for when no more than a warning hangs on the answer.
    pub fn briefly(self) -> Self {
        Self { most_commits: COMMITS_GLANCED_AT, ..self }
    }

    /// Whether its file was just as in `other`, on the way to the commit `end` from their fork, whose trees are `forks`.
    pub fn had_file(&self, end: Oid, other: Tip, forks: &[Oid]) -> Result<bool> {
        self.had(end, other, forks, &|tree| self.files(tree))
    }

    /// The same for its state.
    pub fn had_state(&self, rules: &dyn Board, end: Oid, other: Tip, forks: &[Oid]) -> Result<bool> {
        let state =
            |tree: Oid| Ok(self.at(tree)?.item(self.id)?.map(|item| (rules.state(&item), rules.identity(&item))));
        self.had(end, other, forks, &state)
    }

    /// The same for what tells it from other items.
    pub fn had_identity(&self, rules: &dyn Board, end: Oid, other: Tip, forks: &[Oid]) -> Result<bool> {
        self.had(end, other, forks, &|tree| Ok(self.at(tree)?.item(self.id)?.map(|item| rules.identity(&item))))
    }

    /// Whether it comes to the commit `end` from the commit `base`, which is newer than the commits `older`.
    pub fn comes_from(&self, end: Oid, base: Oid, older: &[Oid]) -> Result<bool> {
        let settle = |commit: Oid, _: &_| Ok((commit == base || older.contains(&commit)).then_some(commit == base));
        self.search(end, &|tree| self.files(tree), &settle)
    }

    fn had<T: PartialEq>(&self, end: Oid, other: Tip, forks: &[Oid], form: &dyn Fn(Oid) -> Result<T>) -> Result<bool> {
        let (wanted, forked) = (form(other.tree)?, forks.iter().map(|fork| form(*fork)).collect::<Result<Vec<T>>>()?);
        self.search(end, form, &|commit, own| match own {
            _ if forked.contains(own) => Ok(Some(false)),
            // What both sides have is older than the fork, even if the other side has since returned to it.
            _ if *own == wanted => Ok(Some(!Graph::new(self.board.reader.objects).reaches(&[other.commit], commit)?)),
            _ => Ok(None),
        })
    }

    /// Whether `settle` says yes to some commit on the trail. Where it says no, that branch of the trail ends.
    fn search<T: PartialEq>(
        &self,
        end: Oid,
        form: &dyn Fn(Oid) -> Result<T>,
        settle: &impl Fn(Oid, &T) -> Result<Option<bool>>,
    ) -> Result<bool> {
        let objects = self.board.reader.objects;
        let (mut queue, mut seen) = (VecDeque::from([objects.commit(end)?]), OidSet::default());
        while let Some(commit) = queue.pop_front().filter(|_| seen.len() < self.most_commits) {
            let own = form(commit.tree)?;
            match settle(commit.id, &own)? {
                Some(true) => return Ok(true),
                Some(false) => continue,
                None => {}
            }
            for parent in commit.parents.iter().filter(|parent| objects.contains(**parent)) {
                let parent = objects.commit(*parent)?;
                if (commit.parents.len() == 1 || form(parent.tree)? == own) && seen.insert(parent.id) {
                    queue.push_back(parent);
                }
            }
        }
        Ok(false)
    }

    /// Its files, of which there is one unless it is absent or the board has a fault.
    fn files(&self, tree: Oid) -> Result<Vec<(Option<Entry>, String)>> {
        let board = self.at(tree)?;
        let file = |path: String| Ok((board.reader.objects.file(board.tree, &path)?, path));
        board.find(self.id)?.into_iter().map(|version| file(version.path)).collect()
    }

    fn at(&self, tree: Oid) -> Result<BoardAt<'_>> {
        self.board.reader.board(self.board.place, tree)
    }
}
