//! Reading an item together with its code.

use std::rc::Rc;
use std::sync::Arc;

use crate::act::Landed;
use crate::act::claims::Workplace;
use crate::act::reading::Reading;
use crate::base::error::{Error, Result};
use crate::model::item::Item;
use crate::model::journal::Journal;
use crate::query::brief::Brief;
use crate::query::list::reworker;
use crate::query::review::{Review, Wanted, longest_waiting};
use crate::query::work::Code;
use crate::snapshot::{BoardAt, BoardConfig};

impl<'a> Landed<'a> {
    pub fn code(&self) -> Code<'a> {
        Code::new(self.guard.repo, self.reader, self.branch, self.tip.commit)
    }
}

impl<'a> Reading<'a> {
    pub fn brief(&self, typed: Option<&str>) -> Result<Brief> {
        let (board, item) = self.item(typed)?;
        Brief::of(&self.landed.code(), &board, config_of(&board)?.rules(), &item, true)
    }

    /// The items that have been sent back to whoever asks, each with the reason.
    pub fn sent_back(&self) -> Result<Vec<(String, String)>> {
        Workplace::with(self.landed, None, |place, memory| {
            let agent = place.agent(memory)?;
            let me = place.actor(agent.as_deref());
            let mut found = Vec::new();
            for board in self.open_all()? {
                for listed in board.cards.iter() {
                    if reworker(&board, listed).is_some_and(|worker| me.is(worker))
                        && let Ok(item) = board.at.read(&listed.file)?.item
                    {
                        found.push((item.id.clone(), Journal::of(&item).sent_back().unwrap_or_default().to_owned()));
                    }
                }
            }
            Ok(found)
        })
    }

    /// With no id it takes what has waited longest for whoever asks, and gives `None` if nothing does.
    pub fn review(&self, typed: Option<&str>, wanted: Wanted) -> Result<Option<Review>> {
        let Some((board, item)) = self.item_to_review(typed)? else { return Ok(None) };
        let (config, seen) = (config_of(&board)?, self.landed.tip.commit);
        let review = |code: &Code<'_>| Review::of(code, config.rules(), board.format().root(), &item, seen, wanted);
        self.landed.code().or_as_fetched(review).map(Some)
    }

    /// The branch that its work was last seen on. That of a closed item is likely to be gone.
    pub fn branch_to_review(&self, typed: Option<&str>) -> Result<Option<String>> {
        let Some((board, item)) = self.item_to_review(typed)? else { return Ok(None) };
        let is_open = config_of(&board)?.rules().card(&item).stage.is_open();
        Ok(Journal::of(&item).branches().next().filter(|_| is_open).map(str::to_owned))
    }

    fn item_to_review(&self, typed: Option<&str>) -> Result<Option<(BoardAt<'a>, Arc<Item>)>> {
        if typed.is_some() {
            return self.item(typed).map(Some);
        }
        let boards = self.open_all()?;
        let waiting = Workplace::with(self.landed, None, |place, memory| {
            let agent = place.agent(memory)?;
            let author = place.actor(agent.as_deref());
            let mut waiting = Vec::new();
            for board in &boards {
                let found = longest_waiting(board, self.landed.tip.commit, &|other| author.is(other))?;
                waiting.extend(found.map(|(since, item)| (since, board.at, item)));
            }
            Ok(waiting.into_iter().min_by_key(|(since, ..)| *since))
        })?;
        let Some((_, board, listed)) = waiting else { return Ok(None) };
        Ok(board.read(&listed.file)?.item.ok().map(|item| (board, item)))
    }
}

fn config_of(board: &BoardAt<'_>) -> Result<Rc<BoardConfig>> {
    board.config()?.ok_or_else(|| Error::usage(format!("{}/ holds no board", board.format().root())))
}
