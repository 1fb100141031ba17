//! `check --fix`: mending in the work tree what has only one possible mend.

use crate::act::ChangedFile;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::document;
use crate::git::{inside, join};
use crate::judge::{CheckSource, Guard, load_source};
use crate::model::rules::{Level, Rule};

/// Mends the items under `paths`, or all if there are none. `show` is told of each as soon as it is saved.
pub fn fix(guard: &Guard<'_>, paths: &[String], show: &mut dyn FnMut(ChangedFile) -> Result<()>) -> Result<()> {
    let (scope, tree) = load_source(guard, CheckSource::WorkTree)?;
    let Some(top) = guard.repo.work_dir() else { return Ok(()) };
    let is_on = |rule: Rule| scope.settings.level(rule) != Level::Off;
    let reader = guard.reader(&scope.formats);
    for board in reader.boards(tree) {
        let board = board?;
        // Under a broken configuration, nobody knows what the right spelling is.
        let Some(config) = board.config()?.filter(|config| config.meaning.faults.is_empty()) else { continue };
        for file in board.emptied().changes_to(&board)?.items.values().flat_map(|files| &files.new) {
            let path = join(board.format().root(), &file.path);
            let (full, is_asked) =
                (top.join(&path), paths.is_empty() || paths.iter().any(|asked| inside(&path, asked).is_some()));
            // A sparse checkout may leave it out.
            if !is_asked || !full.is_file() {
                continue;
            }
            let Ok(item) = board.read(file)?.item else { continue };
            let old = std::fs::read(&full).map_err(|error| Error::io(format_args!("read {path}"), error))?;
            // The board may be on a branch of its own, and this only an ignored copy.
            if document::decode(&old).as_ref() != Ok(&item.text) {
                continue;
            }
            if let Some(new) = config.rules().mended(&item, &old, &is_on).filter(|new| *new != old) {
                files::overwrite(&full, &new).map_err(|error| Error::io(format_args!("write {path}"), error))?;
                show(ChangedFile { path, old: Some(old), new: Some(new) })?;
            }
        }
    }
    Ok(())
}
