//! What a supervisor has to tell, as data. `report::fleet` words it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::clean::Removed;
use super::conclusion::Conclusion;
use super::schedule::Way;
use crate::act::Outcome;
use crate::base::error::Error;

pub trait Observer: Sync {
    fn tell(&self, event: &FleetEvent<'_>);

    /// How things stand now.
    fn show(&self, _overview: FleetOverview) {}
}

pub enum FleetEvent<'a> {
    Began {
        workers: &'a [String],
        folder: &'a Path,
    },
    Started {
        worker: &'a str,
        id: &'a str,
        title: &'a str,
        way: Way,
        log: Option<&'a Path>,
    },
    Ended(&'a EndedAttempt),
    /// A step went as a board command would report it.
    Step(&'a Outcome),
    /// A step was refused or failed. The same trouble is told once.
    Trouble(&'a Outcome),
    /// The remote answers again.
    Reconnected,
    Outage {
        pause: Option<Duration>,
    },
    Removed(&'a Removed),
    /// A signal has come. After the first, attempts may finish.
    Stopping {
        is_at_once: bool,
    },
}

/// An attempt that is over.
#[derive(Debug, Clone)]
pub struct EndedAttempt {
    pub worker: String,
    pub id: String,
    pub conclusion: Conclusion,
    /// As in "its command exited with status 9".
    pub reason: String,
    /// What kept the command from running.
    pub error: Option<Error>,
    pub took: Duration,
    pub salvaged: Option<String>,
    pub log: Option<PathBuf>,
    /// Whom the story now waits for, if this was one failure too many.
    pub blocked_for: Option<String>,
}

/// The stories, by how their attempts ended.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub handed_in: Vec<String>,
    pub failed: Vec<String>,
    pub blocked: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, finished: &EndedAttempt) {
        match finished.conclusion {
            Conclusion::HandedIn => self.handed_in.push(finished.id.clone()),
            Conclusion::Blocked => self.blocked.push(finished.id.clone()),
            Conclusion::Failed | Conclusion::NeverRan => self.failed.push(finished.id.clone()),
            Conclusion::Lost | Conclusion::Stopped => {}
        }
        if finished.blocked_for.is_some() {
            self.blocked.push(finished.id.clone());
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct FleetOverview {
    /// Each with its handle.
    pub workers: Vec<(String, Doing)>,
    pub handed_in: usize,
    pub failed: usize,
    pub blocked: usize,
    /// Stories that a free worker could take.
    pub ready: usize,
    pub in_review: usize,
    pub hindrance: Option<Hindrance>,
}

#[derive(Debug, Clone)]
pub enum Doing {
    Nothing,
    /// Its handle holds this story, on which nothing runs here.
    Holding(String),
    Attempt {
        id: String,
        title: String,
        step: WorkerStep,
        since: Instant,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkerStep {
    SettingUp,
    Working,
    WindingUp,
}

/// Why no story is started.
#[derive(Debug, Clone, Copy)]
pub enum Hindrance {
    Stopping,
    Offline,
    Outage { until: Instant },
    Review,
}
