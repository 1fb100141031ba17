//! A fetch may be answered by a replica that lags, and then shows a tip from before one that this clone has seen.
//!
//! Believing it would undo claims that have landed, and look like a force-push to the audit. But the branch may really
//! have been rewound, so the server that takes pushes is asked.

use std::time::{Duration, Instant};

use crate::act::Session;
use crate::base::error::Result;
use crate::git::{Fetched, Graph, Oid, Repo, pause_after, tracking_ref};

/// How long an older tip is doubted if that server cannot be asked, as with a key that may only read.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(5);
/// How far behind the user's own fetch may have put a branch for that to be noticed.
const COMMITS_OF_LAG: usize = 100;

/// Fetches `branches` and the commits of `along`, and gives the repository as it is then.
pub fn fetch_without_lag(
    session: &Session,
    repo: &Repo,
    remote: &str,
    branches: &[String],
    along: Option<&str>,
    deadline: Instant,
) -> Result<Repo> {
    let fetched = repo.fetch_forward(remote, branches, along, deadline)?;
    let repo = session.open()?;
    let mut has_moved = false;
    for branch in branches {
        let Some(known) = repo.find_ref(&tracking_ref(remote, branch))? else { continue };
        let tracked = Tracked { repo: &repo, remote, branch, known, deadline };
        has_moved |= match fetched {
            Fetched::All => tracked.undo_lagging_fetch()?,
            Fetched::NotForward => tracked.follow_unless_lagging()?,
        };
    }
    if has_moved { session.open() } else { Ok(repo) }
}

/// A remote's branch, whose remote-tracking ref is at `known`. Each method tells whether it has moved that ref.
struct Tracked<'a> {
    repo: &'a Repo,
    remote: &'a str,
    branch: &'a String,
    known: Oid,
    deadline: Instant,
}

impl Tracked<'_> {
    fn follow_unless_lagging(&self) -> Result<bool> {
        let Self { repo, remote, branch, known, deadline } = *self;
        let end_of_doubt = deadline.min(Instant::now() + TIME_TO_CATCH_UP);
        for asked in 1.. {
            let Some(offered) = repo.ask_tip(remote, branch, deadline)? else { break };
            if offered == known {
                return Ok(false);
            }
            if !self.may_be_behind(offered) {
                break;
            }
            match repo.takes_pushes_at(remote, branch, offered, deadline) {
                Ok(false) => return Ok(false),
                Err(_) if pause_after(asked, end_of_doubt) => {}
                Ok(true) | Err(_) => break,
            }
        }
        repo.fetch(remote, std::slice::from_ref(branch), deadline).map(|()| true)
    }

    /// A shallow clone cannot always tell.
    fn may_be_behind(&self, offered: Oid) -> bool {
        let objects = &self.repo.objects;
        objects.contains(offered)
            && (objects.is_shallow() || Graph::new(objects).reaches(&[self.known], offered).unwrap_or(false))
    }

    /// The user's own `git fetch` believes a replica, and only the ref's log then remembers the newer tip.
    fn undo_lagging_fetch(&self) -> Result<bool> {
        let Self { repo, remote, branch, known, deadline } = *self;
        let name = tracking_ref(remote, branch);
        let Some(seen) = repo.overwritten_values(&name).pop() else { return Ok(false) };
        let parent = |commit: &Oid| repo.objects.commit(*commit).ok()?.parents.first().copied();
        let is_behind = std::iter::successors(parent(&seen), parent).take(COMMITS_OF_LAG).any(|older| older == known);
        if !is_behind || repo.takes_pushes_at(remote, branch, known, deadline).unwrap_or(true) {
            return Ok(false);
        }
        // If this fails, another fetch has moved the ref.
        let _ = repo.swap_ref(&name, Some(known), seen, "undo a fetch from a replica that lags");
        Ok(true)
    }
}
