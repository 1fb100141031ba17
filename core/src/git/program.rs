//! Asking the `git` program, for the little that gix cannot read.

use std::process::{Command, Stdio};

use super::Repo;
use crate::base::error::{Error, Result};

impl Repo {
    /// What `git ARGS` prints, less the final newline; `None` if it exits with 1, git's "there is none".
    pub fn ask_git(&self, args: &[&str]) -> Result<Option<String>> {
        let failed = |cause: &dyn std::fmt::Display| Error::io(format_args!("run `git {}`", args.join(" ")), cause);
        let output = Command::new("git")
            .arg("--no-replace-objects")
            .arg("--git-dir")
            .arg(self.git_dir())
            .args(args)
            .env("GIT_NO_LAZY_FETCH", "1")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| failed(&error))?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())),
            Some(1) => Ok(None),
            _ => Err(failed(&String::from_utf8_lossy(&output.stderr).trim())),
        }
    }
}
