//! Merges. What one side changed and the merge takes as it is has been judged already; the rest is judged here.

mod case;
mod contest;
mod expected;
mod facts;
mod fork;
mod item;
mod squashes;
mod standing;
mod state;
mod versions;

use std::collections::HashSet;

pub use facts::FactsMerge;

use self::contest::Contest;
use self::item::MergeJudge;
use self::versions::Versions;
use super::commit::Context;
use super::items::{ItemJudge, decorate};
use super::plan::MergePlan;
use super::reader::{BoardAt, Reader};
use crate::boards::{Cycles, Item, Links, Records, Version, View};
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::Oid;

/// The tree of the parent whose rules a merge is judged by: a binding one, else the one whose rules it carries on.
pub fn leading_parent(reader: &Reader<'_>, merge: &MergePlan, own: Oid) -> Result<Oid> {
    let rules = |tree: Oid| -> Result<_> {
        let files = |board: Result<BoardAt<'_>>| board?.config_entries();
        Ok((
            reader.objects.file(tree, crate::settings::SETTINGS_FILE)?,
            reader.boards(tree).map(files).collect::<Result<Vec<_>>>()?,
        ))
    };
    if let Some(binding) = (0..merge.parents.len()).find(|parent| merge.is_binding(*parent)) {
        return Ok(merge.parents[binding].tree);
    }
    let carried = rules(own)?;
    for parent in &merge.parents {
        if rules(parent.tree)? == carried {
            return Ok(parent.tree);
        }
    }
    Ok(merge.parents[0].tree)
}

impl<'a> Context<'a> {
    pub fn merged_board(&self, merge: &'a MergePlan, after: BoardAt<'a>, out: &mut Vec<Finding>) -> Result<()> {
        let board = |tree: Oid| self.reader.board(after.place, tree);
        let folder = |board: BoardAt<'_>| Some(board.tree).filter(|tree| *tree != board.emptied().tree);
        let contest = Contest::among(merge, &folder(after), &|tree| Ok(folder(board(tree)?)))?;
        if contest.is_taken_as_is(&folder(after)) {
            return Ok(());
        }
        let parents: Vec<BoardAt<'_>> = merge.parents.iter().map(|parent| board(parent.tree)).collect::<Result<_>>()?;
        let mut before = board(self.parent)?;
        for parent in &parents {
            if before.setup()?.is_none() {
                before = *parent;
            }
        }
        let Some(law) = self.law(before, after)? else { return Ok(()) };
        self.configuration_change(before, after, law.is_import, out)?;
        let versions = Versions::gather(merge, after)?;
        let contested = versions.contested(merge)?;
        if !self.can_judge(&law, after, !contested.is_empty(), out)? {
            return Ok(());
        }
        let items = ItemJudge::new(*self, &law, before, after);
        MergeJudge::new(&items, merge).judge(contested, out)?;
        merged_links(&items, &versions, merge, out)?;

        let changed = versions.own_paths(merge);
        let arriving = versions.paths_differing_from(self.parent);
        let binding = parents.iter().enumerate().filter(|(at, _)| merge.is_binding(*at));
        let binding: Vec<&dyn View> = binding.map(|(_, parent)| parent as &dyn View).collect();
        items.board.records(
            &Records { changed: &changed, arriving: &arriving, before: &binding, after: &after, standing: false },
            out,
        )
    }
}

/// Faults among items that no parent had. Each involves an item in which the merge differs from any one parent, so
/// it is enough to look at the parent that it differs least from.
fn merged_links(
    items: &ItemJudge<'_>,
    versions: &Versions<'_>,
    merge: &MergePlan,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let nearest = versions.nearest_parent(merge);
    let now = Some(items.context.scope.now);
    let parents: Vec<(BoardAt<'_>, Cycles)> = merge
        .parents
        .iter()
        .map(|parent| Ok((items.context.reader.board(items.after.place, parent.tree)?, Cycles::default())))
        .collect::<Result<_>>()?;
    for (theirs, merged) in versions.differing_from(nearest) {
        let (old, new) = (items.after.read_some(theirs)?, items.after.read_some(merged)?);
        let (before, after) = (old.as_ref().and_then(Version::readable), new.as_ref().and_then(Version::readable));
        let mut found = Vec::new();
        items
            .board
            .links(&Links { old: before, new: after, board: &items.after, now, cycles: &items.cycles }, &mut found)?;
        let Some(subject) = after.or(before).filter(|_| !found.is_empty()) else { continue };
        let mut known = Vec::new();
        for (parent, cycles) in &parents {
            let theirs: Option<std::sync::Arc<Item>> = parent.item(&subject.id)?;
            items
                .board
                .links(&Links { old: before, new: theirs.as_deref(), board: parent, now, cycles }, &mut known)?;
            items.board.links(&Links { old: None, new: theirs.as_deref(), board: parent, now, cycles }, &mut known)?;
        }
        let known: HashSet<_> = known.iter().map(|fault| (fault.rule, &fault.message)).collect();
        found.retain(|fault| !known.contains(&(fault.rule, &fault.message)));
        decorate(&mut found, old.as_ref(), new.as_ref());
        for fault in found {
            out.push(blame_newcomer(fault, versions, merge));
        }
    }
    Ok(())
}

/// Taking a change back mends a fault among items only if that change has not landed, so the remedy names such a file.
fn blame_newcomer(fault: Finding, versions: &Versions<'_>, merge: &MergePlan) -> Finding {
    let binding = (0..merge.parents.len()).find(|parent| merge.is_binding(*parent)).map(|parent| merge.parents[parent]);
    let is_new_to = |tree: Oid| {
        versions.differing_from(tree).any(|(_, merged)| merged.map(|file| &file.path) == fault.path.as_ref())
    };
    match binding.filter(|parent| fault.remedy == Remedy::Undo && is_new_to(parent.tree)) {
        Some(parent) => fault.remedy(Remedy::TakeFrom(parent.commit)),
        None if fault.remedy == Remedy::Rearrange => fault,
        None => fault.remedy(Remedy::Edit),
    }
}
