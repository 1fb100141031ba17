//! Long output, through the pager that git would use.

use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};

use super::output;
use crate::base::error::{Error, Result};
use crate::git::Repo;

/// `text` has colour only if stdout wants it.
pub fn page(repo: &Repo, text: &str) -> Result<()> {
    let pager = if std::io::stdout().is_terminal() { repo.ask_git(&["var", "GIT_PAGER"])? } else { None };
    let Some(pager) = pager.filter(|pager| !pager.is_empty() && pager != "cat") else { return output::show(text) };
    // An alias runs in git's own shell, and Windows may have no other.
    let mut command = Command::new("git");
    command.args(["--no-pager", "-c", &format!("alias.kanban-guard-pager=!{pager}"), "kanban-guard-pager"]);
    for (name, value) in [("LESS", "FRX"), ("LV", "-c")] {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
    let failed = |error| Error::io("start the pager", error);
    let mut child = command.stdin(Stdio::piped()).spawn().map_err(failed)?;
    // The reader may quit before the end.
    let _ = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    // The shell's code for a program that is not there.
    if child.wait().map_err(failed)?.code().is_some_and(|code| (127..=128).contains(&code)) {
        return output::show(text);
    }
    Ok(())
}
