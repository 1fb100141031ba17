//! `list`, `show` and `log`, and what they share with the other commands that read the landed board.

use std::time::Duration;

use serde::Serialize;

use super::change::{Layout, seconds};
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::act::Session;
use crate::act::reading::{Freshness, Reading};
use crate::base::error::{Error, Result};
use crate::base::words::count;
use crate::query::board::OpenBoard;
use crate::query::cards::Filter;
use crate::query::history::History;
use crate::query::item::ItemView;
use crate::query::list::{Matches, Query};
use crate::query::show::Details;
use crate::report::{brief, reading};

#[derive(clap::Args)]
pub struct FetchArgs {
    /// Do not fetch; show the board as it was last fetched
    #[arg(long)]
    pub offline: bool,
    /// Give up the fetch after this long
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every reading command")]
pub struct ReadArgs {
    /// The board's folder, where there are several
    #[arg(long, value_name = "PATH")]
    board: Option<String>,
    /// How the answer is written
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    format: Layout,
    #[command(flatten)]
    pub fetch: FetchArgs,
    #[command(flatten)]
    guard_args: GuardArgs,
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// Words that must each stand in the id or the title
    text: Vec<String>,
    /// Only these statuses, open or not
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    status: Vec<String>,
    /// Only what can be claimed now
    #[arg(long)]
    ready: bool,
    /// Only what is blocked
    #[arg(long)]
    blocked: bool,
    /// Only what I hold, or what waits for me
    #[arg(long)]
    mine: bool,
    /// Only items of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Only the items of this epic
    #[arg(long, value_name = "ID")]
    epic: Option<String>,
    /// Only the items of this sprint
    #[arg(long, value_name = "NAME")]
    sprint: Option<String>,
    /// Closed items too
    #[arg(long)]
    all: bool,
    /// Whom `--mine` means, where agents share a git identity
    #[arg(long = "as", env = "KANBAN_GUARD_AS", value_name = "HANDLE", hide_env_values = true)]
    handle: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    /// In any case, or as its number alone [default: this work tree's claim]
    id: Option<String>,
    /// Print all that an agent needs to begin, in under 10,000 characters
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(clap::Args)]
pub struct LogArgs {
    /// In any case, or as its number alone [default: every item]
    id: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

impl FetchArgs {
    /// Fetches unless told not to, and says so if the board may have moved on.
    pub fn refresh(&self, session: &mut Session) -> Result<Freshness> {
        told(self.fetch(session))
    }

    /// The same without a word.
    pub fn fetch(&self, session: &mut Session) -> Freshness {
        if self.offline {
            session.environment.is_offline = true;
            return Freshness::NotFetched;
        }
        Freshness::after_fetch(session, self.timeout)
    }
}

fn told(freshness: Freshness) -> Result<Freshness> {
    reading::staleness(&freshness).map(|text| note(&text)).transpose()?;
    Ok(freshness)
}

/// Writes a command's answer in the layout that was asked for.
pub struct Printer<'a> {
    format: Layout,
    freshness: &'a Freshness,
}

impl Printer<'_> {
    pub fn is_for_people(&self) -> bool {
        self.format == Layout::Human
    }

    pub fn is_cut_off(&self) -> bool {
        matches!(self.freshness, Freshness::FetchFailed(_))
    }

    pub fn print<T: Serialize>(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> Result<T>) -> Result<()> {
        output::to_stdout(&match self.format {
            Layout::Human => text(),
            Layout::Json => reading::as_json(Ok(json()?), self.freshness),
        })
    }
}

impl ReadArgs {
    pub fn run(&self, answer: impl FnOnce(&Reading<'_>, &Printer<'_>) -> Result<()>) -> Result<ExitOutcome> {
        self.run_after(|session| self.fetch.refresh(session), answer)
    }

    /// The same for a review, whose fetch brings the work of the item `typed` too.
    pub fn run_review(
        &self,
        typed: Option<&str>,
        answer: impl FnOnce(&Reading<'_>, &Printer<'_>) -> Result<()>,
    ) -> Result<ExitOutcome> {
        let fetch = |session: &mut Session| match self.fetch.offline {
            true => self.fetch.refresh(session),
            false => told(Freshness::after_fetch_for_review(session, self.fetch.timeout, self.board.as_deref(), typed)),
        };
        self.run_after(fetch, answer)
    }

    pub fn run_after(
        &self,
        fetch: impl FnOnce(&mut Session) -> Result<Freshness>,
        answer: impl FnOnce(&Reading<'_>, &Printer<'_>) -> Result<()>,
    ) -> Result<ExitOutcome> {
        let mut freshness = Freshness::Current;
        let answered = self.guard_args.session().and_then(|mut session| {
            freshness = fetch(&mut session)?;
            let printer = Printer { format: self.format, freshness: &freshness };
            Reading::with(&session, self.board.as_deref(), |reading| answer(reading, &printer))
        });
        if let (Err(error), Layout::Json) = (&answered, self.format) {
            output::to_stdout(&reading::as_json(Err::<(), _>(error), &freshness))?;
        }
        answered.map(|()| ExitOutcome::Accepted)
    }

    /// Ends with the code for "nothing to do".
    pub fn give_up(&self, why: &Error) -> Result<ExitOutcome> {
        match self.format {
            Layout::Human => note(&format!("{why}."))?,
            Layout::Json => output::to_stdout(&reading::as_json(Err::<(), _>(why), &Freshness::Current))?,
        }
        Ok(ExitOutcome::Exit(3))
    }
}

pub fn print_items(matches: &[Matches<'_>], reading: &Reading<'_>, printer: &Printer<'_>) -> Result<()> {
    #[derive(Serialize)]
    struct Answer {
        items: Vec<ItemView>,
    }
    let views = || matches.iter().map(Matches::views).collect::<Result<Vec<_>>>();
    printer.print(
        || reading::items(matches, reading.landed.guard.now),
        || Ok(Answer { items: views()?.into_iter().flatten().collect() }),
    )
}

pub fn list(args: &ListArgs) -> Result<ExitOutcome> {
    let query = Query {
        text: Some(args.text.join(" ")),
        statuses: args.status.clone(),
        ready: args.ready,
        blocked: args.blocked,
        mine: args.mine,
        all: args.all,
        filter: Filter { kind: args.kind.clone(), epic: args.epic.clone(), sprint: args.sprint.clone() },
    };
    args.read.run(|reading, printer| {
        let boards = reading.open_all()?;
        let matches = reading.list(&boards, &query, args.handle.as_deref().filter(|handle| !handle.is_empty()))?;
        print_items(&matches, reading, printer)?;
        let is_empty = args.read.format == Layout::Human && matches.iter().all(|found| found.items.is_empty());
        let nothing = is_empty.then(|| "no item matches.".to_owned());
        omissions(&boards).iter().chain(&nothing).try_for_each(|text| note(text))
    })
}

pub fn show(args: &ShowArgs) -> Result<ExitOutcome> {
    #[derive(Serialize)]
    struct WithBrief {
        #[serde(flatten)]
        details: Details,
        brief: String,
    }
    let id = args.id.as_deref();
    args.read.run(|reading, printer| {
        if args.brief {
            let brief = brief::text(&reading.brief(id)?);
            return printer
                .print(|| brief.clone(), || Ok(WithBrief { details: reading.details(id)?, brief: brief.clone() }));
        }
        let details = reading.details(id)?;
        printer.print(|| reading::details(&details, reading.landed.guard.now), || Ok(&details))
    })
}

pub fn log(args: &LogArgs) -> Result<ExitOutcome> {
    #[derive(Serialize)]
    struct Answer {
        events: Vec<reading::EventView>,
    }
    args.read.run(|reading, printer| {
        let item = args.id.as_deref().map(|id| reading.item(Some(id))).transpose()?;
        let history = reading.log(item.as_ref().map(|(board, item)| (*board, item.id.as_str())))?;
        printer.print(|| reading::events(&history), || Ok(Answer { events: reading::event_views(&history) }))?;
        cut_short(&history).iter().try_for_each(|text| note(text))
    })
}

/// What a list of these boards leaves out, so that it never passes for complete.
pub fn omissions(boards: &[OpenBoard<'_>]) -> Vec<String> {
    let unread = boards.iter().filter_map(|board| Some(format!("{}/ is not read: {}.", board.root(), board.note()?)));
    let unreadable: usize = boards.iter().map(|board| board.cards.unreadable.len()).sum();
    let left_out =
        || format!("this leaves out {}; `kanban-guard check` says why.", count(unreadable, "unreadable file"));
    unread.chain((unreadable > 0).then(left_out)).collect()
}

pub fn cut_short(history: &History) -> Option<String> {
    history
        .is_partial
        .then(|| "this shallow clone lacks the older history; `git fetch --unshallow` gets it.".to_owned())
}

pub fn note(text: &str) -> Result<()> {
    output::to_stderr(&reading::note(text))
}
