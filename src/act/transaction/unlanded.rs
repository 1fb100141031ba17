//! Pushes that did not plainly land. After the next fetch the branch tells what came of them: if the commit is there it
//! has landed, and if the tip has moved the race was lost. Only when neither is so do git's words count.

use std::time::{Duration, Instant};

use super::commits::Commits;
use super::{Landed, backoff};
use crate::base::error::{Error, Result};
use crate::base::words::count;
use crate::git::{BranchUpdate, Delivery, Graph, Outlook, Setback, pause_after};
use crate::model::finding::Finding;

pub struct Sent {
    pub commits: Commits,
    pub warnings: Vec<Finding>,
    /// The board branch's comes first.
    pub updates: Vec<BranchUpdate>,
    pub setback: Setback,
}

/// The pushes since the board branch was last seen to move, oldest first. Earlier ones can no longer land.
#[derive(Default)]
pub struct Unlanded(Vec<Sent>);

impl Unlanded {
    /// Fails if there is nothing to learn from a fetch.
    pub fn add(&mut self, sent: Sent) -> Result<()> {
        let Setback { delivery, outlook, error } = &sent.setback;
        if *delivery == Delivery::NotSent && *outlook == Outlook::Lasting && !self.may_yet_land() {
            return Err(error.clone());
        }
        self.0.push(sent);
        Ok(())
    }

    pub fn may_yet_land(&self) -> bool {
        self.0.iter().any(|sent| sent.setback.delivery == Delivery::Unanswered)
    }

    /// Waits before the next attempt, for a rival to finish or for the server to recover.
    pub fn wait(&self, pushes: u32, last_attempt: Duration, deadline: Instant) {
        let Some(Sent { setback, .. }) = self.0.last() else { return };
        let is_repeated = self.0.len() > 1;
        if is_repeated && setback.outlook == Outlook::Passing && pause_after(self.tries(), deadline) {
            return;
        }
        // A first refusal is most likely final, and the user should not wait for it.
        if pushes > 1 || setback.outlook != Outlook::Lasting {
            backoff::wait(backoff::window(pushes, last_attempt, deadline.saturating_duration_since(Instant::now())));
        }
    }

    /// The push that has landed after all.
    pub fn find_in(&mut self, landed: &Landed<'_>) -> Result<Option<Sent>> {
        let mut graph = Graph::new(landed.reader.objects);
        for (at, sent) in self.0.iter().enumerate() {
            let may_be_there = matches!(sent.setback.delivery, Delivery::Refused | Delivery::Unanswered);
            if may_be_there && graph.reaches(&[landed.tip.commit], sent.commits.head.commit)? {
                return Ok(Some(self.0.swap_remove(at)));
            }
        }
        Ok(None)
    }

    /// To be called when none of the pushes is on the branch.
    pub fn give_up_if_hopeless(&mut self, landed: &Landed<'_>, pushes: u32, deadline: Instant) -> Result<()> {
        let Some(last) = self.0.last() else { return Ok(()) };
        let is_late = Instant::now() >= deadline;
        let place = landed.branch.place(landed.guard.repo);
        let tips: Vec<_> = last.updates.iter().map(|update| place.tip(&update.branch)).collect::<Result<_>>()?;
        if last.updates.iter().map(|update| update.old).eq(tips) {
            let may_go_on = !is_late
                && (last.setback.outlook.is_worth_a_try_after(self.tries()) || last.lost_unseen(landed, deadline));
            return if may_go_on { Ok(()) } else { Err(self.explaining(last.error())) };
        }
        let error = last.error_of_lost_race(pushes);
        self.0.retain(|sent| sent.updates.first().is_some_and(|board| board.old == Some(landed.tip.commit)));
        if is_late { Err(self.explaining(error)) } else { Ok(()) }
    }

    /// What to tell the user when `error` ends the command.
    pub fn explaining(&self, error: Error) -> Error {
        if !self.may_yet_land() {
            return error;
        }
        let cause = format!("a push ended without an answer, and has not been seen to land: {}", error.cause);
        Error::new(error.kind, cause)
            .hint("once the remote answers, look with `kanban-guard log` before you repeat the command.")
    }

    /// How many pushes in a row have failed like the last.
    fn tries(&self) -> u32 {
        let alike = self.0.chunk_by(|a, b| a.setback.outlook == b.setback.outlook).next_back();
        u32::try_from(alike.unwrap_or_default().len()).unwrap_or(u32::MAX)
    }
}

impl Sent {
    /// Whether it was refused for a move of the branch that the fetch, from a replica, does not show yet.
    fn lost_unseen(&self, landed: &Landed<'_>, deadline: Instant) -> bool {
        let Some(remote) = &landed.branch.remote else { return false };
        let has_moved = |BranchUpdate { branch, old, .. }: &BranchUpdate| {
            old.is_some_and(|old| !landed.guard.repo.takes_pushes_at(remote, branch, old, deadline).unwrap_or(true))
        };
        self.setback.delivery != Delivery::NotSent && self.updates.iter().any(has_moved)
    }

    /// The error if the branch has not moved.
    fn error(&self) -> Error {
        let error = self.setback.error.clone();
        if self.setback.delivery == Delivery::Stale {
            return error.hint(
                "the branch is not where the fetch shows it. A replica may lag, so try again.\n\
                 If this lasts, the remote's push URL is another repository: see `git remote -v`.",
            );
        }
        if !is_protected(&error) {
            return error;
        }
        let advice = if self.updates.len() > 1 {
            "Nothing has landed, because a branch is protected. Merge the work by a pull request, and then run this \
             again without `--merge`."
        } else {
            "This branch is protected, and board commands push directly. Keep the board on a branch of its own: \
             `kanban-guard init --branch kanban` moves it, and writes the `branch:` setting."
        };
        let hint = error.hint.iter().map(String::as_str).chain([advice]).collect::<Vec<_>>().join("\n");
        error.hint(hint)
    }

    /// The error if it has, and there is no time left.
    fn error_of_lost_race(&self, pushes: u32) -> Error {
        let is_own_reason = self.setback.delivery != Delivery::Stale && self.setback.outlook != Outlook::Unclear;
        if is_own_reason {
            return self.error();
        }
        Error::io("land the change in time", format_args!("others pushed first {}", count(pushes as usize, "time")))
            .hint("nothing was changed. Try again, or give a longer `--timeout`.")
    }
}

/// Whether a push was refused because its branch takes only pull requests.
fn is_protected(error: &Error) -> bool {
    let words = format!("{} {}", error.cause, error.hint.as_deref().unwrap_or_default()).to_lowercase();
    ["protected", "pull request", "merge request", "rule violation", "status check"]
        .iter()
        .any(|sign| words.contains(sign))
}
