//! The branches that hold salvaged work: `salvage/ID-…`, on the board's remote or, with no remote, in this repository.

use std::time::Duration;

use crate::act::Landed;
use crate::act::transaction::deadline_after;
use crate::base::error::Result;
use crate::base::words::slug;
use crate::git::{Oid, Push, Pushed, short};

pub fn salvaged_branches(landed: &Landed<'_>, id: &str, timeout: Duration) -> Result<Vec<String>> {
    let (repo, prefix) = (landed.guard.repo, prefix(id));
    let mut names = match &landed.branch.remote {
        Some(remote) => repo.ask_branches(remote, &prefix, deadline_after(timeout))?,
        None => repo.refs_under("refs/heads/")?.into_iter().map(|(name, _)| name).collect(),
    };
    // The branches of `login-form` are not those of `login`.
    names.retain(|name| name.strip_prefix(&prefix).is_some_and(|rest| !rest.contains('-')));
    Ok(names)
}

/// The name follows from the content, so salvaging the same work again makes no second branch.
pub fn name_for(id: &str, tree: Oid) -> String {
    prefix(id) + &short(tree)
}

/// Creates the branch, unless it exists.
pub fn publish(landed: &Landed<'_>, id: &str, branch: &str, tip: Oid, timeout: Duration) -> Result<()> {
    let repo = landed.guard.repo;
    let pushed = match &landed.branch.remote {
        Some(remote) => repo.push(Push { remote, branch, old: None, new: tip }, deadline_after(timeout))?,
        None => repo
            .swap_ref(&format!("refs/heads/{branch}"), None, tip, "salvage")
            .map_or_else(Pushed::LostRace, |()| Pushed::Landed),
    };
    match pushed {
        Pushed::Landed => Ok(()),
        Pushed::Rejected(error) => Err(error),
        Pushed::LostRace(error) | Pushed::NoAnswer(error) => {
            let exists =
                salvaged_branches(landed, id, timeout).is_ok_and(|names| names.iter().any(|name| name == branch));
            if exists { Ok(()) } else { Err(error) }
        }
    }
}

fn prefix(id: &str) -> String {
    format!("salvage/{}-", slug(id))
}
