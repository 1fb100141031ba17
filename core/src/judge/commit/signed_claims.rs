//! The claims of an agent that has keys. Only its signature makes one, and an author's name is not enough to end one.

use super::item::ItemJudge;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::judge::commit::Context;
use crate::model::finding::{Finding, Weight};
use crate::model::identity::{Actor, Identity};
use crate::model::item::Item;
use crate::model::rules::Rule;

/// `found` is what the format has found in the step already.
pub fn check_signed_claims(
    items: &ItemJudge<'_>,
    old: Option<&Item>,
    new: &Item,
    found: &[Finding],
) -> Result<Vec<Finding>> {
    let proof = items.context.actor.proof;
    let (before, after) = (old.map(|old| items.board.state(old)).unwrap_or_default(), items.board.state(new));
    let is_new = after.generation > before.generation || before.claim.is_none() || after.has_other_holder_than(&before);
    let claimant = after.claim.as_ref().filter(|_| is_new);
    let mut objections =
        Vec::from_iter(claimant.and_then(|claim| proof.require(&claim.holder, &format!("{} is claimed", new.id))));
    if let Some((old, claim)) = old.zip(before.claim.as_ref()).filter(|(_, claim)| proof.is_needed_for(&claim.holder))
        && !found.iter().any(|finding| finding.rule == Rule::NotHolder && finding.weight == Weight::Full)
        && let Some(weight) = closed_to_signers(items, old, new)?
    {
        let holder = clip(&claim.holder);
        let deed = format!("{} takes a step that only its holder {holder} may take", new.id);
        let objection = proof.objection(&deed, &format!("{holder}, a maintainer or the acceptance owner"));
        objections.extend(objection.map(|it| if it.weight == Weight::Full { it.weight(weight) } else { it }));
    }
    Ok(objections.into_iter().map(|finding| finding.path(&new.path).item(&new.id).line(1)).collect())
}

/// The weight of the refusal, unless any agent may take the step or whoever signed it may. The format knows which steps
/// are the holder's, so it is asked once more, with each of those as the author.
fn closed_to_signers(items: &ItemJudge<'_>, old: &Item, new: &Item) -> Result<Option<Weight>> {
    let mut weight = Weight::Full;
    let context = &items.context;
    let signers = std::iter::once_with(|| context.actor.proof.handles()).flatten();
    for author in [Identity::OTHER_AGENT].into_iter().chain(signers.map(|handle| context.roster.agent(handle))) {
        let supposed = Context { actor: Actor { author, ..context.actor }, ..*context };
        let mut found = Vec::new();
        ItemJudge::new(supposed, items.config, items.before, items.after).format_step(
            items.board,
            Some(old),
            Some(new),
            None,
            &mut found,
        )?;
        found.retain(|finding| finding.rule == Rule::NotHolder);
        if found.is_empty() {
            return Ok(None);
        }
        if found.iter().all(|finding| finding.weight == Weight::OnArrival) {
            weight = Weight::OnArrival;
        }
    }
    Ok(Some(weight))
}
