//! The `acceptance_owner` setting: every new item waits for that person's acceptance.

use super::item::ItemJudge;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::model::finding::{Finding, Weight};
use crate::model::identity::same_handle;
use crate::model::item::Item;
use crate::model::planning::ACCEPTANCE_OWNER;
use crate::model::rules::Rule;
use crate::settings::Settings;

/// Only that person or a maintainer may create `new` without the gate, or with another owner.
pub fn missing_gate(items: &ItemJudge<'_>, new: &Item) -> Result<Option<Finding>> {
    if !items.board.capabilities().gates.contains(&ACCEPTANCE_OWNER) {
        return Ok(None);
    }
    let Some(owner) = default_owner(items)? else { return Ok(None) };
    if items.board.card(new).acceptance_owner.is_some_and(|own| same_handle(&own, &owner)) {
        return Ok(None);
    }
    let actor = &items.context.actor;
    let author = actor.author;
    let name = clip(&owner);
    let deed = format!("{} is created without waiting for the acceptance of {name}", new.id);
    let objection = if author.speaks_for(&owner) || author.is_maintainer {
        let doubt = actor.doubt(Rule::AcceptanceRequired, author.handle.unwrap_or(&owner), &deed, &[&owner]);
        doubt.map(|doubt| new.pointing_at(ACCEPTANCE_OWNER, doubt))
    } else {
        let help = format!(
            "only {name} or a maintainer may do that. Leave out `--no-acceptance` and `--acceptance-owner`, \
             or by hand write `acceptance_owner: {name}` and `requires_acceptance: true`."
        );
        Some(new.at(ACCEPTANCE_OWNER, Rule::AcceptanceRequired, deed, help))
    };
    Ok(objection.map(|finding| finding.weight(Weight::OnArrival)))
}

/// In a history that is judged later, the setting does not reach back to the items before it.
fn default_owner(items: &ItemJudge<'_>) -> Result<Option<String>> {
    let context = &items.context;
    if !context.scope.is_hindsight() {
        return Ok(context.scope.settings.acceptance_owner.clone());
    }
    let then = context.reader.settings(context.parent)?;
    Ok(Settings::in_force(&then, context.scope.overlay).acceptance_owner.clone())
}
