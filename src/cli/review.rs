//! `review`, and the flags by which a command decides on an item's work.

use serde::Serialize;

use super::change::text;
use super::reading::{ReadArgs, note};
use super::session::variable;
use super::{ExitOutcome, output, pager};
use crate::act::review::{Closing, VERIFY_VARIABLE, WorkOptions};
use crate::base::error::Result;
use crate::query::review::Wanted;
use crate::report::review;

#[derive(clap::Args)]
pub struct ReviewArgs {
    /// The item [default: the one that has waited longest for you]
    id: Option<String>,
    /// Leave out the diff
    #[arg(long)]
    stat: bool,
    /// Show only what has changed since it was sent back
    #[arg(long)]
    since_review: bool,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(clap::Args)]
pub struct ExpectArgs {
    /// Fail if the item has changed since this commit of the board branch
    #[arg(long, value_name = "COMMIT")]
    expect: Option<String>,
}

#[derive(clap::Args)]
pub struct WorkArgs {
    /// Merge the work into the default branch, in the push that closes the item
    #[arg(long, group = "closing")]
    merge: bool,
    /// Close it, because this commit of the default branch is the work
    #[arg(long, value_name = "COMMIT", group = "closing")]
    merged_as: Option<String>,
    /// Close it now; what depends on it waits until the work is merged
    #[arg(long, group = "closing")]
    merge_later: bool,
    /// A shell command that the work must pass to be handed in or merged [env: KANBAN_GUARD_VERIFY]
    #[arg(long, value_name = "COMMAND", value_parser = text)]
    verify: Option<String>,
    #[command(flatten)]
    expect: ExpectArgs,
}

impl ExpectArgs {
    pub fn options(&self) -> WorkOptions {
        WorkOptions { expect: self.expect.clone(), ..WorkOptions::default() }
    }
}

impl WorkArgs {
    pub fn options(&self) -> WorkOptions {
        let closing = if self.merge {
            Some(Closing::Merge)
        } else if self.merge_later {
            Some(Closing::MergeLater)
        } else {
            self.merged_as.clone().map(Closing::MergedAs)
        };
        WorkOptions {
            closing,
            verify: self.verify.clone().or_else(|| variable(VERIFY_VARIABLE)),
            ..self.expect.options()
        }
    }
}

pub fn review(args: &ReviewArgs) -> Result<ExitOutcome> {
    #[derive(Serialize)]
    struct Nothing {
        item: Option<()>,
    }
    let mut outcome = ExitOutcome::Accepted;
    args.read.run_review(args.id.as_deref(), |reading, printer| {
        let wanted = Wanted { stat_only: args.stat, since_review: args.since_review };
        match reading.review(args.id.as_deref(), wanted)? {
            Some(found) if printer.is_for_people() => {
                let text =
                    output::as_shown(&review::text(&found)).into_owned() + &review::diff(&found, output::has_colour());
                pager::page(reading.landed.guard.repo, &text)
            }
            Some(found) => printer.print(String::new, || Ok(&found)),
            None => {
                outcome = ExitOutcome::Exit(3);
                printer.print(String::new, || Ok(Nothing { item: None }))?;
                note("nothing waits for your review.")
            }
        }
    })?;
    Ok(outcome)
}
