//! What changes something for the user: board commands, and the claim that a work tree remembers and stamps.

pub mod claims;
pub mod fleet;
pub mod notes;
mod outcome;
mod perform;
mod planning;
pub mod reading;
mod repair;
pub mod review;
mod salvage;
mod session;
mod stamp;
mod transaction;
mod waiting;

pub use outcome::{ChangedFile, Ending, ItemAfter, Outcome};
pub use perform::{Request, Target, claim_in_new_work_tree, due_heartbeat, perform, perform_with};
pub use planning::{EditRequest, close_sprint, edit, plan, plan_with, render};
pub use repair::{Repair, repair};
pub use salvage::{Handover, adopt_from, salvage, salvage_uncommitted};
pub use session::{Effort, Session};
pub use stamp::{commit_msg, pre_commit, prepare_commit_msg};
pub use transaction::{
    Draft, Landed, Options, Plan, fetch_board, fetch_board_to_read, fetch_whole_board, transact, transact_audited,
};
