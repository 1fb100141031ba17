//! What the commands that only read share: the fetch, the landed boards, and which item is meant.

use std::sync::Arc;
use std::time::Duration;

use super::claims::Workplace;
use super::perform::item_in_hand;
use super::transaction::{Foresight, fetch_board_and_work};
use super::{Landed, Session};
use crate::base::error::{Error, Result};
use crate::judge::Guard;
use crate::model::identity::same_handle;
use crate::model::item::Item;
use crate::query::board::OpenBoard;
use crate::query::history::{History, Question, history};
use crate::query::list::{Matches, Query};
use crate::query::show::{Details, Viewer, details};
use crate::snapshot::{BoardAt, find_item};

/// Whether the board that is read is the remote's, or may lag behind it.
pub enum Freshness {
    Current,
    NotFetched,
    FetchFailed(Error),
}

impl Freshness {
    /// Fetches the board branch. Reading goes on whatever comes of that, and in a partial clone keeps to `timeout` too.
    /// If it fails, `session` does not ask the remote again.
    pub fn after_fetch(session: &mut Session, timeout: Duration) -> Self {
        Self::after_fetch_with(session, timeout, &|_| None)
    }

    /// The same for a review of the item `typed` on the board `only`. Only the fetched board names the commit to review,
    /// but the board as it stands mostly names its branch, and asking for that too spares a second fetch.
    pub fn after_fetch_for_review(
        session: &mut Session,
        timeout: Duration,
        only: Option<&str>,
        typed: Option<&str>,
    ) -> Self {
        let before = session.clone();
        Self::after_fetch_with(session, timeout, &|repo| {
            Reading::under(&before.guard(repo), only, |reading| reading.branch_to_review(typed)).ok().flatten()
        })
    }

    fn after_fetch_with(session: &mut Session, timeout: Duration, foresee: Foresight<'_>) -> Self {
        *session = session.within(timeout);
        let fetched = fetch_board_and_work(session, timeout, foresee);
        session.environment.is_offline = fetched.is_err();
        fetched.map_or_else(Self::FetchFailed, |()| Self::Current)
    }
}

pub struct Reading<'a> {
    pub landed: &'a Landed<'a>,
    boards: Vec<BoardAt<'a>>,
}

impl<'a> Reading<'a> {
    /// Shows `look` the boards as they were last fetched: all of them, or the one in the folder `only`.
    pub fn with<T>(session: &Session, only: Option<&str>, look: impl FnOnce(&Reading<'_>) -> Result<T>) -> Result<T> {
        session.with_guard(|guard| Self::under(guard, only, look))
    }

    fn under<T>(guard: &Guard<'_>, only: Option<&str>, look: impl FnOnce(&Reading<'_>) -> Result<T>) -> Result<T> {
        Landed::with(guard, |landed| look(&Reading { landed, boards: landed.boards(only)? }))
    }

    pub fn open_all(&self) -> Result<Vec<OpenBoard<'a>>> {
        self.boards.iter().map(|board| self.landed.open(*board)).collect()
    }

    /// The item whose id is `typed`, or else that of the claim in hand.
    pub fn item(&self, typed: Option<&str>) -> Result<(BoardAt<'a>, Arc<Item>)> {
        if let Some(typed) = typed {
            return find_item(&self.boards, typed).map_err(|error| self.landed.blaming_faults(error));
        }
        let in_hand = Workplace::with(self.landed, None, |place, memory| place.claim_in_hand(memory))?;
        if let Some(unclear) = in_hand.objection() {
            return Err(Error::usage(unclear.message).hint("name the item."));
        }
        item_in_hand(&self.boards, in_hand.claim(), "show")
    }

    /// The same item, with the commands that whoever asks may run next.
    pub fn details(&self, typed: Option<&str>) -> Result<Details> {
        let (board, item) = self.item(typed)?;
        let board = self.landed.open(board)?;
        Workplace::with(self.landed, None, |place, memory| {
            let is_overtaken = place.claim_on(memory, &item.id)?.is_some_and(|held| held.fate.standing.is_lost());
            let agent = place.agent(memory)?;
            let actor = place.actor(agent.as_deref());
            let viewer = Viewer { is: &|other| actor.is(other), is_maintainer: actor.is_maintainer, is_overtaken };
            let work = self.landed.code().or_as_fetched(|code| code.work(board.rules(), board.root(), &item))?;
            details(&board, &item, work, &viewer, self.landed.guard.now)
        })
    }

    /// Whoever asks is `handle`, else the agent that this work tree claimed as, else the git author.
    pub fn list<'b>(
        &self,
        boards: &'b [OpenBoard<'b>],
        query: &Query,
        handle: Option<&str>,
    ) -> Result<Vec<Matches<'b>>> {
        let now = self.landed.guard.now;
        if !query.mine {
            return query.run(boards, &|_| false, false, now);
        }
        Workplace::with(self.landed, handle, |place, memory| match place.agent(memory)? {
            Some(agent) => query.run(boards, &|other| same_handle(&agent, other), false, now),
            None => {
                let person = place.actor(None);
                let is_lead =
                    person.is_maintainer || self.landed.settings.maintainers.is_empty() && !person.is_registered;
                query.run(boards, &|other| person.is(other), is_lead, now)
            }
        })
    }

    /// What happened to one item, or to all.
    pub fn log(&self, item: Option<(BoardAt<'a>, &str)>) -> Result<History> {
        match item {
            Some((board, id)) => self.history(&[board], Some(id), true),
            None => self.history(&self.boards, None, true),
        }
    }

    /// What happened to the boards of [`Self::open_all`], without heartbeats and work.
    pub fn board_history(&self) -> Result<History> {
        self.history(&self.boards, None, false)
    }

    fn history(&self, boards: &[BoardAt<'a>], item: Option<&str>, is_detailed: bool) -> Result<History> {
        let configs: Vec<_> = boards.iter().filter_map(|board| board.config().transpose()).collect::<Result<_>>()?;
        let registry = configs.iter().flat_map(|config| config.rules().registry()).collect();
        let (roster, tip) = (&self.landed.settings.roster(registry), self.landed.tip.commit);
        history(&Question { boards, tip, code_tip: Some(self.landed.code_tip()), roster, item, is_detailed })
    }
}
