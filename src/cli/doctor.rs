//! `doctor`.

use super::install::on_path;
use super::session::Setting;
use super::{Outcome, output};
use crate::error::Result;
use crate::install::doctor::{Health, diagnose};
use crate::report;

pub fn run(setting: &Setting) -> Result<Outcome> {
    let checks =
        setting.with_guard(|guard| diagnose(guard, setting.overlay_path(guard.repo).as_deref(), &on_path()))?;
    output::to_stdout(&report::doctor::render(&checks))?;
    Ok(if checks.iter().any(|check| check.health == Health::Broken) { Outcome::Refused } else { Outcome::Accepted })
}
