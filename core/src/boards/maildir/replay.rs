//! New log entries, played from a task's old stage. They must lead to where its file now is.

use chrono::TimeDelta;

use super::config::{Config, SCRIPT_TIMEOUT};
use super::content::unknown_stage;
use super::entry::{LogLine, Malformed, Verb};
use super::links::open_dependencies;
use super::pipeline::{DONE, FAILED, Phase, Pipeline, TODO};
use super::task::{DEPENDENCIES, LoggedClaims, Task};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Step, clock};
use crate::document::Time;
use crate::document::time::show;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const FORWARD_ONLY: &str = "tasks only move forward, a stage at a time. To start over, fail the task and retry it.";

#[derive(Clone, Copy)]
pub struct Deed<'a> {
    pub entry: LogLine<'a>,
    pub verb: Verb<'a>,
}

pub fn invalid_entry(task: Task<'_>, entry: LogLine<'_>, Malformed(what, help): Malformed) -> Finding {
    task.finding(Rule::InvalidEntry, format!("a new entry of {} {what}", task.id), help).line(entry.line)
}

pub fn check(
    config: &Config,
    step: &Step<'_>,
    task: Task<'_>,
    events: &[Deed<'_>],
    out: &mut Vec<Finding>,
) -> Result<()> {
    let (pipeline, old) = (&config.pipeline, step.old.map(Task));
    let claims = old.map(|old| old.claims(pipeline)).unwrap_or_default();
    let mut replay = Replay { pipeline, task, now: step.now, stage: old.map(Task::stage), claims, out };
    // A retry may change the spec, so an attempt has the old version's terms, the new one's, or unknown ones.
    let last_retry = events.iter().rposition(|event| event.verb == Verb::Retried);
    let mut terms =
        old.filter(|old| pipeline.phase(old.stage()) != Phase::Open).or(last_retry.is_none().then_some(task));
    let mut is_claimed = false;
    let mut stop = None;
    for (at, event) in events.iter().enumerate() {
        let timeout = terms.map(|terms| terms.timeout().unwrap_or(config.timeout.min(SCRIPT_TIMEOUT)));
        match replay.play(*event, timeout) {
            Ok(is_claim) => is_claimed |= is_claim,
            Err(fault) => {
                stop = Some(fault.line(event.entry.line));
                break;
            }
        }
        if event.verb == Verb::Retried {
            (terms, is_claimed) = ((Some(at) == last_retry).then_some(task), false);
        }
    }
    let stop = stop.or_else(|| replay.other_stage(events.is_empty()));
    match stop {
        Some(fault) => out.push(fault.remedy(if old.is_some() { Remedy::Undo } else { Remedy::Rearrange })),
        None if is_claimed => out.extend(waiting(task, &open_dependencies(task, step.after)?)),
        None => {}
    }
    Ok(())
}

fn waiting(task: Task<'_>, open: &[String]) -> Option<Finding> {
    (!open.is_empty()).then(|| {
        let message = format!("{} is claimed while it waits for {}", task.id, list(open, "and"));
        let help = "pick a task whose dependencies are all in done/.";
        task.at(DEPENDENCIES, Rule::DependencyOpen, message, help).remedy(Remedy::Undo)
    })
}

struct Replay<'a, 'o> {
    pipeline: &'a Pipeline,
    task: Task<'a>,
    now: Time,
    /// `None` for a new file, which starts in any open stage.
    stage: Option<&'a str>,
    claims: LoggedClaims<'a>,
    /// For faults that leave no doubt about the stage.
    out: &'o mut Vec<Finding>,
}

/// A fault that ends the replay.
type Stop = Box<Finding>;

impl<'a> Replay<'a, '_> {
    /// Tells whether the entry is the claim of an open task.
    fn play(&mut self, Deed { entry, verb }: Deed<'a>, timeout: Option<TimeDelta>) -> Result<bool, Stop> {
        let phase = self.phase();
        let is_claim =
            matches!(verb, Verb::Advanced { to } if phase == Phase::Open && self.pipeline.phase(to) != Phase::Open);
        let is_live = matches!(phase, Phase::Open | Phase::InFlight | Phase::Unknown);
        self.stage = match verb {
            Verb::Advanced { to } => Some(self.advance(to)?),
            Verb::Progress => self.stage,
            Verb::Rescued if matches!(phase, Phase::InFlight | Phase::Unknown) => self.stage,
            Verb::Cancelled if is_live => Some(DONE),
            Verb::Failed if is_live => Some(FAILED),
            Verb::Retried if phase == Phase::Failed => Some(TODO),
            Verb::Rescued => return Err(self.out_of_turn(entry, "only a task in flight can be rescued.")),
            Verb::Retried => return Err(self.out_of_turn(entry, "only a failed task can be retried.")),
            Verb::Cancelled | Verb::Failed => return Err(self.out_of_turn(entry, "it has ended already.")),
        };
        if is_claim || verb == Verb::Rescued {
            self.claim(entry, timeout.filter(|_| verb == Verb::Rescued));
        }
        if entry.restarts_clock() {
            self.claims.since = entry.time();
        }
        Ok(is_claim)
    }

    fn advance(&self, to: &'a str) -> Result<&'a str, Stop> {
        if self.pipeline.phase(to) == Phase::Unknown {
            return Err(Box::new(unknown_stage(self.pipeline, self.task, to)));
        }
        let is_stranded = self.phase() == Phase::Unknown && to != FAILED;
        if is_stranded || self.pipeline.before(to).any(|from| self.drifts_to(from)) {
            return Ok(to);
        }
        let from = self.stage.unwrap_or(TODO);
        let others = self.pipeline.after(from).map(|next| format!(", only to {next}")).unwrap_or_default();
        let message = format!("{} cannot advance from {} to {}{others}", self.task.id, clip(from), clip(to));
        Err(Box::new(self.task.finding(Rule::IllegalTransition, message, FORWARD_ONLY)))
    }

    /// `timeout` is what a rescue had to wait out, if that is known.
    fn claim(&mut self, entry: LogLine<'a>, timeout: Option<TimeDelta>) {
        let (task, holder) = (self.task, self.claims.claimer.map_or_else(|| "its worker".to_owned(), clip));
        let fault = |rule: Rule, (message, help): (String, String)| task.finding(rule, message, help).line(entry.line);
        let end = self.claims.since.zip(timeout).and_then(|(since, timeout)| since.checked_add_signed(timeout));
        let held = end.and_then(|end| clock::still_held(&task.id, &holder, end, entry.time(), self.now));
        self.out.extend(held.map(|words| fault(Rule::ClaimHeld, words).remedy(Remedy::Undo)));
        let early =
            entry.time().and_then(|time| clock::in_future(&format!("the claim on {}", task.id), time, self.now));
        self.out.extend(early.map(|words| fault(Rule::FutureTimestamp, words)));
        match entry.claimer() {
            Ok(claimer) => self.claims.claimer = Some(claimer),
            Err(why) => self.out.push(invalid_entry(task, entry, why)),
        }
    }

    /// Objects if the file is not where the replay ends.
    fn other_stage(&self, is_unlogged: bool) -> Option<Finding> {
        let (id, stage) = (&self.task.id, self.task.stage());
        let phase = self.pipeline.phase(stage);
        let is_mend = self.phase() == Phase::Unknown && matches!(phase, Phase::Open | Phase::InFlight);
        if self.drifts_to(stage) || is_mend {
            return None;
        }
        if phase == Phase::Unknown {
            return Some(unknown_stage(self.pipeline, self.task, stage));
        }
        let (message, help) = match self.stage {
            None => (format!("{id} is new, but is in {stage}"), format!("add it to {TODO}/, and move it from there.")),
            Some(from) if is_unlogged => {
                (format!("{id} moves from {} to {stage} without a log entry", clip(from)), self.entry_for(from, stage))
            }
            Some(end) => (
                format!("{id} is in {stage}, but its log leaves it in {}", clip(end)),
                "move tasks with the backlog script, which moves the file and writes the entry together.".into(),
            ),
        };
        Some(self.task.finding(Rule::IllegalTransition, message, help))
    }

    /// Advice on a move that has no entry.
    fn entry_for(&self, from: &str, to: &str) -> String {
        let is_next = self.pipeline.before(to).any(|stage| self.drifts_to(stage));
        let entry = match (self.pipeline.phase(from), to) {
            (Phase::Open, _) if is_next => format!("advanced to={to} claimer=YOU branch=BRANCH"),
            _ if is_next => format!("advanced to={to}"),
            (Phase::Failed, TODO) => "retried | the reason".into(),
            (Phase::Open | Phase::InFlight, FAILED) => "failed | the reason".into(),
            _ => return FORWARD_ONLY.into(),
        };
        format!("move it with the backlog script, which also adds this line:\n`- {} {entry}`", show(self.now))
    }

    fn phase(&self) -> Phase {
        self.stage.map_or(Phase::Open, |stage| self.pipeline.phase(stage))
    }

    fn drifts_to(&self, stage: &str) -> bool {
        self.stage.map_or(self.pipeline.phase(stage) == Phase::Open, |from| self.pipeline.drifts(from, stage))
    }

    fn out_of_turn(&self, entry: LogLine<'_>, help: &str) -> Stop {
        let message =
            format!("{} cannot be {} while it is in {}", self.task.id, entry.kind, clip(self.stage.unwrap_or(TODO)));
        Box::new(self.task.finding(Rule::IllegalTransition, message, help))
    }
}
