//! The fence: work must come from the claim that is current.

mod copies;
mod squashed;
mod stale;
mod unstamped;
mod validity;

use std::collections::HashSet;

pub use copies::excuse_copies;
pub use squashed::stale_squashes;
pub use unstamped::has_work;

use self::stale::stale_work;
use self::unstamped::fence_unstamped;
use self::validity::{ClaimValidity, claim_validity, is_pulled_in_later};
use super::commit::Context;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::model::finding::{ExcerptLine, Finding};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::model::trailers::{CLAIM_KEY, ClaimLine};
use crate::snapshot::{ClaimAtCommit, ItemHistory};

pub fn fence(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<()> {
    if context.scope.formats.is_empty() {
        return Ok(());
    }
    if context.directives(CLAIM_KEY)?.is_empty() { fence_unstamped(context, out) } else { fence_lines(context, out) }
}

pub fn fence_lines(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let (mut seen, mut lines) = (HashSet::new(), Vec::new());
    for value in context.directives(CLAIM_KEY)?.into_iter().filter(|value| seen.insert(*value)) {
        let shown = ExcerptLine::Unchanged(format!("{CLAIM_KEY}: {}", clip(value)));
        match ClaimLine::parse(value) {
            Some(line) => lines.push((claim_validity(context, &line)?, line, shown)),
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
    if lines.iter().any(|(validity, ..)| matches!(validity, ClaimValidity::Stale(_))) {
        for (validity, line, _) in &lines {
            adopted.extend(adopts(context, validity, line)?.then_some(line.item.as_str()));
        }
    }
    for (validity, line, shown) in &lines {
        let finding = match validity {
            ClaimValidity::Current(claims_seen) => lapsed_lease(context, claims_seen),
            ClaimValidity::Stale(_) if adopted.contains(line.item.as_str()) => None,
            ClaimValidity::Stale(current) => Some(stale_work(context, line, current)),
            ClaimValidity::Unknown(_) if line.generation > 0 && is_pulled_in_later(context, line)? => None,
            ClaimValidity::Unknown(seen) => unknown_claim(context, line, seen.as_ref())?,
        };
        out.extend(finding.map(|finding| finding.show(shown.clone())));
    }
    Ok(())
}

/// True if `line` names the current claim and its author may be the holder. Older lines for that item are then adopted
/// work, not stale work.
fn adopts(context: &Context<'_>, validity: &ClaimValidity, line: &ClaimLine) -> Result<bool> {
    let ClaimValidity::Current(claims_seen) = validity else { return Ok(false) };
    let mut claim = claims_seen.iter().find_map(|seen| seen.state.claim.clone());
    // The commit that finishes an item may erase the claim that it was made under.
    for board_id in context.reader.board_ids() {
        if claim.is_none() {
            let trail = ItemHistory::of(context.reader.board(board_id, context.commit.tree)?, &line.item)
                .under_generation(context.commit.id, line.generation)?;
            claim = trail.into_iter().find_map(|(_, state)| state.claim);
        }
    }
    Ok(context.actor.author.handle.is_none() || claim.is_some_and(|claim| context.actor.author.is(&claim.holder)))
}

fn unknown_claim(context: &Context<'_>, line: &ClaimLine, seen: Option<&ClaimAtCommit>) -> Result<Option<Finding>> {
    let item = clip(&line.item);
    let message = match seen {
        Some(seen) => format!(
            "the claim line names generation {} of {item}, which is at generation {}",
            line.generation, seen.state.generation
        ),
        None => format!("the claim line names {item}, which is not a readable item"),
    };
    for board in context.reader.boards(context.commit.tree) {
        if board?.config()?.is_some_and(|board_config| board_config.rules().capabilities().hides_claims)
            && line.generation > 0
        {
            return Ok(None);
        }
    }
    let finding =
        Finding::new(Rule::UnknownClaim, message, "name the claim that this work was done under, or remove the line.");
    Ok(Some(Finding { path: seen.map(|seen| seen.path.clone()), ..finding }.item(item).remedy(Remedy::Reword)))
}

/// Warns if the lease has run out. Heartbeats go to the board branch while work goes on elsewhere, so the latest lease
/// in any of the compared commits counts.
fn lapsed_lease(context: &Context<'_>, claims_seen: &[ClaimAtCommit]) -> Option<Finding> {
    if context.scope.pending().is_none() || !claims_seen.iter().all(|seen| seen.state.in_progress) {
        return None;
    }
    let latest = claims_seen.iter().max_by_key(|seen| seen.state.claim.as_ref().and_then(|claim| claim.expires))?;
    latest.lapse(context.scope.now)
}
