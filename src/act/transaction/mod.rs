//! The one way in which a command changes the board.
//!
//! ```text
//! fetch -> plan -> commit -> judge -> push -> landed
//!   ^                                  |
//!   '-------- wait, if the push did not plainly land
//! ```
//!
//! Each attempt opens the repository afresh, reads the clock again and asks for a new plan. Nothing is ever rebased.

mod backoff;
mod checkout;
mod commits;
mod doubt;
mod fetch;
mod landed;
mod local;
pub(super) mod pages;
mod queue;
mod replica;
mod unlanded;

use std::time::{Duration, Instant};

use self::commits::Commits;
pub use self::commits::Draft;
pub use self::doubt::in_doubt;
pub use self::fetch::{Foresight, fetch_board, fetch_board_and_work, fetch_board_to_read, fetch_whole_board};
pub use self::landed::Landed;
use self::unlanded::{Sent, Unlanded};
use super::{Ending, Outcome, Session};
use crate::audit::Reach;
use crate::base::error::{Error, ErrorKind, Result};
pub(super) use crate::git::deadline_after;
use crate::git::{BranchUpdate, Push, Pushed, pause_after, tracking_ref};
use crate::model::fault::SETTLES_KEY;
use crate::model::finding::Finding;
use crate::model::trailers;

/// A push, and the fetch that learns what came of it, get this long even at the deadline.
const GRACE: Duration = Duration::from_secs(10);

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
    /// The same, and the default branch moves with them.
    CommitsAnd(Vec<Draft>, BranchUpdate),
    AlreadySo,
    Refused(Vec<Finding>),
    NothingToClaim(Error),
}

pub type Planner<'a> = dyn FnMut(&Landed<'_>) -> Result<Plan> + 'a;

/// Lands what `planner` proposes. It is asked once for each attempt.
pub fn transact(session: &Session, options: &Options, planner: &mut Planner<'_>) -> Outcome {
    transact_audited(session, options, Reach::WhatIsNew, planner)
}

/// The same, where the audit has that `reach`.
pub fn transact_audited(session: &Session, options: &Options, reach: Reach, planner: &mut Planner<'_>) -> Outcome {
    let deadline = deadline_after(options.timeout);
    let mut transaction = Transaction { session, options, reach, deadline, pushes: 0, unlanded: Unlanded::default() };
    let outcome = transaction.run(planner).unwrap_or_else(Outcome::failed);
    Outcome { attempts: transaction.pushes, ..outcome }
}

struct Transaction<'a> {
    session: &'a Session,
    options: &'a Options,
    reach: Reach,
    deadline: Instant,
    pushes: u32,
    unlanded: Unlanded,
}

impl Transaction<'_> {
    fn run(&mut self, planner: &mut Planner<'_>) -> Result<Outcome> {
        let repo = self.session.open()?;
        let _turn = queue::wait_for_turn(&repo, &mut self.deadline, self.options.timeout)?;
        repo.undo_killed_move()?;
        let mut failed_fetches = 0;
        loop {
            let start = Instant::now();
            let deadline = self.graceful_deadline();
            let session = self.session.within(deadline.saturating_duration_since(start));
            match fetch::fetched(&session, deadline) {
                Ok(repo) => {
                    let guard = session.guard(&repo);
                    if let Some(outcome) = Landed::audited(&guard, self.reach, |landed| self.attempt(landed, planner))?
                    {
                        return Ok(outcome);
                    }
                    self.unlanded.wait(self.pushes, start.elapsed(), self.deadline);
                }
                Err(error) => {
                    failed_fetches += 1;
                    if !(self.may_outlast(&error) && pause_after(failed_fetches, self.deadline)) {
                        return Err(self.unlanded.explaining(error));
                    }
                }
            }
        }
    }

    /// Whether to fetch again after this error.
    fn may_outlast(&self, error: &Error) -> bool {
        let was_online = self.pushes > 0;
        let may_pass = error.kind == ErrorKind::Interrupted || error.kind == ErrorKind::Offline && was_online;
        // Only a fetch can tell what came of a push that had no answer.
        self.unlanded.may_yet_land() || may_pass && self.session.environment.cancellation.check().is_ok()
    }

    /// `None` calls for another attempt.
    fn attempt(&mut self, landed: &Landed<'_>, planner: &mut Planner<'_>) -> Result<Option<Outcome>> {
        if let Some(Sent { commits, warnings, .. }) = self.unlanded.find_in(landed)? {
            return Ok(Some(self.success(landed, Some(&commits), warnings)));
        }
        self.unlanded.give_up_if_hopeless(landed, self.pushes, self.deadline)?;
        let ended = |ending: Ending, findings| Outcome { findings, tree: Some(landed.tip.tree), ..Outcome::of(ending) };
        let (drafts, further) = match planner(landed)? {
            Plan::Commits(drafts) => (drafts, None),
            Plan::CommitsAnd(drafts, further) => (drafts, Some(further)),
            Plan::AlreadySo => (Vec::new(), None),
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
        let branch = landed.branch.name.clone();
        let mut updates = vec![BranchUpdate { branch, old: Some(landed.tip.commit), new: commits.head.commit }];
        updates.extend(further);
        let verdict = commits.judge(landed, &updates)?;
        let diff = if self.options.dry_run { commits.changed_files(landed)? } else { Vec::new() };
        if !verdict.is_accepted() {
            return Ok(Some(Outcome { diff, ..ended(Ending::Refused, verdict.findings) }));
        }
        if self.options.dry_run {
            let (tree, subject) = (Some(commits.head.tree), Some(commits.subject));
            return Ok(Some(Outcome { diff, tree, subject, ..ended(Ending::WouldLand, verdict.findings) }));
        }
        match self.send(landed, &updates)? {
            Pushed::Landed => Ok(Some(self.success(landed, Some(&commits), verdict.findings))),
            Pushed::Failed(setback) => {
                self.unlanded.add(Sent { commits, warnings: verdict.findings, updates, setback })?;
                Ok(None)
            }
        }
    }

    fn send(&mut self, landed: &Landed<'_>, updates: &[BranchUpdate]) -> Result<Pushed> {
        self.session.environment.cancellation.check().map_err(|error| self.unlanded.explaining(error))?;
        self.pushes += 1;
        let repo = landed.guard.repo;
        let Some(remote) = &landed.branch.remote else { return local::land(repo, updates) };
        let pushed = repo.push(Push { remote, updates }, self.graceful_deadline())?;
        if matches!(pushed, Pushed::Landed) {
            // The change has landed whatever comes of this, and the next fetch mends it.
            let _ = self.move_tracking_refs(remote, updates);
        }
        Ok(pushed)
    }

    /// Git moves them only if the clone follows those branches, and the hooks go by them.
    fn move_tracking_refs(&self, remote: &str, updates: &[BranchUpdate]) -> Result<()> {
        let repo = self.session.open()?;
        for BranchUpdate { branch, old, new } in updates {
            let name = tracking_ref(remote, branch);
            if repo.find_ref(&name)? == *old {
                repo.swap_ref(&name, *old, *new, "update by push")?;
            }
        }
        Ok(())
    }

    fn success(&self, landed: &Landed<'_>, commits: Option<&Commits>, findings: Vec<Finding>) -> Outcome {
        let tip = commits.map_or(landed.tip, |commits| commits.head);
        let mut warnings = Vec::new();
        if self.options.updates_checkout && !self.options.dry_run && landed.branch.remote.is_some() {
            warnings.extend(checkout::catch_up(landed, tip));
        }
        let ending = commits.map_or(Ending::AlreadySo, |commits| Ending::Landed(commits.first));
        let subject = commits.map(|commits| commits.subject.clone());
        Outcome { findings, warnings, tree: Some(tip.tree), subject, ..Outcome::of(ending) }
    }

    fn graceful_deadline(&self) -> Instant {
        self.deadline.max(Instant::now() + self.options.timeout.min(GRACE))
    }
}
