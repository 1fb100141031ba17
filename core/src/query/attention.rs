//! What waits for a person. It is drawn from the status, so that every page gives a wait the same length.

use chrono::TimeDelta;

use super::board::OpenBoard;
use super::cards::Listed;
use super::history::waiting;
use super::status::board_status;
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::Time;
use crate::git::Oid;

#[derive(Debug, Clone)]
pub struct Wait {
    pub item: String,
    pub title: String,
    pub need: Need,
    /// `None` if the history does not tell.
    pub since: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Need {
    /// Without an `owner`, anyone may close it.
    Review {
        owner: Option<String>,
    },
    Blocked {
        owner: Option<String>,
        action_needed: Option<String>,
    },
    LeaseRanOut {
        holder: String,
    },
    /// Done, but the default branch lacks its work.
    Unmerged,
    Failed {
        times: usize,
    },
}

impl Need {
    /// Who must act, if it is one person.
    pub fn owner(&self) -> Option<&str> {
        match self {
            Self::Review { owner } | Self::Blocked { owner, .. } => owner.as_deref(),
            _ => None,
        }
    }
}

/// The longest wait first. `head` is the commit that has the board.
pub fn waits(board: &OpenBoard<'_>, head: Oid, now: Time) -> Result<Vec<Wait>> {
    let status = board_status(board, Some(head), now)?;
    let mut waits = Vec::new();
    let mut add = |id: &str, need: Need, seconds: Option<i64>| {
        let Some(item) = board.cards.get(id) else { return };
        let since = seconds.and_then(|seconds| now.checked_sub_signed(TimeDelta::try_seconds(seconds)?));
        waits.push(Wait { item: id.to_owned(), title: item.summary.card.title.clone(), need, since });
    };
    for row in status.in_review {
        add(&row.named.item, Need::Review { owner: row.acceptance_owner }, row.seconds_waited);
    }
    for row in status.blocked {
        if board.cards.get(&row.named.item).is_some_and(|item| item.summary.card.stage.is_open()) {
            let need = Need::Blocked { owner: row.owner, action_needed: row.action_needed };
            add(&row.named.item, need, row.seconds_waited);
        }
    }
    for row in status.claims.into_iter().filter(|row| row.expired) {
        add(&row.named.item, Need::LeaseRanOut { holder: row.holder }, row.seconds_left.map(i64::saturating_neg));
    }
    let named = |id: &String| board.cards.get(id);
    let unmerged: Vec<&Listed> = status.unmerged.iter().filter_map(|row| named(&row.item)).collect();
    for (item, since) in unmerged.iter().zip(waiting::since(board, head, &unmerged, |card| card.stage == Stage::Done)?)
    {
        add(&item.summary.id, Need::Unmerged, since.map(|since| (now - since).num_seconds()));
    }
    // A failed attempt ends in a release. One that is being tried again has waited no time.
    let mut failed: Vec<&Listed> = status.failed.iter().filter_map(|row| named(&row.named.item)).collect();
    // After too many failures it is blocked, and is listed as that.
    failed.retain(|item| item.summary.card.blocker.is_none());
    let (idle, busy): (Vec<&Listed>, Vec<&Listed>) =
        failed.iter().partition(|item| item.summary.card.stage == Stage::Ready);
    let released = waiting::since(board, head, &idle, |card| card.stage == Stage::Ready)?;
    for (item, since) in idle.into_iter().zip(released).chain(busy.into_iter().map(|item| (item, Some(now)))) {
        let need = Need::Failed { times: item.summary.failures() };
        add(&item.summary.id, need, since.map(|since| (now - since).num_seconds()));
    }
    waits.sort_by_key(|wait| wait.since);
    Ok(waits)
}
