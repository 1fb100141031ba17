//! Merges. A change that one side made and the merge takes as it is has been judged already. The rest is judged here. A
//! parent is *binding* if it brings commits of the board branch that the other parent lacks, and nothing of a binding
//! parent may be undone.
//!
//! ```text
//! o---L        main
//!  \   \
//!   A---M      a pull: L binds, though it is the second parent. A does not
//! ```

mod abandoned;
mod checklists;
mod combine;
mod content;
mod expected;
mod files;
mod fork;
mod half_steps;
mod item;
mod item_versions;
mod links;
mod lost_claims;
mod own_edit;
mod policy;
mod rivals;
mod squashes;
mod state;
mod three_way;
mod undoing;

pub use policy::PolicyMerge;
pub use rivals::lost_to_rivals;

use self::abandoned::is_on_settled_record;
use self::files::MergedFiles;
use self::item::MergeJudge;
use self::links::merged_links;
use self::three_way::ThreeWay;
use super::commit::Context;
use super::commit::item::ItemJudge;
use super::commit::policy::check_configuration;
use super::plan::MergePlan;
use crate::base::error::Result;
use crate::boards::{Records, View};
use crate::git::Oid;
use crate::judge::commit::board::{can_judge, effective_config};
use crate::model::finding::Finding;
use crate::snapshot::{BoardAt, Reader};

/// The tree of the parent whose settings and configuration a merge is judged by: a binding one, else the one whose
/// settings and configuration the merge keeps, else the first.
pub fn leading_parent(reader: &Reader<'_>, merge: &MergePlan, own: Oid) -> Result<Oid> {
    let rules = |tree: Oid| -> Result<_> {
        let files = |board: Result<BoardAt<'_>>| board?.config_entries();
        Ok((
            reader.objects.file(tree, crate::model::SETTINGS_FILE)?,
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

pub fn check_merged_board<'a>(
    context: &Context<'a>,
    merge: &'a MergePlan,
    after: BoardAt<'a>,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let board = |tree: Oid| context.reader.board(after.id, tree);
    let three_way = ThreeWay::among(merge, &after.contents(), &|tree| Ok(board(tree)?.contents()))?;
    if three_way.is_taken_as_is(&after.contents()) {
        return Ok(());
    }
    let parents: Vec<BoardAt<'_>> = merge.parents.iter().map(|parent| board(parent.tree)).collect::<Result<_>>()?;
    let mut before = board(context.parent)?;
    for parent in &parents {
        if before.config()?.is_none() {
            before = *parent;
        }
    }
    let Some(config) = effective_config(context, before, after)? else { return Ok(()) };
    check_configuration(context, before, after, config.is_import, out)?;
    let files = MergedFiles::gather(merge, after)?;
    let divergent = files.divergent(merge)?;
    if !can_judge(&config, after, !divergent.is_empty(), out)? {
        return Ok(());
    }
    let items = ItemJudge::new(*context, &config, before, after);
    MergeJudge::new(&items, merge).judge(divergent, out)?;
    merged_links(&items, &files, merge, out)?;

    let changed = files.own_paths(merge);
    let arriving = files.paths_differing_from(context.parent);
    let binding = parents.iter().enumerate().filter(|(at, _)| merge.is_binding(*at));
    let binding: Vec<BoardAt<'_>> = binding.map(|(_, parent)| *parent).collect();
    let (before, mut findings) = (binding.iter().map(|parent| parent as &dyn View).collect::<Vec<_>>(), Vec::new());
    items.board.records(
        &Records { changed: &changed, arriving: &arriving, before: &before, after: &after, is_full_check: false },
        &mut findings,
    )?;
    for finding in findings {
        if !is_on_settled_record(&items, &binding, &finding)? {
            out.push(finding);
        }
    }
    Ok(())
}
