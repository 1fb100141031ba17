//! Salvage in a work tree that a supervisor made. All in it is the claim's, and none of its files is touched.

use super::claim::{ClaimStart, OldClaim, Tenure};
use super::work::{Published, Publishing, SalvagedWork};
use super::{Handover, with_item};
use crate::act::claims::OwnClaim;
use crate::act::{Options, Session};
use crate::base::error::Result;
use crate::git::{GitIndex, Replayer, deadline_after};

/// Pushes the committed and staged work of `claim`, which may still be held, and lands no note. `None` if there is none.
///
/// `branch` is a local branch to take the commits from instead, as when the work tree has been deleted.
pub fn publish_attempt(
    session: &Session,
    claim: &OwnClaim,
    board: Option<&str>,
    branch: Option<&str>,
    options: &Options,
) -> Result<Option<Published>> {
    with_item(session, &handover_of(claim, board), "salvage", |landed, item| {
        let repo = landed.guard.repo;
        // In the middle of a rebase or a conflict, the index is nobody's work.
        let is_settled = repo.unfinished_operation()?.is_none() && !GitIndex::of(repo)?.has_conflicts();
        let reach = if branch.is_none() && is_settled { Publishing::Staged } else { Publishing::Committed };
        let branch = branch.map(str::to_owned).or(repo.branch_in_hand()?);
        let head = repo.resolve(&branch.map_or_else(|| "HEAD".into(), |branch| format!("refs/heads/{branch}")))?;

        let line = Some(claim.line.clone());
        let claim = OldClaim { landed, item, line, tenure: Tenure::InHand, start: ClaimStart::default() };
        let replayer = Replayer { repo, sign: landed.must_sign()?, deadline: deadline_after(options.timeout) };
        let work = SalvagedWork::find(&claim, &replayer, head, reach)?;
        let published = work.branch()?;
        if let Some(published) = &published {
            work.publish(published, options.timeout)?;
        }
        Ok(published)
    })
}

pub(super) fn handover_of(claim: &OwnClaim, board: Option<&str>) -> Handover {
    let handle = claim.agent().map(str::to_owned);
    Handover { id: Some(claim.line.item.clone()), board: board.map(str::to_owned), handle, remark: None }
}
