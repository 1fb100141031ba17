//! Whether a heartbeat is due, going by the last fetch.

use super::Target;
use crate::act::claims::{InHand, Memory, Workplace};
use crate::act::{Landed, Session};
use crate::base::error::Result;
use crate::document::Time;
use crate::snapshot::{ClaimAtCommit, Standing, find_item};

/// What to renew, if half a lease has passed: that of the item `id`, or else the one that ends first among this work
/// tree's claims. Failing that it is a claim in hand that is lost, so that its holder hears of it.
pub fn due_heartbeat(session: &Session, id: Option<&str>) -> Result<Option<Target>> {
    session.with_guard(|guard| {
        if id.is_none() && Memory::load(guard.repo)?.is_empty() {
            return Ok(None);
        }
        Landed::with(guard, |landed| match id {
            Some(id) => {
                let (board, item) = find_item(&landed.boards(None)?, id)?;
                let due = board.claim_on(&item.id)?.and_then(|item| end_of_due_lease(&item, guard.now));
                Ok(due.map(|_| Target::Named(id.to_owned())))
            }
            None => Workplace::with(landed, None, |place, memory| due_here(place, memory, guard.now)),
        })
    })
}

fn due_here(place: &Workplace<'_>, memory: &Memory<'_>, now: Time) -> Result<Option<Target>> {
    let claims = place.own_claims(memory, &|_| true)?;
    let live = claims.iter().filter(|held| held.fate.standing == Standing::Live);
    let due = live.filter_map(|held| Some((end_of_due_lease(&held.fate.item, now)?, held.id()))).min();
    let in_hand = match place.claim_in_hand(memory)? {
        InHand::Claim(held) if !held.is_guess => Some(held),
        _ => None,
    };
    Ok(match (due, in_hand) {
        (Some((_, id)), Some(held)) if held.id() == id => Some(Target::OwnClaim),
        (Some((_, id)), _) => Some(Target::Named(id.to_owned())),
        (None, Some(held)) if held.fate.standing.is_lost() => Some(Target::OwnClaim),
        (None, _) => None,
    })
}

fn end_of_due_lease(item: &ClaimAtCommit, now: Time) -> Option<Time> {
    let is_due = item.board_config.rules().capabilities().has_heartbeats && item.state.is_half_spent(now);
    if is_due { item.state.claim.as_ref()?.expires } else { None }
}
