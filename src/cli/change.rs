//! What every command that changes the board shares: its flags, its output and its exit code.

use std::time::Duration;

pub use super::input::text;
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::act::{self, Handover, Options, Request, Session, Target};
use crate::base::error::Result;
use crate::document::edit::escape;
use crate::model::action::Action;
use crate::report::outcome;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every board command")]
pub struct ChangeArgs {
    /// Say this in the item's log
    #[arg(short, long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Act as this registered agent, where agents share a git identity
    #[arg(long = "as", env = "KANBAN_GUARD_AS", value_name = "HANDLE", hide_env_values = true)]
    handle: Option<String>,
    /// The board's folder, where there are several
    #[arg(long, value_name = "PATH")]
    pub board: Option<String>,
    /// Show the diff and the verdict, and land nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// How the result is written
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    pub format: Layout,
    #[command(flatten)]
    pub guard_args: GuardArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    Human,
    Json,
}

impl ChangeArgs {
    pub fn options(&self) -> Options {
        Options { dry_run: self.dry_run, timeout: self.timeout, ..Options::default() }
    }

    pub fn handle(&self) -> Option<String> {
        self.handle.as_deref().map(str::trim).filter(|handle| !handle.is_empty()).map(escape::one_line)
    }

    pub fn session(&self) -> Result<Session> {
        Ok(Session { agent: self.handle(), ..self.guard_args.session()?.within(self.timeout) })
    }

    pub fn request(&self, action: Action, target: Target) -> Request {
        Request { action, target, board: self.board.clone(), handle: self.handle(), remark: self.message.clone() }
    }

    pub fn handover(&self, id: Option<String>) -> Handover {
        Handover { id, board: self.board.clone(), handle: self.handle(), remark: self.message.clone() }
    }

    pub fn perform(&self, action: Action, target: Target) -> Result<ExitOutcome> {
        self.run(|session| Ok(act::perform(session, &self.request(action, target), &self.options())))
    }

    /// Runs a command and reports it. An error is reported like any other ending, so that JSON is always written.
    pub fn run(&self, command: impl FnOnce(&Session) -> Result<act::Outcome>) -> Result<ExitOutcome> {
        self.report(&self.session().and_then(|session| command(&session)).unwrap_or_else(act::Outcome::failed))
    }

    pub fn report(&self, ended: &act::Outcome) -> Result<ExitOutcome> {
        match self.format {
            Layout::Human => {
                output::to_stdout(&outcome::result(ended))?;
                output::to_stderr(&outcome::complaints(ended))?;
            }
            Layout::Json => output::to_stdout(&outcome::as_json(ended))?,
        }
        Ok(ExitOutcome::Exit(ended.exit_code()))
    }
}

pub fn seconds(given: &str) -> Result<Duration, &'static str> {
    let span = given.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| !span.is_zero()).ok_or("give a number of seconds above 0")
}
