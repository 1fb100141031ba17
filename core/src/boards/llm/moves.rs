//! A change to a story: its creation, deletion, move and fixed fields. Claims and gates have files of their own.

use super::config::Schema;
use super::story::{ACTIVITY, BACKLOG, ClaimChange, DONE, READY, Story};
use super::{LlmBoard, acceptance, claims, content, criteria, links};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::Step;
use crate::document::{Document, markdown, time};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(board: &LlmBoard, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let (old, new) = match (step.old.map(Story), step.new.map(Story)) {
        (old, Some(new)) => (old, new),
        (old, None) => {
            out.extend(old.map(deletion));
            return Ok(());
        }
    };
    activity(step, new, out);
    acceptance::check(step.actor, old, new, out);
    let Some(old) = old else {
        out.extend(creation(&board.schema, new));
        return Ok(());
    };
    let change = ClaimChange::between(old, new);
    let illegal = transition(&board.schema, step, old, new)?;
    if illegal.is_none() {
        readiness(old, new, change, out);
    }
    out.extend(illegal);
    fixed_fields(old, new, out);
    out.extend(criteria::check(step.actor.author, old, new));
    claims::check(board, step, old, new, change, out)
}

fn deletion(old: Story<'_>) -> Finding {
    let help = "a story keeps its file for good, so that its id is never issued again.\n\
                To abandon one, close it with `kanban-guard move ID --to done --superseded-by OTHER`.";
    old.finding(Rule::ItemDeleted, format!("{} is deleted, renamed or moved", old.id), help).remedy(Remedy::Undo)
}

fn creation(schema: &Schema, new: Story<'_>) -> Option<Finding> {
    let (id, status, initial) = (&new.id, new.status(), schema.initial_statuses());
    if schema.has_status(status) && !initial.contains(&status) {
        let help = format!(
            "a new story starts at {}. Create it there, then move it one status a commit.",
            list(initial, "or")
        );
        return Some(new.at("status", Rule::IllegalTransition, format!("{id} cannot be created at {status}"), help));
    }
    if let Some(generation @ 1..) = new.generation() {
        let message = format!("{id} is created at generation {generation}, but has never been claimed");
        return Some(new.at("claim_generation", Rule::BadGeneration, message, "write `claim_generation: 0`."));
    }
    (status == READY && new.is_blocked())
        .then(|| blocked(new, "be created ready", "leave it in the backlog until the blocker is cleared."))
}

fn transition(schema: &Schema, step: &Step<'_>, old: Story<'_>, new: Story<'_>) -> Result<Option<Finding>> {
    let (id, from, to) = (&new.id, old.status(), new.status());
    // An invalid new status is reported as such, and an invalid old one may be mended.
    if from == to || !schema.has_status(to) || !schema.has_status(from) && (to != DONE || old.was_closed()) {
        return Ok(None);
    }
    let legal = schema.moves_from(from);
    if legal.contains(&to) || to == DONE && schema.has_status(from) && new.is_superseded() {
        return Ok(None);
    }
    let mut help = match legal.as_slice() {
        [] if schema.has_status(from) => format!("{from} is final. Create a new story for what is left to do."),
        [] => "set a valid status that is not final first.".to_owned(),
        _ => "take one legal step in each commit.".to_owned(),
    };
    if to == DONE && old.is_epic() && new.is_epic() && schema.has_status(from) {
        let children = links::children(id, step.after)?;
        let open: Vec<&str> =
            children.iter().filter(|child| Story(child).status() != DONE).map(|child| child.id.as_str()).collect();
        match (children.is_empty(), open.is_empty()) {
            (false, true) => return Ok(None),
            (false, false) => {
                help += &format!(" An epic closes directly once its children are done; {} not.", verb(&open))
            }
            (true, _) => help += " An epic closes directly only if it has children, all done.",
        }
    }
    let mut message =
        format!("{id} cannot move from {} to {to}", if from.is_empty() { "no status".into() } else { clip(from) });
    if !legal.is_empty() {
        message += &format!(", only to {}", list(legal, "or"));
    }
    Ok(Some(new.at("status", Rule::IllegalTransition, message, help).remedy(Remedy::Undo)))
}

fn verb(ids: &[&str]) -> String {
    format!("{} {}", list(ids, "and"), if ids.len() == 1 { "is" } else { "are" })
}

fn readiness(old: Story<'_>, new: Story<'_>, change: ClaimChange, out: &mut Vec<Finding>) {
    if change == ClaimChange::Claim {
        if old.status() == READY && new.status() != READY {
            out.extend(content::unready(new));
        }
        if new.is_blocked() {
            out.push(
                blocked(new, "be claimed", "pick another story until the blocker is cleared.").remedy(Remedy::Undo),
            );
        }
    } else if old.status() == BACKLOG && new.status() == READY && new.is_blocked() {
        out.push(blocked(new, "become ready", "leave it in the backlog until the blocker is cleared."));
    }
}

fn blocked(story: Story<'_>, action: &str, help: &str) -> Finding {
    story.at("blocked", Rule::NotReady, format!("{} is blocked, so it cannot {action}", story.id), help)
}

fn fixed_fields(old: Story<'_>, new: Story<'_>, out: &mut Vec<Finding>) {
    let stays_done = old.status() == DONE && new.status() == DONE;
    let keys = ["created", "completed", "accepted_by", "superseded_by"];
    for key in keys.into_iter().take(if stays_done { keys.len() } else { 1 }).filter(|key| old.differs(new, key)) {
        let (before, after) = (old.fields.get(key), new.fields.get(key));
        let is_mend = match key {
            "created" | "completed" => {
                let respelt = old.text(key).zip(new.text(key)).is_some_and(|(old, new)| time::same_date(old, new));
                respelt || before.is_none_or(|node| node.date().is_none())
            }
            // A gated story that was closed without its stamp may still get it; the gate says from whom.
            "accepted_by" => before.map_or(old.is_gated(), |node| node.text().is_none()),
            _ => before.is_some_and(|node| node.text().is_none()),
        };
        if !is_mend {
            let [before, after] =
                [before, after].map(|node| node.map_or_else(|| "null".into(), |node| node.describe()));
            let message = format!("`{key}` of {} changes from {before} to {after}", new.id);
            out.push(new.at(
                key,
                Rule::ImmutableField,
                message,
                format!("set it back to {before}; note any correction under Activity."),
            ));
        }
    }
}

fn activity(step: &Step<'_>, new: Story<'_>, out: &mut Vec<Finding>) {
    let added = step.added(ACTIVITY);
    let mut flawed =
        added.iter().filter_map(|entry| Some((entry.line, entry_flaw(entry.text.strip_prefix("- ")?)?))).peekable();
    if flawed.peek().is_none() {
        return;
    }
    let Ok(document) = Document::split(&new.0.text) else { return };
    let lines = markdown::lines(document.body, document.body_line);
    // An indented or fenced bullet is a detail of the entry above it.
    let is_entry = |number: u32| {
        let line = lines.get(number.saturating_sub(document.body_line) as usize);
        line.is_some_and(|line| !line.fenced && !line.text.starts_with([' ', '\t']))
    };
    if let Some((line, flaw)) = flawed.find(|(line, _)| is_entry(*line)) {
        let help = "write `- 2026-06-01T09:00:00Z your-handle: what happened`.";
        out.push(new.finding(Rule::BodyLayout, format!("a new Activity entry of {} {flaw}", new.id), help).line(line));
    }
}

fn entry_flaw(entry: &str) -> Option<&'static str> {
    let is_markup = |c: char| !c.is_alphanumeric();
    let entry = entry.trim_start_matches(is_markup);
    let after_handle = || Some(entry.split_once([' ', '(', '['])?.1.trim_start_matches(is_markup));
    let Some((_, rest)) = time::leading_date(entry).or_else(|| time::leading_date(after_handle()?)) else {
        return Some("has no timestamp");
    };
    let rest = rest.trim_start_matches(|c: char| !c.is_alphabetic() || matches!(c, 'T' | 'Z'));
    (rest.is_empty() || rest.trim_end_matches(|c: char| !c.is_alphabetic()) == "UTC")
        .then_some("has nothing after its timestamp")
}
