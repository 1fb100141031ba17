//! Keeping `board.md` and `status.md` current, in the push that changes the board.

use super::Landed;
use crate::base::error::Result;
use crate::document::edit::Editor;
use crate::git::{Oid, join};
use crate::model::action::FileEdit;
use crate::query::pages::{self, Page};
use crate::snapshot::{BoardAt, File};

pub const SUBJECT: &str = "Render the board";

/// What brings those of `pages` up to date that are not, with paths from the top of the repository.
pub fn edits(landed: &Landed<'_>, board: &BoardAt<'_>, pages: &[Page]) -> Result<Vec<FileEdit>> {
    let texts = pages::render(landed.guard.repo, board, pages, landed.guard.now)?;
    let mut edits = Vec::new();
    for (page, text) in pages.iter().zip(texts) {
        // Another generator's page may be of any size and encoding.
        let old = landed.bytes(board.tree, page.path()).ok().flatten().unwrap_or_default();
        let new = Editor::open_yaml(&old).map_or_else(|_| text.clone().into_bytes(), |old| old.encode(&text));
        edits.extend((new != old).then(|| FileEdit::write(join(board.format().root(), page.path()), new)));
    }
    Ok(edits)
}

/// The same for the marked pages of each board that differs between the landed tree and `tree`.
pub fn following(landed: &Landed<'_>, tree: Oid) -> Result<Vec<FileEdit>> {
    let mut all = Vec::new();
    for board in landed.reader.boards(tree) {
        let board = board?;
        if board.tree != landed.reader.board(board.id, landed.tip.tree)?.tree {
            all.extend(edits(landed, &board, &Page::marked_in(&board)?)?);
        }
    }
    Ok(all)
}

/// Whether an item is claimed between two trees. A claim is a commit of that item's file alone.
pub fn has_claim(landed: &Landed<'_>, old: Oid, new: Oid) -> Result<bool> {
    for after in landed.reader.boards(new) {
        let after = after?;
        let Some(config) = after.config()? else { continue };
        let generation = |file: Option<&File>| -> Result<u64> {
            let version = after.read_some(file)?;
            let item = version.as_ref().and_then(|version| version.readable());
            Ok(item.map_or(0, |item| config.rules().state(item).generation))
        };
        let changes = landed.reader.board(after.id, old)?.changes_to(&after)?;
        for files in changes.items.values() {
            if generation(files.new.first())? > generation(files.old.first())? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
