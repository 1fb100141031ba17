//! The work trees of a clone, and what each is in the middle of.

use std::path::PathBuf;

use super::Repo;
use crate::base::error::{Error, Result};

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
}
