//! `install` and `uninstall`.

use std::env;
use std::path::PathBuf;

use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::act::Effort;
use crate::base::error::{Error, Result};
use crate::install;
use crate::install::HookSide;
use crate::judge::Guard;

#[derive(clap::Args)]
pub struct Args {
    /// Judge the pushes that this repository receives, with a pre-receive hook
    #[arg(long)]
    server: bool,
    /// Also merge stories field by field, so that a heartbeat and a note never conflict
    #[arg(long, conflicts_with = "server")]
    merge_driver: bool,
}

pub fn install(args: &Args) -> Result<ExitOutcome> {
    let (side, binary) = (if args.server { HookSide::Server } else { HookSide::Clone }, own_path()?);
    output::lines(
        &GuardArgs::default().with_guard(|guard| install::install(guard, side, &binary, args.merge_driver))?,
    )?;
    Ok(ExitOutcome::Accepted)
}

pub fn uninstall() -> Result<ExitOutcome> {
    let mut steps = install::uninstall(&super::session::open_repository()?)?;
    if steps.is_empty() {
        steps.push("Nothing of kanban-guard is installed here.".into());
    }
    output::lines(&steps)?;
    Ok(ExitOutcome::Accepted)
}

pub fn keep_hooks(guard: &Guard<'_>, effort: Effort) -> Result<Option<PathBuf>> {
    install::keep_hooks(guard.repo, &own_path, effort)
}

/// Every `kanban-guard` that a shell would find, first to last.
pub fn on_path() -> Vec<PathBuf> {
    let name = format!("kanban-guard{}", env::consts::EXE_SUFFIX);
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders)
        .map(|folder| folder.join(&name))
        .filter(|path| path.is_absolute() && path.is_file())
        .collect()
}

/// A package manager's link on `PATH` outlives the versioned file that it leads to, so it is preferred.
fn own_path() -> Result<PathBuf> {
    let file = env::current_exe().map_err(|error| Error::io("find the kanban-guard binary", error))?;
    let real = file.canonicalize().ok();
    Ok(on_path().into_iter().find(|link| link.canonicalize().ok() == real).unwrap_or(file))
}
