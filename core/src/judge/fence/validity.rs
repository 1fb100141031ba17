//! Whether the claim that a commit names is still current. It is looked up in the commit's own tree and at each fence
//! point: the board branch's tip, and the first parent of each merge that brings the commit in.
//!
//! ```text
//! o---R---M    main: R reclaims, as generation 2. It is the first parent of M
//!  \     /
//!   W---'      W names generation 1. That is current in its own tree, but stale at R
//! ```

use crate::base::error::Result;
use crate::git::{Oid, Tip};
use crate::judge::commit::Context;
use crate::judge::plan::{Agenda, EnclosingMerge, Job};
use crate::judge::scope::Scope;
use crate::model::item::State;
use crate::model::trailers::{self, ClaimLine};
use crate::snapshot::{BoardId, ClaimAtCommit, Fate, ItemHistory, claims_named};

/// Only this many of the innermost merges around a commit are fence points, and the outermost one.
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
    Stale(Box<Fate>),
    /// The highest generation that the item has, if it exists.
    Unknown(Option<ClaimAtCommit>),
}

/// Two boards may have an item of one id. The line is valid if it is valid on either.
pub fn claim_validity(context: &Context<'_>, line: &ClaimLine) -> Result<ClaimValidity> {
    let mut worst = ClaimValidity::Unknown(None);
    for board_id in context.reader.board_ids() {
        worst = match (validity_on(context, board_id, line)?, worst) {
            (current @ ClaimValidity::Current(_), _) => return Ok(current),
            (ClaimValidity::Stale(new), ClaimValidity::Stale(old))
                if new.item.likeness_to(line) > old.item.likeness_to(line) =>
            {
                ClaimValidity::Stale(new)
            }
            (ClaimValidity::Unknown(None), known) | (_, known @ ClaimValidity::Stale(_)) | (known, _) => known,
        };
    }
    Ok(worst)
}

fn validity_on(context: &Context<'_>, board_id: BoardId, line: &ClaimLine) -> Result<ClaimValidity> {
    let (own_commit, own) = own_claim(context, board_id, line)?;
    let named = own.as_ref().map(|own| &own.state).filter(|own| own.generation == line.generation);
    let claim_id = line.claim.clone().or_else(|| named?.claim_id.clone());
    let named = named.filter(|own| own.claim_id.is_none() || own.claim_id == claim_id);
    let line = &ClaimLine { claim: claim_id, ..line.clone() };
    let mut views = Vec::new();
    for point in fence_points(context, true) {
        let Some(seen) = claim_in(context, point, board_id, line, own.as_ref())? else { continue };
        if named.map(|own| has_lost_race(context, own, point, board_id, &seen)).transpose()? == Some(true) {
            return Ok(ClaimValidity::Stale(Box::new(Fate::replaced(board_id, seen))));
        }
        if !seen.state.replaces(line.generation, line.claim.as_deref()) || !is_excused(context, point, board_id, &seen)?
        {
            views.push((point.tip.commit, seen));
        }
    }
    views.extend(own.map(|own| (own_commit, own)));
    let highest = views.iter().map(|(_, seen)| seen.state.generation).max();
    views.retain(|(_, seen)| Some(seen.state.generation) == highest);
    if line.generation == 0 || highest < Some(line.generation) {
        return Ok(ClaimValidity::Unknown(views.into_iter().next().map(|(_, seen)| seen)));
    }
    // If one generation was issued twice, the board branch's claim wins. It comes first in the list.
    let winner = views.iter().position(|(_, seen)| seen.state.claim_id.is_some()).unwrap_or(0);
    for (at, (commit, seen)) in views.iter().enumerate() {
        let decides =
            if seen.is_under(line) { seen.state.claim.is_none() || seen.is_superseded() } else { at == winner };
        if decides && let Some(fate) = loss(context, board_id, *commit, seen, line)? {
            return Ok(ClaimValidity::Stale(Box::new(fate)));
        }
    }
    Ok(ClaimValidity::Current(views.into_iter().map(|(_, seen)| seen).collect()))
}

/// How the claim `line` was lost, if it is lost in `commit`, which has the item as `seen`.
pub fn loss(
    context: &Context<'_>,
    board_id: BoardId,
    commit: Oid,
    seen: &ClaimAtCommit,
    line: &ClaimLine,
) -> Result<Option<Fate>> {
    let fate = context.claim_history().fate_on(board_id, context.board_commit(commit), line)?;
    Ok(match fate {
        Some(fate) => Some(fate).filter(|fate| fate.standing.is_lost()),
        None => (!seen.is_under(line)).then(|| Fate::replaced(board_id, seen.clone())),
    })
}

/// The claim in the commit's own tree, and the commit that shows how it stands. In a format that replays a log, one
/// commit can both do work under a claim and hand the item on. The claim that the line names is then given, not the
/// final one, and the parent shows how it stands.
fn own_claim(context: &Context<'_>, board_id: BoardId, line: &ClaimLine) -> Result<(Oid, Option<ClaimAtCommit>)> {
    let commit = context.commit;
    let Some(own) = context.reader.board(board_id, commit.tree)?.claim_named(line)? else {
        return Ok((commit.id, None));
    };
    let mut own = context.claim_history().recalled(board_id, context.board_commit(commit.id), own)?;
    let is_replayed = own.board_config.rules().capabilities().replays_log() && context.job.merge.is_none();
    if is_replayed && own.state.generation > line.generation {
        let before = context.reader.board(board_id, context.parent)?.claim_on(&line.item)?;
        if before.is_none_or(|before| !before.state.replaces(line.generation, line.claim.as_deref())) {
            own.state = State { generation: line.generation, claim_id: line.claim.clone(), ..State::default() };
            return Ok((commit.parents.first().copied().unwrap_or(commit.id), Some(own)));
        }
    }
    Ok((commit.id, Some(own)))
}

/// The item of `line` at `point`. `None` if the two sides gave that id to different items, whose claims are unrelated.
pub fn claim_in(
    context: &Context<'_>,
    point: FencePoint<'_>,
    board_id: BoardId,
    line: &ClaimLine,
    own: Option<&ClaimAtCommit>,
) -> Result<Option<ClaimAtCommit>> {
    let FencePoint { tip, forks, .. } = point;
    let id = &line.item;
    let board = context.reader.board(board_id, tip.tree)?;
    let Some(there) = board.claim_named(line)? else { return Ok(None) };
    let there = context.claim_history().recalled(board_id, context.board_commit(tip.commit), there)?;
    let mut is_other = !forks.is_empty() && own.is_some_and(|own| own.identity() != there.identity());
    for fork in forks {
        is_other = is_other && context.reader.board(board_id, *fork)?.claim_on(id)?.is_none();
    }
    // The item there may be a squashed copy of ours whose title has changed since.
    let (rules, here) = (there.board_config.rules(), Tip { commit: context.commit.id, tree: context.commit.tree });
    is_other = is_other && !ItemHistory::of(board, id).had_identity(rules, tip.commit, here, forks)?;
    Ok((!is_other).then_some(there))
}

/// True if the claim in the commit's `own` tree lost a race, though its generation is not lower. Either the winner made
/// up the same claim id, or a heartbeat landed before our reclaim:
///
/// ```text
/// o---H      main: a late heartbeat keeps generation 1 alive
///  \
///   R---W    R reclaims as generation 2, and can no longer land. W is work under it
/// ```
pub fn has_lost_race(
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
    Ok(has_moved && !history.had_state(there.board_config.rules(), context.commit.id, tip, forks)?)
}

pub fn fence_points<'a>(context: &Context<'a>, with_landed: bool) -> Vec<FencePoint<'a>> {
    points_of(context.scope.landed.filter(|_| with_landed), context.plan, context.job)
}

/// The commit at each fence point of a job.
pub fn fenced_against(scope: &Scope<'_>, plan: &Agenda, job: &Job) -> Vec<Tip> {
    points_of(scope.landed, plan, job).into_iter().map(|point| point.tip).collect()
}

fn points_of<'a>(landed: Option<Tip>, plan: &'a Agenda, job: &'a Job) -> Vec<FencePoint<'a>> {
    let at = |tip: Tip, forks: &'a [Oid]| FencePoint { tip, forks, of_merge: None };
    let further = job.also_fence.map(|tip| at(tip, &[]));
    let landed = landed.map(|tip| at(tip, job.forks.as_deref().unwrap_or_default()));
    let mut merges = plan.merges_enclosing(job);
    let inner: Vec<&EnclosingMerge> = merges.by_ref().take(NESTED_MERGES).collect();
    let merges = merges.last().into_iter().chain(inner.into_iter().rev());
    let merges = merges.map(|merge| FencePoint { of_merge: Some(merge), ..at(merge.first_parent, &merge.forks) });
    further.into_iter().chain(landed).chain(merges).collect()
}

/// True if the merge's author made or holds the newer claim. Someone who reclaims and then pulls puts work that landed
/// in time on the merge's second side, and that must not make it stale:
///
/// ```text
///   R---M    the clone: R reclaims, and M is the pull
///  /   /
/// o---W      main: W landed under the old claim, before R did
/// ```
pub fn is_excused(
    context: &Context<'_>,
    point: FencePoint<'_>,
    board_id: BoardId,
    there: &ClaimAtCommit,
) -> Result<bool> {
    let Some(enclosing) = point.of_merge else { return Ok(false) };
    let merger = context.reader.objects.commit(enclosing.merge)?;
    if there.state.claim.as_ref().is_some_and(|claim| context.roster.actor_of(&merger).is(&claim.holder)) {
        return Ok(true);
    }
    // Agents that share a git identity map to no holder, but the claim's commit has the merge's author.
    let tip = context.board_commit(enclosing.first_parent.commit);
    let claiming = context.claim_history().claiming_commit(board_id, tip, &there.state.line(&there.id))?;
    Ok(claiming.author == merger.author && trailers::agent(&claiming.message) == trailers::agent(&merger.message))
}

/// True if a later merge pulls in the claim that `line` names. No fence point has it when a branch is older than its
/// claim and is then brought up to date, as an audit of the whole history sees it:
///
/// ```text
/// o---W---M    W names the claim C. M is a pull, which has since become the board branch
///  \     /
///   C---'
/// ```
pub fn is_pulled_in_later(context: &Context<'_>, line: &ClaimLine) -> Result<bool> {
    let (plan, job) = (context.plan, context.job);
    let around: Vec<&EnclosingMerge> = plan.merges_enclosing(job).take(NESTED_MERGES).collect();
    let is_on_its_way = |later: &&Job| {
        (later.enclosing == job.enclosing || around.iter().any(|merge| merge.outer == later.enclosing))
            && around.iter().all(|merge| merge.merge != later.commit)
    };
    let later = &plan.jobs[plan.jobs.element_offset(job).unwrap_or(plan.jobs.len())..];
    let pulls = later.iter().filter(is_on_its_way).filter_map(|later| later.merge.as_ref()).take(NESTED_MERGES);
    for pulled in pulls.flat_map(|merge| merge.parents.iter().skip(1)) {
        if claims_named(context.reader, pulled.tree, &line.item)?
            .iter()
            .any(|seen| seen.state.generation >= line.generation)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
