//! `adopt`.

use super::session::GuardArgs;
use super::{Outcome, output};
use crate::act::{RememberedClaim, adopt};
use crate::base::error::Result;
use crate::report::harmless;

#[derive(clap::Args)]
pub struct Args {
    /// The item whose current claim is to be stamped
    #[arg(required_unless_present = "none")]
    id: Option<String>,
    /// Stamp nothing until the next claim is committed here
    #[arg(long, conflicts_with = "id")]
    none: bool,
    #[command(flatten)]
    guard_args: GuardArgs,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let said = args.guard_args.with_guard(|guard| match &args.id {
        Some(id) => adopt(guard, id)
            .map(|(claim, holder)| format!("Work committed here is now stamped with the claim of {holder}: {claim}")),
        None => RememberedClaim::decline(guard.repo)
            .map(|()| "Work committed here is stamped with no claim, until the next one.".into()),
    })?;
    output::to_stdout(&format!("{}\n", harmless(&said)))?;
    Ok(Outcome::Accepted)
}
