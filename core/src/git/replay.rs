//! Carrying changes from one commit to another, in an index of our own, so that a conflict touches no checkout.

use std::collections::BTreeMap;
use std::time::Instant;

use super::scratch_index::ScratchIndex;
use super::{Commit, Graph, NewCommit, Oid, PathContent, Repo};
use crate::base::error::Result;

/// Makes commits that keep the author of another.
pub struct Replayer<'a> {
    pub repo: &'a Repo,
    pub sign: bool,
    pub deadline: Instant,
}

impl Repo {
    pub fn tree_with_placements(&self, tree: Oid, placements: &[PathContent]) -> Result<Oid> {
        if placements.is_empty() {
            return Ok(tree);
        }
        let index = ScratchIndex::of_tree(self, tree)?;
        index.place(placements)?;
        index.write_tree()
    }

    /// The tree `onto` with the changes between the trees `old` and `new`. `None` if they conflict.
    pub fn apply_changes(&self, onto: Oid, old: Oid, new: Oid) -> Result<Option<Oid>> {
        // `git apply` stumbles over a new file that is there already, even with the same content.
        let made = BTreeMap::from_iter(self.objects.placements(old, onto)?);
        let mut shared = self.objects.placements(old, new)?;
        shared.retain(|(path, entry)| made.get(path) == Some(entry));
        let old = self.tree_with_placements(old, &shared)?;
        if old == new {
            return Ok(Some(onto));
        }
        if old == onto {
            return Ok(Some(new));
        }
        let patch =
            self.git(["diff-tree", "-p", "-M", "--binary", &old.to_string(), &new.to_string()]).bytes("compare")?;
        let index = ScratchIndex::of_tree(self, onto)?;
        let applied = index.git(["apply", "--cached", "--3way", "--whitespace=nowarn"]).input(patch).finish()?;
        if applied.succeeded { index.write_tree().map(Some) } else { Ok(None) }
    }
}

impl Replayer<'_> {
    /// `commit` with `onto` as its first parent. `None` if its changes conflict.
    pub fn replay(&self, commit: &Commit, onto: Oid) -> Result<Option<Oid>> {
        let Some((first, others)) = commit.parents.split_first().filter(|(first, _)| **first != onto) else {
            return Ok(Some(commit.id));
        };
        // A merge that has nothing of its own left to merge is a fast-forward.
        if let [other] = others
            && Graph::new(&self.repo.objects).reaches(&[*other], onto)?
        {
            return Ok(Some(*other));
        }
        let tree = self.repo.apply_changes(self.tree_of(onto)?, self.tree_of(*first)?, commit.tree)?;
        tree.map(|tree| self.write(commit, tree, &[&[onto], others].concat())).transpose()
    }

    /// The same, but in a conflict each file that `commit` changes is taken whole.
    pub fn impose(&self, commit: &Commit, onto: Oid) -> Result<Oid> {
        if let Some(replayed) = self.replay(commit, onto)? {
            return Ok(replayed);
        }
        let tree = self.repo.tree_with_placements(self.tree_of(onto)?, &self.changes_of(commit)?)?;
        self.write(commit, tree, &[&[onto], commit.parents.get(1..).unwrap_or_default()].concat())
    }

    /// `commit` with only its first parent, and only these of its changes.
    pub fn part_of(&self, commit: &Commit, changes: &[PathContent]) -> Result<Commit> {
        let tree = self.repo.tree_with_placements(self.parent_tree(commit)?, changes)?;
        self.repo.objects.commit(self.write(commit, tree, commit.parents.get(..1).unwrap_or_default())?)
    }

    /// Since its first parent.
    pub fn changes_of(&self, commit: &Commit) -> Result<Vec<PathContent>> {
        self.repo.objects.placements(self.parent_tree(commit)?, commit.tree)
    }

    pub fn parent_tree(&self, commit: &Commit) -> Result<Oid> {
        commit.parents.first().map_or(Ok(self.repo.objects.empty_tree()), |parent| self.tree_of(*parent))
    }

    fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.repo.objects.commit(commit)?.tree)
    }

    fn write(&self, original: &Commit, tree: Oid, parents: &[Oid]) -> Result<Oid> {
        let new = NewCommit { tree, parents, message: &original.message, sign: self.sign };
        self.repo.write_commit_by(new, Some(original), self.deadline)
    }
}
