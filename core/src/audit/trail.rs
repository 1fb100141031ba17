//! What the audit has found, and what follows from it for the rules in force.

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::boards::{Role, Version, from_top};
use crate::git::{Change, Oid, join};
use crate::judge::Guard;
use crate::model::SETTINGS_FILE;
use crate::model::fault::{Fault, hex};
use crate::model::finding::Finding;
use crate::settings::Settings;
use crate::snapshot::{Reader, StandIn, StandIns};

/// What the audit has found up to some tip, which is all that it needs to go on from there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trail {
    #[serde(with = "hex")]
    pub checked: Oid,
    /// Those that are not settled: rewinds first, then the others from the oldest.
    pub faults: Vec<Fault>,
    /// The commits that have been settled, as the lines name them.
    pub settled: Vec<String>,
    /// The force-pushes that only kept the board as it was. Earlier releases accepted them, so they are warnings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<Fault>,
    /// The other warnings of that kind, in the commits that this run has judged.
    #[serde(skip)]
    pub warnings: Vec<Finding>,
    /// How many commits this run has judged.
    #[serde(skip)]
    pub commits: usize,
}

impl Trail {
    /// One at `tip` with nothing found yet. It keeps from `earlier` what no replay could find again.
    pub fn after(earlier: Option<&Self>, tip: Oid) -> Self {
        Self {
            checked: tip,
            faults: Vec::new(),
            settled: earlier.map(|trail| trail.settled.clone()).unwrap_or_default(),
            rewrites: earlier.map(|trail| trail.rewrites.clone()).unwrap_or_default(),
            warnings: Vec::new(),
            commits: 0,
        }
    }
}

/// The judge that passes over what `faults` changed in the rule files of `tree`, and the settings then in force there.
pub fn obeying<'a>(guard: &Guard<'a>, faults: &[Fault], tree: Oid) -> Result<(Guard<'a>, Settings)> {
    let objects = &guard.repo.objects;
    let stand_in = |path: &String| -> Result<Option<StandIn>> {
        let Some(fault) = faults.iter().find(|fault| fault.paths.contains(path)) else { return Ok(None) };
        let found = objects.file(tree, path)?;
        Ok(Some(StandIn { path: path.clone(), found, obeyed: objects.file(guard.tip(fault.obeyed)?.tree, path)? }))
    };
    let stand_ins =
        |paths: &[String]| paths.iter().filter_map(|path| stand_in(path).transpose()).collect::<Result<StandIns>>();
    // The settings say where the boards are, and so which other files hold rules.
    let read = guard.obeying(stand_ins(&[SETTINGS_FILE.to_owned()])?).reader(&[]).settings(tree)?;
    let settings = Settings::in_force(&read, guard.overlay.as_ref()).into_owned();
    Ok((guard.obeying(stand_ins(&rule_files(&settings))?), settings))
}

/// The settings file, and the configuration files of every board that it provides for.
pub fn rule_files(settings: &Settings) -> Vec<String> {
    let boards = settings.boards.iter();
    let configs = boards.flat_map(|format| format.config_paths().iter().map(|path| from_top(&**format, path)));
    [SETTINGS_FILE.to_owned()].into_iter().chain(configs).collect()
}

/// Adds to `fault` the board files that differ between the trees `old` and `new`, and the items among them.
pub fn blame_changes(reader: &Reader<'_>, old: Oid, new: Oid, fault: &mut Fault) -> Result<()> {
    let settings = |tree: Oid| reader.objects.file(tree, SETTINGS_FILE);
    if settings(old)? != settings(new)? {
        fault.paths.push(SETTINGS_FILE.to_owned());
    }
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
pub fn blame_deletions(reader: &Reader<'_>, old: Oid, new: Oid, fault: &mut Fault) -> Result<()> {
    for after in reader.boards(new) {
        let after = after?;
        for Change { path, old, new } in reader.objects.diff(reader.board(after.id, old)?.tree, after.tree)? {
            if new.is_none() && old.is_some_and(|old| after.format().role(&path, old.kind) == Role::Record) {
                fault.paths.push(join(after.format().root(), &path));
            }
        }
    }
    Ok(())
}
