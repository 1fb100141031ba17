//! `run`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::time::Duration;

use super::change::{ChangeArgs, Layout, seconds};
use super::working::ChoiceArgs;
use super::{Outcome, output};
use crate::act::{self, Job};
use crate::base::error::Result;
use crate::model::action::Action;
use crate::report::outcome;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Look at the board this often
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    every: Duration,
    /// The command and its arguments. KANBAN_ITEM tells it the item's id
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut words = args.command.iter().cloned();
    let job = Job {
        claim: args.change.request(Action::Claim, args.choice.target()),
        work_tree: args.choice.worktree.clone(),
        every: args.every,
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        shares_terminal: std::io::stdin().is_terminal(),
    };
    // Standard output is the command's, and a report that cannot be written must not end the supervision.
    let tell = |step: &act::Outcome| {
        let _ = output::to_stderr(&match args.change.format {
            Layout::Human => outcome::result(step) + &outcome::complaints(step),
            Layout::Json => outcome::as_json(step),
        });
    };
    let session = args.change.session();
    let code = session.and_then(|session| act::run(&session, &job, &args.change.options(), &tell));
    Ok(Outcome::Exit(code.unwrap_or_else(|error| {
        let failed = act::Outcome::failed(error);
        tell(&failed);
        failed.exit_code()
    })))
}
