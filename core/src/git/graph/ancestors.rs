//! The walk back through a history. Its caller sees each commit once, and says which of its parents to go on to.

use std::collections::VecDeque;

use crate::base::error::Result;
use crate::git::{Commit, Objects, Oid, OidSet};

pub struct Ancestors<'a> {
    objects: &'a Objects,
    waiting: VecDeque<Commit>,
    seen: OidSet,
    commits_left: usize,
}

pub struct Ancestor {
    pub commit: Commit,
    /// Those beyond a shallow clone's boundary are left out.
    pub parents: Vec<Commit>,
}

impl<'a> Ancestors<'a> {
    /// The walk starts with `tip` itself.
    pub fn of(objects: &'a Objects, tip: Oid) -> Result<Self> {
        let waiting = VecDeque::from([objects.commit(tip)?]);
        Ok(Self { objects, waiting, seen: OidSet::default(), commits_left: usize::MAX })
    }

    pub fn at_most(self, commits: usize) -> Self {
        Self { commits_left: commits, ..self }
    }

    /// The next commit, in the order in which they were followed.
    pub fn advance(&mut self) -> Result<Option<Ancestor>> {
        if self.commits_left == 0 {
            return Ok(None);
        }
        self.commits_left -= 1;
        let Some(commit) = self.waiting.pop_front() else { return Ok(None) };
        Ok(Some(Ancestor { parents: self.objects.parents_of(&commit)?, commit }))
    }

    pub fn follow(&mut self, parents: impl IntoIterator<Item = Commit>) {
        self.waiting.extend(parents.into_iter().filter(|parent| self.seen.insert(parent.id)));
    }
}

impl Objects {
    /// Those beyond a shallow clone's boundary are left out.
    pub fn parents_of(&self, commit: &Commit) -> Result<Vec<Commit>> {
        let present = commit.parents.iter().filter(|parent| !self.is_shallow() || self.contains(**parent));
        present.map(|parent| self.commit(*parent)).collect()
    }
}
