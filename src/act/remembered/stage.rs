//! What has become of a claim, and when a work tree may forget it.

use crate::base::error::Result;
use crate::git::{Oid, Tip};
use crate::judge::Context;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{ClaimAtCommit, ItemHistory, Reader, claims_named};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    NotReached,
    /// The item is done or released under it.
    Ended,
    TakenOver,
    /// The item is in progress or in review under it.
    Current,
}

impl Stage {
    /// The board branch decides, because a commit that ends the claim may never land. The work tree's own board counts
    /// only while the claim itself has not landed.
    pub fn of(claim: &ClaimLine, context: &Context<'_>) -> Result<Self> {
        let own = || {
            Ok(Self::in_tree(claim, context, context.parent)?.max(Self::in_tree(claim, context, context.commit.tree)?))
        };
        let Some(landed) = context.scope.landed else { return own() };
        match Self::in_tree(claim, context, landed.tree)? {
            Self::NotReached => own(),
            Self::TakenOver if was_given_up(claim, context, landed)? => Ok(Self::Ended),
            stage => Ok(stage),
        }
    }

    /// A takeover does not end a claim here: stamping it is what gets the old holder's work refused.
    pub fn is_over(self) -> bool {
        self <= Self::Ended
    }

    fn in_tree(claim: &ClaimLine, context: &Context<'_>, tree: Oid) -> Result<Self> {
        let stage = |seen: ClaimAtCommit| match seen.is_open() {
            _ if seen.state.generation < claim.generation => Self::NotReached,
            _ if seen.state.replaces(claim.generation, claim.claim.as_deref()) => Self::TakenOver,
            true => Self::Current,
            false => Self::Ended,
        };
        Ok(claims_named(context.reader, tree, &claim.item)?.into_iter().map(stage).max().unwrap_or(Self::NotReached))
    }
}

/// True if this commit's author ended the claim before the next one was made. No hook need have run in between:
///
/// ```text
/// C---R---N    main: C claims, R releases, and N is someone else's claim
/// ```
///
/// If someone else made R, the author may be an agent that has slept through it all.
fn was_given_up(claim: &ClaimLine, context: &Context<'_>, landed: Tip) -> Result<bool> {
    // On a code branch, the board's history is on a branch of its own.
    let own_branch = context.scope.board_tree.and(context.scope.destination.as_ref()).and_then(|branch| branch.tip);
    let (objects, formats) = (context.reader.objects, context.reader.formats);
    let (reader, tip) = (Reader::new(objects, formats, None), objects.commit(own_branch.unwrap_or(landed.commit))?);
    for board in reader.boards(tip.tree) {
        let board = board?;
        let history = ItemHistory::of(board, &claim.item);
        let Some(last) = history.last_under(tip.id, claim.generation)? else { continue };
        let trail = history.under_generation(last, claim.generation)?;
        let is_rival = trail.iter().any(|(_, state)| state.replaces(claim.generation, claim.claim.as_deref()));
        let mut ender = None;
        for (commit, _) in trail {
            let commit = objects.commit(commit)?;
            if reader.board(board.id, commit.tree)?.claim_on(&claim.item)?.is_some_and(|seen| seen.is_open()) {
                break;
            }
            ender = Some(commit.author);
        }
        if !is_rival && ender.as_ref() == Some(&context.commit.author) {
            return Ok(true);
        }
    }
    Ok(false)
}
