//! Whether this work tree ever held an item, and since when.

use std::time::{Duration, SystemTime};

use super::Handover;
use super::claim::{ClaimStart, OldClaim, Tenure};
use crate::act::Landed;
use crate::act::claims::{InHand, Memory, OwnClaim, Workplace, adoptable};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::git::{Commit, Oid};
use crate::snapshot::{ClaimAtCommit, ItemHistory};

/// How many of an item's earlier claims are looked at.
const GENERATIONS_SEARCHED: usize = 32;

/// The claim on `item` that is over. It is an error if the user holds the item.
pub fn old_claim<'a>(landed: &'a Landed<'a>, item: &'a ClaimAtCommit, handover: &Handover) -> Result<OldClaim<'a>> {
    Workplace::with(landed, handover.handle.as_deref(), |place, memory| {
        let held = place.claim_on(memory, &item.id)?;
        let latest = memory.latest().filter(|latest| latest.line.item == item.id);
        let current = match &held {
            Some(held) if held.fate.standing.is_held() => Some(held.line()),
            None if latest.is_none() => {
                adoptable(landed, place, memory, &item.id, handover.board.as_deref()).ok().map(|own| own.line)
            }
            _ => None,
        };
        if item.is_open() && current.is_some_and(|line| item.is_under(&line)) {
            return Err(still_held(&item.id));
        }
        let own = held.as_ref().map(|held| &held.own).or(latest);
        let start = start_of(landed, place, memory, item, own)?;
        let tenure = match place.claim_in_hand(memory)? {
            _ if own.is_none() && start.is_none() => Tenure::Never,
            InHand::Claim(held) if held.id() == item.id => Tenure::InHand,
            InHand::Nothing if latest.is_some() || memory.latest().is_none() => Tenure::InHand,
            _ => Tenure::Past,
        };
        Ok(OldClaim { landed, item, line: own.map(|own| own.line.clone()), tenure, start: start.unwrap_or_default() })
    })
}

/// As this clone remembers it, else as the history tells. `None` if neither knows of a claim by the user.
pub fn start_of(
    landed: &Landed<'_>,
    place: &Workplace<'_>,
    memory: &Memory<'_>,
    item: &ClaimAtCommit,
    own: Option<&OwnClaim>,
) -> Result<Option<ClaimStart>> {
    if let Some(origin) = own.and_then(|own| own.origin.as_ref()) {
        let start = ClaimStart { date: Some(origin.time), clock: Some(origin.real_time), ..ClaimStart::default() };
        return Ok(Some(start.with_head(landed, origin.head())));
    }
    let agent = place.agent(memory)?;
    // A claim that lost its race is only in HEAD. A shallow clone's history may end before the answer does.
    let mut tips = [landed.tip.commit].into_iter().chain(place.repo.find_ref("HEAD")?);
    let claiming = tips.find_map(|tip| last_claim(place, agent.as_deref(), &item.id, tip).ok().flatten());
    Ok(claiming.map(|commit| {
        let since = Duration::from_secs(commit.author_date.try_into().unwrap_or(0));
        ClaimStart {
            date: Some(commit.author_date),
            clock: SystemTime::UNIX_EPOCH.checked_add(since),
            ..ClaimStart::default()
        }
    }))
}

/// The commit below `tip` in which the user last claimed the item `id`.
fn last_claim(place: &Workplace<'_>, agent: Option<&str>, id: &str, tip: Oid) -> Result<Option<Commit>> {
    let reader = place.history.reader;
    let actor = place.actor(agent);
    for board in reader.boards(reader.objects.commit(tip)?.tree) {
        let board = board?;
        let Some(seen) = board.claim_on(id)? else { continue };
        let history = ItemHistory::of(board, id);
        let mut end = tip;
        for generation in (1..=seen.state.generation).rev().take(GENERATIONS_SEARCHED) {
            end = history.last_under(end, generation)?.unwrap_or(end);
            let Some((claiming, state)) = history.under_generation(end, generation)?.pop() else { continue };
            let claiming = reader.objects.commit(claiming)?;
            let is_named = state.claim.is_some_and(|claim| actor.is(&claim.holder));
            if is_named || agent.is_none() && claiming.author == place.repo.author() {
                return Ok(Some(claiming));
            }
        }
    }
    Ok(None)
}

fn still_held(id: &str) -> Error {
    let word = shell(id);
    Error::usage(format!("you hold {id} now, so there is nobody to hand its work to")).hint(format!(
        "adopt the work instead: `kanban-guard adopt {word}` stamps new commits with the claim, \
         and `kanban-guard adopt {word} --from BRANCH` brings in a branch.\n\
         To give the item up with its work, run `kanban-guard release {word}` first."
    ))
}
