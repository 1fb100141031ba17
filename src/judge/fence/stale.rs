//! What to tell someone whose work has gone stale.

use crate::base::words::clip;
use crate::judge::commit::Context;
use crate::model::finding::Finding;
use crate::model::item::State;
use crate::model::remedy::{Remedy, Salvage};
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::snapshot::ClaimAtCommit;

pub fn stale_work(context: &Context<'_>, line: &ClaimLine, current: &ClaimAtCommit) -> Finding {
    let (id, state) = (&current.id, &current.state);
    let has_lost_race = line.generation > state.generation;
    let (rule, own) = match &line.claim {
        _ if has_lost_race => (Rule::ClaimRace, format!("a claim on {id} that lost the race;")),
        Some(claim) if line.generation == state.generation => {
            (Rule::StaleGeneration, format!("claim {} of {id}, but", clip(claim)))
        }
        _ => (Rule::StaleGeneration, format!("generation {} of {id}, but", line.generation)),
    };
    let message = format!("this work was done under {own} {}", state.whereabouts());
    let finding = |help: String| Finding::new(rule, message, help).path(&current.path).item(id);
    // Agents that share a git identity are told apart by what their work trees remember.
    let is_remembered = context.scope.remembered.as_ref() == Some(&state.line(id));
    let holder = state.claim.as_ref().filter(|_| state.in_progress || context.scope.pending.is_none());
    let (author, pusher) = (context.actor.author, context.actor.pusher);
    let is_author = holder.is_some_and(|claim| author.is(&claim.holder));
    let is_pusher = holder.zip(pusher).is_some_and(|(claim, pusher)| pusher.is(&claim.holder));
    let holds_it_now = is_author || is_pusher || holder.is_some() && is_remembered;
    // A cherry-pick or a merge keeps the old holder as the author, whose line for the new claim would adopt nothing.
    let is_anothers = author.handle.is_some() && !is_author;
    match context.scope.pending {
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
            finding(format!("if the new claim is yours and the work still fits, adopt it and commit again{how}:"))
                .remedy(Remedy::Adopt)
        }
    }
}

fn hand_over(line: &ClaimLine, current: &State) -> String {
    let (id, heir) = (clip(&line.item), current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip));
    format!("stop working on {id}. This keeps the work on a branch for {heir}, and takes it out of your checkout:")
}
