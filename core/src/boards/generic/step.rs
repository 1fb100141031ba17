//! A change to one item: its move, its fixed parts, its end.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::board::GenericBoard;
use super::claims;
use super::names::same_name;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::Step;
use crate::document::Node;
use crate::document::time::same_date;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(board: &GenericBoard, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let description = &board.description;
    let loses_id = |old: &&Item| {
        step.new.is_none_or(|new| {
            description.id_key(&new.id) != description.id_key(&old.id) && !description.is_given_id(old, new)
        })
    };
    if !description.allow_delete
        && let Some(old) = step.old.filter(loses_id)
        && step.after.find(&old.id)?.is_empty()
    {
        out.push(deleted(board, old, step.new));
    }
    let start = out.len();
    match (step.old, step.new) {
        (None, Some(new)) => out.extend(wrong_start(board, new)),
        (Some(old), Some(new)) => {
            if !claims::is_release(board, step) {
                out.extend(wrong_move(board, old, new));
            }
            out.extend(changed_body(board, old, new));
            let fixed = description.immutable.iter().filter(|key| **key != description.id_field);
            out.extend(fixed.filter_map(|key| changed_field(key, old, new)));
        }
        (_, None) => {}
    }
    if out.iter().skip(start).any(|fault| fault.rule == Rule::IllegalTransition) {
        out.extend(board.misspelling());
    }
    out.extend(without_authority(board, step));
    claims::check(board, step, out)
}

/// Objects if the item enters a status that `who_may` keeps for others.
fn without_authority(board: &GenericBoard, step: &Step<'_>) -> Option<Finding> {
    let (description, author, new) = (&board.description, step.actor.author, step.new?);
    let row = |item: &Item| description.who_may.row(board.written_status(item)?);
    let (status, handles) = row(new).filter(|own| step.old.and_then(row) != Some(*own))?;
    let (id, status, rule) = (clip(&new.id), clip(status), Rule::AcceptanceRequired);
    let handles: Vec<&str> = handles.iter().map(|handle| handle.trim_start_matches('@')).collect();
    if let Some(handle) = handles.iter().find(|handle| author.speaks_for(handle)) {
        let doubt = step.actor.doubt(rule, handle, &format!("{id} is put in {status}"), &handles)?;
        let Finding { path, line, item, field, .. } = new.at(&description.status_field, doubt.rule, "", "");
        return Some(Finding { path, line, item, field, ..doubt });
    }
    let entitled = if handles.is_empty() { "nobody".into() } else { format!("only {}", list(&handles, "or")) };
    let message = format!("{} puts {id} in {status}, which {entitled} may do", author.label());
    let mut help = "leave that move to them.".to_owned();
    if author.handle.is_none()
        && let Some(handle) = handles.first()
    {
        help = format!("{help}\n{}", author.mapping_to(handle));
    }
    Some(new.at(&description.status_field, rule, message, help).remedy(Remedy::Undo))
}

/// The commit that freezes or thaws a body may change it too. Logs are no part of it, and go on growing.
fn changed_body(board: &GenericBoard, old: &Item, new: &Item) -> Option<Finding> {
    fn sections(item: &Item) -> BTreeMap<&str, &str> {
        let filled = item.prose.iter().filter(|prose| !prose.text.is_empty());
        filled.map(|prose| (prose.title.as_str(), prose.text.as_str())).collect()
    }
    let frozen_in = |item: &Item| board.description.frozen_in.find(board.written_status(item)?);
    let status = frozen_in(old).and(frozen_in(new))?;
    let (before, after) = (sections(old), sections(new));
    (before != after).then(|| {
        let changed = new.prose.iter().find(|prose| before.get(&*prose.title) != after.get(&*prose.title));
        let message = format!("the body of {} changes while it is in {}", clip(&new.id), clip(status));
        let help = "put it back. To change it, first move the item to another status, or add a new item.";
        let line = changed.or(new.prose.first()).map_or(1, |prose| prose.line);
        new.finding(Rule::SpecFrozen, message, help).line(line).remedy(Remedy::Undo)
    })
}

fn deleted(board: &GenericBoard, old: &Item, renamed: Option<&Item>) -> Finding {
    let id = clip(&old.id);
    let finding = match renamed {
        Some(new) => {
            let message = format!("{id} becomes {}, which deletes its id", clip(&new.id));
            new.at(&board.description.id_field, Rule::ItemDeleted, message, "keep the id; other files may name it.")
        }
        None => {
            let help = "items stay on this board. Give it a status that closes it.";
            old.finding(Rule::ItemDeleted, format!("{id} is deleted"), help)
        }
    };
    finding.remedy(Remedy::Undo)
}

fn wrong_start(board: &GenericBoard, new: &Item) -> Option<Finding> {
    let (status, initial) = (board.status(new)?, board.description.initial.as_ref()?);
    (!initial.has(status)).then(|| {
        let message = format!("{} is new, so it cannot be {} yet", clip(&new.id), clip(status));
        let help = format!("add it as {}, and move it in a later commit.", list(initial.iter(), "or"));
        new.at(&board.description.status_field, Rule::IllegalTransition, message, help)
    })
}

fn wrong_move(board: &GenericBoard, old: &Item, new: &Item) -> Option<Finding> {
    let description = &board.description;
    description.transitions.as_ref()?;
    let to = board.status(new)?;
    let (id, target) = (clip(&new.id), clip(to));
    let from = board.status(old).filter(|from| !board.is_leftover(from) || same_name(from, to));
    // Two statuses that match one pattern are one.
    let declared = |status| board.statuses.as_ref().and_then(|statuses| statuses.find(status)).unwrap_or(status);
    let (message, help) = match from.map(|from| (from, description.exits(from))) {
        Some((from, _)) if same_name(declared(from), declared(to)) => return None,
        Some((_, Some(exits))) if exits.has(to) => return None,
        Some((from, Some(exits))) => (
            format!("{id} cannot move from {} to {target}, only to {}", clip(from), list(exits.iter(), "or")),
            "make one of those moves, and one move a commit.",
        ),
        Some((from, None)) => {
            (format!("{id} cannot move from {} to {target}: it is final", clip(from)), "leave it, and add a new item.")
        }
        None if description.exits(to).is_some() => return None,
        None => (
            format!("{id} had no valid status, so it cannot go straight to {target}, which is final"),
            "give it a status that is not final, and move it in a later commit.",
        ),
    };
    Some(new.at(&description.status_field, Rule::IllegalTransition, message, help).remedy(Remedy::Undo))
}

/// A value that was missing may be filled in.
fn changed_field(key: &str, old: &Item, new: &Item) -> Option<Finding> {
    let (before, after) = (old.fields.get(key)?, new.fields.get(key));
    (!Node::same(Some(before), after) && !after.is_some_and(|after| keeps_date(key, before, after))).then(|| {
        let message = format!("`{key}` of {} changes", clip(&new.id));
        new.at(key, Rule::ImmutableField, message, format!("it never changes; put back {}.", before.describe()))
    })
}

/// Whether `after` is a date that respells `before`, or that mends a value which was meant as a date and is none.
fn keeps_date(key: &str, before: &Node, after: &Node) -> bool {
    let (Some(old), Some(new)) = (before.text(), after.date().and(after.text())) else { return false };
    if before.date().is_some() {
        return same_date(old, new);
    }
    let numbers: Vec<&str> = old.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
    let day = match numbers[..] {
        [year, month, day, ..] if year.len() == 4 => {
            NaiveDate::parse_from_str(&format!("{year}-{month}-{day}"), "%F").ok()
        }
        _ => None,
    };
    let is_meant_as_date = numbers.len() > 1 || ["date", "created"].iter().any(|word| key.contains(word));
    day.map_or(is_meant_as_date, |day| same_date(&day.to_string(), new))
}
