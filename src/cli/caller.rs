//! The command line of the git that called a hook, which is the only sign of an amend.

use std::path::Path;

use super::commit_options::CommitOptions;

/// Hook managers and shells may stand between git and the guard.
const ANCESTORS_SEARCHED: usize = 12;

/// `None` unless the nearest git among this process's ancestors is `git commit`.
pub fn commit_options(repo: &crate::git::Repo) -> Option<CommitOptions> {
    let mut pid = parent_of(std::process::id())?;
    for _ in 0..ANCESTORS_SEARCHED {
        let words = command_line(pid)?;
        let program = words.first().and_then(|program| Path::new(program).file_stem()?.to_str());
        match program {
            Some("git") => return CommitOptions::of_git(&words[1..], &|name| repo.config(&format!("alias.{name}"))),
            Some("git-commit") => return Some(CommitOptions::of_commit(&words[1..])),
            _ => pid = parent_of(pid).filter(|pid| *pid > 1)?,
        }
    }
    None
}

#[cfg(target_os = "linux")]
fn parent_of(pid: u32) -> Option<u32> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

#[cfg(target_os = "linux")]
fn command_line(pid: u32) -> Option<Vec<String>> {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect())
}

#[cfg(not(target_os = "linux"))]
fn parent_of(pid: u32) -> Option<u32> {
    ps("ppid=", pid)?.trim().parse().ok()
}

/// `ps` does not show where an argument ends, so a message that holds ` --amend ` reads as an amend.
#[cfg(not(target_os = "linux"))]
fn command_line(pid: u32) -> Option<Vec<String>> {
    Some(ps("args=", pid)?.split_whitespace().map(str::to_owned).collect())
}

#[cfg(not(target_os = "linux"))]
fn ps(column: &str, pid: u32) -> Option<String> {
    let output =
        std::process::Command::new("/bin/ps").args(["-ww", "-o", column, "-p", &pid.to_string()]).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
