//! `pre-push` and `pre-receive`.

use std::io::Read;

use super::session::{Audience, JudgeArgs, variable};
use super::{ExitOutcome, output};
use crate::base::error::{Error, Result};
use crate::git::{Graph, Repo, USUAL_REMOTE};
use crate::judge::hook_input;
use crate::judge::{Update, check_push};
use crate::report::warned::drop_shown_warnings;
use crate::snapshot::{BoardBranch, Remote, Upstream};

/// Where each forge names the authenticated pusher.
const PUSHER_VARIABLES: [&str; 5] =
    ["GITEA_PUSHER_NAME", "GL_USERNAME", "GITHUB_USER_LOGIN", "BB_USER_NAME", "GL_USER"];

#[derive(clap::Args)]
pub struct PrePushArgs {
    /// The remote's name [default: the one this branch follows]
    remote: Option<String>,
    /// Its address, which git passes and the guard does not use
    url: Option<std::ffi::OsString>,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

pub fn pre_receive(judge_args: &JudgeArgs) -> Result<ExitOutcome> {
    // GitLab's web pages show only the lines that start so.
    if ["GL_ID", "GL_USERNAME"].into_iter().any(|name| variable(name).is_some()) {
        output::prefix_stderr("GL-HOOK-ERR: ");
    }
    judge_args.judge(Audience::Hook, |guard| {
        let updates = hook_input::pre_receive(&standard_input()?)?;
        check_push(
            guard,
            &Remote::server(guard.repo),
            &updates,
            pusher().as_deref(),
            guard.repo.config_flag("kanban-guard.optIn")?,
        )
    })
}

/// Gitea and Forgejo name the repository's owner for a push with a deploy key, so such a key gets a name of its own.
fn pusher() -> Option<String> {
    let deploy_key = || variable("GITEA_DEPLOY_KEY_ID").filter(|id| id != "0").map(|id| format!("deploy-key-{id}"));
    variable("KANBAN_GUARD_PUSHER").or_else(deploy_key).or_else(|| PUSHER_VARIABLES.into_iter().find_map(variable))
}

pub fn pre_push(args: &PrePushArgs) -> Result<ExitOutcome> {
    args.judge_args.judge(Audience::Hook, |guard| {
        let repo = guard.repo;
        let name = match args.remote.clone().or_else(|| variable("PRE_COMMIT_REMOTE_NAME")) {
            Some(remote) => repo.remote_at(&remote).unwrap_or(remote),
            None => repo.default_remote()?.unwrap_or_else(|| USUAL_REMOTE.into()),
        };
        let remote = Remote::fetched(repo, &name);
        let mut updates = hook_input::pre_push(&standard_input()?)?;
        if updates.is_empty() {
            updates.extend(update_from_pre_commit(repo, &remote)?);
        }
        for update in updates.iter_mut().filter(|update| update.old.is_some_and(|old| !repo.objects.contains(old))) {
            fall_back_on_fetched(update, &remote)?;
        }
        // The clone's board branch stands in for that of a remote that was never fetched, or that is only a fork.
        let board = BoardBranch::for_judging(repo)?;
        let is_fork = |board: &BoardBranch| -> Result<bool> {
            if updates.iter().any(|update| update.name.strip_prefix("refs/heads/") == Some(&board.name)) {
                return Ok(false);
            }
            // Claims land upstream, also where the fork has commits of its own.
            if board.remote.as_deref() == Some(Upstream::NAME) {
                return Ok(true);
            }
            let tips = board.tip.zip(remote.tip(&board.name)?).filter(|(own, its)| own != its);
            Ok(tips.is_some_and(|(own, its)| Graph::new(&repo.objects).reaches(&[own], its).unwrap_or(false)))
        };
        let mut verdict = match board
            .as_ref()
            .and_then(|board| Some((board, board.remote.as_ref().filter(|usual| **usual != name)?)))
        {
            Some((board, usual)) if remote.branches()?.is_empty() || is_fork(board)? => {
                check_push(guard, &Remote::fetched(repo, usual), &updates, None, false)
            }
            _ => check_push(guard, &remote, &updates, None, false),
        }?;
        if args.judge_args.is_for_people() {
            drop_shown_warnings(repo, &mut verdict);
        }
        Ok(verdict)
    })
}

/// The pre-commit framework reads git's lines itself, and passes on the first ref that has anything new.
fn update_from_pre_commit(repo: &Repo, remote: &Remote<'_>) -> Result<Option<Update>> {
    let Some(name) = variable("PRE_COMMIT_REMOTE_BRANCH").filter(|name| name.starts_with("refs/heads/")) else {
        return Ok(None);
    };
    // It names no commits when the push reaches back to the root.
    let new = variable("PRE_COMMIT_TO_REF").or_else(|| variable("PRE_COMMIT_LOCAL_BRANCH"));
    let mut update = Update { name, old: None, new: Some(repo.resolve(new.as_deref().unwrap_or("HEAD"))?) };
    // Its "from" may be no more than where the new commits fork, so what has been fetched is the better guide.
    fall_back_on_fetched(&mut update, remote)?;
    if update.old.is_none() {
        update.old = variable("PRE_COMMIT_FROM_REF").map(|from| repo.resolve(&from)).transpose()?;
    }
    Ok(Some(update))
}

/// The server's ref has moved since the last fetch. Git will refuse the push unless it is forced.
fn fall_back_on_fetched(update: &mut Update, remote: &Remote<'_>) -> Result<()> {
    update.old = update.name.strip_prefix("refs/heads/").map(|branch| remote.tip(branch)).transpose()?.flatten();
    Ok(())
}

fn standard_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).map_err(|error| Error::io("read standard input", error))?;
    Ok(input)
}
