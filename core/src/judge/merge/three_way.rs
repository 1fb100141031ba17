//! The three-way comparison of one value in a merge: its fork, the sides that matter to it, and which of them bind.

use super::fork::Fork;
use crate::base::error::Result;
use crate::git::Oid;
use crate::judge::plan::MergePlan;

pub struct Side<V> {
    /// Its place among the merge's parents.
    pub parent: usize,
    pub binding: bool,
    pub value: V,
}

pub struct ThreeWay<V> {
    pub sides: Vec<Side<V>>,
    pub fork: Fork<V>,
}

impl<V: PartialEq + Default + Clone> ThreeWay<V> {
    /// Compares the value that `value` reads from a tree. `merged` is the merge's own.
    pub fn among(merge: &MergePlan, merged: &V, value: &dyn Fn(Oid) -> Result<V>) -> Result<Self> {
        let values: Vec<V> = merge.parents.iter().map(|parent| value(parent.tree)).collect::<Result<_>>()?;
        let chosen = if values.len() == 2 { vec![0, 1] } else { octopus_sides(merge, &values, merged, value)? };
        // An octopus may bring one value by several parents.
        let contenders: Vec<usize> =
            (0..values.len()).filter(|parent| chosen.iter().any(|side| values[*side] == values[*parent])).collect();
        let mut pairs = Vec::new();
        for (at, a) in contenders.iter().enumerate().filter(|_| contenders.len() > 2) {
            for b in contenders[..at].iter().filter(|b| values[**b] != values[*a]) {
                pairs.push((Fork::at(merge.base(*a, *b), value)?, [values[*a].clone(), values[*b].clone()]));
            }
        }
        let base = if let [a, b] = chosen[..] { merge.base(a, b) } else { merge.common_base() };
        let fork = Fork::at(base, value)?.with_pairs(pairs);

        let mut binding: Vec<usize> = contenders.clone();
        binding.retain(|parent| binds_among(merge, &values, &contenders, *parent));
        // Of several parents that bind, one whose landed commits changed this value outranks one whose did not.
        let mut ranking = Vec::new();
        for parent in &binding {
            for tree in merge.landed_parts.get(*parent).into_iter().flatten() {
                ranking.extend((Some(&value(*tree)?) != fork.landed_value()).then_some(*parent));
            }
        }
        let binding = if ranking.is_empty() { binding } else { ranking };
        let side = |side: &usize| {
            let is_same =
                |parent: &usize| if values.len() == 2 { parent == side } else { values[*parent] == values[*side] };
            Side { parent: *side, binding: binding.iter().any(is_same), value: values[*side].clone() }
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

/// Whether `parent` binds. In an octopus it does not if a parent with another value has all its landed commits and
/// more.
fn binds_among<V: PartialEq>(merge: &MergePlan, values: &[V], contenders: &[usize], parent: usize) -> bool {
    let all_agree = values.iter().all(|value| *value == values[parent]);
    let differs = |other: &usize| all_agree || values[*other] != values[parent];
    let is_outdone = |other: &usize| merge.binds[*other][parent] && !merge.binds[parent][*other];
    (0..values.len()).filter(differs).any(|other| merge.binds[parent][other])
        && !contenders.iter().copied().filter(differs).any(|other| is_outdone(&other))
}

/// The parents of an octopus that matter, and at least two. A parent does not if another one started from its value and
/// changed it.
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
