//! The remote that has what a partial clone left out. Asking it is the only use that judging makes of the network.

use std::time::Duration;

use super::Oid;
use super::child::{Launcher, deadline_after};
use super::trouble::{network_error, persist};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words::shell;

/// How long a hook goes on trying after interruptions.
const PATIENCE_OF_A_HOOK: Duration = Duration::from_secs(5);

pub(super) struct Promisor {
    remote: String,
    launcher: Launcher,
}

impl Promisor {
    pub fn new(remote: String, mut launcher: Launcher) -> Self {
        // In a hook it is for the user's own git command to say whether a prompt may be shown.
        launcher.environment.has_terminal |= launcher.environment.timeout.is_none();
        Self { remote, launcher }
    }

    /// Has git fetch these objects as it would for itself, moving no ref.
    pub fn fetch(&self, ids: &[Oid]) -> Result<()> {
        let environment = &self.launcher.environment;
        if environment.text("GIT_NO_LAZY_FETCH").is_some_and(|flag| !["", "0", "false"].contains(&&*flag)) {
            return Err(self.failure("GIT_NO_LAZY_FETCH forbids fetching them"));
        }
        let mut fetch = self
            .launcher
            .git(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head"])
            .args(["--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", &self.remote])
            .input(ids.iter().map(|id| format!("{id}\n")).collect::<String>());
        let end = deadline_after(environment.timeout.unwrap_or(PATIENCE_OF_A_HOOK));
        if environment.timeout.is_some() {
            fetch = fetch.until(end);
        }
        let fetched = persist(end, || {
            let finished = fetch.clone().finish()?;
            if finished.succeeded { Ok(()) } else { Err(network_error(&finished, "fetch them")) }
        });
        fetched.map_err(|error| self.failure(&format!("git {}", error.cause)))
    }

    fn failure(&self, why: &str) -> Error {
        let filter = shell(&format!("remote.{}.partialclonefilter", self.remote));
        let remote = shell(&self.remote);
        Error::new(ErrorKind::Object, format!("this partial clone lacks files of the board, and {why}")).hint(format!(
            "try again when {remote} can be reached. To need it no more, get every file, now and in later fetches:\n    \
             git config --unset {filter}\n    git fetch --refetch {remote}"
        ))
    }
}
