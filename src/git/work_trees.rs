//! The work trees of a clone: what each is in the middle of, and moving one to another commit.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

use super::{Oid, Repo, parse_id};
use crate::base::error::{Error, Result};

/// In a work tree's git directory while its files and its branch disagree. It holds the old commit and the new.
const MOVING: &str = "kanban-guard-moving";

impl Repo {
    /// Every work tree of this clone that is still on disk.
    pub fn work_trees(&self) -> Result<Vec<Self>> {
        let linked = self.gix.worktrees().map_err(|error| Error::io("list the work trees", error))?;
        let main = self.gix.main_repo().ok().and_then(|main| main.workdir().map(PathBuf::from));
        let tops = main.into_iter().chain(linked.iter().filter_map(|tree| tree.base().ok()));
        let tops = tops.map(|top| self.environment.here.join(top)).filter(|top| top.join(".git").exists());
        tops.map(|top| Self::open(&self.environment.moved_to(&top))).collect()
    }

    /// What this work tree is in the middle of, as in "rebasing", and on which branch.
    pub fn unfinished_operation(&self) -> Result<Option<(&'static str, Option<String>)>> {
        let has = |name: &str| self.git_dir().join(name).exists();
        let markers = [
            ("rebase-merge", "rebasing"),
            ("rebase-apply", "rebasing"),
            ("MERGE_HEAD", "merging"),
            ("CHERRY_PICK_HEAD", "cherry-picking"),
            ("REVERT_HEAD", "reverting"),
        ];
        if let Some((_, doing)) = markers.into_iter().find(|(marker, _)| has(marker)) {
            return Ok(Some((doing, self.branch_in_hand()?)));
        }
        if let Ok(start) = std::fs::read_to_string(self.git_dir().join("BISECT_START")) {
            return Ok(Some(("bisecting", Some(start.trim().to_owned()))));
        }
        // Git names the index to the hooks of a commit, and has read HEAD by then.
        let is_committing = self.environment.get("GIT_INDEX_FILE").is_some();
        Ok(if is_committing { Some(("committing to", self.current_branch()?)) } else { None })
    }

    /// Moves HEAD, the index and the files from the commit `old` to `new`. If HEAD is elsewhere, or a file that differs
    /// between the two has local edits, it fails and nothing changes.
    pub fn move_checkout(&self, old: Oid, new: Oid, reason: &str) -> Result<()> {
        let marker = self.git_dir().join(MOVING);
        let cannot_write = |error| super::cannot_write(self.git_dir(), &error);
        let mut file = File::create(&marker).map_err(cannot_write)?;
        // The lock tells other commands that this one is alive. A file system may have no locks.
        let _ = file.lock();
        write!(file, "{old} {new}").map_err(cannot_write)?;
        let moved = self.switch_files(old, new).and_then(|()| {
            self.swap_ref("HEAD", Some(old), new, reason).or_else(|error| self.switch_files(new, old).and(Err(error)))
        });
        // A marker that stays behind is harmless: the next command finds nothing to put back.
        let _ = std::fs::remove_file(marker);
        moved
    }

    /// Puts the files back if [`Self::move_checkout`] was killed before it had moved HEAD.
    pub fn undo_killed_move(&self) -> Result<()> {
        let marker = self.git_dir().join(MOVING);
        let is_abandoned = |file: &File| !matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let abandoned = File::open(&marker).ok().filter(is_abandoned);
        let Some(Ok(text)) = abandoned.map(std::io::read_to_string) else { return Ok(()) };
        let commits = text.split_once(' ').and_then(|(old, new)| parse_id(old).zip(parse_id(new)));
        let head = self.find_ref("HEAD")?;
        if let Some((old, new)) = commits.filter(|(old, _)| Some(*old) == head) {
            // Files that the user has edited since are theirs, and stay.
            let _ = self.switch_files(new, old);
        }
        let _ = std::fs::remove_file(marker);
        Ok(())
    }

    /// Unlike `git merge` and `git reset`, this leaves ORIG_HEAD alone.
    fn switch_files(&self, old: Oid, new: Oid) -> Result<()> {
        let switch = || {
            let command = self.git(["read-tree", "-mu", "--no-recurse-submodules", &old.to_string(), &new.to_string()]);
            command.run("update the checkout").map(drop)
        };
        // A file that was only touched looks edited until the index is refreshed.
        switch().or_else(|_| self.git(["update-index", "-q", "--refresh"]).finish().and_then(|_| switch()))
    }
}
