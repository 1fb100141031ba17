//! What a person may do to an item, going by its format and their rights. The judge still decides.

use super::board::OpenBoard;
use super::cards::Listed;
use crate::boards::{Custody, Stage};
use crate::document::Time;
use crate::model::identity::Identity;
use crate::model::planning::Estimates;
use crate::settings::Settings;

#[derive(Debug, Default)]
pub struct Offers {
    /// For an item that is done, to merge its work.
    pub accept: bool,
    pub reject: bool,
    pub unblock: bool,
    pub release: bool,
    /// What its priority and its points can be changed to.
    pub estimates: Option<Estimates>,
    /// The ready status for an item in the backlog, and the other way round.
    pub move_to: Option<String>,
}

impl Offers {
    pub fn of(board: &OpenBoard<'_>, item: &Listed, viewer: Identity<'_>, settings: &Settings, now: Time) -> Self {
        let (summary, card) = (&item.summary, &item.summary.card);
        let is_owner = card.acceptance_owner.as_deref().is_some_and(|owner| viewer.speaks_for(owner));
        let may_accept = is_owner || card.acceptance_owner.is_none();
        if item.is_in_doubt || !card.stage.is_open() {
            return Self { accept: item.is_unmerged && !item.is_in_doubt && may_accept, ..Self::default() };
        }
        let is_in_review = card.stage == Stage::InReview;
        let may_release = |holder: &str| {
            let custody = Custody { holder, via: None, acceptance_owner: card.acceptance_owner.as_deref() };
            settings.maintainers.is_empty() || summary.has_expired(now) || custody.admits(viewer)
        };
        Self {
            accept: is_in_review && may_accept,
            reject: is_in_review,
            unblock: card.blocker.is_some(),
            release: summary.holder.as_deref().is_some_and(may_release),
            estimates: board.rules().capabilities().estimates,
            move_to: backlog_and_ready(board).and_then(|(backlog, ready)| match card.stage {
                Stage::Backlog if card.blocker.is_none() && summary.status.eq_ignore_ascii_case(&backlog) => {
                    Some(ready)
                }
                Stage::Ready => Some(backlog),
                _ => None,
            }),
        }
    }
}

/// The first status from which items are claimed, and the one before it.
fn backlog_and_ready(board: &OpenBoard<'_>) -> Option<(String, String)> {
    let is_ready = |status: &String| {
        let sample = board.cards.iter().find(|item| item.summary.status.eq_ignore_ascii_case(status));
        let sounds_ready = ["ready", "todo", "to do"].iter().any(|usual| status.eq_ignore_ascii_case(usual));
        sample.map_or(sounds_ready, |item| item.summary.card.stage == Stage::Ready)
    };
    let columns = board.rules().columns();
    let ready = columns.iter().position(is_ready)?;
    Some((columns.get(ready.checked_sub(1)?)?.clone(), columns.get(ready)?.clone()))
}
