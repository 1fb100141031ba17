//! What a fleet does: a line or an object for each event, a live line for each worker, and a summary.

use std::path::Path;
use std::time::{Duration, Instant};

use owo_colors::OwoColorize;
use serde_json::{Value, json};

use super::json::{JsonError, VERSION, to_line};
use super::outcome::{self, OutcomeJson};
use super::table::{row, table};
use super::{harmless, render_error};
use crate::act::fleet::{
    Cleaned, Conclusion, Doing, EndedAttempt, FleetEvent, FleetOverview, Hindrance, Hold, Removed, Tally, Way,
    WorkerStep,
};
use crate::base::words::{clip, count, list, span};
use crate::document::{Time, time};

/// Words the events of one fleet.
#[derive(Default)]
pub struct Chronicle {
    /// Of the longest handle.
    width: usize,
}

impl Chronicle {
    /// Nothing for an event that only a lone worker's user wants to hear.
    pub fn text(&mut self, event: &FleetEvent<'_>, now: Time) -> String {
        let stamp = time::show(now);
        let clock = stamp.get(11..19).unwrap_or(&stamp).dimmed().to_string();
        let line = |text: String| format!("{clock} {text}\n");
        match event {
            FleetEvent::Began { workers, folder } => {
                self.width = workers.iter().map(|worker| worker.chars().count()).max().unwrap_or(0);
                let workers = count(workers.len(), "worker");
                line(harmless(&format!("{workers}, in {}. Times are UTC.", folder.display())))
            }
            FleetEvent::Started { worker, id, title, way, .. } => {
                let verb = match way {
                    Way::Claim => "claimed",
                    Way::Reclaim => "reclaimed",
                    Way::Rework => "reworks",
                    Way::Resume => "resumed",
                };
                line(self.about(worker, id, format!("{verb:<9}"), &shortened(title)))
            }
            FleetEvent::Ended(finished) => self.ending(finished, &line),
            FleetEvent::Trouble(outcome) => {
                let text = outcome::complaints(outcome) + &outcome::result(outcome);
                line(text.trim_end().to_owned())
            }
            FleetEvent::Reconnected => line("The remote answers again.".into()),
            FleetEvent::Outage { pause } => {
                let next = pause.map_or_else(
                    || "Nothing more is started.".to_owned(),
                    |pause| format!("One story is tried in {}.", span(pause)),
                );
                line(format!("Every attempt fails, as in an outage. {next}").yellow().to_string())
            }
            FleetEvent::Removed(removed) => {
                line(self.about("", &removed.id, "cleaned  ".into(), &name_of(&removed.folder)))
            }
            FleetEvent::Stopping { is_at_once: false } => {
                line("Stopping once the attempts end. A second signal stops them now.".into())
            }
            FleetEvent::Stopping { is_at_once: true } => {
                line("Stopping the attempts, and salvaging their work.".into())
            }
            FleetEvent::Step(_) => String::new(),
        }
    }

    fn about(&self, worker: &str, id: &str, verb: String, rest: &str) -> String {
        format!("{:<1$}  {2}  {verb}  {3}", harmless(worker), self.width, harmless(&clip(id)), harmless(rest))
    }

    fn ending(&self, finished: &EndedAttempt, line: &dyn Fn(String) -> String) -> String {
        let EndedAttempt { worker, id, conclusion, reason, took, .. } = finished;
        let after = format!("after {}", rounded(*took));
        let (verb, rest) = match conclusion {
            Conclusion::HandedIn => ("handed in".green().to_string(), after),
            Conclusion::Blocked => ("blocked  ".yellow().to_string(), format!("{after}, by its agent")),
            Conclusion::Failed | Conclusion::NeverRan => ("failed   ".red().to_string(), format!("{after}: {reason}")),
            Conclusion::Lost => ("lost     ".red().to_string(), format!("{after}: {reason}")),
            Conclusion::Stopped => ("stopped  ".yellow().to_string(), format!("{after}: {reason}")),
        };
        let mut text = line(self.about(worker, id, verb, &rest));
        let mut detail = |said: &str| text += &format!("{:1$}{2}\n", "", self.width + 11, said);
        if let Some(error) = &finished.error {
            render_error(error).lines().for_each(&mut detail);
        }
        if let Some(branch) = &finished.salvaged {
            detail(&harmless(&format!("work: {branch}")));
        }
        if let Some(log) = &finished.log
            && matches!(conclusion, Conclusion::Failed | Conclusion::NeverRan)
        {
            detail(&harmless(&format!("log: {}", log.display())));
        }
        if let Some(owner) = &finished.blocked_for {
            let why = format!("for {}, since it fails again and again", clip(owner));
            text += &line(self.about(worker, id, "blocked  ".yellow().to_string(), &why));
        }
        text
    }
}

/// So that an event fits a line of 80 columns.
fn shortened(title: &str) -> String {
    const MOST_CHARACTERS: usize = 40;
    if title.chars().count() <= MOST_CHARACTERS {
        return title.to_owned();
    }
    title.chars().take(MOST_CHARACTERS - 1).chain(['…']).collect()
}

fn name_of(folder: &Path) -> String {
    format!("its work tree {} is removed", folder.file_name().unwrap_or_default().display())
}

/// As precise as one cares about: "42s", "3m 5s", "2h 14m".
fn rounded(took: Duration) -> String {
    let seconds = took.as_secs();
    span(Duration::from_secs(if seconds < 3600 { seconds } else { seconds / 60 * 60 }))
}

/// The same events for a program.
pub fn as_json(event: &FleetEvent<'_>, now: Time) -> String {
    let path = |path: &Path| path.display().to_string();
    let (name, fields) = match event {
        FleetEvent::Began { workers, folder } => ("began", json!({ "workers": workers, "dir": path(folder) })),
        FleetEvent::Started { worker, id, title, way, log } => {
            let how = match way {
                Way::Claim => "claim",
                Way::Reclaim => "reclaim",
                Way::Rework => "rework",
                Way::Resume => "resume",
            };
            ("started", json!({ "worker": worker, "item": id, "title": title, "how": how, "log": log.map(path) }))
        }
        FleetEvent::Ended(finished) => {
            let name = match finished.conclusion {
                Conclusion::HandedIn => "handed-in",
                Conclusion::Blocked => "blocked",
                Conclusion::Failed | Conclusion::NeverRan => "failed",
                Conclusion::Lost => "lost",
                Conclusion::Stopped => "stopped",
            };
            let fields = json!({
                "worker": finished.worker,
                "item": finished.id,
                "reason": (finished.conclusion != Conclusion::HandedIn).then_some(&finished.reason),
                "error": finished.error.as_ref().map(JsonError::of),
                "seconds": finished.took.as_secs(),
                "salvaged": finished.salvaged,
                "log": finished.log.as_deref().map(path),
                "blocked_for": finished.blocked_for,
            });
            (name, fields)
        }
        FleetEvent::Trouble(outcome) => ("trouble", json!(OutcomeJson::of(outcome))),
        FleetEvent::Reconnected => ("reconnected", json!({})),
        FleetEvent::Outage { pause } => ("outage", json!({ "pause_seconds": pause.map(|pause| pause.as_secs()) })),
        FleetEvent::Removed(removed) => ("cleaned", removal(removed)),
        FleetEvent::Stopping { is_at_once } => ("stopping", json!({ "at_once": is_at_once })),
        FleetEvent::Step(_) => return String::new(),
    };
    event_line(name, fields, now)
}

fn event_line(name: &str, mut fields: Value, now: Time) -> String {
    fields["version"] = VERSION.into();
    fields["event"] = name.into();
    fields["time"] = time::show(now).into();
    to_line(&fields)
}

fn removal(Removed { id, folder, branch }: &Removed) -> Value {
    json!({ "item": id, "worktree": folder.display().to_string(), "branch": branch })
}

pub fn summary(tally: &Tally) -> String {
    let group = |name: &'static str, ids: &[String]| {
        let mut times: Vec<(&String, usize)> = Vec::new();
        for id in ids {
            match times.iter_mut().find(|(other, _)| *other == id) {
                Some((_, times)) => *times += 1,
                None => times.push((id, 1)),
            }
        }
        let named = times
            .into_iter()
            .map(|(id, times)| if times == 1 { clip(id) } else { format!("{} ({times} times)", clip(id)) });
        let named = if ids.is_empty() { String::new() } else { format!(": {}", list(named, "and")) };
        harmless(&format!("{} {name}{named}", ids.len())) + "\n"
    };
    [
        "\n".into(),
        group("handed in", &tally.handed_in),
        group("failed", &tally.failed),
        group("blocked", &tally.blocked),
    ]
    .concat()
}

pub fn summary_as_json(Tally { handed_in, failed, blocked }: &Tally, now: Time) -> String {
    event_line("summary", json!({ "handed_in": handed_in, "failed": failed, "blocked": blocked }), now)
}

/// The live view, in at most so many lines.
pub fn live(overview: &FleetOverview, height: usize) -> Vec<String> {
    let is_busy = |(_, doing): &&(String, Doing)| matches!(doing, Doing::Attempt { .. });
    let mut shown: Vec<&(String, Doing)> = overview.workers.iter().collect();
    let busy = shown.iter().filter(|worker| is_busy(worker)).count();
    let room = height.saturating_sub(2 + usize::from(overview.hindrance.is_some()));
    let is_cut = shown.len() > room;
    if is_cut {
        shown.sort_by_key(|worker| !is_busy(worker));
        shown.truncate(room.saturating_sub(1));
    }
    let rows = shown.iter().map(|(name, doing)| match doing {
        Doing::Nothing => row![name, "free"],
        Doing::Holding(id) => row![name, "holds", id, "", "(not worked on here)"],
        Doing::Attempt { id, title, step, since } => {
            let step = match step {
                WorkerStep::SettingUp => "setting up",
                WorkerStep::Working => "working",
                WorkerStep::WindingUp => "winding up",
            };
            row![name, format!("{step:<10}"), id, format!("{:>7}", rounded(since.elapsed())), title]
        }
    });
    let FleetOverview { handed_in, failed, blocked, ready, in_review, workers, .. } = overview;
    let heading = format!("{busy} of {} busy, {ready} ready, {in_review} in review", workers.len());
    let so_far = format!("{handed_in} handed in, {failed} failed, {blocked} blocked");
    let mut lines = vec![String::new(), format!("{}  |  {so_far}", heading.bold())];
    lines.extend(overview.hindrance.map(|hindrance| hindered(hindrance).yellow().to_string()));
    for (line, worker) in table(rows.collect(), "  ").lines().zip(&shown) {
        lines.push(if is_busy(worker) { line.to_owned() } else { line.dimmed().to_string() });
    }
    if is_cut {
        lines.push(format!("  and {} more", workers.len() - shown.len()));
    }
    lines.truncate(height);
    lines
}

fn hindered(hindrance: Hindrance) -> String {
    match hindrance {
        Hindrance::Stopping => "Stopping: no more stories are started.".into(),
        Hindrance::Offline => "The board cannot be reached or changed. Trying again.".into(),
        Hindrance::Outage { until } if until <= Instant::now() => "Outage: one story at a time is tried.".into(),
        Hindrance::Outage { until } => {
            format!("Outage: one story is tried in {}.", rounded(until.saturating_duration_since(Instant::now())))
        }
        Hindrance::Review => "No new story is started until fewer wait for review.".into(),
    }
}

pub fn cleaned(cleaned: &Cleaned, is_dry_run: bool) -> String {
    let (removed, deleted) = if is_dry_run { ("Would remove", "Would delete") } else { ("Removed", "Deleted") };
    let mut lines = Vec::new();
    for Removed { folder, branch, .. } in &cleaned.removed {
        lines.push(format!("{removed} {} and the branch {branch}.", folder.display()));
    }
    lines.extend(cleaned.remote_branches.iter().map(|branch| format!("{deleted} {branch} on the remote.")));
    lines.extend(cleaned.kept.iter().map(|(folder, hold)| format!("Kept {}: {}.", folder.display(), reason(hold))));
    if lines.is_empty() {
        lines.push("There is nothing to clean.".into());
    }
    lines.iter().map(|line| harmless(line) + "\n").collect()
}

pub fn cleaned_as_json(cleaned: &Cleaned) -> String {
    let kept = cleaned.kept.iter();
    let kept = kept.map(|(folder, hold)| json!({ "worktree": folder.display().to_string(), "reason": reason(hold) }));
    to_line(&json!({
        "version": VERSION,
        "ok": true,
        "removed": cleaned.removed.iter().map(removal).collect::<Value>(),
        "kept": kept.collect::<Value>(),
        "remote_branches": cleaned.remote_branches,
    }))
}

fn reason(hold: &Hold) -> &str {
    match hold {
        Hold::Unmerged => "it has commits that are not merged",
        Hold::Uncommitted => "it has changes that are not committed",
        Hold::InUse => "it is in use",
        Hold::Failed(error) => &error.cause,
    }
}
