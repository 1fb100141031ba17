//! Handing in: which commit is the work, and whether a reviewer can get all of it.

use super::verify::Verification;
use super::{Case, Ruling};
use crate::act::notes::WorkNote;
use crate::base::error::Result;
use crate::base::words::{clip, count, slug};
use crate::git::{Graph, Oid, OidSet};
use crate::model::finding::Finding;
use crate::model::journal::{HandIn, Journal, Record};
use crate::model::remedy::{PushWork, Remedy};
use crate::model::rules::Rule;
use crate::model::trailers::claim_lines;
use crate::query::story::StoryParts;
use crate::query::work::{Found, SALVAGE_FOLDER, Stamps};

/// What stands for a detached HEAD among the branches. Git allows no branch of that name.
const DETACHED: &str = "HEAD";

impl Case<'_> {
    /// Gives the work, if there is any.
    pub(super) fn hand_in(&self, ruling: &mut Ruling) -> Result<Option<HandIn>> {
        let repo = self.landed.guard.repo;
        let mut stamps = Stamps::of(self.rules, self.before);
        if stamps.generation == 0 {
            return Ok(None);
        }
        if (self.works_on_it)(repo)? {
            stamps.unstamped = self.unstamped_work(&stamps)?;
        }
        let local = self.code.find_on(&self.local_branches()?, &stamps)?;
        let mut shared = self.code.find_shared(&stamps)?;
        let mut unpushed = Vec::new();
        for found in &local {
            if !unpushed.iter().any(|other: &&Found| found.own.is_subset(&other.own))
                && self.is_unpushed(found, &shared)?
            {
                ruling.findings.push(self.unpushed(found, &shared)?);
                unpushed.push(found);
            }
        }
        if let Some(here) = repo.current_branch()? {
            shared.sort_by_key(|found| found.branch != here);
        }
        // Where the settings let unpushed work pass, it is the work all the same.
        let branches = unpushed.into_iter().filter(|found| found.branch != DETACHED).cloned();
        let mut candidates: Vec<Found> = branches.chain(shared.iter().cloned()).collect();
        if candidates.is_empty() {
            candidates.clone_from(&local);
        }
        let work = self.code.hand_in_among(&candidates, &stamps)?;
        self.check_unsaved(&local, work.is_some() || !local.is_empty(), ruling)?;
        if let Some(work) = &work {
            if !self.is_on_record(work)? {
                ruling.records.push(Record::HandedIn(work.clone()));
            }
            self.warn_of_other_branches(work, &shared, ruling)?;
        }
        let unticked = StoryParts::of(self.after).unticked;
        if !unticked.is_empty() {
            ruling.warnings.push(WorkNote::Unticked(unticked));
        }
        ruling.notes.push(WorkNote::HandedIn(work.clone()));
        let commit = work.as_ref().map(|work| work.commit).or(repo.find_ref("HEAD")?);
        if let Some(commit) = commit
            && !self.refuses(ruling)
        {
            self.verify(Verification { item: self.before.id.clone(), commit, merges: None }, ruling)?;
        }
        Ok(work)
    }

    /// Where the work of a claim that is being ended lies. Its holder has it in this clone, if there is any.
    pub(super) fn branch_left(&self) -> Result<Option<String>> {
        let stamps = Stamps::of(self.rules, self.before);
        if stamps.generation == 0
            || self.is_by_holder && self.code.find_on(&self.local_branches()?, &stamps)?.is_empty()
        {
            return Ok(None);
        }
        let work = self.code.hand_in_among(&self.code.find_shared(&stamps)?, &stamps)?;
        Ok(work.map(|work| work.branch).filter(|branch| branch != self.code.branch))
    }

    /// Work that has been merged since it was handed in needs no second record.
    fn is_on_record(&self, work: &HandIn) -> Result<bool> {
        let journal = Journal::of(self.before);
        let Some(recorded) = journal.hand_in(work.generation) else { return Ok(false) };
        Ok(recorded.commit == work.commit
            || work.branch == self.code.branch && self.code.state_of(&self.before.id, recorded)?.is_in())
    }

    fn local_branches(&self) -> Result<Vec<(String, Oid)>> {
        let repo = self.landed.guard.repo;
        let mut branches = repo.refs_under("refs/heads/")?;
        let is_board = |name: &str| self.landed.branch.default.is_some() && name == self.landed.branch.name;
        branches.retain(|(name, _)| !name.starts_with(SALVAGE_FOLDER) && !is_board(name));
        for tree in repo.work_trees()? {
            if tree.current_branch()?.is_none() {
                branches.extend(tree.find_ref("HEAD")?.map(|head| (DETACHED.to_owned(), head)));
            }
        }
        Ok(branches)
    }

    /// What the user has committed here since the claim with no claim line, as with `stamp: false` or without hooks.
    fn unstamped_work(&self, stamps: &Stamps) -> Result<OidSet> {
        let repo = self.landed.guard.repo;
        let Some(head) = repo.find_ref("HEAD")? else { return Ok(OidSet::default()) };
        let start = self.origin.and_then(|origin| origin.head()).filter(|commit| repo.objects.contains(*commit));
        let known: Vec<Oid> = start.into_iter().chain([self.code.tip, self.landed.tip.commit]).collect();
        let since = self.origin.map_or(stamps.since, |origin| origin.time);
        let mut unstamped = OidSet::default();
        for id in self.code.deeply(&[], || Graph::new(&repo.objects).exclusive(&[head], &known))? {
            let commit = repo.objects.commit(id)?;
            let is_own = commit.author == repo.author() && commit.author_date >= since;
            if is_own && commit.parents.len() == 1 && claim_lines(&commit.message).next().is_none() {
                unstamped.insert(id);
            }
        }
        Ok(unstamped)
    }

    /// A copy will do, as after a forge's rebase or squash.
    fn is_unpushed(&self, local: &Found, shared: &[Found]) -> Result<bool> {
        let is_here = self.landed.guard.repo.current_branch()?.as_ref() == Some(&local.branch);
        for other in shared {
            // What else another branch of this clone has is its own affair.
            let has_own = local.own.is_subset(&other.own) && (!is_here || other.branch != local.branch);
            if has_own || self.code.has_copy(local.commit, other.tip)? {
                return Ok(false);
            }
        }
        Ok(!self.code.has_merged(local.commit)?)
    }

    fn unpushed(&self, local: &Found, shared: &[Found]) -> Result<Finding> {
        let (id, remote) = (&self.before.id, self.landed.branch.remote.clone());
        let pushed: Vec<Oid> = shared.iter().map(|found| found.tip).chain([self.code.tip]).collect();
        let mut graph = Graph::new(self.landed.reader.objects);
        let commits = count(graph.exclusive(&[local.commit], &pushed)?.len(), "commit");
        let is_detached = local.branch == DETACHED;
        let place = if is_detached { "a detached HEAD".to_owned() } else { clip(&local.branch) };
        let message = match &remote {
            Some(remote) => format!("{place} has {commits} for {id} that {} lacks", clip(remote)),
            None => format!("{place} has {commits} for {id} that no branch has"),
        };
        // The default branch is for work that has been reviewed.
        let needs_name = is_detached || local.branch == self.code.branch;
        let branch = if needs_name { self.free_name()? } else { local.branch.clone() };
        let theirs = self.code.shared_branches()?.iter().find(|(name, _)| *name == branch);
        let overwrites = theirs.is_some_and(|(_, tip)| !graph.reaches(&[local.tip], *tip).unwrap_or(false));
        let is_in_hand = needs_name || self.landed.guard.repo.current_branch()?.as_ref() == Some(&local.branch);
        let help = match (&remote, overwrites) {
            (None, _) => "Give it a branch:",
            (_, true) => "The remote's branch has gone another way. Merge it or, if yours replaces it, push:",
            _ if is_in_hand => "Push it:",
            _ => "Unless that branch is a dead end that you can delete, push it:",
        };
        let help = format!("nobody else can review that. {help}");
        let commit = needs_name.then_some(local.commit);
        let push = PushWork { remote, branch, commit, overwrites };
        Ok(self.finding(Rule::WorkUnpushed, message, help).remedy(Remedy::Push(Box::new(push))))
    }

    /// A branch named after the item, which the work can be pushed to without force.
    fn free_name(&self) -> Result<String> {
        let stem = slug(&self.before.id).to_lowercase();
        let taken = self.code.shared_branches()?;
        let names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}.{number}")));
        Ok(names.into_iter().find(|name| taken.iter().all(|(other, _)| other != name)).unwrap_or(stem))
    }

    fn warn_of_other_branches(&self, work: &HandIn, shared: &[Found], ruling: &mut Ruling) -> Result<()> {
        for other in shared {
            if !self.code.has_copy(other.commit, work.commit)?
                && !shared.iter().any(|found| found.commit == work.commit && other.own.is_subset(&found.own))
                && !self.code.has_merged(other.commit)?
            {
                ruling.warnings.push(WorkNote::LeftOut { id: self.before.id.clone(), branch: other.branch.clone() });
            }
        }
        Ok(())
    }
}
