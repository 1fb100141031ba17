//! The one judge of claims and heartbeats. A format reads them from its fields or its log, and hands them over as events.

use chrono::TimeDelta;

use super::{SLACK, Terms};
use crate::base::words::{clip, duration, list};
use crate::boards::{Step, clock};
use crate::document::Time;
use crate::document::time::show;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// A claim as it is written. A part that is missing or invalid is `None`, and the format reports that.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub holder: Option<&'a str>,
    pub since: Option<Time>,
    pub heartbeat: Option<Time>,
    pub until: Option<Time>,
}

pub enum ClaimEvent<'a> {
    /// A claim on a free item. `waits_for` are its unfinished dependencies.
    Claimed {
        new: Written<'a>,
        waits_for: Vec<String>,
    },
    /// `missing_record` is the line that should have named the old holder, if there is none.
    Reclaimed {
        old: Written<'a>,
        new: Written<'a>,
        missing_record: Option<String>,
    },
    Renewed {
        old: Written<'a>,
        new: Written<'a>,
    },
}

/// How a format writes its claims, so that a finding points at the right place and its help can be pasted.
#[derive(Clone, Copy)]
pub enum Notation {
    /// `claimed_by`, `lease_until` and so on, in the frontmatter.
    Fields,
    /// An entry of a log. The format adds its line to each finding.
    Entry,
}

pub struct LeaseChecker<'a> {
    pub step: &'a Step<'a>,
    pub item: &'a Item,
    pub terms: Terms,
    pub notation: Notation,
}

impl LeaseChecker<'_> {
    /// What is wrong with the event, the gravest first. Whether it is dated in the future is for [`Self::in_future`].
    pub fn check(&self, event: &ClaimEvent<'_>) -> Vec<Finding> {
        let found = match event {
            ClaimEvent::Claimed { new, waits_for } => [self.too_early(waits_for), self.first_lease(new)],
            ClaimEvent::Reclaimed { old, new, missing_record } => {
                let unrecorded = || self.unrecorded(old, missing_record.as_deref()?);
                [self.still_held(old, new).or_else(unrecorded), self.first_lease(new)]
            }
            ClaimEvent::Renewed { old, new } => [self.goes_back(old, new).or_else(|| self.renewal(new)), None],
        };
        found.into_iter().flatten().collect()
    }

    /// Objects if `time`, which is written in the field `key`, is ahead of the judge's clock.
    pub fn in_future(&self, key: &str, time: Time) -> Option<Finding> {
        let (what, remedy) = match self.notation {
            Notation::Fields => (format!("`{key}` of {}", self.item.id), Remedy::Edit),
            Notation::Entry => (format!("a claim entry of {}", self.item.id), Remedy::Undo),
        };
        let (message, help) = clock::in_future(&what, time, self.step.now)?;
        Some(self.at(key, Rule::FutureTimestamp, message, help).remedy(remedy))
    }

    /// The finding for a claim whose id an earlier claim had.
    pub fn reused_id(&self, claim_id: &str) -> Finding {
        let message = format!("{} is claimed again under the old claim id {}", self.item.id, clip(claim_id));
        self.at("claim_id", Rule::BadGeneration, message, "give each claim an id of its own.".into())
    }

    fn too_early(&self, waits_for: &[String]) -> Option<Finding> {
        if waits_for.is_empty() {
            return None;
        }
        let message = format!("{} is claimed while it waits for {}", self.item.id, list(waits_for, "and"));
        let help = match self.notation {
            Notation::Fields => "pick a story whose dependencies are done; `kanban-guard claim` takes the best one.",
            Notation::Entry => "pick an item whose dependencies are finished; `kanban-guard list --ready` shows them.",
        };
        Some(self.at("depends_on", Rule::DependencyOpen, message, help.into()).remedy(Remedy::Undo))
    }

    fn still_held(&self, old: &Written<'_>, new: &Written<'_>) -> Option<Finding> {
        let holder = clip(old.holder.unwrap_or("its holder"));
        let (message, help) = clock::still_held(&self.item.id, &holder, old.until?, new.since, self.step.now)?;
        Some(self.at("claimed_by", Rule::ClaimHeld, message, help).remedy(Remedy::Undo))
    }

    fn unrecorded(&self, old: &Written<'_>, record: &str) -> Option<Finding> {
        let (id, holder) = (&self.item.id, clip(old.holder?));
        let (message, help) = match self.notation {
            Notation::Fields => (
                format!("{id} is reclaimed without an Activity line that names {holder}"),
                format!("add `{record}` under Activity."),
            ),
            Notation::Entry => {
                (format!("{id} is taken over without an entry that names {holder}"), format!("write `{record}`."))
            }
        };
        Some(self.at("claimed_by", Rule::ReclaimUnrecorded, message, help))
    }

    fn first_lease(&self, new: &Written<'_>) -> Option<Finding> {
        let (start, longest) = (new.since?, self.terms.first_lease);
        let length = new.until? - start;
        let what = if length <= TimeDelta::zero() {
            "ends before it begins".to_owned()
        } else if length > longest + SLACK {
            format!("is {}, but a first lease is at most {}", duration(length), duration(longest))
        } else {
            return None;
        };
        let help = format!("{} A heartbeat extends it later.", self.write_until(start + longest));
        Some(self.at("lease_until", Rule::LeaseInvalid, format!("the lease on {} {what}", self.item.id), help))
    }

    fn goes_back(&self, old: &Written<'_>, new: &Written<'_>) -> Option<Finding> {
        let (before, after) = old.heartbeat.zip(new.heartbeat).filter(|(before, after)| after < before)?;
        let what = match self.notation {
            Notation::Fields => "`heartbeat_at`",
            Notation::Entry => "the heartbeat",
        };
        let message = format!("{what} of {} goes back from {} to {}", self.item.id, show(before), show(after));
        Some(self.at("heartbeat_at", Rule::LeaseInvalid, message, "write the current time in UTC.".into()))
    }

    fn renewal(&self, new: &Written<'_>) -> Option<Finding> {
        let (beat, longest) = (new.heartbeat?, self.terms.lease);
        let length = new.until? - beat;
        if length <= longest + SLACK {
            return None;
        }
        let (id, length, most) = (&self.item.id, duration(length), duration(longest));
        let message = format!("the lease on {id} is {length} from its heartbeat, but may be at most {most}");
        Some(self.at("lease_until", Rule::LeaseInvalid, message, self.write_until(beat + longest)))
    }

    fn write_until(&self, end: Time) -> String {
        match self.notation {
            Notation::Fields => format!("write `lease_until: {}`.", show(end)),
            Notation::Entry => format!("write `until={}`.", show(end)),
        }
    }

    fn at(&self, key: &str, rule: Rule, message: String, help: String) -> Finding {
        match self.notation {
            Notation::Fields => self.item.at(key, rule, message, help),
            Notation::Entry => self.item.finding(rule, message, help),
        }
    }
}
