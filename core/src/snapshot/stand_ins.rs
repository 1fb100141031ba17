//! Versions of a file that are read in place of others, so that a change to the rules can land without being obeyed.

use std::sync::Arc;

use crate::git::{Entry, inside};

/// Wherever the file at `path` is `found`, it counts as `obeyed`. `None` is no file.
#[derive(Debug, Clone)]
pub struct StandIn {
    pub path: String,
    pub found: Option<Entry>,
    pub obeyed: Option<Entry>,
}

/// The audit works them out, and a reader is given them when it is made. By default there are none.
#[derive(Debug, Clone, Default)]
pub struct StandIns(Arc<[StandIn]>);

impl FromIterator<StandIn> for StandIns {
    fn from_iter<I: IntoIterator<Item = StandIn>>(all: I) -> Self {
        Self(all.into_iter().collect())
    }
}

impl StandIns {
    /// What counts where the file `name` in `folder` is `found`.
    pub fn obeyed(&self, folder: &str, name: &str, found: Option<Entry>) -> Option<Entry> {
        let stand_in = self.0.iter().find(|it| it.found == found && inside(&it.path, folder) == Some(name));
        stand_in.map_or(found, |stand_in| stand_in.obeyed)
    }
}
