//! Our claims beside those of a tool that has its own. One item never has two holders.

use super::log::{Lease, Ledger};
use crate::boards::Step;
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::tool_claim::ToolClaim;
use crate::document::Node;
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;

/// The claim in the tool's fields, unless it only repeats the latest in the log.
pub fn made_with_tool<'a>(board: &GenericBoard, item: &'a Item) -> Option<ToolClaim<'a>> {
    let claim = ToolClaim::on(board, item)?;
    let ours = super::held(board, item);
    let is_ours = ours.is_some_and(|lease| claim.is_by(&lease.holder) && claim.since <= Some(lease.heartbeat));
    (!is_ours).then_some(claim)
}

/// Whether the tool's fields leave the item to `lease`. If that was written there too, releasing it there ends it.
pub fn agrees(board: &GenericBoard, item: &Item, lease: &Lease) -> bool {
    let is_written_there = lease.also_in.is_some() && board.tool.claim.is_some();
    !is_written_there || ToolClaim::on(board, item).is_some_and(|claim| claim.is_by(&lease.holder))
}

/// The tool's field for its holder, if that differs between two versions.
pub fn changed_field(board: &GenericBoard, old: &Item, new: &Item) -> Option<&'static str> {
    let field = board.tool.claim?.holder;
    (!Node::same(old.fields.get(field), new.fields.get(field))).then_some(field)
}

/// Objects if the step's new claim takes an item that someone else holds with the tool.
pub fn taken(board: &GenericBoard, step: &Step<'_>) -> Option<Finding> {
    let new = step.new?;
    let claim = made_with_tool(board, step.old?)?;
    let is_own = Ledger::of(new).open.is_some_and(|lease| claim.is_by(&lease.holder));
    (claim.is_live(step.arrived) && !is_own).then(|| claim.refusal(board, new).weight(Weight::OnArrival))
}
