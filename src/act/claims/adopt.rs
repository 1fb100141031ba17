//! `adopt ID`: the holder says that the work here belongs to the item's current claim.

use super::{Memory, OwnClaim, Workplace};
use crate::act::Landed;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::git::{Oid, Tip};
use crate::snapshot::{BoardAt, ClaimAtCommit, boards_meant, find_item};

/// Has this work tree and its branch stamp the current claim on the item `typed`.
pub fn adopt(landed: &Landed<'_>, typed: &str, board: Option<&str>) -> Result<OwnClaim> {
    Workplace::with(landed, None, |place, memory| {
        let claim = adoptable(landed, place, memory, typed, board)?;
        let is_elsewhere = |other: &OwnClaim| other.line.item != claim.line.item;
        // The work tree's latest claim stays, for the next new branch, if this branch has the adopted one's work.
        let has_its_work = place.of_topic(memory)?.is_some_and(|held| !is_elsewhere(&held.own));
        if !(has_its_work && memory.of_work_tree().is_some_and(is_elsewhere)) {
            memory.remember(claim.clone())?;
        }
        if let Some(branch) = &place.topic {
            memory.keep_on(branch, claim.clone());
        }
        memory.leave_crossroads();
        memory.save()?;
        Ok(claim)
    })
}

/// The item's current claim, if whoever asks is its holder.
pub fn adoptable(
    landed: &Landed<'_>,
    place: &Workplace<'_>,
    memory: &Memory<'_>,
    typed: &str,
    only: Option<&str>,
) -> Result<OwnClaim> {
    let (board, item, tip) = current(landed, typed, only)?;
    let line = item.state.line(&item.id);
    if let Some(held) = place.claim_on(memory, &item.id)?.filter(|held| held.fate.standing.is_held()) {
        return Ok(OwnClaim { line: held.line(), ..held.own });
    }
    if !item.is_open() || line.generation == 0 {
        return Err(Error::usage(format!("{} has no claim in progress or in review to adopt", item.id))
            .hint(format!("take it first, with `kanban-guard claim {}`.", shell(&item.id))));
    }
    let agent = place.agent(memory)?;
    let actor = place.actor(agent.as_deref());
    let claiming = place.history.claiming_commit(board.id, tip, &line)?;
    let claimed = place.history.holder_at(board.id, claiming.id, &line)?;
    let holder = item.state.claim.clone().map(|claim| claim.holder).or(claimed).unwrap_or_default();
    let is_shared_identity = actor.handle.is_none() && claiming.author == place.repo.author();
    if actor.is(&holder) || is_shared_identity {
        return Ok(OwnClaim { line, holder, is_agent: agent.is_some(), origin: None });
    }
    Err(Error::usage(format!("you do not hold {}: {}", item.id, item.state.whereabouts())).hint(format!(
        "once its lease has run out, `kanban-guard reclaim {}` takes it over. If you are {}, say so with `--as`.",
        shell(&item.id),
        clip(&holder)
    )))
}

/// The item as the board branch has it, or HEAD if that has a newer claim, with the commit that has it.
fn current<'a>(landed: &Landed<'a>, typed: &str, only: Option<&str>) -> Result<(BoardAt<'a>, ClaimAtCommit, Oid)> {
    let at = |tip: Tip| {
        let (board, item) = find_item(&boards_meant(landed.reader, tip.tree, only)?, typed)?;
        let seen = board.claim_on(&item.id)?.ok_or_else(|| Error::usage(format!("{} cannot be read", item.id)))?;
        Ok((board, seen, tip.commit))
    };
    let head = landed.guard.repo.find_ref("HEAD")?.map(|head| landed.guard.tip(head)).transpose()?;
    match (at(landed.tip), head.map(at)) {
        (Ok(found), Some(Ok(own))) if own.1.state.generation <= found.1.state.generation => Ok(found),
        (_, Some(Ok(own))) => Ok(own),
        (found, _) => found,
    }
}
