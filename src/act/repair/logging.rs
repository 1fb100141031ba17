//! Saying in each item's log what a repair did.

use crate::act::notes::RepairNote;
use crate::act::{Draft, Landed};
use crate::base::error::Result;
use crate::base::words::{clip, shell};
use crate::boards::{Acting, View};
use crate::document::Time;
use crate::document::edit::escape;
use crate::git::join;
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::fault::Fault;
use crate::model::item::State;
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
    let (mut edits, now) = (Vec::new(), landed.guard.now);
    for board in landed.reader.boards(landed.tree_after(landed.tip.tree, draft)?) {
        let board = board?;
        let Some(config) = board.config()? else { continue };
        for item in ids.iter().filter_map(|id| board.item(id).transpose()) {
            let item = item?;
            let (state, good) = (config.rules().state(&item), good_state(landed, board, entry, &item.id)?);
            // Where the log tells who holds an item, a thief's entry stays the last word until another follows it.
            let robbed = good.worker().filter(|holder| state.worker() != Some(holder));
            let action = if robbed.is_some() { Action::Reclaim } else { Action::Note(Proof::default()) };
            let proposal = landed.with_author(|author| {
                Ok(config.rules().act(&Acting {
                    action: &action,
                    item: Some(&item),
                    board: &board,
                    bytes: &|path| landed.bytes(board.tree, path),
                    handle: &escape::one_line(robbed.unwrap_or(author.label())),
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
            if let Ok(Proposal::Edits { edits: own, .. }) = proposal {
                let root = board.format().root();
                edits.extend(own.into_iter().map(|edit| FileEdit { path: join(root, &edit.path), ..edit }));
            }
            if let Some(holder) = good.worker().filter(|_| robbed.is_some() || state.generation > good.generation) {
                let (holder, id) = (clip(holder), shell(&item.id));
                notes.push(RepairNote::HoldsAgain { holder: holder.to_string(), id: id.to_string() });
            }
        }
    }
    Ok(edits)
}

/// The item's state before its first fault, if that is being restored.
fn good_state(landed: &Landed<'_>, board: BoardAt<'_>, entry: &RepairLine<'_>, id: &String) -> Result<State> {
    let Some(first) = entry.faults.iter().find(|fault| entry.restores && fault.items.contains(id)) else {
        return Ok(State::default());
    };
    let before = landed.reader.board(board.id, landed.guard.tip(first.good)?.tree)?;
    Ok(before.claim_on(id)?.map(|seen| seen.state).unwrap_or_default())
}
