//! What to tell someone whose work has gone stale.

use crate::base::words::{clip, shell};
use crate::judge::commit::Context;
use crate::model::finding::{Finding, Weight};
use crate::model::identity::Identity;
use crate::model::item::State;
use crate::model::remedy::{Remedy, Salvage};
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{ClaimAtCommit, Fate, Loss, Standing};

pub fn stale_work(context: &Context<'_>, line: &ClaimLine, fate: &Fate) -> Finding {
    let ClaimAtCommit { id, state, path, .. } = &fate.item;
    let is_replaced = matches!(fate.standing, Standing::Lost(Loss::Replaced(_)));
    let has_lost_race = line.generation > state.generation;
    let (rule, own) = match &line.claim {
        _ if has_lost_race => (Rule::ClaimRace, format!("a claim on {id} that lost the race;")),
        Some(claim) if is_replaced && line.generation == state.generation => {
            (Rule::StaleGeneration, format!("claim {} of {id}, but", clip(claim)))
        }
        _ => (Rule::StaleGeneration, format!("generation {} of {id}, but", line.generation)),
    };
    let message = format!("this work was done under {own} {}", fate.whereabouts());
    // Earlier releases knew only the losses that the item itself shows.
    let weight = if is_replaced && (!fate.item.is_under(line) || state.claim.is_some()) {
        Weight::Full
    } else {
        Weight::OnArrival
    };
    let finding = |help: String| Finding::new(rule, message, help).path(path).item(id).weight(weight);
    // A handle says too little: the work may come from a twin of the holder, which was overtaken.
    let holder = state.claim.as_ref().filter(|_| fate.item.is_open());
    let holds_it_now = holder.is_some() && context.scope.remembered.as_ref() == Some(&state.line(id));
    let author = context.actor.author;
    // A cherry-pick or a merge keeps the old holder as the author, whose line for the new claim would adopt nothing.
    let is_anothers = author.handle.is_some() && !holder.is_some_and(|claim| author.is(&claim.holder));
    match context.scope.pending() {
        // Whoever merges or pushes it has nothing to stop, and nothing of their own to salvage.
        _ if !has_lost_race && !holds_it_now && is_brought_by_a_lead(context, line) => {
            finding(leave_out(line, state)).remedy(Remedy::LeaveOut)
        }
        _ if has_lost_race || !holds_it_now => {
            let salvage = Salvage { item: line.item.clone(), branch: None };
            finding(hand_over(line, state)).remedy(Remedy::Salvage(Box::new(salvage)))
        }
        None => {
            let adopt = if is_anothers { Remedy::AdoptCommit } else { Remedy::AddTrailer };
            let help = format!(
                "you hold {id} now. If the work still fits, adopt it under that claim.\n\
                 For a whole branch, run `kanban-guard adopt {id} --from BRANCH` instead of merging it."
            );
            finding(help).remedy(adopt(state.line(id).to_string()))
        }
        Some(_) => {
            let how = if is_anothers { " with `--reset-author`" } else { "" };
            finding(format!(
                "you hold {id} now. In place of a cherry-pick, run `kanban-guard adopt {id} --from BRANCH`.\n\
                 If other work still fits, adopt it and commit again{how}:"
            ))
            .remedy(Remedy::Adopt)
        }
    }
}

/// Whether a person who never had the claim merges, squashes or pushes the commit.
fn is_brought_by_a_lead(context: &Context<'_>, line: &ClaimLine) -> bool {
    let author = context.actor.author;
    if context.scope.pending().is_some() {
        return author.is_maintainer && context.scope.remembered.as_ref().is_none_or(|own| own.item != line.item);
    }
    let is_lead = |person: Identity<'_>| {
        let is_person = person.is_maintainer || !person.is_registered && !person.is_agent;
        is_person && person.label() != author.label()
    };
    let merge = context.plan.merges_enclosing(context.job).last();
    match merge.and_then(|merge| context.reader.objects.commit(merge.merge).ok()) {
        Some(merge) => is_lead(context.roster.actor_of(&merge)),
        None => context.actor.pusher.is_some_and(|pusher| pusher.is_maintainer && is_lead(pusher)),
    }
}

fn leave_out(line: &ClaimLine, current: &State) -> String {
    let heir = current.worker().map_or_else(|| "Whoever claims it next".to_owned(), clip);
    format!(
        "that branch is from an earlier attempt, so undo the merge and leave it be.\n{heir} can take it up with \
         `kanban-guard adopt {} --from BRANCH`.",
        shell(&line.item)
    )
}

fn hand_over(line: &ClaimLine, current: &State) -> String {
    let (id, heir) = (clip(&line.item), current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip));
    format!(
        "it must not land. If {id} was yours, stop: this keeps the work on a branch for {heir}, and takes it out of your checkout:"
    )
}
