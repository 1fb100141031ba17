//! An item's claim as some commit has it, and where that claim came from.

use std::rc::Rc;
use std::sync::Arc;

use crate::boards::{Item, State, View};
use crate::document::Time;
use crate::engine::lineage::COMMITS_FOLLOWED;
use crate::engine::reader::{BoardAt, Reader, Setup};
use crate::error::Result;
use crate::finding::Finding;
use crate::git::{Oid, join};
use crate::message::ClaimLine;
use crate::rules::Rule;
use crate::words::duration;

/// An item's state in some commit.
#[derive(Clone)]
pub struct Sighting {
    pub id: String,
    /// From the top of the repository.
    pub path: String,
    pub state: State,
    item: Arc<Item>,
    pub setup: Rc<Setup>,
}

impl BoardAt<'_> {
    pub fn sight(&self, id: &str) -> Result<Option<Sighting>> {
        let Some(setup) = self.setup()? else { return Ok(None) };
        Ok(self.item(id)?.map(|item| Sighting::of(&item, join(self.format().root(), &item.path), setup)))
    }
}

impl State {
    /// The line that names this claim on the item `id`.
    pub fn line(&self, id: &str) -> ClaimLine {
        ClaimLine { item: id.to_owned(), generation: self.generation, claim: self.claim_id.clone() }
    }

    /// Whether the claim of this generation and id has given way to the one in `self`.
    pub fn replaces(&self, generation: u64, claim_id: Option<&str>) -> bool {
        self.generation > generation
            || self.generation == generation
                && self.claim_id.as_deref().zip(claim_id).is_some_and(|(current, own)| current != own)
    }
}

impl Sighting {
    pub fn of(item: &Arc<Item>, path: String, setup: Rc<Setup>) -> Self {
        Self { id: item.id.clone(), path, state: setup.rules.board.state(item), item: Arc::clone(item), setup }
    }

    /// What tells it from another item that was issued the same id.
    pub fn identity(&self) -> String {
        self.setup.rules.board.identity(&self.item)
    }

    pub fn lapse(&self, now: Time) -> Option<Finding> {
        let claim = self.state.claim.as_ref().filter(|_| self.state.in_progress)?;
        let end = claim.expires.filter(|end| *end < now)?;
        let message = format!("the lease of {} on {} ran out {} ago", claim.holder, self.id, duration(now - end));
        Some(
            Finding::new(Rule::LeaseExpired, message, self.setup.rules.board.renewal_advice())
                .path(&self.path)
                .item(&self.id),
        )
    }
}

impl Reader<'_> {
    /// The commits from `start` back to the one that issued the item's `generation`, with its state in each.
    pub fn trail(&self, place: usize, start: Oid, id: &str, generation: u64) -> Result<Vec<(Oid, State)>> {
        let (mut trail, mut candidates) = (Vec::new(), vec![start]);
        while trail.len() < COMMITS_FOLLOWED {
            let mut next = None;
            for candidate in candidates.iter().filter(|candidate| self.objects.contains(**candidate)) {
                let commit = self.objects.commit(*candidate)?;
                let sighting = self.board(place, commit.tree)?.sight(id)?;
                if let Some(sighting) = sighting.filter(|sighting| sighting.state.generation == generation) {
                    trail.push((commit.id, sighting.state));
                    next = Some(commit.parents);
                    break;
                }
            }
            let Some(parents) = next else { break };
            candidates = parents;
        }
        Ok(trail)
    }
}
