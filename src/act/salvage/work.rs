//! The work of one claim in one checkout: finding it, publishing it, and taking it out.

use std::collections::BTreeSet;
use std::time::Duration;

use super::branch;
use super::claim::{OldClaim, Tenure};
use super::commits::ClaimCommits;
use super::uncommitted::{Uncommitted, stashes};
use crate::act::notes::SalvageNote;
use crate::base::error::{Error, Result};
use crate::document::edit::escape;
use crate::git::{Clearing, NewCommit, Oid, Replayer, Shelf, Stash, Tip, WorkPath, short};
use crate::model::trailers;

/// How much is published besides the commits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Publishing {
    /// The checkout is not looked at.
    Committed,
    Staged,
    Uncommitted,
}

pub struct SalvagedWork<'a> {
    claim: &'a OldClaim<'a>,
    replayer: &'a Replayer<'a>,
    head: Tip,
    is_merging: bool,
    pub commits: ClaimCommits<'a>,
    pub uncommitted: Uncommitted,
}

/// A salvage branch, which may not have been pushed yet.
#[derive(Debug, Clone)]
pub struct Published {
    pub branch: String,
    /// The files that it hands over.
    pub paths: Vec<String>,
    tip: Tip,
}

/// What leaves the checkout.
pub struct Leaving {
    /// HEAD's commit before and after.
    head: (Oid, Oid),
    pub paths: BTreeSet<WorkPath>,
    pub stashes: Vec<Stash>,
    ends_merge: bool,
}

impl Published {
    /// What the item's log says of it.
    pub fn remark(&self) -> String {
        format!("salvaged unfinished work to {}", self.branch)
    }

    pub fn note(&self, id: &str, is_dry_run: bool) -> SalvageNote {
        SalvageNote::Published { id: id.to_owned(), branch: self.branch.clone(), paths: self.paths.clone(), is_dry_run }
    }
}

impl Leaving {
    pub fn is_empty(&self) -> bool {
        !self.changes_checkout() && self.stashes.is_empty()
    }

    fn changes_checkout(&self) -> bool {
        self.head.0 != self.head.1 || !self.paths.is_empty() || self.ends_merge
    }
}

impl<'a> SalvagedWork<'a> {
    pub fn find(claim: &'a OldClaim<'a>, replayer: &'a Replayer<'a>, head: Oid, reach: Publishing) -> Result<Self> {
        let head = claim.landed.guard.tip(head)?;
        let commits = ClaimCommits::sort(claim, replayer, head.commit)?;
        let mut work = Self { claim, replayer, head, is_merging: false, commits, uncommitted: Uncommitted::default() };
        if reach == Publishing::Committed {
            return Ok(work);
        }
        let repo = replayer.repo;
        // The commit of a merge may be the one that was refused, so an unfinished merge goes along.
        let merged = if claim.tenure == Tenure::InHand { repo.merge_heads()? } else { Vec::new() };
        work.is_merging = !merged.is_empty();
        work.uncommitted = Uncommitted::sort(claim, head.tree, work.is_merging)?;
        let staged = repo.tree_with_placements(head.tree, &work.uncommitted.staged)?;
        let tip = work.commit("Staged", staged, head, &merged)?;
        if reach == Publishing::Uncommitted {
            work.commit("Unfinished", repo.tree_with_files(staged, &work.uncommitted.drafts)?, tip, &[])?;
        }
        Ok(work)
    }

    /// `None` if there is nothing to hand over. An empty branch would hide an earlier one that has the work.
    pub fn branch(&self) -> Result<Option<Published>> {
        if !self.commits.has_work() {
            return Ok(None);
        }
        let tip = self.claim.landed.guard.tip(self.commits.published()?)?;
        let branch = branch::name_for(self.claim.landed, &self.claim.item.id, tip.commit)?;
        Ok(Some(Published { branch, paths: self.commits.paths.iter().map(WorkPath::to_string).collect(), tip }))
    }

    pub fn publish(&self, Published { branch, tip, .. }: &Published, timeout: Duration) -> Result<()> {
        let OldClaim { landed, item, .. } = self.claim;
        if let Some(remote) = &landed.branch.remote {
            self.replayer.repo.push_large_files(remote, tip.commit, &self.commits.blobs, self.replayer.deadline)?;
        }
        branch::publish(landed, &item.id, branch, tip.commit, timeout)
    }

    /// Fails if the work cannot leave without harm to other work.
    pub fn exit(&self) -> Result<Leaving> {
        let repo = self.replayer.repo;
        let head = self.commits.remaining()?.map_err(|commit| {
            let floor = short(self.commits.floor);
            Error::usage(format!("the work stays in the checkout, because {} builds on it", short(commit)))
                .hint(format!("drop the stale commits by hand, and resolve the conflicts:\n    git rebase -i {floor}"))
        })?;
        let tree = repo.objects.commit(head)?.tree;
        let mut paths: BTreeSet<WorkPath> = self.uncommitted.leaving.clone();
        for (path, _) in repo.objects.placements(self.head.tree, tree)? {
            if self.uncommitted.of_other_work.contains(&path) {
                return Err(Error::usage(format!("the work stays in the checkout, because {path} has newer edits"))
                    .hint("commit or stash them, and salvage again."));
            }
            paths.insert(path);
        }
        // The next `git add -A` would publish these.
        let exposed = repo.exposed_by(&paths, tree)?.into_iter();
        paths.extend(exposed.filter(|file| !self.claim.start.is_after(file.made)).map(|file| file.path));
        Ok(Leaving {
            head: (self.head.commit, head),
            paths,
            stashes: stashes(self.claim)?,
            ends_merge: self.is_merging,
        })
    }

    /// Whatever is not in `published` goes on `shelf`.
    pub fn take_out(&self, exit: &Leaving, published: Option<&Published>, shelf: &Shelf) -> Result<()> {
        let repo = self.replayer.repo;
        if exit.changes_checkout() {
            let published = published.map(|published| published.tip.tree);
            let clearing =
                Clearing { head: exit.head, paths: &exit.paths, published, shelf, ends_merge: exit.ends_merge };
            repo.clear_checkout(&clearing, "salvage")?;
        }
        if exit.ends_merge {
            // This makes a stash of what `--autostash` has set aside, which the next commit would bring back.
            repo.git(["merge", "--quit"]).run("end the merge")?;
        }
        stashes(self.claim)?.iter().try_for_each(|stash| repo.shelve_stash(stash, shelf, self.claim.landed.code_tip()))
    }

    /// Adds `tree` to the work as a commit on `parent`, unless that would be an empty one.
    fn commit(&mut self, what: &str, tree: Oid, parent: Tip, merged: &[Oid]) -> Result<Tip> {
        if tree == parent.tree && merged.is_empty() {
            return Ok(parent);
        }
        let Replayer { repo, sign, deadline } = *self.replayer;
        let subject = escape::subject(&format!("{what} work on {}", self.claim.item.id));
        let stamp = self.claim.line.as_ref().map(ToString::to_string).unwrap_or_default();
        let message = trailers::with_agent(&format!("{subject}\n\n{stamp}"), self.claim.landed.agent()?.as_deref());
        let parents = &[&[parent.commit], merged].concat();
        let commit = repo.write_commit(NewCommit { tree, parents, message: &message, sign }, deadline)?;
        self.commits.add_uncommitted(repo.objects.commit(commit)?)?;
        Ok(Tip { commit, tree })
    }
}
