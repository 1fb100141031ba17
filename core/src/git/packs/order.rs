//! The order in which many packed objects are read fastest.

use foldhash::{HashMap, HashMapExt};

use super::{PackPosition, Packs};
use crate::git::Oid;

/// Each object's turn when every family of deltas is read depth first, so that a base is read just before its deltas.
pub fn turns(packs: &Packs, ids: impl ExactSizeIterator<Item = Oid>) -> Vec<usize> {
    let mut forest = Forest { nodes: HashMap::with_capacity(2 * ids.len()), links: vec![DeltaLinks::default()] };
    let mut recent = 0;
    let nodes: Vec<usize> =
        ids.map(|id| packs.position(id, &mut recent).map_or(ROOT, |at| forest.add(packs, at))).collect();
    let (mut turns, mut pending, mut turn) = (vec![0; forest.links.len()], vec![ROOT], 0);
    while let Some(node) = pending.pop() {
        (turns[node], turn) = (turn, turn + 1);
        let DeltaLinks { first_delta, next_sibling } = forest.links[node];
        pending.extend([next_sibling, first_delta].into_iter().filter(|next| *next != ROOT));
    }
    nodes.into_iter().map(|node| turns[node]).collect()
}

/// Objects under their bases. Whole objects stand under [`ROOT`], which also serves as "none".
struct Forest {
    nodes: HashMap<PackPosition, usize>,
    links: Vec<DeltaLinks>,
}

const ROOT: usize = 0;

#[derive(Clone, Copy, Default)]
struct DeltaLinks {
    first_delta: usize,
    next_sibling: usize,
}

impl Forest {
    /// Adds an object and those of its bases that are new, and gives its node.
    fn add(&mut self, packs: &Packs, start: PackPosition) -> usize {
        let (first_new, mut next) = (self.links.len(), Some(start));
        let mut base = loop {
            let Some(position) = next else { break ROOT };
            match *self.nodes.entry(position).or_insert(self.links.len()) {
                known if known < first_new => break known,
                // In a damaged pack, deltas may rest on each other.
                repeated if repeated < self.links.len() => break ROOT,
                _ => self.links.push(DeltaLinks::default()),
            }
            next = packs.base_of(position);
        };
        for node in (first_new..self.links.len()).rev() {
            self.links[node].next_sibling = std::mem::replace(&mut self.links[base].first_delta, node);
            base = node;
        }
        base
    }
}
