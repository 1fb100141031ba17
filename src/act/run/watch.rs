//! Looking at the board for a supervised command: is the claim still its own, and is a heartbeat due?

use std::cell::RefCell;
use std::time::Duration;

use crate::act::{Landed, Options, Outcome, OwnClaim, Request, Session, Target, fetch_board, own_claim, perform};
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::Time;
use crate::model::action::Action;
use crate::model::item::State;
use crate::snapshot::{BoardAt, ItemHistory, boards_meant, find_item};

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the command's own `release` may take to forget the claim after its push.
const TIME_TO_FORGET: Duration = Duration::from_secs(1);

/// What has become of the claim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Held {
        is_blocked: bool,
        status: String,
        /// When a heartbeat is due, and when the lease runs out.
        lease: Option<(Time, Time)>,
    },
    /// The item is in review, and may come back.
    Waiting,
    Finished,
    /// The command itself has ended the claim.
    GivenUp,
    /// It says how.
    Lost(String),
}

pub struct Watch<'a> {
    pub session: &'a Session,
    pub claim: &'a OwnClaim,
    pub board: Option<&'a str>,
    pub options: &'a Options,
    pub tell: &'a dyn Fn(&Outcome),
    /// How the claim stood when the board could last be read.
    pub last_read: RefCell<Option<Standing>>,
}

impl Watch<'_> {
    pub fn request(&self, action: Action) -> Request {
        let (target, board) = (Target::Named(self.claim.line.item.clone()), self.board.map(str::to_owned));
        Request { action, target, board, handle: self.claim.handle.clone(), remark: None }
    }

    /// How long to wait before the next look: `every`, or less if the lease needs it.
    pub fn pause(&self, standing: &Standing, every: Duration) -> Duration {
        let Standing::Held { lease: Some((due, end)), .. } = standing else { return every };
        // Once a heartbeat has failed, several more tries must fit into what is left.
        let needed = Some(self.until(*due)).filter(|wait| !wait.is_zero()).unwrap_or(self.until(*end) / 4);
        every.min(needed.max(SHORTEST_PAUSE))
    }

    /// Fetches, if it can, and tells how the claim stands.
    pub fn look(&self) -> Standing {
        if let Err(error) = fetch_board(self.session, self.timeout()) {
            (self.tell)(&Outcome::failed(error));
        }
        match self.as_fetched() {
            Standing::Lost(_) => {
                std::thread::sleep(TIME_TO_FORGET);
                self.as_fetched()
            }
            standing => standing,
        }
    }

    /// Looks, and sends a heartbeat if one is due.
    pub fn keep_alive(&self) -> Standing {
        let standing = self.look();
        if !matches!(standing, Standing::Held { lease: Some((due, _)), .. } if due <= self.session.now()) {
            return standing;
        }
        let options = Options { timeout: self.timeout(), ..*self.options };
        let renewed = perform(self.session, &self.request(Action::Heartbeat), &options);
        if !renewed.is_ok() {
            (self.tell)(&renewed);
        }
        match self.as_fetched() {
            Standing::Held { lease: Some((_, end)), .. } if !renewed.is_ok() && end <= self.session.now() => {
                Standing::Lost("its lease ran out, and could not be renewed".into())
            }
            standing => standing,
        }
    }

    /// While the board cannot be read, the claim stands as it did. Its heartbeats fail, so it is lost in the end.
    pub fn as_fetched(&self) -> Standing {
        let read = self.session.with_guard(|guard| Landed::with(guard, |landed| self.standing(landed)));
        let standing = read.unwrap_or_else(|error| self.last_read.take().unwrap_or(Standing::Lost(error.cause)));
        self.last_read.replace(Some(standing.clone()));
        standing
    }

    fn standing(&self, landed: &Landed<'_>) -> Result<Standing> {
        let line = &self.claim.line;
        let (board, item) = find_item(&boards_meant(landed.reader, landed.tip.tree, self.board)?, &line.item)?;
        let Some(config) = board.config()? else { return Ok(Standing::Lost("the board is gone".into())) };
        let (state, card) = (config.rules().state(&item), config.rules().card(&item));
        let is_replaced = state.replaces(line.generation, line.claim.as_deref());
        // Board commands forget a claim that they end.
        let is_forgotten = || own_claim(landed.guard.repo).map(|own| own.is_none_or(|own| own.line != *line));
        Ok(match (&state.claim, card.stage) {
            (_, Stage::InReview) if !is_replaced => Standing::Waiting,
            (Some(claim), _) if !is_replaced && state.in_progress => {
                let due = |start: Time, end: Time| {
                    if config.rules().capabilities().has_heartbeats { start + (end - start) / 2 } else { end }
                };
                let lease = claim.heartbeat.zip(claim.expires).map(|(start, end)| (due(start, end), end));
                Standing::Held { is_blocked: state.blocked, status: state.status.clone(), lease }
            }
            (_, Stage::Done) if !is_replaced && card.superseded_by.is_none() => Standing::Finished,
            _ if is_forgotten()? || !is_replaced && self.holder_ended_it(landed, board, &state)? => Standing::GivenUp,
            _ => Standing::Lost(state.whereabouts()),
        })
    }

    /// Whether the commit that ended the claim is by its holder, as when an agent edits the board by hand.
    fn holder_ended_it(&self, landed: &Landed<'_>, board: BoardAt<'_>, state: &State) -> Result<bool> {
        let trail =
            ItemHistory::of(board, &self.claim.line.item).under_generation(landed.tip.commit, state.generation)?;
        let Some([(ending, _), (_, before)]) = trail.windows(2).find(|pair| pair[1].1.worker().is_some()) else {
            return Ok(false);
        };
        let author = landed.reader.objects.commit(*ending)?.author;
        landed.with_identity(&author, |author| Ok(before.worker().is_some_and(|holder| author.is(holder))))
    }

    /// A network that hangs must not keep the command running past its lease.
    fn timeout(&self) -> Duration {
        match self.as_fetched() {
            Standing::Held { lease: Some((_, end)), .. } => {
                self.options.timeout.min((self.until(end) / 3).max(SHORTEST_TIMEOUT))
            }
            _ => self.options.timeout,
        }
    }

    fn until(&self, time: Time) -> Duration {
        (time - self.session.now()).to_std().unwrap_or_default()
    }
}
