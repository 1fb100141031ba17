//! What a commit does to the remembered claim.

use super::stage::Stage;
use crate::act::RememberedClaim;
use crate::base::error::Result;
use crate::boards::Version;
use crate::judge::Context;
use crate::model::trailers::ClaimLine;
use crate::snapshot::only_claim_of;

impl RememberedClaim {
    /// Follows the work tree through a commit. True if that commit makes the claim.
    pub(in crate::act) fn follow(&mut self, context: &Context<'_>, is_merge: bool, has_work: bool) -> Result<bool> {
        let (made, touches_own) = if is_merge { (self.renumbered(context)?, false) } else { claims_in(context)? };
        if let Some(claim) = made {
            *self = Self::Claim(claim);
            return Ok(true);
        }
        self.forget_if_over(context)?;
        if *self == Self::Blank && (has_work || touches_own) {
            let only = only_claim_of(context.reader, &context.actor.author, context.parent)?;
            *self = only.map_or(Self::Blank, Self::Claim);
            self.forget_if_over(context)?;
        }
        Ok(false)
    }

    fn forget_if_over(&mut self, context: &Context<'_>) -> Result<()> {
        if let Self::Claim(claim) = self
            && Stage::of(claim, context)?.is_over()
        {
            *self = Self::Blank;
        }
        Ok(())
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
                if let Some(item) = item.filter(|item| own.board_config.rules().identity(item) == own.identity()) {
                    return Ok(Some(ClaimLine { item: item.id.clone(), ..claim.clone() }));
                }
            }
        }
        Ok(None)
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
                version.and_then(|version| version.item.ok()).map(|item| (board_config.rules().state(&item), item))
            };
            let Some((new, item)) = state(after.read_some(pair.new.as_ref())?) else { continue };
            let old = state(before.read_some(pair.old.as_ref())?).map(|(old, _)| old).unwrap_or_default();
            let [was_own, is_own] =
                [&old, &new].map(|state| state.worker().is_some_and(|worker| context.actor.author.is(worker)));
            touches_own |= was_own || is_own;
            // A holder who takes an item back into progress turns to it again.
            let is_resumed = is_own && !old.in_progress && new.generation > 0;
            if new.in_progress && new.generation > old.generation || is_resumed {
                made.push((is_own, new.line(&item.id)));
            }
        }
    }
    Ok((made.into_iter().max_by_key(|(is_own, _)| *is_own).map(|(_, line)| line), touches_own))
}
