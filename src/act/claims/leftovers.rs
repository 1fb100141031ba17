//! Whether a work tree still has work from a claim, which the next claim's stamp would otherwise cover.

use super::Held;
use crate::act::Landed;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Graph, inside};
use crate::model::trailers;

pub fn has_work_here(landed: &Landed<'_>, held: &Held) -> Result<bool> {
    Ok(has_commits(landed, held)? || has_stash(landed, held)? || has_changed_files(landed, held)?)
}

fn has_commits(landed: &Landed<'_>, held: &Held) -> Result<bool> {
    let repo = landed.guard.repo;
    let Some(head) = repo.find_ref("HEAD")? else { return Ok(false) };
    let unlanded = match Graph::new(&repo.objects).exclusive(&[head], &[landed.tip.commit, landed.code_tip()]) {
        Err(error) if error.kind == ErrorKind::Shallow => return Ok(false),
        unlanded => unlanded?,
    };
    for commit in unlanded {
        if trailers::claim_lines(&repo.objects.commit(commit)?.message).any(|line| line.names(&held.own.line)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// All work trees share the stashes, so only those count that were made on a branch which this one has had checked out.
fn has_stash(landed: &Landed<'_>, held: &Held) -> Result<bool> {
    let repo = landed.guard.repo;
    let Some(origin) = &held.own.origin else { return Ok(false) };
    let visited = repo.moves_of("HEAD");
    for stash in repo.moves_of("refs/stash") {
        let stash = repo.objects.commit(stash.to)?;
        let branch = stash.subject().split([' ', ':']).find(|word| !["WIP", "on", "On"].contains(word));
        let was_here = |branch: &str| visited.iter().any(|step| step.reason.ends_with(&format!(" to {branch}")));
        let is_ours = branch == repo.branch_in_hand()?.as_deref() || branch.is_some_and(was_here);
        if stash.date >= origin.time && is_ours {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_changed_files(landed: &Landed<'_>, held: &Held) -> Result<bool> {
    let repo = landed.guard.repo;
    let Some(top) = repo.work_dir() else { return Ok(false) };
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
    let listed = repo.git(status).run("look for uncommitted work")?;
    let is_on_a_board =
        |path: &str| landed.reader.formats.iter().any(|it| it.owns_folder() && inside(path, it.root()).is_some());
    let is_older = |path: &str| {
        let changed = top.join(path).symlink_metadata().and_then(|file| file.modified());
        changed.ok().zip(held.own.origin.as_ref()).is_some_and(|(changed, origin)| changed < origin.real_time)
    };
    Ok(listed.split('\0').filter_map(|entry| entry.get(3..)).any(|path| !is_on_a_board(path) && !is_older(path)))
}
