//! `audit` and `repair`.

use super::ExitOutcome;
use super::change::ChangeArgs;
use super::session::{Audience, JudgeArgs};
use crate::act::{self, Options, Repair};
use crate::audit::{Audit, Reach};
use crate::base::error::{Error, Result};
use crate::snapshot::BoardBranch;

#[derive(clap::Args)]
pub struct AuditArgs {
    /// Audit the board branch as it was last fetched
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

#[derive(clap::Args)]
pub struct RepairArgs {
    /// The commit that `audit` names
    commit: String,
    /// Let the change stand, for the reason that `-m` gives
    #[arg(long, requires = "message")]
    keep: bool,
    #[command(flatten)]
    change_args: ChangeArgs,
}

pub fn audit(args: &AuditArgs) -> Result<ExitOutcome> {
    // A bare repository is the server, or a mirror that its owner keeps up to date.
    let fetch = |session: act::Session| match !args.offline && session.open()?.work_dir().is_some() {
        true => act::fetch_whole_board(&session, Options::default().timeout),
        false => Ok(()),
    };
    let fetched = args.judge_args.guard_args.session().and_then(fetch);
    args.judge_args.judge(Audience::Command, |guard| {
        fetched?;
        let branch = BoardBranch::of_clone(guard.repo)?.filter(|branch| branch.tip.is_some() || branch.is_pointed_to);
        let branch = branch.ok_or_else(|| {
            Error::usage("there is no board branch to audit")
                .hint("fetch it, or name it in git config `kanban-guard.branch`.")
        })?;
        Ok(Audit::of(guard, &branch, None, Reach::Everything)?.verdict())
    })
}

pub fn repair(args: &RepairArgs) -> Result<ExitOutcome> {
    let change = &args.change_args;
    let request = Repair { commit: args.commit.clone(), keep: args.keep, remark: change.message.clone() };
    change.run(|session| Ok(act::repair(session, &request, &change.options())))
}
