//! `--expect`: nobody decides on a version of an item that they have not seen.

use crate::act::Landed;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words::{clip, shell};
use crate::boards::View;
use crate::git::Oid;
use crate::snapshot::BoardAt;

/// `seen` is a commit, as it was typed.
pub fn require_unchanged(landed: &Landed<'_>, board: BoardAt<'_>, id: &str, seen: &str) -> Result<()> {
    let commit = landed
        .guard
        .repo
        .resolve(seen)
        .map_err(|error| error.hint("give `--expect` the commit that `kanban-guard review` names."))?;
    let version_in = |tree: Oid| -> Result<_> {
        Ok(landed.reader.board(board.id, tree)?.item(id)?.map(|item| (item.path.clone(), item.text.clone())))
    };
    if version_in(landed.guard.tip(commit)?.tree)? == version_in(landed.tip.tree)? {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Changed, format!("{} has changed since {}", clip(id), clip(seen)))
        .hint(format!("nothing was done. Look at it again with `kanban-guard review {}`.", shell(id))))
}
