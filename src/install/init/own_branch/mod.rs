//! `init --branch`: the board on a branch of its own. The branch is pushed, and the default branch's side of the move
//! is left in the work tree, because that branch may take only pull requests.
//!
//! ```text
//! o---A-------B---P    main: the user commits P, which writes the pointer and deletes the board
//!      \       \
//!       K-------M      kanban: K drops all but the board. If B landed meanwhile, a second run makes M
//! ```

mod checkout;
mod commit;

use std::time::Instant;

use self::checkout::Checkout;
use super::InitOptions;
use crate::act::{Landed, Options, Session, fetch_board};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, list};
use crate::boards::{config_at_top, from_top};
use crate::git::{BranchUpdate, NewCommit, Oid, Push, Repo, Tip, is_branch_name};
use crate::install::Steps;
use crate::judge::{Range, Verdict, check_range};
use crate::model::remedy::Remedy;
use crate::model::trailers;
use crate::snapshot::{BoardBranch, Reader};

pub enum Moved {
    Done(Steps),
    Refused(Verdict),
}

pub fn init_branch(session: &Session, name: &str, options: &InitOptions) -> Result<Moved> {
    if !is_branch_name(name) {
        return Err(Error::usage(format!("`{}` cannot name a branch", clip(name))).hint("try `--branch kanban`."));
    }
    let timeout = Options::default().timeout;
    fetch_board(session, timeout)?;
    let repo = session.open()?;
    let from = present_place(&repo, name)?;
    if from.name == name {
        return Ok(Moved::Done(vec![format!("The board is on {name} already")]));
    }
    let existing = fetch_if_there(session, &from, name, Instant::now() + timeout)?;
    let checkout =
        session.with_guard(|guard| Landed::with(guard, |landed| Checkout::prepare(landed, name, options)))?;
    session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            let (mut steps, deadline) = (Steps::new(), Instant::now() + timeout);
            let existing = existing.map(|commit| guard.tip(commit)).transpose()?;
            if let Some(next) = commit::next(landed, name, existing)? {
                let commit = NewCommit {
                    tree: next.tree,
                    parents: &next.parents,
                    message: &trailers::with_agent(&next.message, landed.agent()?.as_deref()),
                    sign: landed.must_sign()?,
                };
                let new = guard.repo.write_commit(commit, deadline)?;
                if let Some(refusal) = refusal(landed, new)? {
                    return Ok(Moved::Refused(refusal));
                }
                send(landed, name, existing, new, deadline)?;
                let verb = if from.remote.is_some() { "Pushed" } else { "Made" };
                steps.push(match existing {
                    None => format!("{verb} the branch {name}, with the board and its settings"),
                    Some(_) => format!("Brought {name} up to date with {}", from.name),
                });
                steps.extend((!next.ci_files.is_empty()).then(|| format!("Put {} on it", list(&next.ci_files, "and"))));
            } else {
                steps.push(format!("{name} has all of the board"));
            }
            steps.extend(checkout.point_to(landed, name)?);
            Ok(Moved::Done(steps))
        })
    })
}

/// The branch that has the board now.
fn present_place(repo: &Repo, name: &str) -> Result<BoardBranch> {
    let Some(from) = BoardBranch::of_clone(repo)?.filter(|branch| branch.tip.is_some()) else {
        return Err(Error::usage("the default branch has no commit for the board's branch to start from")
            .hint("make one and push it, then run this again."));
    };
    let cause = match from.name == name {
        true if from.is_pointed_to => return Ok(from),
        _ if repo.config("kanban-guard.branch").is_some() => {
            return Err(Error::usage("git config `kanban-guard.branch` would win over the pointer that this writes")
                .hint("unset it, here and on the server:\n    git config --unset kanban-guard.branch"));
        }
        true => format!("{name} is the default branch"),
        false if from.is_pointed_to => format!("the board has a branch of its own already, {}", clip(&from.name)),
        false if repo.current_branch()?.as_deref() == Some(name) => format!("{name} is checked out here"),
        false => return Ok(from),
    };
    Err(Error::usage(cause).hint("run this on a code branch, and name a branch that is for the board alone."))
}

/// The tip of the branch `name`, in the repository that has the board.
fn fetch_if_there(session: &Session, from: &BoardBranch, name: &str, deadline: Instant) -> Result<Option<Oid>> {
    if let Some(remote) = &from.remote {
        let repo = session.open()?;
        if repo.ask_tip(remote, name, deadline)?.is_none() {
            return Ok(None);
        }
        repo.fetch(remote, &[name.to_owned()], deadline)?;
    }
    from.place(&session.open()?).tip(name)
}

/// The new branch changes the settings, so the default branch's rules say who may start it.
fn refusal(landed: &Landed<'_>, new: Oid) -> Result<Option<Verdict>> {
    let mut verdict = check_range(landed.guard, Range { base: Some(landed.tip.commit), head: new, is_update: false })?;
    for finding in &mut verdict.findings {
        (finding.commit, finding.rewrite, finding.remedy) = (None, None, Remedy::None);
    }
    Ok((!verdict.is_accepted()).then_some(verdict))
}

fn send(landed: &Landed<'_>, branch: &str, old: Option<Tip>, new: Oid, deadline: Instant) -> Result<()> {
    let (repo, old) = (landed.guard.repo, old.map(|tip| tip.commit));
    let Some(remote) = &landed.branch.remote else {
        return repo.swap_ref(&format!("refs/heads/{branch}"), old, new, "start the board's branch");
    };
    repo.publish(Push { remote, updates: &[BranchUpdate { branch: branch.to_owned(), old, new }] }, deadline)?;
    // A clone that follows only some branches would not learn of this one.
    repo.fetch(remote, &[branch.to_owned()], deadline)
}

/// The files of the boards in `tree`, from its top.
fn board_files(reader: &Reader<'_>, tree: Oid) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for board in reader.boards(tree) {
        let board = board?;
        let own = board.emptied().changes_to(&board)?.paths;
        paths.extend(own.iter().map(|path| from_top(board.format(), path)));
        paths.extend(board.top_config.and(config_at_top(board.format())).map(str::to_owned));
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}
