//! The process's surroundings as a value. Only the command line reads the real ones, and passes them down.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::error::{Error, Result};

/// What git sets for a hook to tell it of the repository and the command in hand.
const OF_A_HOOK: [&str; 11] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_PREFIX",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_REFLOG_ACTION",
];

#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// The current folder, as an absolute path.
    pub here: PathBuf,
    pub home: Option<PathBuf>,
    /// How long a partial clone waits for the files that it lacks. Hooks have no limit, as git has none.
    pub timeout: Option<Duration>,
    pub cancellation: Cancellation,
    pub variables: BTreeMap<OsString, OsString>,
    /// A person is there to answer a prompt for a password.
    pub has_terminal: bool,
    /// The remote is not to be asked: the user said so, or it has just failed to answer.
    pub is_offline: bool,
}

/// Whether whoever asked has stopped waiting. Its clones share the answer.
#[derive(Debug, Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::usage("the call was cancelled")) } else { Ok(()) }
    }
}

impl Environment {
    /// The same in another folder, with nothing left that would point git back at this one.
    pub fn moved_to(&self, folder: &Path) -> Self {
        let mut moved = Self { here: self.here.join(folder), ..self.clone() };
        moved.variables.retain(|name, _| !OF_A_HOOK.iter().any(|unwanted| name == unwanted));
        moved
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.to_string_lossy().into_owned())
    }
}
