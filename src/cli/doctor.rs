//! `doctor`.

use super::install::on_path;
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::base::error::Result;
use crate::install::doctor::{Health, Overlay, diagnose};
use crate::report;

pub fn run(guard_args: &GuardArgs) -> Result<ExitOutcome> {
    let checks = guard_args.despite_overlay(|guard, fault| {
        let overlay = guard_args.overlay_path(guard.repo).map(|path| Overlay { path, fault });
        diagnose(guard, overlay.as_ref(), &on_path())
    })?;
    output::to_stdout(&report::doctor::render(&checks))?;
    Ok(if checks.iter().any(|check| check.health == Health::Broken) {
        ExitOutcome::Refused
    } else {
        ExitOutcome::Accepted
    })
}
