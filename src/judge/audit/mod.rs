//! The audit: a branch's history replayed as pushes, to find what a server hook would have refused.
//!
//! Each push is judged under the settings and configuration before it, except that a file which an unsettled fault
//! changed counts as it was before that fault. So a commit cannot switch off its own audit.

mod replay;
mod rewind;
mod spine;

use serde::{Deserialize, Serialize};

pub use self::replay::replay;
pub use self::rewind::rewind_from;
use super::Guard;
use super::scope::{Scope, scope_under};
use crate::base::error::Result;
use crate::boards::{Role, Version, from_top};
use crate::git::{Change, Oid, StandIn, join};
use crate::model::SETTINGS_FILE;
use crate::model::fault::{Fault, hex};
use crate::settings::Settings;
use crate::snapshot::Reader;

/// What the audit has found up to some tip, which is all that it needs to go on from there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trail {
    #[serde(with = "hex")]
    pub checked: Oid,
    /// Those that are not settled: rewinds first, then the others from the oldest.
    pub faults: Vec<Fault>,
    /// The commits that have been settled, as the lines name them.
    pub settled: Vec<String>,
    /// How many commits this run has judged.
    #[serde(skip)]
    pub commits: usize,
}

/// Has the repository's readers pass over what `faults` changed in the rule files of `tree`. Gives the scope that
/// is then in force there.
pub fn obey<'a>(guard: &'a Guard<'_>, faults: &[Fault], tree: Oid) -> Result<Scope<'a>> {
    let objects = &guard.repo.objects;
    let stand_in = |path: &String| -> Result<Option<StandIn>> {
        let Some(fault) = faults.iter().find(|fault| fault.paths.contains(path)) else { return Ok(None) };
        let (found, obeyed) = (objects.file(tree, path)?, objects.file(guard.tip(fault.obeyed)?.tree, path)?);
        Ok(Some(StandIn { path: path.clone(), found, obeyed }))
    };
    // The settings say where the boards are, and so which other files hold rules.
    objects.stand_ins().replace(Vec::from_iter(stand_in(&SETTINGS_FILE.to_owned())?));
    let scope = scope_under(guard, tree, &[])?;
    if faults.is_empty() {
        return Ok(scope);
    }
    let all =
        rule_files(&scope.settings).iter().filter_map(|path| stand_in(path).transpose()).collect::<Result<_>>()?;
    objects.stand_ins().replace(all);
    scope_under(guard, tree, &[])
}

/// The settings file, and the configuration files of every board that it provides for.
pub fn rule_files(settings: &Settings) -> Vec<String> {
    let boards = settings.boards.iter();
    let configs = boards.flat_map(|format| format.config_paths().iter().map(|path| from_top(&**format, path)));
    [SETTINGS_FILE.to_owned()].into_iter().chain(configs).collect()
}

/// Adds to `fault` the board files that differ between the trees `old` and `new`, and the items among them.
fn blame_changes(reader: &Reader<'_>, old: Oid, new: Oid, fault: &mut Fault) -> Result<()> {
    let settings = |tree: Oid| reader.objects.file(tree, SETTINGS_FILE);
    fault.paths.extend((settings(old)? != settings(new)?).then(|| SETTINGS_FILE.to_owned()));
    for after in reader.boards(new) {
        let after = after?;
        let before = reader.board(after.id, old)?;
        let changes = before.changes_to(&after)?;
        fault.paths.extend(changes.paths.iter().map(|path| join(after.format().root(), path)));
        for files in changes.items.values() {
            let versions = [before.read_some(files.old.first())?, after.read_some(files.new.first())?];
            fault.items.extend(versions.iter().flatten().find_map(Version::readable).map(|item| item.id.clone()));
        }
    }
    Ok(())
}

/// Adds to `fault` the board's own files, other than items, that `new` has lost. No rule guards them, but a repair
/// should not leave them gone.
fn blame_deletions(reader: &Reader<'_>, old: Oid, new: Oid, fault: &mut Fault) -> Result<()> {
    for after in reader.boards(new) {
        let after = after?;
        for Change { path, old, new } in reader.objects.diff(reader.board(after.id, old)?.tree, after.tree)? {
            let is_lost = new.is_none() && old.is_some_and(|old| after.format().role(&path, old.kind) == Role::Record);
            fault.paths.extend(is_lost.then(|| join(after.format().root(), &path)));
        }
    }
    Ok(())
}
