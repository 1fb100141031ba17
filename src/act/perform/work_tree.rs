//! A work tree of its own for a claim.

use std::io::ErrorKind;
use std::path::Path;

use crate::act::claims::{Memory, Origin, OwnClaim};
use crate::act::notes::ClaimNote;
use crate::act::{Effort, Landed, Session};
use crate::base::error::{Error, Result};
use crate::base::words::slug;
use crate::git::Repo;

/// Checked before the claim is made, since git would refuse only after it.
pub fn require_vacant(folder: &Path) -> Result<()> {
    match folder.read_dir().map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::usage(format!("{} is not empty", folder.display()))
            .hint("name a new folder. To use a work tree again, run `kanban-guard claim` inside it.")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Error::io(format_args!("make a work tree at {}", folder.display()), error)),
    }
}

/// Makes the work tree on a new branch from the default branch, and has it remember and stamp `claim`.
pub fn add(session: &Session, landed: &Landed<'_>, folder: &Path, claim: &OwnClaim) -> Result<Vec<ClaimNote>> {
    let repo = landed.guard.repo;
    let branch = branch_for(repo, &claim.line.item, claim.line.generation)?;
    let command = repo.git(["worktree", "add", "-q", "--no-track", "-b", &branch, "--"]).args([folder]);
    command.args([landed.code_tip().to_string()]).run(&format!("make a work tree at {}", folder.display()))?;
    let hooks = session.moved_to(folder).with_guard(|guard| {
        let origin = Some(Origin::here(guard.repo, guard.now)?);
        Memory::update(guard.repo, |memory| memory.remember(OwnClaim { origin, ..claim.clone() }))?;
        if landed.settings.stamp { (session.keep_hooks)(guard, Effort::Install) } else { Ok(None) }
    })?;
    let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    Ok([ClaimNote::WorkTreeMade { folder, branch }].into_iter().chain(hooks.map(ClaimNote::HooksInstalled)).collect())
}

pub fn branch_for(repo: &Repo, id: &str, generation: u64) -> Result<String> {
    let stem = slug(id).to_lowercase();
    // An earlier holder may have pushed a branch of the plain name.
    let stem = if generation > 1 { format!("{stem}-{generation}") } else { stem };
    let mut branch = stem.clone();
    for number in 2.. {
        if repo.find_ref(&format!("refs/heads/{branch}"))?.is_none() {
            break;
        }
        branch = format!("{stem}.{number}");
    }
    Ok(branch)
}
