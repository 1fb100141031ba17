//! The remote that has what a partial clone left out. Asking it is the only use that judging makes of the network.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use super::Oid;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words::shell;

pub(super) struct Promisor {
    pub remote: String,
    /// As an absolute path.
    pub git_dir: PathBuf,
    /// Where a remote's relative path starts.
    pub top: PathBuf,
    /// `GIT_NO_LAZY_FETCH` is set.
    pub is_forbidden: bool,
}

impl Promisor {
    /// Has git fetch these objects as it would for itself, moving no ref.
    pub fn fetch(&self, ids: &[Oid]) -> Result<()> {
        if self.is_forbidden {
            return Err(self.failure("GIT_NO_LAZY_FETCH forbids fetching them"));
        }
        let cause = match self.run_fetch(ids) {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(self.failure(&format!("git cannot fetch them: {cause}")))
    }

    fn run_fetch(&self, ids: &[Oid]) -> std::io::Result<Output> {
        let mut git = Command::new("git")
            .current_dir(&self.top)
            .arg("--git-dir")
            .arg(&self.git_dir)
            .args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head"])
            .args(["--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", &self.remote])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let wanted: String = ids.iter().map(|id| format!("{id}\n")).collect();
        // If git stops reading, its own words say why.
        git.stdin.take().map(|mut input| input.write_all(wanted.as_bytes()));
        git.wait_with_output()
    }

    fn failure(&self, why: &str) -> Error {
        let (filter, remote) = (shell(&format!("remote.{}.partialclonefilter", self.remote)), shell(&self.remote));
        Error::new(ErrorKind::Object, format!("this partial clone lacks files of the board, and {why}")).hint(format!(
            "try again when {remote} can be reached. To need it no more, get every file, now and in later fetches:\n    \
             git config --unset {filter}\n    git fetch --refetch {remote}"
        ))
    }
}
