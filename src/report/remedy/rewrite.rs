//! Commands that change a commit: one that is being made, the tip of its branch, or one below the tip.

use super::{pathspec, pathspecs};
use crate::base::words::{chained, indented, shell};
use crate::git::{Oid, short};
use crate::model::finding::Finding;
use crate::model::remedy::{Approach, Position, Remedy, Site};

const AMEND: &str = "git commit --amend --no-edit --allow-empty";
/// Unlike `git stash push`, it leaves the files as they are.
const STASH: &str = "git stash store \"$(git stash create)\"";

pub fn commands(finding: &Finding, site: &Site) -> String {
    let approach = match &site.approach {
        Approach::AlreadyThere => String::new(),
        Approach::Switch(branch) => format!("Go to its branch:\n    git switch {}\n", shell(branch)),
        Approach::Unknown(head) => format!("The commands below are for the branch that ends at {}.\n", short(*head)),
    };
    approach + &on_its_branch(finding, site)
}

fn on_its_branch(finding: &Finding, site: &Site) -> String {
    let files = pathspecs(finding.path.iter().chain(&finding.former_path));
    let (own, parent) = (short(site.commit), site.parents.first().copied());
    if let Some((parent, board)) = parent.zip(site.reverted.as_deref()) {
        return restoring(site, "To revert the code alone, and leave the board as it is", parent, &pathspec(board));
    }
    match (&finding.remedy, parent) {
        (Remedy::Undo, Some(parent)) if !is_being_made(site) && site.is_alone => {
            format!("To drop this commit:\n    git rebase --autostash --rebase-merges --onto {} {own}", short(parent))
        }
        (Remedy::Undo, Some(parent)) => {
            let source = site.landed.filter(|_| site.parents.len() > 1).unwrap_or(parent);
            restoring(site, "To take back the change to this file", source, &files)
        }
        (Remedy::TakeFrom(source), _) => {
            let side = if site.landed == Some(*source) { site.branch.clone() } else { short(*source) };
            restoring(site, &format!("To take the file as {side} has it"), *source, &files)
        }
        (Remedy::Split, Some(parent)) => {
            let subject = shell(&format!("Claim {}", finding.item.as_deref().unwrap_or_default()));
            let is_on_parent = site.position == Position::BeingMade { head_is_parent: true };
            let reset = (!is_on_parent).then(|| format!("git reset --soft {}", short(parent)));
            let steps = Vec::from_iter(reset.into_iter().chain([format!("git commit -m {subject} -- {files}")]));
            rewriting(site, "To make the claim a commit of its own", &steps, &format!("git commit -C {own}"))
        }
        (Remedy::AddTrailer(line), _) => {
            rewriting(site, "To add the line", &[], &format!("{AMEND} --trailer {}", shell(line)))
        }
        (Remedy::Reword, _) if is_being_made(site) => "Then commit again.".to_owned(),
        (Remedy::Reword, _) => {
            let intro = "To change the message (add `-m` and the new one where there is no editor)";
            rewriting(site, intro, &[], "git commit --amend --allow-empty")
        }
        _ => editing(finding, site, &files),
    }
}

fn restoring(site: &Site, intro: &str, source: Oid, files: &str) -> String {
    let restore = format!("git restore --source={} --staged --worktree -- {files}", short(source));
    if is_being_made(site) && site.parents.len() < 2 {
        rewriting(site, &format!("{intro} (the stash keeps a copy)"), &[STASH.into(), restore], AMEND)
    } else {
        rewriting(site, intro, &[restore], AMEND)
    }
}

/// The steps around a change that the help asks for in words.
fn editing(finding: &Finding, site: &Site, files: &str) -> String {
    // `git add` refuses a path that is gone, so where files move it is given their board.
    let files_move = finding.remedy == Remedy::Rearrange || finding.former_path.is_some();
    let board = site.folder.as_deref().filter(|_| files_move).map(pathspec);
    let add = format!("git add --all -- {}", board.as_deref().unwrap_or(if files.is_empty() { ":/" } else { files }));
    let (own, intro) = (short(site.commit), "A later commit would not clear this, so mend this one.");
    match site.position {
        Position::BeingMade { .. } => format!("Make the change, then:\n    {add}\nThen commit again."),
        Position::Tip => format!("{intro} Make the change, then:\n    {add}\n    {AMEND}"),
        Position::BelowTip => {
            let steps = block([add, AMEND.into()].into_iter().chain(replay(&own)));
            format!("{intro} Go back to it:\n    git switch --detach {own}\nMake the change, then:{steps}")
        }
    }
}

/// `steps` and then `finish`, run on the commit wherever it stands. A commit that is being made needs no `finish`.
fn rewriting(site: &Site, intro: &str, steps: &[String], finish: &str) -> String {
    let (own, lines) = (short(site.commit), indented(steps));
    match site.position {
        Position::BeingMade { .. } => format!("{intro}:{lines}\nThen commit what is left, if anything."),
        Position::Tip => format!("{intro}:{lines}\n    {finish}"),
        Position::BelowTip => {
            let there = [format!("git switch --detach {own}")].into_iter().chain(steps.iter().cloned());
            format!("{intro}:{}", block(there.chain([finish.into()]).chain(replay(&own))))
        }
    }
}

fn is_being_made(site: &Site) -> bool {
    matches!(site.position, Position::BeingMade { .. })
}

/// Returns to the branch, or the detached HEAD, and moves its later commits from `old` onto the commit just made.
fn replay(old: &str) -> [String; 2] {
    ["git checkout -".into(), format!("git rebase --autostash --rebase-merges --onto 'HEAD@{{1}}' {old}")]
}

/// Commands that would do harm after one that failed, each on a line of its own.
fn block(commands: impl Iterator<Item = String>) -> String {
    indented(&chained(commands.collect()))
}
