//! The items that a merge does not simply take from the side that changed them.

use std::sync::Arc;

use super::abandoned::unbind_abandoned;
use super::combine::check_combined;
use super::content::check_content;
use super::files::DivergentItem;
use super::item_versions::ItemVersions;
use super::own_edit::check_own_edit;
use super::squashes::Squashes;
use super::three_way::Side;
use super::undoing::{check_undoing, dropped};
use crate::base::error::Result;
use crate::boards::Version;
use crate::judge::commit::item::{ItemJudge, decorate};
use crate::judge::plan::MergePlan;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub struct MergeJudge<'a> {
    items: &'a ItemJudge<'a>,
    merge: &'a MergePlan,
    /// Items that one side added under an id which the other side used too. The merge may have renumbered them.
    displaced: Vec<Arc<Item>>,
}

impl<'a> MergeJudge<'a> {
    pub fn new(items: &'a ItemJudge<'a>, merge: &'a MergePlan) -> Self {
        Self { items, merge, displaced: Vec::new() }
    }

    pub fn judge(mut self, mut divergent: Vec<DivergentItem>, out: &mut Vec<Finding>) -> Result<()> {
        // Items that no parent has come last, because each may be a displaced item under a new id.
        divergent.sort_by_key(|item| item.three_way.sides.iter().all(|side| side.value.is_none()));
        for item in divergent {
            let Some(mut versions) = self.squashes().versions_to_judge(item)? else { continue };
            self.make_room(&mut versions);
            let (start, displaced) = (out.len(), self.displaced.clone());
            self.versions(&versions, out)?;
            if out[start..].iter().any(Finding::refuses) && unbind_abandoned(self.items, self.merge, &mut versions)? {
                out.truncate(start);
                self.displaced = displaced;
                self.versions(&versions, out)?;
            }
            let leader = versions.sole_change().or_else(|| versions.leader());
            decorate(&mut out[start..], leader.and_then(|side| side.value.as_ref()), versions.merged.as_ref());
            for finding in out[start..].iter_mut().filter(|finding| finding.remedy == Remedy::Undo) {
                finding.remedy =
                    leader.map_or(Remedy::Edit, |side| Remedy::TakeFrom(self.merge.parents[side.parent].commit));
            }
        }
        out.extend(self.displaced.iter().map(|item| dropped(item, &[format!("its own {}", item.id)])));
        Ok(())
    }

    fn squashes(&self) -> Squashes<'a> {
        Squashes { items: self.items, merge: self.merge }
    }

    /// Handles renumbering in a chain: if a displaced T-5 becomes T-6, the T-6 of the same side is displaced in turn.
    fn make_room(&mut self, versions: &mut ItemVersions) {
        let board = self.items.board;
        let Some(merged) = versions.merged.as_ref().and_then(Version::readable) else { return };
        let (sides, is_merged) = (versions.readable(), |item: &Item| board.identity(item) == board.identity(merged));
        if let [side] = &sides[..]
            && versions.is_new
            && !side.binding
            && versions.versions().len() == 1
            && !is_merged(&side.value)
            && self.displaced.iter().any(|item| is_merged(item))
        {
            self.displaced.push(Arc::clone(&side.value));
            versions.sides.iter_mut().for_each(|side| side.value = None);
            versions.changed.clear();
        }
    }

    fn versions(&mut self, versions: &ItemVersions, out: &mut Vec<Finding>) -> Result<()> {
        let mut olds = versions.versions();
        // The first is the one whose schema version counts.
        olds.splice(0..0, versions.leader().and_then(|side| side.value.as_ref()));
        let renumbered = self.take_renumbered(versions);
        olds.extend(&renumbered);
        if !check_content(self.items, versions, &olds, out) || self.items.config.is_import {
            return Ok(());
        }
        let (sides, merged) = (versions.readable(), versions.merged.as_ref().and_then(Version::readable));
        let Some(merged) = merged else { return self.removed(versions, &sides, out) };
        if versions.binding_change().is_some_and(|side| side.value.is_none()) {
            return check_undoing(self.items, None, Some(merged), &["the removal".into()], out);
        }
        match sides.len() {
            // An unreadable file may be replaced by any valid one.
            0 if !versions.versions().is_empty() => Ok(()),
            0 => check_own_edit(self.items, renumbered.as_ref().and_then(Version::readable), None, merged, out),
            2.. if versions.is_new => self.added_twice(&sides, merged, out),
            _ => check_combined(self.items, self.merge, versions, sides, merged, out),
        }
    }

    /// If an item that no parent has is a displaced one under a new id, gives that one, renamed to match.
    fn take_renumbered(&mut self, versions: &ItemVersions) -> Option<Version> {
        let board = self.items.board;
        let merged = versions.merged.as_ref().and_then(Version::readable).filter(|_| versions.versions().is_empty())?;
        let at = self.displaced.iter().position(|item| board.identity(item) == board.identity(merged))?;
        let mut item = Arc::unwrap_or_clone(self.displaced.remove(at));
        item.fields.copy_from(&merged.fields, "id");
        let renamed = item.path.rsplit_once(&item.id).map(|(start, end)| [start, &merged.id, end].concat());
        let item = Item { id: merged.id.clone(), path: renamed.unwrap_or_else(|| merged.path.clone()), ..item };
        Some(Version { path: item.path.clone(), item: Ok(Arc::new(item)) })
    }

    fn removed(&mut self, versions: &ItemVersions, sides: &[Side<Arc<Item>>], out: &mut Vec<Finding>) -> Result<()> {
        if let Some(theirs) = versions.binding_change().and_then(|side| side.value.as_ref()) {
            return match theirs.readable() {
                Some(item) => check_undoing(self.items, Some(item), None, &["the item".into()], out),
                None => {
                    out.extend(self.items.unreadable_deleted(theirs));
                    Ok(())
                }
            };
        }
        match (sides.first(), versions.versions().first()) {
            (Some(side), _) if versions.is_new => self.displaced.push(Arc::clone(&side.value)),
            (Some(side), _) if versions.versions().len() < versions.sides.len() => {
                out.push(dropped(&side.value, &["the item".into()]))
            }
            (Some(side), _) => self.items.step(Some(&side.value), None, out)?,
            (None, unreadable) => out.extend(
                unreadable.filter(|_| !versions.is_new).and_then(|version| self.items.unreadable_deleted(version)),
            ),
        }
        Ok(())
    }

    /// Both sides issued this id. The merge's version is an edit of the one that landed.
    fn added_twice(&mut self, sides: &[Side<Arc<Item>>], merged: &Item, out: &mut Vec<Finding>) -> Result<()> {
        let board = self.items.board;
        let any_binds = sides.iter().any(|side| side.binding);
        let is_same = |side: &&Side<Arc<Item>>| board.identity(&side.value) == board.identity(merged);
        let mut verdicts = Vec::new();
        for side in sides.iter().filter(|side| side.binding || !any_binds).filter(is_same) {
            let mut found = Vec::new();
            check_own_edit(self.items, Some(&side.value), None, merged, &mut found)?;
            verdicts.push(found);
        }
        match verdicts.into_iter().min_by_key(|found| found.iter().filter(|fault| fault.refuses()).count()) {
            Some(found) => {
                out.extend(found);
                self.displaced.extend(sides.iter().filter(|side| !is_same(side)).map(|side| Arc::clone(&side.value)));
            }
            None => {
                let message =
                    format!("both sides added {}, and the merge does not keep the one that landed first", merged.id);
                let help = "keep that one, and give the newcomer the next free id, in this merge.";
                out.push(merged.at("title", Rule::DuplicateId, message, help).remedy(Remedy::Rearrange));
            }
        }
        Ok(())
    }
}
