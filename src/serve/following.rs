//! Keeping up with the board. Only a request starts a fetch, so a desk that nobody looks at does nothing.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{Desk, locked};
use crate::act::Landed;
use crate::act::reading::Freshness;
use crate::base::error::Result;
use crate::document::Time;
use crate::git::Oid;
use crate::query::attention::{Wait, waits};
use crate::query::board::OpenBoard;
use crate::query::history::{History, Question, history};
use crate::report::desk::OutageNotice;

#[derive(Default)]
pub struct Follower {
    /// When the last fetch ended. It is locked while one runs.
    last_try: Mutex<Option<Instant>>,
    contact: Mutex<Contact>,
    read_up_to: Mutex<Option<Oid>>,
    /// With the tip and the rules that it was read under.
    history: Mutex<Option<(String, History)>>,
    waits: Mutex<Option<(Moment, Vec<Wait>)>>,
}

#[derive(Default)]
struct Contact {
    fetched: Option<Time>,
    failure: Option<String>,
}

/// All that the waits depend on.
#[derive(PartialEq)]
struct Moment {
    board: Oid,
    code: Oid,
    leases_run_out: usize,
}

impl Follower {
    /// It does not wait for a fetch that another request has started.
    pub fn fetch_if_older(&self, desk: &Desk, age: Duration) {
        let Ok(mut last_try) = self.last_try.try_lock() else { return };
        if last_try.is_some_and(|last| last.elapsed() < age) {
            return;
        }
        let freshness = Freshness::after_fetch(&mut desk.session.clone(), desk.timeout);
        *last_try = Some(Instant::now());
        let mut contact = locked(&self.contact);
        match freshness {
            Freshness::FetchFailed(error) => contact.failure = Some(error.cause),
            _ => *contact = Contact { fetched: Some(desk.session.now()), failure: None },
        }
    }

    pub fn outage(&self) -> Option<OutageNotice> {
        let contact = locked(&self.contact);
        Some(OutageNotice { cause: contact.failure.clone()?, fetched: contact.fetched })
    }

    /// It changes whenever a page would. Ages are shown in minutes.
    pub fn version(&self, landed: &Landed<'_>) -> String {
        let minute = landed.guard.now.timestamp() / 60;
        format!("{} {} {minute} {}", landed.tip.commit, landed.code_tip(), self.outage().is_some())
    }

    /// Reads what the pages will need, unless that has been done for this tip.
    pub fn read_ahead(&self, desk: &Desk, tip: Oid) -> Result<()> {
        if locked(&self.read_up_to).replace(tip) == Some(tip) {
            return Ok(());
        }
        desk.read(self.outage().is_some(), |reading, board| {
            self.waits(reading.landed, board)?;
            self.with_history(reading.landed, board, |_| Ok(()))
        })
    }

    pub fn with_history<T>(
        &self,
        landed: &Landed<'_>,
        board: &OpenBoard<'_>,
        look: impl FnOnce(&History) -> Result<T>,
    ) -> Result<T> {
        let rules = (landed.settings.written.canonical(), board.at.config_entries()?);
        let source = format!("{} {rules:?}", landed.tip.commit);
        let roster = &landed.settings.roster(board.rules().registry().iter().collect());
        let question = Question {
            boards: &[board.at],
            tip: landed.tip.commit,
            code_tip: None,
            roster,
            item: None,
            is_detailed: false,
        };
        let mut kept = locked(&self.history);
        if let Some((_, history)) = kept.as_ref().filter(|(known, _)| *known == source) {
            return look(history);
        }
        look(&kept.insert((source, history(&question)?)).1)
    }

    pub fn waits(&self, landed: &Landed<'_>, board: &OpenBoard<'_>) -> Result<Vec<Wait>> {
        let leases_run_out = board.cards.iter().filter(|item| item.summary.has_expired(landed.guard.now)).count();
        let moment = Moment { board: landed.tip.commit, code: landed.code_tip(), leases_run_out };
        let mut kept = locked(&self.waits);
        if let Some((_, waits)) = kept.as_ref().filter(|(known, _)| *known == moment) {
            return Ok(waits.clone());
        }
        Ok(kept.insert((moment, waits(board, landed.tip.commit, landed.guard.now)?)).1.clone())
    }
}
