//! Whether a branch has the changes of a piece of work: by merge, rebase, cherry-pick or squash.
//!
//! ```text
//! o---A'--X---S---Y    main: A' is a copy of A, S is a squash of B and C, and X and Y change the same lines again
//!  \
//!   A---B---C          the work
//! ```
//!
//! The branch's commits are visited oldest first. Each may take the work further, by having all of a run of its commits.
//! So later edits do not matter, and what only looks alike somewhere else does not count. Reverts are for `reversal.rs`.

use std::collections::BTreeMap;

use super::effect::{Effect, Effects};
use crate::base::error::Result;
use crate::git::{Change, Commit, Graph, Merged, Oid, OidSet, Repo};
use crate::snapshot::{Reader, any_work, differ_in_work, have_same_lines, is_listed_in, picked_from};

/// How many likely squashes git is asked about.
const MOST_MERGES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// The branch has the very commits.
    Itself,
    /// The first and the last commit that copy a part of it.
    Copied { first: Oid, last: Oid },
}

/// `None` if `tip` lacks any of the changes that lead to `work`, or if that cannot be told.
pub fn arrival(repo: &Repo, reader: &Reader<'_>, work: Oid, tip: Oid) -> Result<Option<Arrival>> {
    let mut graph = Graph::new(reader.objects);
    let mut split = graph.split(&[work], &[tip])?;
    let landed = KeptHistory::walk(reader, &mut graph, tip, &split.theirs.iter().copied().collect())?;
    if split.ours.is_empty() {
        if landed.boundary.contains(&work) {
            return Ok(Some(Arrival::Itself));
        }
        let Some(before) = landed.before_dropping(&mut graph, work)? else { return Ok(Some(Arrival::Itself)) };
        split = graph.split(&[work], &[before])?;
    }
    let Some(base) = split.bases.first() else { return Ok(None) };
    let mut series = Series::read(reader, &mut graph, *base, work, &split.ours.iter().copied().collect())?;
    if let Some(found) = series.follow(&mut graph, &landed.commits)? {
        return Ok(Some(found));
    }
    if !series.has_lost_a_file(graph.tree(tip)?)? {
        return Ok(None);
    }
    // Only git's merge follows a file that the branch has renamed.
    let merges_to = |onto: Oid, tree: Oid| match repo.merge_commits(onto, work) {
        Ok(Merged::Clean(merged)) => differ_in_work(reader, tree, merged).map(|differs| !differs),
        _ => Ok(false),
    };
    let (size, mut tries) = (work_between(reader, graph.tree(*base)?, graph.tree(work)?)?.len(), 0);
    for id in landed.commits {
        let [parent] = graph.parents(id)?[..] else { continue };
        let (before, after) = (graph.tree(parent)?, graph.tree(id)?);
        if tries < MOST_MERGES
            && work_between(reader, before, after)?.len() == size
            && series.has_lost_a_file(before)?
        {
            tries += 1;
            if merges_to(parent, after)? {
                return Ok(Some(Arrival::Copied { first: id, last: id }));
            }
        }
    }
    Ok(merges_to(tip, graph.tree(tip)?)?.then_some(Arrival::Copied { first: tip, last: tip }))
}

/// The changes between two trees that lie outside every board.
pub fn work_between(reader: &Reader<'_>, old: Oid, new: Oid) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    any_work(reader, old, new, &mut |change| {
        changes.push(change.clone());
        Ok(false)
    })?;
    Ok(changes)
}

/// The commits that count in the history of `tip`, and that `known` have not.
pub fn parents_first(reader: &Reader<'_>, tip: Oid, known: &[Oid]) -> Result<Vec<Oid>> {
    let mut graph = Graph::new(reader.objects);
    let within = graph.exclusive(&[tip], known)?;
    Ok(KeptHistory::walk(reader, &mut graph, tip, &within)?.commits)
}

/// Some of a tip's history, without the sides that a merge took nothing from, as `git merge -s ours` does.
struct KeptHistory {
    /// Parents first.
    commits: Vec<Oid>,
    /// The commits outside at which the walk ended.
    boundary: OidSet,
    /// The first parent of each such merge, with its other ones.
    dropped: Vec<(Oid, Vec<Oid>)>,
}

impl KeptHistory {
    fn walk(reader: &Reader<'_>, graph: &mut Graph<'_>, tip: Oid, within: &OidSet) -> Result<Self> {
        let mut kept = Self { commits: Vec::new(), boundary: OidSet::default(), dropped: Vec::new() };
        let mut seen = OidSet::default();
        let mut pending = vec![(tip, false)];
        while let Some((commit, has_parents_done)) = pending.pop() {
            if has_parents_done {
                kept.commits.push(commit);
            } else if !within.contains(&commit) {
                kept.boundary.insert(commit);
            } else if seen.insert(commit) {
                let mut parents = graph.parents(commit)?.to_vec();
                if let [first, _, ..] = parents[..]
                    && !differ_in_work(reader, graph.tree(first)?, graph.tree(commit)?)?
                {
                    kept.dropped.push((first, parents.split_off(1)));
                }
                pending.push((commit, true));
                pending.extend(parents.into_iter().rev().map(|parent| (parent, false)));
            }
        }
        Ok(kept)
    }

    /// The branch as it was before the merge that brought `work` in and took none of it.
    fn before_dropping(&self, graph: &mut Graph<'_>, work: Oid) -> Result<Option<Oid>> {
        for (first, others) in &self.dropped {
            if graph.reaches(others, work)? && !graph.reaches(&[*first], work)? {
                return Ok(Some(*first));
            }
        }
        Ok(None)
    }
}

/// One commit of the work. A merge has no changes of its own.
struct WorkCommit {
    commit: Oid,
    changes: Vec<Change>,
}

/// Some steps in a row, and what they add up to.
struct Run {
    /// How many steps have arrived once this has.
    end: usize,
    tree: Oid,
    files: Vec<FileRun>,
}

/// What a run does to one file. It may be nothing, if a step takes back what another did.
struct FileRun {
    sum: Change,
    /// The steps that change the file, each with its change.
    steps: Vec<(Oid, Change)>,
}

/// The work's commits, and how far they have been found.
struct Series<'a> {
    reader: &'a Reader<'a>,
    effects: Effects<'a>,
    steps: Vec<WorkCommit>,
    /// Where a run may end: so many steps, and the tree after them.
    stops: Vec<(usize, Oid)>,
    /// The same for what has arrived.
    reached: (usize, Oid),
}

impl<'a> Series<'a> {
    fn read(reader: &'a Reader<'a>, graph: &mut Graph<'_>, base: Oid, work: Oid, own: &OidSet) -> Result<Self> {
        let (mut steps, mut stops, mut is_linear) = (Vec::new(), Vec::new(), true);
        for commit in KeptHistory::walk(reader, graph, work, own)?.commits {
            let tree = graph.tree(commit)?;
            let changes = if let [parent] = graph.parents(commit)?[..] {
                work_between(reader, graph.tree(parent)?, tree)?
            } else {
                is_linear = false;
                Vec::new()
            };
            steps.push(WorkCommit { commit, changes });
            stops.push((steps.len(), tree));
        }
        // The trees before a merge lack what it brought in, so such work arrives whole or not at all.
        if !is_linear {
            stops = vec![(steps.len(), graph.tree(work)?)];
        }
        Ok(Self { reader, effects: Effects::new(reader.objects), steps, stops, reached: (0, graph.tree(base)?) })
    }

    fn follow(&mut self, graph: &mut Graph<'_>, landed: &[Oid]) -> Result<Option<Arrival>> {
        let (mut runs, mut first) = (self.runs()?, None);
        for id in landed {
            let Some(parent) = graph.parents(*id)?.first().copied() else { continue };
            let before = graph.tree(parent)?;
            let is_ours = |change: &Change| runs.iter().take(1).any(|run| run.touches(&change.path));
            if !any_work(self.reader, before, graph.tree(*id)?, &mut |change| Ok(is_ours(change)))? {
                continue;
            }
            let commit = self.reader.objects.commit(*id)?;
            while let Some(run) = self.longest_in(&runs, &commit, before)? {
                let first = *first.get_or_insert(*id);
                self.reached = (run.end, run.tree);
                runs = self.runs()?;
                if runs.is_empty() {
                    return Ok(Some(Arrival::Copied { first, last: *id }));
                }
            }
        }
        Ok(None)
    }

    /// The runs that start where the work has been found up to, longest first.
    fn runs(&self) -> Result<Vec<Run>> {
        /// Beyond these, only the whole rest is looked for. Each run costs a comparison of two trees.
        const SHORT_RUNS: usize = 50;
        let (start, from) = self.reached;
        let ahead: Vec<&(usize, Oid)> = self.stops.iter().filter(|(end, _)| *end > start).collect();
        let Some((whole, shorter)) = ahead.split_last() else { return Ok(Vec::new()) };
        let ends = [whole].into_iter().chain(shorter.iter().take(SHORT_RUNS).rev());
        ends.map(|(end, tree)| self.run(start, from, *end, *tree)).collect()
    }

    fn run(&self, start: usize, from: Oid, end: usize, tree: Oid) -> Result<Run> {
        let mut files = BTreeMap::new();
        for sum in work_between(self.reader, from, tree)? {
            files.insert(sum.path.clone(), FileRun { sum, steps: Vec::new() });
        }
        for step in &self.steps[start..end] {
            for change in &step.changes {
                if !files.contains_key(&change.path) {
                    let entry = self.reader.objects.file(tree, &change.path)?;
                    let sum = Change { path: change.path.clone(), old: entry, new: entry };
                    files.insert(change.path.clone(), FileRun { sum, steps: Vec::new() });
                }
                files.entry(change.path.clone()).and_modify(|file| file.steps.push((step.commit, change.clone())));
            }
        }
        Ok(Run { end, tree, files: files.into_values().collect() })
    }

    fn longest_in<'r>(&mut self, runs: &'r [Run], commit: &Commit, before: Oid) -> Result<Option<&'r Run>> {
        'runs: for run in runs {
            for file in &run.files {
                if !self.is_in(file, commit, before)? {
                    continue 'runs;
                }
            }
            return Ok(Some(run));
        }
        Ok(None)
    }

    /// Whether `commit`, whose first parent has the tree `before`, has all that a run does to a file.
    fn is_in(&mut self, file: &FileRun, commit: &Commit, before: Oid) -> Result<bool> {
        let (objects, sum) = (self.reader.objects, &file.sum);
        let now = objects.file(commit.tree, &sum.path)?;
        if now == sum.new {
            return Ok(true);
        }
        let own = Change { path: sum.path.clone(), old: objects.file(before, &sum.path)?, new: now };
        let is_changed = own.old != own.new;
        if is_changed && self.effects.leads_to(sum, own.old, own.new)? {
            return Ok(true);
        }
        // The sum says nothing of a line that one step adds and a later one removes, but the later step does.
        let of_sum = self.effects.of(sum, now)?;
        let mut worst = of_sum;
        for (_, change) in &file.steps {
            if worst != Effect::Changes && self.effects.of(change, sum.new)? == Effect::Nothing {
                worst = worst.max(self.effects.of(change, now)?);
            }
        }
        if worst != Effect::Conflicts || !is_changed {
            return Ok(worst == Effect::Nothing);
        }
        // Whoever copied it resolved a conflict. Git's own record of the copy counts then, and so do the same lines.
        let is_named = |step: Oid| is_listed_in(commit, step) || picked_from(commit).any(|picked| picked == step);
        if !file.steps.is_empty() && file.steps.iter().all(|(step, _)| is_named(*step)) {
            return Ok(true);
        }
        let had_to_differ = of_sum == Effect::Nothing || self.effects.of(sum, own.old)? == Effect::Conflicts;
        Ok(had_to_differ && have_same_lines(objects, sum, &own)?)
    }

    /// Whether `tree` lacks a file that the work changes.
    fn has_lost_a_file(&self, tree: Oid) -> Result<bool> {
        for file in self.runs()?.iter().take(1).flat_map(|run| &run.files) {
            let is_edit = file.sum.old.is_some() && file.sum.new.is_some() && file.sum.old != file.sum.new;
            if is_edit && self.reader.objects.file(tree, &file.sum.path)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Run {
    fn touches(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.sum.path.as_str().cmp(path)).is_ok()
    }
}
