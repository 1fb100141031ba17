//! Claims, reclaims, heartbeats and releases.

use super::config::Schema;
use super::story::{ACTIVITY, BACKLOG, ClaimChange, IN_PROGRESS, IN_REVIEW, READY, Story};
use super::{LlmBoard, links};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Step, clock, leases};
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
    let claims = Claims { board, step, old, new };
    out.extend(claims.generation(change));
    if !change.is_new_claim() {
        out.extend(claims.not_holder(change));
        if change == ClaimChange::Kept {
            out.extend(claims.heartbeat());
            out.extend(claims.in_future("heartbeat_at"));
            out.extend(claims.heartbeat_off_branch());
        }
        return Ok(());
    }
    out.extend(claims.wrong_status());
    out.extend(claims.unregistered());
    out.extend(claims.first_lease());
    out.extend(claims.in_future("claimed_at").or_else(|| claims.in_future("heartbeat_at")));
    out.extend(claims.not_alone()?);
    out.extend(leases::off_branch(step, "claimed_by", "story"));
    out.extend(match change {
        ClaimChange::Reclaim => claims.still_held().or_else(|| claims.unrecorded()),
        _ => claims.open_dependencies()?,
    });
    Ok(())
}

struct Claims<'a> {
    board: &'a LlmBoard,
    step: &'a Step<'a>,
    old: Story<'a>,
    new: Story<'a>,
}

impl Claims<'_> {
    /// A fall is the judge's to report.
    fn generation(&self, change: ClaimChange) -> Option<Finding> {
        let (id, before, after) = (&self.new.id, self.old.generation()?, self.new.generation()?);
        let wanted = before + u64::from(change.is_new_claim());
        if after >= before && after != wanted {
            let message = match change.is_new_claim() {
                true => format!("{id} is claimed at generation {after}, but the next one is {wanted}"),
                false => format!("the generation of {id} rises from {before} to {after} without a new claim"),
            };
            let help =
                format!("write `claim_generation: {wanted}`. It rises by 1 with each new `claim_id`, and only then.");
            return Some(self.new.at("claim_generation", Rule::BadGeneration, message, help));
        }
        let kept = self
            .new
            .text("claim_id")
            .filter(|claim| change.is_new_claim() && self.old.text("claim_id") == Some(claim))?;
        let message = format!("{id} is reclaimed under the old claim id {}", clip(kept));
        Some(self.new.at("claim_id", Rule::BadGeneration, message, "give each claim an id of its own."))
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

    fn first_lease(&self) -> Option<Finding> {
        let (start, end, terms) =
            (self.new.time("claimed_at")?, self.new.time("lease_until")?, self.board.schema.terms);
        let message = terms.wrong_first_lease(&self.new.id, start, end)?;
        let help = format!("write `lease_until: {}`. A heartbeat extends it later.", show(start + terms.first_lease));
        Some(self.new.at("lease_until", Rule::LeaseInvalid, message, help))
    }

    fn heartbeat(&self) -> Option<Finding> {
        let id = &self.new.id;
        let times = |key: &str| self.old.time(key).zip(self.new.time(key));
        let fault =
            |key: &str, message: String, help: String| Some(self.new.at(key, Rule::LeaseInvalid, message, help));
        if let Some((before, after)) = times("claimed_at").filter(|(before, after)| before != after) {
            let message =
                format!("`claimed_at` of {id} changes from {} to {} under one claim", show(before), show(after));
            return fault(
                "claimed_at",
                message,
                "set it back. A heartbeat changes only `heartbeat_at` and `lease_until`.".into(),
            );
        }
        let grows = self.new.time("lease_until") > self.old.time("lease_until");
        match times("heartbeat_at") {
            Some((before, after)) if after < before => {
                let message = format!("`heartbeat_at` of {id} goes back from {} to {}", show(before), show(after));
                return fault("heartbeat_at", message, "write the current time in UTC.".into());
            }
            Some((before, after)) if after == before && grows && self.old.time("lease_until").is_some() => {
                let message = format!("the lease on {id} grows without a heartbeat");
                return fault("lease_until", message, "set `heartbeat_at` to the current time as well.".into());
            }
            Some((before, after)) if after == before && !grows => return None,
            _ => {}
        }
        let (beat, end, terms) =
            (self.new.time("heartbeat_at")?, self.new.time("lease_until")?, self.board.schema.terms);
        let message = terms.wrong_renewal(id, beat, end)?;
        fault("lease_until", message, format!("write `lease_until: {}`.", show(beat + terms.lease)))
    }

    fn in_future(&self, key: &str) -> Option<Finding> {
        let time = self.new.time(key).filter(|time| self.old.time(key) != Some(*time))?;
        let (message, help) = clock::in_future(&format!("`{key}` of {}", self.new.id), time, self.step.now)?;
        Some(self.new.at(key, Rule::FutureTimestamp, message, help))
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
        let is_renewed =
            self.new.status() == IN_PROGRESS && self.new.time("lease_until") > self.old.time("lease_until");
        leases::heartbeat_off_branch(self.step, "lease_until").filter(|_| is_renewed)
    }

    fn still_held(&self) -> Option<Finding> {
        let (end, holder) = (self.old.time("lease_until")?, self.old.holder().unwrap_or("its holder"));
        let (message, help) = clock::still_held(&self.new.id, holder, end, self.new.time("claimed_at"), self.step.now)?;
        Some(self.new.at("claimed_by", Rule::ClaimHeld, message, help).remedy(Remedy::Undo))
    }

    fn unrecorded(&self) -> Option<Finding> {
        let previous = self.old.holder()?;
        if self.step.added(ACTIVITY).iter().any(|entry| mentions(&entry.text, previous)) {
            return None;
        }
        let message = format!("{} is reclaimed without an Activity line that names {previous}", self.new.id);
        let (when, who) = (self.new.text("claimed_at").unwrap_or("TIME"), self.new.holder().unwrap_or("HANDLE"));
        let help = format!("add `- {when} {who}: reclaimed from {previous}` under Activity.");
        Some(self.new.at("claimed_by", Rule::ReclaimUnrecorded, message, help))
    }

    fn open_dependencies(&self) -> Result<Option<Finding>> {
        let boards: Vec<_> = [self.step.after].into_iter().chain(self.step.landed).collect();
        let open = links::open_dependencies([self.old.dependencies(), self.new.dependencies()].concat(), &boards)?;
        Ok((!open.is_empty()).then(|| {
            let message = format!("{} is claimed while it waits for {}", self.new.id, list(open, "and"));
            let help = "pick a story whose dependencies are done; `kanban-guard claim` takes the best one.";
            self.new.at("depends_on", Rule::DependencyOpen, message, help).remedy(Remedy::Undo)
        }))
    }

    fn not_holder(&self, change: ClaimChange) -> Option<Finding> {
        let (old, new, author) = (self.old, self.new, self.step.actor.author);
        let holder = old.holder()?;
        if author.is(holder)
            || author.is_maintainer
            || old.text("acceptance_owner").is_some_and(|owner| author.speaks_for(owner))
        {
            return None;
        }
        if is_sent_back(&self.board.schema, old, new) {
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
            ClaimChange::Release => in_progress && new.status() != IN_REVIEW,
            _ => in_progress && new.time("lease_until") < old.time("lease_until"),
        };
        let holder = &clip(holder);
        let message = format!("{} {deed} {}, which {holder} holds", author.label(), new.id);
        let finding = |help: String| new.at(key, Rule::NotHolder, message, help).remedy(Remedy::Undo);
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
    (old.status(), new.status(), ClaimChange::between(old, new)) == (IN_REVIEW, IN_PROGRESS, ClaimChange::Kept)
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
