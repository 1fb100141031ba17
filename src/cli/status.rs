//! `status`.

use super::change::Layout;
use super::check::SourceArgs;
use super::reading::FetchArgs;
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::act::Landed;
use crate::act::reading::Reading;
use crate::base::error::Result;
use crate::judge::CheckSource;
use crate::query::status::{Shown, Status, StatusSource, board_status, status};
use crate::report::status;
use crate::snapshot::BoardBranch;

#[derive(clap::Args)]
pub struct Args {
    /// How the status is written
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    format: Layout,
    /// Fetch the board branch and look at that, whatever is checked out
    #[arg(long, conflicts_with = "rev")]
    landed: bool,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    let found = if args.landed { landed(args) } else { as_checked_out(args) };
    output::to_stdout(&match args.format {
        Layout::Human => found.as_ref().map(status::as_table).unwrap_or_default(),
        Layout::Json => status::as_json(&found),
    })?;
    found.map(|_| ExitOutcome::Accepted)
}

/// A board that has a branch of its own is in no checkout of the code, so that is fetched first.
fn as_checked_out(args: &Args) -> Result<Status> {
    let mut session = args.guard_args.session()?;
    let repo = session.open()?;
    let source = args.source.resolve(&repo)?;
    let branch = BoardBranch::of_clone(&repo).ok().flatten();
    if matches!(source, CheckSource::WorkTree) && branch.is_some_and(|branch| branch.is_pointed_to) {
        args.fetch.refresh(&mut session)?;
    } else {
        session.environment.is_offline = true;
    }
    session.with_guard(|guard| status(guard, source))
}

fn landed(args: &Args) -> Result<Status> {
    let mut session = args.guard_args.session()?;
    args.fetch.refresh(&mut session)?;
    Reading::with(&session, None, |reading| {
        let (tip, now) = (reading.landed.tip.commit, reading.landed.guard.now);
        let boards =
            reading.open_all()?.iter().map(|board| board_status(board, Some(tip), now)).collect::<Result<_>>()?;
        let Landed { guard, reader, branch, audit, .. } = reading.landed;
        let shown = Shown::of(guard, reader, StatusSource::of_branch(guard.repo, branch), Some(tip));
        Ok(Status { boards, shown: Some(shown), behind: None, faults: audit.faults.len() })
    })
}
