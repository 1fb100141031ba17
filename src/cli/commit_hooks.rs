//! `pre-commit` and `commit-msg`.

use std::path::PathBuf;

use super::session::{Audience, JudgeArgs, variable};
use super::{Outcome, caller};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::git::Repo;
use crate::judge::Invocation;
use crate::{act, judge};

#[derive(clap::Args)]
pub struct MessageArgs {
    /// The file that holds the message
    file: PathBuf,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

pub fn pre_commit(judge_args: &JudgeArgs) -> Result<Outcome> {
    judge_args.judge(Audience::Hook, |guard| judge::pre_commit(guard, &invocation(guard.repo)))
}

pub fn commit_msg(args: &MessageArgs) -> Result<Outcome> {
    args.judge_args.judge(Audience::Hook, |guard| {
        let failed = |verb: &str, error: std::io::Error| {
            Error::io(format_args!("{verb} the message in {}", args.file.display()), error)
        };
        let written = std::fs::read(&args.file).map_err(|error| failed("read", error))?;
        let mut message = written.clone();
        let verdict = act::commit_msg(guard, &invocation(guard.repo), &mut message)?;
        if message != written {
            files::overwrite(&args.file, &message).map_err(|error| failed("stamp", error))?;
        }
        Ok(verdict)
    })
}

fn invocation(repo: &Repo) -> Invocation {
    let amends = caller::commit_amends(repo);
    let override_line =
        variable("KANBAN_GUARD_OVERRIDE").map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let is_unedited = variable("GIT_EDITOR").is_some_and(|editor| editor == ":");
    Invocation { amends: amends == Some(true), ran_pre_commit: amends.is_some(), is_unedited, override_line }
}
