//! Work that is in no commit yet.

use std::path::PathBuf;

use super::{Case, Ruling};
use crate::act::notes::WorkNote;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::git::{Repo, Unsaved};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::query::work::Found;
use crate::snapshot::{Reader, is_board_path};

impl Case<'_> {
    /// Looks into each work tree of this clone that is the claim's, or that is on one of its `branches`.
    pub(super) fn check_unsaved(&self, branches: &[Found], has_commits: bool, ruling: &mut Ruling) -> Result<()> {
        let (repo, id) = (self.landed.guard.repo, &self.before.id);
        for tree in repo.work_trees()? {
            let branch = tree.current_branch()?;
            let is_on_work = |found: &Found| Some(&found.branch) == branch.as_ref() && found.tip == found.commit;
            if !branches.iter().any(is_on_work) && !(self.works_on_it)(&tree)? {
                continue;
            }
            let Unsaved { tracked, untracked } = unsaved_work(&tree, self.landed.reader)?;
            let elsewhere = top_of(&tree).filter(|top| Some(top) != top_of(repo).as_ref());
            let place = elsewhere.as_ref().map(|top| format!(" in {}", top.display())).unwrap_or_default();
            let names = |paths: &[String]| list(paths.iter().map(|path| clip(path)), "and");
            if !tracked.is_empty() {
                let message = format!("{id} has changes{place} that are not committed: {}", names(&tracked));
                let help = "stash or undo what is no part of the work, and commit the rest:";
                let remedy = Remedy::Commit { folder: elsewhere };
                ruling.findings.push(self.finding(Rule::WorkUnpushed, message, help).remedy(remedy));
            } else if !untracked.is_empty() && !has_commits {
                let message = format!("{id} has no commit, but there are new files{place}: {}", names(&untracked));
                let help = "`git add` those that are the work, then commit and push.\n\
                            If the story has no code, remove them or name them in `.git/info/exclude`.";
                ruling.findings.push(self.finding(Rule::WorkUnpushed, message, help));
                continue;
            }
            if !untracked.is_empty() {
                ruling.warnings.push(WorkNote::Untracked(untracked));
            }
        }
        Ok(())
    }
}

/// The files outside every board that differ from the work tree's HEAD.
pub fn unsaved_work(tree: &Repo, reader: &Reader<'_>) -> Result<Unsaved> {
    let mut unsaved = tree.unsaved_files()?;
    unsaved.tracked.retain(|path| !is_board_path(reader, path));
    unsaved.untracked.retain(|path| !is_board_path(reader, path));
    Ok(unsaved)
}

pub fn top_of(tree: &Repo) -> Option<PathBuf> {
    dunce::canonicalize(tree.environment.here.join(tree.work_dir()?)).ok()
}
