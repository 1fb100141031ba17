//! Which sides of a merge have a say in something, and what it was where they forked.

use crate::engine::plan::{Base, MergePlan};
use crate::error::Result;
use crate::git::Oid;

/// Something at each merge base. Criss-cross merges have several bases, which may disagree.
pub struct Fork<V> {
    pub values: Vec<V>,
    below: Option<Box<Fork<V>>>,
    landed: Option<Box<Landed<V>>>,
}

/// The same at the commits that stand in for a base that has not landed.
struct Landed<V> {
    fork: Fork<V>,
    /// At each binding side, and where that last met the board branch.
    sides: Vec<(V, V)>,
}

impl<V: Default> Fork<V> {
    /// Unrelated histories fork from nothing, which is `V::default()`.
    pub fn at(base: &Base, value: &dyn Fn(Oid) -> Result<V>) -> Result<Self> {
        let mut values: Vec<V> = base.trees.iter().map(|tree| value(*tree)).collect::<Result<_>>()?;
        values.extend(base.trees.is_empty().then(V::default));
        let below = base.below.as_ref().map(|below| Self::at(below, value).map(Box::new)).transpose()?;
        let landed = base
            .landed
            .as_ref()
            .map(|landed| Landed::new(Self::at(&landed.base, value)?, &landed.sides, &|tree| value(*tree)));
        Ok(Self { values, below, landed: landed.transpose()? })
    }
}

impl<V> Landed<V> {
    fn new<U>(fork: Fork<V>, sides: &[(U, U)], convert: &dyn Fn(&U) -> Result<V>) -> Result<Box<Self>> {
        let sides = sides.iter().map(|(side, met)| Ok((convert(side)?, convert(met)?))).collect::<Result<_>>()?;
        Ok(Box::new(Self { fork, sides }))
    }
}

impl<V> Fork<V> {
    pub fn of(value: V) -> Self {
        Self { values: vec![value], below: None, landed: None }
    }

    /// Goes by the merge base, even if it has not landed.
    pub fn trust_base(&mut self) {
        self.landed = None;
    }

    /// One aspect of the value that the sides have changed. `None` if it is disputed: then every side has changed it.
    pub fn aspect<'a, T: PartialEq>(&'a self, of: &dyn Fn(&'a V) -> T) -> Option<T> {
        let forked = self.among_bases(of)?;
        let Some(landed) = &self.landed else { return Some(forked) };
        // What the board branch changed binds, even if a base that has not landed made the same change.
        let shared = landed.fork.among_bases(of);
        let is_copy = landed.sides.iter().any(|(side, met)| of(side) == forked && Some(of(met)) != shared);
        if is_copy { shared.filter(|shared| *shared != forked) } else { Some(forked) }
    }

    fn among_bases<'a, T: PartialEq>(&'a self, of: &dyn Fn(&'a V) -> T) -> Option<T> {
        let mut aspects: Vec<T> = self.values.iter().map(of).collect();
        aspects.dedup();
        if aspects.len() > 1 {
            let older = self.below.as_ref()?.among_bases(of)?;
            aspects.retain(|aspect| *aspect != older);
            aspects.dedup();
        }
        aspects.pop().filter(|_| aspects.is_empty())
    }

    pub fn try_map<W>(&self, convert: &dyn Fn(&V) -> Result<W>) -> Result<Fork<W>> {
        let below = self.below.as_ref().map(|below| below.try_map(convert).map(Box::new)).transpose()?;
        let landed =
            self.landed.as_ref().map(|landed| Landed::new(landed.fork.try_map(convert)?, &landed.sides, convert));
        Ok(Fork { values: self.values.iter().map(convert).collect::<Result<_>>()?, below, landed: landed.transpose()? })
    }
}

pub struct Side<V> {
    /// Its place among the merge's parents.
    pub parent: usize,
    pub binding: bool,
    pub value: V,
}

pub struct Contest<V> {
    pub sides: Vec<Side<V>>,
    pub fork: Fork<V>,
}

impl<V: PartialEq + Default + Clone> Contest<V> {
    /// The parents that have a say in a value of which the merge has `merged`.
    pub fn among(merge: &MergePlan, merged: &V, value: &dyn Fn(Oid) -> Result<V>) -> Result<Self> {
        let values: Vec<V> = merge.parents.iter().map(|parent| value(parent.tree)).collect::<Result<_>>()?;
        let chosen = if values.len() == 2 { vec![0, 1] } else { octopus_sides(merge, &values, merged, value)? };
        let base = if let [a, b] = chosen[..] { merge.base(a, b) } else { merge.common_base() };
        let all = || 0..values.len();
        // An octopus may bring one value by several parents; it binds if any of them does.
        let binds = |side: usize| match values.len() {
            2 => merge.is_binding(side),
            _ => all().any(|twin| {
                values[twin] == values[side]
                    && all().any(|other| values[other] != values[side] && merge.binds[twin][other])
            }),
        };
        let fork = Fork::at(base, value)?;
        // Of several sides that bind, one whose landed commits changed this value outranks one whose did not.
        let shared = fork.landed.as_ref().map_or(&fork, |landed| &landed.fork).among_bases(&|value| value);
        let mut has_landed_change = vec![false; values.len()];
        for (side, trees) in merge.landed_parts.iter().enumerate() {
            for tree in trees {
                has_landed_change[side] |= Some(&value(*tree)?) != shared;
            }
        }
        let ranks = |side: usize| all().any(|twin| values[twin] == values[side] && has_landed_change[twin]);
        let is_ranked = chosen.iter().any(|side| binds(*side) && ranks(*side));
        let side = |side: &usize| Side {
            parent: *side,
            binding: binds(*side) && (ranks(*side) || !is_ranked),
            value: values[*side].clone(),
        };
        Ok(Self { sides: chosen.iter().map(side).collect(), fork })
    }

    pub fn changed(&self) -> impl Iterator<Item = &Side<V>> + Clone {
        let forked = self.fork.aspect(&|value| value);
        self.sides.iter().filter(move |side| Some(&side.value) != forked)
    }

    /// Whether the merge has the value of every side that changed it, and so needs no more judging.
    pub fn is_taken_as_is(&self, merged: &V) -> bool {
        self.changed().all(|side| side.value == *merged) && self.sides.iter().any(|side| side.value == *merged)
    }
}

/// Sets aside each parent whose value another parent has moved on from, and keeps at least two.
fn octopus_sides<V: PartialEq + Default>(
    merge: &MergePlan,
    values: &[V],
    merged: &V,
    value: &dyn Fn(Oid) -> Result<V>,
) -> Result<Vec<usize>> {
    let mut chosen: Vec<usize> = Vec::new();
    for side in 0..values.len() {
        let mut is_overtaken = chosen.iter().any(|twin| values[*twin] == values[side]);
        for other in (0..values.len()).filter(|other| values[*other] != values[side]) {
            is_overtaken =
                is_overtaken || Fork::at(merge.base(side, other), value)?.aspect(&|value| value) == Some(&values[side]);
        }
        chosen.extend((!is_overtaken).then_some(side));
    }
    match chosen[..] {
        [] => Ok((0..values.len()).collect()),
        [only] => {
            let rank =
                |other: &usize| (values[*other] != values[only], values[*other] == *merged, merge.binds[only][*other]);
            Ok([only].into_iter().chain((0..values.len()).filter(|other| *other != only).max_by_key(rank)).collect())
        }
        _ => Ok(chosen),
    }
}
