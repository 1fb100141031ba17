//! The warning for an item that is closed before what it depends on.

use crate::act::{Ending, ItemAfter, Landed, Outcome};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::Stage;
use crate::git::Oid;
use crate::model::action::Action;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::query::cards::Dependency;

/// `tree` is the board branch's after the change, so items that were closed together do not warn of each other.
pub fn warn_of_open_dependencies(landed: &Landed<'_>, tree: Oid, outcome: &mut Outcome) -> Result<()> {
    let is_closed = |item: &&ItemAfter| {
        matches!(item.action, Some(Action::Move { .. } | Action::Accept))
            && item.card.stage == Stage::Done
            && item.card.superseded_by.is_none()
            && !item.card.depends_on.is_empty()
    };
    let closed: Vec<&ItemAfter> = outcome.items.iter().filter(is_closed).collect();
    let is_news = matches!(outcome.ending, Ending::Landed(_) | Ending::WouldLand);
    if closed.is_empty() || !is_news || landed.settings.level(Rule::DependencyOpen) == Level::Off {
        return Ok(());
    }
    for board in landed.boards_in(tree, None)? {
        let board = landed.open(board)?;
        for view in closed.iter().map(|item| &item.view).filter(|view| view.path.starts_with(board.root())) {
            let Some(item) = board.cards.get(&view.id) else { continue };
            let is_open = |on: &Dependency<'_>| on.item.is_some_and(|other| other.summary.card.stage.is_open());
            let open: Vec<String> = board.cards.dependencies(item).filter(is_open).map(|on| clip(on.id())).collect();
            if !open.is_empty() {
                let message = format!("{} is closed while it waits for {}", view.id, list(open, "and"));
                let help = "if it still needs that work, add an item for what is left to do.";
                let finding = Finding::new(Rule::DependencyOpen, message, help).path(&view.path).item(&view.id);
                outcome.findings.push(Finding { level: Level::Warning, ..finding.remedy(Remedy::None) });
            }
        }
    }
    Ok(())
}
