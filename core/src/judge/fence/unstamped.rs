//! Work without a claim line.

use std::rc::Rc;

use super::stale::stale_work;
use super::validity::{FencePoint, claim_in, fence_points, has_lost_race, is_excused, loss};
use crate::base::error::Result;
use crate::boards::{Role, Stage};
use crate::git::{Change, Oid};
use crate::judge::commit::Context;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::model::trailers::{CLAIM_KEY, ClaimLine};
use crate::snapshot::{BoardAt, ClaimAtCommit, Fate, any_work, only_claim_of};

pub fn fence_unstamped(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<()> {
    // If the commit already contains the board branch's tip, that tip cannot have replaced any of its claims.
    let points = fence_points(context, context.job.forks.is_some());
    let needs_line =
        context.actor.author.is_registered && context.scope.settings.level(Rule::ClaimRequired) != Level::Off;
    if points.is_empty() && !needs_line || !has_work(context)? {
        return Ok(());
    }
    let mut stale: Vec<Finding> = Vec::new();
    for own in context.reader.boards(context.commit.tree) {
        let own = own?;
        for point in &points {
            for (held, fate) in lost_claims(context, own, *point)? {
                if !stale.iter().any(|known| known.item.as_ref() == Some(&held.item)) {
                    stale.push(stale_work(context, &held, &fate));
                }
            }
        }
    }
    if needs_line && stale.is_empty() {
        out.push(claim_required(context)?);
    }
    out.extend(stale);
    Ok(())
}

/// The claims that the author has live in `own`, and that are lost at `point`.
fn lost_claims(context: &Context<'_>, own: BoardAt<'_>, point: FencePoint<'_>) -> Result<Vec<(ClaimLine, Fate)>> {
    let mut lost = Vec::new();
    let Some(board_config) = own.config()?.filter(|board_config| board_config.rules().capabilities().has_claims())
    else {
        return Ok(lost);
    };
    let there = context.reader.board(own.id, point.tip.tree)?;
    for Change { path, old, .. } in context.reader.objects.diff(own.tree, there.tree)? {
        let Some(entry) = old.filter(|entry| own.format().role(&path, entry.kind) == Role::Item) else { continue };
        let Ok(item) = own.version(&path, entry)?.item else { continue };
        let seen = ClaimAtCommit::of(&item, path, Rc::clone(&board_config));
        if !seen.state.worker().is_some_and(|worker| context.actor.author.is(worker)) || seen.stage() == Stage::InReview
        {
            continue;
        }
        let line = seen.state.line(&item.id);
        let Some(current) = claim_in(context, point, own.id, &line, Some(&seen))? else { continue };
        if has_lost_race(context, &seen.state, point, own.id, &current)? {
            lost.push((line, Fate::replaced(own.id, current)));
        } else if current.state.generation >= line.generation
            && let Some(fate) = loss(context, own.id, point.tip.commit, &current, &line)?
            && !is_excused(context, point, own.id, &current)?
        {
            lost.push((line, fate));
        }
    }
    Ok(lost)
}

/// Whether the commit changes files outside the boards. What a merge takes from its parents is not its own work.
pub fn has_work(context: &Context<'_>) -> Result<bool> {
    let objects = context.reader.objects;
    any_work(context.reader, context.parent, context.commit.tree, &mut |change| {
        let Some(merge) = &context.job.merge else { return Ok(true) };
        let in_trees =
            |trees: &[Oid]| trees.iter().map(|tree| objects.file(*tree, &change.path)).collect::<Result<Vec<_>>>();
        let (parents, bases) = (in_trees(&context.job.parents)?, in_trees(&merge.common_base().trees)?);
        let changed = parents.iter().filter(|parent| {
            if bases.is_empty() { parent.is_some() } else { bases.iter().any(|base| base != *parent) }
        });
        Ok(!parents.contains(&change.new) && changed.count() < 2)
    })
}

fn claim_required(context: &Context<'_>) -> Result<Finding> {
    let message = format!("{} changes files outside the board without naming a claim", context.actor.author.label());
    Ok(match only_claim_of(context.reader, &context.actor.author, context.commit.tree)? {
        Some(line) if context.scope.pending().is_none() => Finding::new(
            Rule::ClaimRequired,
            message,
            "name your claim in the message; after `kanban-guard install`, a hook adds it for you.",
        )
        .remedy(Remedy::AddTrailer(line.to_string())),
        _ => {
            let help = format!(
                "claim an item first, and name it with a line `{CLAIM_KEY}: ID generation=NUMBER`.\nIf you hold one, `kanban-guard adopt ID` has the line added for you."
            );
            Finding::new(Rule::ClaimRequired, message, help).remedy(Remedy::None)
        }
    })
}
