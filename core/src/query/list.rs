//! The items that match a question, best first.

use super::board::OpenBoard;
use super::cards::{Filter, Listed};
use super::item::ItemView;
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};
use crate::boards::Stage;
use crate::document::Time;
use crate::snapshot::digest_items;

/// Every condition that is given must hold.
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// Words that each stand in the id or the title, in any case.
    pub text: Option<String>,
    /// Any of these. Naming a closed status shows its items.
    pub statuses: Vec<String>,
    /// Claimable now.
    pub ready: bool,
    pub blocked: bool,
    /// Held by whoever asks, or waiting for them.
    pub mine: bool,
    /// Closed items too.
    pub all: bool,
    pub filter: Filter,
}

/// The matches on one board.
pub struct Matches<'a> {
    pub board: &'a OpenBoard<'a>,
    pub items: Vec<&'a Listed>,
}

impl Query {
    /// `is_me` tells whether a handle is that of whoever asks. A lead answers for what has gone wrong on any item.
    pub fn run<'a>(
        &self,
        boards: &'a [OpenBoard<'a>],
        is_me: &dyn Fn(&str) -> bool,
        is_lead: bool,
        now: Time,
    ) -> Result<Vec<Matches<'a>>> {
        self.check_statuses(boards)?;
        self.filter.check(boards.iter().map(|board| &board.cards))?;
        let words: Vec<String> =
            self.text.iter().flat_map(|text| text.split_whitespace()).map(str::to_lowercase).collect();
        let leads = |item: &Listed| is_lead || item.summary.card.acceptance_owner.as_deref().is_some_and(is_me);
        let on = |board: &'a OpenBoard<'a>| {
            let mut items = board.cards.best_first(&self.filter);
            items.retain(|item| {
                self.has_status(item)
                    && (!self.ready || board.cards.obstacle(item).is_none())
                    && (!self.blocked || item.summary.card.blocker.is_some())
                    && (!self.mine || concerned(board, item).any(is_me) || needs_lead(item, now) && leads(item))
                    && mentions(item, &words)
            });
            Matches { board, items }
        };
        Ok(boards.iter().map(on).collect())
    }

    fn has_status(&self, item: &Listed) -> bool {
        match self.statuses.as_slice() {
            // A fault may be what closed it.
            [] => self.all || item.is_in_doubt || item.is_unmerged || item.summary.card.stage.is_open(),
            wanted => wanted.iter().any(|status| status.eq_ignore_ascii_case(&item.summary.status)),
        }
    }

    /// A misspelt status would otherwise look like an empty column.
    fn check_statuses(&self, boards: &[OpenBoard<'_>]) -> Result<()> {
        if self.statuses.is_empty() {
            return Ok(());
        }
        let known: Vec<String> = boards.iter().flat_map(OpenBoard::statuses).collect();
        let is_known = |status: &&String| known.iter().any(|known| known.eq_ignore_ascii_case(status));
        let Some(unknown) = self.statuses.iter().find(|status| !is_known(status)) else { return Ok(()) };
        let hint = match unknown.eq_ignore_ascii_case("blocked") {
            true => "ask for blocked items with `--blocked`.".to_owned(),
            false => choose(unknown, known.iter().map(String::as_str)),
        };
        Err(Error::usage(format!("the board has no status `{}`", clip(unknown))).hint(hint))
    }
}

fn needs_lead(item: &Listed, now: Time) -> bool {
    item.is_unmerged || item.summary.has_expired(now) || item.summary.failures() > 0
}

/// Whom the item has been sent back to. Where a claim can end without an entry in the log, so can that: an item that
/// has left progress since is anybody's.
pub fn reworker<'a>(board: &OpenBoard<'_>, item: &'a Listed) -> Option<&'a str> {
    let worker = item.summary.sent_back_to.as_deref()?;
    let is_released = item.summary.card.stage < Stage::InProgress && board.rules().capabilities().has_unlogged_ends;
    (!is_released).then_some(worker)
}

/// Whoever holds the item, or must act on it next.
fn concerned<'a>(board: &OpenBoard<'_>, item: &'a Listed) -> impl Iterator<Item = &'a str> + use<'a> {
    let card = &item.summary.card;
    let accepter = card.acceptance_owner.as_deref().filter(|_| card.stage == Stage::InReview);
    let unblocker = card.blocker.as_ref().and_then(|blocker| blocker.owner.as_deref());
    let assignees = card.assignees.iter().map(String::as_str).filter(|_| card.stage.is_under_way());
    [item.summary.holder.as_deref(), reworker(board, item), accepter, unblocker].into_iter().flatten().chain(assignees)
}

/// `words` are in lower case.
pub fn mentions(item: &Listed, words: &[String]) -> bool {
    words.is_empty() || {
        let text = format!("{} {}", item.summary.id, item.summary.card.title).to_lowercase();
        words.iter().all(|word| text.contains(word))
    }
}

impl Matches<'_> {
    /// Reads the files again, for their whole frontmatter.
    pub fn views(&self) -> Result<Vec<ItemView>> {
        let (rules, root) = (self.board.rules(), self.board.root());
        let files: Vec<_> = self.items.iter().map(|item| &item.file).collect();
        let views = digest_items(&self.board.at, &files, |item| Some(ItemView::of(&item, rules, root)))?;
        let with_claim_as_listed = |(view, listed): (Option<ItemView>, &&Listed)| match listed.summary.holder {
            Some(_) => view,
            None => Some(ItemView { holder: None, lease_until: None, ..view? }),
        };
        Ok(views.into_iter().zip(&self.items).filter_map(with_claim_as_listed).collect())
    }
}
