//! Fetching, and asking a remote about its branches. The `git` program does it, so the user's credentials and proxies work.

use std::time::{Duration, Instant};

use super::child::Finished;
use super::trouble::{Trouble, network_error, persist, says_any};
use super::{Oid, Repo, parse_id};
use crate::base::error::{Error, Result};
use crate::base::words::{list, shell};

/// Another fetch in this clone, or `git gc`, is in the way only for a moment.
const TRIES_IN_A_BUSY_CLONE: u32 = 6;
const CLONE_IS_BUSY: [&str; 6] = [
    "cannot lock ref",
    ".lock': file exists",
    "unable to update local ref",
    "incorrect old value",
    "shallow file has changed",
    // `git gc` has removed a folder or a pack that the fetch was using.
    "no such file or directory",
];
/// A branch is gone, or git refuses its objects.
const CANNOT_BE_HAD: [&str; 3] = ["couldn't find remote ref", "index-pack", "unpack-objects failed"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fetched {
    All,
    /// Some branch there lacks commits of its remote-tracking ref, which has been left as it was.
    NotForward,
}

impl Repo {
    /// Brings the remote-tracking refs of `branches` up to date, and changes no other ref. Open the repository again to
    /// see them.
    pub fn fetch(&self, remote: &str, branches: &[String], deadline: Instant) -> Result<()> {
        persist(deadline, || self.fetch_once(&["--force"], remote, branches, None, deadline)).map(drop)
    }

    /// The same, but no ref moves back, and an interrupted fetch is the caller's to repeat. The commits of the branch
    /// `along` come too if they can be had, and get no ref.
    pub fn fetch_forward(
        &self,
        remote: &str,
        branches: &[String],
        along: Option<&str>,
        deadline: Instant,
    ) -> Result<Fetched> {
        self.fetch_once(&[], remote, branches, along, deadline)
    }

    /// Gives a shallow clone all of those branches' history.
    pub fn fetch_history(&self, remote: &str, branches: &[String], deadline: Instant) -> Result<()> {
        let options: &[&str] = if self.objects.is_shallow() { &["--unshallow"] } else { &[] };
        persist(deadline, || self.fetch_once(options, remote, branches, None, deadline)).map(drop)
    }

    fn fetch_once(
        &self,
        options: &[&str],
        remote: &str,
        branches: &[String],
        along: Option<&str>,
        deadline: Instant,
    ) -> Result<Fetched> {
        let refspecs = branches.iter().map(|branch| format!("refs/heads/{branch}:{}", tracking_ref(remote, branch)));
        let fetch = self
            .git(["-c", "fetch.writeCommitGraph=false", "fetch", "--no-write-fetch-head", "--refmap="])
            .args(["--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance", "--no-progress"])
            // With `fetch.showForcedUpdates` off, git takes every update for a fast-forward.
            .args(["--show-forced-updates"])
            .args(options)
            .args(["--", remote])
            .args(refspecs)
            .args(along.map(|branch| format!("refs/heads/{branch}")))
            .until(deadline);
        let mut tries = 0;
        loop {
            let finished = fetch.clone().finish()?;
            if finished.succeeded {
                return Ok(Fetched::All);
            }
            if along.is_some() && says_any(&finished.stderr, &CANNOT_BE_HAD) {
                return self.fetch_once(options, remote, branches, None, deadline);
            }
            tries += 1;
            let may_pass = says_any(&finished.stderr, &CLONE_IS_BUSY) || Trouble::of(&finished) == Trouble::Silent;
            if !may_pass && finished.stderr.contains("(non-fast-forward)") {
                return Ok(Fetched::NotForward);
            }
            if finished.timed_out || !may_pass || tries == TRIES_IN_A_BUSY_CLONE {
                return Err(self.failed_fetch(&finished, remote, branches));
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(..10 << tries)));
        }
    }

    fn failed_fetch(&self, failed: &Finished, remote: &str, branches: &[String]) -> Error {
        let error = network_error(failed, &format!("fetch {} from {remote}", list(branches, "and")));
        if !failed.stderr.contains("couldn't find remote ref") {
            return self.with_network_hint(error);
        }
        error.hint(format!(
            "push that branch. If it was deleted, `git push {0} {0}/{1}:refs/heads/{1}` puts back what this clone \
             last saw.\nIf the default branch has a new name, learn it:\n    \
             git fetch {0} && git remote set-head {0} --auto",
            shell(remote),
            shell(branches.last().map_or("BRANCH", String::as_str))
        ))
    }

    /// The branch that the remote's HEAD names, else its `main` or `master`.
    pub fn ask_default_branch(&self, remote: &str, deadline: Instant) -> Result<Option<String>> {
        let listing = self.ask("--symref", remote, &["HEAD", "refs/heads/main", "refs/heads/master"], deadline)?;
        let head = listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        let usual = || listing.lines().find_map(|line| Some(line.split_once("\trefs/heads/")?.1));
        Ok(head.or_else(usual).map(str::to_owned))
    }

    /// The remote's branches whose names start with `prefix`, and their tips.
    pub fn ask_tips(&self, remote: &str, prefix: &str, deadline: Instant) -> Result<Vec<(String, Oid)>> {
        let listing = self.ask("--heads", remote, &[&format!("refs/heads/{prefix}*")], deadline)?;
        let branch = |line: &str| {
            let (id, name) = line.split_once("\trefs/heads/")?;
            Some((name.to_owned(), parse_id(id)?))
        };
        Ok(listing.lines().filter_map(branch).collect())
    }

    pub fn ask_branches(&self, remote: &str, prefix: &str, deadline: Instant) -> Result<Vec<String>> {
        Ok(self.ask_tips(remote, prefix, deadline)?.into_iter().map(|(name, _)| name).collect())
    }

    pub fn ask_tip(&self, remote: &str, branch: &str, deadline: Instant) -> Result<Option<Oid>> {
        Ok(self.ask_tips(remote, branch, deadline)?.into_iter().find(|(name, _)| name == branch).map(|(_, tip)| tip))
    }

    fn ask(&self, option: &str, remote: &str, patterns: &[&str], deadline: Instant) -> Result<String> {
        persist(deadline, || {
            let finished = self.git(["ls-remote", option, "--", remote]).args(patterns).until(deadline).finish()?;
            if !finished.succeeded {
                return Err(self.with_network_hint(network_error(&finished, &format!("reach {remote}"))));
            }
            Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
        })
    }

    /// The path in a remote's address, as in `team/shop`, unless it is on this machine.
    pub fn path_on_forge(&self, remote: &str) -> Option<String> {
        let (host, path) = host_and_path(self.config_list(&format!("remote.{remote}.url")).first()?)?;
        host.and(Some(path))
    }

    pub(super) fn with_network_hint(&self, error: Error) -> Error {
        let lacks_agent = error.cause.contains("publickey") && self.environment.get("SSH_AUTH_SOCK").is_none();
        match error.hint {
            Some(_) => error,
            None if lacks_agent => {
                error.hint("SSH_AUTH_SOCK is not set here, so ssh cannot reach its agent. Pass it on.")
            }
            None => error.hint("check the network, the remote's address and your credentials, then try again."),
        }
    }
}

pub fn tracking_ref(remote: &str, branch: &str) -> String {
    format!("refs/remotes/{remote}/{branch}")
}

/// What the ssh and https addresses of one repository have in common.
pub(super) fn host_and_path(address: &str) -> Option<(Option<String>, String)> {
    let parsed = gix::url::parse(address).ok()?;
    let path = parsed.path.to_string();
    Some((parsed.host().map(str::to_lowercase), path.trim_matches('/').trim_end_matches(".git").to_owned()))
}
