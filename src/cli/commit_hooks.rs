//! `pre-commit` and `commit-msg`.

use std::path::PathBuf;

use super::commit_options::CommitOptions;
use super::session::{Audience, JudgeArgs, variable};
use super::{Outcome, caller, output};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::git::Repo;
use crate::judge::Invocation;
use crate::report::harmless;
use crate::report::warned::note_warnings;
use crate::{act, judge};

#[derive(clap::Args)]
pub struct MessageArgs {
    /// The file that holds the message
    file: PathBuf,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

pub fn pre_commit(judge_args: &JudgeArgs) -> Result<Outcome> {
    judge_args.judge(Audience::Hook, |guard| {
        judge::pre_commit(guard, &invocation(guard.repo)).inspect(|verdict| note_warnings(guard.repo, verdict))
    })
}

pub fn commit_msg(args: &MessageArgs) -> Result<Outcome> {
    args.judge_args.judge(Audience::Hook, |guard| {
        let failed = |verb: &str, error: std::io::Error| {
            Error::io(format_args!("{verb} the message in {}", args.file.display()), error)
        };
        let written = std::fs::read(&args.file).map_err(|error| failed("read", error))?;
        let mut message = written.clone();
        let (verdict, note) = act::commit_msg(guard, &invocation(guard.repo), &mut message)?;
        if let Some(note) = note.filter(|_| args.judge_args.is_for_people()) {
            output::to_stderr(&format!("note: {}\n", harmless(&note)))?;
        }
        if message != written {
            files::overwrite(&args.file, &message).map_err(|error| failed("stamp", error))?;
        }
        note_warnings(guard.repo, &verdict);
        Ok(verdict)
    })
}

fn invocation(repo: &Repo) -> Invocation {
    let options = caller::commit_options(repo);
    let override_line =
        variable("KANBAN_GUARD_OVERRIDE").map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let is_unedited = variable("GIT_EDITOR").is_some_and(|editor| editor == ":");
    let (ran_pre_commit, template) = (options.is_some(), options.as_ref().and_then(|options| template(repo, options)));
    let CommitOptions { amends, allows_empty_message, .. } = options.unwrap_or_default();
    Invocation { amends, ran_pre_commit, is_unedited, template, allows_empty_message, override_line }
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
