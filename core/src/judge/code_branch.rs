//! Code branches beside a board branch of its own. They hold no board, so the board branch's tip stands in for the
//! board of each of their commits, and gives the settings.
//!
//! ```text
//! o---P---o        main, the default branch: P points to kanban
//!  \       \
//!   \       W      W is stamped and fenced against C, and is on its way to main
//!    K---C         kanban
//! ```

use super::Guard;
use super::scope::{Destination, Scope, scope_under};
use crate::base::error::Result;
use crate::git::{Graph, Oid, Tip};
use crate::snapshot::{BoardBranch, Remote};

/// The scope for commits that build on `from`, if that lies on a code branch. They are headed for `landed`.
pub fn code_scope<'a>(
    guard: &'a Guard<'_>,
    branch: Option<&BoardBranch>,
    from: Tip,
    landed: Option<Oid>,
) -> Result<Option<Scope<'a>>> {
    let Some(branch) = branch else { return Ok(None) };
    if !is_code(guard, branch, from)? {
        return Ok(None);
    }
    let board = guard.tip(branch.fetched_tip(guard.repo)?)?;
    let scope = scope_under(guard, board.tree, &[])?.naming(Some(branch));
    Ok(Some(Scope {
        has_settings: scope.has_settings || branch.is_pointed_to,
        branch: branch.default.as_ref().map(|default| default.name.clone()),
        landed: landed.map(|commit| guard.tip(commit)).transpose()?,
        board_tree: Some(board.tree),
        destination: Some(Destination { name: branch.name.clone(), tip: Some(board.commit) }),
        ..scope
    }))
}

/// The tip of the branch that `head` is on its way to: the default branch for code, and otherwise the board branch.
pub fn headed_for(guard: &Guard<'_>, branch: &BoardBranch, head: Oid) -> Result<Option<Oid>> {
    let default = branch.default.as_ref().map(|default| default.tip);
    Ok(if is_code(guard, branch, guard.tip(head)?)? { default } else { branch.tip })
}

pub fn is_code(guard: &Guard<'_>, branch: &BoardBranch, commit: Tip) -> Result<bool> {
    let has_board = |tree: Oid| Ok(!scope_under(guard, tree, &[])?.formats.is_empty());
    let default = branch.default.as_ref().map(|default| default.tip);
    if !branch.is_pointed_to {
        // Git config names the board branch. Where the default branch has a board too, it is only another branch.
        let Some(default) = default.filter(|_| branch.tip.is_some_and(|tip| tip != commit.commit)) else {
            return Ok(false);
        };
        return Ok(!has_board(guard.tip(default)?.tree)? && !has_board(commit.tree)?);
    }
    match (branch.tip, default) {
        (Some(tip), _) if tip == commit.commit => Ok(false),
        _ if !has_board(commit.tree)? => Ok(true),
        // A code branch that is older than the move still has a board, but none of the board branch's own commits.
        (Some(tip), Some(default)) => {
            let mut graph = Graph::new(&guard.repo.objects);
            let own = graph.exclusive(&[commit.commit], &[default])?;
            Ok(own.is_empty() || own.len() == graph.exclusive(&[commit.commit], &[default, tip])?.len())
        }
        _ => Ok(guard.reader(&[]).pointer(commit.tree)?.is_some()),
    }
}

/// Where a pointer in `tree` would move the board from `branch`, as `remote` has that branch. Only the default branch's
/// pointer moves it, and not against git config.
pub fn destination(
    guard: &Guard<'_>,
    branch: &BoardBranch,
    remote: &Remote<'_>,
    tree: Oid,
) -> Result<Option<Destination>> {
    if branch.is_pointed_to || branch.default.is_some() || guard.repo.config("kanban-guard.branch").is_some() {
        return Ok(None);
    }
    let name = guard.reader(&[]).pointer(tree)?.filter(|name| *name != branch.name);
    name.map(|name| Ok(Destination { tip: remote.tip(&name)?, name })).transpose()
}
