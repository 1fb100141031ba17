//! Faults among the items of a merged board, such as a cycle that neither side had alone.

use std::collections::HashSet;

use super::files::MergedFiles;
use crate::base::error::Result;
use crate::boards::{Cycles, Links, Version, View};
use crate::git::Oid;
use crate::judge::commit::item::{ItemJudge, decorate};
use crate::judge::plan::MergePlan;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::snapshot::BoardAt;

/// Faults among items that no parent had. Each involves an item in which the merge differs from any one parent, so
/// it is enough to look at the parent that it differs least from.
pub fn merged_links(
    items: &ItemJudge<'_>,
    files: &MergedFiles<'_>,
    merge: &MergePlan,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let nearest = files.nearest_parent(merge);
    let now = Some(items.context.scope.now);
    let parents: Vec<(BoardAt<'_>, Cycles)> = merge
        .parents
        .iter()
        .map(|parent| Ok((items.context.reader.board(items.after.id, parent.tree)?, Cycles::default())))
        .collect::<Result<_>>()?;
    for (theirs, merged) in files.differing_from(nearest) {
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
            out.push(blame_newcomer(fault, files, merge));
        }
    }
    Ok(())
}

/// Picks the remedy. Taking a file back helps only if its change has not landed; otherwise it must be edited.
fn blame_newcomer(fault: Finding, files: &MergedFiles<'_>, merge: &MergePlan) -> Finding {
    let binding = (0..merge.parents.len()).find(|parent| merge.is_binding(*parent)).map(|parent| merge.parents[parent]);
    let is_new_to =
        |tree: Oid| files.differing_from(tree).any(|(_, merged)| merged.map(|file| &file.path) == fault.path.as_ref());
    match binding.filter(|parent| fault.remedy == Remedy::Undo && is_new_to(parent.tree)) {
        Some(parent) => fault.remedy(Remedy::TakeFrom(parent.commit)),
        None if fault.remedy == Remedy::Rearrange => fault,
        None => fault.remedy(Remedy::Edit),
    }
}
