//! An action from start to end: which item is meant, its format's edits, the transaction, and what the work tree
//! remembers afterwards.

mod aftermath;
mod choice;
mod holding;
mod planning;
mod work_tree;

use std::path::PathBuf;

pub use self::holding::{due_heartbeat, own_item};
use super::{Options, Outcome, Session, transact};
use crate::act::notes::Note;
use crate::base::error::Result;
use crate::model::action::Action;
use crate::query::cards::Filter;

#[derive(Debug, Clone)]
pub struct Request {
    pub action: Action,
    pub target: Target,
    /// The folder of the board, where there are several.
    pub board: Option<String>,
    /// The registered agent to act as. It gives no authority.
    pub handle: Option<String>,
    pub remark: Option<String>,
}

/// What an action is about.
#[derive(Debug, Clone)]
pub enum Target {
    /// An id, as it was typed.
    Named(String),
    OwnClaim,
    /// The best item that can be claimed.
    Best(Filter),
    /// No item that exists.
    Board,
}

impl Target {
    pub fn named_or_own(id: Option<&String>) -> Self {
        id.cloned().map_or(Self::OwnClaim, Self::Named)
    }
}

pub fn perform(session: &Session, request: &Request, options: &Options) -> Outcome {
    perform_for(session, request, options, None)
}

/// A claim that is remembered in a new work tree at `folder`, and not in this one.
pub fn claim_in_new_work_tree(session: &Session, request: &Request, options: &Options, folder: PathBuf) -> Outcome {
    let folder = session.environment.here.join(folder);
    match work_tree::require_vacant(&folder) {
        Ok(()) => perform_for(session, request, options, Some(folder)),
        Err(error) => Outcome::failed(error),
    }
}

/// One run of a request, which may take several attempts.
struct Performance<'a> {
    session: &'a Session,
    request: &'a Request,
    options: Options,
    /// The same in every attempt, so that a claim is recognised whichever of its pushes landed.
    claim_id: String,
    new_work_tree: Option<PathBuf>,
}

fn perform_for(session: &Session, request: &Request, options: &Options, new_work_tree: Option<PathBuf>) -> Outcome {
    // A heartbeat comes from a timer, at any moment of the agent's work.
    let options = match request.action {
        Action::Heartbeat => Options { updates_checkout: false, keeps_pages_current: false, ..*options },
        _ => *options,
    };
    let claim_id = format!("c-{:08x}", fastrand::u32(..));
    let performance = Performance { session, request, options, claim_id, new_work_tree };
    let mut subject = None;
    let mut outcome = transact(session, &options, &mut |landed| planning::plan(&performance, landed, &mut subject));
    let finished: Result<()> = aftermath::finish(&performance, subject, &mut outcome);
    // What has landed has landed, so this is no failure.
    outcome.warnings.extend(finished.err().map(Note::Trouble));
    outcome
}
