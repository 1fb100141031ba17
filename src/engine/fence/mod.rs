//! The fence: work must come from the claim that is current.

mod advice;
mod sighting;
mod unstamped;

use std::collections::HashSet;

pub use sighting::Sighting;

use super::commit::Context;
use super::plan::Bringer;
use crate::boards::State;
use crate::error::Result;
use crate::finding::{Finding, Remedy, Shown};
use crate::git::Oid;
use crate::message::{CLAIM_KEY, ClaimLine};
use crate::rules::Rule;
use crate::words::clip;

/// How far out from a commit the merges that bring it in are consulted, besides the outermost.
const NESTED_MERGES: usize = 32;

/// A tree that work is compared with, besides its own.
#[derive(Clone, Copy)]
struct Reference<'a> {
    tree: Oid,
    /// The merge whose first parent it is.
    of_merge: Option<&'a Bringer>,
}

enum Standing {
    Current(Vec<Sighting>),
    Stale(Sighting),
    /// The highest generation that the item has, if it exists.
    Unknown(Option<Sighting>),
}

impl<'a> Context<'a> {
    pub fn fence(&self, out: &mut Vec<Finding>) -> Result<()> {
        if self.scope.formats.is_empty() {
            return Ok(());
        }
        if self.directives(CLAIM_KEY)?.is_empty() { self.fence_unstamped(out) } else { self.fence_lines(out) }
    }

    pub fn fence_lines(&self, out: &mut Vec<Finding>) -> Result<()> {
        let (mut seen, mut lines) = (HashSet::new(), Vec::new());
        for value in self.directives(CLAIM_KEY)?.into_iter().filter(|value| seen.insert(*value)) {
            let shown = Shown::Unchanged(format!("{CLAIM_KEY}: {}", clip(value)));
            match ClaimLine::parse(value) {
                Some(line) => lines.push((self.standing(&line)?, line, shown)),
                None => {
                    let help = format!("write `{CLAIM_KEY}: ID generation=NUMBER claim=CLAIM-ID`, or remove the line.");
                    out.push(
                        Finding::new(Rule::UnknownClaim, "a claim line is malformed", help)
                            .remedy(Remedy::Reword)
                            .show(shown),
                    );
                }
            }
        }
        let mut adopted = HashSet::new();
        if lines.iter().any(|(standing, ..)| matches!(standing, Standing::Stale(_))) {
            for (standing, line, _) in &lines {
                adopted.extend(self.adopts(standing, line)?.then_some(line.item.as_str()));
            }
        }
        for (standing, line, shown) in &lines {
            let finding = match standing {
                Standing::Current(sightings) => self.lapsed_lease(sightings),
                Standing::Stale(_) if adopted.contains(line.item.as_str()) => None,
                Standing::Stale(current) => Some(self.stale_work(line, current)),
                Standing::Unknown(sighting) => self.unknown_claim(line, sighting.as_ref())?,
            };
            out.extend(finding.map(|finding| finding.show(shown.clone())));
        }
        Ok(())
    }

    /// A line for the current claim supersedes older ones, unless its author is known to be someone else.
    fn adopts(&self, standing: &Standing, line: &ClaimLine) -> Result<bool> {
        let Standing::Current(sightings) = standing else { return Ok(false) };
        let mut claim = sightings.iter().find_map(|sighting| sighting.state.claim.clone());
        // The commit that finishes an item may erase the claim that it was made under.
        for place in 0..self.reader.formats.len() {
            if claim.is_none() {
                let trail = self.reader.trail(place, self.commit.id, &line.item, line.generation)?;
                claim = trail.into_iter().find_map(|(_, state)| state.claim);
            }
        }
        Ok(self.actor.author.handle.is_none() || claim.is_some_and(|claim| self.actor.author.is(&claim.holder)))
    }

    /// Two boards may have an item of one id; the line stands if it does on either.
    fn standing(&self, line: &ClaimLine) -> Result<Standing> {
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
        let own = self.reader.board(place, self.commit.tree)?.sight(&line.item)?;
        let named = own.as_ref().map(|own| &own.state).filter(|own| own.generation == line.generation);
        let claim_id = line.claim.clone().or_else(|| named?.claim_id.clone());
        let named = named.filter(|own| own.claim_id.is_none() || own.claim_id == claim_id);
        let mut sightings = Vec::new();
        for reference in self.references(true) {
            let Some(sighting) = self.reader.board(place, reference.tree)?.sight(&line.item)? else { continue };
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

    /// Whether the claim in the commit's `own` tree lost a race to what stands `there`, though no generation or id
    /// shows it: the winner has the same id, or the board branch moved on under an earlier claim.
    fn has_lost(&self, own: &State, reference: Reference<'_>, place: usize, there: &Sighting) -> Result<bool> {
        if own.generation == there.state.generation {
            let is_twin = own.claim_id == there.state.claim_id && own.has_other_holder_than(&there.state);
            return Ok(is_twin && !self.is_excused(reference, place, there)?);
        }
        let is_landed = self.scope.landed.is_some_and(|landed| landed.tree == reference.tree);
        let forks = self.job.forks.as_deref().filter(|_| is_landed && own.generation > there.state.generation);
        let mut has_moved = false;
        for fork in forks.unwrap_or_default() {
            match self.reader.board(place, *fork)?.sight(&there.id)? {
                Some(forked) if forked.state != there.state => has_moved = true,
                _ => return Ok(false),
            }
        }
        Ok(has_moved)
    }

    fn references(&self, with_landed: bool) -> Vec<Reference<'a>> {
        let tips = self.job.also_fence.into_iter().chain(self.scope.landed.filter(|_| with_landed));
        let mut bringers = self.plan.bringers_of(self.job);
        let inner: Vec<&Bringer> = bringers.by_ref().take(NESTED_MERGES).collect();
        let merges = bringers.last().into_iter().chain(inner.into_iter().rev());
        let merges = merges.map(|bringer| Reference { tree: bringer.first_parent.tree, of_merge: Some(bringer) });
        tips.map(|tip| Reference { tree: tip.tree, of_merge: None }).chain(merges).collect()
    }

    /// Whoever claims and then pulls has the landed work on the merge's other side; that does not make the work stale.
    fn is_excused(&self, reference: Reference<'_>, place: usize, there: &Sighting) -> Result<bool> {
        let Some(bringer) = reference.of_merge else { return Ok(false) };
        let merger = self.reader.objects.commit(bringer.merge)?.author;
        if there.state.claim.as_ref().is_some_and(|claim| self.roster.author(&merger).is(&claim.holder)) {
            return Ok(true);
        }
        // Agents that share a git identity map to no holder, but the claim's commit has the merge's author.
        let trail = self.reader.trail(place, bringer.first_parent.commit, &there.id, there.state.generation)?;
        trail.last().map_or(Ok(false), |(claiming, _)| Ok(self.reader.objects.commit(*claiming)?.author == merger))
    }

    fn unknown_claim(&self, line: &ClaimLine, sighting: Option<&Sighting>) -> Result<Option<Finding>> {
        let item = clip(&line.item);
        let message = match sighting {
            Some(sighting) => format!(
                "the claim line names generation {} of {item}, which is at generation {}",
                line.generation, sighting.state.generation
            ),
            None => format!("the claim line names {item}, which is no readable item"),
        };
        for board in self.reader.boards(self.commit.tree) {
            if board?.setup()?.is_some_and(|setup| setup.rules.board.hides_claims()) && line.generation > 0 {
                return Ok(None);
            }
        }
        let finding = Finding::new(
            Rule::UnknownClaim,
            message,
            "name the claim that this work was done under, or remove the line.",
        );
        Ok(Some(
            Finding { path: sighting.map(|sighting| sighting.path.clone()), ..finding }
                .item(item)
                .remedy(Remedy::Reword),
        ))
    }

    /// Heartbeats go to the board branch while work goes on elsewhere, so the latest lease in sight counts.
    fn lapsed_lease(&self, sightings: &[Sighting]) -> Option<Finding> {
        self.scope.pending.filter(|_| sightings.iter().all(|sighting| sighting.state.in_progress))?;
        let latest =
            sightings.iter().max_by_key(|sighting| sighting.state.claim.as_ref().and_then(|claim| claim.expires))?;
        latest.lapse(self.scope.now)
    }
}
