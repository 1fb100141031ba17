//! Merges of a branch whose earlier steps have landed as a copy. The branch goes on from them; it is not their rival.

use std::sync::Arc;

use super::case::Case;
use super::contest::Side;
use super::versions::Contested;
use crate::boards::{Item, State};
use crate::engine::items::ItemJudge;
use crate::engine::lineage::Lineage;
use crate::engine::plan::MergePlan;
use crate::error::Result;

pub struct Squashes<'a> {
    pub items: &'a ItemJudge<'a>,
    pub merge: &'a MergePlan,
}

impl Squashes<'_> {
    /// What is left to judge of an item, if anything.
    pub fn case_of(&self, mut item: Contested) -> Result<Option<Case>> {
        let mut case = Case::read(self.items.after, &item)?;
        if self.is_base_sound(&case)? {
            item.contest.fork.trust_base();
            case = Case::read(self.items.after, &item)?;
        }
        let is_settled = item.contest.is_taken_as_is(&item.merged) || self.carries_on(&item, &case)?;
        Ok((!is_settled).then_some(case))
    }

    /// The state of one side, if the other had it on its way to the state that the merge takes.
    pub fn overtaken_state(&self, sides: &[Side<Arc<Item>>], merged: &Item) -> Result<Option<State>> {
        let (board, [a, b]) = (self.items.board, sides) else { return Ok(None) };
        let is_taken = |side: &Side<Arc<Item>>| board.state(&side.value) == board.state(merged);
        let Some((ahead, behind)) = [(a, b), (b, a)].into_iter().find(|(a, b)| is_taken(a) && !is_taken(b)) else {
            return Ok(None);
        };
        let (parents, forks) = (&self.merge.parents, self.merge.base(a.parent, b.parent).all_trees());
        let (end, earlier) = (parents[ahead.parent].commit, parents[behind.parent]);
        Ok(self
            .lineage(merged, behind.binding)
            .had_state(board, end, earlier, &forks)?
            .then(|| board.state(&behind.value)))
    }

    /// Whether a base that has not landed is the item's true fork: the binding side has its state, and the other side
    /// went on from it and dropped nothing.
    fn is_base_sound(&self, case: &Case) -> Result<bool> {
        let (board, sides) = (self.items.board, case.readable());
        let ([a, b], [Some(forked)]) = (&sides[..], &case.fork.values[..]) else { return Ok(false) };
        let (base, (binding, free)) = (self.merge.base(a.parent, b.parent), if a.binding { (a, b) } else { (b, a) });
        let Some((landed, commit)) = base.landed.as_ref().zip(base.commits.first()) else { return Ok(false) };
        let essence = |item: &Item| (board.state(item), board.identity(item));
        Ok(!free.binding
            && essence(&binding.value) == essence(forked)
            && self.lineage(forked, true).comes_from(
                self.merge.parents[free.parent].commit,
                *commit,
                &landed.base.commits,
            )?)
    }

    /// Whether the merge takes the file of a side that had the other side's on its way.
    fn carries_on(&self, Contested { merged, contest }: &Contested, case: &Case) -> Result<bool> {
        let [a, b] = &contest.sides[..] else { return Ok(false) };
        let taken = [(a, b), (b, a)].into_iter().find(|(taken, _)| taken.value == *merged);
        let Some(((taken, other), item)) = taken.zip(case.readable().pop()) else { return Ok(false) };
        let (parents, forks) = (&self.merge.parents, self.merge.base(a.parent, b.parent).all_trees());
        self.lineage(&item.value, other.binding).had_file(parents[taken.parent].commit, parents[other.parent], &forks)
    }

    /// A side that does not bind may be dropped anyway, so the board branch's long history is not searched for it.
    fn lineage<'s>(&'s self, item: &'s Item, overtakes_binding: bool) -> Lineage<'s> {
        let lineage = Lineage::of(self.items.after, &item.id);
        if overtakes_binding { lineage } else { lineage.briefly() }
    }
}
