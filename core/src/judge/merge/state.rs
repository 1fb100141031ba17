//! An item's state in a merge: whether claims are contested, and whose status and claim the merge should have.

use super::fork::Fork;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::git::Oid;
use crate::model::finding::Finding;
use crate::model::item::{Claim, State};
use crate::model::rules::Rule;
use crate::snapshot::{BoardAt, ItemHistory};

pub struct StateSide {
    pub commit: Oid,
    pub binding: bool,
    pub state: State,
}

pub struct States<'a> {
    pub board: BoardAt<'a>,
    pub id: &'a str,
    pub sides: Vec<StateSide>,
    pub fork: Fork<Option<State>>,
}

/// The sides that a merge's status and claim come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sources {
    pub status: usize,
    pub claim: usize,
}

pub enum Settlement {
    /// The sides are under rival claims, and the merge does not keep the `winner`'s state whole.
    Lost {
        winner: usize,
        loser: usize,
    },
    /// No side's move is to be kept.
    Unmoved {
        drops: bool,
    },
    From {
        sources: Sources,
        drops: bool,
        reverts: bool,
    },
}

type ClaimPart<'a> = (&'a Option<Claim>, u64, &'a Option<String>);

fn claim_part(state: &State) -> ClaimPart<'_> {
    (&state.claim, state.generation, &state.claim_id)
}

impl States<'_> {
    pub fn settle(&self, merged: &State) -> Result<Settlement> {
        let rivals = self.rivals()?;
        if !rivals.is_empty() {
            let eligible = self.binding_or_all(&rivals);
            return Ok(match eligible.iter().find(|side| self.sides[**side].state == *merged) {
                Some(kept) => {
                    Settlement::From { sources: Sources { status: *kept, claim: *kept }, drops: true, reverts: false }
                }
                None => self.loss(&rivals),
            });
        }
        let movers: Vec<usize> = (0..self.sides.len()).filter(|side| self.moves(&self.sides[*side].state)).collect();
        let leaders = self.binding_or_all(&movers);
        let Some(first) = leaders.first().copied() else { return Ok(Settlement::Unmoved { drops: false }) };
        let binds = self.sides[first].binding;
        if !binds && !self.moves(merged) {
            return Ok(Settlement::Unmoved { drops: true });
        }
        let combined = leaders.iter().flat_map(|leader| {
            movers.iter().filter(move |other| *other != leader).map(|other| self.combine(*leader, *other))
        });
        let alone = leaders.iter().map(|leader| (Sources { status: *leader, claim: *leader }, movers.len() > 1));
        let candidates: Vec<(Sources, bool)> = combined.chain(alone).collect();
        let has_status = |(sources, _): &&(Sources, bool)| self.sides[sources.status].state.status == merged.status;
        let has_claim =
            |(sources, _): &&(Sources, bool)| claim_part(&self.sides[sources.claim].state) == claim_part(merged);
        let (sources, drops) = *candidates
            .iter()
            .filter(has_status)
            .find(has_claim)
            .or_else(|| candidates.iter().find(has_status))
            .unwrap_or(&candidates[0]);
        let expected_status = &self.sides[sources.status];
        let expected_claim = &self.sides[sources.claim];
        let reverts =
            expected_status.binding && self.changes_status(&expected_status.state) && !self.changes_status(merged)
                || expected_claim.binding && self.changes_claim(&expected_claim.state) && !self.changes_claim(merged);
        Ok(Settlement::From { sources, drops, reverts })
    }

    /// The sides that changed the state, if they did so under different claims. Otherwise none.
    pub fn rivals(&self) -> Result<Vec<usize>> {
        let blocks = |state: &State| {
            self.fork.aspect(&|forked| forked.as_ref().map(|forked| forked.blocked)) != Some(Some(state.blocked))
        };
        // A landed block outranks a claim that has not landed. If both have landed, they are no rivals.
        let can_yield = self.sides.iter().any(|side| !side.binding);
        let contests = |side: &usize| {
            let StateSide { state, binding, .. } = &self.sides[*side];
            self.moves(state) || *binding && can_yield && blocks(state)
        };
        let contestants: Vec<usize> = (0..self.sides.len()).filter(contests).collect();
        for pair in contestants.windows(2) {
            if !self.under_one_claim(&self.sides[pair[0]], &self.sides[pair[1]])? {
                return Ok(contestants);
            }
        }
        Ok(Vec::new())
    }

    pub fn loss(&self, rivals: &[usize]) -> Settlement {
        let winner = self
            .binding_or_all(rivals)
            .into_iter()
            .max_by_key(|side| self.sides[*side].state.generation)
            .unwrap_or_default();
        let loser = rivals.iter().copied().find(|side| *side != winner).unwrap_or(winner);
        Settlement::Lost { winner, loser }
    }

    /// `branch` is what to call a binding side.
    pub fn describe_loss(&self, winner: usize, loser: usize, branch: &str) -> Finding {
        let (id, won, lost) = (self.id, &self.sides[winner], &self.sides[loser].state);
        let there = format!("{} on {}", won.state.whereabouts(), if won.binding { branch } else { "the other side" });
        let (rule, message) = match &lost.claim {
            _ if lost.generation < won.state.generation => {
                (Rule::StaleGeneration, format!("{id} was changed under generation {}, but {there}", lost.generation))
            }
            Some(claim) => {
                (Rule::ClaimRace, format!("the claim of {} on {id} lost the race: {there}", clip(&claim.holder)))
            }
            None => (Rule::ClaimRace, format!("{id} was changed under a claim that lost the race: {there}")),
        };
        Finding::new(rule, message, format!("the first push wins. Give {id} up and pick other work.")).item(id)
    }

    fn under_one_claim(&self, a: &StateSide, b: &StateSide) -> Result<bool> {
        let generation = a.state.generation;
        if generation != b.state.generation {
            return Ok(false);
        }
        // Compare the claim ids too: the claim at the fork may have lost a race to another of the same generation.
        let forked = self.fork.aspect(&|forked| forked.as_ref().map(State::issued_to));
        let is_forks = |state: &State| state.claim_id.is_none() || forked == Some(Some(state.issued_to()));
        if self.is_inherited(generation) && is_forks(&a.state) && is_forks(&b.state) {
            return Ok(true);
        }
        let (a, b) = (self.as_issued(a)?, self.as_issued(b)?);
        Ok(a.claim_id == b.claim_id && !a.has_other_holder_than(&b))
    }

    fn is_inherited(&self, generation: u64) -> bool {
        self.fork.aspect(&|forked| forked.as_ref().map_or(0, |forked| forked.generation)) == Some(generation)
    }

    /// A side's state with its claim, from its history if a release has erased that.
    fn as_issued(&self, side: &StateSide) -> Result<State> {
        if side.state.claim_id.is_some() {
            return Ok(side.state.clone());
        }
        let trail = ItemHistory::of(self.board, self.id).under_generation(side.commit, side.state.generation)?;
        Ok(trail.into_iter().map(|(_, state)| state).find(|state| state.claim_id.is_some()).unwrap_or_default())
    }

    /// Combines two moves made under one claim. The leader wins a conflict, but the later heartbeat always wins. The
    /// flag is true if the other side's change of status is dropped.
    fn combine(&self, leader: usize, other: usize) -> (Sources, bool) {
        let (ours, theirs) = (&self.sides[leader].state, &self.sides[other].state);
        let status = if self.changes_status(ours) { leader } else { other };
        // If the claim is newer than the fork, the other side only has a copy of it. A copy may not shorten the lease.
        let is_copy = self.sides[leader].binding && !self.is_inherited(ours.generation);
        let claim = match (&ours.claim, &theirs.claim) {
            // The leader still works under the claim, so a release on an old fork must not erase it.
            (Some(_), None) if status == leader && ours.in_progress => leader,
            _ if !self.changes_claim(ours) => other,
            _ if !self.changes_claim(theirs) => leader,
            (Some(ours), Some(theirs)) if is_copy && theirs.expires < ours.expires => leader,
            (Some(ours), Some(theirs)) if theirs.heartbeat > ours.heartbeat => other,
            (Some(_), None) => status,
            _ => leader,
        };
        (Sources { status, claim }, status == leader && self.changes_status(theirs) && theirs.status != ours.status)
    }

    fn binding_or_all(&self, sides: &[usize]) -> Vec<usize> {
        let any_binds = sides.iter().any(|side| self.sides[*side].binding);
        sides.iter().copied().filter(|side| self.sides[*side].binding || !any_binds).collect()
    }

    fn moves(&self, state: &State) -> bool {
        self.changes_status(state) || self.changes_claim(state)
    }

    fn changes_status(&self, state: &State) -> bool {
        self.fork.aspect(&|forked| forked.as_ref().map(|forked| &forked.status)) != Some(Some(&state.status))
    }

    fn changes_claim(&self, state: &State) -> bool {
        self.fork.aspect(&|forked| forked.as_ref().map(claim_part)) != Some(Some(claim_part(state)))
    }
}
