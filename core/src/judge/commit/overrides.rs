//! The lines of a commit message by which a maintainer lifts a rule.

use super::Context;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::model::finding::{ExcerptLine, Finding};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::model::trailers;
use crate::model::trailers::OVERRIDE_KEY;

pub fn check_overrides(context: &Context<'_>, out: &mut Vec<Finding>, lifts: &mut Vec<Rule>) -> Result<()> {
    let (author, maintainers) = (context.actor.author, context.roster.maintainers);
    for value in context.directives(OVERRIDE_KEY)? {
        let denied = |message: String, help: String| {
            let line = ExcerptLine::Unchanged(format!("{OVERRIDE_KEY}: {}", clip(value)));
            Finding::new(Rule::OverrideDenied, message, help).remedy(Remedy::Reword).show(line)
        };
        match (trailers::parse_override(value), author.handle.filter(|_| author.is_maintainer)) {
            (_, None) if maintainers.is_empty() => out.push(denied(
                "nobody can override a rule, because the settings name no maintainers".into(),
                "remove the line, and mend what the rule objects to.".into(),
            )),
            (_, None) => out.push(denied(
                format!("{} overrides a rule, but is not a maintainer", author.label()),
                format!(
                    "remove the line. Mend what the rule objects to, or ask {} to make the commit.",
                    list(maintainers, "or")
                ),
            )),
            (Err(flaw), Some(_)) => {
                out.push(denied(
                    format!("the override {flaw}"),
                    format!("write `{OVERRIDE_KEY}: rule-name the reason`."),
                ));
            }
            (Ok(rule), Some(handle)) => {
                let doubt = context.actor.doubt(Rule::OverrideDenied, handle, "a rule is overridden", &[]);
                lifts.extend(doubt.as_ref().is_none_or(|doubt| !is_unsigned(context, doubt)).then_some(rule));
                out.extend(doubt);
            }
        }
    }
    Ok(())
}

/// A doubt about the pusher may yet be excused, so the verdict weighs that one. A missing signature is final.
pub fn is_unsigned(context: &Context<'_>, doubt: &Finding) -> bool {
    doubt.rule == Rule::SignatureRequired && doubt.refuses() && context.actor.proof.is_enforced
}
