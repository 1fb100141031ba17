//! A range of code, judged beside a board branch that may have unsettled faults.

use super::{Audit, Reach};
use crate::base::error::{ErrorKind, Result};
use crate::git::Graph;
use crate::judge::{Guard, Range, SquashForecast, Verdict, check_request, is_code, within_limits};
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};
use crate::snapshot::BoardBranch;

/// Like [`check_request`]. For code, it obeys no unsettled change to the rules and refuses work on an item in doubt.
/// Otherwise one bad push to the board branch would turn every request's check green.
pub fn check_audited(guard: &Guard<'_>, range: Range, squash: Option<&SquashForecast>) -> Result<Verdict> {
    within_limits(|| check_under(guard, &audit_beside(guard, range)?, range, squash))
}

fn check_under(guard: &Guard<'_>, audit: &Audit, range: Range, squash: Option<&SquashForecast>) -> Result<Verdict> {
    let mut verdict = check_request(&audit.applied_to(guard), range, squash)?;
    let Some(base) = range.base.filter(|_| !audit.faults.is_empty()) else { return Ok(verdict) };
    let (objects, mut items) = (&guard.repo.objects, Vec::new());
    for commit in Graph::new(objects).exclusive(&[range.head], &[base])? {
        let message = objects.commit(commit)?.message;
        items.extend(trailers::values(&message, CLAIM_KEY).filter_map(ClaimLine::parse).map(|line| line.item));
    }
    items.sort();
    items.dedup();
    verdict
        .findings
        .extend(items.iter().filter_map(|id| Some(audit.doubting(id)?.refusal(id, "is in doubt").item(id))));
    Ok(verdict)
}

fn audit_beside(guard: &Guard<'_>, range: Range) -> Result<Audit> {
    let from = guard.tip(range.base.unwrap_or(range.head))?;
    match BoardBranch::beside(guard.repo, Some(from.commit))?.filter(|it| it.is_pointed_to && it.tip.is_some()) {
        Some(branch) if is_code(guard, &branch, from)? => match Audit::of(guard, &branch, None, Reach::WhatIsNew) {
            Err(error) if error.kind == ErrorKind::Shallow => Ok(Audit::default()),
            audit => audit,
        },
        _ => Ok(Audit::default()),
    }
}
