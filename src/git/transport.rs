//! Fetching and pushing through the `git` program, so that the user's credentials and proxies work.

use std::time::{Duration, Instant};

use super::child::Finished;
use super::{Oid, Repo};
use crate::base::error::{Error, Result};
use crate::base::words::{list, shell};

/// Another fetch in this clone holds a ref's lock only for a moment.
const TRIES_FOR_A_LOCK: u32 = 6;

/// What servers say when a ref moved between the start of a push and its end.
const REF_MOVED: [&str; 6] = [
    "failed to update ref",
    "failed to lock",
    "cannot lock ref",
    "incorrect old value",
    "reference already exists",
    "non-fast-forward",
];
/// What git and servers say when a push is turned away before anything is sent.
const ACCESS_DENIED: [&str; 9] = [
    "error: 401",
    "error: 403",
    "denied",
    "authentication failed",
    "could not read username",
    "could not read password",
    "not allowed",
    "read only",
    "does not appear to be a git repository",
];

/// One branch to move on a remote.
#[derive(Clone, Copy)]
pub struct Push<'a> {
    pub remote: &'a str,
    pub branch: &'a str,
    /// Where the branch must stand for the push to count. `None` creates it.
    pub old: Option<Oid>,
    pub new: Oid,
}

/// How a push ended. Each error says why, in the server's words.
#[derive(Debug)]
pub enum Pushed {
    Landed,
    /// The branch was not at the old value, or could not be locked.
    LostRace(Error),
    /// The server refused for reasons of its own, so another try would do no better.
    Rejected(Error),
    /// The push may have landed, or may yet.
    NoAnswer(Error),
}

impl Repo {
    pub fn remote_names(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// Brings the remote-tracking refs of `branches` up to date, and changes no other ref. Open the repository again to
    /// see them.
    pub fn fetch(&self, remote: &str, branches: &[String], deadline: Instant) -> Result<()> {
        self.fetch_with(&[], remote, branches, deadline)
    }

    /// The same, and a shallow clone gets all of those branches' history.
    pub fn fetch_history(&self, remote: &str, branches: &[String], deadline: Instant) -> Result<()> {
        self.fetch_with(if self.objects.is_shallow() { &["--unshallow"] } else { &[] }, remote, branches, deadline)
    }

    fn fetch_with(&self, options: &[&str], remote: &str, branches: &[String], deadline: Instant) -> Result<()> {
        let refspecs = branches.iter().map(|branch| format!("+refs/heads/{branch}:{}", tracking_ref(remote, branch)));
        let mut tries = 0;
        let failed = loop {
            let fetch = self.git(["-c", "fetch.writeCommitGraph=false", "fetch", "--no-write-fetch-head", "--refmap="]);
            let fetch = fetch.args(["--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance"]);
            let finished =
                fetch.args(options).args(["-q", "--", remote]).args(refspecs.clone()).until(deadline).finish()?;
            if finished.succeeded {
                return Ok(());
            }
            tries += 1;
            // A quiet fetch that loses a race for its ref may say nothing at all.
            let lost_race = finished.stderr.is_empty() || says_any(&finished.stderr, &REF_MOVED);
            if finished.timed_out || !lost_race || tries == TRIES_FOR_A_LOCK {
                break finished;
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(..10 << tries)));
        };
        let error = failed.error(&format!("fetch {} from {remote}", list(branches, "and")));
        Err(match failed.stderr.contains("couldn't find remote ref") {
            true => error.hint(format!(
                "push that branch. If it was deleted, `git push {0} {0}/{1}:refs/heads/{1}` puts back what this clone \
                 last saw.\nIf the default branch has a new name, learn it:\n    \
                 git fetch {0} && git remote set-head {0} --auto",
                shell(remote),
                shell(branches.last().map_or("BRANCH", String::as_str))
            )),
            false => unreachable_remote(self, error),
        })
    }

    /// The branch that the remote's HEAD names, else its `main` or `master`.
    pub fn ask_default_branch(&self, remote: &str, deadline: Instant) -> Result<Option<String>> {
        let asking = self.git(["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/main", "refs/heads/master"]);
        let listing = asking.until(deadline).run(&format!("reach {remote}"));
        let listing = listing.map_err(|error| unreachable_remote(self, error))?;
        let head = listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        let usual = || listing.lines().find_map(|line| Some(line.split_once("\trefs/heads/")?.1));
        Ok(head.or_else(usual).map(str::to_owned))
    }

    /// The names of the remote's branches that start with `prefix`.
    pub fn ask_branches(&self, remote: &str, prefix: &str, deadline: Instant) -> Result<Vec<String>> {
        let asking = self.git(["ls-remote", "--heads", "--", remote, &format!("refs/heads/{prefix}*")]);
        let listing = asking.until(deadline).run(&format!("reach {remote}"));
        let listing = listing.map_err(|error| unreachable_remote(self, error))?;
        Ok(listing.lines().filter_map(|line| Some(line.split_once("\trefs/heads/")?.1.to_owned())).collect())
    }

    /// Sends one commit with its ancestors, and nothing else.
    pub fn push(&self, push: Push<'_>, deadline: Instant) -> Result<Pushed> {
        let Push { remote, branch, old, new } = push;
        // The lease makes it a compare-and-swap. A plain push would also bring back commits that the remote has dropped.
        let old = old.map(|old| old.to_string()).unwrap_or_default();
        let lease = format!("--force-with-lease=refs/heads/{branch}:{old}");
        let command = self.git(["-c", &format!("remote.{remote}.mirror=false"), "push", "--porcelain", &lease]);
        let command = command.args(["--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", remote]);
        let finished = command.args([format!("{new}:refs/heads/{branch}")]).until(deadline).finish()?;
        Ok(read_answer(&finished, &format!("push to {branch} on {remote}")))
    }
}

pub fn tracking_ref(remote: &str, branch: &str) -> String {
    format!("refs/remotes/{remote}/{branch}")
}

fn unreachable_remote(repo: &Repo, error: Error) -> Error {
    let lacks_agent = error.cause.contains("publickey") && repo.environment.get("SSH_AUTH_SOCK").is_none();
    match error.hint {
        Some(_) => error,
        None if lacks_agent => error.hint("SSH_AUTH_SOCK is not set here, so ssh cannot reach its agent. Pass it on."),
        None => error.hint("check the network, the remote's address and your credentials, then try again."),
    }
}

/// The porcelain line of a ref is `FLAG <tab> FROM:TO <tab> SUMMARY`.
fn read_answer(finished: &Finished, doing: &str) -> Pushed {
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let line = stdout.lines().find_map(|line| Some((line.split_once('\t')?.0, line.rsplit_once('\t')?.1)));
    let quoting = |summary: &str| {
        let words: Vec<String> = finished.words().iter().map(|line| format!("> {line}")).collect();
        Error { hint: (!words.is_empty()).then(|| words.join("\n")), ..Error::io(doing, summary) }
    };
    match line {
        Some((flag, _)) if flag != "!" => Pushed::Landed,
        Some((_, summary)) if summary.starts_with("[rejected]") => Pushed::LostRace(quoting(summary)),
        Some((_, summary)) if summary.starts_with("[remote rejected]") => match says_any(summary, &REF_MOVED) {
            true => Pushed::LostRace(quoting(summary)),
            false => Pushed::Rejected(quoting(summary)),
        },
        None if !finished.timed_out && says_any(&finished.stderr, &ACCESS_DENIED) => {
            Pushed::Rejected(finished.error(doing).hint("board commands push, so this account needs write access."))
        }
        _ => Pushed::NoAnswer(finished.error(doing)),
    }
}

fn says_any(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(stdout: &str, stderr: &str) -> Pushed {
        read_answer(&Finished { succeeded: false, timed_out: false, stdout: stdout.into(), stderr: stderr.into() }, "x")
    }

    #[test]
    fn answers_are_told_apart() {
        let refused = |summary: &str| answer(&format!("To x\n!\ta:refs/heads/main\t{summary}\nDone\n"), "");
        assert!(matches!(answer("To x\n \ta:refs/heads/main\t1..2\nDone\n", ""), Pushed::Landed));
        assert!(matches!(refused("[rejected] (stale info)"), Pushed::LostRace(_)));
        assert!(matches!(refused("[remote rejected] (cannot lock ref 'main': is at 1)"), Pushed::LostRace(_)));
        assert!(matches!(refused("[remote rejected] (protected branch hook declined)"), Pushed::Rejected(_)));
        assert!(matches!(refused("[remote failure] (remote failed to report status)"), Pushed::NoAnswer(_)));
        assert!(matches!(answer("", "fatal: The requested URL returned error: 403"), Pushed::Rejected(_)));
        assert!(matches!(answer("", "fatal: the remote end hung up unexpectedly"), Pushed::NoAnswer(_)));
    }
}
