//! The edits that each board command makes. Nothing here decides what is legal: the judge does.

mod claiming;
mod moving;
mod story_edit;

pub use self::story_edit::{FIELDS, HEADINGS, StoryEdit, log_entry};
use super::LlmBoard;
use super::planning::{backlog, changing, creating, sprint};
use crate::base::error::Result;
use crate::boards::Acting;
use crate::document::edit::Yaml;
use crate::model::action::{Action, Proof, Proposal};

const BLOCKER_FIELDS: [&str; 3] = ["blocked_owner", "blocked_since", "action_needed"];

pub fn act(board: &LlmBoard, acting: &Acting<'_>) -> Result<Proposal> {
    let (schema, story) = (&board.schema, || StoryEdit::open(acting));
    match acting.action {
        Action::Claim | Action::Reclaim => claiming::claim(schema, story()?),
        Action::Heartbeat => claiming::heartbeat(schema, story()?),
        Action::Release => claiming::release(story()?),
        Action::Note(proof) => note(story()?, proof),
        Action::Move { to, proof, superseded_by } => {
            moving::move_to(schema, story()?, to, proof, superseded_by.as_deref().map(acting.whole_id).as_deref())
        }
        Action::Accept => moving::accept(story()?),
        Action::Reject { release } => moving::reject(schema, story()?, *release),
        Action::Block { owner, action_needed } => block(story()?, owner, action_needed),
        Action::Unblock => unblock(story()?),
        Action::New(item) => creating::new(schema, acting, item),
        Action::NewAll(plan) => creating::new_all(schema, acting, plan),
        Action::Set(changes) => changing::set(schema, story()?, changes),
        Action::Revise(revision) => changing::revise(acting, revision),
        Action::Capture(text) => backlog::capture(acting, text),
        Action::Sprint { name, change } => sprint::change(schema, acting, name, change),
    }
}

fn note(mut edit: StoryEdit<'_>, proof: &Proof) -> Result<Proposal> {
    let deeds = edit.prove(proof)?;
    if deeds.is_empty() && edit.acting.remark.is_some() {
        return edit.propose("Note on", "");
    }
    edit.propose_note(deeds)
}

fn block(mut edit: StoryEdit<'_>, owner: &str, action_needed: &str) -> Result<Proposal> {
    edit.set("blocked", true)?;
    edit.set("blocked_owner", owner)?;
    edit.set("action_needed", action_needed)?;
    if !edit.old.is_blocked() || !edit.old.has("blocked_since") {
        edit.set("blocked_since", Yaml::date(edit.acting.now))?;
    }
    if edit.is_unchanged() {
        return Ok(Proposal::AlreadySo);
    }
    edit.propose("Block", &format!("blocked, waiting for {owner}: {action_needed}"))
}

fn unblock(mut edit: StoryEdit<'_>) -> Result<Proposal> {
    if !edit.old.is_blocked() {
        return Ok(Proposal::AlreadySo);
    }
    edit.set("blocked", false)?;
    edit.clear(&BLOCKER_FIELDS)?;
    edit.propose("Unblock", "unblocked")
}
