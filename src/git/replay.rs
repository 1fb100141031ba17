//! Carrying changes from one commit to another, in an index of our own, so that a conflict touches no checkout.

use std::time::Instant;

use super::scratch_index::ScratchIndex;
use super::{Commit, Graph, NewCommit, Oid, Repo};
use crate::base::error::Result;

impl Repo {
    /// The tree `onto` with the changes between the trees `old` and `new`, less those to the paths `left_out`. `None`
    /// if they conflict.
    pub fn apply_changes(&self, onto: Oid, old: Oid, new: Oid, left_out: &[String]) -> Result<Option<Oid>> {
        // `git apply` stumbles over a new file that is there already, even with the same content.
        let mut left_out = left_out.to_vec();
        for change in self.objects.diff(old, new)? {
            left_out.extend((self.objects.file(onto, &change.path)? == change.new).then_some(change.path));
        }
        let compare = self.git(["diff-tree", "-p", "-M", "--binary", &old.to_string(), &new.to_string(), "--"]);
        let patch = compare.args(left_out.iter().map(|path| format!(":(exclude,literal){path}"))).bytes("compare")?;
        if patch.is_empty() {
            return Ok(Some(onto));
        }
        let index = ScratchIndex::of_tree(self, onto)?;
        let applied = index.git(["apply", "--cached", "--3way", "--whitespace=nowarn"]).input(patch).finish()?;
        applied.succeeded.then(|| index.write_tree()).transpose()
    }

    /// `commit` with `onto` as its first parent, and its own author and message. `None` if its changes conflict.
    pub fn replay(&self, commit: &Commit, onto: Oid, sign: bool, deadline: Instant) -> Result<Option<Oid>> {
        let Some((first, others)) = commit.parents.split_first().filter(|(first, _)| **first != onto) else {
            return Ok(Some(commit.id));
        };
        // A merge that has nothing of its own left to merge is a fast-forward.
        if let [other] = others
            && Graph::new(&self.objects).reaches(&[*other], onto)?
        {
            return Ok(Some(*other));
        }
        let tree_of = |id: Oid| self.objects.commit(id).map(|commit| commit.tree);
        let Some(tree) = self.apply_changes(tree_of(onto)?, tree_of(*first)?, commit.tree, &[])? else {
            return Ok(None);
        };
        let new = NewCommit { tree, parents: &[&[onto], others].concat(), message: &commit.message, sign };
        self.write_commit_by(new, Some(commit), deadline).map(Some)
    }
}
