//! A change to one task. A squash may hold many verbs.

use std::collections::HashSet;

use super::config::{Backend, Config};
use super::entry::{LogLine, Verb};
use super::pipeline::Phase;
use super::replay;
use super::replay::Deed;
use super::task::{LOG, Task};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::leases::{ClaimPhase, Custody, Seizure};
use crate::boards::{Step, order};
use crate::document::Node;
use crate::model::finding::{ExcerptLine, Finding};
use crate::model::identity::same_handle;
use crate::model::item::LogEntry;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// How many changed lines of a spec are shown, of each version.
const LINES_SHOWN: usize = 3;

pub fn check(config: &Config, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let (old, new) = (step.old.map(Task), step.new.map(Task));
    let frozen = old.filter(|old| is_frozen(config, *old));
    if let Some(old) = frozen.filter(|old| new.is_none_or(|new| new.id != old.id))
        && step.after.find(&old.id)?.is_empty()
    {
        out.extend(vanished(config, old, new));
    }
    let Some(new) = new else { return Ok(()) };
    out.extend(order::backdated(step, LOG, |line| LogLine::read(line).is_some_and(|entry| entry.kind != "progress")));
    let mut lines = step.events(LOG);
    if old.is_none() && config.backend == Backend::Shared {
        lines.drain(..earlier_attempts(&lines));
    }
    let (mut events, mut is_whole, mut is_retried) = (Vec::new(), true, false);
    for (at, entry) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, LogLine::read(line)?))) {
        is_retried |= entry.kind == "retried";
        let runs_on = lines.get(at + 1).is_some_and(|next| LogLine::read(next).is_none());
        match entry.verb(runs_on) {
            Ok(verb) => events.extend((verb != Verb::Progress).then_some(Deed { entry, verb })),
            Err(why) => {
                is_whole &= entry.kind == "progress";
                out.push(replay::invalid_entry(new, entry, why));
            }
        }
    }
    if is_whole {
        replay::check(config, step, new, &events, out)?;
        if let Some((holder, finding)) = old.and_then(|old| given_up_by_another(config, step, old, &events))
            && is_told_from_author(step, &holder)?
        {
            out.push(finding);
        }
    }
    out.extend(frozen.filter(|_| !is_retried).and_then(|old| changed_spec(old, new)));
    Ok(())
}

/// Failing or cancelling a task ends its claim. In review, failing it is how it is sent back. Gives the holder too.
fn given_up_by_another(
    config: &Config,
    step: &Step<'_>,
    old: Task<'_>,
    events: &[Deed<'_>],
) -> Option<(String, Finding)> {
    let end = events.iter().find(|event| matches!(event.verb, Verb::Failed | Verb::Cancelled | Verb::Rescued))?;
    let claim = old.state(config).claim?;
    let is_review = config.pipeline.is_review(old.stage());
    let phase = if is_review { ClaimPhase::InReview } else { ClaimPhase::InProgress(claim.expires) };
    let seizure = match end.verb {
        Verb::Failed if !is_review => Seizure::Release,
        Verb::Cancelled => Seizure::Supersede,
        _ => return None,
    };
    let custody = Custody { holder: &claim.holder, via: None, acceptance_owner: None };
    let finding = custody.check(step, phase, seizure)?.line(end.entry.line);
    Some((claim.holder, finding))
}

/// An entry does not say who wrote it, and a claimer may be a host's name. So the commit's author is known to be someone
/// else only if `actors` lists the claimer, or if the claimer is the one who committed the claim.
fn is_told_from_author(step: &Step<'_>, claimer: &str) -> Result<bool> {
    let is_listed = step.roster.actors.iter().any(|actor| same_handle(&actor.handle, claimer));
    Ok(is_listed || (step.is_claimed_by_another_author)()?)
}

/// How many lines lead up to the last retry of a failed task. It had those before it left git, so they are old.
fn earlier_attempts(lines: &[&LogEntry]) -> usize {
    let kinds = lines.iter().enumerate().filter_map(|(at, line)| Some((at, LogLine::read(line)?.kind)));
    let moves: Vec<(usize, &str)> = kinds.filter(|(_, kind)| *kind != "progress").collect();
    let retry = |pair: &[(usize, &str)]| match pair {
        [(_, "failed"), (at, "retried")] => Some(at + 1),
        _ => None,
    };
    moves.windows(2).rev().find_map(retry).unwrap_or(0)
}

/// A file in a folder that is not a stage is as free as an open task, unless work on it has been logged.
fn is_frozen(config: &Config, task: Task<'_>) -> bool {
    match config.pipeline.phase(task.stage()) {
        Phase::Open => false,
        Phase::Unknown => !task.log(LOG).is_empty(),
        Phase::InFlight | Phase::Done | Phase::Failed => true,
    }
}

fn vanished(config: &Config, old: Task<'_>, renamed: Option<Task<'_>>) -> Option<Finding> {
    let is_in_flight = config.pipeline.phase(old.stage()) == Phase::InFlight;
    if is_in_flight && config.lets_claimed_tasks_go() && renamed.is_none() {
        return None;
    }
    let deed = renamed.map_or_else(|| "deleted".to_owned(), |new| format!("renamed to {}", new.id));
    let message = format!("{} is {deed}, but it is in {}", old.id, clip(old.stage()));
    let help = match is_in_flight {
        true => "only an open task may be deleted or renamed. To give this one up, cancel or fail it with a reason.",
        false => "only an open task may be deleted or renamed. This one is the record of what was done.",
    };
    Some(renamed.unwrap_or(old).finding(Rule::ItemDeleted, message, help).remedy(Remedy::Undo))
}

fn changed_spec(old: Task<'_>, new: Task<'_>) -> Option<Finding> {
    let message = format!("the spec of {} changes while it is in {}", new.id, clip(old.stage()));
    let help = "a spec is frozen from the claim on. Put it back, and say what is new in a `progress` entry.\n\
                If the spec itself is wrong, fail the task and edit it when you retry.";
    let finding = match changed_field(old, new) {
        Some(key) => new.at(key, Rule::SpecFrozen, message, help),
        None if old.description() == new.description() => return None,
        None => {
            let (before, after) = (old.description(), new.description());
            let shown = own_lines(before, after)
                .map(ExcerptLine::Removed)
                .chain(own_lines(after, before).map(ExcerptLine::Added));
            let line = new.prose.first().map_or(1, |spec| spec.line);
            Finding { excerpt: shown.collect(), ..new.finding(Rule::SpecFrozen, message, help).line(line) }
        }
    };
    let is_all_there_is = old.path == new.path && old.log(LOG).len() == new.log(LOG).len();
    Some(finding.remedy(if is_all_there_is { Remedy::Undo } else { Remedy::Edit }))
}

/// A field that changes, other than by the mending of an invalid value.
fn changed_field<'a>(old: Task<'a>, new: Task<'a>) -> Option<&'a str> {
    let mut faults = Vec::new();
    super::content::check(old, &mut faults);
    let (before, after) = (old.0.fields.by_key(), new.0.fields.by_key());
    let changes = |key: &&str| match *key {
        // A dependency's reason may be null, and still the key counts.
        super::task::DEPENDENCIES if sorted(old.dependencies()) != sorted(new.dependencies()) => true,
        _ => !Node::same(before.get(key).copied(), after.get(key).copied()),
    };
    let keys = new.0.fields.iter().chain(old.0.fields.iter()).map(|(key, _)| key);
    keys.filter(changes).find(|key| !faults.iter().any(|fault| fault.field.as_deref() == Some(key)))
}

fn sorted(mut slugs: Vec<&str>) -> Vec<&str> {
    slugs.sort_unstable();
    slugs
}

fn own_lines<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = String> + 'a {
    let shared: HashSet<&str> = other.lines().collect();
    text.lines().filter(move |line| !shared.contains(line)).take(LINES_SHOWN).map(clip)
}
