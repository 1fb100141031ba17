//! Versions of a file that are read in place of others, so that a change to the rules can land without being obeyed.

use std::sync::{PoisonError, RwLock};

use super::{Entry, inside};

/// Wherever the file at `path` is `found`, it counts as `obeyed`. `None` is no file.
#[derive(Debug, Clone)]
pub struct StandIn {
    pub path: String,
    pub found: Option<Entry>,
    pub obeyed: Option<Entry>,
}

/// They hold for every reader of one opened repository, on any thread.
#[derive(Debug, Default)]
pub struct StandIns(RwLock<Vec<StandIn>>);

impl StandIns {
    pub fn replace(&self, stand_ins: Vec<StandIn>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = stand_ins;
    }

    /// What counts where the file `name` in `folder` is `found`.
    pub fn obeyed(&self, folder: &str, name: &str, found: Option<Entry>) -> Option<Entry> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let stand_in = all.iter().find(|it| it.found == found && inside(&it.path, folder) == Some(name));
        stand_in.map_or(found, |stand_in| stand_in.obeyed)
    }
}
