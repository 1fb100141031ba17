//! Steps that end a claim without its holder, beyond those that a running lease forbids.

use super::log::{ClaimEntry, LOG, Lease};
use super::{assignees, held, is_holder};
use crate::base::error::Result;
use crate::boards::generic::board::GenericBoard;
use crate::boards::leases::{ClaimPhase, Seizure};
use crate::boards::{Board, Stage, Step};
use crate::model::finding::Finding;
use crate::model::item::Item;

pub fn check(board: &GenericBoard, step: &Step<'_>) -> Result<Option<Finding>> {
    let Some(old) = step.old.filter(|_| step.has_maintainers()) else { return Ok(None) };
    match step.new {
        Some(new) => Ok(seizure(board, step, old, new)),
        None => removal(board, step, old),
    }
}

fn seizure(board: &GenericBoard, step: &Step<'_>, old: &Item, new: &Item) -> Option<Finding> {
    let (before, after) = (board.card(old), board.card(new));
    let (lease, phase) = match held(board, old) {
        Some(lease) => (lease.clone(), ClaimPhase::InProgress(Some(lease.until))),
        None => (handed_in(board, old)?, ClaimPhase::InReview),
    };
    let is_reassigned = phase == ClaimPhase::InReview && after.stage == Stage::InProgress && !names(board, new, &lease);
    let seizure = if after.superseded_by.is_some() && before.superseded_by.is_none() {
        Seizure::Supersede
    } else if phase == ClaimPhase::InReview && after.stage == Stage::Dropped {
        Seizure::Drop
    } else if after.stage <= Stage::Ready || is_reassigned {
        Seizure::Release
    } else {
        return None;
    };
    Some(new.pointing_at(&board.description.status_field, lease.custody().check(step, phase, seizure)?))
}

/// Objects if an item in review is deleted or archived. One commit may finish it and put it away, though.
fn removal(board: &GenericBoard, step: &Step<'_>, old: &Item) -> Result<Option<Finding>> {
    let objection =
        handed_in(board, old).and_then(|lease| lease.custody().check(step, ClaimPhase::InReview, Seizure::Drop));
    if objection.is_none() {
        return Ok(None);
    }
    let ids = board.description.ids;
    let left = step.after.indexed(&ids.index, &(ids.key)(&old.id))?;
    let is_kept = |item: &Item| match board.written_status(item) {
        _ if board.description.is_item(&item.path) => true,
        Some(status) => board.stage(status) == Stage::Done || board.stage_of(item) == Stage::Done,
        None => false,
    };
    Ok(objection.filter(|_| !left.iter().any(|item| is_kept(item))))
}

/// The last claim of an item in review, unless that was released or the item has gone to someone else since.
fn handed_in(board: &GenericBoard, item: &Item) -> Option<Lease> {
    if board.stage_of(item) != Stage::InReview {
        return None;
    }
    let mut events = item.log(LOG).iter().rev().filter_map(|entry| ClaimEntry::read(entry).ok());
    match events.find(|event| matches!(event, ClaimEntry::Claimed { .. } | ClaimEntry::Released { .. }))? {
        ClaimEntry::Claimed { lease, .. } if names(board, item, &lease) => Some(lease),
        _ => None,
    }
}

fn names(board: &GenericBoard, item: &Item, lease: &Lease) -> bool {
    board.claims.holder.is_none() || assignees(board, item).any(|handle| is_holder(handle, lease))
}
