//! Sorts a branch's unpushed commits into those that are handed over and those that stay.
//!
//! ```text
//! o---S1---K---S2    HEAD: S1 and S2 are the claim's, and K is older than it or was made under another
//! |\
//! | S1---S2'         the salvage branch
//!  \
//!   K'               HEAD afterwards
//! ```
//!
//! A commit that also edits another item is split between the two.

use std::collections::BTreeSet;

use super::claim::{OldClaim, Ownership, Tenure};
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::{Commit, EntryKind, Graph, Oid, OidSet, PathContent, Replayer, WorkPath, inside, short};
use crate::model::trailers::{self, CLAIM_KEY};
use crate::query::work::SALVAGE_FOLDER;

pub struct ClaimCommits<'a> {
    claim: &'a OldClaim<'a>,
    replayer: &'a Replayer<'a>,
    /// The latest commit below HEAD, along first parents, that the board's remote has.
    base: Oid,
    /// The same for any remote. The branch is never rewound below it.
    pub floor: Oid,
    /// The commits of HEAD that the board's remote lacks.
    unpublished: OidSet,
    /// Oldest first.
    going: Vec<Commit>,
    staying: Vec<Commit>,
    /// Those along first parents of which something must stay on this machine.
    private: Vec<Oid>,
    /// The files outside the board that the going commits change, and the versions that they write.
    pub paths: BTreeSet<WorkPath>,
    pub blobs: Vec<Oid>,
    /// Some of the work has been pushed to a branch, and so stays on this one.
    pub has_pushed_work: bool,
}

impl<'a> ClaimCommits<'a> {
    pub fn sort(claim: &'a OldClaim<'a>, replayer: &'a Replayer<'a>, head: Oid) -> Result<Self> {
        let objects = &replayer.repo.objects;
        let mut graph = Graph::new(objects);
        let unpublished = graph.exclusive(&[head], &remote_tips(claim, claim.landed.branch.remote.as_deref())?)?;
        let unpushed = graph.exclusive(&[head], &remote_tips(claim, None)?)?;
        let mut chain = Vec::new();
        let mut base = head;
        while unpublished.contains(&base) {
            let commit = objects.commit(base)?;
            let unrelated = || Error::usage("this branch shares no history with the default branch");
            base = *commit.parents.first().ok_or_else(unrelated)?;
            chain.push(commit);
        }
        let mut sorted = Self {
            claim,
            replayer,
            base,
            floor: base,
            unpublished,
            going: Vec::new(),
            staying: Vec::new(),
            private: Vec::new(),
            paths: BTreeSet::new(),
            blobs: Vec::new(),
            has_pushed_work: false,
        };
        sorted.note_published_work()?;
        let mut follows_claim = claim.tenure == Tenure::InHand;
        for commit in chain.into_iter().rev() {
            if commit.parents.len() > 1 {
                sorted.add_merge(&commit)?;
            } else if claim.tenure == Tenure::Never || claim.start.is_after_commit(&commit) {
                sorted.add(&commit, claim.is_stamped_on(&commit).unwrap_or(false))?;
            } else {
                follows_claim = claim.is_stamped_on(&commit).unwrap_or(follows_claim);
                sorted.add(&commit, follows_claim)?;
            }
            if !unpushed.contains(&commit.id) {
                sorted.floor = commit.id;
                sorted.staying.clear();
                sorted.has_pushed_work = sorted.has_work();
            }
        }
        Ok(sorted)
    }

    /// False if a branch would hand over nothing but edits to the item, which nobody adopts.
    pub fn has_work(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Adds a commit of changes that the checkout has not committed.
    pub fn add_uncommitted(&mut self, commit: Commit) -> Result<()> {
        let mut changes = self.replayer.changes_of(&commit)?;
        if let [head, merged @ ..] = commit.parents.as_slice()
            && !merged.is_empty()
        {
            let Brought { has_work, has_other } = self.brought(*head, merged)?;
            if has_other {
                return Err(Error::usage("the unfinished merge brings in commits that are no part of this work")
                    .hint("finish or abort that merge first."));
            }
            if !has_work {
                let own = self.replayer.repo.objects.commit(merged[0])?.tree;
                let own: BTreeSet<_> =
                    self.replayer.repo.objects.placements(own, commit.tree)?.into_iter().map(|it| it.0).collect();
                changes.retain(|(path, _)| own.contains(path));
            }
        }
        self.note_work(&commit, &changes)?;
        self.send(commit)
    }

    /// The tip of the salvage branch.
    pub fn published(&self) -> Result<Oid> {
        self.going.iter().try_fold(self.base, |tip, commit| self.replayer.impose(commit, tip))
    }

    /// The tip of this branch afterwards. The inner error is a commit that stays, but builds on the work.
    pub fn remaining(&self) -> Result<Result<Oid, Oid>> {
        let mut tip = self.floor;
        for commit in &self.staying {
            match self.replayer.replay(commit, tip)? {
                Some(replayed) => tip = replayed,
                None => return Ok(Err(commit.id)),
            }
        }
        Ok(Ok(tip))
    }

    /// `is_claims` if its changes outside the board are the claim's work.
    fn add(&mut self, commit: &Commit, is_claims: bool) -> Result<()> {
        let claim = self.claim;
        let before = self.replayer.parent_tree(commit)?;
        let stamp = claim.is_stamped_on(commit);
        // An edit to the item needs no stamp. One that claims it may be dated a moment before the claim.
        let takes_item = is_claims
            || stamp.is_none()
                && claim.tenure != Tenure::Never
                && (!claim.start.is_after_commit(commit) || claim.is_made_between(before, commit.tree)?);
        let mut shares = Vec::new();
        for change in self.replayer.changes_of(commit)? {
            shares.push((self.share(before, &change)?, change));
        }
        let has = |wanted: Ownership| shares.iter().any(|(share, _)| *share == wanted);
        let takes_pages = takes_item && has(Ownership::Item) && !has(Ownership::Board);
        let (mut going, mut staying) = (Vec::new(), Vec::new());
        for (share, change) in shares {
            let goes = match share {
                Ownership::Work => is_claims,
                Ownership::Item => takes_item,
                Ownership::Page => takes_pages,
                Ownership::Board => false,
            };
            if goes { going.push(change) } else { staying.push(change) }
        }
        self.note_work(commit, &going)?;
        if staying.is_empty() && (is_claims || !going.is_empty()) {
            return self.send(commit.clone());
        }
        self.private.push(commit.id);
        if going.is_empty() && stamp != Some(true) {
            self.staying.push(commit.clone());
            return Ok(());
        }
        if !going.is_empty() {
            self.going.push(self.replayer.part_of(commit, &going)?);
        }
        let unstamped = Commit { message: without_stamps(&commit.message), ..commit.clone() };
        self.staying.push(self.replayer.part_of(&unstamped, &staying)?);
        Ok(())
    }

    fn add_merge(&mut self, merge: &Commit) -> Result<()> {
        let [first, merged @ ..] = merge.parents.as_slice() else { return Ok(()) };
        let Brought { has_work, has_other } = self.brought(*first, merged)?;
        if has_work && has_other {
            return Err(Error::usage(format!("the merge {} brings in both stale and other work", short(merge.id)))
                .hint("undo that merge, and salvage on the branch that it merged."));
        }
        if has_work {
            self.note_work(merge, &self.replayer.changes_of(merge)?)?;
            return self.send(merge.clone());
        }
        // Later work may build on what it brings, so both branches get a merge of what is public anyway.
        if merged.iter().any(|parent| self.unpublished.contains(parent)) {
            self.private.push(merge.id);
        } else {
            self.going.push(merge.clone());
        }
        self.staying.push(merge.clone());
        Ok(())
    }

    /// A merge loses its other parents if they would take along what must stay.
    fn send(&mut self, commit: Commit) -> Result<()> {
        let merged = commit.parents.get(1..).unwrap_or_default();
        let mut graph = Graph::new(&self.replayer.repo.objects);
        for private in self.private.iter().filter(|_| !merged.is_empty()) {
            if graph.reaches(merged, *private)? {
                self.going.push(self.replayer.part_of(&commit, &self.replayer.changes_of(&commit)?)?);
                return Ok(());
            }
        }
        self.going.push(commit);
        Ok(())
    }

    fn brought(&self, first: Oid, merged: &[Oid]) -> Result<Brought> {
        let (claim, objects) = (self.claim, &self.replayer.repo.objects);
        let mut graph = Graph::new(objects);
        let unpublished = graph.exclusive(merged, &remote_tips(claim, claim.landed.branch.remote.as_deref())?)?;
        let (mut has_work, mut has_other, mut has_unstamped) = (false, false, false);
        for id in graph.exclusive(merged, &[first, claim.landed.tip.commit, claim.landed.code_tip()])? {
            let commit = objects.commit(id)?;
            match claim.is_stamped_on(&commit) {
                Some(true) => has_work = true,
                Some(false) => has_other = true,
                None if !unpublished.contains(&id) => {}
                None if claim.start.is_after_commit(&commit) => has_other = true,
                None => has_unstamped = true,
            }
        }
        Ok(Brought { has_work, has_other: has_other || has_unstamped && !has_work })
    }

    /// Stamped commits below `base` are on the remote, but have not landed.
    fn note_published_work(&mut self) -> Result<()> {
        let (landed, objects) = (self.claim.landed, &self.replayer.repo.objects);
        let published = match Graph::new(objects).exclusive(&[self.base], &[landed.tip.commit, landed.code_tip()]) {
            Err(error) if error.kind == ErrorKind::Shallow => OidSet::default(),
            other => other?,
        };
        for id in published {
            let commit = objects.commit(id)?;
            if commit.parents.len() == 1 && self.claim.is_stamped_on(&commit) == Some(true) {
                self.note_work(&commit, &self.replayer.changes_of(&commit)?)?;
            }
        }
        self.has_pushed_work = self.has_work();
        self.blobs.clear();
        Ok(())
    }

    fn note_work(&mut self, commit: &Commit, changes: &[PathContent]) -> Result<()> {
        let before = self.replayer.parent_tree(commit)?;
        for change in changes {
            if self.share(before, change)? == Ownership::Work {
                self.paths.insert(change.0.clone());
                self.blobs.extend(change.1.filter(|entry| entry.kind == EntryKind::File).map(|entry| entry.id));
            }
        }
        Ok(())
    }

    fn share(&self, before: Oid, (path, entry): &PathContent) -> Result<Ownership> {
        self.claim.share(path, [self.replayer.repo.objects.entry_at(before, path)?, *entry])
    }
}

/// What a merge brings in that has not landed.
struct Brought {
    has_work: bool,
    /// Another claim's work, or commits that are on this machine only and are not this claim's.
    has_other: bool,
}

/// What one remote has, or all of them, and what has landed. Salvage branches do not count, so that a second run finds
/// the same work.
fn remote_tips(claim: &OldClaim<'_>, only: Option<&str>) -> Result<Vec<Oid>> {
    let (landed, repo) = (claim.landed, claim.landed.guard.repo);
    let in_hand = repo.current_branch()?;
    let mut tips = vec![landed.tip.commit, landed.code_tip()];
    for (name, tip) in repo.refs_under("refs/remotes/")? {
        let is_meant = only.is_none_or(|remote| inside(&name, remote).is_some());
        let branch = name.split_once('/').map_or("", |(_, branch)| branch);
        if is_meant && (!branch.starts_with(SALVAGE_FOLDER) || in_hand.as_deref() == Some(branch)) {
            tips.push(tip);
        }
    }
    Ok(tips)
}

fn without_stamps(message: &str) -> String {
    message.split_inclusive('\n').filter(|line| trailers::values(line, CLAIM_KEY).next().is_none()).collect()
}
