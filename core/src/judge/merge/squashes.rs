//! Merges of a branch whose earlier steps have landed as a copy. Both sides seem to have changed the item, but the
//! branch only goes on from what landed, so they are no rivals.
//!
//! ```text
//! o---S-----M    main: S is a squash of A
//!  \       /
//!   A-----B      B takes the item a step further
//! ```

use std::sync::Arc;

use super::files::DivergentItem;
use super::item_versions::ItemVersions;
use super::three_way::Side;
use crate::base::error::Result;
use crate::judge::commit::item::ItemJudge;
use crate::judge::plan::MergePlan;
use crate::model::item::{Item, State};
use crate::snapshot::ItemHistory;

pub struct Squashes<'a> {
    pub items: &'a ItemJudge<'a>,
    pub merge: &'a MergePlan,
}

impl Squashes<'_> {
    /// What is left to judge of an item, if anything.
    pub fn versions_to_judge(&self, mut item: DivergentItem) -> Result<Option<ItemVersions>> {
        let mut versions = ItemVersions::read(self.items.after, &item)?;
        if self.is_base_sound(&versions)? {
            item.three_way.fork.trust_base();
            versions = ItemVersions::read(self.items.after, &item)?;
        }
        let is_settled = item.three_way.is_taken_as_is(&item.merged) || self.carries_on(&item, &versions)?;
        Ok((!is_settled).then_some(versions))
    }

    /// If one side passed through the other side's state on its way to the merged one, gives that earlier state.
    pub fn overtaken_state(&self, sides: &[Side<Arc<Item>>], merged: &Item) -> Result<Option<State>> {
        let (board, [a, b]) = (self.items.board, sides) else { return Ok(None) };
        let is_taken = |side: &Side<Arc<Item>>| board.state(&side.value) == board.state(merged);
        let Some((ahead, behind)) = [(a, b), (b, a)].into_iter().find(|(a, b)| is_taken(a) && !is_taken(b)) else {
            return Ok(None);
        };
        let (parents, forks) = (&self.merge.parents, self.merge.base(a.parent, b.parent).all_trees());
        let (end, earlier) = (parents[ahead.parent].commit, parents[behind.parent]);
        Ok(self
            .history(merged, behind.binding)
            .had_state(board, end, earlier, &forks)?
            .then(|| board.state(&behind.value)))
    }

    /// True if a merge base that has not landed can be trusted for this item: the binding side has the same state as
    /// the base, and the other side got its version from the base without dropping anything.
    fn is_base_sound(&self, versions: &ItemVersions) -> Result<bool> {
        let (board, sides) = (self.items.board, versions.readable());
        let ([a, b], [Some(forked)]) = (&sides[..], &versions.fork.values[..]) else { return Ok(false) };
        let (base, (binding, free)) = (self.merge.base(a.parent, b.parent), if a.binding { (a, b) } else { (b, a) });
        let Some((landed, commit)) = base.landed.as_ref().zip(base.commits.first()) else { return Ok(false) };
        let essence = |item: &Item| (board.state(item), board.identity(item));
        Ok(!free.binding
            && essence(&binding.value) == essence(forked)
            && self.history(forked, true).comes_from(
                self.merge.parents[free.parent].commit,
                *commit,
                &landed.base.commits,
            )?)
    }

    /// True if the merge takes one side's file, and that side earlier had the very file that the other side has.
    fn carries_on(&self, DivergentItem { merged, three_way }: &DivergentItem, versions: &ItemVersions) -> Result<bool> {
        let [a, b] = &three_way.sides[..] else { return Ok(false) };
        let taken = [(a, b), (b, a)].into_iter().find(|(taken, _)| taken.value == *merged);
        let Some(((taken, other), item)) = taken.zip(versions.readable().pop()) else { return Ok(false) };
        let (parents, forks) = (&self.merge.parents, self.merge.base(a.parent, b.parent).all_trees());
        self.history(&item.value, other.binding).had_file(parents[taken.parent].commit, parents[other.parent], &forks)
    }

    /// If the overtaken side does not bind, only a warning depends on the answer, so the search is short.
    fn history<'s>(&'s self, item: &'s Item, overtakes_binding: bool) -> ItemHistory<'s> {
        let history = ItemHistory::of(self.items.after, &item.id);
        if overtakes_binding { history } else { history.briefly() }
    }
}
