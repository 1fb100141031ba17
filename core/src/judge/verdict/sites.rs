//! Turns the remedies of a commit's errors into one change to that commit, and says where the commit stands.
//!
//! The hooks judge the amended commit whole, so to mend one error at a time would be refused.

use std::ops::ControlFlow;

use crate::base::error::Result;
use crate::git::{Commit, Oid, inside};
use crate::judge::Guard;
use crate::judge::scope::Scope;
use crate::model::finding::Finding;
use crate::model::remedy::{Amendment, Approach, Mend, Position, Remedy, Rewrite, Site};
use crate::model::rules::Level;

pub struct Sites<'a> {
    guard: &'a Guard<'a>,
    scope: &'a Scope<'a>,
    head: Oid,
    has_offered_since: bool,
    /// A remedy so far changes the branch, and with that the ids of its commits.
    is_rewritten: bool,
}

impl<'a> Sites<'a> {
    pub fn new(guard: &'a Guard<'a>, scope: &'a Scope<'a>, head: Oid) -> Self {
        Self { guard, scope, head, has_offered_since: false, is_rewritten: false }
    }

    /// Completes the remedies of one commit's errors, which are in the order of `apply_levels`.
    pub fn locate(&mut self, findings: &mut [Finding]) -> Result<()> {
        let mut errors: Vec<&mut Finding> =
            findings.iter_mut().filter(|finding| finding.level == Level::Error).collect();
        let Some(id) = errors.iter().find_map(|finding| finding.commit.as_ref()).map(|label| label.id) else {
            return Ok(());
        };
        let is_whole_history = self.scope.landed.is_none() && self.scope.pending().is_none();
        if is_whole_history && !std::mem::replace(&mut self.has_offered_since, true) {
            errors[0].since = Some(self.head);
        }
        for error in &mut errors {
            if let Remedy::Salvage(salvage) = &mut error.remedy {
                salvage.branch = if let Approach::Switch(branch) = self.approach()? { Some(branch) } else { None };
                self.is_rewritten = true;
            }
        }
        errors.retain(|finding| finding.remedy.rewrites_commit());
        if self.is_rewritten || errors.is_empty() {
            errors.iter_mut().for_each(|finding| finding.rewrite = Some(Rewrite::NextRun));
            return Ok(());
        }
        self.is_rewritten = true;
        let commit = self.guard.repo.objects.commit(id)?;
        let mut needed = Vec::new();
        for same_file in errors.chunk_by_mut(|a, b| a.path == b.path) {
            let is_taken_back = self.source(same_file[0], &commit).is_some();
            for (at, finding) in same_file.iter_mut().enumerate() {
                let is_cleared = is_taken_back && at > 0 && !finding.remedy.changes_message();
                finding.rewrite = Some(if is_cleared { Rewrite::ClearedAbove } else { Rewrite::WithFirst });
                needed.extend((!is_cleared).then(|| Finding::clone(finding)));
            }
        }
        errors[0].rewrite = Some(Rewrite::Now(Box::new(self.site(&needed, &commit)?)));
        Ok(())
    }

    fn site(&self, errors: &[Finding], commit: &Commit) -> Result<Site> {
        let position = match self.scope.pending() {
            Some(_) => {
                let head_is_parent = self.guard.repo.find_ref("HEAD")? == commit.parents.first().copied();
                Position::BeingMade { head_is_parent }
            }
            None if commit.id == self.head => Position::Tip,
            None => Position::BelowTip,
        };
        Ok(Site {
            commit: commit.id,
            parent: commit.parents.first().copied(),
            is_merge: commit.parents.len() > 1,
            position,
            approach: self.approach()?,
            landed: self.scope.landed.map(|landed| landed.commit),
            branch: self.scope.branch_label().to_owned(),
            mend: self.mend(errors, commit)?,
        })
    }

    fn mend(&self, errors: &[Finding], commit: &Commit) -> Result<Mend> {
        let (mut amendment, mut lost) =
            (Amendment { is_revert: is_revert(commit), ..Amendment::default() }, Vec::new());
        for finding in errors {
            let paths = || finding.path.iter().chain(&finding.former_path).cloned();
            match (&finding.remedy, self.source(finding, commit)) {
                (Remedy::Rebase(upstream), _) => return Ok(Mend::Rebase(upstream.clone())),
                (Remedy::GiveWay(give_way), _) => lost.push((**give_way).clone()),
                (_, Some(source)) => amendment.take_back.entry(source).or_default().extend(paths()),
                (Remedy::PutBack(lines), _) => {
                    amendment.put_back.insert(finding.path.clone().unwrap_or_default(), lines.clone());
                }
                (Remedy::Reword, _) => amendment.rewords = true,
                (Remedy::AddTrailer(line) | Remedy::AdoptCommit(line), _) => {
                    amendment.takes_authorship |= matches!(finding.remedy, Remedy::AdoptCommit(_));
                    amendment.trailers.insert(line.clone());
                }
                (Remedy::Split, _) if !commit.parents.is_empty() => {
                    amendment.claims.push((finding.item.clone().unwrap_or_default(), paths().collect()));
                }
                // `git add` refuses a path that is gone, so where files move it is given their board.
                (remedy, _) => {
                    let files_move = *remedy == Remedy::Rearrange || finding.former_path.is_some();
                    let folder = self.folder_of(finding).filter(|_| files_move);
                    amendment.by_hand.insert(folder.or_else(|| finding.path.clone()).unwrap_or_default());
                }
            }
        }
        Ok(match lost.is_empty() {
            false => Mend::GiveWay(lost),
            true if self.leaves_nothing(&amendment, commit)? => {
                Mend::Drop(amendment.take_back.into_values().flatten().collect())
            }
            true => Mend::Amend(amendment),
        })
    }

    /// The commit to take the finding's file from, if its remedy is to take the file back.
    fn source(&self, finding: &Finding, commit: &Commit) -> Option<Oid> {
        let parent = commit.parents.first().copied().filter(|_| finding.path.is_some())?;
        match &finding.remedy {
            Remedy::GiveWay(_) => None,
            remedy if remedy.changes_message() => None,
            _ if is_revert(commit) => Some(parent),
            Remedy::TakeFrom(source) => Some(*source),
            Remedy::Undo => {
                Some(self.scope.landed.filter(|_| commit.parents.len() > 1).map_or(parent, |tip| tip.commit))
            }
            _ => None,
        }
    }

    fn approach(&self) -> Result<Approach> {
        let repo = self.guard.repo;
        if self.scope.pending().is_some() || repo.work_dir().is_some() && repo.find_ref("HEAD")? == Some(self.head) {
            return Ok(Approach::AlreadyThere);
        }
        let branches = if repo.work_dir().is_some() { repo.refs_under("refs/heads/")? } else { Vec::new() };
        let own = branches.into_iter().find(|(_, tip)| *tip == self.head);
        Ok(own.map_or(Approach::Unknown(self.head), |(branch, _)| Approach::Switch(branch)))
    }

    fn folder_of(&self, finding: &Finding) -> Option<String> {
        let path = finding.path.as_ref()?;
        let roots = self.scope.formats.iter().map(|format| format.root()).filter(|root| inside(path, root).is_some());
        roots.max_by_key(|root| root.len()).map(str::to_owned)
    }

    /// True if the commit exists, and every file that it changes is to be taken back.
    fn leaves_nothing(&self, amendment: &Amendment, commit: &Commit) -> Result<bool> {
        let ([parent], None) = (&commit.parents[..], self.scope.pending()) else { return Ok(false) };
        let Some(taken_back) = amendment.take_back.get(parent) else { return Ok(false) };
        let (objects, mut only) = (&self.guard.repo.objects, true);
        objects.visit_diff(objects.commit(*parent)?.tree, commit.tree, &|_| true, &mut |change| {
            only = taken_back.contains(&change.path);
            Ok(if only { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(only)
    }
}

fn is_revert(commit: &Commit) -> bool {
    commit.subject().starts_with("Revert \"")
}
