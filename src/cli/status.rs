//! `status`.

use super::check::SourceArgs;
use super::session::GuardArgs;
use super::{Outcome, output};
use crate::base::error::Result;
use crate::query::status::status;
use crate::report::status;

#[derive(clap::Args)]
pub struct Args {
    /// How the status is written
    #[arg(long, value_enum, default_value_t = Layout::Human)]
    format: Layout,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    guard_args: GuardArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Layout {
    Human,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let boards = args.guard_args.with_guard(|guard| status(guard, args.source.resolve(guard.repo)?));
    output::to_stdout(&match args.format {
        Layout::Human => boards.as_deref().map(status::as_table).unwrap_or_default(),
        Layout::Json => status::as_json(&boards),
    })?;
    boards.map(|_| Outcome::Accepted)
}
