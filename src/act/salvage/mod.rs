//! Work whose claim has ended: `salvage` hands it over, and `adopt --from` takes it up.
//!
//! Only what was committed or staged under the claim is published, and what leaves the checkout unpublished is kept.

mod adoption;
mod attempt;
mod branch;
mod claim;
mod commits;
mod handing;
mod tenure;
mod uncommitted;
mod work;

pub use self::adoption::{adopt_from, start_from};
pub use self::attempt::publish_attempt;
pub use self::branch::latest_first;
pub use self::handing::{has_work_here, salvage, salvage_uncommitted};
pub use self::work::Published;
use super::claims::Workplace;
use super::perform::item_in_hand;
use super::{Landed, Session};
use crate::base::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::snapshot::{ClaimAtCommit, boards_meant, find_item};

/// Whose work is meant.
#[derive(Debug, Clone, Default)]
pub struct Handover {
    /// As it was typed. `None` is this work tree's claim.
    pub id: Option<String>,
    pub board: Option<String>,
    pub handle: Option<String>,
    pub remark: Option<String>,
}

/// Shows `act` the board as it was last fetched, and the item that is meant.
fn with_item<T>(
    session: &Session,
    handover: &Handover,
    command: &str,
    act: impl FnOnce(&Landed<'_>, &ClaimAtCommit) -> Result<T>,
) -> Result<T> {
    session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            let boards = boards_meant(landed.reader, landed.tip.tree, handover.board.as_deref())?;
            let (board, item) = Workplace::with(landed, handover.handle.as_deref(), |place, memory| {
                let in_hand = place.claim_in_hand(memory)?;
                match &handover.id {
                    Some(id) if in_hand.claim().is_none_or(|held| held.id() != id) => find_item(&boards, id),
                    _ => item_in_hand(&boards, in_hand.claim(), command),
                }
            })?;
            let seen = board.claim_on(&item.id)?.ok_or_else(|| Error::usage(format!("{} cannot be read", item.id)))?;
            act(landed, &seen)
        })
    })
}

/// HEAD's commit, if the checkout is free to be changed.
fn head_of(repo: &Repo, may_be_merging: bool) -> Result<Oid> {
    repo.undo_killed_move()?;
    let is_excused = may_be_merging && !repo.merge_heads()?.is_empty();
    if let Some((doing, _)) = repo.unfinished_operation()?
        && !is_excused
    {
        return Err(Error::usage(format!("the checkout cannot change while git is {doing} its branch"))
            .hint("finish or abort that first."));
    }
    match repo.find_ref("HEAD")? {
        Some(head) if repo.work_dir().is_some() => Ok(head),
        _ => Err(Error::usage("nothing is checked out here").hint("run this in the work tree that has the work.")),
    }
}
