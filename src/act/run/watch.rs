//! Looking at the board for a supervised command: is the claim still its own, and is a heartbeat due?

use std::cell::RefCell;
use std::time::Duration;

use crate::act::claims::{OwnClaim, Workplace};
use crate::act::{Landed, Options, Outcome, Request, Session, Target, fetch_board, perform};
use crate::base::error::Result;
use crate::document::Time;
use crate::model::action::Action;
use crate::snapshot::{End, Standing};

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

/// What the claim's standing means for its command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Watched {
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
    pub last_read: RefCell<Option<Watched>>,
}

impl Watch<'_> {
    pub fn request(&self, action: Action) -> Request {
        let (target, board) = (Target::Named(self.claim.line.item.clone()), self.board.map(str::to_owned));
        Request { action, target, board, handle: self.claim.agent().map(str::to_owned), remark: None }
    }

    /// How long to wait before the next look: `every`, or less if the lease needs it.
    pub fn pause(&self, standing: &Watched, every: Duration) -> Duration {
        let Watched::Held { lease: Some((due, end)), .. } = standing else { return every };
        // Once a heartbeat has failed, several more tries must fit into what is left.
        let needed = Some(self.until(*due)).filter(|wait| !wait.is_zero()).unwrap_or(self.until(*end) / 4);
        every.min(needed.max(SHORTEST_PAUSE))
    }

    /// Fetches, if it can, and tells how the claim stands.
    pub fn look(&self) -> Watched {
        if let Err(error) = fetch_board(self.session, self.timeout()) {
            (self.tell)(&Outcome::failed(error));
        }
        self.as_fetched()
    }

    /// Looks, and sends a heartbeat if one is due.
    pub fn keep_alive(&self) -> Watched {
        let standing = self.look();
        if !matches!(standing, Watched::Held { lease: Some((due, _)), .. } if due <= self.session.now()) {
            return standing;
        }
        let options = Options { timeout: self.timeout(), ..*self.options };
        let renewed = perform(self.session, &self.request(Action::Heartbeat), &options);
        if !renewed.is_ok() {
            (self.tell)(&renewed);
        }
        match self.as_fetched() {
            Watched::Held { lease: Some((_, end)), .. } if !renewed.is_ok() && end <= self.session.now() => {
                Watched::Lost("its lease ran out, and could not be renewed".into())
            }
            standing => standing,
        }
    }

    /// While the board cannot be read, the claim stands as it did. Its heartbeats fail, so it is lost in the end.
    pub fn as_fetched(&self) -> Watched {
        let read = self.session.with_guard(|guard| Landed::with(guard, |landed| self.standing(landed)));
        let standing = read.unwrap_or_else(|error| self.last_read.take().unwrap_or(Watched::Lost(error.cause)));
        self.last_read.replace(Some(standing.clone()));
        standing
    }

    fn standing(&self, landed: &Landed<'_>) -> Result<Watched> {
        let held = Workplace::with(landed, None, |place, _| place.held(self.claim))?;
        let Some(fate) = held.map(|held| held.fate) else { return Ok(Watched::Lost("the item is gone".into())) };
        Ok(match fate.standing {
            Standing::Live => {
                let has_heartbeats = fate.item.board_config.rules().capabilities().has_heartbeats;
                let state = fate.item.state;
                let due = |start: Time, end: Time| if has_heartbeats { start + (end - start) / 2 } else { end };
                let lease = state.claim.and_then(|claim| claim.heartbeat.zip(claim.expires));
                let lease = lease.map(|(start, end)| (due(start, end), end));
                Watched::Held { is_blocked: state.blocked, status: state.status, lease }
            }
            Standing::InReview | Standing::Ended(End::SentBack) => Watched::Waiting,
            _ => match fate.standing.end() {
                Some(End::Closed) => Watched::Finished,
                Some(End::GivenUp) => Watched::GivenUp,
                _ => Watched::Lost(fate.whereabouts()),
            },
        })
    }

    /// A network that hangs must not keep the command running past its lease.
    fn timeout(&self) -> Duration {
        match self.as_fetched() {
            Watched::Held { lease: Some((_, end)), .. } => {
                self.options.timeout.min((self.until(end) / 3).max(SHORTEST_TIMEOUT))
            }
            _ => self.options.timeout,
        }
    }

    fn until(&self, time: Time) -> Duration {
        (time - self.session.now()).to_std().unwrap_or_default()
    }
}
