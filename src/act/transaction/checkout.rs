//! The only two times that a transaction touches a checkout. Both are fast-forwards.

use super::Landed;
use crate::act::notes::Note;
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::{Graph, Oid, Repo, Tip};
use crate::snapshot::differ_in_work;

const REASON: &str = "fast-forward the board";

/// Shows the user the board at `tip`, if their checkout is on its branch and nothing but board files would change.
/// One that cannot follow stays as it is. That draws a warning, unless the user's own edits are the reason.
pub fn catch_up(landed: &Landed<'_>, tip: Tip) -> Option<Note> {
    let error = fast_forward(landed, tip).err().filter(|error| error.kind == ErrorKind::Io)?;
    Some(Note::Trouble(Error { cause: format!("the checkout was not fast-forwarded: {}", error.cause), ..error }))
}

fn fast_forward(landed: &Landed<'_>, tip: Tip) -> Result<()> {
    let repo = landed.guard.repo;
    if repo.current_branch()?.as_ref() != Some(&landed.branch.name) || repo.unfinished_operation()?.is_some() {
        return Ok(());
    }
    let Some(head) = repo.find_ref("HEAD")?.filter(|head| *head != tip.commit) else { return Ok(()) };
    let is_behind = head == landed.tip.commit || Graph::new(&repo.objects).reaches(&[tip.commit], head)?;
    if is_behind && !differ_in_work(landed.reader, landed.guard.tip(head)?.tree, tip.tree)? {
        repo.move_checkout(head, tip.commit, REASON)?;
    }
    Ok(())
}

/// Moves a local branch by compare-and-swap. A work tree that is on it moves along.
pub fn move_branch(repo: &Repo, name: &String, old: Option<Oid>, new: Oid) -> Result<()> {
    let others = repo.work_trees()?;
    let mut checked_out = None;
    // This work tree comes first, because only its own environment tells of a commit that is being made.
    for tree in [repo].into_iter().chain(&others) {
        let Some(top) = tree.work_dir() else { continue };
        if let Some((doing, _)) = tree.unfinished_operation()?.filter(|(_, branch)| branch.as_ref() == Some(name)) {
            let cause = format!("{name} cannot move while the work tree at {} is {doing} it", top.display());
            return Err(Error::usage(cause).hint("finish or abort that, then try again."));
        }
        if checked_out.is_none() && tree.current_branch()?.as_ref() == Some(name) {
            checked_out = Some((tree, top));
        }
    }
    match checked_out.zip(old) {
        Some(((tree, top), old)) => tree.move_checkout(old, new, REASON).map_err(|error| Error {
            cause: format!("{name} is checked out at {}, and cannot move: {}", top.display(), error.cause),
            ..error
        }),
        None => repo.swap_ref(&format!("refs/heads/{name}"), old, new, REASON),
    }
}
