//! A branch's commits in the order in which they happened.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::changes::CommitEntry;
use crate::base::error::Result;
use crate::document::Time;
use crate::git::{Oid, OidMap};
use crate::snapshot::history_index::{HistoryIndex, decode};

pub struct Dated<'a> {
    pub id: Oid,
    pub entry: CommitEntry<'a>,
    /// The board branch has it, and not only the default branch.
    pub is_on_board_branch: bool,
}

/// A date before 1970 or beyond the calendar reads as 1970.
pub fn time_of(author_date: i64) -> Time {
    Time::from_timestamp(author_date.max(0), 0).unwrap_or_default()
}

/// The commits that did something, by date but never before an ancestor. The first of `branches` is the board branch.
/// Also tells whether the history is cut short.
pub fn oldest_first(branches: &[(Oid, HistoryIndex)]) -> Result<(Vec<Dated<'_>>, bool)> {
    let mut known: OidMap<(&[u8], Option<usize>)> = OidMap::default();
    for (_, index) in branches {
        known.reserve(index.entries().count());
        known.extend(index.entries().map(|(id, entry)| (id, (entry, None))));
    }
    // Each commit gets a place, which decides among equal dates. Each link leads from a parent's place to its child's.
    let (mut commits, mut links) = (Vec::with_capacity(known.len()), Vec::with_capacity(known.len()));
    let mut is_partial = false;
    for (branch, (tip, _)) in branches.iter().enumerate() {
        let mut pending = vec![(*tip, None)];
        while let Some((id, child)) = pending.pop() {
            let Some((entry, place)) = known.get_mut(&id) else {
                is_partial = true;
                continue;
            };
            let is_new = place.is_none();
            let place = *place.get_or_insert(commits.len());
            links.extend(child.map(|child| (place, child)));
            if is_new {
                let entry: CommitEntry<'_> = decode(entry)?;
                let parents = entry.parents.chunks(id.as_bytes().len()).filter_map(|id| Oid::try_from(id).ok());
                pending.extend(parents.map(|parent| (parent, Some(place))));
                commits.push(Some(Dated { id, entry, is_on_board_branch: branch == 0 }));
            }
        }
    }
    drop(known);
    let times: Vec<Time> = commits.iter().flatten().map(|commit| time_of(commit.entry.author_date)).collect();
    let ordered = parents_first(&times, links).into_iter().filter_map(|place| commits[place].take());
    Ok((ordered.filter(|commit| commit.entry.deeds.is_some()).collect(), is_partial))
}

fn parents_first(times: &[Time], mut links: Vec<(usize, usize)>) -> Vec<usize> {
    links.sort_unstable();
    let mut parents_missing = vec![0_usize; times.len()];
    links.iter().for_each(|(_, child)| parents_missing[*child] += 1);
    let roots = (0..times.len()).filter(|at| parents_missing[*at] == 0);
    let mut ready: BinaryHeap<_> = roots.map(|at| Reverse((times[at], at))).collect();
    let mut order = Vec::with_capacity(times.len());
    while let Some(Reverse((_, at))) = ready.pop() {
        order.push(at);
        let own = &links[links.partition_point(|(parent, _)| *parent < at)..];
        for (_, child) in own.iter().take_while(|(parent, _)| *parent == at) {
            parents_missing[*child] -= 1;
            if parents_missing[*child] == 0 {
                ready.push(Reverse((times[*child], *child)));
            }
        }
    }
    order
}
