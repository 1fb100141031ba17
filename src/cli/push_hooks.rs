//! `pre-push` and `pre-receive`.

use std::io::Read;

use super::Outcome;
use super::session::{Audience, Judging, variable};
use crate::engine::{Remote, Update};
use crate::error::{Error, Result};
use crate::hook_input;

/// Where each forge names the authenticated pusher, after the guard's own variable.
const PUSHER_VARIABLES: [&str; 6] =
    ["KANBAN_GUARD_PUSHER", "GITEA_PUSHER_NAME", "GL_USERNAME", "GITHUB_USER_LOGIN", "BB_USER_NAME", "GL_USER"];

#[derive(clap::Args)]
pub struct PrePushArgs {
    /// The remote's name [default: the one this branch follows]
    remote: Option<String>,
    /// Its address, which git passes and the guard does not use
    url: Option<std::ffi::OsString>,
    #[command(flatten)]
    judging: Judging,
}

pub fn pre_receive(judging: &Judging) -> Result<Outcome> {
    judging.judge(Audience::Hook, |guard| {
        let updates = hook_input::pre_receive(&standard_input()?)?;
        let pusher = PUSHER_VARIABLES.into_iter().find_map(variable);
        guard.check_push(
            &Remote::server(guard.repo),
            &updates,
            pusher.as_deref(),
            guard.repo.config_flag("kanban-guard.optIn")?,
        )
    })
}

pub fn pre_push(args: &PrePushArgs) -> Result<Outcome> {
    args.judging.judge(Audience::Hook, |guard| {
        let repo = guard.repo;
        let name = match &args.remote {
            Some(remote) => repo.remote_at(remote).unwrap_or_else(|| remote.clone()),
            None => repo.default_remote()?.unwrap_or_else(|| "origin".into()),
        };
        let remote = Remote::fetched(repo, &name);
        let mut updates = hook_input::pre_push(&standard_input()?)?;
        for update in updates.iter_mut().filter(|update| update.old.is_some_and(|old| !repo.objects.contains(old))) {
            fall_back_on_fetched(update, &remote)?;
        }
        guard.check_push(&remote, &updates, None, false)
    })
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
