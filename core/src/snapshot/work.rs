//! Work: the changes of a commit that lie outside every board.

use std::ops::ControlFlow;

use super::Reader;
use crate::base::error::Result;
use crate::boards::{Role, config_at_top};
use crate::git::{Change, EntryKind, Oid, inside};
use crate::model::SETTINGS_FILE;

/// Visits the changed files that belong to no board, until `stop` holds for one. Tells whether it did.
pub fn any_work(
    reader: &Reader<'_>,
    old: Oid,
    new: Oid,
    stop: &mut dyn FnMut(&Change) -> Result<bool>,
) -> Result<bool> {
    let mut stopped = false;
    let enter = |folder: &str| !reader.formats.iter().any(|format| format.root() == folder && format.owns_folder());
    reader.objects.visit_diff(old, new, &enter, &mut |change| {
        stopped = !is_on_a_board(reader, &change) && stop(&change)?;
        Ok(if stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(stopped)
}

/// Whether two trees differ outside every board.
pub fn differ_in_work(reader: &Reader<'_>, old: Oid, new: Oid) -> Result<bool> {
    any_work(reader, old, new, &mut |_| Ok(true))
}

/// Whether two commits differ in nothing but work.
pub fn same_boards(reader: &Reader<'_>, a: Oid, b: Oid) -> Result<bool> {
    let mut same = true;
    let leads_to_a_board = |folder: &str| {
        reader
            .formats
            .iter()
            .any(|format| inside(folder, format.root()).is_some() || inside(format.root(), folder).is_some())
    };
    reader.objects.visit_diff(a, b, &leads_to_a_board, &mut |change| {
        same = !is_on_a_board(reader, &change);
        Ok(if same { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(same)
}

/// Whether a file at `path` would be no work.
pub fn is_board_path(reader: &Reader<'_>, path: &str) -> bool {
    belongs_to_a_board(reader, path, EntryKind::File)
}

fn is_on_a_board(reader: &Reader<'_>, change: &Change) -> bool {
    change.old.into_iter().chain(change.new).any(|entry| belongs_to_a_board(reader, &change.path, entry.kind))
}

fn belongs_to_a_board(reader: &Reader<'_>, path: &str, kind: EntryKind) -> bool {
    path == SETTINGS_FILE
        || reader.formats.iter().any(|format| {
            config_at_top(&**format) == Some(path)
                || inside(path, format.root()).is_some_and(|path| format.role(path, kind) != Role::Foreign)
        })
}
