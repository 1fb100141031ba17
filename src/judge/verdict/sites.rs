//! Where each commit at fault stands, which decides the commands of its remedy.

use std::ops::ControlFlow;

use crate::base::error::Result;
use crate::git::{Commit, Oid, inside};
use crate::judge::Guard;
use crate::judge::scope::Scope;
use crate::model::finding::Finding;
use crate::model::remedy::{Approach, Position, Remedy, Rewrite, Site};
use crate::model::rules::Level;

pub struct Sites<'a> {
    guard: &'a Guard<'a>,
    scope: &'a Scope<'a>,
    head: Oid,
    has_offered_since: bool,
    /// The commit that the remedies so far rewrite.
    rewritten: Option<Oid>,
}

impl<'a> Sites<'a> {
    pub fn new(guard: &'a Guard<'a>, scope: &'a Scope<'a>, head: Oid) -> Self {
        Self { guard, scope, head, has_offered_since: false, rewritten: None }
    }

    /// Completes the remedies of one commit's errors, which are in the order of `apply_levels`.
    pub fn locate(&mut self, findings: &mut [Finding]) -> Result<()> {
        let mut errors: Vec<&mut Finding> =
            findings.iter_mut().filter(|finding| finding.level == Level::Error).collect();
        let Some(id) = errors.iter().find_map(|finding| finding.commit.as_ref()).map(|label| label.id) else {
            return Ok(());
        };
        let commit = self.guard.repo.objects.commit(id)?;
        for same_file in errors.chunk_by_mut(|a, b| a.path == b.path) {
            let is_taken_back = same_file[0].remedy.takes_file_back();
            for (at, finding) in same_file.iter_mut().enumerate() {
                finding.rewrite = Some(match self.rewritten {
                    _ if !finding.remedy.rewrites_commit() => continue,
                    _ if is_taken_back && at > 0 => Rewrite::ClearedAbove,
                    Some(first) if first != id || id != self.head => Rewrite::NextRun,
                    _ => Rewrite::Now(Box::new(self.site(finding, &commit)?)),
                });
            }
        }
        let is_whole_history = self.scope.landed.is_none() && self.scope.pending.is_none();
        if is_whole_history && !std::mem::replace(&mut self.has_offered_since, true) {
            errors[0].since = Some(self.head);
        }
        Ok(())
    }

    fn site(&mut self, finding: &Finding, commit: &Commit) -> Result<Site> {
        let is_first = self.rewritten.replace(commit.id).is_none();
        let position = match self.scope.pending {
            Some(_) => {
                let head_is_parent = self.guard.repo.find_ref("HEAD")? == commit.parents.first().copied();
                Position::BeingMade { head_is_parent }
            }
            None if commit.id == self.head => Position::Tip,
            None => Position::BelowTip,
        };
        Ok(Site {
            commit: commit.id,
            parents: commit.parents.clone(),
            position,
            approach: if is_first { self.approach()? } else { Approach::AlreadyThere },
            landed: self.scope.landed.map(|landed| landed.commit),
            branch: self.scope.branch_label().to_owned(),
            folder: self.folder_of(finding),
            reverted: self.board_part(finding).filter(|_| commit.subject().starts_with("Revert \"")),
            is_alone: finding.remedy == Remedy::Undo && self.is_alone(finding, commit)?,
        })
    }

    fn approach(&self) -> Result<Approach> {
        let repo = self.guard.repo;
        if self.scope.pending.is_some() || repo.work_dir().is_some() && repo.find_ref("HEAD")? == Some(self.head) {
            return Ok(Approach::AlreadyThere);
        }
        let branches = if repo.work_dir().is_some() { repo.refs_under("refs/heads/")? } else { Vec::new() };
        let own = branches.into_iter().find(|(_, tip)| *tip == self.head);
        Ok(own.map_or(Approach::Unknown(self.head), |(branch, _)| Approach::Switch(branch)))
    }

    /// The folder of the finding's board, or just its file if the board shares that folder with code.
    fn board_part(&self, finding: &Finding) -> Option<String> {
        let path =
            finding.path.as_ref().filter(|_| !matches!(finding.remedy, Remedy::Reword | Remedy::AddTrailer(_)))?;
        let format = self.scope.formats.iter().find(|format| inside(path, format.root()).is_some())?;
        Some(if format.owns_folder() { format.root() } else { path }.to_owned())
    }

    fn folder_of(&self, finding: &Finding) -> Option<String> {
        let path = finding.path.as_ref()?;
        let roots = self.scope.formats.iter().map(|format| format.root()).filter(|root| inside(path, root).is_some());
        roots.max_by_key(|root| root.len()).map(str::to_owned)
    }

    fn is_alone(&self, finding: &Finding, commit: &Commit) -> Result<bool> {
        let [parent] = commit.parents[..] else { return Ok(false) };
        let (objects, mut only) = (&self.guard.repo.objects, true);
        objects.visit_diff(objects.commit(parent)?.tree, commit.tree, &|_| true, &mut |change| {
            only = finding.path.iter().chain(&finding.former_path).any(|path| *path == change.path);
            Ok(if only { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(only)
    }
}
