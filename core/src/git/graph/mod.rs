//! Exact answers about ancestry that read only the history near the commits asked about.

mod ancestors;
mod walk;

use std::collections::BinaryHeap;

pub use self::ancestors::{Ancestor, Ancestors};
use self::walk::{COMMON, OURS, THEIRS, Walk};

use super::commit::CommitLinks;
use super::{Objects, Oid, OidMap, OidSet, short};
use crate::base::error::{Error, ErrorKind, Result};

pub(super) const UNSHALLOW: &str =
    "get the history (in CI, `fetch-depth: 0` or `GIT_DEPTH: 0`):\n    git fetch --unshallow";

struct GraphNode {
    links: CommitLinks,
    /// The parents are beyond a shallow clone's boundary.
    cut: bool,
    /// A place in the order of [`Graph::rank`], or 0.
    rank: usize,
}

pub struct Graph<'a> {
    objects: &'a Objects,
    nodes: OidMap<GraphNode>,
    prepared: Option<Prepared>,
}

/// The result of [`Graph::prepare`].
struct Prepared {
    hidden: Oid,
    /// The commits that the prepared tips reach and `hidden` does not.
    exclusive: OidSet,
    tips: OidSet,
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
        Self { objects, nodes: OidMap::default(), prepared: None }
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

    /// Answers [`Self::exclusive`] in advance for each of `tips` against `hidden`, with one walk for them all.
    pub fn prepare(&mut self, tips: &[Oid], hidden: Oid) -> Result<()> {
        let exclusive = Walk::run(self, tips, &[hidden], OURS)?.only(OURS).collect();
        self.prepared = Some(Prepared { hidden, exclusive, tips: tips.iter().copied().collect() });
        Ok(())
    }

    fn prepared_exclusive(&self, tips: &[Oid], hidden: &[Oid]) -> Option<OidSet> {
        let covers = |known: &&Prepared| hidden == [known.hidden] && tips.iter().all(|tip| known.tips.contains(tip));
        let known = self.prepared.as_ref().filter(covers)?;
        let (mut found, mut pending) = (OidSet::default(), tips.to_vec());
        while let Some(commit) = pending.pop() {
            if known.exclusive.contains(&commit) && found.insert(commit) {
                pending.extend(&self.nodes.get(&commit)?.links.parents);
            }
        }
        Some(found)
    }

    /// The newest commits that `a` and `b` both reach, among those that have a [rank](Self::rank), sorted.
    ///
    /// Ranks are an exact order, so the walk ends as soon as one side has nothing of its own left. A branch that is
    /// merged again and again, and never merged back, then costs only its newest commits each time.
    pub fn ranked_bases(&self, a: Oid, b: Oid) -> Vec<Oid> {
        let (mut sides, mut queue, mut bases) = (OidMap::<u8>::default(), BinaryHeap::new(), Vec::new());
        // How many queued commits have each combination of marks.
        let mut counts = [0_usize; 8];
        const BELOW_A_BASE: u8 = 4;
        let mut marked = vec![(a, OURS), (b, THEIRS)];
        loop {
            for (commit, mark) in marked.drain(..) {
                let Some(node) = self.nodes.get(&commit).filter(|node| node.rank > 0) else { continue };
                let marks = sides.entry(commit).or_default();
                match *marks {
                    0 => queue.push((node.rank, commit)),
                    before => counts[usize::from(before)] -= 1,
                }
                *marks |= mark;
                counts[usize::from(*marks)] += 1;
            }
            let is_live = |side: u8| counts[usize::from(side)] + counts[usize::from(COMMON)] > 0;
            let Some((_, commit)) = queue.pop().filter(|_| is_live(OURS) && is_live(THEIRS)) else { break };
            let mut marks = sides[&commit];
            counts[usize::from(marks)] -= 1;
            if marks == COMMON {
                bases.push(commit);
                marks |= BELOW_A_BASE;
            }
            marked.extend(self.nodes[&commit].links.parents.iter().map(|parent| (*parent, marks)));
        }
        bases.sort();
        bases
    }

    /// The commits that `tips` reach and `hidden` do not, in no order.
    pub fn exclusive(&mut self, tips: &[Oid], hidden: &[Oid]) -> Result<OidSet> {
        if let Some(known) = self.prepared_exclusive(tips, hidden) {
            self.require_uncut(known.iter().copied())?;
            return Ok(known);
        }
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

    fn node(&mut self, id: Oid) -> Result<&GraphNode> {
        use gix::hashtable::hash_map::Entry;
        Ok(match self.nodes.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let links = self.objects.with_commit(id, CommitLinks::parse)?;
                let cut = self.objects.is_shallow() && !links.parents.iter().all(|id| self.objects.contains(*id));
                place.insert(GraphNode { links, cut, rank: 0 })
            }
        })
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
            Stores {
                folders: vec![],
                quarantined: false,
                hash,
                shallow: false,
                promisor: None,
                cache: None,
                in_memory,
            },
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
            prop_assert_eq!(&split.bases, &common.iter().filter(is_newest).copied().collect::<Vec<_>>());

            graph.prepare(&ids, ids[b]).unwrap();
            for (id, reached) in ids.iter().zip(&ancestors).rev().take(9) {
                prop_assert_eq!(BTreeSet::from_iter(graph.exclusive(&[*id], &[ids[b]]).unwrap()), reached - &ancestors[b]);
            }
            let newest = &ids[ids.len().saturating_sub(4)..];
            let reached: BTreeSet<Oid> = ancestors.iter().rev().take(4).flatten().copied().collect();
            prop_assert_eq!(BTreeSet::from_iter(graph.exclusive(newest, &[ids[b]]).unwrap()), &reached - &ancestors[b]);
            graph.rank(&ids, true);
            prop_assert_eq!(graph.ranked_bases(ids[a], ids[b]), split.bases);
        }
    }
}
