//! A tool that replaces an item's whole body drops our log with it. That is honest work, unless a lease is live.

use super::log::{LOG, Lease, Ledger};
use super::shows;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::Step;
use crate::boards::generic::board::GenericBoard;
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// Objects if the step drops the log of an item that goes on under the live `lease`.
pub fn under_live_lease(board: &GenericBoard, step: &Step<'_>, lease: &Lease) -> Option<Finding> {
    let (old, new) = step.old.zip(step.new)?;
    if !board.tool.reading.replaces_bodies || !new.log(LOG).is_empty() || !shows(board, new, lease) {
        return None;
    }
    let message = format!("{} loses its {LOG} section, which shows that {} holds it", new.id, clip(&lease.holder));
    // The body may not end in a line break.
    let heading = [String::new(), String::new(), format!("## {LOG}"), String::new()];
    let lines = heading.into_iter().chain(old.log(LOG).iter().map(|entry| entry.text.clone())).collect();
    let finding = new.finding(Rule::LogRewritten, message, "the new text can stay, with that section below it.");
    Some(finding.remedy(Remedy::PutBack(lines)))
}

/// Objects if a log that starts anew repeats a generation of the one that was dropped.
pub fn repeated_generation(step: &Step<'_>, new: &Item) -> Result<Option<Finding>> {
    let Some(old) = step.old.filter(|old| old.log(LOG).is_empty()) else { return Ok(None) };
    let Some(last) = step.after.ended_generation(old)? else { return Ok(None) };
    if Ledger::of(new).generation > last {
        return Ok(None);
    }
    let message = format!("{} had come to generation {last} before it lost its {LOG} section", new.id);
    let help = format!("add `generation={}` to the entry, as `kanban-guard claim` would.", last.saturating_add(1));
    Ok(Some(new.finding(Rule::BadGeneration, message, help).weight(Weight::OnArrival)))
}
