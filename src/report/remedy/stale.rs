//! Commands for someone whose claim has been replaced.

use super::{fetch, fetched_branch, pathspec, pathspecs};
use crate::base::words::{chained, indented, shell};
use crate::git::short;
use crate::model::remedy::{GiveWay, Salvage, StaleWork};

/// The branch in hand is reset only once the server has all its commits.
pub fn salvage(Salvage { item, work, next, upstream }: &Salvage) -> String {
    let slug = item.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let push = |refspec: &str| format!("git push {} {refspec}", shell(&upstream.remote));
    let mut commands = match *work {
        StaleWork::Staged { tree } => {
            let branch = format!("salvage/{slug}-{}", short(tree));
            let commit = format!("git commit --all -m {}", shell(&format!("Unfinished work on {slug}")));
            vec![format!("git switch -c {branch}"), commit, push(&branch), "git checkout -".into()]
        }
        StaleWork::Committed { head } => {
            let head = short(head);
            vec![
                push(&format!("{head}:refs/heads/salvage/{slug}-{head}")),
                format!("git merge-base --is-ancestor HEAD {head}"),
            ]
        }
    };
    let next = next.as_deref().map_or_else(|| "--none".into(), shell);
    let reset = format!("git reset --keep {}", fetched_branch(upstream));
    commands.extend([fetch(upstream), reset, format!("kanban-guard adopt {next}")]);
    indented(&chained(commands))
}

pub fn give_way(GiveWay { landed, path, other_paths, upstream }: &GiveWay) -> String {
    let landed = short(*landed);
    let mut commands = vec![fetch(upstream), format!("git merge --no-commit --no-ff {landed} || true")];
    if !other_paths.is_empty() {
        commands.push(format!("git rm -qf --ignore-unmatch -- {}", pathspecs(other_paths)));
    }
    commands.push(format!("git checkout --no-overlay {landed} -- {}", pathspec(path)));
    commands.push("git commit --no-edit".to_owned());
    format!("\nTo go on with this branch, merge the board branch and take its version:{}", indented(&commands))
}
