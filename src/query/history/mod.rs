//! What happened to a board, from its commits and never from what its items say of themselves.
//!
//! `commits` puts the history in order, `changes` reads what each commit did, and this file tells each change's kind.

mod changes;
mod commits;
pub mod waiting;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use serde::Serialize;

use self::changes::Change;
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
    /// The commit's author, by handle where one is known.
    pub actor: Arc<str>,
    pub subject: Arc<str>,
    pub item: String,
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

pub struct History {
    /// Oldest first, each with the place of its board among those asked about.
    pub events: Vec<(usize, Event)>,
    /// The clone is shallow, so items seem to be created where its history ends.
    pub is_partial: bool,
}

pub fn history(question: &Question<'_>) -> Result<History> {
    let Some(first) = question.boards.first() else { return Ok(History { events: Vec::new(), is_partial: false }) };
    let code_tip = question.code_tip.filter(|_| question.with_work);
    let (commits, is_partial) = commits::oldest_first(first.reader.objects, question.tip, code_tip)?;
    let mut latest: HashMap<(usize, String), Arc<Summary>> = HashMap::new();
    let mut events = Vec::new();
    for (commit, deeds) in commits.iter().zip(changes::of_commits(question, &commits)?) {
        if deeds.changes.is_empty() && deeds.work.is_empty() {
            continue;
        }
        let actor: Arc<str> = question.roster.author(&commit.author).label().into();
        let event = |item: String, kind: Kind, before, after| Event {
            commit: commit.id,
            time: commit.time,
            actor: Arc::clone(&actor),
            subject: Arc::clone(&commit.subject),
            item,
            kind,
            before,
            after,
        };
        for item in deeds.work {
            // A claim line names no board, and may name an item of one that is not asked about.
            let board = (0..question.boards.len()).find(|board| latest.contains_key(&(*board, item.clone())));
            events.extend(board.map(|board| (board, event(item, Kind::Work, None, None))));
        }
        for Change { board, id, before, after } in deeds.changes {
            let key = (board, id);
            let (was, is, known) =
                (state(before.as_deref()), state(after.as_deref()), state(latest.get(&key).map(Arc::as_ref)));
            // A squash or a cherry-pick repeats a step that has been told already.
            if was != is && is == known {
                continue;
            }
            // An edit on an old fork says nothing of the state.
            match &after {
                Some(after) if was != is || known.is_none() => latest.insert(key.clone(), Arc::clone(after)),
                Some(_) => None,
                None => latest.remove(&key),
            };
            events.push((board, event(key.1, kind_of(before.as_deref(), after.as_deref()), before, after)));
        }
    }
    Ok(History { events, is_partial })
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
