//! `fleet` and `run`: claim stories, run a command on each, keep the leases alive, and see to what is left behind.
//!
//! ```text
//! survey -> schedule -> one push -> attempt (a thread) -> keeper (a process) -> command
//!   ^                                  |
//!   '---------- conclusion ------------'
//! ```
//!
//! `run` is a fleet of one worker that ends after one story.

mod attempt;
mod clean;
mod conclusion;
mod crew;
mod dossier;
mod events;
#[cfg_attr(not(unix), path = "family_windows.rs")]
mod family;
mod keeper;
mod outage;
mod program;
mod schedule;
mod supervisor;
mod survey;
mod trees;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use self::clean::{Cleaned, Hold, Removed, clean};
pub use self::conclusion::Conclusion;
use self::crew::Crew;
pub use self::events::{Doing, EndedAttempt, FleetEvent, FleetOverview, Hindrance, Observer, Tally, WorkerStep};
pub use self::keeper::{Input, Keeping, keep};
pub use self::schedule::Way;
use super::{Options, Session};
use crate::base::error::Result;
use crate::query::brief::Brief;
use crate::query::cards::Filter;

pub struct FleetJob {
    pub mode: FleetMode,
    /// The folder of the board, where there are several.
    pub board: Option<String>,
    pub filter: Filter,
    /// How often the board is looked at.
    pub every: Duration,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub input: Input,
    /// A shell command for each new work tree.
    pub setup: Option<String>,
    /// A shell command for the agent's hand-in.
    pub verify: Option<String>,
    pub max_time: Option<Duration>,
    /// So many failures in a row block a story.
    pub attempts: usize,
    /// This program, which is also each command's keeper.
    pub own_program: PathBuf,
    pub word_brief: fn(&Brief) -> String,
}

pub enum FleetMode {
    Run {
        /// As it was typed. Without one, the schedule chooses.
        id: Option<String>,
        /// Where to make a work tree. Without one, the command runs in this checkout.
        work_tree: Option<PathBuf>,
        /// For the claim's entry in the log.
        remark: Option<String>,
    },
    Fleet {
        /// Empty for all that are registered and no maintainers.
        agents: Vec<String>,
        /// For work trees and logs.
        folder: Option<PathBuf>,
        max_waiting: Option<usize>,
        until_idle: bool,
    },
}

/// How a supervisor has ended.
pub struct Shift {
    pub code: u8,
    pub tally: Tally,
}

/// An error means that the set-up cannot work. Nothing has been claimed then.
pub fn supervise(session: &Session, job: &FleetJob, options: &Options, observer: &dyn Observer) -> Result<Shift> {
    supervisor::supervise(&Crew::muster(session, job, options, observer)?)
}
