//! Removing work trees and branches whose story is closed and whose work is merged. Nothing else is ever removed.

use std::path::{Path, PathBuf};

use super::dossier::{Dossiers, Lock, SupervisedTree};
use super::trees;
use crate::act::claims::Memory;
use crate::act::{Landed, Options, Session, fetch_board};
use crate::base::error::{Error, Result};
use crate::base::words::slug;
use crate::boards::Stage;
use crate::git::{Oid, Repo, deadline_after};
use crate::model::journal::Journal;
use crate::query::board::OpenBoard;
use crate::query::cards::Listed;
use crate::query::work::{Code, is_salvage_of, salvage_prefix};
use crate::snapshot::BoardAt;

#[derive(Debug, Default)]
pub struct Cleaned {
    pub removed: Vec<Removed>,
    /// The work trees of closed stories that stay.
    pub kept: Vec<(PathBuf, Hold)>,
    pub remote_branches: Vec<String>,
}

#[derive(Debug)]
pub struct Removed {
    pub id: String,
    pub folder: PathBuf,
    pub branch: String,
}

/// Why a work tree stays.
#[derive(Debug)]
pub enum Hold {
    Unmerged,
    Uncommitted,
    InUse,
    Failed(Error),
}

/// `with_remote` deletes the remote's story and salvage branches too.
pub fn clean(session: &Session, board: Option<&str>, with_remote: bool, options: &Options) -> Result<Cleaned> {
    fetch_board(session, options.timeout)?;
    let look = |landed: &Landed<'_>| {
        let mut cleaned = Cleaned::default();
        for board in landed.boards(board)? {
            let cleaner = Cleaner::of(landed, board, options)?;
            for tree in cleaner.recorded_trees().into_iter().chain(cleaner.unrecorded_trees()?) {
                cleaner.see_to(&tree, &mut cleaned)?;
            }
            if !options.dry_run {
                cleaner.forget_closed_stories()?;
            }
            if with_remote {
                cleaned.remote_branches.extend(cleaner.delete_remote_branches()?);
            }
        }
        Ok(cleaned)
    };
    session.with_guard(|guard| Landed::with(guard, look))
}

/// The same for a fleet's own work trees, which are in `folder`.
pub fn sweep(landed: &Landed<'_>, board: BoardAt<'_>, folder: &Path) -> Result<Vec<Removed>> {
    let (cleaner, mut cleaned) = (Cleaner::of(landed, board, &Options::default())?, Cleaned::default());
    for tree in cleaner.recorded_trees().iter().filter(|tree| tree.folder.starts_with(folder)) {
        cleaner.see_to(tree, &mut cleaned)?;
    }
    cleaner.forget_closed_stories()?;
    Ok(cleaned.removed)
}

struct Cleaner<'a> {
    repo: &'a Repo,
    remote: Option<&'a str>,
    code: Code<'a>,
    board: OpenBoard<'a>,
    dossiers: Dossiers,
    options: Options,
}

impl<'a> Cleaner<'a> {
    fn of(landed: &Landed<'a>, board: BoardAt<'a>, options: &Options) -> Result<Self> {
        let (repo, board) = (landed.guard.repo, landed.open(board)?);
        let (code, dossiers) = (landed.code().within(options.timeout), Dossiers::of(repo, board.root()));
        Ok(Self { repo, remote: landed.branch.remote.as_deref(), code, board, dossiers, options: *options })
    }

    fn closed(&self, id: &str) -> Option<&Listed> {
        self.board.cards.get(id).filter(|story| !story.summary.card.stage.is_open() && !story.is_in_doubt)
    }

    fn recorded_trees(&self) -> Vec<SupervisedTree> {
        self.dossiers.all().into_iter().flat_map(|dossier| dossier.trees).collect()
    }

    /// Those of `claim --worktree`, which are still on the branch that was made for their claim.
    fn unrecorded_trees(&self) -> Result<Vec<SupervisedTree>> {
        let recorded = self.recorded_trees();
        let mut found = Vec::new();
        for repo in self.repo.work_trees()? {
            let Some((folder, branch)) = repo.work_dir().zip(repo.current_branch()?) else { continue };
            let Some(claim) = Memory::load(&repo).ok().and_then(|memory| memory.latest().cloned()) else { continue };
            let folder = repo.environment.here.join(folder);
            if folder.join(".git").is_file()
                && is_branch_of(&branch, &claim.line.item, claim.line.generation)
                && !recorded.iter().any(|tree| tree.branch == branch)
            {
                found.push(SupervisedTree::new(dunce::canonicalize(&folder).unwrap_or(folder), branch, claim));
            }
        }
        Ok(found)
    }

    fn see_to(&self, tree: &SupervisedTree, cleaned: &mut Cleaned) -> Result<()> {
        let id = &tree.claim.line.item;
        let Some(story) = self.closed(id) else { return Ok(()) };
        let hold = match self.dossiers.lock_story(id)? {
            Some(_lock) => self.remove(tree, story).unwrap_or_else(|error| Some(Hold::Failed(error))),
            None => Some(Hold::InUse),
        };
        let (folder, branch) = (tree.folder.clone(), tree.branch.clone());
        match hold {
            Some(hold) => cleaned.kept.push((folder, hold)),
            None => cleaned.removed.push(Removed { id: id.clone(), folder, branch }),
        }
        Ok(())
    }

    /// Gives what keeps it, if anything does.
    fn remove(&self, tree: &SupervisedTree, story: &Listed) -> Result<Option<Hold>> {
        // A later attempt went on from a salvaged one's work, and the salvage branch stays until that is merged itself.
        let is_delivered = story.summary.card.stage == Stage::Done && !story.is_unmerged;
        let is_safe = |commit: Oid| -> Result<bool> {
            let was_salvaged = tree.salvaged_commit == Some(commit.to_string());
            Ok(is_delivered && was_salvaged || self.code.has_merged(commit)?)
        };
        let name = format!("refs/heads/{}", tree.branch);
        let tip = self.repo.find_ref(&name)?;
        if !tip.map_or(Ok(true), is_safe)? {
            return Ok(Some(Hold::Unmerged));
        }
        let mut has_staged_changes = false;
        let mut tree_lock = None;
        if tree.exists() {
            let inside = Repo::open(&self.repo.environment.moved_to(&tree.folder))?;
            let has_gone_on = Memory::load(&inside)?.latest().is_some_and(|it| self.closed(&it.line.item).is_none());
            let is_here = dunce::canonicalize(&self.repo.environment.here).is_ok_and(|it| it.starts_with(&tree.folder));
            tree_lock = Lock::of_work_tree(&inside).ok();
            if has_gone_on || is_here || tree_lock.is_none() || inside.unfinished_operation()?.is_some() {
                return Ok(Some(Hold::InUse));
            }
            if !inside.find_ref("HEAD")?.filter(|head| Some(*head) != tip).map_or(Ok(true), is_safe)? {
                return Ok(Some(Hold::Unmerged));
            }
            let status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"];
            let changes = inside.git(status).args(["--ignore-submodules=none"]).run("look for uncommitted work")?;
            has_staged_changes = !changes.is_empty();
            let is_all_salvaged = is_delivered
                && changes.lines().all(|line| line.get(1..2) == Some(" "))
                && tree.salvaged_index == inside.index_tree().ok().map(|index| index.to_string());
            if has_staged_changes && !(is_all_salvaged && tree.salvaged_index.is_some()) {
                return Ok(Some(Hold::Uncommitted));
            }
        }
        if self.options.dry_run {
            return Ok(None);
        }
        // Windows removes no file that is open.
        drop(tree_lock);
        if tree.exists() || !tree.folder.exists() {
            trees::remove(self.repo, &tree.folder, has_staged_changes)?;
        }
        if tip.is_some() {
            trees::delete_branch(self.repo, &tree.branch)?;
        }
        self.dossiers.update(&story.summary.id, |dossier| dossier.trees.retain(|it| it.branch != tree.branch))?;
        Ok(None)
    }

    fn forget_closed_stories(&self) -> Result<()> {
        for dossier in self.dossiers.all().iter().filter(|it| it.trees.is_empty() && self.closed(&it.id).is_some()) {
            if let Some(_lock) = self.dossiers.lock_story(&dossier.id)? {
                self.dossiers.discard(&dossier.id);
            }
        }
        Ok(())
    }

    fn delete_remote_branches(&self) -> Result<Vec<String>> {
        let Some(remote) = self.remote else { return Ok(Vec::new()) };
        let finished = self.branches_of_closed_stories()?;
        self.code.fetch(finished.iter().map(|(_, tip)| *tip))?;
        let mut merged = Vec::new();
        for (branch, tip) in finished {
            if self.code.has_merged(tip)? {
                merged.push((branch, tip));
            }
        }
        if !self.options.dry_run {
            self.repo.delete_branches(remote, &merged, deadline_after(self.options.timeout))?;
        }
        Ok(merged.into_iter().map(|(branch, _)| branch).collect())
    }

    /// Those that are named after a closed story, or that one handed in. None of them may be an open story's too.
    fn branches_of_closed_stories(&self) -> Result<Vec<(String, Oid)>> {
        let shared = self.code.shared_branches()?;
        let mut finished = Vec::new();
        let mut in_use = Vec::new();
        for story in self.board.cards.iter().filter(|story| story.summary.generation > 0) {
            let (id, generation) = (&story.summary.id, story.summary.generation);
            let Ok(item) = self.board.at.read(&story.file)?.item else { continue };
            let journal = Journal::of(&item);
            let salvage = salvage_prefix(id);
            let is_its = |(branch, tip): &&(String, Oid)| {
                is_branch_of(branch, id, generation)
                    || is_salvage_of(branch, &salvage)
                    || journal.hand_ins().any(|it| it.branch == *branch && it.commit == *tip && names(branch, id))
            };
            let group = if self.closed(id).is_some() { &mut finished } else { &mut in_use };
            group.extend(shared.iter().filter(is_its));
        }
        Ok(shared.iter().filter(|it| finished.contains(it) && !in_use.contains(it)).cloned().collect())
    }
}

/// A branch that does not name its story may be one that lives on, such as `develop`.
fn names(branch: &str, id: &str) -> bool {
    slug(branch).to_lowercase().contains(&slug(id).to_lowercase())
}

/// Whether a supervisor or `claim --worktree` would give that name to a claim on `id`, up to `generation`.
fn is_branch_of(branch: &str, id: &str, generation: u64) -> bool {
    let Some(rest) = branch.strip_prefix(&slug(id).to_lowercase()) else { return false };
    let (claim, twin) = rest.split_once('.').unwrap_or((rest, "2"));
    let is_of_a_claim = |number: &str| number.parse().is_ok_and(|number| (2..=generation).contains(&number));
    twin.parse::<u32>().is_ok() && (claim.is_empty() || claim.strip_prefix('-').is_some_and(is_of_a_claim))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_a_claim_gets_are_a_storys() {
        for branch in ["wb-001", "wb-001.2", "wb-001-3", "wb-001-2.4"] {
            assert!(is_branch_of(branch, "WB-001", 3), "{branch}");
        }
        for branch in ["wb-0012", "wb-001-4", "wb-001-fix", "wb-001.old", "my/wb-001", "wb-002"] {
            assert!(!is_branch_of(branch, "WB-001", 3), "{branch}");
        }
    }
}
