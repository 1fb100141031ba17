//! A range of commits on its way to the board branch.

use super::force_push::judge_force_push;
use super::past_boards::with_past_boards;
use super::squash::{SquashForecast, with_squash};
use super::within_limits;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Graph, Oid, OidSet, Tip};
use crate::judge::code_branch::{code_scope, destination};
use crate::judge::commit::Judged;
use crate::judge::commit::unjudged::linked_boards;
use crate::judge::plan::{Agenda, MergePlan};
use crate::judge::reissue::check_reissued_ids;
use crate::judge::run::judge_each;
use crate::judge::scope::{Scope, invalid_settings, scope_between};
use crate::judge::verdict::{AlreadyPushed, RawFindings, apply_levels, conclude};
use crate::judge::{Guard, Verdict};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::snapshot::BoardBranch;

#[derive(Debug, Clone, Copy)]
pub struct Range {
    /// Where the board branch stands. Without it, the whole history is judged.
    pub base: Option<Oid>,
    pub head: Oid,
    /// `head` replaced `base`, as in a push, rather than being proposed for it.
    pub is_update: bool,
}

pub fn check_range(guard: &Guard<'_>, range: Range) -> Result<Verdict> {
    check_request(guard, range, Some(&SquashForecast::default()))
}

/// The same for a request on a forge, which tells how it would be squashed. `None` says that it will not be.
pub fn check_request(guard: &Guard<'_>, range: Range, squash: Option<&SquashForecast>) -> Result<Verdict> {
    within_limits(|| {
        let (base, head) = (range.base.map(|base| guard.tip(base)).transpose()?, guard.tip(range.head)?);
        let (scope, from) = (scope_between(guard, base, head)?, base.unwrap_or(head));
        let mut board_branch = BoardBranch::for_judging(guard.repo)?;
        // A CI checkout may not know the default branch, but the range's own pointer tells as much.
        let is_pointer = scope.settings.branch.is_some() && scope.formats.is_empty();
        if is_pointer && board_branch.as_ref().is_none_or(|branch| !branch.is_pointed_to) {
            board_branch = BoardBranch::beside(guard.repo, Some(from.commit))?;
        }
        if let Some(scope) = code_scope(guard, board_branch.as_ref(), from, range.base)? {
            let arrived = board_branch.and_then(|branch| branch.default).filter(|_| !range.is_update);
            return check_code_range(guard, &scope, head, range.is_update, arrived.map(|default| default.tip), squash);
        }
        let mut graph = Graph::new(&guard.repo.objects);
        let scope = with_past_boards(guard, scope, &mut graph, head)?;
        let links = apply_levels(&scope.settings, linked_boards(&guard.repo.objects, &scope, head.tree)?);
        if scope.is_idle() {
            return Ok(scope.verdict(links, 0));
        }
        let moves =
            board_branch.as_ref().map(|branch| destination(guard, branch, &branch.place(guard.repo), head.tree));
        let scope = Scope { destination: moves.transpose()?.flatten(), ..scope }.naming(board_branch.as_ref());
        let raw = match base {
            Some(base) if !range.is_update => {
                let raw = judge_proposal(guard, &scope, &mut graph, base, head, board_branch, &|_| true)?;
                with_squash(guard, &scope, &mut graph, base, head, squash, raw)?
            }
            _ => judge_update(guard, &scope, &mut graph, head)?,
        };
        let mut verdict = conclude(guard, &scope, &mut graph, raw, &AlreadyPushed::Unknown)?;
        verdict.findings.extend(links);
        Ok(verdict)
    })
}

/// Work is judged when it arrives on the default branch, so the commits that its tip `arrived` has are passed over.
fn check_code_range(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    head: Tip,
    is_update: bool,
    arrived: Option<Oid>,
    squash: Option<&SquashForecast>,
) -> Result<Verdict> {
    let mut graph = Graph::new(&guard.repo.objects);
    let landed = match (scope.landed, arrived) {
        (Some(base), Some(arrived)) if !graph.reaches(&[arrived], base.commit)? => Some(base),
        (base, arrived) => arrived.map(|tip| guard.tip(tip)).transpose()?.or(base),
    };
    let scope = &Scope { landed, ..scope.clone() };
    let raw = match landed {
        Some(base) if !is_update => {
            let hidden: Vec<Oid> = arrived.into_iter().chain([base.commit]).collect();
            let new = graph.exclusive(&[head.commit], &hidden)?;
            let raw = judge_proposal(guard, scope, &mut graph, base, head, None, &|commit| new.contains(&commit))?;
            with_squash(guard, scope, &mut graph, base, head, squash, raw)?
        }
        _ => judge_update(guard, scope, &mut graph, head)?,
    };
    conclude(guard, scope, &mut graph, raw, &AlreadyPushed::Unknown)
}

/// `head` as the new tip of the board branch.
pub fn judge_update(guard: &Guard<'_>, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Tip) -> Result<RawFindings> {
    let range = new_commits(guard, scope, graph, head.commit)?;
    match scope.landed {
        Some(old) if !is_fast_forward(graph, &range, old.commit, head.commit)? => {
            judge_force_push(guard, scope, graph, old, head)
        }
        _ => {
            let plan = plan_commits(guard, scope, graph, head.commit, &range, &|_| true)?;
            judge_plan(guard, scope, head, plan)
        }
    }
}

/// `head` as a branch beside the board branch.
pub fn judge_side_branch(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    head: Tip,
    range: &OidSet,
    plan: Agenda,
) -> Result<RawFindings> {
    let mut raw = judge_plan(guard, scope, head, plan)?;
    if let Some(landed) = scope.landed.filter(|_| !raw.plan.jobs.is_empty())
        && !is_fast_forward(graph, range, landed.commit, head.commit)?
    {
        let merge = MergePlan::unmerged(graph, head, landed, &raw.plan.head_forks)?;
        let lost = merge.lost_claims(scope, &scope.reader(&guard.repo.objects, guard.threads))?;
        raw.judged.push(Judged::new(&guard.repo.objects.commit(head.commit)?, lost, Vec::new()));
    }
    Ok(raw)
}

fn judge_proposal(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    base: Tip,
    head: Tip,
    board_branch: Option<BoardBranch>,
    wanted: &dyn Fn(Oid) -> bool,
) -> Result<RawFindings> {
    let range = new_commits(guard, scope, graph, head.commit)?;
    let mut plan = plan_commits(guard, scope, graph, head.commit, &range, wanted)?;
    // A stacked pull request reaches the board branch in the end, so its work must not be stale there either.
    if let Some(tip) =
        board_branch.and_then(|branch| branch.tip).filter(|tip| ![base.commit, head.commit].contains(tip))
    {
        let unlanded = match graph.exclusive(&[head.commit], &[tip]) {
            Err(error) if error.kind == ErrorKind::Shallow => OidSet::default(),
            other => other?,
        };
        let tip = guard.tip(tip)?;
        plan.jobs.iter_mut().filter(|job| unlanded.contains(&job.commit)).for_each(|job| job.also_fence = Some(tip));
    }
    judge_side_branch(guard, scope, graph, head, &range, plan)
}

/// The commits that `head` has and the board branch lacks. A whole history starts after `since`.
pub fn new_commits(guard: &Guard<'_>, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Oid) -> Result<OidSet> {
    let hidden = scope.landed.map(|landed| landed.commit).or_else(|| since_commit(guard, scope));
    graph.exclusive(&[head], hidden.as_slice())
}

fn since_commit(guard: &Guard<'_>, scope: &Scope<'_>) -> Option<Oid> {
    guard.repo.objects.commit_by_prefix(scope.settings.since.as_ref()?)
}

pub fn plan_commits(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    head: Oid,
    range: &OidSet,
    wanted: &dyn Fn(Oid) -> bool,
) -> Result<Agenda> {
    let exempt = match scope.landed.zip(since_commit(guard, scope).filter(|since| range.contains(since))) {
        Some((landed, since)) => graph.exclusive(&[since], &[landed.commit])?,
        None => OidSet::default(),
    };
    Agenda::new(graph, head, range, scope.landed, &|commit| wanted(commit) && !exempt.contains(&commit))
}

pub fn judge_plan(guard: &Guard<'_>, scope: &Scope<'_>, head: Tip, plan: Agenda) -> Result<RawFindings> {
    let mut judged = judge_each(guard, scope, &plan)?;
    check_reissued_ids(guard, scope, &plan, head, &mut judged)?;
    // Only a push that mends broken settings passes.
    if scope.broken_settings.is_some()
        && let Err(why) = &*guard.reader(&[]).settings(head.tree)?
    {
        let fault = invalid_settings(why).remedy(Remedy::None);
        if !judged.iter().flat_map(|judged| &judged.findings).any(|known| known.is_same_fault(&fault)) {
            let help = format!("{}\nUntil the settings are mended, no other change passes.", fault.help);
            judged.push(Judged::new(
                &guard.repo.objects.commit(head.commit)?,
                vec![Finding { help, ..fault }],
                Vec::new(),
            ));
        }
    }
    Ok(RawFindings { plan, judged, is_forced: false })
}

/// True if `old` is `new` or its ancestor. `range` is the commits that `new` has and `old` lacks.
fn is_fast_forward(graph: &mut Graph<'_>, range: &OidSet, old: Oid, new: Oid) -> Result<bool> {
    for commit in range {
        if graph.parents(*commit)?.contains(&old) {
            return Ok(true);
        }
    }
    Ok(old == new)
}
