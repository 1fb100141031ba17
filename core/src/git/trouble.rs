//! What git, ssh and servers say when a fetch or a push fails.
//!
//! Their words only tell whether another try is worth it. Whether a change has landed is read from the branch.

use std::time::{Duration, Instant};

use super::child::Finished;
use crate::base::error::{Error, ErrorKind, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// These outrank the rest, because a connection that is turned away is closed too.
const DENIED: [&str; 11] = [
    "denied",
    "not granted",
    "not allowed",
    "read only",
    "read-only",
    "authentication fail",
    "could not read username",
    "could not read password",
    "host key verification failed",
    "repository not found",
    "does not appear to be a git repository",
];
const OVERLOADED: [&str; 11] = [
    "internal server error",
    "bad gateway",
    "service unavailable",
    "gateway time",
    "too many requests",
    "too many concurrent",
    "rate limit",
    "temporarily unavailable",
    "try again later",
    // GitLab's and GitHub's words for a 5xx behind ssh.
    "api unreachable",
    "fatal error in commit_refs",
];
const OFFLINE: [&str; 9] = [
    "could not resolve",
    "unable to look up",
    "network is unreachable",
    "no route to host",
    "connection refused",
    "failed to connect",
    "unable to connect",
    "connect to host",
    "couldn't connect",
];
const DROPPED: [&str; 15] = [
    "connection reset",
    "connection closed",
    "closed by remote host",
    "connection was aborted",
    "_exchange_identification",
    "broken pipe",
    "hung up",
    "disconnect",
    "early eof",
    "unexpected eof",
    "rpc failed",
    "empty reply",
    "timed out",
    "non-properly terminated",
    "ssl_error_syscall",
];
/// Git's last words when ssh, or whatever stands for the server, ends before it has listed any branch.
const NO_LISTING: [&str; 3] =
    ["Could not read from remote repository", "Please make sure you have the correct", "and the repository exists"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trouble {
    Denied,
    Interrupted,
    Offline,
    /// The other end went away without a word.
    Silent,
    Other,
}

impl Trouble {
    pub fn of(failed: &Finished) -> Self {
        let says = |phrases: &[&str]| says_any(&failed.stderr, phrases);
        let is_gits_own = |line: &&str| NO_LISTING.iter().any(|words| line.contains(words));
        match http_status(&failed.stderr) {
            _ if is_overloaded(&failed.stderr) => Self::Interrupted,
            Some(401 | 403) => Self::Denied,
            Some(_) => Self::Other,
            None if says(&DENIED) => Self::Denied,
            None if says(&OFFLINE) => Self::Offline,
            None if says(&DROPPED) => Self::Interrupted,
            None if failed.words().iter().all(is_gits_own) => Self::Silent,
            None => Self::Other,
        }
    }
}

/// The error of a fetch or a listing, of the kind that tells [`persist`] whether to go on.
pub(super) fn network_error(failed: &Finished, doing: &str) -> Error {
    let kind = match Trouble::of(failed) {
        Trouble::Interrupted => ErrorKind::Interrupted,
        Trouble::Offline => ErrorKind::Offline,
        Trouble::Denied | Trouble::Silent | Trouble::Other => ErrorKind::Io,
    };
    Error { kind, ..failed.error(doing) }
}

pub(super) fn is_overloaded(said: &str) -> bool {
    matches!(http_status(said), Some(408 | 429 | 500..)) || says_any(said, &OVERLOADED)
}

/// The status in "The requested URL returned error: 502" or "RPC failed; HTTP 502".
pub(super) fn http_status(said: &str) -> Option<u16> {
    let after = |words: &&str| said.split_once(words)?.1.get(..3)?.parse().ok();
    ["returned error: ", "; HTTP "].iter().find_map(after).filter(|status| *status >= 400)
}

pub(super) fn says_any(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Calls `reach` again while it is interrupted, if there is time to start it before `end`.
pub fn persist<T>(end: Instant, mut reach: impl FnMut() -> Result<T>) -> Result<T> {
    let mut failures = 0;
    loop {
        failures += 1;
        match reach() {
            Err(error) if error.kind == ErrorKind::Interrupted && pause_after(failures, end) => {}
            reached => return reached,
        }
    }
}

/// Waits a random, growing time, so that a fleet does not come back all at once. False if the time is up.
pub fn pause_after(failures: u32, end: Instant) -> bool {
    let longest = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_PAUSE);
    let left = end.saturating_duration_since(Instant::now());
    if left < FIRST_PAUSE * 2 {
        return false;
    }
    std::thread::sleep(longest.min(left / 2).mul_f64(0.25 + fastrand::f64() * 0.75));
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn troubles_are_told_apart() {
        let of = |said: &str| {
            let stderr = format!("{said}\nfatal: Could not read from remote repository.\n");
            Trouble::of(&Finished { succeeded: false, timed_out: false, stdout: Vec::new(), stderr })
        };
        for (said, trouble) in [
            ("fatal: unable to access 'https://x/': The requested URL returned error: 502", Trouble::Interrupted),
            ("error: RPC failed; HTTP 429 curl 22", Trouble::Interrupted),
            ("error: RPC failed; HTTP 413 curl 22\nfatal: the remote end hung up unexpectedly", Trouble::Other),
            ("fatal: unable to access 'https://x/502': The requested URL returned error: 403", Trouble::Denied),
            ("remote: Rate limit exceeded\nThe requested URL returned error: 403", Trouble::Interrupted),
            ("kex_exchange_identification: read: Connection reset by peer", Trouble::Interrupted),
            ("Received disconnect from x port 22:2: Too many authentication failures", Trouble::Denied),
            ("git@x: Permission denied (publickey).", Trouble::Denied),
            ("ssh: connect to host x port 22: Connection timed out", Trouble::Offline),
            ("ssh: Could not resolve hostname x: Temporary failure in name resolution", Trouble::Offline),
            ("ERROR: This account is suspended.", Trouble::Other),
            ("", Trouble::Silent),
        ] {
            assert_eq!(of(said), trouble, "{said}");
        }
    }
}
