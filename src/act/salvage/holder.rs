//! Whether an item is, or ever was, this work tree's to work on.

use crate::act::Landed;
use crate::act::claims::OwnClaim;
use crate::base::error::Result;
use crate::git::Oid;
use crate::model::identity::same_handle;
use crate::model::item::State;
use crate::snapshot::{ClaimAtCommit, ItemHistory};

/// How many of an item's earlier claims are looked at.
const GENERATIONS_SEARCHED: usize = 32;

/// Whoever runs the command, beside one item.
pub struct Asker<'a> {
    pub landed: &'a Landed<'a>,
    pub item: &'a ClaimAtCommit,
    pub own: Option<&'a OwnClaim>,
    /// From `--as`.
    pub handle: Option<&'a str>,
}

impl Asker<'_> {
    /// Whether the item's current claim is this work tree's. One that remembers none on it goes by the handle.
    pub fn is_holder(&self) -> Result<bool> {
        let ClaimAtCommit { id, state, .. } = self.item;
        match self.claim_on_item() {
            Some(own) => Ok(state.claim.is_some() && own.line.names(&state.line(id))),
            None => self.is_named_in(state),
        }
    }

    /// Whether they ever claimed the item: on the board branch, or in commits below `head` that never landed.
    pub fn has_held(&self, head: Oid) -> bool {
        // A shallow clone's history may end before the answer does.
        let has_claimed = |tip: Oid| self.has_claimed_below(tip).unwrap_or(false);
        self.claim_on_item().is_some() || has_claimed(self.landed.tip.commit) || has_claimed(head)
    }

    fn claim_on_item(&self) -> Option<&OwnClaim> {
        self.own.filter(|own| own.line.item == self.item.id)
    }

    fn has_claimed_below(&self, tip: Oid) -> Result<bool> {
        let (reader, id) = (self.landed.reader, &self.item.id);
        let author = self.landed.guard.repo.author();
        for board in reader.boards(reader.objects.commit(tip)?.tree) {
            let board = board?;
            let Some(seen) = board.claim_on(id)? else { continue };
            let (history, mut end) = (ItemHistory::of(board, id), tip);
            for generation in (1..=seen.state.generation).rev().take(GENERATIONS_SEARCHED) {
                end = history.last_under(end, generation)?.unwrap_or(end);
                let Some((claiming, state)) = history.under_generation(end, generation)?.pop() else { continue };
                if self.is_named_in(&state)? || reader.objects.commit(claiming)?.author == author {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn is_named_in(&self, state: &State) -> Result<bool> {
        match (&state.claim, self.handle) {
            (None, _) => Ok(false),
            (Some(claim), Some(handle)) => Ok(same_handle(handle, &claim.holder)),
            (Some(claim), None) => self.landed.with_author(|author| Ok(author.is(&claim.holder))),
        }
    }
}
