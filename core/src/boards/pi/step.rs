//! A change to one task. The tool does not commit, so it may hold any number of calls.

use super::history::{HistoryEntry, LoggedAction};
use super::replay;
use super::task::{COMMENTS, HISTORY, Task};
use super::workflow::Workflows;
use crate::base::words::{clip, count};
use crate::boards::leases::{ClaimPhase, Custody, Seizure};
use crate::boards::{Stage, Step, order};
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
    out.extend(old.and_then(|old| seizure(workflows, step, old, &entries)));
    out.extend(entries.iter().filter_map(|entry| unexplained_takeover(new, *entry)));
    out.extend(old.and_then(|old| bad_rev(old, new, &entries, step.events(COMMENTS).len())));
}

/// Moves keep their order and so do assignments, but a rebase may leave the two interleaved.
fn backdated(step: &Step<'_>) -> Option<Finding> {
    let is_move =
        |entry: HistoryEntry<'_>| matches!(entry.action, LoggedAction::Create { .. } | LoggedAction::Move { .. });
    [true, false].into_iter().find_map(|moves| {
        order::backdated(step, HISTORY, |entry| HistoryEntry::read(entry).is_some_and(|entry| is_move(entry) == moves))
    })
}

/// The tool lets anyone force a release or a takeover. Only the entry tells who acted, since a holder need be no git author.
fn seizure(workflows: &Workflows, step: &Step<'_>, old: Task<'_>, entries: &[HistoryEntry<'_>]) -> Option<Finding> {
    let (holder, workflow) = (old.assignee()?, workflows.newest()?);
    let ends_claim = |entry: &HistoryEntry<'_>| match entry.action {
        LoggedAction::Move { to, .. } => workflows.may_be_terminal(to),
        LoggedAction::Create { .. } => false,
        _ => true,
    };
    let (earlier, rest) = entries.split_at(entries.iter().position(ends_claim)?);
    let end = rest.first().filter(|end| end.by != holder)?;
    let seizure = match end.action {
        LoggedAction::Unassign { forced: true, .. } => Seizure::Release,
        LoggedAction::ForceAssign { assignee } if assignee != holder => Seizure::ForcedReclaim,
        _ => return None,
    };
    let state = old.state(workflows);
    let status = last_move(earlier).unwrap_or(&state.status);
    let phase = if workflow.is_worked_in(status) {
        // Where review is an active status, the tool lets a reviewer act only by taking the task.
        if seizure == Seizure::ForcedReclaim && Stage::under_way(status) == Stage::InReview {
            return None;
        }
        ClaimPhase::InProgress(state.claim?.expires)
    } else if workflows.is_open(status) && workflow.follows_work(status) {
        // It takes the same force to send a task back, and anyone may do that or finish it.
        if last_move(rest).is_some_and(|to| workflow.is_worked_in(to) || workflow.is_terminal(to)) {
            return None;
        }
        ClaimPhase::InReview
    } else {
        return None;
    };
    let custody = Custody { holder, via: None, acceptance_owner: None };
    Some(custody.check(step, phase, seizure)?.line(end.line))
}

/// The status that `entries` leave a task in, if they move it.
fn last_move<'a>(entries: &[HistoryEntry<'a>]) -> Option<&'a str> {
    entries.iter().rev().find_map(|entry| match entry.action {
        LoggedAction::Move { to, .. } => Some(to),
        _ => None,
    })
}

fn changed_creation(old: Task<'_>, new: Task<'_>) -> Option<Finding> {
    (old.time("created")? != new.time("created")?).then(|| {
        let help = format!("write `created: {}` again.", old.fields.text("created").map(clip).unwrap_or_default());
        new.at("created", Rule::ImmutableField, format!("`created` of {} changes", new.id), help)
    })
}

fn unexplained_takeover(task: Task<'_>, entry: HistoryEntry<'_>) -> Option<Finding> {
    let LoggedAction::ForceAssign { assignee } = entry.action else { return None };
    (!entry.has_reason()).then(|| {
        let message = format!("{} forces {} over to {} without a reason", clip(entry.by), task.id, clip(assignee));
        let help = "pass `reason` along with `force`. For this takeover, say why with `kanban_comment`.";
        task.finding(Rule::UnannotatedForced, message, help).line(entry.line)
    })
}

fn bad_rev(old: Task<'_>, new: Task<'_>, entries: &[HistoryEntry<'_>], comments: usize) -> Option<Finding> {
    let (before, after) = (old.rev()?, new.rev()?);
    let moves = entries.iter().filter(|entry| matches!(entry.action, LoggedAction::Move { .. })).count();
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
