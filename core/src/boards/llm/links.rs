//! Rules that span stories: references, cycles and the claim limit.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use super::config::Schema;
use super::story::{ClaimChange, DONE, IN_PROGRESS, Story};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::leases::{ActiveClaim, revived_at};
use crate::boards::{HELD, Index, Links, View, may_spell};
use crate::document::Time;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub static IN_PROGRESS_STORIES: Index = Index {
    name: "in progress",
    prefilter: |_, bytes| {
        static WORD: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(IN_PROGRESS));
        may_spell(bytes, &WORD)
    },
    keys: |item| (Story(item).status() == IN_PROGRESS).then(|| HELD.to_owned()).into_iter().collect(),
};

static BY_EPIC: Index =
    Index { name: "epic", prefilter: |_, _| true, keys: |item| item.fields.texts("epic").map(str::to_owned).collect() };

static DEPENDENTS: Index = Index {
    name: "dependents",
    prefilter: |_, _| true,
    keys: |item| Story(item).dependencies().into_iter().map(str::to_owned).collect(),
};

pub fn children(epic: &str, board: &dyn View) -> Result<Vec<Arc<Item>>> {
    board.indexed(&BY_EPIC, epic)
}

/// Those of `ids` that are done on none of `boards`, each with where it stands.
pub fn open_dependencies(mut ids: Vec<&str>, boards: &[&dyn View]) -> Result<Vec<String>> {
    ids.sort_unstable();
    ids.dedup();
    let mut open = Vec::new();
    for id in ids {
        let found: Vec<Arc<Item>> =
            boards.iter().filter_map(|board| board.item(id).transpose()).collect::<Result<_>>()?;
        if !found.iter().any(|story| Story(story).status() == DONE) {
            open.push(format!(
                "{} ({})",
                clip(id),
                found.last().map_or_else(|| "missing".into(), |story| clip(Story(story).status()))
            ));
        }
    }
    Ok(open)
}

pub fn check(schema: &Schema, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let (old, board) = (change.old.map(Story), change.board);
    let Some(new) = change.new.map(Story) else { return Ok(()) };
    for key in
        ["depends_on", "epic", "superseded_by"].into_iter().filter(|key| old.is_none_or(|old| old.differs(new, key)))
    {
        let mut seen: HashSet<&str> = old.iter().flat_map(|old| old.0.fields.texts(key)).collect();
        let added: Vec<&str> = new.0.fields.texts(key).filter(|id| seen.insert(id)).collect();
        for id in &added {
            out.extend(dangling(new, key, id, board)?);
        }
        if key == "depends_on" {
            out.extend(change.cycles.through(&new, key, &added, board, &DEPENDENTS)?);
        }
    }
    if old.is_some_and(Story::is_epic) && !new.is_epic() {
        out.extend(children(&new.id, board)?.iter().map(|child| no_epic(Story(child), &new.id)));
    }
    if old.is_none_or(|old| old.differs(new, "sprint")) {
        out.extend(super::sprints::unknown_sprint(new, board)?);
    }
    let is_rework = old.is_some_and(|old| super::claims::is_sent_back(schema, old, new));
    if let Some(since) = change.now.filter(|_| !is_rework).and_then(|now| newly_active(old, new, now)) {
        out.extend(over_limit(schema, new, since, board)?);
    }
    Ok(())
}

fn dangling(story: Story<'_>, key: &str, id: &str, board: &dyn View) -> Result<Option<Finding>> {
    let fault = |what: &str, help: &str| {
        Some(story.at(key, Rule::DanglingReference, format!("`{key}` of {} names {what}", story.id), help))
    };
    if id == story.id {
        return Ok(fault("the story itself", "name another story, or remove the reference."));
    }
    Ok(match board.find(id)?.first() {
        None => fault(
            &format!("{}, which does not exist", clip(id)),
            "correct the id, or add that story in the same commit.",
        )
        .map(|fault| fault.remedy(Remedy::Rearrange)),
        Some(target) if key == "epic" && target.readable().is_some_and(|target| !Story(target).is_epic()) => {
            Some(no_epic(story, id))
        }
        Some(_) => None,
    })
}

fn no_epic(child: Story<'_>, parent: &str) -> Finding {
    let message = format!("`epic` of {} names {parent}, which is not an epic", child.id);
    child.at("epic", Rule::DanglingReference, message, "name a story with `type: epic`, or clear `epic`.")
}

/// When the change made the claim active: by claiming, or by a heartbeat that revived it.
fn newly_active(old: Option<Story<'_>>, new: Story<'_>, now: Time) -> Option<Time> {
    let end = new.time("lease_until").filter(|_| new.status() == IN_PROGRESS)?;
    let Some(old) = old.filter(|old| !ClaimChange::between(*old, new).is_new_claim()) else {
        return new.time("claimed_at");
    };
    let (lapse, beat) = (old.time("lease_until").filter(|lapse| *lapse < end)?, new.time("heartbeat_at")?);
    revived_at(lapse, end, beat, now)
}

fn over_limit(schema: &Schema, story: Story<'_>, since: Time, board: &dyn View) -> Result<Option<Finding>> {
    fn held(story: Story<'_>) -> Option<ActiveClaim<'_>> {
        Some(ActiveClaim {
            id: &story.0.id,
            holder: story.holder()?,
            since: story.time("claimed_at"),
            until: story.time("lease_until"),
        })
    }
    let Some(own) = held(story) else { return Ok(None) };
    let in_progress = board.indexed(&IN_PROGRESS_STORIES, HELD)?;
    let all = in_progress.iter().filter_map(|other| held(Story(other)));
    Ok(schema.terms.over_limit(ActiveClaim { since: Some(since), ..own }, all).map(|(message, others)| {
        let help = format!("send {others} to review or release it first.");
        story.at("claimed_by", Rule::ClaimLimit, message, help).remedy(Remedy::Undo)
    }))
}
