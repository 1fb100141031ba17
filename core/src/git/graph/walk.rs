//! A walk down from two sets of commits that marks which of them reach each ancestor.
//!
//! Git stops such a walk by commit date. Here a back-dated commit could make landed work look unlanded, so dates only
//! order the walk, and it stops once the graph itself proves that reading on cannot change the answer.

use std::collections::{BinaryHeap, VecDeque};

use super::Graph;
use crate::base::error::Result;
use crate::git::{Oid, OidMap, OidSet};

pub const OURS: u8 = 1;
pub const THEIRS: u8 = 2;
pub const COMMON: u8 = OURS | THEIRS;

#[derive(Clone, Copy)]
struct Seen {
    sides: u8,
    /// Its parents have been painted too.
    expanded: bool,
}

#[derive(Default)]
pub struct Walk {
    seen: OidMap<Seen>,
    /// Commits not yet expanded: highest rank, then latest date, then first seen.
    queue: BinaryHeap<(usize, i64, std::cmp::Reverse<usize>, Oid)>,
    /// The sides whose own commits must be known exactly.
    wanted: u8,
    /// How many queued commits only a wanted side reaches.
    unsettled: usize,
}

impl Walk {
    pub fn run(graph: &mut Graph<'_>, ours: &[Oid], theirs: &[Oid], wanted: u8) -> Result<Self> {
        let mut walk = Self { wanted, ..Self::default() };
        for (tips, side) in [(ours, OURS), (theirs, THEIRS)] {
            tips.iter().try_for_each(|tip| walk.paint(graph, *tip, side))?;
        }
        walk.settle(graph)?;
        Ok(walk)
    }

    pub fn only(&self, sides: u8) -> impl Iterator<Item = Oid> {
        self.seen.iter().filter(move |(_, seen)| seen.sides == sides).map(|(id, _)| *id)
    }

    fn is_one_sided(&self, sides: u8) -> bool {
        sides != COMMON && sides & self.wanted != 0
    }

    fn settle(&mut self, graph: &mut Graph<'_>) -> Result<()> {
        let mut next_proof = 0;
        loop {
            if self.unsettled == 0 && !self.queue.is_empty() && self.seen.len() >= next_proof {
                if self.is_settled(graph) {
                    return Ok(());
                }
                next_proof = self.seen.len() * 3 / 2;
            }
            let Some((.., commit)) = self.queue.pop() else { return Ok(()) };
            let Some(seen) = self.seen.get_mut(&commit) else { continue };
            seen.expanded = true;
            let sides = seen.sides;
            self.unsettled -= usize::from(self.is_one_sided(sides));
            for parent in self.known_parents(graph, commit).to_vec() {
                self.paint(graph, parent, sides)?;
            }
        }
    }

    /// Marks `commit`, and at once all its ancestors that the walk has already passed.
    fn paint(&mut self, graph: &mut Graph<'_>, commit: Oid, sides: u8) -> Result<()> {
        if !self.seen.contains_key(&commit) {
            let node = graph.node(commit)?;
            self.queue.push((node.rank, node.links.date, std::cmp::Reverse(self.seen.len()), commit));
            self.seen.insert(commit, Seen { sides, expanded: false });
            self.unsettled += usize::from(self.is_one_sided(sides));
            return Ok(());
        }
        let mut pending = vec![commit];
        while let Some(commit) = pending.pop() {
            let Some(seen) = self.seen.get_mut(&commit).filter(|seen| seen.sides | sides != seen.sides) else {
                continue;
            };
            let before = *seen;
            seen.sides = COMMON;
            self.unsettled -= usize::from(!before.expanded && self.is_one_sided(before.sides));
            pending.extend(self.known_parents(graph, commit));
        }
        Ok(())
    }

    /// Whether no commit in the queue can reach a one-sided commit. It cannot if it ranks lower or, history having no
    /// cycles, if it is that commit's ancestor. The oldest one-sided commits speak for the rest.
    fn is_settled(&self, graph: &Graph<'_>) -> bool {
        let highest_rank = self.queue.peek().map_or(0, |(rank, ..)| *rank);
        let one_sided = |id: &Oid| self.seen.get(id).is_some_and(|seen| self.is_one_sided(seen.sides));
        let mut oldest: Vec<(i64, Oid)> = self
            .seen
            .keys()
            .filter(|id| one_sided(id) && !self.known_parents(graph, **id).iter().any(one_sided))
            .filter_map(|id| Some((graph.nodes.get(id).filter(|node| node.rank <= highest_rank)?.links.date, *id)))
            .collect();
        // Where many branches fork from one line, each is proved by reaching the fork of the one before.
        oldest.sort_unstable();
        let mut proved = OidSet::default();
        oldest.into_iter().all(|(_, commit)| self.reaches_whole_queue(graph, commit, &mut proved))
    }

    /// `proved` holds commits that are known to reach it, and gains those that this call proves.
    fn reaches_whole_queue(&self, graph: &Graph<'_>, commit: Oid, proved: &mut OidSet) -> bool {
        let (mut reached, mut pending, mut queued) = (OidSet::default(), VecDeque::from([commit]), 0);
        while let Some(next) = pending.pop_front().filter(|_| queued < self.queue.len()) {
            for parent in self.known_parents(graph, next).iter().filter(|parent| reached.insert(**parent)) {
                let is_queued = self.seen.get(parent).is_some_and(|seen| !seen.expanded);
                queued += if proved.contains(parent) { self.queue.len() } else { usize::from(is_queued) };
                pending.push_back(*parent);
            }
        }
        if let [only] = self.known_parents(graph, commit)
            && queued >= self.queue.len()
        {
            proved.insert(*only);
        }
        queued >= self.queue.len()
    }

    pub fn known_parents<'g>(&self, graph: &'g Graph<'_>, commit: Oid) -> &'g [Oid] {
        let expanded = self.seen.get(&commit).is_some_and(|seen| seen.expanded);
        graph.nodes.get(&commit).filter(|node| expanded && !node.cut).map_or(&[], |node| &node.links.parents)
    }
}
