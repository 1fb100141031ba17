//! How a claim stands, against the commit's own tree, the board branch and the merges that bring the commit in.

use super::Sighting;
use crate::boards::State;
use crate::engine::commit::Context;
use crate::engine::lineage::Lineage;
use crate::engine::plan::Bringer;
use crate::engine::scope::Tip;
use crate::error::Result;
use crate::git::Oid;
use crate::message::ClaimLine;

/// How far out from a commit the merges that bring it in are consulted, besides the outermost.
const NESTED_MERGES: usize = 32;

/// A commit that work is compared with, besides its own.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub tip: Tip,
    /// The trees at which the work forked from it, where they are known.
    forks: &'a [Oid],
    /// The merge whose first parent it is.
    of_merge: Option<&'a Bringer>,
}

pub enum Standing {
    Current(Vec<Sighting>),
    Stale(Sighting),
    /// The highest generation that the item has, if it exists.
    Unknown(Option<Sighting>),
}

impl<'a> Context<'a> {
    /// Two boards may have an item of one id; the line stands if it does on either.
    pub(super) fn standing(&self, line: &ClaimLine) -> Result<Standing> {
        let mut worst = Standing::Unknown(None);
        for place in 0..self.reader.formats.len() {
            worst = match (self.standing_on(place, line)?, worst) {
                (current @ Standing::Current(_), _) => return Ok(current),
                (Standing::Unknown(None), known) | (_, known @ Standing::Stale(_)) | (known, _) => known,
            };
        }
        Ok(worst)
    }

    fn standing_on(&self, place: usize, line: &ClaimLine) -> Result<Standing> {
        let own = self.own_sighting(place, line)?;
        let named = own.as_ref().map(|own| &own.state).filter(|own| own.generation == line.generation);
        let claim_id = line.claim.clone().or_else(|| named?.claim_id.clone());
        let named = named.filter(|own| own.claim_id.is_none() || own.claim_id == claim_id);
        let mut sightings = Vec::new();
        for reference in self.references(true) {
            let Some(sighting) = self.sight(reference, place, &line.item, own.as_ref())? else { continue };
            if named.map(|own| self.has_lost(own, reference, place, &sighting)).transpose()? == Some(true) {
                return Ok(Standing::Stale(sighting));
            }
            if !sighting.state.replaces(line.generation, claim_id.as_deref())
                || !self.is_excused(reference, place, &sighting)?
            {
                sightings.push(sighting);
            }
        }
        sightings.extend(own);
        let highest = sightings.iter().map(|sighting| sighting.state.generation).max();
        sightings.retain(|sighting| Some(sighting.state.generation) == highest);
        // The board branch comes first, so where equal generations were issued twice, its claim is the one.
        let current = sightings.iter().find(|sighting| sighting.state.claim_id.is_some()).or(sightings.first());
        Ok(match current {
            Some(current) if line.generation > 0 && current.state.replaces(line.generation, claim_id.as_deref()) => {
                Standing::Stale(current.clone())
            }
            Some(current) if line.generation > 0 && current.state.generation == line.generation => {
                Standing::Current(sightings)
            }
            current => Standing::Unknown(current.cloned()),
        })
    }

    /// The item in the commit's own tree. Where one commit may hold many steps, the work may be that of a claim which
    /// the commit itself goes on to replace; then it is the item as it was under that claim.
    fn own_sighting(&self, place: usize, line: &ClaimLine) -> Result<Option<Sighting>> {
        let Some(mut own) = self.reader.board(place, self.commit.tree)?.sight(&line.item)? else { return Ok(None) };
        let is_replayed = own.setup.rules.board.generation_field().is_none() && self.job.merge.is_none();
        if is_replayed && own.state.generation > line.generation {
            let before = self.reader.board(place, self.parent)?.sight(&line.item)?;
            if before.is_none_or(|before| !before.state.replaces(line.generation, line.claim.as_deref())) {
                own.state = State { generation: line.generation, claim_id: line.claim.clone(), ..State::default() };
            }
        }
        Ok(Some(own))
    }

    /// The item `id` in `reference`, unless that issued the id to another item than the commit's `own`.
    pub(super) fn sight(
        &self,
        reference: Reference<'_>,
        place: usize,
        id: &str,
        own: Option<&Sighting>,
    ) -> Result<Option<Sighting>> {
        let (Reference { tip, forks, .. }, board) = (reference, self.reader.board(place, reference.tip.tree)?);
        let Some(there) = board.sight(id)? else { return Ok(None) };
        let mut is_other = !forks.is_empty() && own.is_some_and(|own| own.identity() != there.identity());
        for fork in forks {
            is_other = is_other && self.reader.board(place, *fork)?.sight(id)?.is_none();
        }
        // A copy of the commit's item may have been given another title since.
        let (rules, here) = (&*there.setup.rules.board, Tip { commit: self.commit.id, tree: self.commit.tree });
        is_other = is_other && !Lineage::of(board, id).had_identity(rules, tip.commit, here, forks)?;
        Ok((!is_other).then_some(there))
    }

    /// Whether the claim in the commit's `own` tree lost a race to what stands `there`, though no generation or id
    /// shows it: the winner has the same id, or the board branch moved on under an earlier claim.
    pub(super) fn has_lost(
        &self,
        own: &State,
        reference: Reference<'_>,
        place: usize,
        there: &Sighting,
    ) -> Result<bool> {
        if own.generation == there.state.generation {
            let is_twin = own.claim_id == there.state.claim_id && own.has_other_holder_than(&there.state);
            return Ok(is_twin && !self.is_excused(reference, place, there)?);
        }
        let Reference { tip, forks, of_merge } = reference;
        let mut has_moved = of_merge.is_none() && !forks.is_empty() && own.generation > there.state.generation;
        for fork in forks {
            has_moved = has_moved
                && self.reader.board(place, *fork)?.sight(&there.id)?.is_some_and(|forked| forked.state != there.state);
        }
        let lineage = Lineage::of(self.reader.board(place, tip.tree)?, &there.id);
        Ok(has_moved && !lineage.had_state(&*there.setup.rules.board, self.commit.id, tip, forks)?)
    }

    pub(super) fn references(&self, with_landed: bool) -> Vec<Reference<'a>> {
        let at = |tip: Tip, forks: &'a [Oid]| Reference { tip, forks, of_merge: None };
        let further = self.job.also_fence.map(|tip| at(tip, &[]));
        let forks = self.job.forks.as_deref().unwrap_or_default();
        let landed = self.scope.landed.filter(|_| with_landed).map(|tip| at(tip, forks));
        let mut bringers = self.plan.bringers_of(self.job);
        let inner: Vec<&Bringer> = bringers.by_ref().take(NESTED_MERGES).collect();
        let merges = bringers.last().into_iter().chain(inner.into_iter().rev());
        let merges = merges.map(|merge| Reference { of_merge: Some(merge), ..at(merge.first_parent, &merge.forks) });
        further.into_iter().chain(landed).chain(merges).collect()
    }

    /// Whoever claims and then pulls has the landed work on the merge's other side; that does not make the work stale.
    pub(super) fn is_excused(&self, reference: Reference<'_>, place: usize, there: &Sighting) -> Result<bool> {
        let Some(bringer) = reference.of_merge else { return Ok(false) };
        let merger = self.reader.objects.commit(bringer.merge)?.author;
        if there.state.claim.as_ref().is_some_and(|claim| self.roster.author(&merger).is(&claim.holder)) {
            return Ok(true);
        }
        // Agents that share a git identity map to no holder, but the claim's commit has the merge's author.
        let trail = self.reader.trail(place, bringer.first_parent.commit, &there.id, there.state.generation)?;
        trail.last().map_or(Ok(false), |(claiming, _)| Ok(self.reader.objects.commit(*claiming)?.author == merger))
    }
}
