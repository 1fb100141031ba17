//! What happened to a board, from its commits and never from what its items say of themselves.
//!
//! `commits` puts the history in order, `changes` reads what each commit did, `lives` tells which item that was, and this
//! file tells each change's kind.

mod changes;
mod commits;
mod lives;
pub mod waiting;

use std::sync::Arc;

use serde::Serialize;

use self::changes::Change;
use self::commits::Dated;
pub use self::lives::Life;
use self::lives::Lives;
use super::cards::Summary;
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::Time;
use crate::git::Oid;
use crate::model::identity::Roster;
use crate::snapshot::BoardAt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Create,
    Claim,
    Reclaim,
    Heartbeat,
    Release,
    Move,
    Edit,
    /// A commit outside the board that is stamped with a claim on the item.
    Work,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub commit: Oid,
    /// The commit's author date.
    pub time: Time,
    /// The agent that acted, else the commit's author, by handle where one is known.
    pub actor: Arc<str>,
    pub subject: Arc<str>,
    pub item: String,
    pub life: Life,
    pub kind: Kind,
    /// `None` for work, and where the item did not exist.
    pub before: Option<Arc<Summary>>,
    pub after: Option<Arc<Summary>>,
}

/// Which history to read.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The boards as the tip has them. Their rules are used for every version.
    pub boards: &'a [BoardAt<'a>],
    pub tip: Oid,
    /// The default branch, if the board is on another. Only its work counts.
    pub code_tip: Option<Oid>,
    pub roster: &'a Roster<'a>,
    /// The id of the one item that is asked about, as the board spells it.
    pub item: Option<&'a str>,
    pub with_work: bool,
}

/// A commit's change to a file of a board that is no item.
pub struct RecordChange {
    /// From the board's folder.
    pub path: String,
    pub time: Time,
    /// The commit's.
    pub tree: Oid,
}

#[derive(Default)]
pub struct History {
    /// Oldest first, each with the place of its board among those asked about.
    pub events: Vec<(usize, Event)>,
    pub records: Vec<(usize, RecordChange)>,
    /// The clone is shallow, so items seem to be created where its history ends.
    pub is_partial: bool,
    /// The commit that it ends at.
    tip: Option<Oid>,
    /// For each board.
    lives: Vec<Lives>,
}

pub fn history(question: &Question<'_>) -> Result<History> {
    let Some(first) = question.boards.first() else { return Ok(History::default()) };
    let code_tip = question.code_tip.filter(|_| question.with_work);
    let (commits, is_partial) = commits::oldest_first(first.reader.objects, question.tip, code_tip)?;
    extended(History { is_partial, ..History::default() }, question, &commits)
}

/// The same, reading only what is new where it can. `earlier` answers the same question, without work, at an older tip.
pub fn history_after(earlier: History, question: &Question<'_>) -> Result<History> {
    if let Some((base, board)) = earlier.tip.zip(question.boards.first())
        && !earlier.is_partial
        && let Some(commits) = commits::line_after(board.reader, base, question.tip)?
    {
        return extended(earlier, question, &commits);
    }
    history(question)
}

fn extended(earlier: History, question: &Question<'_>, commits: &[Dated]) -> Result<History> {
    let History { mut events, mut records, is_partial, mut lives, .. } = earlier;
    lives.resize_with(question.boards.len(), Lives::default);
    for (commit, deeds) in commits.iter().zip(changes::of_commits(question, commits)?) {
        for (board, path) in deeds.records {
            records.push((board, RecordChange { path, time: commit.time, tree: commit.tree }));
        }
        if deeds.changes.is_empty() && deeds.work.is_empty() {
            continue;
        }
        let actor: Arc<str> = question.roster.actor(&commit.author, commit.agent.as_deref()).label().into();
        let event = |item: String, life: Life, kind: Kind, before, after| Event {
            commit: commit.id,
            time: commit.time,
            actor: Arc::clone(&actor),
            subject: Arc::clone(&commit.subject),
            item,
            life,
            kind,
            before,
            after,
        };
        for item in deeds.work {
            // A claim line names no board, and may name an item of one that is not asked about.
            let known = lives.iter().enumerate().find_map(|(board, all)| Some((board, *all.with_id(&item).first()?)));
            events.extend(known.map(|(board, life)| (board, event(item, life, Kind::Work, None, None))));
        }
        for Change { board, id, before, after } in deeds.changes {
            let is_new_id = lives[board].with_id(&id).is_empty();
            let Some(life) = lives[board].follow(before.as_ref(), after.as_ref()) else { continue };
            let last_step = lives[board].last_step(life);
            let is_step = state(before.as_deref()) != state(after.as_deref());
            // A squash or a cherry-pick repeats a step that has been told already.
            if is_step && !is_new_id && state(after.as_deref()) == state(last_step.as_deref()) {
                continue;
            }
            // An edit on an old fork says nothing of the state.
            if is_step || last_step.is_none() {
                last_step.clone_from(&after);
            }
            events.push((board, event(id, life, kind_of(before.as_deref(), after.as_deref()), before, after)));
        }
    }
    Ok(History { events, records, is_partial, tip: Some(question.tip), lives })
}

/// What must differ for a change to be a step, and not only an edit.
pub fn state(item: Option<&Summary>) -> Option<(&str, u64, Option<&str>, bool)> {
    item.map(|item| (item.status.as_str(), item.generation, item.holder.as_deref(), item.card.blocker.is_some()))
}

fn kind_of(before: Option<&Summary>, after: Option<&Summary>) -> Kind {
    let Some(before) = before else { return Kind::Create };
    let Some(after) = after else { return Kind::Move };
    let is_new_claim = after.generation > before.generation || after.holder != before.holder;
    let is_given_up = before.card.stage != Stage::InReview && after.card.stage <= Stage::Ready;
    match (&before.holder, &after.holder) {
        (Some(_), Some(_)) if is_new_claim => Kind::Reclaim,
        (None, Some(_)) => Kind::Claim,
        (Some(_), None) if is_given_up => Kind::Release,
        _ if after.status != before.status => Kind::Move,
        (Some(_), Some(_)) if after.lease_until != before.lease_until => Kind::Heartbeat,
        _ => Kind::Edit,
    }
}
