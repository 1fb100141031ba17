//! The command line of the git that called a hook, which is the only sign of an amend.

use std::path::Path;

use super::commit_options::CommitOptions;
use crate::base::processes;

/// Hook managers and shells may stand between git and the guard.
const ANCESTORS_SEARCHED: usize = 12;

/// `None` unless the nearest git among this process's ancestors is `git commit`.
pub fn commit_options(repo: &crate::git::Repo) -> Option<CommitOptions> {
    let mut pid = processes::find(std::process::id())?.parent?;
    for _ in 0..ANCESTORS_SEARCHED {
        let words = processes::command_line(pid)?;
        // Windows and macOS run `Git` as well as `git`.
        let program = words.first().and_then(|program| Path::new(program).file_stem()?.to_str());
        match program.map(str::to_ascii_lowercase).as_deref() {
            Some("git") => return CommitOptions::of_git(&words[1..], &|name| repo.config(&format!("alias.{name}"))),
            Some("git-commit") => return Some(CommitOptions::of_commit(&words[1..])),
            _ => pid = processes::find(pid)?.parent.filter(|pid| *pid > 1)?,
        }
    }
    None
}
