//! The branches that hold salvaged work: `salvage/ID-…`, on the board's remote or, with no remote, in this repository.

use std::cmp::Reverse;
use std::time::Duration;

use crate::act::Landed;
use crate::act::transaction::deadline_after;
use crate::base::error::Result;
use crate::git::{BranchUpdate, Graph, Oid, Push, Repo, Shelf, short, tracking_ref};
use crate::query::work::{SALVAGE_FOLDER, is_salvage_of, salvage_prefix};
use crate::snapshot::ClaimAtCommit;

pub fn salvaged_branches(landed: &Landed<'_>, id: &str, timeout: Duration) -> Result<Vec<String>> {
    let (repo, prefix) = (landed.guard.repo, salvage_prefix(id));
    let mut names = match &landed.branch.remote {
        Some(remote) => repo.ask_branches(remote, &prefix, deadline_after(timeout))?,
        None => repo.refs_under("refs/heads/")?.into_iter().map(|(name, _)| name).collect(),
    };
    names.retain(|name| is_salvage_of(name, &prefix));
    Ok(names)
}

/// In the order in which the item's log names them.
pub fn latest_first(landed: &Landed<'_>, item: &ClaimAtCommit, timeout: Duration) -> Result<Vec<String>> {
    let mut branches = salvaged_branches(landed, &item.id, timeout)?;
    branches.sort_by_key(|branch| Reverse(item.item.text.rfind(branch)));
    Ok(branches)
}

/// A branch that has `tip` already, else a name that follows from the content. So salvaging again makes no second one.
pub fn name_for(landed: &Landed<'_>, id: &str, tip: Oid) -> Result<String> {
    let (repo, prefix) = (landed.guard.repo, salvage_prefix(id));
    let folder = landed.branch.remote.as_ref().map_or_else(|| "refs/heads/".into(), |remote| tracking_ref(remote, ""));
    let mut graph = Graph::new(&repo.objects);
    for (name, known) in repo.refs_under(&folder)? {
        if is_salvage_of(&name, &prefix) && graph.reaches(&[known], tip)? {
            return Ok(name);
        }
    }
    Ok(prefix + &short(repo.objects.commit(tip)?.tree))
}

/// Creates the branch, unless it exists.
pub fn publish(landed: &Landed<'_>, id: &str, branch: &str, tip: Oid, timeout: Duration) -> Result<()> {
    let repo = landed.guard.repo;
    let updates = &[BranchUpdate { branch: branch.to_owned(), old: None, new: tip }];
    let created = match &landed.branch.remote {
        Some(remote) => repo.publish(Push { remote, updates }, deadline_after(timeout)),
        None => repo.swap_ref(&format!("refs/heads/{branch}"), None, tip, "salvage"),
    };
    let exists = || salvaged_branches(landed, id, timeout).is_ok_and(|names| names.iter().any(|name| name == branch));
    created.or_else(|error| if exists() { Ok(()) } else { Err(error) })
}

/// A shelf is named after the branch that was published with it, if any was.
pub fn shelf_name(id: &str, branch: Option<&str>) -> String {
    let name = branch.map_or_else(|| salvage_prefix(id) + "local", str::to_owned);
    name.trim_start_matches(SALVAGE_FOLDER).to_owned()
}

pub fn shelves_of(repo: &Repo, id: &str) -> Vec<Shelf> {
    let mut shelves = repo.shelves();
    shelves.retain(|shelf| is_salvage_of(&format!("{SALVAGE_FOLDER}{}", shelf.name()), &salvage_prefix(id)));
    shelves
}
