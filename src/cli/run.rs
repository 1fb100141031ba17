//! `run`, and what it shares with `fleet`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::time::Duration;

use super::change::{ChangeArgs, Layout, seconds, text};
use super::working::ChoiceArgs;
use super::{ExitOutcome, output};
use crate::act;
use crate::act::fleet::{self, FleetEvent, FleetJob, FleetMode, Input, Observer};
use crate::base::error::{Error, Result};
use crate::query::cards::Filter;
use crate::report::{brief, outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    attempt: AttemptArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct AttemptArgs {
    /// Run this shell command in each new work tree first, as for `npm ci`
    #[arg(long, value_name = "COMMAND", value_parser = text)]
    setup: Option<String>,
    /// The shell command that the agent's work must pass when it is handed in
    #[arg(long, value_name = "COMMAND", value_parser = text)]
    verify: Option<String>,
    /// Stop an attempt after so long, as in 90s, 30m or 2h
    #[arg(long, value_name = "SPAN", value_parser = span)]
    max_time: Option<Duration>,
    /// Block a story after so many failed attempts in a row
    #[arg(long, value_name = "N", default_value = "3")]
    attempts: NonZeroUsize,
    /// Look at the board this often
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    every: Duration,
    /// The command and its arguments. KANBAN_ITEM tells it the item's id, and KANBAN_BRIEF where its brief is
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl AttemptArgs {
    pub fn job(&self, mode: FleetMode, board: Option<String>, filter: Filter, input: Input) -> Result<FleetJob> {
        Ok(FleetJob {
            mode,
            board,
            filter,
            every: self.every,
            command: self.command.clone(),
            input,
            setup: self.setup.clone(),
            verify: self.verify.clone(),
            max_time: self.max_time,
            attempts: self.attempts.get(),
            own_program: std::env::current_exe().map_err(|error| Error::io("find this program", error))?,
            word_brief: brief::text,
        })
    }
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    let (choice, change) = (&args.choice, &args.change);
    let steps = StepPrinter(change.format);
    let supervise = || {
        if args.attempt.setup.is_some() && choice.worktree.is_none() {
            return Err(Error::usage("`--setup` runs in a new work tree").hint("add `--worktree DIR`."));
        }
        let mode = FleetMode::Run {
            id: choice.id.clone(),
            work_tree: choice.worktree.clone(),
            remark: change.message.clone(),
        };
        let input = if std::io::stdin().is_terminal() { Input::Terminal } else { Input::Inherited };
        let job = args.attempt.job(mode, change.board.clone(), choice.filter.filter(), input)?;
        fleet::supervise(&change.session()?, &job, &change.options(), &steps)
    };
    Ok(ExitOutcome::Exit(supervise().map(|shift| shift.code).unwrap_or_else(|error| {
        let failed = act::Outcome::failed(error);
        steps.tell(&FleetEvent::Trouble(&failed));
        failed.exit_code()
    })))
}

/// Reports each step as its board command would.
struct StepPrinter(Layout);

impl Observer for StepPrinter {
    fn tell(&self, event: &FleetEvent<'_>) {
        let (FleetEvent::Step(step) | FleetEvent::Trouble(step)) = event else { return };
        // Standard output is the command's, and a report that cannot be written must not end the supervision.
        let _ = output::to_stderr(&match self.0 {
            Layout::Human => outcome::result(step) + &outcome::complaints(step),
            Layout::Json => outcome::as_json(step),
        });
    }
}

/// A length of time, as in `90s` or `1h30m`.
pub fn span(given: &str) -> Result<Duration, &'static str> {
    let part = |part: &str| {
        let number = part.trim_end_matches(char::is_alphabetic);
        let (_, unit) =
            [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)].into_iter().find(|it| it.0 == &part[number.len()..])?;
        Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * f64::from(unit)).ok()
    };
    let lower_case = given.trim().to_lowercase();
    let mut parts = lower_case.split_inclusive(char::is_alphabetic).map(part);
    let total = parts.try_fold(Duration::ZERO, |sum, part| sum.checked_add(part?));
    total.filter(|total| !total.is_zero()).ok_or("give a time above 0 with its unit, as in 90s, 30m or 2h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_needs_its_unit() {
        let read = ["90s", "30m", "2H", "1h 30m", "0.5s", "1d"].map(|given| span(given).unwrap().as_secs_f64());
        assert_eq!(read, [90.0, 1800.0, 7200.0, 5400.0, 0.5, 86_400.0]);
        for given in ["", "90", "0s", "-1s", "5ms", "h", "1h30", "2é", "9e99s"] {
            assert!(span(given).is_err(), "{given}");
        }
    }
}
