//! The text editor that git would open.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Repo;
use crate::base::error::{Error, Result};

impl Repo {
    /// Waits until the user has closed `file`. Without a terminal, only an editor that the user has named is started.
    pub fn run_editor(&self, file: &Path) -> Result<()> {
        let environment = &self.environment;
        let is_named = self.config("core.editor").is_some()
            || ["GIT_EDITOR", "VISUAL", "EDITOR"].iter().any(|name| environment.text(name).is_some());
        if !environment.has_terminal && !is_named {
            return Err(Error::usage("there is no terminal to open an editor in"));
        }
        let editor = self.git(["var", "GIT_EDITOR"]).run("find an editor")?;
        // An alias runs in git's own shell, as the editor of a commit does, and Windows may have no other.
        let mut command = Command::new("git");
        command.arg("-c").arg(format!("alias.kanban-guard-editor=!{editor}")).arg("kanban-guard-editor").arg(file);
        command.current_dir(&environment.here).env_clear().envs(&environment.variables);
        if !environment.has_terminal {
            // Standard output is the command's result, and may be JSON.
            command.stdin(Stdio::null()).stdout(Stdio::null());
        }
        match command.status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Error::usage(format!("the editor `{editor}` ended with {status}"))),
            Err(error) => Err(Error::io("start the editor", error)),
        }
    }
}
