//! What only this work tree knows: which claim it works under. The judge sees handles, and agents may share one.

use std::sync::Arc;

use super::planning::ActingAs;
use crate::act::own_claim::{claim_in_hand, is_in_progress};
use crate::act::remembered::BranchClaims;
use crate::act::{Landed, OwnClaim, Plan, Session, Target, own_claim};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, duration, shell};
use crate::document::Time;
use crate::model::action::Action;
use crate::model::identity::same_handle;
use crate::model::item::{Item, State};
use crate::model::rules::Rule;
use crate::snapshot::{BoardAt, claims_named, find_item};

/// The item of this work tree's claim.
pub fn own_item<'a>(boards: &[BoardAt<'a>], own: Option<&OwnClaim>, command: &str) -> Result<(BoardAt<'a>, Arc<Item>)> {
    let OwnClaim { line, .. } = own.ok_or_else(|| {
        Error::usage("this work tree holds no claim").hint(format!(
            "name the item, as in `kanban-guard {command} ID`. `kanban-guard list --mine` shows what you hold."
        ))
    })?;
    // Two boards may have an item of one id.
    let mut likeliest = None;
    for board in boards {
        let likeness = board.claim_on(&line.item)?.map(|seen| seen.likeness_to(line));
        if likeness > likeliest.map(|(likeness, _)| likeness) {
            likeliest = likeness.map(|likeness| (likeness, *board));
        }
    }
    find_item(likeliest.as_ref().map_or(boards, |(_, board)| std::slice::from_ref(board)), &line.item)
}

/// What to renew, if half a lease has passed: that of the item `id`, or else the one that ends first among the claims
/// of this work tree and its branches. It goes by the last fetch.
pub fn due_heartbeat(session: &Session, id: Option<&str>) -> Result<Option<Target>> {
    session.with_guard(|guard| {
        let (own, branches) = (own_claim(guard.repo)?, BranchClaims::load(guard.repo)?);
        if id.is_none() && own.is_none() && branches.iter().next().is_none() {
            return Ok(None);
        }
        Landed::with(guard, |landed| {
            if let Some(id) = id {
                let boards: Vec<BoardAt<'_>> = landed.reader.boards(landed.tip.tree).collect::<Result<_>>()?;
                let due = end_of_due_lease(landed, &find_item(&boards, id)?.1.id)?;
                return Ok(due.map(|_| Target::Named(id.to_owned())));
            }
            let mut items = Vec::from_iter(own.map(|own| own.line.item));
            for (_, line) in branches.iter() {
                items.extend(is_in_progress(landed, line)?.then(|| line.item.clone()));
            }
            let mut due = Vec::new();
            for item in items {
                due.extend(end_of_due_lease(landed, &item)?.map(|end| (end, item)));
            }
            let in_hand = claim_in_hand(landed)?.map(|own| own.line.item);
            let target =
                |item: String| if in_hand.as_ref() == Some(&item) { Target::OwnClaim } else { Target::Named(item) };
            Ok(due.into_iter().min().map(|(_, item)| target(item)))
        })
    })
}

fn end_of_due_lease(landed: &Landed<'_>, id: &str) -> Result<Option<Time>> {
    let mut seen = claims_named(landed.reader, landed.tip.tree, id)?.into_iter();
    let due = seen.find(|seen| {
        seen.board_config.rules().capabilities().has_heartbeats && seen.state.is_half_spent(landed.guard.now)
    });
    Ok(due.and_then(|seen| seen.state.claim?.expires))
}

/// An item's claim, beside this work tree's.
pub struct Hold<'a> {
    pub item: &'a Item,
    pub state: &'a State,
    pub own: Option<&'a OwnClaim>,
    pub acting_as: &'a ActingAs,
    pub now: Time,
}

impl Hold<'_> {
    /// The plan that takes the place of the format's edits, if there is one.
    pub fn objection(&self, action: &Action) -> Result<Option<Plan>> {
        let (id, state) = (&self.item.id, self.state);
        let own = self.own.map(|own| &own.line).filter(|line| line.item == *id);
        let is_replaced = own.is_some_and(|line| state.replaces(line.generation, line.claim.as_deref()));
        let other_holder = state.worker().filter(|holder| !same_handle(holder, &self.acting_as.handle));
        let is_held_here = own.is_some() && !is_replaced && other_holder.is_none();
        Ok(match (action, state.worker()) {
            (Action::Claim | Action::Reclaim, Some(_)) if is_held_here => Some(Plan::AlreadySo),
            (Action::Claim, Some(holder)) => Some(self.held(holder)),
            (Action::Reclaim, Some(holder)) if self.time_left().is_some() => Some(self.held(holder)),
            (Action::Reclaim, None) => {
                return Err(Error::usage(format!("{id} is {}, so it has no claim to take over", clip(&state.status)))
                    .hint(format!("`kanban-guard claim {}` takes an item that is free.", shell(id))));
            }
            (Action::Heartbeat | Action::Move { .. } | Action::Release, _) if is_replaced => Some(self.overtaken()),
            (Action::Heartbeat, None) if state.claim.is_some() => Some(Plan::AlreadySo),
            (Action::Heartbeat, None) => Some(self.unheld()),
            // To move an item into progress is to claim it, and this one is taken.
            (Action::Move { to, .. }, _) if to.eq_ignore_ascii_case(&state.status) => {
                other_holder.map(|holder| self.already_there(holder))
            }
            (Action::Heartbeat | Action::Move { .. } | Action::Release, _) if self.acting_as.is_chosen => {
                other_holder.map(|holder| self.not_holder(holder))
            }
            _ => None,
        })
    }

    fn time_left(&self) -> Option<chrono::TimeDelta> {
        self.state.claim.as_ref()?.expires.filter(|end| *end > self.now).map(|end| end - self.now)
    }

    fn held(&self, holder: &str) -> Plan {
        let (id, name) = (shell(&self.item.id), clip(holder));
        let (how_long, mut help) = match self.state.claim.as_ref().and_then(|claim| claim.expires) {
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
        if same_handle(holder, &self.acting_as.handle) {
            help += &format!(
                "\nThe claim was made in another work tree. If nobody works there any more, \
                 `kanban-guard heartbeat {id}` carries on with it here."
            );
        }
        self.refusal(Rule::ClaimHeld, format!("{} is held by {name}{how_long}", self.item.id), help)
    }

    fn already_there(&self, holder: &str) -> Plan {
        let (id, status) = (shell(&self.item.id), clip(&self.state.status));
        let message = format!("{} is {status} already, and {} holds it", self.item.id, clip(holder));
        let help =
            format!("`kanban-guard note {id} -m TEXT` adds a remark, and `kanban-guard claim` picks other work.");
        self.refusal(Rule::ClaimHeld, message, help)
    }

    fn overtaken(&self) -> Plan {
        let id = &self.item.id;
        let message = format!("this work tree's claim on {id} has been replaced: {}", self.state.whereabouts());
        let mut help = format!("stop working on {id}. `kanban-guard salvage {}` hands over what you have.", shell(id));
        if self.state.worker().is_some_and(|holder| same_handle(holder, &self.acting_as.handle)) {
            help += &format!(
                "\nIf the new claim is not another work tree's, as after a repair, `kanban-guard adopt {}` carries on here.",
                shell(id)
            );
        }
        self.refusal(Rule::StaleGeneration, message, help)
    }

    fn unheld(&self) -> Plan {
        let (id, status) = (shell(&self.item.id), clip(&self.state.status));
        let help = format!(
            "stop working on it. `kanban-guard claim {id}` takes it if it is free, \
             and `kanban-guard salvage {id}` hands over what you have."
        );
        self.refusal(Rule::NotHolder, format!("nobody holds {}: it is {status}", self.item.id), help)
    }

    fn not_holder(&self, holder: &str) -> Plan {
        let (id, holder) = (&self.item.id, clip(holder));
        let message = format!("{} acts on {id}, which {holder} holds", self.acting_as.handle);
        let help =
            format!("leave it to {holder}. Once the lease has run out, use `kanban-guard reclaim {}`.", shell(id));
        self.refusal(Rule::NotHolder, message, help)
    }

    fn refusal(&self, rule: Rule, message: String, help: String) -> Plan {
        Plan::Refused(vec![self.item.finding(rule, message, help)])
    }
}
