//! An id that two files share for a few commits, until one of them is renumbered.
//!
//! ```text
//! o---L---A---R      L landed task 2. A, rebased onto it, adds another task 2. R gives one of them a new id
//! ```
//!
//! Tools mend a clash in a commit of its own, so A is not refused if the push also has R. But removing one of two
//! files with an id is never judged as a deletion. So the file that was there first must stay, or be free to go.

use std::collections::HashMap;

use super::item::ItemJudge;
use crate::base::error::Result;
use crate::boards::{Step, Version, View};
use crate::git::{Ancestor, Ancestors, Oid};
use crate::model::finding::Finding;
use crate::model::item::Item;

/// How far back from the pushed tip the clashing commit is looked for.
const COMMITS_SEARCHED: usize = 2000;

/// Whether a later commit of the same push gives one of the files with the id of `newcomer` a new id.
pub fn is_mended_later(items: &ItemJudge<'_>, newcomer: &Item) -> Result<bool> {
    // Where the path gives the id, a second file is a claim that lost a race.
    if items.after.format().key_in_path(&newcomer.path).is_some() {
        return Ok(false);
    }
    let (reader, firsts) = (items.context.reader, items.before.find(&newcomer.id)?);
    let (mut have_stayed, mut before) = (true, items.after);
    for commit in commits_after(items)? {
        let board = reader.board(items.after.id, reader.objects.commit(commit)?.tree)?;
        let files = board.find(&newcomer.id)?;
        have_stayed &= firsts.iter().all(|first| files.iter().any(|file| file.path == first.path));
        if files.len() < 2 {
            let has_new_id = before.changes_to(&board)?.items.values().any(|files| files.old.is_empty());
            return Ok(has_new_id && (have_stayed || may_go(items, &firsts)?));
        }
        before = board;
    }
    Ok(false)
}

/// The commits on a shortest way from the one being judged to the tip, oldest first.
fn commits_after(items: &ItemJudge<'_>) -> Result<Vec<Oid>> {
    let (objects, own) = (items.context.reader.objects, items.context.commit.id);
    let mut walk = Ancestors::of(objects, items.context.plan.head)?.at_most(COMMITS_SEARCHED);
    let mut child_of = HashMap::new();
    while let Some(Ancestor { commit, parents }) = walk.advance()?.filter(|at| at.commit.id != own) {
        for parent in &parents {
            child_of.entry(parent.id).or_insert(commit.id);
        }
        walk.follow(parents);
    }
    Ok(std::iter::successors(child_of.get(&own), |commit| child_of.get(*commit)).copied().collect())
}

fn may_go(items: &ItemJudge<'_>, firsts: &[Version]) -> Result<bool> {
    let (mut faults, context, after) = (Vec::new(), &items.context, items.after.emptied());
    for old in firsts.iter().map(Version::readable) {
        let deletion = Step {
            old,
            new: None,
            roster: items.context.roster,
            actor: &context.actor,
            now: context.scope.now,
            arrived: context.arrived(),
            after: &after,
            landed: None,
            bypassed_branch: None,
            other_paths: &|_| Ok(Vec::new()),
            is_claimed_by_another_author: &|| Ok(false),
        };
        items.board.step(&deletion, &mut faults)?;
    }
    Ok(!faults.iter().any(Finding::refuses))
}
