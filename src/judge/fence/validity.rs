//! How a claim stands, against the commit's own tree, the board branch and the merges that bring the commit in.

use crate::base::error::Result;
use crate::git::{Oid, Tip};
use crate::judge::commit::Context;
use crate::judge::plan::EnclosingMerge;
use crate::model::item::State;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{BoardId, ClaimAtCommit, ItemHistory};

/// How far out from a commit the merges that bring it in are consulted, besides the outermost.
const NESTED_MERGES: usize = 32;

/// A commit that work is compared with, besides its own.
#[derive(Clone, Copy)]
pub struct FencePoint<'a> {
    pub tip: Tip,
    /// The trees at which the work forked from it, where they are known.
    forks: &'a [Oid],
    /// The merge whose first parent it is.
    of_merge: Option<&'a EnclosingMerge>,
}

pub enum ClaimValidity {
    Current(Vec<ClaimAtCommit>),
    Stale(ClaimAtCommit),
    /// The highest generation that the item has, if it exists.
    Unknown(Option<ClaimAtCommit>),
}

/// Two boards may have an item of one id; the line stands if it does on either.
pub fn claim_validity(context: &Context<'_>, line: &ClaimLine) -> Result<ClaimValidity> {
    let mut worst = ClaimValidity::Unknown(None);
    for board_id in context.reader.board_ids() {
        worst = match (validity_on(context, board_id, line)?, worst) {
            (current @ ClaimValidity::Current(_), _) => return Ok(current),
            (ClaimValidity::Unknown(None), known) | (_, known @ ClaimValidity::Stale(_)) | (known, _) => known,
        };
    }
    Ok(worst)
}

fn validity_on(context: &Context<'_>, board_id: BoardId, line: &ClaimLine) -> Result<ClaimValidity> {
    let own = own_claim(context, board_id, line)?;
    let named = own.as_ref().map(|own| &own.state).filter(|own| own.generation == line.generation);
    let claim_id = line.claim.clone().or_else(|| named?.claim_id.clone());
    let named = named.filter(|own| own.claim_id.is_none() || own.claim_id == claim_id);
    let mut claims_seen = Vec::new();
    for point in fence_points(context, true) {
        let Some(seen) = claim_in(context, point, board_id, &line.item, own.as_ref())? else { continue };
        if named.map(|own| has_lost(context, own, point, board_id, &seen)).transpose()? == Some(true) {
            return Ok(ClaimValidity::Stale(seen));
        }
        if !seen.state.replaces(line.generation, claim_id.as_deref()) || !is_excused(context, point, board_id, &seen)? {
            claims_seen.push(seen);
        }
    }
    claims_seen.extend(own);
    let highest = claims_seen.iter().map(|seen| seen.state.generation).max();
    claims_seen.retain(|seen| Some(seen.state.generation) == highest);
    // The board branch comes first, so where equal generations were issued twice, its claim is the one.
    let current = claims_seen.iter().find(|seen| seen.state.claim_id.is_some()).or(claims_seen.first());
    Ok(match current {
        Some(current) if line.generation > 0 && current.state.replaces(line.generation, claim_id.as_deref()) => {
            ClaimValidity::Stale(current.clone())
        }
        Some(current) if line.generation > 0 && current.state.generation == line.generation => {
            ClaimValidity::Current(claims_seen)
        }
        current => ClaimValidity::Unknown(current.cloned()),
    })
}

/// The item in the commit's own tree. Where one commit may hold many steps, the work may be that of a claim which
/// the commit itself goes on to replace; then it is the item as it was under that claim.
fn own_claim(context: &Context<'_>, board_id: BoardId, line: &ClaimLine) -> Result<Option<ClaimAtCommit>> {
    let Some(mut own) = context.reader.board(board_id, context.commit.tree)?.claim_on(&line.item)? else {
        return Ok(None);
    };
    let is_replayed = own.board_config.rules.board.generation_field().is_none() && context.job.merge.is_none();
    if is_replayed && own.state.generation > line.generation {
        let before = context.reader.board(board_id, context.parent)?.claim_on(&line.item)?;
        if before.is_none_or(|before| !before.state.replaces(line.generation, line.claim.as_deref())) {
            own.state = State { generation: line.generation, claim_id: line.claim.clone(), ..State::default() };
        }
    }
    Ok(Some(own))
}

/// The item `id` in `point`, unless that issued the id to another item than the commit's `own`.
pub fn claim_in(
    context: &Context<'_>,
    point: FencePoint<'_>,
    board_id: BoardId,
    id: &str,
    own: Option<&ClaimAtCommit>,
) -> Result<Option<ClaimAtCommit>> {
    let (FencePoint { tip, forks, .. }, board) = (point, context.reader.board(board_id, point.tip.tree)?);
    let Some(there) = board.claim_on(id)? else { return Ok(None) };
    let mut is_other = !forks.is_empty() && own.is_some_and(|own| own.identity() != there.identity());
    for fork in forks {
        is_other = is_other && context.reader.board(board_id, *fork)?.claim_on(id)?.is_none();
    }
    // A copy of the commit's item may have been given another title since.
    let (rules, here) =
        (&*there.board_config.rules.board, Tip { commit: context.commit.id, tree: context.commit.tree });
    is_other = is_other && !ItemHistory::of(board, id).had_identity(rules, tip.commit, here, forks)?;
    Ok((!is_other).then_some(there))
}

/// Whether the claim in the commit's `own` tree lost a race to what stands `there`, though no generation or id
/// shows it: the winner has the same id, or the board branch moved on under an earlier claim.
pub fn has_lost(
    context: &Context<'_>,
    own: &State,
    point: FencePoint<'_>,
    board_id: BoardId,
    there: &ClaimAtCommit,
) -> Result<bool> {
    if own.generation == there.state.generation {
        let is_twin = own.claim_id == there.state.claim_id && own.has_other_holder_than(&there.state);
        return Ok(is_twin && !is_excused(context, point, board_id, there)?);
    }
    let FencePoint { tip, forks, of_merge } = point;
    let mut has_moved = of_merge.is_none() && !forks.is_empty() && own.generation > there.state.generation;
    for fork in forks {
        has_moved = has_moved
            && context
                .reader
                .board(board_id, *fork)?
                .claim_on(&there.id)?
                .is_some_and(|forked| forked.state != there.state);
    }
    let history = ItemHistory::of(context.reader.board(board_id, tip.tree)?, &there.id);
    Ok(has_moved && !history.had_state(&*there.board_config.rules.board, context.commit.id, tip, forks)?)
}

pub fn fence_points<'a>(context: &Context<'a>, with_landed: bool) -> Vec<FencePoint<'a>> {
    let at = |tip: Tip, forks: &'a [Oid]| FencePoint { tip, forks, of_merge: None };
    let further = context.job.also_fence.map(|tip| at(tip, &[]));
    let forks = context.job.forks.as_deref().unwrap_or_default();
    let landed = context.scope.landed.filter(|_| with_landed).map(|tip| at(tip, forks));
    let mut merges = context.plan.merges_enclosing(context.job);
    let inner: Vec<&EnclosingMerge> = merges.by_ref().take(NESTED_MERGES).collect();
    let merges = merges.last().into_iter().chain(inner.into_iter().rev());
    let merges = merges.map(|merge| FencePoint { of_merge: Some(merge), ..at(merge.first_parent, &merge.forks) });
    further.into_iter().chain(landed).chain(merges).collect()
}

/// Whoever claims and then pulls has the landed work on the merge's other side; that does not make the work stale.
pub fn is_excused(
    context: &Context<'_>,
    point: FencePoint<'_>,
    board_id: BoardId,
    there: &ClaimAtCommit,
) -> Result<bool> {
    let Some(enclosing) = point.of_merge else { return Ok(false) };
    let merger = context.reader.objects.commit(enclosing.merge)?.author;
    if there.state.claim.as_ref().is_some_and(|claim| context.roster.author(&merger).is(&claim.holder)) {
        return Ok(true);
    }
    // Agents that share a git identity map to no holder, but the claim's commit has the merge's author.
    let Tip { commit, tree } = enclosing.first_parent;
    let trail = ItemHistory::of(context.reader.board(board_id, tree)?, &there.id)
        .under_generation(commit, there.state.generation)?;
    trail.last().map_or(Ok(false), |(claiming, _)| Ok(context.reader.objects.commit(*claiming)?.author == merger))
}
