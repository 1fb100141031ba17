//! `init`.

use super::ci::setup::ForgeArgs;
use super::session::GuardArgs;
use super::{ExitOutcome, output};
use crate::base::error::Result;
use crate::install::{self, Moved};
use crate::report::{self, OutputFormat};

#[derive(clap::Args)]
pub struct Args {
    /// What a new board's story ids start with, as WB in WB-001 [default: the initials of the repository's folder]
    #[arg(long)]
    prefix: Option<String>,
    /// Guard this folder of Markdown files with a status, under settings proposed from them and their history
    #[arg(long, value_name = "DIR", conflicts_with = "prefix")]
    from: Option<std::path::PathBuf>,
    /// Keep the board on a branch of its own: push that branch, and leave a pointer to it here
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    #[command(flatten)]
    forge_args: ForgeArgs,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    let options = install::InitOptions {
        prefix: args.prefix.clone(),
        from: args.from.clone(),
        forge: args.forge_args.options()?,
    };
    let steps = match &args.branch {
        None => args.guard_args.with_guard(|guard| install::init(guard, &options))?,
        Some(name) => match install::init_branch(&args.guard_args.session()?, name, &options)? {
            Moved::Done(steps) => steps,
            Moved::Refused(verdict) => {
                output::to_stderr(&report::render(&verdict, OutputFormat::Human, false))?;
                return Ok(ExitOutcome::Refused);
            }
        },
    };
    output::lines(&steps)?;
    Ok(ExitOutcome::Accepted)
}
