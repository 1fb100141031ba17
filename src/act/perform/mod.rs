//! An action from start to end: which item is meant, its format's edits, the transaction, and what the work tree
//! remembers afterwards.

mod acting_as;
mod aftermath;
mod checks;
mod choice;
mod closing;
mod creating;
mod due;
mod each;
mod planning;
mod reviewing;
mod several;
mod work_tree;

use std::path::PathBuf;

pub use self::acting_as::ActingAs;
pub use self::choice::{best, board_with_claims};
pub use self::due::due_heartbeat;
pub use self::each::{Answer, Requester, Workplaces, perform_each};
use self::planning::Learned;
pub use self::planning::item_in_hand;
pub use self::work_tree::{branch_for, require_vacant};
use super::notes::Note;
use super::review::{Verifier, WorkOptions, transact_verified};
use super::{Options, Outcome, Session};
use crate::model::action::Action;
use crate::query::cards::Filter;

#[derive(Debug, Clone)]
pub struct Request {
    pub action: Action,
    pub target: Target,
    /// The folder of the board, where there are several.
    pub board: Option<String>,
    /// The agent to act as. The git identity's authority is then set aside.
    pub handle: Option<String>,
    pub remark: Option<String>,
}

/// What an action is about.
#[derive(Debug, Clone)]
pub enum Target {
    /// An id, as it was typed.
    Named(String),
    /// The item of the claim in hand.
    OwnClaim,
    /// The item whose work is being salvaged. That is the one change that a lost claim may make.
    Salvaged(String),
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
    perform_all(session, std::slice::from_ref(request), options)
}

/// Plans each request on the board as the one before leaves it. They land in one push, or none does.
/// A `set`, `move`, `accept` or `reject` may name several items, as in `3,4,7`.
pub fn perform_all(session: &Session, requests: &[Request], options: &Options) -> Outcome {
    perform_with(session, requests, &WorkOptions::default(), options)
}

/// The same, with a say in what becomes of the items' code.
pub fn perform_with(session: &Session, requests: &[Request], work: &WorkOptions, options: &Options) -> Outcome {
    let requests: Vec<Request> = requests.iter().flat_map(|request| several::one_for_each(session, request)).collect();
    run_errands(session, requests.iter().map(|request| Errand::new(request, None)).collect(), work, options)
}

/// A claim that is remembered in a new work tree at `folder`, and not in this one.
pub fn claim_in_new_work_tree(session: &Session, request: &Request, options: &Options, folder: PathBuf) -> Outcome {
    let folder = session.environment.here.join(folder);
    match work_tree::require_vacant(&folder) {
        Ok(()) => run_errands(session, vec![Errand::new(request, Some(folder))], &WorkOptions::default(), options),
        Err(error) => Outcome::failed(error),
    }
}

/// One request, through all the attempts that it may take.
struct Errand<'a> {
    request: &'a Request,
    /// The same in every attempt, so that a claim is recognised whichever of its pushes landed.
    claim_id: String,
    new_work_tree: Option<PathBuf>,
}

impl<'a> Errand<'a> {
    fn new(request: &'a Request, new_work_tree: Option<PathBuf>) -> Self {
        Self { request, claim_id: format!("c-{:08x}", fastrand::u32(..)), new_work_tree }
    }
}

/// Errands that land together.
struct Performance<'a> {
    session: &'a Session,
    errands: Vec<Errand<'a>>,
    options: Options,
    work: &'a WorkOptions,
    verifier: Verifier,
}

impl Performance<'_> {
    /// A heartbeat that fails is tried again, and the errand itself will tell if the claim is lost.
    fn keep_lease(&self, id: &str) {
        if let Ok(Some(target)) = due_heartbeat(self.session, Some(id))
            && let Some(Errand { request, .. }) = self.errands.first()
        {
            let heartbeat = Request { action: Action::Heartbeat, target, remark: None, ..(*request).clone() };
            perform(self.session, &heartbeat, &self.options);
        }
    }
}

fn run_errands(session: &Session, errands: Vec<Errand<'_>>, work: &WorkOptions, options: &Options) -> Outcome {
    let mut options = *options;
    // A heartbeat comes from a timer, at any moment of the agent's work.
    if errands.iter().all(|errand| errand.request.action == Action::Heartbeat) {
        options.updates_checkout = false;
        options.keeps_pages_current = false;
    }
    let verifier = Verifier::new(work.verify.as_deref());
    let performance = Performance { session, errands, options, work, verifier };
    let mut progress = Learned::default();
    let mut outcome =
        transact_verified(session, &options, &performance.verifier, &|id| performance.keep_lease(id), &mut |landed| {
            planning::plan(&performance, landed, &mut progress)
        });
    if let Err(error) = aftermath::finish(&performance, progress, &mut outcome) {
        // What has landed has landed, so this is no failure.
        outcome.warnings.push(Note::Trouble(error));
    }
    outcome
}
