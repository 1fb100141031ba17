//! The ways into the judge. Each picks the commits to judge and the settings to judge them by.

pub mod check;
mod force_push;
pub mod hook_input;
mod past_boards;
pub mod past_push;
pub mod pending;
pub mod push;
pub mod range;
pub mod squash;

use super::Verdict;
use super::commit::beyond_limit;
use crate::base::error::{ErrorKind, Result};

/// A limit met while reading the history refuses, like one met while judging a commit.
pub fn within_limits(judge: impl FnOnce() -> Result<Verdict>) -> Result<Verdict> {
    match judge() {
        Err(error) if error.kind == ErrorKind::Limit => {
            Ok(Verdict { findings: vec![beyond_limit(error)], commits: Some(0), ..Verdict::default() })
        }
        other => other,
    }
}
