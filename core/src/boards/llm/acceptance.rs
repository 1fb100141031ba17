//! The acceptance gate.

use super::story::{DONE, Story};
use crate::base::words::clip;
use crate::model::finding::Finding;
use crate::model::identity::{Actor, same_handle};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(actor: &Actor<'_>, old: Option<Story<'_>>, new: Story<'_>, out: &mut Vec<Finding>) {
    let was_gated = old.is_some_and(Story::is_gated);
    if !was_gated && !new.is_gated() {
        return;
    }
    let old_owner = old.and_then(|old| old.text("acceptance_owner"));
    let gate = Gate {
        actor,
        story: new,
        owner: old_owner.or_else(|| new.text("acceptance_owner")),
        handles: old.unwrap_or(new).handles(),
    };
    let closes = new.status() == DONE && old.is_some_and(|old| !old.was_closed());
    let stamps = new.has("accepted_by") && old.is_none_or(|old| old.differs(new, "accepted_by"));
    let changes_owner =
        old_owner.is_some_and(|old| new.text("acceptance_owner").is_none_or(|new| !same_handle(old, new)));
    let objection = if closes {
        gate.require("status", "is closed", false).or_else(|| gate.unstamped())
    } else if stamps {
        gate.require("accepted_by", "is marked accepted", false)
    } else {
        None
    };
    out.extend(objection.or_else(|| match (was_gated, new.is_gated()) {
        (true, false) => gate.require("requires_acceptance", "has its gate lifted", true),
        (true, true) if changes_owner => gate.require("acceptance_owner", "is given another acceptance owner", true),
        _ => None,
    }));
}

struct Gate<'a> {
    actor: &'a Actor<'a>,
    story: Story<'a>,
    owner: Option<&'a str>,
    handles: Vec<&'a str>,
}

impl Gate<'_> {
    /// Objects unless the owner, or a maintainer where one will do, is behind the change to `key`.
    fn require(&self, key: &str, deed: &str, or_maintainer: bool) -> Option<Finding> {
        let (id, author) = (&self.story.id, self.actor.author);
        let authority = self
            .owner
            .filter(|owner| author.speaks_for(owner))
            .or(author.handle.filter(|_| or_maintainer && author.is_maintainer));
        if let Some(handle) = authority {
            let doubt = self.actor.doubt(Rule::AcceptanceRequired, handle, &format!("{id} {deed}"), &self.handles)?;
            return Some(self.story.pointing_at(key, doubt));
        }
        let owner = &clip(self.owner.unwrap_or("its acceptance owner"));
        let entitled = if or_maintainer { format!("{owner} or a maintainer") } else { owner.to_owned() };
        let message = if key == "status" {
            format!("only {entitled} may close {id}, and this is {}", author.label())
        } else {
            format!("{id} {deed} by {}, but only {entitled} may do that", author.label())
        };
        let mut help = format!("leave the story in review, and ask {entitled}.");
        if self.owner.is_some() && !author.has_handle(&self.handles) {
            help = format!("{help}\n{}", author.mapping_to(owner));
        }
        Some(self.story.at(key, Rule::AcceptanceRequired, message, help).remedy(Remedy::Undo))
    }

    fn unstamped(&self) -> Option<Finding> {
        let owner =
            self.owner.filter(|owner| self.story.text("accepted_by").is_none_or(|by| !same_handle(by, owner)))?;
        let message = format!("{} is closed without {owner} in `accepted_by`", self.story.id);
        Some(self.story.at("accepted_by", Rule::AcceptanceRequired, message, format!("write `accepted_by: {owner}`.")))
    }
}
