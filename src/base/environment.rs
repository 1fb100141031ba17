//! The process's surroundings as a value. Only the command line reads the real ones, and passes them down.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// The current folder, as an absolute path.
    pub here: PathBuf,
    pub home: Option<PathBuf>,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.to_string_lossy().into_owned())
    }
}
