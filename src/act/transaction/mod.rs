//! The one way in which a command changes the board.
//!
//! ```text
//! fetch -> plan -> commit -> judge -> push -> landed
//!   ^                                  |
//!   '-------- wait, if the race was lost
//! ```
//!
//! Each attempt opens the repository afresh, reads the clock again and asks for a new plan. Nothing is ever rebased.

mod backoff;
mod checkout;
mod commits;
mod doubt;
mod fetch;
mod landed;
pub(super) mod pages;
mod queue;

use std::time::{Duration, Instant};

use self::commits::Commits;
pub use self::commits::Draft;
pub use self::doubt::in_doubt;
pub use self::fetch::{fetch_board, fetch_whole_board};
pub use self::landed::Landed;
use super::{Ending, Outcome, Session};
use crate::base::error::{Error, Result};
use crate::base::words::count;
use crate::git::{Graph, Oid, Push, Pushed, tracking_ref};
use crate::model::fault::SETTLES_KEY;
use crate::model::finding::Finding;
use crate::model::trailers;

/// A push, and the fetch that learns what came of it, get this long even at the deadline.
const GRACE: Duration = Duration::from_secs(10);
/// If the branch has not moved after so many failed pushes, they did not fail for a race.
const TRIES_ON_ONE_TIP: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Judge the change, and land nothing.
    pub dry_run: bool,
    pub timeout: Duration,
    /// Whether a checkout of the board branch may be fast-forwarded afterwards.
    pub updates_checkout: bool,
    /// Whether the generated pages follow the change.
    pub keeps_pages_current: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { dry_run: false, timeout: Duration::from_secs(60), updates_checkout: true, keeps_pages_current: true }
    }
}

/// What to do about the board as it has landed.
#[derive(Debug)]
pub enum Plan {
    /// They land together or not at all.
    Commits(Vec<Draft>),
    AlreadySo,
    Refused(Vec<Finding>),
    NothingToClaim(Error),
}

pub type Planner<'a> = dyn FnMut(&Landed<'_>) -> Result<Plan> + 'a;

/// Lands what `planner` proposes. It is asked once for each attempt.
pub fn transact(session: &Session, options: &Options, planner: &mut Planner<'_>) -> Outcome {
    let deadline = deadline_after(options.timeout);
    let mut transaction =
        Transaction { session, options, deadline, pushes: 0, unanswered: Vec::new(), last_failure: None };
    let outcome = transaction.run(planner).unwrap_or_else(Outcome::failed);
    Outcome { attempts: transaction.pushes, ..outcome }
}

/// A timeout too long for the clock is as good as a year.
pub(super) fn deadline_after(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(Duration::from_secs(365 * 24 * 3600))
}

struct Transaction<'a> {
    session: &'a Session,
    options: &'a Options,
    deadline: Instant,
    pushes: u32,
    /// Pushes that may have landed though nobody said so, each with the warnings that it drew.
    unanswered: Vec<(Commits, Vec<Finding>)>,
    last_failure: Option<Failure>,
}

/// A push that did not land, and how many have failed on that tip.
struct Failure {
    tip: Oid,
    tries: u32,
    error: Error,
}

impl Transaction<'_> {
    fn run(&mut self, planner: &mut Planner<'_>) -> Result<Outcome> {
        let repo = self.session.open()?;
        let _turn = queue::wait_for_turn(&repo, self.deadline)?;
        repo.undo_killed_move()?;
        loop {
            let start = Instant::now();
            match fetch::fetched(self.session, self.graceful_deadline()) {
                Ok(repo) => {
                    let guard = self.session.guard(&repo);
                    if let Some(outcome) = Landed::with(&guard, |landed| self.attempt(landed, planner))? {
                        return Ok(outcome);
                    }
                }
                Err(error) if self.unanswered.is_empty() => return Err(error),
                Err(error) if Instant::now() >= self.deadline => return Err(unknown_fate(&error)),
                // Only a fetch can tell what came of the push, so the network is given time to return.
                Err(_) => std::thread::sleep(self.time_left().min(Duration::from_secs(1))),
            }
            backoff::wait(backoff::window(self.pushes, start.elapsed(), self.time_left()));
        }
    }

    /// `None` calls for another attempt.
    fn attempt(&mut self, landed: &Landed<'_>, planner: &mut Planner<'_>) -> Result<Option<Outcome>> {
        if let Some((commits, warnings)) = self.landed_unanswered(landed)? {
            return Ok(Some(self.success(landed, Some(&commits), warnings)));
        }
        self.give_up_if_hopeless(landed)?;
        let ended = |ending: Ending, findings| Outcome { findings, tree: Some(landed.tip.tree), ..Outcome::of(ending) };
        let drafts = match planner(landed)? {
            Plan::Commits(drafts) => drafts,
            Plan::AlreadySo => Vec::new(),
            Plan::Refused(findings) => return Ok(Some(ended(Ending::Refused, findings))),
            Plan::NothingToClaim(why) => return Ok(Some(ended(Ending::NothingToClaim(why), Vec::new()))),
        };
        let Some(commits) =
            Commits::write(landed, &drafts, self.options.keeps_pages_current, self.graceful_deadline())?
        else {
            return Ok(Some(self.success(landed, None, Vec::new())));
        };
        let settles = |draft: &Draft| trailers::values(&draft.message, SETTLES_KEY).next().is_some();
        let doubts =
            if drafts.iter().any(settles) { Vec::new() } else { doubt::objections(landed, commits.head.tree)? };
        if !doubts.is_empty() {
            return Ok(Some(ended(Ending::Refused, doubts)));
        }
        let verdict = commits.judge(landed)?;
        let diff = if self.options.dry_run { commits.changed_files(landed)? } else { Vec::new() };
        if !verdict.is_accepted() {
            return Ok(Some(Outcome { diff, ..ended(Ending::Refused, verdict.findings) }));
        }
        if self.options.dry_run {
            let (tree, subject) = (Some(commits.head.tree), Some(commits.subject));
            return Ok(Some(Outcome { diff, tree, subject, ..ended(Ending::WouldLand, verdict.findings) }));
        }
        let error = match self.send(landed, commits.head.commit)? {
            Pushed::Landed => return Ok(Some(self.success(landed, Some(&commits), verdict.findings))),
            Pushed::Rejected(error) => return Err(pointing_to_own_branch(error)),
            Pushed::LostRace(error) => error,
            Pushed::NoAnswer(error) => {
                self.unanswered.push((commits, verdict.findings));
                error
            }
        };
        let tip = landed.tip.commit;
        let before = self.last_failure.take().filter(|failure| failure.tip == tip).map_or(0, |failure| failure.tries);
        self.last_failure = Some(Failure { tip, tries: before + 1, error });
        Ok(None)
    }

    fn send(&mut self, landed: &Landed<'_>, new: Oid) -> Result<Pushed> {
        self.pushes += 1;
        let Some(remote) = &landed.branch.remote else { return checkout::land_locally(landed, new) };
        let (repo, branch, old) = (landed.guard.repo, &landed.branch.name, Some(landed.tip.commit));
        let pushed = repo.push(Push { remote, branch, old, new }, self.graceful_deadline())?;
        if matches!(pushed, Pushed::Landed) {
            // Git moves the tracking ref only if the clone follows this branch, and the hooks go by that ref.
            let name = tracking_ref(remote, branch);
            if self.session.open().and_then(|repo| repo.find_ref(&name)).is_ok_and(|now| now == old) {
                // The change has landed whatever comes of this, and the next fetch mends it.
                let _ = repo.swap_ref(&name, old, new, "update by push");
            }
        }
        Ok(pushed)
    }

    fn landed_unanswered(&mut self, landed: &Landed<'_>) -> Result<Option<(Commits, Vec<Finding>)>> {
        let mut graph = Graph::new(landed.reader.objects);
        for (at, (commits, _)) in self.unanswered.iter().enumerate() {
            if graph.reaches(&[landed.tip.commit], commits.head.commit)? {
                return Ok(Some(self.unanswered.swap_remove(at)));
            }
        }
        Ok(None)
    }

    fn give_up_if_hopeless(&self, landed: &Landed<'_>) -> Result<()> {
        let Some(failure) = &self.last_failure else { return Ok(()) };
        let (has_moved, is_late) = (failure.tip != landed.tip.commit, self.time_left().is_zero());
        if has_moved && is_late {
            let tries = count(self.pushes as usize, "time");
            return Err(Error::io("land the change in time", format_args!("others pushed first {tries}"))
                .hint("nothing was changed. Try again, or give a longer `--timeout`."));
        }
        match !has_moved && (is_late || failure.tries >= TRIES_ON_ONE_TIP) {
            true if self.unanswered.is_empty() => Err(failure.error.clone()),
            // The server may still be working on that push.
            true => Err(unknown_fate(&failure.error)),
            false => Ok(()),
        }
    }

    fn success(&self, landed: &Landed<'_>, commits: Option<&Commits>, findings: Vec<Finding>) -> Outcome {
        let tip = commits.map_or(landed.tip, |commits| commits.head);
        if self.options.updates_checkout && !self.options.dry_run && landed.branch.remote.is_some() {
            // A checkout that cannot follow stays as it is, and the change has landed all the same.
            let _ = checkout::catch_up(landed, tip);
        }
        let ending = commits.map_or(Ending::AlreadySo, |commits| Ending::Landed(commits.first));
        let subject = commits.map(|commits| commits.subject.clone());
        Outcome { findings, tree: Some(tip.tree), subject, ..Outcome::of(ending) }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn graceful_deadline(&self) -> Instant {
        self.deadline.max(Instant::now() + self.options.timeout.min(GRACE))
    }
}

fn unknown_fate(error: &Error) -> Error {
    Error::new(error.kind, format!("a push ended without an answer, and has not been seen to land: {}", error.cause))
        .hint("once the remote answers, look with `kanban-guard log` before you repeat the command.")
}

fn pointing_to_own_branch(error: Error) -> Error {
    let words = format!("{} {}", error.cause, error.hint.as_deref().unwrap_or_default()).to_lowercase();
    let signs = ["protected", "pull request", "merge request", "rule violation", "status check"];
    if !signs.iter().any(|sign| words.contains(sign)) {
        return error;
    }
    let advice = "This branch is protected, and board commands push directly. Keep the board on a branch of its own: \
                  `kanban-guard init --branch kanban` moves it, and writes the `branch:` setting.";
    let hint = error.hint.iter().map(String::as_str).chain([advice]).collect::<Vec<_>>().join("\n");
    error.hint(hint)
}
