//! `block` and `unblock`, with whatever the board has that can mean them.

use super::edit::ItemEdit;
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::boards::Stage;
use crate::boards::generic::blocking::{self, Mark};
use crate::boards::generic::words::BLOCKED;
use crate::document::edit::{Yaml, escape};
use crate::model::action::{Proof, Proposal};

pub fn block(mut edit: ItemEdit<'_>, owner: &str, action_needed: &str) -> Result<Proposal> {
    let (board, item) = (edit.board, edit.item);
    let mark = blocking::mark(board).ok_or_else(|| edit.acting.unsupported())?;
    if !board.stage_of(item).is_open() {
        return Err(Error::usage(format!("{} is closed, so nothing can block it", clip(&item.id))));
    }
    let reason = escape::one_line(&blocking::reason(owner, action_needed));
    let standing = blocking::blocker(board, item).and_then(|it| Some(blocking::reason(&it.owner?, &it.action_needed?)));
    if standing.as_ref() == Some(&reason) {
        return Ok(Proposal::AlreadySo);
    }
    match mark {
        Mark::Fields { flag, reason: field } => {
            edit.set(flag, true)?;
            edit.set(field, &reason)?;
        }
        Mark::Status(status) => edit.set_status(status)?,
        Mark::Label(field) => {
            let others = item.fields.texts(field).filter(|label| !blocking::is_label(label));
            edit.set(field, Yaml::list(others.chain([BLOCKED])))?;
        }
    }
    if !matches!(mark, Mark::Fields { .. }) {
        edit.add_note(&format!("{}{reason}", blocking::NOTE))?;
    }
    edit.note(&Proof::default())?;
    // An item is held only in the claimed status.
    if matches!(mark, Mark::Status(_)) && edit.lease.is_some() {
        edit.give_back()?;
    }
    edit.propose("Block", "")
}

pub fn unblock(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    let (board, item) = (edit.board, edit.item);
    blocking::mark(board).ok_or_else(|| edit.acting.unsupported())?;
    if blocking::marks_on(board, item).next().is_none() {
        return Ok(Proposal::AlreadySo);
    }
    for mark in blocking::marks_on(board, item) {
        match mark {
            Mark::Fields { flag, reason } => {
                edit.remove(flag)?;
                edit.remove(reason)?;
            }
            Mark::Status(_) => {
                let ready = board.claims.from.iter().next().or(board.status_for(Stage::Ready)).ok_or_else(|| {
                    Error::usage("the settings do not say in which status an item waits to be started")
                        .hint("name one with `kanban-guard move ID --to STATUS`.")
                })?;
                edit.set_status(ready)?;
            }
            Mark::Label(field) => {
                edit.set(field, Yaml::list(item.fields.texts(field).filter(|label| !blocking::is_label(label))))?;
            }
        }
    }
    edit.note(&Proof::default())?;
    edit.propose("Unblock", "")
}
