//! The edits that each board command makes, in the style of the board's own tool. The judge says what is legal.

mod blocking;
mod edit;
mod limits;
mod naming;
mod new_item;
mod style;

use chrono::TimeDelta;

use self::edit::ItemEdit;
use self::style::holder_value;
use super::board::GenericBoard;
use super::claims::{self, ClaimEntry, Lease};
use super::names::same_name;
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::boards::{Acting, Stage, drafting};
use crate::model::SETTINGS_FILE;
use crate::model::action::{Action, Proof, Proposal};
use crate::model::finding::Finding;

const SUPERSEDED_BY: &str = "superseded_by";

pub fn act(board: &GenericBoard, acting: &Acting<'_>) -> Result<Proposal> {
    let edit = || ItemEdit::open(board, acting);
    match acting.action {
        Action::Claim | Action::Reclaim | Action::Heartbeat | Action::Release if !board.claims.is_on => {
            let hint = format!("a maintainer turns them on with `claims` in the board's entry in {SETTINGS_FILE}.");
            Err(Error::usage("this board has no claims").hint(hint))
        }
        Action::Claim | Action::Reclaim => claim(edit()?),
        Action::Heartbeat => heartbeat(edit()?),
        Action::Release => release(edit()?),
        Action::Note(proof) => note(edit()?, proof),
        Action::Move { to, proof, superseded_by } => {
            move_to(edit()?, board.status_meant(to), proof, superseded_by.as_deref())
        }
        Action::Accept => accept(edit()?),
        Action::Reject { release } => reject(edit()?, *release),
        Action::Block { owner, action_needed } => blocking::block(edit()?, owner, action_needed),
        Action::Unblock => blocking::unblock(edit()?),
        Action::New(new) => new_item::create(board, acting, new),
        _ => Err(acting.unsupported()),
    }
}

fn claim(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    let (board, acting) = (edit.board, edit.acting);
    let to = board.claims.to.as_deref().ok_or_else(|| {
        let hint = format!("name one in {SETTINGS_FILE}, as in `claims: {{to: Doing}}`.");
        Error::usage("the board has no status for work in progress").hint(hint)
    })?;
    if let Some(refusal) = limits::objection(board, acting.board, edit.item, to)? {
        return Ok(Proposal::Refused(Box::new(refusal)));
    }
    let dropped_generation = if edit.item.log(claims::LOG).is_empty() { edit.item.ended_generation } else { None };
    let lease = Lease {
        holder: acting.handle.to_owned(),
        via: (!acting.author.is(acting.handle)).then(|| acting.author.label().to_owned()),
        id: acting.claim_id.to_owned(),
        since: acting.now,
        heartbeat: acting.now,
        until: acting.now + within_tools_timeout(board, board.claims.terms.first_lease),
        generation: dropped_generation.map(|last| last.saturating_add(1)),
        also_in: board.tool.claim.map(|fields| fields.holder.to_owned()),
    };
    let from = edit.lease.as_ref().map(|old| old.holder.clone());
    let verb = if from.is_some() { "Reclaim" } else { "Claim" };
    edit.set_status(to)?;
    if let Some(field) = &board.claims.holder {
        edit.set(field, holder_value(&board.tool.writing, edit.item.fields.get(field), acting.handle))?;
    }
    edit.show_claim_to_tool(acting.handle)?;
    edit.log(&ClaimEntry::Claimed { lease, from })?;
    edit.propose(verb, "")
}

fn heartbeat(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    let now = edit.acting.now;
    let until = now + within_tools_timeout(edit.board, edit.board.claims.terms.lease);
    let mut at = now;
    if let Some(lease) = edit.lease.clone() {
        if lease.until >= until {
            return Ok(Proposal::AlreadySo);
        }
        // The last heartbeat may have come from a faster clock.
        at = at.max(lease.heartbeat);
        edit.show_claim_to_tool(&lease.holder)?;
    }
    edit.log(&ClaimEntry::Heartbeat { at, until })?;
    edit.propose("Heartbeat on", "")
}

/// A lease that outlasted the tool's own claim would let the tool hand the item to someone else.
fn within_tools_timeout(board: &GenericBoard, span: TimeDelta) -> TimeDelta {
    board.config.claim_timeout.map_or(span, |timeout| span.min(timeout))
}

fn release(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    if let Some(refusal) = held_with_tool(&edit) {
        return Ok(Proposal::Refused(Box::new(refusal)));
    }
    // An item that was sent back from review, or started with the board's own tool, is in progress with no claim.
    if claims::has_claimed_status(edit.board, edit.item)
        && let Some(to) = edit.board.claims.from.iter().next()
    {
        edit.set_status(to)?;
        edit.give_back()?;
    } else {
        edit.clear_claim_of_tool()?;
    }
    edit.propose("Release", "")
}

fn note(mut edit: ItemEdit<'_>, proof: &Proof) -> Result<Proposal> {
    edit.note(proof)?;
    edit.propose("Note on", "")
}

fn move_to(mut edit: ItemEdit<'_>, to: &str, proof: &Proof, superseded_by: Option<&str>) -> Result<Proposal> {
    if let Some(id) = superseded_by {
        if edit.board.description.references.iter().all(|reference| reference.field != SUPERSEDED_BY) {
            return Err(drafting::no_successors());
        }
        edit.set(SUPERSEDED_BY, (edit.acting.whole_id)(id))?;
    }
    match change_status(&mut edit, to, proof)? {
        Some(refusal) => Ok(Proposal::Refused(Box::new(refusal))),
        None => edit.propose("Move", &format!(" to {}", clip(to))),
    }
}

fn accept(edit: ItemEdit<'_>) -> Result<Proposal> {
    let board = edit.board;
    let own = board.written_status(edit.item).filter(|status| board.stage(status) == Stage::Done);
    let done = own.or(board.status_for(Stage::Done)).ok_or_else(drafting::no_finished_status)?;
    move_to(edit, done, &Proof::default(), None)
}

fn reject(mut edit: ItemEdit<'_>, release: bool) -> Result<Proposal> {
    let claims = &edit.board.claims;
    let to = if release { claims.from.iter().next() } else { claims.to.as_deref() };
    edit.set_status(to.ok_or_else(|| edit.acting.unsupported())?)?;
    if release {
        edit.give_back()?;
    }
    edit.propose("Send back", "")
}

/// Gives the reason instead, if the board's tool would not make the move.
fn change_status(edit: &mut ItemEdit<'_>, to: &str, proof: &Proof) -> Result<Option<Finding>> {
    let board = edit.board;
    if board.written_status(edit.item).is_some_and(|status| same_name(status, to)) {
        return edit.note(proof).map(|()| None);
    }
    if let Some(refusal) = held_with_tool(edit).or(limits::objection(board, edit.acting.board, edit.item, to)?) {
        return Ok(Some(refusal));
    }
    edit.set_status(to)?;
    edit.note(proof)?;
    if edit.lease.is_some() && board.claims.from.has(to) {
        edit.give_back()?;
    } else if edit.lease.is_some() || board.stage(to) != Stage::InProgress {
        edit.finish()?;
    }
    Ok(None)
}

/// Such a claim names an agent, and no git identity, so the judge cannot tell whose change it sees. A command can.
fn held_with_tool(edit: &ItemEdit<'_>) -> Option<Finding> {
    let acting = edit.acting;
    let claim = claims::made_with_tool(edit.board, edit.item)?;
    let is_others = claim.is_live(acting.now) && !claim.is_by(acting.handle) && !acting.author.is_maintainer;
    is_others.then(|| claim.refusal(edit.board, edit.item))
}
