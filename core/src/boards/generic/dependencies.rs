//! What an item still waits for.

use super::board::GenericBoard;
use super::references::mentions_in;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::View;
use crate::model::item::Item;

/// The dependencies of `item` that are finished on none of `views`, each with its status.
pub fn open_dependencies(board: &GenericBoard, item: &Item, views: &[&dyn View]) -> Result<Vec<String>> {
    let description = &*board.description;
    let mut open = Vec::new();
    for mention in description.depends_on.iter().flat_map(|field| mentions_in(item, field)) {
        let found = views.iter().filter_map(|view| mention.target(description, *view).transpose());
        let found = found.collect::<Result<Vec<_>>>()?;
        let is_forgiven = found.is_empty() && !board.tool.choosing.waits_for_missing;
        if !is_forgiven && !found.iter().any(|target| board.frees_dependents(target)) {
            let status = found.iter().find_map(|target| board.written_status(target)).unwrap_or("missing");
            open.push(format!("{} ({})", clip(mention.name), clip(status)));
        }
    }
    Ok(open)
}
