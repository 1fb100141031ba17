//! What only a clone can know, checked before the judge sees the change. The judge goes by handles, and agents may
//! share one. The findings are ordinary ones, under the levels in the settings.

use super::acting_as::ActingAs;
use super::{Request, Target};
use crate::act::Landed;
use crate::act::claims::{Held, Memory, Workplace};
use crate::act::salvage::has_work_here;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, duration, shell};
use crate::document::Time;
use crate::model::action::Action;
use crate::model::finding::Finding;
use crate::model::item::{Item, State};
use crate::model::remedy::{Remedy, Salvage};
use crate::model::rules::Rule;
use crate::snapshot::{End, Standing};

/// A request about an item that exists.
pub struct ClaimCheck<'a> {
    pub request: &'a Request,
    pub item: &'a Item,
    pub state: &'a State,
    /// This clone's claim on the item.
    pub own: Option<&'a Held>,
    pub acting_as: &'a ActingAs,
    pub now: Time,
}

impl ClaimCheck<'_> {
    pub fn is_so_already(&self) -> bool {
        let is_held_here = self.standing().is_some_and(Standing::is_held) && self.other_holder().is_none();
        match self.request.action {
            Action::Claim | Action::Reclaim => is_held_here && self.state.worker().is_some(),
            // No lease runs during a review.
            Action::Heartbeat => {
                !self.is_lost() && self.state.worker().is_none() && (is_held_here || self.state.claim.is_some())
            }
            _ => false,
        }
    }

    pub fn objection(&self) -> Result<Option<Finding>> {
        let (id, state) = (&self.item.id, self.state);
        if let Some(held) = self.own
            && self.is_lost()
            && self.is_under_the_claim()
        {
            return Ok(Some(self.overtaken(held)));
        }
        let has_lapsed = self.standing() == Some(&Standing::Ended(End::Lapsed));
        Ok(match (&self.request.action, state.worker()) {
            (Action::Claim, Some(holder)) => Some(self.held(holder)),
            (Action::Reclaim, Some(holder)) if self.lease_end().is_some_and(|end| end > self.now) => {
                Some(self.held(holder))
            }
            (Action::Reclaim, None) => {
                return Err(Error::usage(format!("{id} is {}, so it has no claim to take over", clip(&state.status)))
                    .hint(format!("`kanban-guard claim {}` takes an item that is free.", shell(id))));
            }
            (Action::Heartbeat, None) => Some(self.unheld()),
            (Action::Move { .. }, None) if has_lapsed && matches!(self.request.target, Target::OwnClaim) => {
                Some(self.unheld())
            }
            // To move an item into progress is to claim it, and this one is taken.
            (Action::Move { to, .. }, _) if to.eq_ignore_ascii_case(&state.status) => {
                self.other_holder().map(|holder| self.already_there(holder))
            }
            (Action::Heartbeat | Action::Move { .. } | Action::Release, _) if self.acting_as.is_agent => {
                self.other_holder().map(|holder| self.not_holder(holder))
            }
            _ => None,
        })
    }

    fn standing(&self) -> Option<&Standing> {
        self.own.map(|held| &held.fate.standing)
    }

    fn is_lost(&self) -> bool {
        self.standing().is_some_and(Standing::is_lost)
    }

    /// A new claim and a reviewer's decision do not rest on an earlier claim.
    fn is_under_the_claim(&self) -> bool {
        let is_apart =
            matches!(self.request.action, Action::Claim | Action::Reclaim | Action::Accept | Action::Reject { .. });
        !is_apart && !matches!(self.request.target, Target::Salvaged(_))
    }

    fn other_holder(&self) -> Option<&str> {
        self.state.worker().filter(|holder| !self.acting_as.is(holder))
    }

    fn lease_end(&self) -> Option<Time> {
        self.state.claim.as_ref()?.expires
    }

    fn held(&self, holder: &str) -> Finding {
        let (id, name) = (shell(&self.item.id), clip(holder));
        let (how_long, mut help) = match self.lease_end() {
            Some(end) if end > self.now => (
                format!(" for another {}", duration(end - self.now)),
                "pick other work with `kanban-guard claim`.".to_owned(),
            ),
            Some(end) => (
                format!(", whose lease ran out {} ago", duration(self.now - end)),
                format!("`kanban-guard reclaim {id}` takes it over."),
            ),
            None => (String::new(), format!("once its lease has run out, `kanban-guard reclaim {id}` takes it over.")),
        };
        if self.acting_as.is(holder) && !self.is_lost() {
            help += &format!(
                "\nThe claim was made in another work tree. If nobody works there any more, \
                 `kanban-guard heartbeat {id}` carries on with it here."
            );
        }
        self.item.finding(Rule::ClaimHeld, format!("{} is held by {name}{how_long}", self.item.id), help)
    }

    fn already_there(&self, holder: &str) -> Finding {
        let (id, status) = (shell(&self.item.id), clip(&self.state.status));
        let message = format!("{} is {status} already, and {} holds it", self.item.id, clip(holder));
        let help =
            format!("`kanban-guard note {id} -m TEXT` adds a remark, and `kanban-guard claim` picks other work.");
        self.item.finding(Rule::ClaimHeld, message, help)
    }

    fn overtaken(&self, held: &Held) -> Finding {
        let id = &self.item.id;
        let message = format!("this work tree's claim on {id} is lost: {}", held.fate.whereabouts());
        let help = format!("stop working on {id}. This hands over what you have:");
        self.item.finding(Rule::StaleGeneration, message, help).remedy(salvage(id))
    }

    fn unheld(&self) -> Finding {
        let (id, status) = (shell(&self.item.id), clip(&self.state.status));
        let help = format!(
            "stop working on it. `kanban-guard claim {id}` takes it if it is free, \
             and `kanban-guard salvage {id}` hands over what you have."
        );
        self.item.finding(Rule::NotHolder, format!("nobody holds {}: it is {status}", self.item.id), help)
    }

    fn not_holder(&self, holder: &str) -> Finding {
        let (id, holder) = (&self.item.id, clip(holder));
        let message = format!("{} acts on {id}, which {holder} holds", self.acting_as.handle);
        let help =
            format!("leave it to {holder}. Once the lease has run out, use `kanban-guard reclaim {}`.", shell(id));
        self.item.finding(Rule::NotHolder, message, help)
    }
}

/// Objects to a new claim on `id` while stale work lies here, since the new stamp would let that work land.
pub fn stale_work_in_the_way(
    landed: &Landed<'_>,
    place: &Workplace<'_>,
    memory: &Memory<'_>,
    id: &str,
) -> Result<Option<Finding>> {
    for held in place.of_topic(memory)?.into_iter().chain(place.of_work_tree(memory)?) {
        let resumes = held.fate.may_resume && held.id() == id;
        if held.fate.standing.is_lost() && !resumes && has_work_here(landed, &held)? {
            let (lost, how) = (held.id(), held.fate.whereabouts());
            let message = format!("this work tree still has work on {lost}, whose claim is lost: {how}");
            let help = "hand that work over first, and then claim again:";
            return Ok(Some(Finding::new(Rule::StaleGeneration, message, help).item(lost).remedy(salvage(lost))));
        }
    }
    Ok(None)
}

fn salvage(id: &str) -> Remedy {
    Remedy::Salvage(Box::new(Salvage { item: id.to_owned(), branch: None }))
}
