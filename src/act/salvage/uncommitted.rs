//! Sorts what a checkout has not committed: what is published, what leaves the checkout, and what is left alone.

use std::collections::BTreeSet;

use super::claim::{OldClaim, Ownership, Tenure};
use crate::act::claims::Memory;
use crate::base::error::Result;
use crate::git::{GitIndex, LocalChange, LocalKind, Oid, PathContent, Repo, Stash, WorkPath};

/// A larger file is more likely a build product or a data set than work.
const LARGEST_UNCOMMITTED_FILE: u64 = 1 << 20;

#[derive(Default)]
pub struct Uncommitted {
    /// What was staged under the claim.
    pub staged: Vec<PathContent>,
    /// The unstaged edits and untracked files of the claim.
    pub edited: BTreeSet<WorkPath>,
    /// Those of them that may be published on request.
    pub drafts: Vec<WorkPath>,
    /// All that leaves the checkout.
    pub leaving: BTreeSet<WorkPath>,
    /// Some of that lies outside the board.
    pub has_work: bool,
    /// What is left alone because it is older than the claim.
    pub older: BTreeSet<WorkPath>,
    /// What is left alone because it is untracked, and is hidden, large or a repository.
    pub unlike_work: BTreeSet<WorkPath>,
    /// Edits to tracked files that are the next claim's.
    pub of_other_work: BTreeSet<WorkPath>,
}

impl Uncommitted {
    /// `head` is HEAD's tree.
    pub fn sort(claim: &OldClaim<'_>, head: Oid, is_merging: bool) -> Result<Self> {
        let repo = claim.landed.guard.repo;
        let index = GitIndex::of(repo)?;
        let mut sorted = Self::default();
        for LocalChange { path, kind, size, made } in repo.local_changes()? {
            let is_tracked = matches!(kind, LocalKind::Staged | LocalKind::Unstaged);
            if claim.tenure != Tenure::InHand {
                if is_tracked {
                    sorted.of_other_work.insert(path);
                }
                continue;
            }
            let staged = index.entry(&path)?;
            let share = claim.share(&path, [repo.objects.entry_at(head, &path)?, staged])?;
            let is_of_merge = is_merging && kind == LocalKind::Staged;
            let may_be_work = !path.is_hidden() && size <= LARGEST_UNCOMMITTED_FILE;
            if !is_of_merge && matches!(share, Ownership::Board | Ownership::Page) {
                continue;
            }
            if !is_of_merge && claim.start.is_after(made) {
                sorted.older.insert(path);
                continue;
            }
            if kind == LocalKind::Repository || kind == LocalKind::Untracked && !may_be_work {
                sorted.unlike_work.insert(path);
                continue;
            }
            if kind == LocalKind::Staged {
                sorted.staged.push((path.clone(), staged));
            } else {
                sorted.edited.insert(path.clone());
                if may_be_work {
                    sorted.drafts.push(path.clone());
                }
            }
            sorted.has_work |= share == Ownership::Work;
            sorted.leaving.insert(path);
        }
        // A newer edit to a file would take along what was staged of it before the claim.
        sorted.drafts.retain(|path| !sorted.older.contains(path));
        Ok(sorted)
    }
}

/// The stashes that were made under the claim, on a branch that this work tree has had checked out. All work trees
/// share one list of stashes, and nothing else says whose they are.
pub fn stashes(claim: &OldClaim<'_>) -> Result<Vec<Stash>> {
    let repo = claim.landed.guard.repo;
    let mut stashes = if claim.tenure == Tenure::InHand { repo.stashes()? } else { Vec::new() };
    stashes.retain(|stash| !claim.start.is_after(Some(repo.when_stashed(stash))));
    if stashes.is_empty() {
        return Ok(stashes);
    }
    let current = repo.branch_in_hand()?;
    let visits = repo.moves_of("HEAD");
    let memory = Memory::load(repo)?;
    let checked_out = repo.work_trees()?.iter().map(Repo::branch_in_hand).collect::<Result<Vec<_>>>()?;
    let was_left = |branch: &str| {
        visits.iter().any(|visit| visit.reason.starts_with(&format!("checkout: moving from {branch} to ")))
            && !checked_out.iter().any(|other| other.as_deref() == Some(branch))
            && memory.of_branch(branch).is_none_or(|kept| kept.line.item == claim.item.id)
    };
    stashes.retain(|stash| stash.branch() == current.as_deref() || stash.branch().is_some_and(was_left));
    Ok(stashes)
}
