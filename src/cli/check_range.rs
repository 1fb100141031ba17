//! `check-range`.

use super::ExitOutcome;
use super::ci::{JobArgs, Trigger};
use super::session::{Audience, JudgeArgs};
use crate::audit::check_audited;
use crate::base::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::judge::{Guard, Range, SquashForecast, headed_for, scope_under};
use crate::model::SETTINGS_FILE;
use crate::settings::Settings;
use crate::snapshot::BoardBranch;

#[derive(clap::Args)]
pub struct Args {
    /// BASE..HEAD, BASE...HEAD or BASE HEAD. One revision alone, or an all-zero BASE, means its whole history
    /// [default: the CI event's range, else from the remote's board branch, or its default branch for code, to HEAD]
    #[arg(value_name = "RANGE", num_args = 0..=2)]
    revisions: Vec<String>,
    /// HEAD replaced BASE, so that a force-push counts as one
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    job_args: JobArgs,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    args.judge_args.judge(Audience::Command, |guard| {
        let repo = guard.repo;
        if args.revisions.is_empty()
            && let Some(event) = Trigger::of_this_job()?
        {
            let range = event.range(guard, &args.job_args)?;
            let range = Range { is_update: range.is_update || args.update, ..range };
            return check_audited(guard, range, event.squash_forecast(&args.job_args).as_ref());
        }
        let (base, head) = match &args.revisions[..] {
            [] => (Some(remote_base(guard)?), "HEAD"),
            [base, head, ..] => (resolve_base(repo, base)?, head.as_str()),
            [range] => match range.split_once("...").or_else(|| range.split_once("..")) {
                Some((base, head)) => (resolve_base(repo, or_head(base))?, or_head(head)),
                None => (None, range.as_str()),
            },
        };
        let range = Range { base, head: repo.resolve(head)?, is_update: args.update };
        if let Some(settings) = uncommitted_settings(guard, range)? {
            let guard = Guard { overlay: Some(settings), ..guard.clone() };
            return check_audited(&guard, range, Some(&SquashForecast::default()));
        }
        check_audited(guard, range, Some(&SquashForecast::default()))
    })
}

/// The settings that `init` has just written, for a look at the history before they are committed.
fn uncommitted_settings(guard: &Guard<'_>, range: Range) -> Result<Option<Settings>> {
    let repo = guard.repo;
    let is_own_history = range.base.is_none() && repo.find_ref("HEAD")? == Some(range.head);
    if !is_own_history || guard.overlay.is_some() || repo.work_dir().is_none() {
        return Ok(None);
    }
    if scope_under(guard, guard.tip(range.head)?.tree, &[])?.has_settings {
        return Ok(None);
    }
    let scope = scope_under(guard, repo.work_tree(&[SETTINGS_FILE])?, &[])?;
    Ok(scope.has_settings.then_some(scope.settings))
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() { "HEAD" } else { revision }
}

fn resolve_base(repo: &Repo, base: &str) -> Result<Option<Oid>> {
    let is_zero = base.len() >= 7 && base.bytes().all(|digit| digit == b'0');
    (!is_zero).then(|| repo.resolve(base)).transpose()
}

fn remote_base(guard: &Guard<'_>) -> Result<Oid> {
    let repo = guard.repo;
    if let Some(branch) = BoardBranch::for_judging(repo)?.filter(|branch| branch.remote.is_some())
        && let Some(tip) = headed_for(guard, &branch, repo.resolve("HEAD")?)?
    {
        return Ok(tip);
    }
    let hint = match repo.narrow_remote()? {
        Some(_) => repo.fetch_advice()?,
        None => "name a range such as `main..HEAD`, or `HEAD` for the whole history.".into(),
    };
    Err(Error::usage("no range is given, and no remote's board branch has been fetched").hint(hint))
}
