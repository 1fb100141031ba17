//! Pushing: to one address, by compare-and-swap, and with nothing of the user's going along.

use std::time::Instant;

use super::child::{Finished, Git};
use super::transport::host_and_path;
use super::trouble::{Trouble, http_status, is_overloaded, pause_after, says_any};
use super::{Oid, Repo};
use crate::base::error::{Error, Result};
use crate::base::words::list;

/// A remote that exists for one push, and has one of the real remote's addresses.
const STAND_IN: &str = "kanban-guard-one-address";
const CONNECTION_KEYS: [&str; 4] = ["receivepack", "proxy", "proxyAuthMethod", "vcs"];

/// What git itself says on a server when a ref is locked, or has moved during the push.
const LOCKED: [&str; 6] = [
    "failed to update ref",
    "failed to lock",
    "cannot lock ref",
    "incorrect old value",
    "reference already exists",
    "atomic transaction failed",
];
/// What git says only before it has sent anything.
const NOT_SENT: [&str; 10] = [
    "could not read from remote repository",
    "hung up upon initial contact",
    "fatal: unable to access",
    "fatal: unable to connect",
    "fatal: unable to look up",
    "fatal: repository",
    "fatal: remote error",
    "fatal: authentication failed",
    "fatal: could not read",
    "fatal: the receiving end does not support",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BranchUpdate {
    pub branch: String,
    /// Where the branch must stand for the update to count. `None` creates it.
    pub old: Option<Oid>,
    pub new: Oid,
}

/// Branches to move on a remote, all or none.
#[derive(Clone, Copy)]
pub struct Push<'a> {
    pub remote: &'a str,
    pub updates: &'a [BranchUpdate],
}

#[derive(Debug)]
pub enum Pushed {
    /// The server has said that the branches are at the new commits.
    Landed,
    Failed(Setback),
}

/// What git's words suggest of a push that failed. The branches have the last word.
#[derive(Debug, Clone)]
pub struct Setback {
    pub delivery: Delivery,
    pub outlook: Outlook,
    pub error: Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// The connection failed before anything went out.
    NotSent,
    /// Git saw that a branch was not at its old value, and sent nothing.
    Stale,
    Refused,
    /// It may have landed, or may yet.
    Unanswered,
}

/// What to expect of another try, if the branches have not moved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Passing,
    /// Such as a lock, which may be a rival's or may be stuck.
    Unclear,
    Lasting,
}

impl Outlook {
    pub fn is_worth_a_try_after(self, tries: u32) -> bool {
        match self {
            Self::Passing => true,
            Self::Unclear => tries < 3,
            Self::Lasting => false,
        }
    }
}

impl Repo {
    /// Sends the commits with their ancestors, and nothing else. It tries once.
    pub fn push(&self, push: Push<'_>, deadline: Instant) -> Result<Pushed> {
        Ok(self.answer_to(push, &self.push_command(push, &[]).until(deadline).finish()?))
    }

    /// Pushes commits that need no new plan after a setback. Sending them twice does no harm.
    pub fn publish(&self, push: Push<'_>, deadline: Instant) -> Result<()> {
        let mut tries = 0;
        loop {
            let Pushed::Failed(Setback { delivery, outlook, error }) = self.push(push, deadline)? else {
                return Ok(());
            };
            tries += 1;
            if delivery != Delivery::Stale && outlook.is_worth_a_try_after(tries) && pause_after(tries, deadline) {
                continue;
            }
            let has_landed = |update: &BranchUpdate| {
                self.takes_pushes_at(push.remote, &update.branch, update.new, deadline).unwrap_or(false)
            };
            let may_have_landed = matches!(delivery, Delivery::Refused | Delivery::Unanswered);
            return if may_have_landed && push.updates.iter().all(has_landed) { Ok(()) } else { Err(error) };
        }
    }

    /// Deletes each of `branches` that is still at its tip.
    pub fn delete_branches(&self, remote: &str, branches: &[(String, Oid)], deadline: Instant) -> Result<()> {
        // A command line has room for only so many.
        for some in branches.chunks(100) {
            let deletion = |(branch, tip): &(String, Oid)| BranchUpdate {
                branch: branch.clone(),
                old: Some(*tip),
                new: Oid::null(tip.kind()),
            };
            let updates: Vec<BranchUpdate> = some.iter().map(deletion).collect();
            let command = self.push_command(Push { remote, updates: &updates }, &[]);
            command.until(deadline).run(&format!("delete branches on {remote}"))?;
            for (branch, _) in some {
                self.git(["update-ref", "-d", &super::tracking_ref(remote, branch)]).run("forget a deleted branch")?;
            }
        }
        Ok(())
    }

    /// Whether `branch` is at `tip` on the server that takes pushes. A fetch may be answered by a replica that lags.
    pub fn takes_pushes_at(&self, remote: &str, branch: &str, tip: Oid, deadline: Instant) -> Result<bool> {
        let push = Push { remote, updates: &[BranchUpdate { branch: branch.to_owned(), old: Some(tip), new: tip }] };
        match self.answer_to(push, &self.push_command(push, &["--dry-run"]).until(deadline).finish()?) {
            Pushed::Landed => Ok(true),
            Pushed::Failed(Setback { delivery: Delivery::Stale, .. }) => Ok(false),
            Pushed::Failed(setback) => Err(setback.error),
        }
    }

    fn push_command(&self, Push { remote, updates }: Push<'_>, options: &[&str]) -> Git<'_> {
        let mut command = self
            .git(["-c", "push.pushOption=", "push", "--porcelain", "--no-verify", "--no-follow-tags"])
            .args(["--recurse-submodules=no", "--no-progress"])
            .args(options);
        if updates.len() > 1 {
            command = command.args(["--atomic"]);
        }
        // The lease makes it a compare-and-swap. A plain push would also bring back commits that the remote has dropped.
        for BranchUpdate { branch, old, .. } in updates {
            let old = old.map(|old| old.to_string()).unwrap_or_default();
            command = command.args([format!("--force-with-lease=refs/heads/{branch}:{old}")]);
        }
        let refspecs = updates.iter().map(|BranchUpdate { branch, new, .. }| format!("{new}:refs/heads/{branch}"));
        self.to_one_address(command, remote).args(refspecs)
    }

    /// Git would push to each of a remote's addresses, and a mirror's answer says nothing of who won.
    fn to_one_address<'a>(&self, mut command: Git<'a>, remote: &str) -> Git<'a> {
        let urls = self.config_list(&format!("remote.{remote}.url"));
        let push_urls = self.config_list(&format!("remote.{remote}.pushurl"));
        let (key, address) = match (urls.as_slice(), push_urls.as_slice()) {
            ([url, ..], [_, _, ..]) => ("pushurl", nearest(url, &push_urls)),
            ([url, _, ..], []) => ("url", url.as_str()),
            _ => return command.setting(format!("remote.{remote}.mirror"), "false").args(["--", remote]),
        };
        for key in CONNECTION_KEYS {
            if let Some(value) = self.config(&format!("remote.{remote}.{key}")) {
                command = command.setting(format!("remote.{STAND_IN}.{key}"), value);
            }
        }
        if key == "pushurl" {
            command = command.setting(format!("remote.{STAND_IN}.url"), address);
        }
        command.setting(format!("remote.{STAND_IN}.{key}"), address).args(["--", STAND_IN])
    }

    fn answer_to(&self, push: Push<'_>, finished: &Finished) -> Pushed {
        match read_answer(push, finished) {
            Pushed::Failed(setback) if setback.delivery == Delivery::NotSent => {
                Pushed::Failed(Setback { error: self.with_network_hint(setback.error), ..setback })
            }
            pushed => pushed,
        }
    }
}

/// The push URL that is the fetch URL, else the one for the same repository by another protocol, else the first.
fn nearest<'a>(url: &'a str, push_urls: &'a [String]) -> &'a str {
    let wanted = host_and_path(url);
    let same = push_urls.iter().find(|other| *other == url);
    let alike = || push_urls.iter().find(|other| wanted.is_some() && host_and_path(other) == wanted);
    same.or_else(alike).or(push_urls.first()).map_or(url, String::as_str)
}

/// `FLAG <tab> FROM:TO <tab> SUMMARY`
struct PorcelainLine<'a> {
    has_failed: bool,
    branch: &'a str,
    summary: &'a str,
}

impl<'a> PorcelainLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (flag, rest) = line.split_once('\t')?;
        let (refspec, summary) = rest.split_once('\t')?;
        Some(Self { has_failed: flag == "!", branch: refspec.split_once(":refs/heads/")?.1, summary })
    }
}

fn read_answer(Push { remote, updates }: Push<'_>, finished: &Finished) -> Pushed {
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let lines: Vec<PorcelainLine<'_>> = stdout.lines().filter_map(PorcelainLine::parse).collect();
    // In an atomic push, one branch has the reason and the others only follow it.
    let failed = lines.iter().filter(|line| line.has_failed).min_by_key(|line| line.summary.contains("(atomic "));
    match failed {
        None if lines.len() >= updates.len() => Pushed::Landed,
        Some(line) if !line.summary.starts_with("[remote failure]") => Pushed::Failed(refusal(line, remote, finished)),
        _ => {
            let branches = list(updates.iter().map(|update| update.branch.as_str()), "and");
            Pushed::Failed(breakdown(finished, &format!("push to {branches} on {remote}")))
        }
    }
}

fn refusal(PorcelainLine { branch, summary, .. }: &PorcelainLine<'_>, remote: &str, finished: &Finished) -> Setback {
    let mut error = Error::io(format_args!("push to {branch} on {remote}"), summary);
    let words: Vec<String> = finished.words().iter().map(|line| format!("> {line}")).collect();
    if !words.is_empty() {
        error = error.hint(words.join("\n"));
    }
    let delivery = if summary.contains("(stale info)") { Delivery::Stale } else { Delivery::Refused };
    // A finding of the server's guard may quote any text.
    let is_server_fault = is_overloaded(&finished.stderr) && !finished.stderr.contains("error[");
    let outlook = if delivery == Delivery::Stale || is_server_fault || is_overloaded(summary) {
        Outlook::Passing
    } else if says_any(summary, &LOCKED) || summary.ends_with("(failure)") || summary.ends_with("(failed)") {
        Outlook::Unclear
    } else {
        Outlook::Lasting
    };
    Setback { delivery, outlook, error }
}

/// A push that ended with no word on any branch.
fn breakdown(finished: &Finished, doing: &str) -> Setback {
    let trouble = Trouble::of(finished);
    let mut error = finished.error(doing);
    if trouble == Trouble::Denied && !error.cause.contains("publickey") {
        error = error.hint("board commands push, so this account needs write access.");
    }
    let delivery = if finished.timed_out {
        Delivery::Unanswered
    } else if says_any(&finished.stderr, &NOT_SENT) {
        Delivery::NotSent
    } else if http_status(&finished.stderr).is_some_and(|status| status < 500) {
        Delivery::Refused
    } else {
        Delivery::Unanswered
    };
    let outlook = match trouble {
        // The fetch before it got through, so the network has only just gone.
        Trouble::Interrupted | Trouble::Offline => Outlook::Passing,
        Trouble::Silent => Outlook::Unclear,
        Trouble::Other if delivery == Delivery::Unanswered => Outlook::Unclear,
        Trouble::Denied | Trouble::Other => Outlook::Lasting,
    };
    Setback { delivery, outlook, error }
}

#[cfg(test)]
mod tests {
    use super::Delivery::*;
    use super::Outlook::*;
    use super::*;

    fn answer(lines: &[&str], stderr: &str) -> Option<(Delivery, Outlook)> {
        let update = BranchUpdate { branch: "main".into(), old: None, new: Oid::null(gix::hash::Kind::Sha1) };
        let line = |line: &&str| format!("{}\ta:refs/heads/main\t{}\n", &line[..1], &line[1..]);
        let stdout = format!("To x\n{}Done\n", lines.iter().map(line).collect::<String>()).into();
        let finished = Finished { succeeded: false, timed_out: false, stdout, stderr: stderr.into() };
        match read_answer(Push { remote: "origin", updates: &vec![update; lines.len().max(1)] }, &finished) {
            Pushed::Landed => None,
            Pushed::Failed(setback) => Some((setback.delivery, setback.outlook)),
        }
    }

    #[test]
    fn answers_are_told_apart() {
        let declined = "![remote rejected] (pre-receive hook declined)";
        assert_eq!(answer(&[" 1..2", "=[up to date]"], ""), None);
        assert_eq!(
            answer(&["![rejected] (atomic push failed)", "![rejected] (stale info)"], ""),
            Some((Stale, Passing))
        );
        assert_eq!(answer(&["![remote rejected] (cannot lock ref 'main')"], ""), Some((Refused, Unclear)));
        assert_eq!(answer(&["![remote rejected] (Internal Server Error)"], ""), Some((Refused, Passing)));
        assert_eq!(answer(&[declined], "remote: GitLab: Internal API unreachable"), Some((Refused, Passing)));
        assert_eq!(answer(&[declined], "remote: error[claim-held]: Add a rate limit"), Some((Refused, Lasting)));
        assert_eq!(answer(&["![remote failure] (remote failed to report status)"], ""), Some((Unanswered, Unclear)));
        assert_eq!(answer(&[], "fatal: unable to access 'x': The URL returned error: 403"), Some((NotSent, Lasting)));
        assert_eq!(answer(&[], "error: RPC failed; HTTP 413 curl 22"), Some((Refused, Lasting)));
        assert_eq!(answer(&[], "error: RPC failed; HTTP 502 curl 22"), Some((Unanswered, Passing)));
        assert_eq!(answer(&[], "fatal: the remote end hung up unexpectedly"), Some((Unanswered, Passing)));
    }

    #[test]
    fn the_push_goes_where_the_fetch_came_from() {
        let urls = ["git@mirror.example:team/shop.git", "git@forge.example:team/shop.git"].map(String::from);
        assert_eq!(nearest("https://forge.example/team/shop", &urls), urls[1]);
        assert_eq!(nearest("https://replica.example/team/shop", &urls), urls[0]);
    }
}
