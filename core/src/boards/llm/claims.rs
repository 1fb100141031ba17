//! Claims, reclaims, heartbeats and releases, as a story's fields show them.

use super::config::Schema;
use super::story::{ACTIVITY, BACKLOG, ClaimChange, DONE, IN_PROGRESS, READY, Story};
use super::{LlmBoard, links};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::leases::{ClaimEvent, ClaimPhase, Custody, LeaseChecker, Notation, Seizure, Written};
use crate::boards::{Step, leases};
use crate::document::time::show;
use crate::model::finding::{Finding, Weight};
use crate::model::identity::same_handle;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(
    board: &LlmBoard,
    step: &Step<'_>,
    old: Story<'_>,
    new: Story<'_>,
    change: ClaimChange,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let checker = LeaseChecker { step, item: new.0, terms: board.schema.terms, notation: Notation::Fields };
    let claims = ClaimRules { board, step, old, new, checker };
    out.extend(claims.generation(change));
    out.extend(match claims.intrusion(change) {
        Some(refusal) if refusal.refuses() => Some(refusal),
        warning => claims.seizure(change).or(warning),
    });
    if !change.is_new_claim() {
        if change == ClaimChange::Kept {
            out.extend(claims.heartbeat());
            out.extend(claims.in_future("heartbeat_at"));
            out.extend(claims.heartbeat_off_branch());
        }
        return Ok(());
    }
    out.extend(claims.wrong_status());
    out.extend(claims.unregistered());
    out.extend(claims.in_future("claimed_at").or_else(|| claims.in_future("heartbeat_at")));
    out.extend(claims.not_alone()?);
    out.extend(leases::off_branch(step, "claimed_by", "story"));
    let event = if change == ClaimChange::Reclaim {
        ClaimEvent::Reclaimed { old: written(old), new: written(new), missing_record: claims.missing_record() }
    } else {
        let boards: Vec<_> = [step.after].into_iter().chain(step.landed).collect();
        let waits_for = links::open_dependencies([old.dependencies(), new.dependencies()].concat(), &boards)?;
        ClaimEvent::Claimed { new: written(new), waits_for }
    };
    out.extend(claims.checker.check(&event));
    Ok(())
}

fn written(story: Story<'_>) -> Written<'_> {
    Written {
        holder: story.holder(),
        since: story.time("claimed_at"),
        heartbeat: story.time("heartbeat_at"),
        until: story.time("lease_until"),
    }
}

struct ClaimRules<'a> {
    board: &'a LlmBoard,
    step: &'a Step<'a>,
    old: Story<'a>,
    new: Story<'a>,
    checker: LeaseChecker<'a>,
}

impl ClaimRules<'_> {
    /// A fall is the judge's to report.
    fn generation(&self, change: ClaimChange) -> Option<Finding> {
        let (before, after) = (self.old.generation()?, self.new.generation()?);
        let wanted = before + u64::from(change.is_new_claim());
        if after >= before && after != wanted {
            let id = &self.new.id;
            let message = if change.is_new_claim() {
                format!("{id} is claimed at generation {after}, but the next one is {wanted}")
            } else {
                format!("the generation of {id} rises from {before} to {after} without a new claim")
            };
            let help =
                format!("write `claim_generation: {wanted}`. It rises by 1 with each new `claim_id`, and only then.");
            return Some(self.new.at("claim_generation", Rule::BadGeneration, message, help));
        }
        let id = self.new.text("claim_id")?;
        (change.is_new_claim() && self.old.text("claim_id") == Some(id)).then(|| self.checker.reused_id(id))
    }

    /// A claim at `backlog` or `ready` is a fault of the content already.
    fn wrong_status(&self) -> Option<Finding> {
        let status = Some(self.new.status()).filter(|status| ![IN_PROGRESS, BACKLOG, READY].contains(status))?;
        let message = format!("{} is claimed but left at {}", self.new.id, clip(status));
        Some(self.new.at(
            "status",
            Rule::ClaimIncomplete,
            message,
            "a claim sets `status: in-progress`. Move on in a later commit.",
        ))
    }

    fn unregistered(&self) -> Option<Finding> {
        let (agents, holder) = (self.board.agents.as_ref()?, self.new.holder()?);
        if agents.iter().any(|agent| same_handle(&agent.handle, holder)) {
            return None;
        }
        let message = format!("{} is claimed by {}, who is not in agents.yaml", self.new.id, clip(holder));
        let help = format!(
            "if you are new here, ask a maintainer to add `- id: {}` with `kanban-guard edit agents.yaml`.\n\
             If you are listed under another handle, claim with `kanban-guard claim --as HANDLE`.",
            clip(holder)
        );
        Some(self.new.at("claimed_by", Rule::UnknownAgent, message, help))
    }

    /// Fields can also change in ways that are no heartbeat at all.
    fn heartbeat(&self) -> Option<Finding> {
        let id = &self.new.id;
        let (old, new) = (written(self.old), written(self.new));
        if let Some((before, after)) = old.since.zip(new.since).filter(|(before, after)| before != after) {
            let message =
                format!("`claimed_at` of {id} changes from {} to {} under one claim", show(before), show(after));
            let help = "set it back. A heartbeat changes only `heartbeat_at` and `lease_until`.";
            return Some(self.new.at("claimed_at", Rule::LeaseInvalid, message, help));
        }
        if new.heartbeat.is_some() && new.heartbeat == old.heartbeat {
            if new.until <= old.until {
                return None;
            }
            if old.until.is_some() {
                let message = format!("the lease on {id} grows without a heartbeat");
                let help = "set `heartbeat_at` to the current time as well.";
                return Some(self.new.at("lease_until", Rule::LeaseInvalid, message, help));
            }
        }
        self.checker.check(&ClaimEvent::Renewed { old, new }).pop()
    }

    fn in_future(&self, key: &str) -> Option<Finding> {
        let time = self.new.time(key).filter(|time| self.old.time(key) != Some(*time))?;
        self.checker.in_future(key, time)
    }

    fn not_alone(&self) -> Result<Option<Finding>> {
        let others = (self.step.other_paths)(&self.new.path)?;
        Ok((!others.is_empty()).then(|| {
            let message = format!("the commit that claims {} also changes {}", self.new.id, list(others, "and"));
            let help = "a claim is a commit of its story alone. Push it, then commit the rest.";
            self.new.at("claimed_by", Rule::ClaimNotAlone, message, help).remedy(Remedy::Split)
        }))
    }

    fn heartbeat_off_branch(&self) -> Option<Finding> {
        if self.new.status() != IN_PROGRESS || self.new.time("lease_until") <= self.old.time("lease_until") {
            return None;
        }
        leases::heartbeat_off_branch(self.step, "lease_until")
    }

    /// The Activity line that a reclaim needs, unless the step adds one that names the old holder.
    fn missing_record(&self) -> Option<String> {
        let previous = self.old.holder()?;
        if self.step.added(ACTIVITY).iter().any(|entry| mentions(&entry.text, previous)) {
            return None;
        }
        let (when, who) = (self.new.text("claimed_at").unwrap_or("TIME"), self.new.holder().unwrap_or("HANDLE"));
        Some(format!("- {when} {who}: reclaimed from {previous}"))
    }

    fn custody(&self) -> Option<Custody<'_>> {
        Some(Custody { holder: self.old.holder()?, via: None, acceptance_owner: self.old.text("acceptance_owner") })
    }

    fn seizure(&self, change: ClaimChange) -> Option<Finding> {
        let (old, new) = (self.old, self.new);
        let custody = self.custody()?;
        let until = old.time("lease_until");
        let phase = match old.status() {
            IN_PROGRESS => ClaimPhase::InProgress(until),
            status if self.board.schema.is_review(status) => ClaimPhase::InReview,
            _ => return None,
        };
        // A gate guards its own owner, and whoever takes over a lapsed claim has a say from then on.
        let changes_owner = old.differs(new, "acceptance_owner") && !old.is_gated() && !change.is_new_claim();
        let shortens = new.time("lease_until").is_some_and(|end| Some(end) < until);
        let seizures = [
            (new.is_superseded() && !old.is_superseded(), "superseded_by", Seizure::Supersede),
            (change == ClaimChange::Release && new.status() != DONE, "claimed_by", Seizure::Release),
            (change == ClaimChange::Reclaim, "claimed_by", Seizure::Reclaim),
            (
                change == ClaimChange::Kept && old.status() == IN_PROGRESS && shortens,
                "lease_until",
                Seizure::ShortenLease,
            ),
            (changes_owner, "acceptance_owner", Seizure::ChangeOwner),
        ];
        let mut made = seizures.into_iter().filter(|(is_made, ..)| *is_made);
        made.find_map(|(_, key, seizure)| Some(new.pointing_at(key, custody.check(self.step, phase, seizure)?)))
    }

    /// With or without maintainers, a registered agent keeps its hands off another's claim.
    fn intrusion(&self, change: ClaimChange) -> Option<Finding> {
        let (old, new) = (self.old, self.new);
        let author = self.step.actor.author;
        let custody = self.custody()?;
        if change.is_new_claim() || custody.admits(author) || is_sent_back(&self.board.schema, old, new) {
            return None;
        }
        let in_progress = old.status() == IN_PROGRESS;
        let renewed = ["heartbeat_at", "lease_until"]
            .into_iter()
            .find(|key| change == ClaimChange::Kept && old.differs(new, key));
        let (key, deed) = match renewed {
            _ if in_progress && new.status() != IN_PROGRESS => ("status", "moves"),
            Some(key) => (key, "changes the lease on"),
            None if in_progress && change == ClaimChange::Release => ("claimed_by", "erases the claim on"),
            None if in_progress && old.differs(new, "acceptance_owner") => {
                ("acceptance_owner", "changes the acceptance owner of")
            }
            None => return None,
        };
        // Cutting a lease short frees the story as a release does.
        let frees = match change {
            ClaimChange::Release => in_progress && !self.board.schema.is_review(new.status()),
            _ => in_progress && new.time("lease_until") < old.time("lease_until"),
        };
        let holder = &clip(custody.holder);
        let finding = |help: String| new.pointing_at(key, custody.intrusion(author, deed, &new.id, &new, help));
        if author.is_registered {
            return Some(finding(format!("leave it to {holder}. Once the lease has run out, reclaim it instead.")));
        }
        let help = format!("make sure that {holder} has stopped.\n{}", author.mapping_to(holder));
        (frees && !author.has_handle(&old.handles())).then(|| finding(help).weight(Weight::Capped))
    }
}

/// Whether the story returns from review under its claim, with at most a first lease. Any reviewer may give that lease,
/// and the holder's other claims do not stand in the way.
pub fn is_sent_back(schema: &Schema, old: Story<'_>, new: Story<'_>) -> bool {
    let lease = new.time("heartbeat_at").zip(new.time("lease_until"));
    schema.is_review(old.status())
        && new.status() == IN_PROGRESS
        && ClaimChange::between(old, new) == ClaimChange::Kept
        && lease.is_some_and(|(beat, end)| end - beat <= schema.terms.first_lease + leases::SLACK)
}

/// Whether `handle` stands in `line` as a word, so that `agent-10` does not name `agent-1`.
fn mentions(line: &str, handle: &str) -> bool {
    let (line, handle) = (line.to_lowercase(), handle.to_lowercase());
    let joins = |c: char| c.is_ascii_alphanumeric();
    line.match_indices(&handle).any(|(at, _)| {
        let after = &line[at + handle.len()..];
        !line[..at].ends_with(joins) && !after.strip_prefix(['-', '_']).unwrap_or(after).starts_with(joins)
    })
}
