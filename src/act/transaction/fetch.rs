//! Getting the board branch from its remote.

use std::time::{Duration, Instant};

use super::replica;
use crate::act::Session;
use crate::audit::{Audit, Reach};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words::{list, shell};
use crate::git::{Repo, deadline_after, persist, tracking_ref};
use crate::snapshot::{BoardBranch, Remote, Upstream};

/// A reader can do with what was fetched last, so it does not sit out an outage.
const PATIENCE_OF_A_READER: Duration = Duration::from_secs(5);

pub type Foresight<'a> = &'a dyn Fn(&Repo) -> Option<String>;

/// Brings this clone's view of the board branch up to date. With no remote there is nothing to do.
pub fn fetch_board(session: &Session, timeout: Duration) -> Result<()> {
    let deadline = deadline_after(timeout);
    persist(deadline, || fetched(&session.within(timeout), deadline)).map(drop)
}

/// The same, but it soon stops trying again.
pub fn fetch_board_to_read(session: &Session, timeout: Duration) -> Result<()> {
    fetch_board_and_work(session, timeout, &|_| None)
}

/// The same, with the commits of the branch that `foresee` names, going by the clone as it stands.
pub fn fetch_board_and_work(session: &Session, timeout: Duration, foresee: Foresight<'_>) -> Result<()> {
    let (deadline, patience) = (deadline_after(timeout), deadline_after(timeout.min(PATIENCE_OF_A_READER)));
    persist(patience, || fetched_with(&session.within(timeout), foresee, deadline)).map(drop)
}

/// As [`fetch_board`], with all of the branch's history if the clone is shallow.
pub fn fetch_whole_board(session: &Session, timeout: Duration) -> Result<()> {
    let deadline = deadline_after(timeout);
    deepened(session, persist(deadline, || fetched(&session.within(timeout), deadline))?, deadline).map(drop)
}

/// The repository after one such fetch. The audit looks at it at once, while it is known where the branch stood before.
pub(super) fn fetched(session: &Session, deadline: Instant) -> Result<Repo> {
    fetched_with(session, &|_| None, deadline)
}

fn fetched_with(session: &Session, foresee: Foresight<'_>, deadline: Instant) -> Result<Repo> {
    let repo = session.open()?;
    let before = BoardBranch::of_clone(&repo)?;
    // A shallow clone gets work together with the history that it needs.
    let along = if repo.objects.is_shallow() { None } else { foresee(&repo) };
    let repo = up_to_date(session, repo, along.as_deref(), deadline)?;
    let audit = |repo: &Repo| {
        let Some(branch) = BoardBranch::of_clone(repo)?.filter(|branch| branch.tip.is_some()) else { return Ok(()) };
        let same = before.as_ref().filter(|before| (&before.name, &before.remote) == (&branch.name, &branch.remote));
        Audit::of(&session.guard(repo), &branch, same.and_then(|before| before.tip), Reach::WhatIsNew).map(drop)
    };
    match audit(&repo) {
        Err(error) if error.kind == ErrorKind::Shallow => {
            let repo = deepened(session, repo, deadline)?;
            audit(&repo).map(|()| repo)
        }
        audited => audited.map(|()| repo),
    }
}

fn deepened(session: &Session, repo: Repo, deadline: Instant) -> Result<Repo> {
    match BoardBranch::of_clone(&repo)?.filter(|_| repo.objects.is_shallow()) {
        Some(BoardBranch { name, remote: Some(remote), .. }) => {
            repo.fetch_history(&remote, &[name], deadline)?;
            session.open()
        }
        _ => Ok(repo),
    }
}

fn up_to_date(session: &Session, mut repo: Repo, along: Option<&str>, deadline: Instant) -> Result<Repo> {
    if Upstream::is_undecided(&repo)? {
        repo = look_upstream(session, repo, deadline)?;
        if remote_of_board(&repo)?.as_deref() == Some(Upstream::NAME) {
            return Ok(repo);
        }
    }
    match remote_of_board(&repo)? {
        Some(remote) => fetch_from(session, repo, &remote, along, deadline),
        None => Ok(repo),
    }
}

/// Learns whether `upstream` has this board. If it may, landing in the fork instead could hand a story out twice.
fn look_upstream(session: &Session, repo: Repo, deadline: Instant) -> Result<Repo> {
    let may_have_it = Upstream::may_have_the_board(&repo)?;
    match fetch_from(session, repo, Upstream::NAME, None, deadline) {
        Ok(repo) => Upstream::decide(&repo).map(|()| repo),
        // An empty repository has no board.
        Err(error) if error.kind == ErrorKind::Usage || !may_have_it => session.open(),
        Err(error) => Err(error.hint(
            "the board may be there, so check the network and your credentials.\n\
             If it is on another remote, name that with `git config kanban-guard.remote NAME`.",
        )),
    }
}

fn fetch_from(
    session: &Session,
    mut repo: Repo,
    remote: &str,
    mut along: Option<&str>,
    deadline: Instant,
) -> Result<Repo> {
    let mut done = Vec::new();
    if repo.config("kanban-guard.branch").is_none() && Remote::fetched(&repo, remote).default_branch()?.is_none() {
        done.push(fetch_default_branch(&repo, remote, deadline)?);
        repo = session.open()?;
    }
    // What a fetch brings may name another board branch.
    loop {
        let mut wanted = branches_needed(&repo, remote)?;
        wanted.retain(|branch| !done.contains(branch));
        if wanted.is_empty() {
            return Ok(repo);
        }
        repo = replica::fetch_without_lag(session, &repo, remote, &wanted, along.take(), deadline)?;
        done.extend(wanted);
    }
}

/// The default branch is needed too: it says where the board is, and new work starts from it.
fn branches_needed(repo: &Repo, remote: &str) -> Result<Vec<String>> {
    let fetched = Remote::fetched(repo, remote);
    let known = BoardBranch::of_clone(repo)?.filter(|branch| branch.remote.is_some());
    Ok(match known.or(fetched.find_board_branch(&[], None)?) {
        Some(branch) => branch.default.map(|default| default.name).into_iter().chain([branch.name]).collect(),
        None => Vec::from_iter(fetched.default_branch()?),
    })
}

/// A clone of one branch does not know the remote's default branch. Asks once, and records the answer as git would.
fn fetch_default_branch(repo: &Repo, remote: &str, deadline: Instant) -> Result<String> {
    let branch = repo.ask_default_branch(remote, deadline)?.ok_or_else(|| {
        Error::usage(format!("{remote} has no default branch yet"))
            .hint(format!("push a first commit to it:\n    git push -u {} HEAD", shell(remote)))
    })?;
    repo.fetch(remote, std::slice::from_ref(&branch), deadline)?;
    let head = repo.git(["symbolic-ref", &tracking_ref(remote, "HEAD"), &tracking_ref(remote, &branch)]);
    head.run(&format!("record the default branch of {remote}"))?;
    Ok(branch)
}

/// `None` only if the repository has no remote at all, so that its own branch is the board.
fn remote_of_board(repo: &Repo) -> Result<Option<String>> {
    let names = repo.remote_names();
    if names.is_empty() {
        return Ok(None);
    }
    if repo.work_dir().is_none() {
        return Err(Error::usage("this clone is bare").hint("run board commands in one of its work trees."));
    }
    let remote = BoardBranch::of_clone(repo)?.and_then(|branch| branch.remote).or(repo.default_remote()?);
    remote.map(Some).ok_or_else(|| {
        Error::usage(format!("the board may be on {}", list(&names, "or")))
            .hint("name its remote with `git config kanban-guard.remote NAME`.")
    })
}
