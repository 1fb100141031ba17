//! An item that several sides changed: the version that they add up to, and how the merge departs from it.

use std::sync::Arc;

use super::checklists::dropped_criterion;
use super::expected::PartMerger;
use super::fork::Fork;
use super::half_steps::half_steps;
use super::item_versions::ItemVersions;
use super::own_edit::check_own_edit;
use super::squashes::Squashes;
use super::state::{Settlement, StateSide, States};
use super::three_way::Side;
use super::undoing::{dropped, insist_on_landed, rewound};
use crate::base::error::Result;
use crate::boards::{Group, View};
use crate::judge::commit::item::ItemJudge;
use crate::judge::plan::MergePlan;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;

pub fn check_combined(
    items: &ItemJudge<'_>,
    merge: &MergePlan,
    versions: &ItemVersions,
    mut sides: Vec<Side<Arc<Item>>>,
    merged: &Item,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let board = items.board;
    let states = side_states(items, merge, versions, &mut sides, merged)?;
    let sides = &sides[..];
    let (sources, drops, reverts) = match states.settle(&board.state(merged))? {
        Settlement::From { sources, drops, reverts } => (Some(sources), drops, reverts),
        Settlement::Unmoved { drops } => (None, drops, false),
        Settlement::Lost { winner, loser } => {
            let loss = states.describe_loss(winner, loser, items.context.scope.branch_label());
            let key = merged.fields.iter().map(|(key, _)| key).find(|key| board.group(key) == Group::Claim);
            out.push(
                merged
                    .at(key.unwrap_or_default(), loss.rule, loss.message, loss.help)
                    .remedy(Remedy::TakeFrom(states.sides[winner].commit)),
            );
            return Ok(());
        }
    };
    let mut expected = PartMerger { board, sides, fork: &versions.fork, merged }.expected(sources)?;
    // In a format that replays its log, the merge may take one side's state further by the other side's entries, as
    // after a squash. Those entries then count as new, so that they are replayed.
    let own = board.state(merged);
    let goes_on = |side: &usize| {
        let theirs = &states.sides[*side].state;
        theirs.status != own.status || theirs.claim.is_some() != own.claim.is_some()
    };
    let mut free = states.sides.iter().filter(|side| !side.binding).peekable();
    let drops = drops && (free.peek().is_none() || free.any(|side| side.state != own));
    if let Some(side) =
        sources.map(|sources| sources.status).filter(|_| board.capabilities().replays_log()).filter(goes_on)
    {
        expected.keep_entries_of(&sides[side].value);
    }
    let start = out.len();
    let ours = versions.binding_change().is_some();
    out.extend(expected.lost_entries.into_iter().map(|fault| if ours { fault.remedy(Remedy::Undo) } else { fault }));
    check_own_edit(
        items,
        Some(&expected.item),
        sources.map(|sources| &states.sides[sources.claim].state),
        merged,
        out,
    )?;
    expected.undone.extend(reverts.then(|| "the status or claim".to_owned()));
    if !expected.undone.is_empty() {
        out[start..].iter_mut().for_each(insist_on_landed);
    }
    if !out[start..].iter().any(Finding::refuses) {
        out.extend(dropped_criterion(items, sides, &versions.fork, merged)?);
        out.extend(half_steps(items, sides, merged, drops && sources.is_none())?);
    }
    if !out[start..].iter().any(Finding::refuses) {
        expected.dropped.extend(drops.then(|| "the status or claim".to_owned()));
        expected.dropped.extend(
            (!versions.is_new && versions.versions().len() < versions.sides.len()).then(|| "the removal".to_owned()),
        );
        out.extend((!expected.undone.is_empty()).then(|| rewound(items, &merged.path, &merged.id, &expected.undone)));
        out.extend((!expected.dropped.is_empty()).then(|| dropped(merged, &expected.dropped)));
    }
    Ok(())
}

/// The states to compare. It reorders `sides` so that the sides which have those states come first.
fn side_states<'s>(
    items: &'s ItemJudge<'s>,
    merge: &MergePlan,
    versions: &ItemVersions,
    sides: &mut [Side<Arc<Item>>],
    merged: &'s Item,
) -> Result<States<'s>> {
    let (board, after) = (items.board, items.after);
    let state = |item: Option<&Item>| item.map(|item| board.state(item));
    let (mut fork, mut contesting) = (versions.fork.try_map(&|item| Ok(state(item.as_deref())))?, sides.len());
    let is_unmoved = |side: &Side<Arc<Item>>| fork.aspect(&|forked| forked) == Some(&state(Some(&side.value)));
    // If only two sides of an octopus changed the state, compare them with their own merge base.
    if sides.len() > 2 && sides.iter().filter(|side| !is_unmoved(side)).count() == 2 {
        sides.sort_by_key(is_unmoved);
        let state_in = |tree| Ok(state(after.reader.board(after.id, tree)?.item(&merged.id)?.as_deref()));
        (fork, contesting) = (Fork::at(merge.base(sides[0].parent, sides[1].parent), &state_in)?, 2);
    }
    if let Some(overtaken) = (Squashes { items, merge }).overtaken_state(sides, merged)? {
        fork = Fork::of(Some(overtaken));
    }
    let state_side = |side: &Side<Arc<Item>>| StateSide {
        commit: merge.parents[side.parent].commit,
        binding: side.binding,
        state: board.state(&side.value),
    };
    Ok(States { board: after, id: &merged.id, sides: sides[..contesting].iter().map(state_side).collect(), fork })
}
