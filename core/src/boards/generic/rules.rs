//! A board's rules and commands, as the judge and the commands ask for them.

use super::board::{GenericBoard, UPDATED};
use super::{actions, card, claims, content, ids, links, relations, step};
use crate::base::error::Result;
use crate::boards::{Acting, Board, Capabilities, Card, Group, Links, Related, Step};
use crate::model::action::Proposal;
use crate::model::finding::Finding;
use crate::model::item::{Fingerprint, Item, State};

impl Board for GenericBoard {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            held_index: self.claims.is_on.then_some(&claims::MAYBE_HELD),
            has_unlogged_ends: self.claims.is_on,
            droppable_log: (self.claims.is_on && self.tool.reading.replaces_bodies).then_some(claims::LOG),
            has_heartbeats: true,
            renewal_advice: "if you hold it, run `kanban-guard heartbeat` now.\n\
                             Until then anyone may reclaim it, and unpushed work would go stale.",
            ..Capabilities::default()
        }
    }

    fn state(&self, item: &Item) -> State {
        let declared = self.statuses.as_ref().and(self.status(item)).map(str::to_owned);
        let status = declared.or_else(|| self.written_status(item).map(str::to_lowercase));
        State { status: status.unwrap_or_default(), ..claims::state(self, item) }
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(self, item, out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        step::check(self, step, out)
    }

    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
        links::check(self, change, out)
    }

    fn identity(&self, item: &Item) -> Fingerprint {
        ids::identity(item)
    }

    fn card(&self, item: &Item) -> Card {
        card::card(self, item)
    }

    fn relate(&self, items: &mut [Related<'_>]) {
        relations::relate(self, items);
    }

    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        actions::act(self, acting)
    }

    fn columns(&self) -> Vec<String> {
        GenericBoard::columns(self).map(str::to_owned).collect()
    }

    fn version_fault(&self, old: Option<&Item>, new: Option<&Item>) -> Option<Finding> {
        let versions = self.description.versions.as_ref()?;
        new.into_iter().chain(old).find(|item| versions.is_from_future(item)).map(|item| Finding {
            path: new.or(old).map(|item| item.path.clone()),
            ..content::unknown_version(versions, item)
        })
    }

    fn may_delete_unreadable(&self, _: &str) -> bool {
        self.description.allow_delete
    }

    fn group(&self, key: &str) -> Group {
        match key {
            _ if key == self.description.status_field => Group::Status,
            _ if UPDATED.contains(&key) || self.tool.claim.is_some_and(|claim| key == claim.since) => {
                Group::Bookkeeping
            }
            _ => Group::Alone,
        }
    }
}
