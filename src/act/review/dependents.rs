//! No story starts on a base that lacks what it depends on.

use std::collections::HashSet;

use crate::act::Landed;
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::boards::{Board, View};
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::journal::Journal;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::BoardAt;

/// The objection to claiming an item whose dependencies are done, but not merged.
pub fn awaited_code(
    landed: &Landed<'_>,
    board: BoardAt<'_>,
    rules: &dyn Board,
    item: &Item,
) -> Result<Option<Finding>> {
    if !may_await_code(board, rules, item)? {
        return Ok(None);
    }
    let open = landed.open(board)?;
    let Some(listed) = open.cards.get(&item.id) else { return Ok(None) };
    let mut awaited = open.cards.awaited(listed);
    awaited.retain(|id| open.cards.get(id).is_some_and(|dependency| dependency.is_unmerged));
    let Some(first) = awaited.first() else { return Ok(None) };
    let verb = if awaited.len() == 1 { "is" } else { "are" };
    let message = format!("{} waits for {}, which {verb} done but not merged", item.id, list(&awaited, "and"));
    let help = format!(
        "pick other work with `kanban-guard claim`. It is offered once {} has that code; \
         `kanban-guard review {} --stat` shows where it is.",
        clip(landed.code().branch),
        shell(first)
    );
    Ok(Some(Finding { line: None, ..item.finding(Rule::WorkUnmerged, message, help) }.remedy(Remedy::None)))
}

/// Whether any item that it could wait for was closed unmerged. That spares most claims the reading of every card.
fn may_await_code(board: BoardAt<'_>, rules: &dyn Board, item: &Item) -> Result<bool> {
    let card = rules.card(item);
    let mut pending: Vec<String> = card.depends_on.into_iter().chain(card.epic).collect();
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        let other = if seen.insert(id.clone()) { board.item(&id)? } else { None };
        let Some(other) = other else { continue };
        if Journal::of(&other).marks().awaits_merge {
            return Ok(true);
        }
        let card = rules.card(&other);
        pending.extend(card.superseded_by);
        if card.stage.is_open() {
            pending.extend(card.depends_on.into_iter().chain(card.epic));
        }
    }
    Ok(false)
}
