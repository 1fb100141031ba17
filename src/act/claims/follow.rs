//! What a commit that is made by hand does to the remembered claims.

use super::memory::Origin;
use super::{Memory, OwnClaim, Workplace};
use crate::base::error::Result;
use crate::judge::Context;
use crate::model::trailers::ClaimLine;

/// Remembers the claim that the commit makes, and forgets those that are over.
pub fn follow_commit(
    place: &Workplace<'_>,
    memory: &mut Memory<'_>,
    context: &Context<'_>,
    is_merge: bool,
    has_work: bool,
) -> Result<()> {
    let touched = if is_merge { Touched::default() } else { Touched::by(context)? };
    if is_merge {
        if let Some(claim) = renumbered(memory, context)? {
            if let Some(branch) = &place.topic {
                memory.forget_on(branch);
            }
            memory.remember(claim)?;
        }
    } else if let Some((line, holder)) = touched.made {
        if let Some(branch) = place.topic.as_ref().filter(|_| has_work) {
            // One commit with both the claim and its work leaves no doubt.
            memory.forget_on(branch);
        }
        let is_agent = place.agent(memory)?.is_some();
        let origin = Some(Origin::here(place.repo, context.scope.now)?);
        return memory.remember(OwnClaim { line, holder, is_agent, origin });
    }
    if memory.of_work_tree().is_some() && place.of_work_tree(memory)?.is_none() {
        memory.forget_work_trees();
    }
    if let Some((line, holder)) = touched.held
        && memory.latest().is_none()
        && !memory.is_declined()
    {
        // The commit may never land, and then nothing else here would show whose work follows.
        memory.remember(OwnClaim { line, holder, is_agent: context.actor.author.is_agent, origin: None })?;
    }
    if let Some(branch) = &place.topic
        && place.of_topic(memory)?.is_none()
    {
        memory.forget_on(branch);
    }
    Ok(())
}

/// The work tree's claim under its item's new id, if a merge gives the old id to another item.
fn renumbered(memory: &Memory<'_>, context: &Context<'_>) -> Result<Option<OwnClaim>> {
    let Some(claim) = memory.of_work_tree() else { return Ok(None) };
    for after in context.reader.boards(context.commit.tree) {
        let after = after?;
        let before = context.reader.board(after.id, context.parent)?;
        let Some(own) = before.claim_on(&claim.line.item)? else { continue };
        if after.claim_on(&claim.line.item)?.is_none_or(|merged| merged.identity() == own.identity()) {
            continue;
        }
        for file in before.changes_to(&after)?.items.values().flat_map(|files| &files.new) {
            if let Ok(item) = after.read(file)?.item
                && own.board_config.rules().identity(&item) == own.identity()
            {
                let line = ClaimLine { item: item.id.clone(), ..claim.line.clone() };
                return Ok(Some(OwnClaim { line, ..claim.clone() }));
            }
        }
    }
    Ok(None)
}

/// The claims in the items that a commit changes, each with its holder.
#[derive(Default)]
struct Touched {
    /// The one that it makes. Of several, it is the author's last.
    made: Option<(ClaimLine, String)>,
    /// One that its author had in progress before.
    held: Option<(ClaimLine, String)>,
}

impl Touched {
    fn by(context: &Context<'_>) -> Result<Self> {
        let (author, mut made, mut held) = (context.actor.author, Vec::new(), None);
        for after in context.reader.boards(context.commit.tree) {
            let after = after?;
            let before = context.reader.board(after.id, context.parent)?;
            // An import brings other people's claims.
            let Some(config) = before.config()? else { continue };
            for pair in after.pair(before.changes_to(&after)?.items)? {
                let Some(Ok(item)) = after.read_some(pair.new.as_ref())?.map(|version| version.item) else { continue };
                let old = before.read_some(pair.old.as_ref())?.and_then(|version| version.item.ok());
                let old = old.map(|old| config.rules().state(&old)).unwrap_or_default();
                let new = config.rules().state(&item);
                if let Some(holder) = old.worker().filter(|holder| author.is(holder)) {
                    held = Some((old.line(&item.id), holder.to_owned()));
                }
                let Some(holder) = new.worker() else { continue };
                // A holder who takes an item back into progress turns to it again.
                let is_resumed = author.is(holder) && !old.in_progress && new.generation > 0;
                if new.generation > old.generation || is_resumed {
                    made.push((new.line(&item.id), holder.to_owned()));
                }
            }
        }
        Ok(Self { made: made.into_iter().max_by_key(|(_, holder)| author.is(holder)), held })
    }
}
