//! A commit can land while its change does not, because the merge that brought it in dropped the change. Such a commit
//! binds nobody.
//!
//! ```text
//! o---L---M1    main: L releases a story. M1 brings in R, and keeps the story of L
//!  \   \ /
//!   R---+       R sends the story to review
//!    \   \
//!     Y---M2    a branch stacked on R. M2 drops the review too, though R is now on main
//! ```

use super::item_versions::ItemVersions;
use crate::base::error::Result;
use crate::boards::{Board, Group, Version, View};
use crate::document::Node;
use crate::git::Oid;
use crate::judge::commit::Context;
use crate::judge::commit::item::ItemJudge;
use crate::judge::plan::MergePlan;
use crate::model::finding::Finding;
use crate::model::item::{Item, LogEntry};
use crate::snapshot::{BoardAt, ItemHistory};

/// Stops each side from binding if the board branch has itself dropped what that side brings of it. True if any did.
pub fn unbind_abandoned(items: &ItemJudge<'_>, merge: &MergePlan, versions: &mut ItemVersions) -> Result<bool> {
    // A merge that contains the board branch's tip is bound by that tip.
    let Some((forks, tip)) = items.context.job.forks.as_deref().zip(items.context.scope.landed) else {
        return Ok(false);
    };
    let item_in = |tree: Oid, id: &str| items.context.reader.board(items.after.id, tree)?.item(id);
    let merged = versions.merged.as_ref().and_then(Version::readable);
    let forked = if let [forked] = &versions.fork.values[..] { forked.as_deref() } else { None };
    let (bases, mut any) = (merge.common_base().all_trees(), false);
    for side in versions.sides.iter_mut().filter(|side| side.binding) {
        let Some(id) = side.value.as_ref().and_then(Version::readable).map(|item| &item.id) else { continue };
        let (history, current) = (ItemHistory::of(items.after, id), item_in(tip.tree, id)?);
        // The board branch may have made the same change by itself. That is safe if the push ends with its version.
        let at_head = item_in(items.context.reader.objects.commit(items.context.plan.head)?.tree, id)?;
        let current =
            current.filter(|tip| at_head.is_none_or(|head| (&head.path, &head.text) != (&tip.path, &tip.text)));
        let mut is_abandoned = true;
        for part in merge.landed_parts.get(side.parent).map_or(forks, Vec::as_slice) {
            let is_kept = match item_in(*part, id)?.zip(current.as_ref()) {
                Some((landed, current)) => survives(items.board, &landed, current, merged, forked),
                None => false,
            };
            is_abandoned = is_abandoned && !is_kept && !history.builds_on(tip.commit, *part, &bases)?;
        }
        side.binding = !is_abandoned;
        any |= is_abandoned;
    }
    Ok(any)
}

/// Whether `finding` is about a file beside the items that the merge takes whole from one of several `binding` parents,
/// and that the push leaves as the board branch has it. That branch has then chosen between those parents itself.
pub fn is_on_settled_record(items: &ItemJudge<'_>, binding: &[BoardAt<'_>], finding: &Finding) -> Result<bool> {
    let Context { reader, job, scope, plan, .. } = items.context;
    let (Some(path), Some(tip), Some(_), [_, _, ..]) = (&finding.path, scope.landed, &job.forks, binding) else {
        return Ok(false);
    };
    let file = |board: &BoardAt<'_>| reader.objects.file(board.tree, path);
    let file_in = |tree: Oid| file(&reader.board(items.after.id, tree)?);
    Ok(binding.iter().map(file).collect::<Result<Vec<_>>>()?.contains(&file(&items.after)?)
        && file_in(reader.objects.commit(plan.head)?.tree)? == file_in(tip.tree)?)
}

/// True if the board branch's `current` version has something of `landed` that the merge takes away, as after a
/// cherry-pick of it. `fork` is missing for a new item, and where the merge bases disagree.
fn survives(board: &dyn Board, landed: &Item, current: &Item, merged: Option<&Item>, fork: Option<&Item>) -> bool {
    let Some(merged) = merged else { return board.identity(landed) == board.identity(current) };
    // A part that both sides changed is safe: the merge with the tip will find that its bases disagree.
    let undoes = |same: &dyn Fn(&Item, &Item) -> bool| {
        same(landed, current) && !same(landed, merged) && fork.is_none_or(|fork| same(merged, fork))
    };
    let versions = || [landed, merged].into_iter();
    let mut keys =
        versions().flat_map(|item| item.fields.iter()).filter(|(key, _)| board.group(key) != Group::Bookkeeping);
    let mut titles = versions().flat_map(|item| &item.prose).map(|prose| &prose.title);
    let text = |item: &Item, title: &str| item.section(title).map(|prose| prose.text.clone());
    let loses_entry = landed.logs.iter().any(|log| {
        let lost = LogEntry::surplus(&log.entries, merged.log(&log.name));
        current.log(&log.name).iter().any(|entry| lost.iter().any(|lost| lost.text == entry.text))
    });
    loses_entry
        || undoes(&|a, b| a.path == b.path)
        || keys.any(|(key, _)| undoes(&|a, b| Node::same(a.fields.get(key), b.fields.get(key))))
        || titles.any(|title| undoes(&|a, b| text(a, title) == text(b, title)))
}
