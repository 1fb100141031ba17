//! A board opened for questions and plans: its rules and its cards, with the items that are in doubt marked.

use std::rc::Rc;

use super::cards::Cards;
use super::work::look_at_code;
use crate::audit::Audit;
use crate::base::error::Result;
use crate::boards::Board;
use crate::document::Time;
use crate::git::Repo;
use crate::snapshot::{BoardAt, BoardConfig};

pub struct OpenBoard<'a> {
    pub at: BoardAt<'a>,
    config: Rc<BoardConfig>,
    pub cards: Cards,
}

impl<'a> OpenBoard<'a> {
    /// `None` if the folder holds no board.
    pub fn read(repo: &Repo, at: BoardAt<'a>, audit: &Audit) -> Result<Option<Self>> {
        let Some(config) = at.config()? else { return Ok(None) };
        let mut cards = Cards::read(&at, &config)?;
        for id in audit.items_in_doubt() {
            cards.doubt(id);
        }
        look_at_code(repo, &at, &mut cards);
        Ok(Some(Self { at, config, cards }))
    }

    /// Forgets the claims that the files still show, although they have ended or run out in the board's own tool.
    pub fn forget_past_claims(&mut self, now: Time) -> Result<()> {
        self.cards.expire_taken(now);
        if self.rules().capabilities().has_unlogged_ends {
            self.cards.forget_ended_claims(&self.at)?;
        }
        Ok(())
    }

    pub fn rules(&self) -> &dyn Board {
        self.config.rules()
    }

    pub fn root(&self) -> &str {
        self.at.format().root()
    }

    /// Why its items are not read, if so.
    pub fn note(&self) -> Option<String> {
        let future = || "its schema version is newer than this kanban-guard".to_owned();
        self.rules().not_judged().or_else(|| self.config.meaning.from_future.then(future))
    }

    /// The paths of its broken configuration files, from its folder.
    pub fn broken_config(&self) -> impl Iterator<Item = &str> {
        self.config.meaning.faults.iter().filter_map(|fault| fault.path.as_deref())
    }

    /// The board's statuses in its order, then any other that an item has.
    pub fn statuses(&self) -> Vec<String> {
        let mut statuses = self.rules().columns();
        for item in self.cards.iter() {
            if !statuses.iter().any(|status| status.eq_ignore_ascii_case(&item.summary.status)) {
                statuses.push(item.summary.status.clone());
            }
        }
        statuses
    }
}
