//! Where each commit of a range forked from the history below the range, which is usually the board branch.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::base::error::Result;
use crate::git::{Graph, Oid, OidMap};

/// The graph must have the range's commits ranked, and they must be added parents first.
#[derive(Default)]
pub struct ForkPoints {
    /// The board branch's tip, if that is what lies below the range.
    landed: Option<Oid>,
    /// For each commit of the range, the newest commits below the range that it contains.
    points: OidMap<Vec<Oid>>,
    /// Many merges compare the same fork points, which may lie far apart.
    compared: HashMap<[Vec<Oid>; 2], Kinship>,
    joined: HashMap<Vec<Oid>, Vec<Oid>>,
}

/// How two commits are related.
#[derive(Clone)]
pub struct Kinship {
    /// For each of the two: it contains commits of the board branch that the other lacks.
    pub binds: [bool; 2],
    /// Their merge bases, sorted.
    pub bases: Vec<Oid>,
}

impl ForkPoints {
    pub fn new(landed: Option<Oid>) -> Self {
        Self { landed, ..Self::default() }
    }

    /// Records and gives the fork points of `commit`. `None` if it contains the board branch's tip, or there is none.
    pub fn add(&mut self, graph: &mut Graph<'_>, commit: Oid, parents: &[Oid]) -> Result<Option<Vec<Oid>>> {
        let mut points: Vec<Oid> = parents.iter().flat_map(|parent| self.of(*parent)).collect();
        if let Some(tip) = self.landed.filter(|tip| points.contains(tip)) {
            points = vec![tip];
        } else if parents.len() > 1 {
            points = match self.joined.entry(points) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(place) => {
                    let newest = graph.independent(place.key().clone())?;
                    place.insert(newest).clone()
                }
            };
        }
        let is_behind = self.landed.is_some_and(|tip| !points.contains(&tip));
        let behind = is_behind.then(|| points.clone());
        self.points.insert(commit, points);
        Ok(behind)
    }

    /// A commit below the range is its own fork point.
    pub fn of(&self, commit: Oid) -> Vec<Oid> {
        self.points.get(&commit).cloned().unwrap_or_else(|| vec![commit])
    }

    pub fn is_landed(&self, commit: &Oid) -> bool {
        self.landed.is_some() && !self.points.contains_key(commit)
    }

    /// A common ancestor lies either in the range, where ranks find it quickly, or below both commits' fork points.
    pub fn compare(&mut self, graph: &mut Graph<'_>, a: Oid, b: Oid) -> Result<Kinship> {
        let below = self.compare_points(graph, [self.of(a), self.of(b)])?;
        let mut bases = graph.ranked_bases(a, b);
        let covered: Vec<Oid> = bases.iter().flat_map(|base| self.of(*base)).collect();
        for base in below.bases.iter().filter(|base| !covered.contains(base)) {
            if covered.is_empty() || !graph.reaches(&covered, *base)? {
                bases.push(*base);
            }
        }
        bases.sort();
        Ok(Kinship { bases, ..below })
    }

    fn compare_points(&mut self, graph: &mut Graph<'_>, points: [Vec<Oid>; 2]) -> Result<Kinship> {
        let [a, b] = &points;
        if a == b {
            return Ok(Kinship { binds: [false; 2], bases: a.clone() });
        }
        if let Some(known) = self.compared.get(&points) {
            return Ok(known.clone());
        }
        let split = graph.split(a, b)?;

        let binds = [split.ours, split.theirs].map(|own| self.landed.is_some() && !own.is_empty());
        Ok(self.compared.entry(points).or_insert(Kinship { binds, bases: split.bases }).clone())
    }
}
