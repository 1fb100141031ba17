//! `counter.json`, which sees to it that no id is issued twice.

use std::collections::HashSet;

use super::task;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::{Records, View};
use crate::document::expect::mistyped;
use crate::document::{Unreadable, yaml};
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub const FILE: &str = "counter.json";

pub fn check(records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let added = added_tasks(records)?;
    let counter_changes = records.arriving.contains(&FILE);
    if added.is_empty() && !counter_changes && !records.before.is_empty() {
        return Ok(());
    }
    let before: Vec<_> = records.before.iter().filter_map(|board| read(*board).transpose()).collect::<Result<_>>()?;
    let issued = before.iter().flatten().copied().max();
    let highest = match issued {
        Some(_) => added.iter().map(|(_, id)| *id).max_by_key(|id| task::number(id)).map(str::to_owned),
        None if counter_changes || records.before.is_empty() => highest_id(records.after)?,
        None => None,
    };
    let least = highest.as_deref().map(|id| task::number(id).saturating_add(1)).max(issued).unwrap_or(1);
    let low = |message: String| {
        let help = format!("write `{{\"next\": {least}}}` in {FILE}, so that no id is issued twice.");
        Finding::new(Rule::CounterLow, message, help).path(FILE).line(1)
    };
    match (read(records.after)?, issued) {
        (None, _) => {
            out.extend((!before.is_empty()).then(|| low(format!("{FILE} is removed")).remedy(Remedy::Rearrange)))
        }
        (Some(Err(why)), _) => {
            let weight = if before.iter().any(Result::is_err) { Weight::Capped } else { Weight::Full };
            out.extend(counter_changes.then(|| Finding::unreadable(Rule::Unreadable, FILE, &why).weight(weight)));
        }
        (Some(Ok(next)), Some(issued)) if next < issued => {
            out.push(low(format!("the counter falls from {issued} to {next}")));
        }
        (Some(Ok(next)), _) => {
            let taken = highest.filter(|id| task::number(id) >= next);
            out.extend(taken.map(|id| low(format!("the counter is at {next}, but {} exists", clip(&id)))));
        }
    }
    issued.map_or(Ok(()), |issued| reused_ids(records, &added, issued, least, out))
}

/// The lowest number that neither the counter nor a task has reached.
pub fn next_free(board: &dyn View) -> Result<u64> {
    let counted = read(board)?.transpose().map_err(|why| why.in_file(FILE))?;
    Ok(highest_id(board)?.map(|id| task::number(&id).saturating_add(1)).max(counted).unwrap_or(1))
}

/// The file as the tool writes it.
pub fn written(next: u64) -> String {
    format!("{{\n  \"next\": {next}\n}}\n")
}

fn read(board: &dyn View) -> Result<Option<Result<u64, Unreadable>>> {
    let parse = |text: String| {
        let keys = yaml::parse_map(&text, 1)?;
        let node = keys.get("next").ok_or_else(|| {
            Unreadable::new(1, "it has no `next`", "write `{\"next\": N}`, with a number above every id so far.")
        })?;
        let next = node.integer().and_then(|next| u64::try_from(next).ok());
        next.ok_or_else(|| mistyped("next", node, "a whole number above every id so far"))
    };
    Ok(board.text(FILE)?.map(|text| parse(text?)))
}

/// The path and id of each task that none of the boards before had. With no such board, no task counts as new.
fn added_tasks<'a>(records: &Records<'a>) -> Result<Vec<(&'a str, &'a str)>> {
    let mut added = Vec::new();
    let tasks = records.arriving.iter().filter_map(|path| Some((*path, task::id_at(path)?)));
    for (path, id) in tasks.filter(|_| !records.before.is_empty()) {
        let mut is_new = true;
        for board in records.before {
            is_new &= board.find(id)?.is_empty();
        }
        added.extend(is_new.then_some((path, id)));
    }
    Ok(added)
}

fn highest_id(board: &dyn View) -> Result<Option<String>> {
    let mut highest: Option<(u64, String)> = None;
    board.any_entry(task::FOLDER, &mut |name, _| {
        let numbered = task::id_of_file(name).map(|id| (task::number(id), id));
        if let Some((number, id)) = numbered.filter(|(number, _)| highest.as_ref().is_none_or(|top| *number > top.0)) {
            highest = Some((number, id.to_owned()));
        }
        false
    })?;
    Ok(highest.map(|(_, id)| id))
}

fn reused_ids(
    records: &Records<'_>,
    added: &[(&str, &str)],
    issued: u64,
    free: u64,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let reused: Vec<_> = added.iter().filter(|(_, id)| task::number(id) < issued).collect();
    if reused.is_empty() {
        return Ok(());
    }
    // A misnamed task may be renamed to the id that it had all along.
    let mut owned = HashSet::new();
    for name in records.arriving.iter().filter_map(|path| task::id_at(path)) {
        for board in records.before {
            owned.extend(board.item(name)?.and_then(|task| task.fields.text("id").map(str::to_owned)));
        }
    }
    for ((path, id), free) in reused
        .into_iter()
        .filter(|(_, id)| !owned.contains(*id))
        .zip(0..)
        .map(|(task, at)| (task, free.saturating_add(at)))
    {
        let message = format!("{} is new, but the counter had reached {issued}: that id has been issued", clip(id));
        let help =
            format!("make it T-{free:04}, in the file's name and in `id`, and raise `next` in {FILE} above that.");
        out.push(Finding::new(Rule::IdReused, message, help).path(*path).item(*id).line(1).remedy(Remedy::Rearrange));
    }
    Ok(())
}
