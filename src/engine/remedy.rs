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
use crate::words::{chained, indented, shell};

const AMEND: &str = "git commit --amend --no-edit --allow-empty";
/// Unlike `git stash push`, it leaves the files as they are.
const STASH: &str = "git stash store \"$(git stash create)\"";

pub struct Remedies<'a> {
    guard: &'a Guard<'a>,
    scope: &'a Scope<'a>,
    head: Oid,
    has_offered_since: bool,
    /// The commit that the commands given so far rewrite.
    rewritten: Option<Oid>,
}

impl<'a> Remedies<'a> {
    pub fn new(guard: &'a Guard<'a>, scope: &'a Scope<'a>, head: Oid) -> Self {
        Self { guard, scope, head, has_offered_since: false, rewritten: None }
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
                    // Commands that name the old ids would bring back what the earlier ones mended.
                    _ if self.rewritten.is_some_and(|first| first != id || id != self.head) => {
                        "Mend the error above first. That rewrites this commit, so its commands come with the next run."
                            .to_owned()
                    }
                    _ => {
                        let approach =
                            if self.rewritten.replace(id).is_none() { self.approach()? } else { String::new() };
                        approach + &self.commands(finding, &commit)?
                    }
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

    /// How to get to the branch that the commands are for, unless it is known to be the one in hand.
    fn approach(&self) -> Result<String> {
        let repo = self.guard.repo;
        if self.is_being_made() || repo.work_dir().is_some() && repo.find_ref("HEAD")? == Some(self.head) {
            return Ok(String::new());
        }
        let branches = if repo.work_dir().is_some() { repo.refs_under("refs/heads/")? } else { Vec::new() };
        Ok(match branches.into_iter().find(|(_, tip)| *tip == self.head) {
            Some((branch, _)) => format!("Go to its branch:\n    git switch {}\n", shell(&branch)),
            None => format!("The commands below are for the branch that ends at {}.\n", short(self.head)),
        })
    }

    fn commands(&self, finding: &Finding, commit: &Commit) -> Result<String> {
        let paths: Vec<&String> = finding.path.iter().chain(&finding.former_path).collect();
        let pathspec = paths.iter().map(|path| shell(&format!(":/{path}"))).collect::<Vec<_>>().join(" ");
        let (own, parent) = (short(commit.id), commit.parents.first().copied());
        let restoring = |intro: &str, source: Oid, pathspec: &str| {
            let restore = format!("git restore --source={} --staged --worktree -- {pathspec}", short(source));
            match self.is_being_made() && commit.parents.len() < 2 {
                true => self.rewriting(
                    commit,
                    &format!("{intro} (the stash keeps a copy)"),
                    &[STASH.into(), restore],
                    AMEND,
                ),
                false => self.rewriting(commit, intro, &[restore], AMEND),
            }
        };
        let reverted_board = self.board_of(finding).filter(|_| commit.subject().starts_with("Revert \""));
        if let Some((parent, board)) = parent.zip(reverted_board) {
            return Ok(restoring("To revert the code alone, and leave the board as it is", parent, &board));
        }
        let (is_merge, landed) = (commit.parents.len() > 1, self.scope.landed.map(|landed| landed.commit));
        Ok(match (&finding.remedy, parent) {
            (Remedy::Undo, Some(parent))
                if !self.is_being_made() && !is_merge && self.changes_only(commit, parent, &paths)? =>
            {
                format!(
                    "To drop this commit:\n    git rebase --autostash --rebase-merges --onto {} {own}",
                    short(parent)
                )
            }
            (Remedy::Undo, Some(parent)) => restoring(
                "To take back the change to this file",
                landed.filter(|_| is_merge).unwrap_or(parent),
                &pathspec,
            ),
            (Remedy::TakeFrom(source), _) => {
                let side = if landed == Some(*source) { self.scope.branch_label().to_owned() } else { short(*source) };
                restoring(&format!("To take the file as {side} has it"), *source, &pathspec)
            }
            (Remedy::Split, Some(parent)) => {
                let subject = shell(&format!("Claim {}", finding.item.as_deref().unwrap_or_default()));
                // A commit that is being made has a HEAD to leave only if it is an amend.
                let is_on_parent = self.is_being_made() && self.guard.repo.find_ref("HEAD")? == Some(parent);
                let reset = (!is_on_parent).then(|| format!("git reset --soft {}", short(parent)));
                let steps = Vec::from_iter(reset.into_iter().chain([format!("git commit -m {subject} -- {pathspec}")]));
                self.rewriting(commit, "To make the claim a commit of its own", &steps, &format!("git commit -C {own}"))
            }
            (Remedy::AddTrailer(line), _) => {
                self.rewriting(commit, "To add the line", &[], &format!("{AMEND} --trailer {}", shell(line)))
            }
            (Remedy::Reword, _) if self.is_being_made() => "Then commit again.".to_owned(),
            (Remedy::Reword, _) => {
                let intro = "To change the message (add `-m` and the new one where there is no editor)";
                self.rewriting(commit, intro, &[], "git commit --amend --allow-empty")
            }
            _ => self.mending(finding, commit, &pathspec),
        })
    }

    /// The steps around a change that the help asks for in words.
    fn mending(&self, finding: &Finding, commit: &Commit, pathspec: &str) -> String {
        // `git add` refuses a path that is gone, so where files move it is given their board.
        let files_move = finding.remedy == Remedy::Rearrange || finding.former_path.is_some();
        let board = self.folder_of(finding).filter(|_| files_move);
        let files = board.as_deref().unwrap_or(if pathspec.is_empty() { ":/" } else { pathspec });
        let (own, edit) = (short(commit.id), format!("Make the change, then:\n    git add --all -- {files}"));
        let intro = "A later commit would not clear this, so mend this one.";
        if self.is_being_made() {
            format!("{edit}\nThen commit again.")
        } else if commit.id == self.head {
            format!("{intro} {edit}\n    {AMEND}")
        } else {
            let steps = block([format!("git add --all -- {files}"), AMEND.into()].into_iter().chain(replay(&own)));
            format!("{intro} Go back to it:\n    git switch --detach {own}\nMake the change, then:{steps}")
        }
    }

    fn is_being_made(&self) -> bool {
        self.scope.pending.is_some()
    }

    /// `steps` and then `finish`, run on `commit` wherever it stands. A commit that is being made needs no `finish`.
    fn rewriting(&self, commit: &Commit, intro: &str, steps: &[String], finish: &str) -> String {
        let (own, lines) = (short(commit.id), indented(steps));
        if self.is_being_made() {
            format!("{intro}:{lines}\nThen commit what is left, if anything.")
        } else if commit.id == self.head {
            format!("{intro}:{lines}\n    {finish}")
        } else {
            let there = [format!("git switch --detach {own}")].into_iter().chain(steps.iter().cloned());
            format!("{intro}:{}", block(there.chain([finish.into()]).chain(replay(&own))))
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

impl Scope<'_> {
    /// The board branch as a clone has fetched it, for a command.
    pub fn upstream(&self) -> String {
        shell(&format!("{}/{}", self.remote, self.branch.as_deref().unwrap_or("HEAD")))
    }

    pub fn fetch_command(&self) -> String {
        format!("git fetch {}", shell(&self.remote))
    }

    pub fn push_command(&self, refspec: &str) -> String {
        format!("git push {} {refspec}", shell(&self.remote))
    }
}

/// Returns to the branch, or the detached HEAD, and moves its later commits from `old` onto the commit just made.
fn replay(old: &str) -> [String; 2] {
    ["git checkout -".into(), format!("git rebase --autostash --rebase-merges --onto 'HEAD@{{1}}' {old}")]
}

/// Commands that would do harm after one that failed, each on a line of its own.
fn block(commands: impl Iterator<Item = String>) -> String {
    indented(&chained(commands.collect()))
}
