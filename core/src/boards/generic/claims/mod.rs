//! Claims, kept as a log in an item's body, since other tools drop the frontmatter keys that they do not know.
//!
//! An item is held while the log's last claim is open, the item has the claimed status, and the holder field still
//! names the holder. So the holder can end a claim with the board's own tool, which writes no entry. Should
//! the fields come to show that claim again, only history tells that it has ended: see [`Item::ended_generation`].

mod custody;
mod dropped_log;
mod log;
mod replay;
mod with_tool;

use memchr::memmem;

pub use self::log::{ClaimEntry, LOG, Lease, Ledger, keep_only_entries};
pub use self::replay::check;
pub use self::with_tool::made_with_tool;
use super::board::GenericBoard;
use super::names::same_name;
use crate::base::error::Result;
use crate::boards::leases::{ActiveClaim, revived_at};
use crate::boards::{HELD, Index, Links, Step};
use crate::model::finding::Finding;
use crate::model::identity::same_handle;
use crate::model::item::{Claim, Item, State};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub static MAYBE_HELD: Index = Index {
    name: "claimed",
    prefilter: |_, bytes| memmem::find(bytes, b"claim=").is_some(),
    keys: |item| Ledger::of(item).open.map(|_| HELD.to_owned()).into_iter().collect(),
};

/// All of an item's state but its status.
pub fn state(board: &GenericBoard, item: &Item) -> State {
    if !board.claims.is_on {
        return State::default();
    }
    let Ledger { mut issued, generation, open } = Ledger::of(item);
    let claim = open.filter(|lease| shows(board, item, lease)).map(|lease| Claim {
        holder: lease.holder,
        heartbeat: Some(lease.heartbeat),
        expires: Some(lease.until),
    });
    State { in_progress: claim.is_some(), claim, generation, claim_id: issued.pop(), ..State::default() }
}

/// The claim under which `item` is held, whether or not its lease has run out.
pub fn held(board: &GenericBoard, item: &Item) -> Option<Lease> {
    board.claims.is_on.then(|| Ledger::of(item).open)?.filter(|lease| shows(board, item, lease))
}

/// Whether the item's fields still show this claim.
fn shows(board: &GenericBoard, item: &Item, lease: &Lease) -> bool {
    has_claimed_status(board, item)
        && with_tool::agrees(board, item, lease)
        && (board.claims.holder.is_none() || assignees(board, item).any(|handle| is_holder(handle, lease)))
}

pub fn has_claimed_status(board: &GenericBoard, item: &Item) -> bool {
    board.claims.to.as_deref().zip(board.written_status(item)).is_some_and(|(to, status)| same_name(to, status))
}

/// The handles in the holder field, without their `@`.
pub fn assignees<'a>(board: &'a GenericBoard, item: &'a Item) -> impl Iterator<Item = &'a str> {
    let written = board.claims.holder.iter().flat_map(|field| item.fields.texts(field));
    written.map(|handle| handle.trim().trim_start_matches('@'))
}

fn is_holder(handle: &str, lease: &Lease) -> bool {
    same_handle(handle, lease.holder.trim_start_matches('@'))
}

/// Whether the step gives a held item back. That is always possible, whatever `transitions` has.
pub fn is_release(board: &GenericBoard, step: &Step<'_>) -> bool {
    let is_back = step.new.and_then(|new| board.written_status(new)).is_some_and(|to| board.claims.from.has(to));
    is_back
        && step.old.and_then(|old| held(board, old)).is_some()
        && step.events(LOG).into_iter().any(|entry| matches!(ClaimEntry::read(entry), Ok(ClaimEntry::Released { .. })))
}

/// Objects if the change makes a claim active, by claiming or by a late heartbeat, whose holder has enough already.
pub fn over_limit(board: &GenericBoard, change: &Links<'_>) -> Result<Option<Finding>> {
    let (Some(new), Some(now)) = (change.new, change.now) else { return Ok(None) };
    let Some(lease) = held(board, new) else { return Ok(None) };
    let since = match change.old.and_then(|old| Ledger::of(old).open).filter(|before| before.id == lease.id) {
        Some(before) => revived_at(before.until, lease.until, lease.heartbeat, now),
        None => Some(lease.since),
    };
    if since.is_none() {
        return Ok(None);
    }
    let items = change.board.indexed(&MAYBE_HELD, HELD)?;
    let judged = items.iter().filter(|item| board.description.is_item(&item.path));
    let mut leases: Vec<(&str, Lease)> = Vec::new();
    for item in judged.filter(|item| item.id != new.id) {
        if let Some(other) = held(board, item)
            && same_handle(&other.holder, &lease.holder)
            && change.board.ended_generation(item)?.is_none()
        {
            leases.push((&item.id, other));
        }
    }
    let all = leases.iter().map(|(id, it)| ActiveClaim {
        id,
        holder: &it.holder,
        since: Some(it.since),
        until: Some(it.until),
    });
    let own = ActiveClaim { id: &new.id, holder: &lease.holder, since, until: Some(lease.until) };
    Ok(board.claims.terms.over_limit(own, all).map(|(message, others)| {
        let help = format!("finish or release {others} first.");
        new.at(&board.description.status_field, Rule::ClaimLimit, message, help).remedy(Remedy::Undo)
    }))
}
