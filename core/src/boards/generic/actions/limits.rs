//! The limits in a tool's own configuration. The tool checks them as a command runs and lets a merge go over them, so
//! the commands do the same, and the judge leaves them alone.

use crate::base::error::Result;
use crate::boards::View;
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::links::full_status;
use crate::boards::generic::names::same_name;
use crate::boards::generic::references::with_value;
use crate::model::finding::Finding;
use crate::model::item::Item;

/// Objects if `item` may not enter `status` on the board `view`.
pub fn objection(board: &GenericBoard, view: &dyn View, item: &Item, status: &str) -> Result<Option<Finding>> {
    let (config, description) = (&board.config, &board.description);
    let Some((status, most)) = config.limits.row(status) else { return Ok(None) };
    let is_unlimited =
        config.unlimited.as_ref().is_some_and(|(field, values)| item.fields.texts(field).any(|own| values.has(own)));
    let mut others = with_value(view, &description.status_field, status)?;
    others.retain(|it| description.is_item(&it.path) && board.written_status(it).is_some_and(|s| same_name(s, status)));
    if is_unlimited || others.len() < *most || others.iter().any(|other| other.path == item.path) {
        return Ok(None);
    }
    let ids = others.iter().map(|other| other.id.as_str()).chain([item.id.as_str()]);
    Ok(Some(full_status(description, item, status, *most, ids)))
}
