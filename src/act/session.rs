//! What a command knows from outside the repository. It outlives any one look at the repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::claims::open_repository;
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::document::Time;
use crate::git::Repo;
use crate::judge::Guard;
use crate::settings::Settings;
use crate::snapshot::StandIns;

#[derive(Clone)]
pub struct Session {
    pub environment: Environment,
    /// The time that `--now` gives, in place of the clock's.
    pub fixed_time: Option<Time>,
    /// The administrator's settings, which override the repository's.
    pub overlay: Option<Settings>,
    pub threads: Option<usize>,
    /// The agent that `--as` or the environment names.
    pub agent: Option<String>,
    /// Sees to it that a work tree's commits will be stamped. Gives the folder in which it had to install hooks.
    pub keep_hooks: fn(&Guard<'_>, Effort) -> Result<Option<PathBuf>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Fail if it could not be done, and change nothing.
    Check,
    Install,
}

impl Session {
    /// The repository as it is now. It goes on showing the refs that it has read once.
    pub fn open(&self) -> Result<Repo> {
        open_repository(&self.environment)
    }

    pub fn now(&self) -> Time {
        self.fixed_time.unwrap_or_else(chrono::Utc::now)
    }

    /// The judge, with its clock set now.
    pub fn guard<'a>(&'a self, repo: &'a Repo) -> Guard<'a> {
        let (now, overlay, threads) = (self.now(), self.overlay.clone(), self.threads);
        Guard {
            repo,
            now,
            overlay,
            stand_ins: StandIns::default(),
            threads,
            agent: self.agent.as_deref(),
            remembered: None,
            progress: &|_, _| {},
        }
    }

    pub fn with_guard<T>(&self, look: impl FnOnce(&Guard<'_>) -> Result<T>) -> Result<T> {
        look(&self.guard(&self.open()?))
    }

    /// The same session, where reading a partial clone waits at most so long for its remote.
    pub fn within(&self, timeout: Duration) -> Self {
        Self { environment: Environment { timeout: Some(timeout), ..self.environment.clone() }, ..self.clone() }
    }

    /// The same session in another work tree.
    pub fn moved_to(&self, top: &Path) -> Self {
        Self { environment: self.environment.moved_to(top), ..self.clone() }
    }
}
