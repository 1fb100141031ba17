//! `status`.

use super::change::Layout;
use super::check::SourceArgs;
use super::reading::FetchArgs;
use super::session::GuardArgs;
use super::{Outcome, output};
use crate::act::reading::Reading;
use crate::base::error::Result;
use crate::query::status::{Status, board_status, status};
use crate::report::status;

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

pub fn run(args: &Args) -> Result<Outcome> {
    let found = match args.landed {
        true => landed(args),
        false => args.guard_args.with_guard(|guard| status(guard, args.source.resolve(guard.repo)?)),
    };
    output::to_stdout(&match args.format {
        Layout::Human => found.as_ref().map(status::as_table).unwrap_or_default(),
        Layout::Json => status::as_json(&found),
    })?;
    found.map(|_| Outcome::Accepted)
}

fn landed(args: &Args) -> Result<Status> {
    let session = args.guard_args.session()?;
    args.fetch.refresh(&session)?;
    Reading::with(&session, None, |reading| {
        let (tip, now) = (reading.landed.tip.commit, reading.landed.guard.now);
        let boards =
            reading.open_all()?.iter().map(|board| board_status(board, Some(tip), now)).collect::<Result<_>>()?;
        Ok(Status { boards, behind: None, faults: reading.landed.audit.faults.len() })
    })
}
