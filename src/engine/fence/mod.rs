//! The fence: work must come from the claim that is current.

mod advice;
mod sighting;
mod standing;
mod unstamped;

use std::collections::HashSet;

pub use sighting::Sighting;

use self::standing::Standing;
use super::commit::Context;
use crate::error::Result;
use crate::finding::{Finding, Remedy, Shown};
use crate::message::{CLAIM_KEY, ClaimLine};
use crate::rules::Rule;
use crate::words::clip;

impl Context<'_> {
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
                Standing::Stale(current) => Some(self.stale_work(line, current)?),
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

    fn unknown_claim(&self, line: &ClaimLine, sighting: Option<&Sighting>) -> Result<Option<Finding>> {
        let item = clip(&line.item);
        let message = match sighting {
            Some(sighting) => format!(
                "the claim line names generation {} of {item}, which is at generation {}",
                line.generation, sighting.state.generation
            ),
            None => format!("the claim line names {item}, which is not a readable item"),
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
