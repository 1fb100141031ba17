//! A change to one task. The tool does not commit, so it may hold any number of calls.

use super::history::{Action, HistoryEntry};
use super::replay;
use super::task::{COMMENTS, HISTORY, Task};
use super::workflow::Workflows;
use crate::base::words::{clip, count};
use crate::boards::leases::{ClaimPhase, Custody, Seizure};
use crate::boards::{Step, order};
use crate::model::finding::Finding;
use crate::model::rules::Rule;

pub fn check(workflows: &Workflows, step: &Step<'_>, out: &mut Vec<Finding>) {
    let Some(new) = step.new.map(Task) else { return };
    let old = step.old.map(Task);
    out.extend(old.and_then(|old| changed_creation(old, new)));
    // An entry that does not say who did what is an `invalid-field`, and nothing can be replayed past it.
    let entries: Option<Vec<HistoryEntry<'_>>> = step.events(HISTORY).into_iter().map(HistoryEntry::read).collect();
    let Some(entries) = entries else { return };
    out.extend(backdated(step));
    out.extend(replay::objection(workflows, old, new, &entries));
    out.extend(old.and_then(|old| forced_release(workflows, step, old, &entries)));
    out.extend(entries.iter().filter_map(|entry| unexplained_takeover(new, *entry)));
    out.extend(old.and_then(|old| bad_rev(old, new, &entries, step.events(COMMENTS).len())));
}

/// Moves keep their order and so do assignments, but a rebase may leave the two interleaved.
fn backdated(step: &Step<'_>) -> Option<Finding> {
    let is_move = |entry: HistoryEntry<'_>| matches!(entry.action, Action::Create { .. } | Action::Move { .. });
    [true, false].into_iter().find_map(|moves| {
        order::backdated(step, HISTORY, |entry| HistoryEntry::read(entry).is_some_and(|entry| is_move(entry) == moves))
    })
}

/// The tool lets anyone force a release. Only the entry tells who acted, since a holder need be no git author.
fn forced_release(
    workflows: &Workflows,
    step: &Step<'_>,
    old: Task<'_>,
    entries: &[HistoryEntry<'_>],
) -> Option<Finding> {
    let holder = old.assignee()?;
    let ends_claim = |entry: &&HistoryEntry<'_>| match entry.action {
        Action::Move { to, .. } => workflows.may_be_terminal(to),
        Action::Create { .. } => false,
        _ => true,
    };
    let end = entries.iter().find(ends_claim)?;
    if !matches!(end.action, Action::Unassign { forced: true, .. }) || end.by == holder {
        return None;
    }
    let state = old.state(workflows);
    let phase = if state.in_progress {
        ClaimPhase::InProgress(state.claim?.expires)
    } else if workflows.is_open(&state.status) && workflows.newest()?.follows_work(&state.status) {
        ClaimPhase::InReview
    } else {
        return None;
    };
    let custody = Custody { holder, via: None, acceptance_owner: None };
    Some(custody.check(step, phase, Seizure::Release)?.line(end.line))
}

fn changed_creation(old: Task<'_>, new: Task<'_>) -> Option<Finding> {
    (old.time("created")? != new.time("created")?).then(|| {
        let help = format!("write `created: {}` again.", old.fields.text("created").map(clip).unwrap_or_default());
        new.at("created", Rule::ImmutableField, format!("`created` of {} changes", new.id), help)
    })
}

fn unexplained_takeover(task: Task<'_>, entry: HistoryEntry<'_>) -> Option<Finding> {
    let Action::ForceAssign { assignee } = entry.action else { return None };
    (!entry.has_reason()).then(|| {
        let message = format!("{} forces {} over to {} without a reason", clip(entry.by), task.id, clip(assignee));
        let help = "pass `reason` along with `force`. For this takeover, say why with `kanban_comment`.";
        task.finding(Rule::UnannotatedForced, message, help).line(entry.line)
    })
}

fn bad_rev(old: Task<'_>, new: Task<'_>, entries: &[HistoryEntry<'_>], comments: usize) -> Option<Finding> {
    let (before, after) = (old.rev()?, new.rev()?);
    let moves = entries.iter().filter(|entry| matches!(entry.action, Action::Move { .. })).count();
    let calls = (moves + comments).max(usize::from(!entries.is_empty()));
    let least = before.saturating_add(calls as u64);
    (after < least).then(|| {
        let change = match after.checked_sub(before) {
            None => format!("falls from {before} to {after}"),
            Some(0) => format!("stays at {before} after {}", count(calls, "call")),
            Some(_) => format!("rises only from {before} to {after} after {}", count(calls, "call")),
        };
        let help = format!("write `rev: {least}`. The kanban tools count it themselves, so make changes with them.");
        new.at("rev", Rule::BadRev, format!("`rev` of {} {change}", new.id), help)
    })
}
