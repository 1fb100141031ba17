//! What a reviewer reads: the work's changes from where it left the default branch, and nobody else's.

use std::collections::BTreeSet;

use super::arrival::work_between;
use super::reversal::WorkExtent;
use super::{Code, Work};
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::{Comparison, Graph, Merged, Oid, Paths, short};
use crate::model::journal::HandIn;
use crate::model::trailers::claim_lines;

#[derive(Debug, Clone)]
pub struct CommitSpan {
    pub base: Oid,
    pub commit: Oid,
    paths: Paths,
}

impl Work {
    pub fn measure(&mut self, diff: &Comparison) {
        self.files = diff.files.len();
        self.insertions = diff.files.iter().map(|file| file.insertions).sum();
        self.deletions = diff.files.iter().map(|file| file.deletions).sum();
    }
}

impl Code<'_> {
    /// It is empty for work that is missing, or that is none.
    pub fn diff(&self, work: &Work, with_patch: bool) -> Result<Comparison> {
        let Some(span) = &work.span else { return Ok(Comparison::default()) };
        self.repo.compare(self.tree(span.base)?, self.tree(span.commit)?, &span.paths, with_patch)
    }

    /// What has changed since `earlier` was handed in, without what a rebase or a merge has brought along.
    pub fn diff_since(&self, work: &Work, earlier: &HandIn, with_patch: bool) -> Result<Comparison> {
        let Some(span) = &work.span else { return Ok(Comparison::default()) };
        if !self.obtain(earlier.commit, &earlier.branch)? {
            let cause = format!("the commit that was sent back, {}, cannot be had any more", short(earlier.commit));
            return Err(Error::usage(cause).hint("leave out `--since-review` to see all of the work."));
        }
        let (reviewed, new) = (self.tree(earlier.commit)?, self.tree(span.commit)?);
        let old_base = self.fork_of(earlier.commit, span.base)?.unwrap_or(span.base);
        if old_base == span.base {
            return self.repo.compare(reviewed, new, &span.paths, with_patch);
        }
        if let Ok(Merged::Clean(rebased)) = self.repo.merge_commits(span.base, earlier.commit) {
            return self.repo.compare(rebased, new, &span.paths, with_patch);
        }
        let mut changes = work_between(self.reader, self.tree(old_base)?, reviewed)?;
        changes.extend(work_between(self.reader, self.tree(span.base)?, new)?);
        let paths = Paths::Only(changes.into_iter().map(|change| change.path).collect());
        self.repo.compare(reviewed, new, &paths, with_patch)
    }

    /// `item_path` is left out, since the reviewer is shown the item itself.
    pub(super) fn span(&self, hand_in: &HandIn, id: &str, item_path: String) -> Result<Option<CommitSpan>> {
        let Some(base) = self.start_of(hand_in)? else { return Ok(None) };
        let own = self.paths_among_others(hand_in, base, id)?;
        let paths = if own.is_empty() { Paths::AllBut(item_path) } else { Paths::Only(own) };
        Ok(Some(CommitSpan { base, commit: hand_in.commit, paths }))
    }

    /// The same work, with each of its files named.
    pub(super) fn extent(&self, hand_in: &HandIn, id: &str) -> Result<Option<WorkExtent>> {
        let Some(base) = self.start_of(hand_in)? else { return Ok(None) };
        let own = self.paths_among_others(hand_in, base, id)?;
        let paths = if own.is_empty() { self.paths_between(base, hand_in.commit)? } else { own };
        Ok(Some(WorkExtent { base, commit: hand_in.commit, paths }))
    }

    /// Where the work left the default branch.
    fn start_of(&self, hand_in: &HandIn) -> Result<Option<Oid>> {
        let commit = hand_in.commit;
        let fork = match self.fork_of(commit, self.tip) {
            Err(error) if error.kind == ErrorKind::Shallow => None,
            fork => fork?,
        };
        // Once it is merged, it has left the default branch only as that stood before.
        if fork == Some(commit) {
            return Ok(self.base_of(hand_in)?.map(|before| self.fork_of(commit, before)).transpose()?.flatten());
        }
        Ok(fork)
    }

    /// It is empty unless the work went straight to the default branch.
    fn paths_among_others(&self, hand_in: &HandIn, base: Oid, id: &str) -> Result<Vec<String>> {
        if hand_in.branch == self.branch { self.stamped_paths(base, hand_in.commit, id) } else { Ok(Vec::new()) }
    }

    pub(super) fn paths_between(&self, old: Oid, new: Oid) -> Result<Vec<String>> {
        Ok(work_between(self.reader, self.tree(old)?, self.tree(new)?)?.into_iter().map(|change| change.path).collect())
    }

    /// The files that a hand-in changed, as far as that can be told without asking the remote.
    pub fn paths_at_hand(&self, id: &str, hand_in: &HandIn) -> Result<Vec<String>> {
        let objects = self.reader.objects;
        let Some(before) = objects.commit_by_prefix(&hand_in.base) else { return Ok(Vec::new()) };
        if hand_in.branch == self.branch {
            return self.stamped_paths(before, hand_in.commit, id);
        }
        let bases = Graph::new(objects).split(&[hand_in.commit], &[before])?.bases;
        self.paths_between(*bases.first().unwrap_or(&before), hand_in.commit)
    }

    pub(super) fn base_of(&self, hand_in: &HandIn) -> Result<Option<Oid>> {
        let lookup = || self.reader.objects.commit_by_prefix(&hand_in.base);
        let beyond = || Error::new(ErrorKind::Shallow, "the commit may lie beyond a shallow clone's history");
        match self.deeply(&[], || lookup().ok_or_else(beyond)) {
            Err(error) if error.kind == ErrorKind::Shallow => Ok(None),
            found => found.map(Some),
        }
    }

    /// Work that went straight to the default branch lies among other people's.
    fn stamped_paths(&self, base: Oid, tip: Oid, id: &str) -> Result<Vec<String>> {
        let mut paths = BTreeSet::new();
        for commit in Graph::new(self.reader.objects).exclusive(&[tip], &[base])? {
            let commit = self.reader.objects.commit(commit)?;
            if let [parent] = commit.parents[..]
                && claim_lines(&commit.message).any(|line| line.item.eq_ignore_ascii_case(id))
            {
                paths.extend(work_between(self.reader, self.tree(parent)?, commit.tree)?.into_iter().map(|it| it.path));
            }
        }
        Ok(paths.into_iter().collect())
    }

    pub(super) fn tree(&self, commit: Oid) -> Result<Oid> {
        Ok(self.reader.objects.commit(commit)?.tree)
    }
}
