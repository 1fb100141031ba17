//! A change to one item: its move, its fixed fields, its end.

use super::GenericBoard;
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
    if let Some(old) = step.old.filter(|_| !description.allow_delete).filter(loses_id)
        && step.after.find(&old.id)?.is_empty()
    {
        out.push(deleted(board, old, step.new));
    }
    let start = out.len();
    match (step.old, step.new) {
        (None, Some(new)) => out.extend(wrong_start(board, new)),
        (Some(old), Some(new)) => {
            out.extend(wrong_move(board, old, new));
            let fixed = description.immutable.iter().filter(|key| **key != description.id_field);
            out.extend(fixed.filter_map(|key| changed_field(key, old, new)));
        }
        (_, None) => {}
    }
    if out.iter().skip(start).any(|fault| fault.rule == Rule::IllegalTransition) {
        out.extend(board.misspelling());
    }
    Ok(())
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
    initial.find(status).is_none().then(|| {
        let message = format!("{} is new, so it cannot be {} yet", clip(&new.id), clip(status));
        let help = format!("add it as {}, and move it in a later commit.", list(initial.iter(), "or"));
        new.at(&board.description.status_field, Rule::IllegalTransition, message, help)
    })
}

fn wrong_move(board: &GenericBoard, old: &Item, new: &Item) -> Option<Finding> {
    let description = &board.description;
    let to = board.status(new).filter(|_| description.transitions.is_some())?;
    let (id, target) = (clip(&new.id), clip(to));
    let (message, help) = match board.status(old).map(|from| (from, description.exits(from))) {
        Some((from, _)) if from.to_lowercase() == to.to_lowercase() => return None,
        Some((_, Some(exits))) if exits.find(to).is_some() => return None,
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
    let date = |node: &Node| node.date().and(node.text()).map(str::to_owned);
    let is_same_date = date(before).zip(after.and_then(date)).is_some_and(|(old, new)| same_date(&old, &new));
    (!Node::same(Some(before), after) && !is_same_date).then(|| {
        let message = format!("`{key}` of {} changes", clip(&new.id));
        new.at(key, Rule::ImmutableField, message, format!("it never changes; put back {}.", before.describe()))
    })
}
