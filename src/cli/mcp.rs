//! `mcp`.

use std::path::PathBuf;
use std::time::Duration;

use super::ExitOutcome;
use super::change::seconds;
use super::session::GuardArgs;
use crate::base::error::{Error, Result};
use crate::mcp::{Agent, serve};

#[derive(clap::Args)]
pub struct Args {
    /// Work in this folder, not in the one where the client starts the server
    #[arg(short = 'C', value_name = "DIR")]
    folder: Option<PathBuf>,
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

pub fn run(args: Args) -> Result<ExitOutcome> {
    let Args { folder, handle, board, timeout, guard_args } = args;
    if let Some(folder) = folder {
        std::env::set_current_dir(&folder).map_err(|error| {
            Error::io(format_args!("work in {}", folder.display()), error).hint("give `-C` the agent's work tree.")
        })?;
    }
    let handle = handle.map(|handle| handle.trim().to_owned()).filter(|handle| !handle.is_empty());
    serve(&Agent { session: Box::new(move || guard_args.session()), handle, board, timeout })
        .map(|()| ExitOutcome::Accepted)
}
