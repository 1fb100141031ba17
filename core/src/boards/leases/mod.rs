//! The terms of a lease, and the faults against them, for every format that has leases.

mod check;
mod custody;

use chrono::TimeDelta;

pub use self::check::{ClaimEvent, LeaseChecker, Notation, Written};
pub use self::custody::{ClaimPhase, Custody, Seizure};
use super::Step;
use crate::base::words::{count, list};
use crate::document::expect::mistyped;
use crate::document::{Node, Time, Unreadable};
use crate::model::finding::Finding;
use crate::model::identity::same_handle;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// A lease may be this much too long, since its two times are seldom written in the same second.
pub const SLACK: TimeDelta = TimeDelta::minutes(1);

#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub first_lease: TimeDelta,
    /// How far ahead a heartbeat may set the lease's end.
    pub lease: TimeDelta,
    pub max_active_claims: usize,
}

impl Default for Terms {
    fn default() -> Self {
        Self { first_lease: TimeDelta::hours(1), lease: TimeDelta::hours(4), max_active_claims: 1 }
    }
}

/// A claim on an item that is in progress.
#[derive(Clone, Copy)]
pub struct ActiveClaim<'a> {
    pub id: &'a str,
    pub holder: &'a str,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Terms {
    pub const KEYS: [&'static str; 3] = ["first_lease_hours", "lease_hours", "max_active_claims"];

    /// `setting` gives the value of one of [`Self::KEYS`], wherever the format keeps it.
    pub fn read<'a>(setting: impl Fn(&str) -> Result<Option<&'a Node>, Unreadable>) -> Result<Self, Unreadable> {
        let (usual, [first_lease, lease, most]) = (Self::default(), Self::KEYS);
        Ok(Self {
            first_lease: setting(first_lease)?.map_or(Ok(usual.first_lease), |node| hours(first_lease, node))?,
            lease: setting(lease)?.map_or(Ok(usual.lease), |node| hours(lease, node))?,
            max_active_claims: setting(most)?.map_or(Ok(usual.max_active_claims), |node| above_zero(most, node))?,
        })
    }

    /// A message and the other items to give up, if `own` and `all` the board's claims overlap more than they may.
    pub fn over_limit<'a>(
        &self,
        own: ActiveClaim<'a>,
        all: impl Iterator<Item = ActiveClaim<'a>>,
    ) -> Option<(String, String)> {
        let overlaps = |other: &ActiveClaim<'_>| {
            let is_theirs = other.id != own.id && same_handle(other.holder, own.holder);
            is_theirs && other.until > own.since && other.since < own.until
        };
        let mut held: Vec<&str> = all.filter(overlaps).map(|other| other.id).collect();
        if held.len() < self.max_active_claims {
            return None;
        }
        let others = list(&held, "or");
        held.push(own.id);
        held.sort_unstable();
        let most = count(self.max_active_claims, "active claim");
        Some((format!("{} would hold {}, but may have only {most}", own.holder, list(held, "and")), others))
    }
}

/// When a heartbeat at `beat` revives a lease that ended at `lapse` and now runs to `end`, if it does. One that is
/// dated back to before the lapse still revives it `now`.
pub fn revived_at(lapse: Time, end: Time, beat: Time, now: Time) -> Option<Time> {
    [beat, now].into_iter().find(|moment| (lapse..end).contains(moment))
}

/// Warns of a new claim that is pushed to another branch than the board's. `key` is the field to point at.
pub fn off_branch(step: &Step<'_>, key: &str, noun: &str) -> Option<Finding> {
    let (branch, item) = step.bypassed_branch.zip(step.new)?;
    let message = format!("the claim on {} is not on {branch}, so it locks nothing", item.id);
    let help = format!("push the claim to {branch} at once; until then anyone can claim the {noun}.");
    Some(item.at(key, Rule::ClaimOffBranch, message, help).remedy(Remedy::None))
}

/// The same for a heartbeat.
pub fn heartbeat_off_branch(step: &Step<'_>, key: &str) -> Option<Finding> {
    let (branch, item) = step.bypassed_branch.zip(step.new)?;
    let message = format!("the heartbeat on {} is not on {branch}, so it renews nothing", item.id);
    let help = format!("run `kanban-guard heartbeat`, which lands it on {branch} from any branch.");
    Some(item.at(key, Rule::ClaimOffBranch, message, help).remedy(Remedy::None))
}

fn hours(key: &str, node: &Node) -> Result<TimeDelta, Unreadable> {
    let hours = node.text().and_then(|text| text.parse::<f64>().ok()).filter(|hours| *hours > 0.0 && *hours <= 1e6);
    let span =
        hours.and_then(|hours| TimeDelta::from_std(std::time::Duration::try_from_secs_f64(hours * 3600.0).ok()?).ok());
    span.ok_or_else(|| mistyped(key, node, "a number of hours above 0"))
}

fn above_zero(key: &str, node: &Node) -> Result<usize, Unreadable> {
    let number = node.integer().and_then(|number| usize::try_from(number).ok()).filter(|number| *number > 0);
    number.ok_or_else(|| mistyped(key, node, "a whole number above 0"))
}
