//! What whoever decides on an item is shown. The names of these fields are the keys of the JSON.

use serde::Serialize;

use super::board::OpenBoard;
use super::cards::Listed;
use super::history::waiting;
use super::item::ItemView;
use super::story::StoryParts;
use super::work::{Code, Work};
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::boards::{Board, Stage};
use crate::document::Time;
use crate::git::{FileStat, Oid};
use crate::model::item::Item;
use crate::model::journal::Journal;

#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted {
    /// The sizes of the changes, without the changes.
    pub stat_only: bool,
    /// Only what has changed since it was sent back.
    pub since_review: bool,
}

#[derive(Debug, Serialize)]
pub struct Review {
    pub item: ItemView,
    pub criteria: String,
    pub evidence: String,
    /// Why it was last sent back.
    pub sent_back: Option<String>,
    pub work: Work,
    pub files: Vec<FileStat>,
    pub diff: Option<String>,
    /// The commit of the board branch that this shows, for `--expect`.
    pub expect: String,
    #[serde(skip)]
    pub stage: Stage,
    #[serde(skip)]
    pub is_since_review: bool,
}

impl Review {
    /// `root` is the board's folder, and `seen` the commit that has `item`.
    pub fn of(code: &Code<'_>, rules: &dyn Board, root: &str, item: &Item, seen: Oid, wanted: Wanted) -> Result<Self> {
        let journal = Journal::of(item);
        let mut work = code.work_without_size(rules, root, item)?;
        let mut diff = code.diff(&work, !wanted.stat_only && !wanted.since_review)?;
        work.measure(&diff);
        if wanted.since_review {
            let earlier = journal.last_reviewed().ok_or_else(|| {
                Error::usage(format!("no work of {} has been sent back", clip(&item.id)))
                    .hint("leave out `--since-review` to see all of it.")
            })?;
            diff = code.diff_since(&work, earlier, !wanted.stat_only)?;
        }
        let StoryParts { criteria, evidence, .. } = StoryParts::of(item);
        Ok(Self {
            item: ItemView::of(item, rules, root),
            criteria,
            evidence,
            sent_back: journal.sent_back().map(str::to_owned),
            work,
            files: diff.files,
            diff: (!wanted.stat_only).then_some(diff.patch),
            expect: seen.to_string(),
            stage: rules.card(item).stage,
            is_since_review: wanted.since_review,
        })
    }
}

/// The item in review that has waited longest for whoever asks, and since when. One without a gate waits for anyone but
/// its own worker.
pub fn longest_waiting<'a>(
    board: &'a OpenBoard<'_>,
    head: Oid,
    is_me: &dyn Fn(&str) -> bool,
) -> Result<Option<(Option<Time>, &'a Listed)>> {
    let waits = |item: &&Listed| {
        let (summary, card) = (&item.summary, &item.summary.card);
        let is_worker = || summary.holder.iter().chain(&card.assignees).any(|handle| is_me(handle));
        card.stage == Stage::InReview && card.acceptance_owner.as_deref().map_or_else(|| !is_worker(), is_me)
    };
    let items: Vec<&Listed> = board.cards.iter().filter(waits).collect();
    let times = waiting::since(board, head, &items, |card| card.stage == Stage::InReview)?;
    Ok(times.into_iter().zip(items).min_by_key(|(since, _)| *since))
}
