//! The lines of a commit message by which a maintainer lifts a rule.

use super::commit::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::finding::{Finding, Remedy, Shown};
use crate::limits::MESSAGE_DIRECTIVES;
use crate::message::{self, OVERRIDE_KEY};
use crate::rules::Rule;
use crate::words::{clip, list};

impl<'a> Context<'a> {
    /// The values of the message's lines that start with `key`.
    pub fn directives(&self, key: &'a str) -> Result<Vec<&'a str>> {
        let values: Vec<&str> = message::values(&self.commit.message, key).take(MESSAGE_DIRECTIVES + 1).collect();
        match values.len() {
            ..=MESSAGE_DIRECTIVES => Ok(values),
            _ => Err(Error::new(ErrorKind::Limit, format!("the message has over {MESSAGE_DIRECTIVES} {key} lines"))),
        }
    }

    pub fn overrides(&self, out: &mut Vec<Finding>, lifts: &mut Vec<Rule>) -> Result<()> {
        let (author, maintainers) = (self.actor.author, &self.roster.settings.maintainers);
        for value in self.directives(OVERRIDE_KEY)? {
            let denied = |message: String, help: String| {
                let line = Shown::Unchanged(format!("{OVERRIDE_KEY}: {}", clip(value)));
                Finding::new(Rule::OverrideDenied, message, help).remedy(Remedy::Reword).show(line)
            };
            match (message::parse_override(value), author.handle.filter(|_| author.is_maintainer)) {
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
                    out.extend(self.actor.doubt_pusher(Rule::OverrideDenied, handle, "a rule is overridden", &[]));
                    lifts.push(rule);
                }
            }
        }
        Ok(())
    }
}
