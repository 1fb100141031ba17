//! What a command checks and records about an item's code when the item is handed in, sent back or closed.
//!
//! These rules need the code's branch, which a server may lack. So they are applied here and not by the judge, and give
//! ordinary findings under the settings' levels.

mod advice;
mod closing;
mod dependents;
mod epics;
mod expect;
mod hand_in;
mod reading;
mod shell;
mod unsaved;
mod verify;

pub use self::advice::{advise_reviewer, advise_to_wait, keep_the_cause};
pub use self::dependents::awaited_code;
pub use self::epics::epic_in_the_way;
pub use self::expect::require_unchanged;
pub use self::shell::shell_command;
pub use self::verify::{VERIFY_VARIABLE, Verifier, transact_verified};
use super::Landed;
use super::claims::Origin;
use super::notes::WorkNote;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::boards::{Board, Stage};
use crate::git::{Oid, Repo};
use crate::judge::apply_levels;
use crate::model::action::Action;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::journal::{Journal, Record};
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::query::work::Code;

/// What a request says about the item's code.
#[derive(Debug, Clone, Default)]
pub struct WorkOptions {
    /// A shell command that the work must pass when it is handed in or merged.
    pub verify: Option<String>,
    /// A commit of the board branch, since which the item must not have changed.
    pub expect: Option<String>,
    pub closing: Option<Closing>,
    /// For the item's log, as [`Record::Failed`] with a release.
    pub record: Option<Record>,
}

/// How to close an item whose work is not merged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Closing {
    Merge,
    /// A commit, as it was typed.
    MergedAs(String),
    MergeLater,
}

/// One action on one item.
pub struct Case<'a> {
    pub landed: &'a Landed<'a>,
    pub code: Code<'a>,
    pub rules: &'a dyn Board,
    pub action: &'a Action,
    pub options: &'a WorkOptions,
    pub verifier: &'a Verifier,
    pub before: &'a Item,
    /// As the format's edits would leave it.
    pub after: &'a Item,
    /// Whether whoever acts holds the item.
    pub is_by_holder: bool,
    /// The agent that acts, if that is not the git identity.
    pub agent: Option<&'a str>,
    /// Whether a work tree of this clone works under the item's claim.
    pub works_on_it: &'a dyn Fn(&Repo) -> Result<bool>,
    /// Where and when this work tree made the claim.
    pub origin: Option<&'a Origin>,
}

/// What follows from a case.
#[derive(Clone, Default)]
pub struct Ruling {
    pub records: Vec<Record>,
    /// A sentence for the item's evidence.
    pub verified: Option<String>,
    pub findings: Vec<Finding>,
    pub notes: Vec<WorkNote>,
    pub warnings: Vec<WorkNote>,
    /// A commit that merges the work into the default branch. It lands with the item's change, or neither does.
    pub merge: Option<Oid>,
}

impl Case<'_> {
    pub fn rule(&self) -> Result<Ruling> {
        let (from, card) = (self.rules.card(self.before).stage, self.rules.card(self.after));
        let to = card.stage;
        let is_move = matches!(self.action, Action::Move { .. } | Action::Accept);
        let closes = is_move && to == Stage::Done && card.superseded_by.is_none();
        if self.options.closing.is_some() && !closes {
            return Err(Error::usage("`--merge`, `--merged-as` and `--merge-later` are for closing an item as done")
                .hint("leave that out."));
        }
        if matches!(self.action, Action::Reject { .. }) && from != Stage::InReview {
            let status = self.rules.state(self.before).status;
            return Err(Error::usage(format!("{} is {}, and not in review", clip(&self.before.id), clip(&status)))
                .hint(format!("`kanban-guard note {} -m TEXT` adds a remark.", shell(&self.before.id))));
        }
        let mut ruling = Ruling::default();
        if !self.rules.capabilities().has_claims() {
            return match self.options.closing {
                Some(_) => {
                    Err(Error::usage("this board has no claims, so its items have no work")
                        .hint("leave that flag out."))
                }
                None => Ok(ruling),
            };
        }
        if from == Stage::InProgress && to < Stage::InProgress {
            // A release must not fail for this.
            ruling.records.extend(self.branch_left().ok().flatten().map(Record::Left));
        }
        ruling.records.extend(self.options.record.clone());
        if *self.action == Action::Unblock && Journal::of(self.before).marks().failures > 0 && card.blocker.is_none() {
            ruling.records.push(Record::Retry);
        }
        let is_given_up = *self.action == Action::Release && self.is_by_holder;
        if from == Stage::InReview && to < Stage::InReview && !is_given_up {
            let is_released = match self.action {
                Action::Reject { release } => *release,
                _ => to != Stage::InProgress,
            };
            ruling.records.push(if is_released { Record::Rejected } else { Record::SentBack });
        }
        // Whoever runs the hand-in again during a review means the newer commit. Others mean the next step.
        let stays = self.rules.state(self.before).status == self.rules.state(self.after).status;
        let hands_in = match from {
            Stage::InProgress => is_move && to == Stage::InReview || closes,
            Stage::InReview => matches!(self.action, Action::Move { .. }) && stays,
            _ => false,
        };
        let handed_in = if hands_in { Some(self.hand_in(&mut ruling)?) } else { None };
        if closes && !self.refuses(&ruling) {
            self.close(from, handed_in, &mut ruling)?;
            if self.options.verify.is_some() && !hands_in && ruling.merge.is_none() {
                ruling.notes.push(WorkNote::NotVerified);
            }
        }
        Ok(ruling)
    }

    fn refuses(&self, ruling: &Ruling) -> bool {
        let findings = apply_levels(self.landed.settings, ruling.findings.clone());
        findings.iter().any(|finding| finding.level == Level::Error)
    }

    fn finding(&self, rule: Rule, message: String, help: impl Into<String>) -> Finding {
        Finding { line: None, ..self.before.finding(rule, message, help) }.remedy(Remedy::None)
    }
}
