//! `mcp`.

use std::time::Duration;

use super::Outcome;
use super::change::seconds;
use super::session::GuardArgs;
use crate::base::error::Result;
use crate::mcp::{Agent, serve};

#[derive(clap::Args)]
pub struct Args {
    /// Act as this registered agent, where agents share a git identity
    #[arg(long = "as", env = "KANBAN_GUARD_AS", value_name = "HANDLE", hide_env_values = true)]
    handle: Option<String>,
    /// The board's folder, where there are several
    #[arg(long, value_name = "PATH")]
    board: Option<String>,
    /// Give up a fetch or a change after this long
    #[arg(long, value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { handle, board, timeout, guard_args } = args;
    let handle = handle.filter(|handle| !handle.trim().is_empty());
    serve(Agent { session: Box::new(move || guard_args.session()), handle, board, timeout }).map(|()| Outcome::Accepted)
}
