//! `serve`.

use std::time::Duration;

use super::change::seconds;
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::serve::{Desk, serve};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, default_value_t = 7420)]
    port: u16,
    /// Show no buttons, and change nothing
    #[arg(long)]
    read_only: bool,
    /// The board's folder, where there are several
    #[arg(long, value_name = "PATH")]
    board: Option<String>,
    /// Merge only if this shell command passes on the merged code
    #[arg(long, env = "KANBAN_GUARD_VERIFY", value_name = "COMMAND", hide_env_values = true)]
    verify: Option<String>,
    /// Fetch this often while a page is open
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    every: Duration,
    /// Give up a fetch or a change after this long
    #[arg(long, value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    timeout: Duration,
    #[arg(long = "as", env = "KANBAN_GUARD_AS", hide = true)]
    handle: Option<String>,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn run(args: Args) -> Result<ExitOutcome> {
    let Args { port, read_only, board, verify, every, timeout, handle, guard_args } = args;
    if let Some(handle) = handle.filter(|handle| !handle.trim().is_empty()) {
        return Err(Error::usage(format!(
            "the desk is for people, and this shell acts as the agent {}",
            clip(&handle)
        ))
        .hint("start it without `--as` and `KANBAN_GUARD_AS`."));
    }
    let verify = verify.filter(|command| !command.trim().is_empty());
    let session = guard_args.session()?.within(timeout);
    let desk = Desk { session, board, is_read_only: read_only, verify, every, timeout };
    serve(desk, port, |address| output::to_stdout(&format!("Serving the board at {address}\n")))?;
    Ok(ExitOutcome::Accepted)
}
