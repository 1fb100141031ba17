//! Taking a story, keeping it and giving it up.

use chrono::TimeDelta;

use super::StoryEdit;
use crate::base::error::Result;
use crate::base::words::{clip, shell};
use crate::boards::llm::config::Schema;
use crate::boards::llm::story::{CLAIM_FIELDS, IN_PROGRESS, READY};
use crate::document::edit::Yaml;
use crate::model::action::Proposal;
use crate::model::rules::Rule;

/// A claim, or a reclaim if someone holds the story.
pub fn claim(schema: &Schema, mut edit: StoryEdit<'_>) -> Result<Proposal> {
    let (old, acting) = (edit.old, edit.acting);
    if schema.is_review(old.status()) && old.holder().is_some() {
        let message = format!("{} is in review under the claim of {}", old.id, clip(old.holder().unwrap_or_default()));
        let help = format!("pick other work. `kanban-guard move {} --to in-progress` sends it back.", shell(&old.id));
        return Ok(Proposal::Refused(Box::new(old.at("status", Rule::ClaimHeld, message, help))));
    }
    edit.set("status", IN_PROGRESS)?;
    edit.set("claimed_by", acting.handle)?;
    edit.set("claim_id", acting.claim_id)?;
    edit.set("claimed_at", Yaml::time(acting.now))?;
    edit.set("heartbeat_at", Yaml::time(acting.now))?;
    edit.set("lease_until", Yaml::time(acting.now + schema.terms.first_lease))?;
    edit.set("claim_generation", old.generation().unwrap_or(0).saturating_add(1))?;
    match old.holder() {
        Some(previous) => {
            // They vouch for work that the new holder does not have.
            edit.clear_ticks();
            edit.propose("Reclaim", &format!("reclaimed from {previous}"))
        }
        None => edit.propose("Claim", "claimed"),
    }
}

pub fn heartbeat(schema: &Schema, mut edit: StoryEdit<'_>) -> Result<Proposal> {
    if edit.old.time("lease_until") >= Some(edit.acting.now + schema.terms.lease)
        && edit.old.time("heartbeat_at") >= Some(edit.acting.now)
    {
        return Ok(Proposal::AlreadySo);
    }
    renew(&mut edit, schema.terms.lease)?;
    let remark = edit.acting.remark.map(|remark| format!(": {remark}")).unwrap_or_default();
    let subject = format!("Heartbeat on {}{remark}", edit.old.id);
    edit.propose_as(&subject, None)
}

/// Lets the lease run for `span` from now.
pub fn renew(edit: &mut StoryEdit<'_>, span: TimeDelta) -> Result<()> {
    let now = edit.acting.now;
    // A lease grows only with a later heartbeat, though the last one may be from this very second or a faster clock.
    let beat = edit.old.time("heartbeat_at").map_or(now, |last| now.max(last + TimeDelta::seconds(1)));
    edit.set("heartbeat_at", Yaml::time(beat))?;
    edit.set("lease_until", Yaml::time(now + span))
}

pub fn release(mut edit: StoryEdit<'_>) -> Result<Proposal> {
    if edit.old.holder().is_none() && edit.old.status() != IN_PROGRESS {
        return Ok(Proposal::AlreadySo);
    }
    if edit.acting.sends_back() {
        edit.clear_ticks();
    }
    edit.set("status", READY)?;
    edit.clear(&CLAIM_FIELDS)?;
    let deed = match edit.old.holder().filter(|holder| *holder != edit.acting.handle) {
        Some(holder) => format!("released the claim of {holder}"),
        None => "released".to_owned(),
    };
    edit.propose("Release", &deed)
}
