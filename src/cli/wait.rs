//! `wait`.

use std::time::{Duration, Instant};

use super::change::seconds;
use super::reading::{ReadArgs, print_items};
use super::run::span;
use super::working::FilterArgs;
use super::{ExitOutcome, reading};
use crate::act::reading::{Freshness, Reading};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words;
use crate::git::deadline_after;
use crate::query::list::Query;
use crate::report::reading::staleness;

#[derive(clap::Args)]
pub struct Args {
    /// Wait for something that can be claimed instead
    #[arg(long)]
    ready: bool,
    /// Look at the board this often
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    every: Duration,
    /// Give up after so long, as in 90s, 30m or 2h, with exit code 3
    #[arg(long = "for", value_name = "SPAN", value_parser = span)]
    limit: Option<Duration>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Who waits, where agents share a git identity
    #[arg(long = "as", env = "KANBAN_GUARD_AS", value_name = "HANDLE", hide_env_values = true)]
    handle: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    let is_mine = !args.ready;
    let query = Query { ready: args.ready, mine: is_mine, filter: args.filter.filter(), ..Query::default() };
    let handle = args.handle.as_deref().filter(|handle| !handle.is_empty());
    let deadline = deadline_after(args.limit.unwrap_or(Duration::MAX));
    let mut was_online = true;
    loop {
        let next_look = deadline_after(args.every).min(deadline);
        let is_last = Instant::now() >= deadline;
        let mut is_found = false;
        let fetch = |session: &mut _| {
            let freshness = args.read.fetch.fetch(session);
            let is_online = !matches!(freshness, Freshness::FetchFailed(_));
            if was_online
                && !is_online
                && let Some(text) = staleness(&freshness)
            {
                reading::note(&text)?;
            }
            was_online = is_online;
            Ok(freshness)
        };
        let look = |reading: &Reading<'_>, printer: &reading::Printer<'_>| {
            let boards = reading.open_all()?;
            let mut matches = reading.list(&boards, &query, handle)?;
            if is_mine {
                reading.keep_what_needs_me(&mut matches, handle)?;
            }
            // What an old board shows may long have been seen to.
            is_found = matches.iter().any(|found| !found.items.is_empty()) && !printer.is_cut_off();
            if is_found { print_items(&matches, reading, printer) } else { Ok(()) }
        };
        args.read.run_after(fetch, look)?;
        if is_found {
            return Ok(ExitOutcome::Accepted);
        }
        if is_last && let Some(limit) = args.limit {
            let what = if args.ready { "nothing could be claimed" } else { "nothing needed you" };
            let error = Error::new(ErrorKind::Usage, format!("{what} within {}", words::span(limit)));
            return args.read.give_up(&error);
        }
        std::thread::sleep(next_look.saturating_duration_since(Instant::now()));
    }
}
