//! `pre-commit`, `prepare-commit-msg` and `commit-msg`.

use std::path::{Path, PathBuf};

use super::commit_options::CommitOptions;
use super::session::{Audience, GuardArgs, JudgeArgs, variable};
use super::{ExitOutcome, caller, output};
use crate::act;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::git::Repo;
use crate::judge::Invocation;
use crate::report::harmless;
use crate::report::warned::note_warnings;

#[derive(clap::Args)]
pub struct MessageArgs {
    /// The file that holds the message
    file: PathBuf,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

#[derive(clap::Args)]
pub struct PrepareArgs {
    /// The file that holds the message
    file: PathBuf,
    /// Where the message comes from, as git says it
    source: Vec<String>,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn pre_commit(judge_args: &JudgeArgs) -> Result<ExitOutcome> {
    judge_args.judge(Audience::Hook, |guard| {
        act::pre_commit(guard, &invocation(guard.repo)).inspect(|verdict| note_warnings(guard.repo, verdict))
    })
}

/// It never stops a commit: `--no-verify` does not skip it, so nobody could get past it.
pub fn prepare_commit_msg(args: &PrepareArgs) -> Result<ExitOutcome> {
    let stamped = args.guard_args.with_guard(|guard| {
        let invocation = invocation(guard.repo);
        if invocation.runs_hooks || args.source.first().is_some_and(|source| source == "template") {
            return Ok(());
        }
        edit_message(&args.file, |message| act::prepare_commit_msg(guard, &invocation, message))
    });
    if let Err(error) = stamped {
        output::to_stderr(&format!("warning: this commit is not stamped: {}\n", harmless(&error.cause)))?;
    }
    Ok(ExitOutcome::Accepted)
}

pub fn commit_msg(args: &MessageArgs) -> Result<ExitOutcome> {
    args.judge_args.judge(Audience::Hook, |guard| {
        let verdict = edit_message(&args.file, |message| act::commit_msg(guard, &invocation(guard.repo), message))?;
        note_warnings(guard.repo, &verdict);
        Ok(verdict)
    })
}

fn edit_message<T>(file: &Path, edit: impl FnOnce(&mut Vec<u8>) -> Result<T>) -> Result<T> {
    let failed = |verb: &str, error| Error::io(format_args!("{verb} the message in {}", file.display()), error);
    let written = std::fs::read(file).map_err(|error| failed("read", error))?;
    let mut message = written.clone();
    let result = edit(&mut message)?;
    if message != written {
        files::overwrite(file, &message).map_err(|error| failed("stamp", error))?;
    }
    Ok(result)
}

fn invocation(repo: &Repo) -> Invocation {
    let options = caller::commit_options(repo);
    let override_line =
        variable("KANBAN_GUARD_OVERRIDE").map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let is_unedited = variable("GIT_EDITOR").is_some_and(|editor| editor == ":");
    let runs_hooks = options.as_ref().is_some_and(|options| !options.skips_hooks);
    let template = options.as_ref().and_then(|options| template(repo, options));
    let CommitOptions { amends, allows_empty_message, .. } = options.unwrap_or_default();
    Invocation { amends, runs_hooks, is_unedited, template, allows_empty_message, override_line }
}

/// The text of the commit template, if git will compare the message with it.
fn template(repo: &Repo, options: &CommitOptions) -> Option<String> {
    let cleanup = options.cleanup.clone().or_else(|| repo.config("commit.cleanup"));
    let keeps_comments = cleanup.is_some_and(|mode| ["verbatim", "whitespace"].contains(&mode.as_str()));
    if options.has_message || options.allows_empty_message || keeps_comments {
        return None;
    }
    // Hooks run at the top of the work tree, and `GIT_PREFIX` is where git was called.
    let given =
        options.template.as_ref().map(|path| PathBuf::from(variable("GIT_PREFIX").unwrap_or_default()).join(path));
    let bytes = std::fs::read(given.or_else(|| repo.config_path("commit.template"))?).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
