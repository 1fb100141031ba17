//! What a merge holds that came from no parent. It is an edit by the merge's author, and never a claim.

use crate::base::error::Result;
use crate::judge::commit::item::ItemJudge;
use crate::model::finding::Finding;
use crate::model::item::{Item, State};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// Judges the step from `expected` to `merged`. `claim_from` is the state of the side whose claim the merge keeps.
pub fn check_own_edit(
    items: &ItemJudge<'_>,
    expected: Option<&Item>,
    claim_from: Option<&State>,
    merged: &Item,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let board = items.board;
    let (before, after) = (
        claim_from.cloned().or_else(|| expected.map(|item| board.state(item))).unwrap_or_default(),
        board.state(merged),
    );
    let is_other_claim = after.claim.is_some() && after.claim_id.is_some() && after.claim_id != before.claim_id;
    if after.generation > before.generation || after.generation == before.generation && is_other_claim {
        let help = "a merge never claims. Finish the merge without the claim, then claim in a commit of its own.";
        let message = format!("the merge gives {} a claim that its parents do not lead to", merged.id);
        out.push(
            merged
                .at(board.capabilities().generation.field().unwrap_or_default(), Rule::ClaimNotAlone, message, help)
                .remedy(Remedy::Undo),
        );
        return Ok(());
    }
    let start = out.len();
    items.step(expected, Some(merged), out)?;
    if !out[start..].iter().any(|fault| fault.rule == Rule::StaleGeneration) {
        out.extend(items.fallen_generation(before.generation, merged));
    }
    Ok(())
}
