//! A branch's commits in the order in which they happened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::document::Time;
use crate::git::{Commit, Graph, Objects, Oid, OidMap, Person};
use crate::model::trailers;
use crate::snapshot::{Reader, same_boards};

/// What the history needs of a commit.
pub struct Dated {
    pub id: Oid,
    pub tree: Oid,
    /// The trees of its parents. Those beyond a shallow clone's boundary are left out.
    pub parent_trees: Vec<Oid>,
    pub time: Time,
    pub author: Person,
    /// The agent that its author acted as.
    pub agent: Option<String>,
    pub subject: Arc<str>,
    /// The items that its claim lines name.
    pub stamps: Vec<String>,
    /// The board branch has it, and not only the default branch.
    pub is_on_board_branch: bool,
}

impl Dated {
    fn of(commit: Commit, is_on_board_branch: bool) -> Self {
        Self {
            agent: trailers::agent(&commit.message).map(str::to_owned),
            id: commit.id,
            tree: commit.tree,
            parent_trees: Vec::new(),
            time: time_of(&commit),
            subject: commit.subject().into(),
            stamps: stamps(&commit.message),
            author: commit.author,
            is_on_board_branch,
        }
    }
}

/// A date before 1970 or beyond the calendar reads as 1970.
pub fn time_of(commit: &Commit) -> Time {
    Time::from_timestamp(commit.author_date.max(0), 0).unwrap_or_default()
}

/// Every commit of the two tips, by date but never before a parent. Also tells whether the history is cut short.
pub fn oldest_first(objects: &Objects, tip: Oid, code_tip: Option<Oid>) -> Result<(Vec<Dated>, bool)> {
    let (mut commits, mut parents, mut places) = (Vec::<Dated>::new(), Vec::<Vec<Oid>>::new(), OidMap::default());
    let mut is_partial = false;
    for (start, is_on_board_branch) in [(tip, true)].into_iter().chain(code_tip.map(|tip| (tip, false))) {
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if places.contains_key(&id) {
                continue;
            }
            let commit = objects.commit(id)?;
            let is_here = |parent: &Oid| !objects.is_shallow() || objects.contains(*parent);
            let present: Vec<Oid> = commit.parents.iter().copied().filter(is_here).collect();
            is_partial |= present.len() < commit.parents.len();
            pending.extend(&present);
            places.insert(id, commits.len());
            parents.push(present);
            commits.push(Dated::of(commit, is_on_board_branch));
        }
    }
    let parents: Vec<Vec<usize>> =
        parents.iter().map(|ids| ids.iter().filter_map(|id| places.get(id).copied()).collect()).collect();
    for (at, own) in parents.iter().enumerate() {
        commits[at].parent_trees = own.iter().map(|parent| commits[*parent].tree).collect();
    }
    let order = parents_first(&parents, |at| commits[at].time);
    let mut commits: Vec<Option<Dated>> = commits.into_iter().map(Some).collect();
    Ok((order.into_iter().filter_map(|at| commits[at].take()).collect(), is_partial))
}

/// The commits after `base`, oldest first, if a short line of first parents leads from it to `tip`, and whatever is
/// merged into that line is only code. Steps on a side branch would belong among the older ones.
pub fn line_after(reader: &Reader<'_>, base: Oid, tip: Oid) -> Result<Option<Vec<Dated>>> {
    const LONGEST: usize = 500;
    let objects = reader.objects;
    let mut line = Vec::new();
    let mut commit = objects.commit(tip)?;
    while commit.id != base {
        let Some((first, merged)) = commit.parents.split_first() else { return Ok(None) };
        if line.len() == LONGEST || !is_only_code(reader, merged, *first)? {
            return Ok(None);
        }
        let parent_trees = parent_trees(objects, &commit)?;
        let parent = objects.commit(*first)?;
        line.push(Dated { parent_trees, ..Dated::of(commit, true) });
        commit = parent;
    }
    line.reverse();
    Ok(Some(line))
}

fn is_only_code(reader: &Reader<'_>, merged: &[Oid], into: Oid) -> Result<bool> {
    if merged.is_empty() {
        return Ok(true);
    }
    for id in Graph::new(reader.objects).exclusive(merged, &[into])? {
        let commit = reader.objects.commit(id)?;
        let mut keeps_boards = false;
        for tree in parent_trees(reader.objects, &commit)? {
            keeps_boards |= same_boards(reader, tree, commit.tree)?;
        }
        if !keeps_boards {
            return Ok(false);
        }
    }
    Ok(true)
}

fn parent_trees(objects: &Objects, commit: &Commit) -> Result<Vec<Oid>> {
    commit.parents.iter().map(|parent| Ok(objects.commit(*parent)?.tree)).collect()
}

fn stamps(message: &str) -> Vec<String> {
    let mut items: Vec<String> = trailers::claim_lines(message).map(|line| line.item).collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn parents_first(parents: &[Vec<usize>], time: impl Fn(usize) -> Time) -> Vec<usize> {
    let mut children = vec![Vec::new(); parents.len()];
    for (child, own) in parents.iter().enumerate() {
        own.iter().for_each(|parent| children[*parent].push(child));
    }
    let mut missing: Vec<usize> = parents.iter().map(Vec::len).collect();
    let roots = (0..parents.len()).filter(|at| missing[*at] == 0);
    let mut ready: BinaryHeap<_> = roots.map(|at| Reverse((time(at), at))).collect();
    let mut order = Vec::with_capacity(parents.len());
    while let Some(Reverse((_, at))) = ready.pop() {
        order.push(at);
        for child in &children[at] {
            missing[*child] -= 1;
            ready.extend((missing[*child] == 0).then(|| Reverse((time(*child), *child))));
        }
    }
    order
}
