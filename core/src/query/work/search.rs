//! Finding the work of a claim on branches, by its stamps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Code;
use super::arrival::Arrival;
use super::salvaged::SALVAGE_FOLDER;
use crate::base::error::Result;
use crate::boards::Board;
use crate::document::time;
use crate::git::{Commit, Graph, Oid, OidMap, OidSet, short};
use crate::model::identity::same_handle;
use crate::model::item::{Item, State};
use crate::model::journal::{HandIn, Journal};
use crate::model::trailers::{ClaimLine, claim_lines};
use crate::snapshot::differ_in_work;

/// Which commits are the work of a claim.
#[derive(Debug, Clone)]
pub struct Stamps {
    pub item: String,
    pub generation: u64,
    holder: Option<String>,
    /// The first generation whose work it carries on.
    oldest: u64,
    /// No commit of it is older than this, in seconds.
    pub since: i64,
    /// Commits that count though they have no claim line.
    pub unstamped: OidSet,
}

impl Stamps {
    /// For the item's latest claim.
    pub fn of(rules: &dyn Board, item: &Item) -> Self {
        let State { generation, claim, .. } = rules.state(item);
        let journal = Journal::of(item);
        let of_record = || journal.hand_ins().rfind(|hand_in| hand_in.generation == generation)?.holder.clone();
        let holder = claim.map(|claim| claim.holder).or_else(of_record);
        let mut oldest = generation;
        // Where a hand-in ends the lease, the holder of an item that is sent back claims it again.
        if rules.capabilities().replays_log() {
            for earlier in journal.hand_ins().rev() {
                if earlier.generation.saturating_add(1) == oldest
                    && earlier.holder.as_ref().zip(holder.as_ref()).is_some_and(|(then, now)| same_handle(then, now))
                {
                    oldest = earlier.generation;
                }
            }
        }
        let words = item.text.split(|c: char| c.is_whitespace() || "='\"".contains(c));
        let since = words.filter_map(time::timestamp).min().map_or(0, |first| first.timestamp());
        Self { item: item.id.clone(), generation, holder, oldest, since, unstamped: OidSet::default() }
    }

    pub fn with_all_earlier(&self) -> Self {
        Self { oldest: 0, ..self.clone() }
    }

    pub fn has(&self, generation: u64) -> bool {
        (self.oldest..=self.generation).contains(&generation)
    }

    pub fn is_own(&self, commit: &Commit) -> bool {
        let is_ours = |line: ClaimLine| self.is_about(&line) && self.has(line.generation);
        self.unstamped.contains(&commit.id) || claim_lines(&commit.message).any(is_ours)
    }

    /// Whether it is the work of other items only.
    pub fn is_foreign(&self, commit: &Commit) -> bool {
        claim_lines(&commit.message).next().is_some() && !claim_lines(&commit.message).any(|line| self.is_about(&line))
    }

    pub(super) fn is_about(&self, line: &ClaimLine) -> bool {
        line.item.eq_ignore_ascii_case(&self.item)
    }
}

/// A branch that has commits of the claim which the default branch has not.
#[derive(Debug, Clone)]
pub struct Found {
    pub branch: String,
    pub tip: Oid,
    /// The tip, less any commits for other items that were made on top.
    pub commit: Oid,
    pub own: OidSet,
    /// The date of the newest of those.
    date: i64,
    /// How many commits `tip` would bring along.
    size: usize,
}

impl Found {
    /// Whether `other` has all of its commits, and more.
    pub fn is_behind(&self, other: &Self) -> bool {
        self.own.len() < other.own.len() && self.own.is_subset(&other.own)
    }
}

impl Code<'_> {
    /// Those of `branches` that have work with these stamps, likeliest first. One that another goes on from comes last.
    pub fn find_on(&self, branches: &[(String, Oid)], stamps: &Stamps) -> Result<Vec<Found>> {
        let objects = self.reader.objects;
        let tips: Vec<Oid> = branches.iter().map(|(_, tip)| *tip).filter(|tip| objects.contains(*tip)).collect();
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let unmerged = self.deeply(&tips, || Graph::new(objects).exclusive(&tips, &[self.tip]))?;
        let commits: OidMap<Commit> =
            unmerged.into_iter().map(|id| Ok((id, objects.commit(id)?))).collect::<Result<_>>()?;
        let own: OidSet = commits.values().filter(|commit| stamps.is_own(commit)).map(|commit| commit.id).collect();
        if own.is_empty() {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for (branch, tip) in branches {
            let reached = reached_from(*tip, &commits);
            let own: OidSet = reached.intersection(&own).copied().collect();
            let Some(date) = own.iter().map(|id| commits[id].date).max() else { continue };
            let mut commit = *tip;
            while let Some(top) = commits.get(&commit).filter(|top| stamps.is_foreign(top))
                && let Some(parent) = top.parents.iter().find(|id| reached_from(**id, &commits).is_superset(&own))
            {
                commit = *parent;
            }
            if self.changes_code(commit)? {
                found.push(Found { branch: branch.clone(), tip: *tip, commit, own, date, size: reached.len() });
            }
        }
        let all = found.clone();
        found.sort_by_key(|it| (all.iter().any(|other| it.is_behind(other)), Reverse(it.date), it.size));
        Ok(found)
    }

    /// The same on the branches that others can see, all of which are fetched for it.
    pub fn find_shared(&self, stamps: &Stamps) -> Result<Vec<Found>> {
        let mut branches = self.shared_branches()?.to_vec();
        branches.retain(|(name, _)| !name.starts_with(SALVAGE_FOLDER));
        self.fetch(branches.iter().map(|(_, tip)| *tip))?;
        self.find_on(&branches, stamps)
    }

    /// What to record for the best of `found`: one that is not merged, if there is any. Merged work is recorded as
    /// the default branch has it, since its own branch may go. With nothing found, it may be on the default branch.
    pub fn hand_in_among(&self, found: &[Found], stamps: &Stamps) -> Result<Option<HandIn>> {
        let mut copy = None;
        for Found { branch, commit, .. } in found.iter().filter(|it| !found.iter().any(|other| it.is_behind(other))) {
            match self.arrival(*commit, self.tip)? {
                Some(Arrival::Copied { first, last }) => copy = copy.or(Some((first, last))),
                Some(Arrival::Itself) => {}
                None => return Ok(Some(self.hand_in_of(branch, *commit, stamps))),
            }
        }
        let Some((first, last)) = self.landed_commits(stamps)?.or(copy) else { return Ok(None) };
        let base = self.reader.objects.commit(first)?.parents.first().copied().unwrap_or(first);
        Ok(Some(HandIn { base: short(base), ..self.hand_in_of(self.branch, last, stamps) }))
    }

    fn hand_in_of(&self, branch: &str, commit: Oid, stamps: &Stamps) -> HandIn {
        HandIn {
            branch: branch.to_owned(),
            commit,
            base: short(self.tip),
            generation: stamps.generation,
            holder: stamps.holder.clone(),
        }
    }

    /// The oldest and the newest commit of the claim that changes code on the default branch.
    fn landed_commits(&self, stamps: &Stamps) -> Result<Option<(Oid, Oid)>> {
        const MOST_COMMITS: usize = 10_000;
        /// Clocks differ.
        const SLACK_SECONDS: i64 = 24 * 3600;
        let objects = self.reader.objects;
        let mut queue = BinaryHeap::from([(i64::MAX, self.tip)]);
        let (mut seen, mut ends) = (OidSet::default(), None);
        while seen.len() < MOST_COMMITS
            && let Some((_, id)) = queue.pop()
        {
            let commit = objects.commit(id)?;
            if commit.date < stamps.since.saturating_sub(SLACK_SECONDS) {
                continue;
            }
            let parents: Vec<Oid> = commit.parents.iter().copied().filter(|id| objects.contains(*id)).collect();
            if stamps.is_own(&commit)
                && let Some(parent) = parents.first()
                && differ_in_work(self.reader, objects.commit(*parent)?.tree, commit.tree)?
            {
                ends = Some((id, ends.map_or(id, |(_, newest)| newest)));
            }
            queue.extend(parents.into_iter().filter(|id| seen.insert(*id)).map(|id| (commit.date, id)));
        }
        Ok(ends)
    }

    /// Whether `commit` differs outside the boards from where it left the default branch.
    fn changes_code(&self, commit: Oid) -> Result<bool> {
        let objects = self.reader.objects;
        let base = self.fork_of(commit, self.tip)?.map(|base| objects.commit(base)).transpose()?;
        let before = base.map_or(objects.empty_tree(), |base| base.tree);
        differ_in_work(self.reader, before, objects.commit(commit)?.tree)
    }

    pub(super) fn fork_of(&self, a: Oid, b: Oid) -> Result<Option<Oid>> {
        self.deeply(&[a, b], || Ok(Graph::new(self.reader.objects).split(&[a], &[b])?.bases.first().copied()))
    }
}

fn reached_from(tip: Oid, commits: &OidMap<Commit>) -> OidSet {
    let (mut reached, mut pending) = (OidSet::default(), vec![tip]);
    while let Some(id) = pending.pop() {
        if let Some(commit) = commits.get(&id)
            && reached.insert(id)
        {
            pending.extend(&commit.parents);
        }
    }
    reached
}
