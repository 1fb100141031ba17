//! `explain`.

use super::{Outcome, output};
use crate::error::{Error, Result};
use crate::rules::{self, Rule};

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name, as in `error[claim-held]`
    rule: Option<String>,
    /// Explain every rule, as Markdown
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let unknown = |name: &str| Error::usage(format!("there is no rule `{name}`")).hint(Rule::advice_for_unknown(name));
    output::to_stdout(&match &args.rule {
        Some(name) => rules::explanation(Rule::named(name).ok_or_else(|| unknown(name))?),
        None if args.all => rules::reference_page(),
        None => rules::table(),
    })?;
    Ok(Outcome::Accepted)
}
