//! Steps that end a claim without its holder, beyond those that a running lease forbids.

use super::log::{ClaimEntry, LOG, Lease};
use super::{assignees, held, is_holder};
use crate::boards::generic::board::GenericBoard;
use crate::boards::leases::{ClaimPhase, Seizure};
use crate::boards::{Board, Stage, Step};
use crate::model::finding::Finding;
use crate::model::item::Item;

pub fn check(board: &GenericBoard, step: &Step<'_>) -> Option<Finding> {
    if !step.has_maintainers() {
        return None;
    }
    let (old, new) = step.old.zip(step.new)?;
    let (before, after) = (board.card(old), board.card(new));
    let (lease, phase) = match held(board, old) {
        Some(lease) => (lease.clone(), ClaimPhase::InProgress(Some(lease.until))),
        None if before.stage == Stage::InReview => (handed_in(board, old)?, ClaimPhase::InReview),
        None => return None,
    };
    let is_reassigned = phase == ClaimPhase::InReview && after.stage == Stage::InProgress && !names(board, new, &lease);
    let seizure = if after.superseded_by.is_some() && before.superseded_by.is_none() {
        Seizure::Supersede
    } else if after.stage <= Stage::Ready || is_reassigned {
        Seizure::Release
    } else {
        return None;
    };
    Some(new.pointing_at(&board.description.status_field, lease.custody().check(step, phase, seizure)?))
}

/// The item's last claim, unless that was released or the item has gone to someone else since.
fn handed_in(board: &GenericBoard, item: &Item) -> Option<Lease> {
    let mut events = item.log(LOG).iter().rev().filter_map(|entry| ClaimEntry::read(entry).ok());
    match events.find(|event| matches!(event, ClaimEntry::Claimed { .. } | ClaimEntry::Released { .. }))? {
        ClaimEntry::Claimed { lease, .. } if names(board, item, &lease) => Some(lease),
        _ => None,
    }
}

fn names(board: &GenericBoard, item: &Item, lease: &Lease) -> bool {
    board.claims.holder.is_none() || assignees(board, item).any(|handle| is_holder(handle, lease))
}
