//! Settings and configuration in a merge.

use std::collections::BTreeSet;

use super::three_way::{Side, ThreeWay};
use crate::base::error::Result;
use crate::boards::Policy;
use crate::git::Oid;
use crate::judge::plan::MergePlan;

pub enum PolicyMerge {
    /// The merge has every side's changes.
    Whole,
    /// It leaves out all the changes of a side that does not bind.
    Dropped,
    /// It makes a change of its own. This is what it should have had.
    Differs(Policy),
}

impl PolicyMerge {
    pub fn of(merge: &MergePlan, merged: &Policy, policy: &dyn Fn(Oid) -> Result<Policy>) -> Result<Self> {
        let three_way = ThreeWay::among(merge, merged, policy)?;
        let (binding, free): (Vec<&Side<Policy>>, Vec<&Side<Policy>>) =
            three_way.sides.iter().partition(|side| side.binding);
        let keeping = |kept: &[&Side<Policy>]| combine(&three_way, &[&binding[..], kept].concat());
        let expected = keeping(&free);
        if *merged == expected || *merged == keeping(&free.iter().rev().copied().collect::<Vec<_>>()) {
            return Ok(Self::Whole);
        }
        // A side's change is dropped whole or not at all. Keeping half, such as the removal of one maintainer without
        // the addition of the next, is the merge's own change.
        let drops = *merged == keeping(&[]) || free.iter().any(|kept| *merged == keeping(&[kept]));
        Ok(if drops { Self::Dropped } else { Self::Differs(expected) })
    }
}

/// The fork's policy with the changes of `sides`, the first of which wins a conflict.
fn combine(three_way: &ThreeWay<Policy>, sides: &[&Side<Policy>]) -> Policy {
    let every = three_way.sides.iter().map(|side| &side.value).chain(&three_way.fork.values);
    let names: BTreeSet<&String> = every.flat_map(Policy::keys).collect();
    let value = |name: &String| {
        let forked = three_way.fork.aspect(&|policy| policy.get(name));
        let changed = sides.iter().map(|side| side.value.get(name)).find(|value| Some(*value) != forked);
        changed.or(forked).flatten().cloned()
    };
    names.into_iter().filter_map(|name| Some((name.clone(), value(name)?))).collect()
}
