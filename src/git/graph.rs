//! Exact answers about ancestry that read only the history near the commits asked about.
//!
//! Git stops such walks by commit date. Here a back-dated commit could make landed work look unlanded, so dates only
//! order the walk, and it stops once the graph itself proves that reading on cannot change the answer.

use std::collections::BinaryHeap;

use super::commit::Links;
use super::{Objects, Oid, OidMap, OidSet, short};
use crate::base::error::{Error, ErrorKind, Result};

pub(super) const UNSHALLOW: &str =
    "get the history (in CI, `fetch-depth: 0` or `GIT_DEPTH: 0`):\n    git fetch --unshallow";

const OURS: u8 = 1;
const THEIRS: u8 = 2;
const COMMON: u8 = OURS | THEIRS;

struct Node {
    links: Links,
    /// The parents are beyond a shallow clone's boundary.
    cut: bool,
    /// A place in the order of [`Graph::rank`], or 0.
    rank: usize,
}

pub struct Graph<'a> {
    objects: &'a Objects,
    nodes: OidMap<Node>,
}

/// How two sets of commits part.
pub struct Split {
    /// The commits that only our tips reach, in no order.
    pub ours: Vec<Oid>,
    pub theirs: Vec<Oid>,
    /// The newest commits that both reach, sorted.
    pub bases: Vec<Oid>,
}

impl<'a> Graph<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        Self { objects, nodes: OidMap::default() }
    }

    pub fn tree(&mut self, commit: Oid) -> Result<Oid> {
        Ok(self.node(commit)?.links.tree)
    }

    pub fn parents(&mut self, commit: Oid) -> Result<&[Oid]> {
        Ok(&self.node(commit)?.links.parents)
    }

    /// Tells later walks of a parents-first order of some tip's newest commits, which is better than their dates.
    /// While it is `on`, only that tip's ancestors may be asked about.
    pub fn rank(&mut self, ordered: &[Oid], on: bool) {
        for (place, commit) in ordered.iter().enumerate() {
            self.nodes.entry(*commit).and_modify(|node| node.rank = if on { place + 1 } else { 0 });
        }
    }

    /// The commits that `tips` reach and `hidden` do not, in no order.
    pub fn exclusive(&mut self, tips: &[Oid], hidden: &[Oid]) -> Result<OidSet> {
        let walk = Walk::run(self, tips, hidden, OURS)?;
        self.require_uncut(walk.only(OURS))?;
        Ok(walk.only(OURS).collect())
    }

    pub fn split(&mut self, ours: &[Oid], theirs: &[Oid]) -> Result<Split> {
        let walk = Walk::run(self, ours, theirs, COMMON)?;
        self.require_uncut(walk.only(OURS).chain(walk.only(THEIRS)))?;
        let below: OidSet = walk.only(COMMON).flat_map(|id| walk.known_parents(self, id)).copied().collect();
        let bases = self.independent(walk.only(COMMON).filter(|id| !below.contains(id)).collect())?;
        Ok(Split { ours: walk.only(OURS).collect(), theirs: walk.only(THEIRS).collect(), bases })
    }

    fn require_uncut(&self, commits: impl Iterator<Item = Oid>) -> Result<()> {
        match commits.filter(|id| self.nodes.get(id).is_some_and(|node| node.cut)).min() {
            None => Ok(()),
            Some(cut) => {
                let cause = format!("this shallow clone ends at {}, inside the history to be judged", short(cut));
                Err(Error::new(ErrorKind::Shallow, cause).hint(UNSHALLOW))
            }
        }
    }

    /// Those of `commits` that are no ancestor of another of them.
    pub fn independent(&mut self, mut commits: Vec<Oid>) -> Result<Vec<Oid>> {
        commits.sort();
        commits.dedup();
        let mut at = 0;
        while commits.len() > 1 && at < commits.len() {
            let commit = commits.remove(at);
            if !self.reaches(&commits, commit)? {
                commits.insert(at, commit);
                at += 1;
            }
        }
        Ok(commits)
    }

    /// Whether `commit` is one of `tips` or an ancestor of one.
    pub fn reaches(&mut self, tips: &[Oid], commit: Oid) -> Result<bool> {
        Ok(Walk::run(self, &[commit], tips, OURS)?.only(OURS).next().is_none())
    }

    fn node(&mut self, id: Oid) -> Result<&Node> {
        use gix::hashtable::hash_map::Entry;
        Ok(match self.nodes.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let links = self.objects.with_commit(id, Links::parse)?;
                let cut = self.objects.is_shallow() && !links.parents.iter().all(|id| self.objects.contains(*id));
                place.insert(Node { links, cut, rank: 0 })
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Seen {
    sides: u8,
    /// Its parents have been painted too.
    expanded: bool,
}

#[derive(Default)]
struct Walk {
    seen: OidMap<Seen>,
    /// Commits not yet expanded: highest rank, then latest date, then first seen.
    queue: BinaryHeap<(usize, i64, std::cmp::Reverse<usize>, Oid)>,
    /// The sides whose own commits must be known exactly.
    wanted: u8,
    /// How many queued commits only a wanted side reaches.
    unsettled: usize,
}

impl Walk {
    fn run(graph: &mut Graph<'_>, ours: &[Oid], theirs: &[Oid], wanted: u8) -> Result<Self> {
        let mut walk = Self { wanted, ..Self::default() };
        for (tips, side) in [(ours, OURS), (theirs, THEIRS)] {
            tips.iter().try_for_each(|tip| walk.paint(graph, *tip, side))?;
        }
        walk.settle(graph)?;
        Ok(walk)
    }

    fn only(&self, sides: u8) -> impl Iterator<Item = Oid> {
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
        self.seen
            .keys()
            .filter(|id| one_sided(id) && !self.known_parents(graph, **id).iter().any(one_sided))
            .filter(|id| graph.nodes.get(*id).is_none_or(|node| node.rank <= highest_rank))
            .all(|oldest| self.queued_ancestors(graph, *oldest) == self.queue.len())
    }

    fn queued_ancestors(&self, graph: &Graph<'_>, commit: Oid) -> usize {
        let mut reached = OidSet::default();
        let mut pending = vec![commit];
        while let Some(commit) = pending.pop() {
            pending.extend(self.known_parents(graph, commit).iter().filter(|parent| reached.insert(**parent)));
        }
        reached.iter().filter(|id| self.seen.get(*id).is_some_and(|seen| !seen.expanded)).count()
    }

    fn known_parents<'g>(&self, graph: &'g Graph<'_>, commit: Oid) -> &'g [Oid] {
        let expanded = self.seen.get(&commit).is_some_and(|seen| seen.expanded);
        graph.nodes.get(&commit).filter(|node| expanded && !node.cut).map_or(&[], |node| &node.links.parents)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::git::objects::Stores;

    fn in_memory() -> Objects {
        let hash = gix::hash::Kind::Sha1;
        let in_memory = Default::default();
        Objects::open(
            Stores { folders: vec![], quarantined: false, hash, shallow: false, promisor: None, in_memory },
            "/".as_ref(),
        )
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn answers_are_exact_whatever_the_dates(
            shape in prop::collection::vec((prop::collection::vec(1_usize..6, 0..4), 0..8), 2..50),
            a: Index,
            b: Index,
        ) {
            let objects = in_memory();
            let (mut ids, mut ancestors) = (Vec::<Oid>::new(), Vec::<BTreeSet<Oid>>::new());
            for (n, (backs, date)) in shape.iter().enumerate() {
                let parents: Vec<usize> = backs.iter().filter_map(|back| n.checked_sub(*back)).collect();
                let lines: String = parents.iter().map(|at| format!("parent {}\n", ids[*at])).collect();
                let text = format!("tree {}\n{lines}committer x <x> {date} +0000\n\n{n}", objects.empty_tree());
                ids.push(objects.add_in_memory(gix::objs::Kind::Commit, text.into_bytes()).unwrap());
                ancestors.push(parents.iter().flat_map(|at| ancestors[*at].clone()).chain([ids[n]]).collect());
            }
            let (a, b) = (a.index(ids.len()), b.index(ids.len()));
            let common = &ancestors[a] & &ancestors[b];
            let is_newest = |id: &&Oid| !(0..ids.len()).any(|n| ids[n] != **id && common.contains(&ids[n]) && ancestors[n].contains(*id));

            let mut graph = Graph::new(&objects);
            prop_assert_eq!(BTreeSet::from_iter(graph.exclusive(&[ids[a]], &[ids[b]]).unwrap()), &ancestors[a] - &ancestors[b]);
            let split = graph.split(&[ids[a]], &[ids[b]]).unwrap();
            prop_assert_eq!(BTreeSet::from_iter(split.ours.clone()), &ancestors[a] - &ancestors[b]);
            prop_assert_eq!(BTreeSet::from_iter(split.theirs.clone()), &ancestors[b] - &ancestors[a]);
            prop_assert_eq!(split.bases, common.iter().filter(is_newest).copied().collect::<Vec<_>>());
        }
    }
}
