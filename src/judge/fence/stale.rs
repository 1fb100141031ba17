//! What to tell someone whose work has gone stale.

use crate::base::error::Result;
use crate::base::words::clip;
use crate::judge::commit::Context;
use crate::model::finding::Finding;
use crate::model::item::State;
use crate::model::remedy::{Remedy, Salvage, StaleWork};
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{ClaimAtCommit, only_claim_of};

pub fn stale_work(context: &Context<'_>, line: &ClaimLine, current: &ClaimAtCommit) -> Result<Finding> {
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
    let holds_it_now = holder.is_some_and(|claim| is_remembered || context.actor.author.is(&claim.holder));
    Ok(match context.scope.pending {
        _ if has_lost_race || !holds_it_now => finding(hand_over(line, state)).remedy(salvage(context, line)?),
        None => finding(format!("you hold {id} now. If the work still fits, adopt it under that claim."))
            .remedy(Remedy::AddTrailer(state.line(id).to_string())),
        Some(_) => finding("if the new claim is yours and the work still fits, adopt it and commit again:".into())
            .remedy(Remedy::Adopt),
    })
}

fn salvage(context: &Context<'_>, line: &ClaimLine) -> Result<Remedy> {
    let scope = context.scope;
    let work = match scope.pending {
        Some(_) => StaleWork::Staged { tree: context.commit.tree },
        None => StaleWork::Committed { head: context.plan.head },
    };
    let held = scope.landed.map(|landed| only_claim_of(context.reader, &context.actor.author, landed.tree));
    let next = held.transpose()?.flatten().map(|held| held.item);
    Ok(Remedy::Salvage(Box::new(Salvage { item: line.item.clone(), work, next, upstream: scope.upstream() })))
}

fn hand_over(line: &ClaimLine, current: &State) -> String {
    let (id, heir) = (clip(&line.item), current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip));
    format!(
        "stop working on {id}.\nKeep the work for {heir}, who can adopt it with `git merge --squash`, and start afresh:"
    )
}
