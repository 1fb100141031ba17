//! With no remote, moving the clone's own branches is what lands a change.

use super::checkout::move_branch;
use crate::base::error::Result;
use crate::git::{BranchUpdate, Delivery, Outlook, Pushed, Repo, Setback};

/// Moves all the branches or none. The board's is the first of `updates` and moves last, so that a kill in between
/// leaves no item closed without its code.
pub fn land(repo: &Repo, updates: &[BranchUpdate]) -> Result<Pushed> {
    let Some((BranchUpdate { branch, old, new }, earlier)) = updates.split_last() else { return Ok(Pushed::Landed) };
    if let Err(error) = move_branch(repo, branch, *old, *new) {
        // If the branch has not moved meanwhile, this error is what the user gets to see.
        return Ok(Pushed::Failed(Setback { delivery: Delivery::Refused, outlook: Outlook::Unclear, error }));
    }
    let rest = land(repo, earlier)?;
    if let (Pushed::Failed(_), Some(old)) = (&rest, old) {
        move_branch(&Repo::open(&repo.environment)?, branch, Some(*new), *old)?;
    }
    Ok(rest)
}
