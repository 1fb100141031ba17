//! Remedies as commands that work when pasted, for a commit that is being made, is the tip, or lies deeper.

use std::ops::ControlFlow;

use super::Guard;
use super::changes::inside;
use super::scope::Scope;
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::{Commit, Oid, short};
use crate::rules::Level;
use crate::settings::SETTINGS_FILE;
use crate::words::shell;

const AMEND: &str = "git commit --amend --no-edit --allow-empty";

pub struct Remedies<'a> {
    guard: &'a Guard<'a>,
    scope: &'a Scope<'a>,
    head: Oid,
    has_offered_since: bool,
}

impl<'a> Remedies<'a> {
    pub fn new(guard: &'a Guard<'a>, scope: &'a Scope<'a>, head: Oid) -> Self {
        Self { guard, scope, head, has_offered_since: false }
    }

    /// Adds the commands to the help of one commit's errors, which are in the order of `apply_levels`.
    pub fn word(&mut self, findings: &mut [Finding]) -> Result<()> {
        let mut errors: Vec<&mut Finding> =
            findings.iter_mut().filter(|finding| finding.level == Level::Error).collect();
        let Some(id) = errors.iter().find_map(|finding| finding.commit.as_ref()).map(|label| label.id) else {
            return Ok(());
        };
        let commit = self.guard.repo.objects.commit(id)?;
        for same_file in errors.chunk_by_mut(|a, b| a.path == b.path) {
            let is_taken_back = matches!(same_file[0].remedy, Remedy::Undo | Remedy::TakeFrom(_));
            for (place, finding) in same_file.iter_mut().enumerate() {
                let words = match finding.remedy {
                    Remedy::None => continue,
                    _ if is_taken_back && place > 0 => "Taking the file back, as above, clears this too.".to_owned(),
                    _ => self.commands(finding, &commit)?,
                };
                finding.help = format!("{}\n{words}", finding.help);
            }
        }
        if self.scope.landed.is_none()
            && self.scope.pending.is_none()
            && !std::mem::replace(&mut self.has_offered_since, true)
        {
            let since = format!(
                "\nIf this history is older than the guard, commit `since: {}` in {SETTINGS_FILE} instead.",
                self.head
            );
            errors[0].help += &since;
        }
        Ok(())
    }

    fn commands(&self, finding: &Finding, commit: &Commit) -> Result<String> {
        let paths: Vec<&String> = finding.path.iter().chain(&finding.former_path).collect();
        let pathspec = paths.iter().map(|path| shell(&format!(":/{path}"))).collect::<Vec<_>>().join(" ");
        let claim = || {
            format!(
                "git commit -m {} -- {pathspec}",
                shell(&format!("Claim {}", finding.item.as_deref().unwrap_or_default()))
            )
        };
        let (own, pending) = (short(commit.id), self.scope.pending.is_some());
        let parent = commit.parents.first().copied();
        if let Some((parent, board)) =
            parent.filter(|_| commit.subject().starts_with("Revert \"")).zip(self.board_of(finding))
        {
            return Ok(self.rewriting(
                commit,
                "To revert the code alone, and leave the board as it is:",
                &[restore(parent, &board)],
                AMEND,
            ));
        }
        Ok(match (&finding.remedy, parent) {
            (Remedy::Undo, Some(parent))
                if !pending && commit.parents.len() == 1 && self.changes_only(commit, parent, &paths)? =>
            {
                format!(
                    "To drop this commit:\n    git rebase --autostash --rebase-merges --onto {} {own}",
                    short(parent)
                )
            }
            (Remedy::Undo, Some(parent)) => {
                let source = self
                    .scope
                    .landed
                    .map(|landed| landed.commit)
                    .filter(|_| commit.parents.len() > 1)
                    .unwrap_or(parent);
                self.rewriting(commit, "To take back the change to this file:", &[restore(source, &pathspec)], AMEND)
            }
            (Remedy::TakeFrom(source), _) => {
                self.rewriting(commit, "To take the file as that side has it:", &[restore(*source, &pathspec)], AMEND)
            }
            (Remedy::Split, _) if pending => format!("To commit the claim alone:\n    {}", claim()),
            (Remedy::Split, Some(parent)) => {
                let steps = [format!("git reset --soft {}", short(parent)), claim()];
                self.rewriting(commit, "To split the commit:", &steps, &format!("git commit -C {own}"))
            }
            (Remedy::AddTrailer(line), _) => {
                self.rewriting(commit, "To add the line:", &[], &format!("{AMEND} --trailer {}", shell(line)))
            }
            (Remedy::Reword, _) if pending => "Then commit again.".to_owned(),
            (Remedy::Reword, _) => {
                self.rewriting(commit, "To change the message:", &[], "git commit --amend --allow-empty")
            }
            _ if pending => "Then `git add` it and commit again.".to_owned(),
            _ => {
                // `git add` refuses a path that is gone, so where files move it is given their board.
                let files_move = finding.remedy == Remedy::Rearrange || finding.former_path.is_some();
                let staged = self.folder_of(finding).filter(|_| files_move).unwrap_or(pathspec);
                let add = format!("git add --all -- {}", if paths.is_empty() { ":/" } else { &staged });
                let intro = "A later commit would not clear this, so mend this one.";
                match self.is_tip(commit) {
                    true => format!("{intro} Make the change, then:\n    {add}\n    {AMEND}"),
                    false => format!(
                        "{intro} Go back to it:\n    git switch --detach {own}\nMake the change, then:\n    {add}\n    {AMEND}{}",
                        replay(&own)
                    ),
                }
            }
        })
    }

    fn is_tip(&self, commit: &Commit) -> bool {
        commit.id == self.head
    }

    /// `steps` and then `finish`, run on `commit` wherever it stands. A commit that is being made needs no `finish`.
    fn rewriting(&self, commit: &Commit, intro: &str, steps: &[String], finish: &str) -> String {
        let (own, steps) = (short(commit.id), steps.iter().flat_map(|step| ["\n    ", step]).collect::<String>());
        match self.scope.pending {
            Some(_) => format!("{intro}{steps}"),
            None if self.is_tip(commit) => format!("{intro}{steps}\n    {finish}"),
            None => format!("{intro}\n    git switch --detach {own}{steps}\n    {finish}{}", replay(&own)),
        }
    }

    /// The folder of the board that a finding is about, as a pathspec.
    fn board_of(&self, finding: &Finding) -> Option<String> {
        let path =
            finding.path.as_ref().filter(|_| !matches!(finding.remedy, Remedy::Reword | Remedy::AddTrailer(_)))?;
        let format = self.scope.formats.iter().find(|format| inside(path, format.root()).is_some())?;
        Some(shell(&format!(":/{}", if format.owns_folder() { format.root() } else { path })))
    }

    fn folder_of(&self, finding: &Finding) -> Option<String> {
        let path = finding.path.as_ref()?;
        let roots = self.scope.formats.iter().map(|format| format.root()).filter(|root| inside(path, root).is_some());
        roots.max_by_key(|root| root.len()).map(|root| shell(&format!(":/{root}")))
    }

    fn changes_only(&self, commit: &Commit, parent: Oid, paths: &[&String]) -> Result<bool> {
        let (objects, mut only) = (&self.guard.repo.objects, true);
        objects.visit_diff(objects.commit(parent)?.tree, commit.tree, &|_| true, &mut |change| {
            only = paths.contains(&&change.path);
            Ok(if only { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(only)
    }
}

fn restore(source: Oid, pathspec: &str) -> String {
    format!("git restore --source={} --staged --worktree -- {pathspec}", short(source))
}

/// Returns to the branch and moves its later commits from `old` onto the commit just made.
fn replay(old: &str) -> String {
    format!("\n    git switch -\n    git rebase --rebase-merges --onto 'HEAD@{{1}}' {old}")
}
