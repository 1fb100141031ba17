//! `fleet` and `clean`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::change::{Layout, seconds, text};
use super::live::LiveView;
use super::run::AttemptArgs;
use super::session::GuardArgs;
use super::working::FilterArgs;
use super::{ExitOutcome, output};
use crate::act::fleet::{self, FleetEvent, FleetMode, FleetOverview, Input, Observer};
use crate::act::{self, Options};
use crate::base::error::{Error, Result};
use crate::report::fleet::{self as words, Chronicle};
use crate::report::outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The workers [default: the registered agents that are no maintainers]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = text)]
    agents: Vec<String>,
    /// Where work trees and logs go [default: NAME-work, beside the clone]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Start no new story while so many wait for review
    #[arg(long, value_name = "N")]
    max_waiting: Option<NonZeroUsize>,
    /// End when nothing runs and nothing can start, instead of waiting for work
    #[arg(long)]
    until_idle: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    attempt: AttemptArgs,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
pub struct CleanArgs {
    /// Also delete the remote's story and salvage branches whose work is merged
    #[arg(long)]
    remote: bool,
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
struct CommonArgs {
    /// The board's folder, where there are several
    #[arg(long, value_name = "PATH")]
    board: Option<String>,
    /// Give up a fetch or a push after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// How the output is written
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    format: Layout,
    #[command(flatten)]
    guard_args: GuardArgs,
}

impl CommonArgs {
    /// A program that asked for JSON gets its error as JSON.
    fn fail(&self, error: Error) -> Result<ExitOutcome> {
        if self.format == Layout::Human {
            return Err(error);
        }
        output::to_stdout(&outcome::as_json(&act::Outcome::failed(error)))?;
        Ok(ExitOutcome::Exit(2))
    }
}

pub fn fleet(args: &Args) -> Result<ExitOutcome> {
    let common = &args.common;
    let mode = FleetMode::Fleet {
        agents: args.agents.clone(),
        folder: args.dir.clone(),
        max_waiting: args.max_waiting.map(NonZeroUsize::get),
        until_idle: args.until_idle,
    };
    let job = args.attempt.job(mode, common.board.clone(), args.filter.filter(), Input::Nothing)?;
    let options = Options { timeout: common.timeout, ..Options::default() };
    let live = if common.format == Layout::Human { LiveView::of_terminal() } else { None };
    let is_live = live.is_some();
    let printer =
        FleetPrinter { format: common.format, screen: Mutex::new(Screen { chronicle: Chronicle::default(), live }) };
    let shift = std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        if is_live {
            let printer = &printer;
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    printer.screen().print("");
                }
            });
        }
        fleet::supervise(&common.guard_args.session()?, &job, &options, &printer)
    });
    // This takes the live lines off the screen.
    drop(printer);
    let shift = match shift {
        Ok(shift) => shift,
        Err(error) => return common.fail(error),
    };
    output::to_stdout(&match common.format {
        Layout::Human => words::summary(&shift.tally),
        Layout::Json => words::summary_as_json(&shift.tally, chrono::Utc::now()),
    })?;
    Ok(ExitOutcome::Exit(shift.code))
}

struct FleetPrinter {
    format: Layout,
    screen: Mutex<Screen>,
}

struct Screen {
    chronicle: Chronicle,
    live: Option<LiveView>,
}

impl FleetPrinter {
    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Screen {
    /// A report that cannot be written must not end the supervision.
    fn print(&mut self, text: &str) {
        let _ = match &mut self.live {
            Some(live) => live.print_above(text),
            None => output::to_stdout(text),
        };
    }
}

impl Observer for FleetPrinter {
    fn tell(&self, event: &FleetEvent<'_>) {
        let (mut screen, now) = (self.screen(), chrono::Utc::now());
        let text = match self.format {
            Layout::Human => screen.chronicle.text(event, now),
            Layout::Json => words::as_json(event, now),
        };
        if !text.is_empty() {
            screen.print(&text);
        }
    }

    fn show(&self, overview: FleetOverview) {
        if let Some(live) = &mut self.screen().live {
            live.overview = Some(overview);
            let _ = live.print_above("");
        }
    }
}

pub fn clean(args: &CleanArgs) -> Result<ExitOutcome> {
    let common = &args.common;
    let options = Options { dry_run: args.dry_run, timeout: common.timeout, ..Options::default() };
    let session = common.guard_args.session();
    let cleaned = match session.and_then(|it| fleet::clean(&it, common.board.as_deref(), args.remote, &options)) {
        Ok(cleaned) => cleaned,
        Err(error) => return common.fail(error),
    };
    output::to_stdout(&match common.format {
        Layout::Human => words::cleaned(&cleaned, args.dry_run),
        Layout::Json => words::cleaned_as_json(&cleaned),
    })?;
    Ok(ExitOutcome::Accepted)
}
