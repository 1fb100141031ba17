//! The claim that board commands act under in this work tree, with the handle that it was made as.
//!
//! The claim itself is the [`RememberedClaim`] that the hooks stamp. The handle has a file of its own, because hooks of
//! any version rewrite theirs, and clear it when they take the claim to be over.

use super::remembered::{BranchClaims, read_file, write_file};
use super::{Landed, RememberedClaim};
use crate::base::error::Result;
use crate::git::Repo;
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};
use crate::snapshot::claims_named;

/// In the work tree's git directory: the last claim that a command made here.
const MADE: &str = "kanban-guard-claim-made";
/// The claim that is being pushed. It stays only if the command never learns whether it landed.
const PROPOSED: &str = "kanban-guard-claim-proposed";
const HANDLE_KEY: &str = "Kanban-As";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnClaim {
    pub line: ClaimLine,
    /// The `--as` handle, if it was made with one.
    pub handle: Option<String>,
}

pub fn own_claim(repo: &Repo) -> Result<Option<OwnClaim>> {
    let made = read(repo, MADE);
    Ok(match RememberedClaim::load(repo)? {
        RememberedClaim::Claim(line) => {
            Some(OwnClaim { handle: made.filter(|made| made.line == line).and_then(|made| made.handle), line })
        }
        RememberedClaim::Blank => made,
        RememberedClaim::Declined => None,
    })
}

/// The claim that a command means if it names no item. On a branch whose item is in progress, as after a review that
/// sent it back, that is the branch's, which the hook stamps there too.
pub fn claim_in_hand(landed: &Landed<'_>) -> Result<Option<OwnClaim>> {
    let (repo, own) = (landed.guard.repo, own_claim(landed.guard.repo)?);
    Ok(match BranchClaims::load(repo)?.in_hand(repo)? {
        Some(line) if is_in_progress(landed, line)? => {
            Some(OwnClaim { line: line.clone(), handle: own.and_then(|own| own.handle) })
        }
        _ => own,
    })
}

pub(super) fn is_in_progress(landed: &Landed<'_>, line: &ClaimLine) -> Result<bool> {
    let seen = claims_named(landed.reader, landed.tip.tree, &line.item)?;
    Ok(seen.iter().any(|seen| seen.state.in_progress && seen.state.line(&seen.id) == *line))
}

impl OwnClaim {
    pub(super) fn remember(&self, repo: &Repo) -> Result<()> {
        write(repo, MADE, Some(self))?;
        RememberedClaim::Claim(self.line.clone()).save(repo)
    }

    /// Records the claim before it is pushed, so that a command that is killed then does not lose it.
    pub(super) fn propose(&self, repo: &Repo) -> Result<()> {
        write(repo, PROPOSED, Some(self))
    }
}

/// Stamps nothing until the next claim. An old branch still shows the claim in progress, and the hook must not guess it.
pub(super) fn forget(repo: &Repo) -> Result<()> {
    write(repo, MADE, None)?;
    RememberedClaim::Declined.save(repo)
}

pub(super) fn withdraw_proposal(repo: &Repo) -> Result<()> {
    write(repo, PROPOSED, None)
}

/// Remembers a claim that landed after its command had died or given up.
pub(super) fn recover_proposal(landed: &Landed<'_>) -> Result<()> {
    let repo = landed.guard.repo;
    let Some(proposed) = read(repo, PROPOSED) else { return Ok(()) };
    let seen = claims_named(landed.reader, landed.tip.tree, &proposed.line.item)?;
    if seen.iter().any(|seen| seen.state.line(&seen.id) == proposed.line) {
        proposed.remember(repo)?;
        withdraw_proposal(repo)?;
    }
    Ok(())
}

/// A file that is missing or damaged counts as none: naming the id and `--as` makes up for it.
fn read(repo: &Repo, name: &str) -> Option<OwnClaim> {
    let text = read_file(repo, name).ok()??;
    let line = ClaimLine::parse(trailers::values(&text, CLAIM_KEY).next()?)?;
    Some(OwnClaim { line, handle: trailers::values(&text, HANDLE_KEY).next().map(str::to_owned) })
}

fn write(repo: &Repo, name: &str, claim: Option<&OwnClaim>) -> Result<()> {
    let text = |OwnClaim { line, handle }: &OwnClaim| match handle {
        Some(handle) => format!("{line}\n{HANDLE_KEY}: {handle}"),
        None => line.to_string(),
    };
    write_file(repo, name, claim.map(text))
}
