//! Saying in each item's log what a repair did, with the step that the log needs for that.

use crate::act::notes::RepairNote;
use crate::act::{Draft, Landed};
use crate::base::error::Result;
use crate::base::words::{clip, shell};
use crate::boards::{Acting, View};
use crate::document::Time;
use crate::document::edit::escape;
use crate::git::{Oid, join};
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::fault::Fault;
use crate::model::item::{Item, State};
use crate::snapshot::BoardAt;

pub struct RepairLine<'a> {
    pub text: &'a str,
    /// From the oldest.
    pub faults: &'a [&'a Fault],
    /// The items go back to how they were before the faults.
    pub restores: bool,
}

/// The edits that add `entry` to each item of its faults, as `draft` leaves them. An item that takes no note goes
/// without, because the commit's message says the same.
pub fn edits(
    landed: &Landed<'_>,
    draft: &Draft,
    entry: &RepairLine<'_>,
    notes: &mut Vec<RepairNote>,
) -> Result<Vec<FileEdit>> {
    let mut ids: Vec<&String> = entry.faults.iter().flat_map(|fault| &fault.items).collect();
    ids.sort();
    ids.dedup();
    let mut edits = Vec::new();
    let tree = landed.tree_after(landed.tip.tree, draft)?;
    for board in landed.reader.boards(tree) {
        let board = board?;
        let Some(config) = board.config()? else { continue };
        for item in ids.iter().filter_map(|id| board.item(id).transpose()) {
            let item = item?;
            let state = config.rules().state(&item);
            let Some(good) = good_state(landed, board, entry, &item.id)? else {
                edits.extend(setting_back(landed, tree, board, &item, entry)?);
                continue;
            };
            // Where the log tells who holds an item, a thief's entry stays the last word until another follows it.
            let robbed = good.worker().filter(|holder| state.worker() != Some(holder));
            let action = if robbed.is_some() { Action::Reclaim } else { Action::Note(Proof::default()) };
            edits.extend(step(landed, board, &item, &action, robbed, entry)?);
            if let Some(holder) = good.worker()
                && (robbed.is_some() || state.generation > good.generation)
            {
                notes.push(RepairNote::HoldsAgain { holder: clip(holder), id: shell(&item.id) });
            }
        }
    }
    Ok(edits)
}

/// Takes an item that a fault created to the board's first status, with no holder. `board` is in `tree`.
fn setting_back(
    landed: &Landed<'_>,
    tree: Oid,
    board: BoardAt<'_>,
    item: &Item,
    entry: &RepairLine<'_>,
) -> Result<Vec<FileEdit>> {
    let Some(config) = board.config()? else { return Ok(Vec::new()) };
    let action = match config.rules().columns().into_iter().next() {
        Some(first) if config.rules().state(item).status != first => {
            Action::Move { to: first, proof: Proof::default(), superseded_by: None }
        }
        _ => Action::Note(Proof::default()),
    };
    let mut edits = step(landed, board, item, &action, None, entry)?;
    // On some formats a move keeps the holder.
    let board = landed.reader.board(board.id, landed.tree_with(tree, &edits)?)?;
    if let Some(moved) = board.item(&item.id)?.filter(|moved| config.rules().state(moved).claim.is_some()) {
        edits.extend(step(landed, board, &moved, &Action::Release, None, entry)?);
    }
    Ok(edits)
}

/// The format's edits for `action`, made as `holder` or else as the maintainer.
fn step(
    landed: &Landed<'_>,
    board: BoardAt<'_>,
    item: &Item,
    action: &Action,
    holder: Option<&str>,
    entry: &RepairLine<'_>,
) -> Result<Vec<FileEdit>> {
    let Some(config) = board.config()? else { return Ok(Vec::new()) };
    let now = landed.guard.now;
    let proposal = landed.with_author(|author| {
        Ok(config.rules().act(&Acting {
            action,
            item: Some(item),
            board: &board,
            bytes: &|path| landed.bytes(board.tree, path),
            handle: &escape::one_line(holder.unwrap_or(author.label())),
            author,
            branch: None,
            whole_id: &|typed| typed.to_owned(),
            former_paths: &|| Ok(Vec::new()),
            records: &[],
            verified: None,
            remark: Some(entry.text),
            now: Time::from_timestamp(now.timestamp(), 0).unwrap_or(now),
            claim_id: &format!("c-{:08x}", fastrand::u32(..)),
        }))
    })?;
    let Ok(Proposal::Edits { edits, .. }) = proposal else { return Ok(Vec::new()) };
    Ok(edits.into_iter().map(|edit| FileEdit { path: join(board.format().root(), &edit.path), ..edit }).collect())
}

/// The item's state before its first fault, if that is being restored. `None` if that fault created it.
fn good_state(landed: &Landed<'_>, board: BoardAt<'_>, entry: &RepairLine<'_>, id: &String) -> Result<Option<State>> {
    let Some(first) = entry.faults.iter().find(|fault| entry.restores && fault.items.contains(id)) else {
        return Ok(Some(State::default()));
    };
    let before = landed.reader.board(board.id, landed.guard.tip(first.good)?.tree)?;
    if before.find(id)?.is_empty() {
        return Ok(None);
    }
    Ok(Some(before.claim_on(id)?.map(|seen| seen.state).unwrap_or_default()))
}
