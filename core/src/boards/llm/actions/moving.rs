//! Moving a story, with every field that the new status needs.

use super::{StoryEdit, claiming};
use crate::base::error::Result;
use crate::base::words::list;
use crate::boards::llm::config::Schema;
use crate::boards::llm::story::{BACKLOG, CLAIM_FIELDS, DONE, IN_PROGRESS, READY};
use crate::document::edit::Yaml;
use crate::model::action::{Proof, Proposal};

pub fn move_to(
    schema: &Schema,
    mut edit: StoryEdit<'_>,
    typed: &str,
    proof: &Proof,
    superseded_by: Option<&str>,
) -> Result<Proposal> {
    let (old, spelt) = (edit.old, typed.trim().replace([' ', '_'], "-"));
    let is_meant = |status: &&String| [typed, &spelt].iter().any(|typed| status.eq_ignore_ascii_case(typed));
    let to = schema.statuses.iter().find(is_meant).map_or(typed, String::as_str);
    if edit.acting.sends_back() {
        edit.clear_ticks();
    }
    let mut deeds = edit.prove(proof)?;
    if let Some(successor) = superseded_by.filter(|successor| old.text("superseded_by") != Some(successor)) {
        edit.set("superseded_by", successor)?;
        deeds.push(format!("marked it superseded by {successor}"));
    }
    if old.status() == to {
        return edit.propose_note(deeds);
    }
    match to {
        IN_PROGRESS if matches!(old.status(), BACKLOG | READY) => return claiming::claim(schema, edit),
        // The holder has had no reason to send heartbeats during the review.
        IN_PROGRESS if old.holder().is_some() => claiming::renew(&mut edit, schema.terms.first_lease)?,
        // Only a repair gets this past the judge.
        BACKLOG | READY if old.status() == DONE => {
            edit.clear(&[&CLAIM_FIELDS[..], &["completed", "accepted_by"]].concat())?
        }
        BACKLOG | READY => edit.clear(&CLAIM_FIELDS)?,
        DONE => close(&mut edit, old.is_gated())?,
        _ => {}
    }
    edit.set("status", to)?;
    deeds.push(format!("moved from {} to {to}", old.status()));
    edit.propose_as(&format!("Move {} to {to}", old.id), Some(&list(deeds, "and")))
}

pub fn accept(mut edit: StoryEdit<'_>) -> Result<Proposal> {
    let deeds = edit.prove(&Proof::default())?;
    if edit.old.status() == DONE {
        return edit.propose_note(deeds);
    }
    // An agent may close a story without a gate, but only its acceptance owner signs for it.
    let (old, author) = (edit.old, edit.acting.author);
    let is_owner = old.text("acceptance_owner").is_some_and(|owner| author.is(owner));
    close(&mut edit, old.is_gated() || is_owner || !author.is_only_an_agent())?;
    edit.set("status", DONE)?;
    edit.propose("Accept", "accepted")
}

pub fn reject(schema: &Schema, mut edit: StoryEdit<'_>, release: bool) -> Result<Proposal> {
    edit.clear_ticks();
    match edit.old.holder() {
        Some(holder) if !release => {
            claiming::renew(&mut edit, schema.terms.first_lease)?;
            edit.set("status", IN_PROGRESS)?;
            edit.propose("Send back", &format!("sent it back to {holder}"))
        }
        _ => {
            edit.clear(&CLAIM_FIELDS)?;
            edit.set("status", READY)?;
            edit.propose("Send back", "sent it back to ready")
        }
    }
}

fn close(edit: &mut StoryEdit<'_>, accepts: bool) -> Result<()> {
    edit.set("completed", Yaml::date(edit.acting.now))?;
    if accepts {
        let author = edit.acting.author;
        let owner = edit.old.text("acceptance_owner").filter(|owner| author.is(owner));
        edit.set("accepted_by", owner.unwrap_or(author.label()))?;
    }
    edit.clear(&CLAIM_FIELDS)
}
