//! An item's past. Every question here is one walk back along the commits that the item came through.
//!
//! A squash or a cherry-pick copies an item's versions without their commits, so ancestry cannot tell whether one
//! version led to another:
//!
//! ```text
//! o---S        main: S is a squash of A, so both have version 2
//!  \
//!   A---B      branch: B goes on to version 3. It follows from S, though S is not its ancestor
//! ```

use super::BoardAt;
use crate::base::error::Result;
use crate::base::limits::COMMITS_FOLLOWED;
use crate::boards::{Board, View};
use crate::git::{Ancestor, Ancestors, Entry, Graph, Oid, Tip};
use crate::model::item::State;

const COMMITS_GLANCED_AT: usize = 100;

/// Which parents of a merge a walk goes on to.
enum Follow<T> {
    /// Those that have the item as the merge has it. Through any other, the merge may have dropped a change.
    EqualParents,
    /// The same, or all of them if the merge combines their versions.
    Sources,
    FirstParentThat(fn(&T) -> bool),
}

/// One item of one board.
pub struct ItemHistory<'a> {
    board: BoardAt<'a>,
    id: &'a str,
    most_commits: usize,
}

impl<'a> ItemHistory<'a> {
    pub fn of(board: BoardAt<'a>, id: &'a str) -> Self {
        Self { board, id, most_commits: COMMITS_FOLLOWED }
    }

    /// Looks back only a little way, for when no more than a warning hangs on the answer.
    pub fn briefly(self) -> Self {
        Self { most_commits: COMMITS_GLANCED_AT, ..self }
    }

    /// True if, between the fork (whose trees are `forks`) and `end`, the item's file was once as it is in `other`.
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

    /// True if the item's version in `end` derives from the commit `base`. The search stops at the commits `older`.
    pub fn comes_from(&self, end: Oid, base: Oid, older: &[Oid]) -> Result<bool> {
        let mut settle = |commit: Oid, _: &_| Ok((commit == base || older.contains(&commit)).then_some(commit == base));
        self.walk(end, &|tree| self.files(tree), Follow::EqualParents, &mut settle)
    }

    /// True if the item's version in `end` builds on the one in the tree `earlier`. The search stops at the versions
    /// in the trees `forks`.
    pub fn builds_on(&self, end: Oid, earlier: Oid, forks: &[Oid]) -> Result<bool> {
        let (wanted, forked) =
            (self.files(earlier)?, forks.iter().map(|fork| self.files(*fork)).collect::<Result<Vec<_>>>()?);
        let mut settle = |_: Oid, own: &_| Ok((*own == wanted || forked.contains(own)).then_some(*own == wanted));
        self.walk(end, &|tree| self.files(tree), Follow::Sources, &mut settle)
    }

    fn had<T: PartialEq>(&self, end: Oid, other: Tip, forks: &[Oid], form: &dyn Fn(Oid) -> Result<T>) -> Result<bool> {
        let (wanted, forked) = (form(other.tree)?, forks.iter().map(|fork| form(*fork)).collect::<Result<Vec<T>>>()?);
        self.walk(end, form, Follow::EqualParents, &mut |commit, own| match own {
            _ if forked.contains(own) => Ok(Some(false)),
            // A commit that both sides contain does not count: the other side may have gone back to that version since.
            _ if *own == wanted => Ok(Some(!Graph::new(self.board.reader.objects).reaches(&[other.commit], commit)?)),
            _ => Ok(None),
        })
    }

    /// The item's state in each commit from `end` back to the one that issued `generation`.
    pub fn under_generation(&self, end: Oid, generation: u64) -> Result<Vec<(Oid, State)>> {
        let state = |tree: Oid| -> Result<Option<State>> {
            let claim = self.at(tree)?.claim_on(self.id)?;
            Ok(claim.map(|claim| claim.state).filter(|state| state.generation == generation))
        };
        let mut states = Vec::new();
        self.walk(end, &state, Follow::FirstParentThat(Option::is_some), &mut |commit, state| {
            states.extend(state.clone().map(|state| (commit, state)));
            Ok(state.is_none().then_some(false))
        })?;
        Ok(states)
    }

    /// The last commit before `end` in which the item had not passed `generation`.
    pub fn last_under(&self, end: Oid, generation: u64) -> Result<Option<Oid>> {
        let has_passed =
            |tree: Oid| Ok(self.at(tree)?.claim_on(self.id)?.is_some_and(|at| at.state.generation > generation));
        let mut last = None;
        self.walk(end, &has_passed, Follow::EqualParents, &mut |commit, has_passed| {
            last = (!has_passed).then_some(commit);
            Ok(last.map(|_| true))
        })?;
        Ok(last)
    }

    /// Walks back from `end`, showing `visit` each commit and the `form` that the item has there. `visit` gives
    /// `Some(true)` to end the walk with that answer, and `Some(false)` to go no further back from that commit.
    fn walk<T: PartialEq>(
        &self,
        end: Oid,
        form: &dyn Fn(Oid) -> Result<T>,
        follow: Follow<T>,
        visit: &mut dyn FnMut(Oid, &T) -> Result<Option<bool>>,
    ) -> Result<bool> {
        let mut walk = Ancestors::of(self.board.reader.objects, end)?.at_most(self.most_commits);
        while let Some(Ancestor { commit, parents }) = walk.advance()? {
            let own = form(commit.tree)?;
            match visit(commit.id, &own)? {
                Some(true) => return Ok(true),
                Some(false) => continue,
                None => {}
            }
            let mut is_combined = matches!(follow, Follow::Sources) && parents.len() > 1;
            for parent in &parents {
                is_combined = is_combined && form(parent.tree)? != own;
            }
            for parent in parents {
                let is_followed = match follow {
                    _ if commit.parents.len() == 1 || is_combined => true,
                    Follow::EqualParents | Follow::Sources => form(parent.tree)? == own,
                    Follow::FirstParentThat(fits) => fits(&form(parent.tree)?),
                };
                if is_followed {
                    walk.follow([parent]);
                    if matches!(follow, Follow::FirstParentThat(_)) {
                        break;
                    }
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
        self.board.reader.board(self.board.id, tree)
    }
}
