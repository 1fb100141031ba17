//! What a commit does to the remembered claim, and which claim its work is stamped with.

use crate::act::RememberedClaim;
use crate::base::error::Result;
use crate::boards::Version;
use crate::git::Oid;
use crate::judge::{Context, has_work};
use crate::model::trailers::ClaimLine;
use crate::snapshot::{ClaimAtCommit, Reader, claims_named, only_claim_of};

impl RememberedClaim {
    /// Follows the work tree through a commit, and gives the claim that the commit's work belongs to.
    pub(in crate::act) fn follow(&mut self, context: &Context<'_>, is_merge: bool) -> Result<Option<ClaimLine>> {
        let (made, touches_own) = if is_merge { (self.renumbered(context)?, false) } else { claims_in(context)? };
        let has_work = has_work(context)?;
        match made {
            Some(claim) => *self = Self::Claim(claim),
            // The commit that finishes an item is still work under its claim, so the parent decides first.
            None if self.is_over(context, &[context.parent, context.commit.tree])? => *self = Self::Blank,
            None => {}
        }
        if *self == Self::Blank && !is_merge && (has_work || touches_own) {
            let only = only_claim_of(context.reader, &context.actor.author, context.parent)?;
            *self = only.map_or(Self::Blank, Self::Claim);
        }
        let stamp = self.clone().into_claim().filter(|_| has_work);
        if self.is_over(context, &[context.commit.tree])? {
            *self = Self::Blank;
        }
        Ok(stamp)
    }

    /// Whether the claim has ended in every one of `trees`. A takeover does not end it: that is what the fence is for.
    fn is_over(&self, context: &Context<'_>, trees: &[Oid]) -> Result<bool> {
        let Self::Claim(claim) = self else { return Ok(false) };
        let stage = |tree: Oid| Stage::of(claim, context.reader, tree);
        let landed = || context.scope.landed.map_or(Ok(Stage::NotReached), |landed| stage(landed.tree));
        for tree in trees {
            let lasts = match stage(*tree)? {
                Stage::InProgress | Stage::TakenOver => true,
                // A branch from before the claim has not reached it, but the board branch has.
                Stage::NotReached => landed()? > Stage::Left,
                // The board branch has sent it back for rework, and this branch has not heard.
                Stage::Left => stage(context.parent)? == Stage::Left && landed()? == Stage::InProgress,
            };
            if lasts {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The claim under its item's new id, if a merge gives the old id to another item.
    fn renumbered(&self, context: &Context<'_>) -> Result<Option<ClaimLine>> {
        let Self::Claim(claim) = self else { return Ok(None) };
        for after in context.reader.boards(context.commit.tree) {
            let after = after?;
            let before = context.reader.board(after.id, context.parent)?;
            let Some((own, merged)) = before.claim_on(&claim.item)?.zip(after.claim_on(&claim.item)?) else { continue };
            if own.identity() == merged.identity() {
                continue;
            }
            for file in before.changes_to(&after)?.items.values().flat_map(|files| &files.new) {
                let item = after.read(file)?.item.ok();
                if let Some(item) = item.filter(|item| own.board_config.rules.board.identity(item) == own.identity()) {
                    return Ok(Some(ClaimLine { item: item.id.clone(), ..claim.clone() }));
                }
            }
        }
        Ok(None)
    }
}

/// How far a claim has come in some tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    NotReached,
    /// The item has left progress under it.
    Left,
    TakenOver,
    InProgress,
}

impl Stage {
    fn of(claim: &ClaimLine, reader: &Reader<'_>, tree: Oid) -> Result<Self> {
        let stage = |ClaimAtCommit { state, .. }: ClaimAtCommit| match state.in_progress {
            _ if state.generation < claim.generation => Self::NotReached,
            _ if state.replaces(claim.generation, claim.claim.as_deref()) => Self::TakenOver,
            true => Self::InProgress,
            false => Self::Left,
        };
        Ok(claims_named(reader, tree, &claim.item)?.into_iter().map(stage).max().unwrap_or(Self::NotReached))
    }
}

/// The claim that a commit makes (of several, its author's last), and whether it changes an item its author holds.
fn claims_in(context: &Context<'_>) -> Result<(Option<ClaimLine>, bool)> {
    let (mut made, mut touches_own) = (Vec::new(), false);
    for after in context.reader.boards(context.commit.tree) {
        let after = after?;
        let before = context.reader.board(after.id, context.parent)?;
        // An import brings other people's claims.
        let Some(board_config) = before.config()? else { continue };
        for pair in after.pair(before.changes_to(&after)?.items)? {
            let state = |version: Option<Version>| {
                version.and_then(|version| version.item.ok()).map(|item| (board_config.rules.board.state(&item), item))
            };
            let Some((new, item)) = state(after.read_some(pair.new.as_ref())?) else { continue };
            let is_own = new.worker().is_some_and(|worker| context.actor.author.is(worker));
            touches_own |= is_own;
            if new.in_progress
                && new.generation > state(before.read_some(pair.old.as_ref())?).map_or(0, |(old, _)| old.generation)
            {
                made.push((is_own, new.line(&item.id)));
            }
        }
    }
    Ok((made.into_iter().max_by_key(|(is_own, _)| *is_own).map(|(_, line)| line), touches_own))
}
