//! Running the verify command on exactly one commit's code.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::unsaved::{top_of, unsaved_work};
use super::verify::{VERIFY_VARIABLE, Verification};
use crate::act::{Landed, Session};
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::git::{Oid, Repo};
use crate::snapshot::differ_in_work;

const FOLDER_PREFIX: &str = "kanban-guard-verify-";
/// Beside the work tree. Whoever made that holds a lock on it.
const LOCK: &str = "lock";
const LEASE_CHECK: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Failure {
    /// As in "failed with exit code 1".
    pub how: String,
    pub last_lines: Vec<String>,
}

/// `None` if it passes. A hand-in is verified in this work tree if that has just its code, so that what has been built
/// and installed there is used.
pub fn run_on(session: &Session, command: &str, check: &Verification, meanwhile: &dyn Fn()) -> Result<Option<Failure>> {
    let repo = session.open()?;
    if check.merges.is_none()
        && let Some(top) = top_of(&repo)
        && has_just(session, &repo, check.commit)?
    {
        return Ok(run_in(session, &top, command, meanwhile));
    }
    remove_abandoned(&repo);
    let cannot = |error: io::Error| Error::io("make a work tree for the verify command", error);
    let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir().map_err(cannot)?;
    let lock = File::create(folder.path().join(LOCK)).map_err(cannot)?;
    // A file system may have no locks.
    let _ = lock.lock();
    let top = folder.path().join("tree");
    let add = repo.git(["worktree", "add", "-q", "--detach", "--"]).args([&top]).args([check.commit.to_string()]);
    add.run("make a work tree for the verify command")?;
    // It would otherwise be as sparse as this one.
    let tree = session.moved_to(&top).open()?;
    if tree.config_flag("core.sparseCheckout")? {
        tree.git(["sparse-checkout", "disable"]).run("check out all of the code")?;
    }
    let failure = run_in(session, &top, command, meanwhile);
    remove(&repo, &top);
    Ok(failure)
}

fn has_just(session: &Session, repo: &Repo, commit: Oid) -> Result<bool> {
    let Some(head) = repo.find_ref("HEAD")? else { return Ok(false) };
    Landed::with(&session.guard(repo), |landed| {
        let (here, wanted) = (landed.guard.tip(head)?.tree, landed.guard.tip(commit)?.tree);
        Ok(!differ_in_work(landed.reader, here, wanted)? && unsaved_work(repo, landed.reader)?.tracked.is_empty())
    })
}

/// The work trees of commands that were killed.
fn remove_abandoned(repo: &Repo) {
    for top in repo.work_trees().unwrap_or_default().iter().filter_map(top_of) {
        let Some(folder) = top.parent() else { continue };
        let is_ours = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX));
        if is_ours && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove(repo, &top);
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

/// One that cannot be removed now is tried again by the next command.
fn remove(repo: &Repo, top: &Path) {
    let _ = repo.git(["worktree", "remove", "--force", "--"]).args([top]).finish();
}

fn run_in(session: &Session, top: &Path, command: &str, meanwhile: &dyn Fn()) -> Option<Failure> {
    run(session, top, command, meanwhile)
        .unwrap_or_else(|error| Some(Failure { how: format!("could not start ({error})"), last_lines: Vec::new() }))
}

fn run(session: &Session, top: &Path, command: &str, meanwhile: &dyn Fn()) -> io::Result<Option<Failure>> {
    // A file, not a pipe: a server that the tests leave running would keep a pipe open.
    let output = tempfile::tempfile()?;
    let mut shell = shell_command(command);
    shell.current_dir(top).env_clear().envs(&session.environment.moved_to(top).variables);
    // The tests may hand in stories of their own.
    shell.env_remove(VERIFY_VARIABLE);
    let mut child = shell.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
    let start = Instant::now();
    let mut next_check = start;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if Instant::now() >= next_check {
            meanwhile();
            next_check = Instant::now() + LEASE_CHECK;
        }
        std::thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    };
    let how = match status.code() {
        Some(0) => return Ok(None),
        Some(code) => format!("failed with exit code {code}"),
        None => "was killed".to_owned(),
    };
    Ok(Some(Failure { how, last_lines: last_lines(output)? }))
}

#[cfg(unix)]
pub fn shell_command(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    shell
}

#[cfg(windows)]
pub fn shell_command(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
    shell
}

fn last_lines(mut output: File) -> io::Result<Vec<String>> {
    const BYTES_READ: u64 = 16 << 10;
    const LINES_SHOWN: usize = 40;
    let mut bytes = Vec::new();
    output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(BYTES_READ)))?;
    output.take(BYTES_READ).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    Ok(lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| clip(&line.replace('\t', "    "))).collect())
}
