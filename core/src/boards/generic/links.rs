//! Rules that span items: one file an id, references, cycles and limits.

use std::collections::{BTreeSet, HashSet};

use super::board::GenericBoard;
use super::claims;
use super::description::{Description, Reference, file_stem};
use super::names::is_pattern;
use super::references::{all_items, may_be_named, mentions_in, with_value};
use crate::base::error::Result;
use crate::base::words::{clip, count, list};
use crate::boards::{Links, View, duplicates};
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const ONE_FILE: &str = "the file that landed first keeps the id. Give the newcomer the next free one, in its \
                        frontmatter and its name.\nIf both are the same item, remove one.";

pub fn check(board: &GenericBoard, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let description = &*board.description;
    out.extend(duplicates::second_file(change, ONE_FILE)?);
    if let Some(new) = change.new {
        for reference in &description.references {
            dangling(description, reference, change, new, out)?;
        }
        out.extend(cycle(description, change, new)?);
        out.extend(over_limit(board, change, new)?);
        out.extend(claims::over_limit(board, change)?);
    }
    // Otherwise `item-deleted` names the cause.
    let may_go =
        |old: &Item| description.allow_delete || change.new.is_some_and(|new| description.is_given_id(old, new));
    match change.old.filter(|old| change.new.is_none_or(|new| new.id != old.id)) {
        Some(old) if may_go(old) => orphans(description, old, change.board, out),
        _ => Ok(()),
    }
}

fn dangling(
    description: &Description,
    reference: &Reference,
    change: &Links<'_>,
    new: &Item,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let field = &reference.field;
    let before = change.old.iter().flat_map(|old| mentions_in(old, field));
    let mut seen: HashSet<String> = before.map(|mention| description.id_key(mention.name)).collect();
    for mention in mentions_in(new, field).into_iter().filter(|it| seen.insert(description.id_key(it.name))) {
        if !mention.exists(description, change.board)? {
            let message = format!("`{field}` of {} names {}, which does not exist", clip(&new.id), clip(mention.name));
            let help = "correct the id, or add that item in the same commit.";
            out.push(new.at(field, Rule::DanglingReference, message, help).weight(weight(reference)));
        }
    }
    Ok(())
}

fn cycle(description: &Description, change: &Links<'_>, new: &Item) -> Result<Option<Finding>> {
    let Some(field) = &description.depends_on else { return Ok(None) };
    let names = |item: &'_ Item| -> Vec<String> {
        mentions_in(item, field).iter().map(|mention| description.id_key(mention.name)).collect()
    };
    // Under a new id, an item may close a cycle with the dependencies that it had.
    let had: HashSet<String> = change.old.filter(|old| old.id == new.id).map(names).into_iter().flatten().collect();
    let targets = |item: &Item, besides: &HashSet<String>| -> Result<Vec<String>> {
        let mentions =
            mentions_in(item, field).into_iter().filter(|it| !besides.contains(&description.id_key(it.name)));
        let found = mentions.filter_map(|mention| mention.target(description, change.board).transpose());
        found.map(|target| Ok(target?.id.clone())).collect()
    };
    let added = targets(new, &had)?;
    if added.contains(&new.id) {
        let message = format!("{} depends on itself", clip(&new.id));
        return Ok(Some(new.at(field, Rule::DependencyCycle, message, "remove that dependency.")));
    }
    let added: Vec<&str> = added.iter().map(String::as_str).collect();
    let is_awaited = || may_be_named(new, field, change.board);
    change.cycles.through_resolved(
        new,
        field,
        &added,
        change.board,
        &|item| targets(item, &HashSet::new()),
        &is_awaited,
    )
}

/// Objects if `new` enters a status that is full.
fn over_limit(board: &GenericBoard, change: &Links<'_>, new: &Item) -> Result<Option<Finding>> {
    let description = &*board.description;
    let row = |item: &Item| description.limits.row(board.written_status(item)?);
    let Some((status, most)) = row(new).filter(|own| change.old.and_then(row) != Some(*own)) else { return Ok(None) };
    let is_written_out = !is_pattern(status) && description.default_status.is_none();
    let mut fellows = if is_written_out {
        with_value(change.board, &description.status_field, status)?
    } else {
        all_items(change.board)?
    };
    fellows.retain(|item| description.is_item(&item.path) && row(item).is_some_and(|(own, _)| own == status));
    let ids = fellows.iter().map(|item| item.id.as_str());
    Ok((fellows.len() > *most).then(|| full_status(description, new, status, *most, ids)))
}

/// Says that `item` would make `ids` the items in a status that may have only `most`.
pub fn full_status<'a>(
    description: &Description,
    item: &Item,
    status: &str,
    most: usize,
    ids: impl Iterator<Item = &'a str>,
) -> Finding {
    let ids = list(ids.map(clip), "and");
    let message = format!("{} would have {ids}, but its limit is {}", clip(status), count(most, "item"));
    let help = format!("move an item out of {} first.", clip(status));
    item.at(&description.status_field, Rule::WipLimit, message, help).remedy(Remedy::Undo)
}

/// The references that lose their target when `gone` leaves the board.
fn orphans(description: &Description, gone: &Item, board: &dyn View, out: &mut Vec<Finding>) -> Result<()> {
    if description.references.is_empty() || board.has_key(&description.ids.index, &description.id_key(&gone.id))? {
        return Ok(());
    }
    for reference in &description.references {
        let (field, mut names) = (&reference.field, BTreeSet::new());
        let referring =
            [with_value(board, field, &gone.id)?, with_value(board, field, file_stem(&gone.path))?].concat();
        for item in referring.iter().filter(|item| description.is_item(&item.path)) {
            for mention in mentions_in(item, field).into_iter().filter(|mention| mention.names(description, gone)) {
                if !mention.exists(description, board)? {
                    names.insert(clip(&item.id));
                }
            }
        }
        if !names.is_empty() {
            let message = format!("{} is gone, but is named in `{field}` of {}", clip(&gone.id), list(names, "and"));
            let finding = gone.finding(Rule::DanglingReference, message, "change those references in the same commit.");
            out.push(finding.weight(weight(reference)).remedy(Remedy::Rearrange));
        }
    }
    Ok(())
}

fn weight(reference: &Reference) -> Weight {
    if reference.is_lenient { Weight::Light } else { Weight::Full }
}
