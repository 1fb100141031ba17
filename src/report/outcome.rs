//! What came of a board command, for people and as JSON.

use chrono::TimeDelta;
use owo_colors::OwoColorize;
use serde::Serialize;

use super::json::{self, FindingJson, JsonError, VERSION};
use super::notes::work;
use super::{brief, harmless, human, notes};
use crate::act::notes::WorkNote;
use crate::act::{ChangedFile, Ending, ItemAfter, Outcome};
use crate::base::words::{clip, list, shell};
use crate::boards::Stage;
use crate::document::time;
use crate::judge::Verdict;
use crate::model::action::Action;
use crate::query::item::ItemView;

/// The names of these fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct OutcomeJson<'a> {
    version: u32,
    ok: bool,
    commit: Option<String>,
    attempts: u32,
    findings: Vec<FindingJson<'a>>,
    error: Option<JsonError<'a>>,
    item: Option<&'a ItemView>,
    /// All that it was about, of which `item` is the first.
    items: Vec<&'a ItemView>,
    notes: Vec<String>,
    warnings: Vec<String>,
    /// Only for a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    brief: Option<String>,
    /// Only for a dry run.
    #[serde(skip_serializing_if = "String::is_empty")]
    diff: String,
}

impl<'a> OutcomeJson<'a> {
    pub fn of(outcome: &'a Outcome) -> Self {
        Self {
            version: VERSION,
            ok: outcome.is_ok(),
            commit: if let Ending::Landed(commit) = outcome.ending { Some(commit.to_string()) } else { None },
            attempts: outcome.attempts,
            findings: outcome.findings.iter().map(FindingJson::of).collect(),
            error: outcome.error().map(JsonError::of),
            item: outcome.item().map(|item| &item.view),
            items: outcome.items.iter().map(|item| &item.view).collect(),
            brief: outcome.item().and_then(|item| item.brief.as_ref()).map(brief::text),
            notes: outcome
                .items
                .iter()
                .flat_map(|item| &item.work)
                .map(work::sentence)
                .chain(notes::lines(&outcome.notes))
                .collect(),
            warnings: notes::lines(&outcome.warnings),
            diff: outcome.diff.iter().map(unified_diff).collect(),
        }
    }
}

pub fn as_json(outcome: &Outcome) -> String {
    json::to_line(&OutcomeJson::of(outcome))
}

/// The changes as `git diff` shows them, with colour codes.
pub fn diff(files: &[ChangedFile]) -> String {
    let line = |line: &str| match (harmless(line), line.as_bytes().first()) {
        (line, Some(b'+')) => format!("{}\n", line.green()),
        (line, Some(b'-')) => format!("{}\n", line.red()),
        (line, _) => line + "\n",
    };
    files.iter().map(unified_diff).collect::<String>().lines().map(line).collect()
}

/// What was done, for standard output.
pub fn result(outcome: &Outcome) -> String {
    let sentences = headlines(outcome).into_iter().chain(notes::lines(&outcome.notes));
    diff(&outcome.diff) + &sentences.map(|sentence| harmless(&sentence) + "\n").collect::<String>()
}

/// Findings, warnings and the error, for standard error.
pub fn complaints(outcome: &Outcome) -> String {
    let findings = human::render(&Verdict { findings: outcome.findings.clone(), ..Verdict::default() }, false);
    let warnings = notes::lines(&outcome.warnings)
        .into_iter()
        .map(|text| format!("{}: {}\n", "warning".yellow().bold(), harmless(&text)));
    [findings].into_iter().chain(warnings).chain(outcome.error().map(human::render_error)).collect()
}

fn headlines(outcome: &Outcome) -> Vec<String> {
    if outcome.items.len() < 2 {
        return Vec::from_iter(headline(outcome));
    }
    let ids = list(outcome.items.iter().map(|item| &item.view.id), "and");
    match outcome.ending {
        Ending::Landed(_) => {
            let each: Option<Vec<String>> = outcome.items.iter().map(|item| about_item(item, true)).collect();
            each.unwrap_or_else(|| vec![format!("Landed the change to {ids}.")])
        }
        Ending::WouldLand => vec![format!("This would land for {ids}. Nothing has changed.")],
        Ending::AlreadySo => vec!["Nothing had to change.".to_owned()],
        _ => Vec::new(),
    }
}

fn headline(outcome: &Outcome) -> Option<String> {
    let subject = outcome.subject.as_deref().unwrap_or_default();
    let about_item = |is_new| outcome.item().and_then(|item| about_item(item, is_new));
    match outcome.ending {
        Ending::Landed(_) => {
            about_item(true).or_else(|| outcome.subject.as_ref().map(|_| format!("Landed: {subject}")))
        }
        Ending::AlreadySo => {
            about_item(false).or_else(|| outcome.notes.is_empty().then(|| "Nothing had to change.".into()))
        }
        Ending::WouldLand if subject.is_empty() => Some("This was a dry run, so nothing has changed.".into()),
        Ending::WouldLand => Some(format!("This would land as \"{subject}\". Nothing has changed.")),
        Ending::Refused | Ending::NothingToClaim(_) | Ending::Failed(_) => None,
    }
}

/// `is_new` unless the item stood so before the command.
fn about_item(item: &ItemAfter, is_new: bool) -> Option<String> {
    if let [.., WorkNote::Merged { branch, into }] = &item.work[..] {
        let deed = if item.action == Some(Action::Accept) { "accepted" } else { "closed" };
        return Some(format!("Merged {} into {}, and {deed} {}.", clip(branch), clip(into), item.view.id));
    }
    let sentences = [about_step(item, is_new)?].into_iter().chain(item.work.iter().map(work::sentence));
    Some(sentences.collect::<Vec<_>>().join(" "))
}

fn about_step(item: &ItemAfter, is_new: bool) -> Option<String> {
    let ItemView { id, title, generation, .. } = &item.view;
    let claim = || format!("{id} \"{}\"{} (generation {generation}).", clip(title), until(item));
    Some(match item.action.as_ref()? {
        Action::Claim if is_new => format!("Claimed {}", claim()),
        Action::Reclaim if is_new => format!("Reclaimed {}", claim()),
        Action::Claim | Action::Reclaim => format!("This work tree already holds {}", claim()),
        Action::New(_) | Action::NewAll(_) => format!("Added {id} \"{}\" at {}.", clip(title), clip(&item.view.status)),
        Action::Note(_) if is_new => format!("Added the note to {id}."),
        Action::Release if is_new => format!("Released {id}."),
        Action::Accept if is_new => format!("Accepted {id}."),
        Action::Unblock => format!("{id} is not blocked{}.", if is_new { " any more" } else { "" }),
        Action::Block { owner, .. } => format!("{id} is blocked, and waits for {}.", clip(owner)),
        Action::Move { .. } | Action::Reject { .. }
            if let (Stage::InProgress, Some(holder)) = (item.card.stage, &item.view.holder) =>
        {
            format!("{id} is at {}, and {} holds it{}.", clip(&item.view.status), clip(holder), until(item))
        }
        Action::Heartbeat | Action::Move { .. } | Action::Release | Action::Accept | Action::Reject { .. } => {
            standing(item)
        }
        _ => return None,
    })
}

fn standing(item: &ItemAfter) -> String {
    let ItemView { id, status, holder, .. } = &item.view;
    match (item.card.stage, &item.card.acceptance_owner, holder) {
        (Stage::InReview, Some(owner), _) => format!("{id} is in review, and waits for {}.", clip(owner)),
        (Stage::InReview, None, _) => format!("{id} is in review."),
        (Stage::InProgress, _, Some(holder)) => format!("{} holds {id}{}.", clip(holder), until(item)),
        (Stage::InProgress, _, None) if item.view.generation > 0 => {
            format!("{id} is at {}, with no claim. Its worker runs `kanban-guard claim {}`.", clip(status), shell(id))
        }
        _ if item.action == Some(Action::Reject { release: false }) && item.view.generation > 0 => {
            format!("{id} is at {}. Its worker runs `kanban-guard claim {}` again.", clip(status), shell(id))
        }
        _ => format!("{id} is at {}.", clip(status)),
    }
}

/// " until 10:00 UTC", with the date if the hour alone could mislead.
fn until(item: &ItemAfter) -> String {
    let Some(end) = item.view.lease_until.as_deref().and_then(time::timestamp) else { return String::new() };
    let is_soon = (TimeDelta::zero()..TimeDelta::hours(12)).contains(&(end - item.now));
    let stamp = time::show(end);
    let (date, clock) = stamp.split_once('T').unwrap_or_default();
    let clock = clock.get(..5).unwrap_or(clock);
    if is_soon { format!(" until {clock} UTC") } else { format!(" until {date} {clock} UTC") }
}

fn unified_diff(ChangedFile { path, old, new }: &ChangedFile) -> String {
    let side = |bytes: &Option<Vec<u8>>, letter: &str| match bytes {
        Some(bytes) => (String::from_utf8_lossy(bytes).into_owned(), format!("{letter}/{path}")),
        None => (String::new(), "/dev/null".to_owned()),
    };
    let ((old, old_name), (new, new_name)) = (side(old, "a"), side(new, "b"));
    let mut options = diffy::DiffOptions::new();
    let patch = options.set_original_filename(old_name).set_modified_filename(new_name).create_patch(&old, &new);
    diffy::PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch).to_string()
}
