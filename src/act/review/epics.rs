//! An epic is no work of its own, and its children wait for what it waits for.

use std::collections::HashSet;

use crate::act::Landed;
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::boards::{Board, Card, View};
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::query::cards::{Dependency, Obstacle};
use crate::snapshot::BoardAt;

/// The objection to starting an epic that has open children, or an item whose epic waits. A task that merely has
/// subtasks may be claimed by its name.
pub fn epic_in_the_way(
    landed: &Landed<'_>,
    board: BoardAt<'_>,
    rules: &dyn Board,
    item: &Item,
) -> Result<Option<Finding>> {
    let card = rules.card(item);
    let is_epic = card.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("epic"));
    if card.stage.is_under_way() || !is_epic && !may_inherit_a_wait(board, rules, &card)? {
        return Ok(None);
    }
    let cards = landed.open(board)?.cards;
    let Some(listed) = cards.get(&item.id) else { return Ok(None) };
    let (message, help) = match cards.obstacle(listed) {
        Some(Obstacle::Epic(children)) if is_epic => (
            format!("{} is an epic, whose work is in {}", item.id, list(children.into_iter().map(clip), "and")),
            format!("`kanban-guard claim --epic {}` takes the best of its items.", shell(&item.id)),
        ),
        _ => {
            // Code that is not merged has a rule of its own.
            let is_open = |on: &Dependency<'_>| !on.is_met() && !on.item.is_some_and(|other| other.is_unmerged);
            let open: Vec<String> =
                cards.inherited_dependencies(listed).filter(is_open).map(|on| clip(on.id())).collect();
            if open.is_empty() {
                return Ok(None);
            }
            let message = format!("{} is claimed while its epic waits for {}", item.id, list(&open, "and"));
            (message, "pick other work with `kanban-guard claim`.".to_owned())
        }
    };
    Ok(Some(Finding { line: None, ..item.finding(Rule::DependencyOpen, message, help) }.remedy(Remedy::None)))
}

/// Whether any epic above it has a dependency. That spares most claims the reading of every card.
fn may_inherit_a_wait(board: BoardAt<'_>, rules: &dyn Board, card: &Card) -> Result<bool> {
    let (mut next, mut seen) = (card.epic.clone(), HashSet::new());
    while let Some(id) = next.filter(|id| seen.insert(id.clone())) {
        let Some(epic) = board.item(&id)?.map(|epic| rules.card(&epic)) else { break };
        if !epic.depends_on.is_empty() {
            return Ok(true);
        }
        next = epic.epic;
    }
    Ok(false)
}
