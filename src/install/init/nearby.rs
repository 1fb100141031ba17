//! Boards that stand beside the user, below the top of the repository, where the guard does not look unless told.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::words::list;
use crate::git::join;
use crate::judge::{CheckSource, Guard};
use crate::model::SETTINGS_FILE;
use crate::query::overview::{BoardOverview, Overview, overview};
use crate::settings::Settings;

/// Adds the boards near `folder` that the guard would not find, and gives the setting with which it does.
pub fn add(guard: &Guard<'_>, overview: &mut Overview, folder: &Path) -> Result<Option<String>> {
    let mut unlisted = boards(guard, folder)?;
    unlisted.retain(|board| overview.boards.iter().all(|known| known.root != board.root));
    if unlisted.is_empty() {
        return Ok(None);
    }
    let labels = list(unlisted.iter().map(|board| &board.label), "and");
    overview.boards.extend(unlisted);
    let setting = setting(&overview.boards);
    if overview.has_settings {
        return Err(Error::usage(format!("{SETTINGS_FILE} exists, and does not list {labels}"))
            .hint(format!("list every board in it:\n{setting}")));
    }
    Ok(Some(setting))
}

/// The boards at their usual paths from `folder`, or from a folder between it and the top.
fn boards(guard: &Guard<'_>, folder: &Path) -> Result<Vec<BoardOverview>> {
    let usual = Settings::default().boards;
    let folders = folder.ancestors().filter_map(Path::to_str).filter(|folder| !folder.is_empty());
    let places: Vec<String> = folders
        .flat_map(|folder| usual.iter().map(move |board| entry(board.name(), &join(folder, board.root()))))
        .collect();
    if places.is_empty() {
        return Ok(Vec::new());
    }
    let listed = Settings::parse(&format!("boards: [{}]", places.join(", ")))
        .map_err(|why| Error::usage(format!("cannot look for a board in {}: {}", folder.display(), why.cause)))?;
    Ok(overview(&Guard { overlay: Some(listed), remembered: None, ..guard.clone() }, CheckSource::WorkTree)?.boards)
}

/// The `boards` setting that lists these.
pub fn setting(boards: &[BoardOverview]) -> String {
    let entries: String = boards.iter().map(|board| format!("\n  - {}", entry(board.format, &board.root))).collect();
    format!("boards:{entries}")
}

fn entry(format: &str, root: &str) -> String {
    format!("{{format: {format}, path: {}}}", super::quoted(root))
}
