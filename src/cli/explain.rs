//! `explain`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};

use super::{ExitOutcome, output};
use crate::base::error::{Error, Result};
use crate::model::rules::Rule;
use crate::report::rules;

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name, as in `error[claim-held]`
    #[arg(value_parser = RuleName, hide_possible_values = true)]
    rule: Option<String>,
    /// Explain every rule, as Markdown
    #[arg(long, conflicts_with = "rule")]
    all: bool,
}

/// Offers the rules' names for completion, but takes any word, so that [`run`] can advise on a wrong one.
#[derive(Clone)]
struct RuleName;

impl TypedValueParser for RuleName {
    type Value = String;

    fn parse_ref(&self, _: &clap::Command, _: Option<&clap::Arg>, word: &OsStr) -> Result<String, clap::Error> {
        Ok(word.to_string_lossy().into_owned())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Rule::ALL.iter().map(|rule| PossibleValue::new(rule.name()))))
    }
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    let unknown = |name: &str| Error::usage(format!("there is no rule `{name}`")).hint(Rule::advice_for_unknown(name));
    output::to_stdout(&match &args.rule {
        Some(name) => rules::explanation(Rule::named(name).ok_or_else(|| unknown(name))?),
        None if args.all => rules::reference_page(),
        None => rules::table(),
    })?;
    Ok(ExitOutcome::Accepted)
}
