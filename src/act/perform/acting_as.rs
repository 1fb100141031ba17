//! Whose name a command puts into claims and logs.

use crate::base::words::{clip, list};
use crate::boards::Board;
use crate::document::edit::escape;
use crate::model::finding::Finding;
use crate::model::identity::{Identity, same_handle};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

#[derive(Debug, Clone)]
pub struct ActingAs {
    pub handle: String,
    /// It comes from `--as`, now or when the claim was made, and not from the git identity.
    pub is_agent: bool,
}

impl ActingAs {
    /// `author` is the git identity. With the handle comes what speaks against it.
    pub fn of(author: Identity<'_>, agent: Option<&str>, rules: &dyn Board) -> (Self, Option<Finding>) {
        let Some(agent) = agent else {
            let label = if rules.capabilities().has_one_word_handles { author.short_label() } else { author.label() };
            return (Self { handle: escape::one_line(label), is_agent: false }, None);
        };
        let handles = || rules.registry().iter().map(|member| member.handle.as_str());
        let registered = handles().find(|handle| same_handle(handle, agent));
        let objection = if registered.is_none() && !rules.registry().is_empty() {
            let help = format!(
                "ask a maintainer to register it, with `kanban-guard edit {}`. The agents so far are {}.",
                rules.capabilities().registry_file,
                list(handles().map(clip), "and")
            );
            Some(Finding::new(Rule::UnknownAgent, format!("{} is no registered agent", clip(agent)), help))
        } else if author.is_only_an_agent() && !author.is(agent) {
            let message = format!("{} is a registered agent, so it cannot act as {}", author.label(), clip(agent));
            let help = "leave out `--as` and `KANBAN_GUARD_AS`, or share a git identity that is no registered agent.";
            Some(Finding::new(Rule::NotHolder, message, help).remedy(Remedy::None))
        } else {
            None
        };
        (Self { handle: escape::one_line(registered.unwrap_or(agent)), is_agent: true }, objection)
    }

    pub fn agent(&self) -> Option<&str> {
        self.is_agent.then_some(&self.handle)
    }

    pub fn is(&self, handle: &str) -> bool {
        same_handle(&self.handle, handle)
    }
}
