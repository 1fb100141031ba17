//! Settings and configuration in a merge.

use std::collections::BTreeSet;

use super::contest::{Contest, Side};
use crate::boards::Facts;
use crate::engine::plan::MergePlan;
use crate::error::Result;
use crate::git::Oid;

pub enum FactsMerge {
    /// The merge has every side's changes.
    Whole,
    /// It leaves out, whole, those of a side that does not bind.
    Dropped,
    /// It changes the rules by itself, from these.
    Differs(Facts),
}

impl FactsMerge {
    pub fn of(merge: &MergePlan, merged: &Facts, facts: &dyn Fn(Oid) -> Result<Facts>) -> Result<Self> {
        let contest = Contest::among(merge, merged, facts)?;
        let (binding, free): (Vec<&Side<Facts>>, Vec<&Side<Facts>>) =
            contest.sides.iter().partition(|side| side.binding);
        let keeping = |kept: &[&Side<Facts>]| combine(&contest, &[&binding[..], kept].concat());
        let expected = keeping(&free);
        if *merged == expected || *merged == keeping(&free.iter().rev().copied().collect::<Vec<_>>()) {
            return Ok(Self::Whole);
        }
        // Half of a change, such as the removal of one maintainer without the addition of the next, is nobody's.
        let drops = *merged == keeping(&[]) || free.iter().any(|kept| *merged == keeping(&[kept]));
        Ok(if drops { Self::Dropped } else { Self::Differs(expected) })
    }
}

/// The fork's facts with the changes of `sides`, the first of which wins a conflict.
fn combine(contest: &Contest<Facts>, sides: &[&Side<Facts>]) -> Facts {
    let every = contest.sides.iter().map(|side| &side.value).chain(&contest.fork.values);
    let names: BTreeSet<&String> = every.flat_map(Facts::keys).collect();
    let value = |name: &String| {
        let forked = contest.fork.aspect(&|facts| facts.get(name));
        let changed = sides.iter().map(|side| side.value.get(name)).find(|value| Some(*value) != forked);
        changed.or(forked).flatten().cloned()
    };
    names.into_iter().filter_map(|name| Some((name.clone(), value(name)?))).collect()
}
