//! Commands that are pasted as one. Either they do their job, or they leave the checkout as it was:
//!
//! ```text
//! CHECK && {
//!     STEP &&
//!     STEP ||
//!     UNDO
//!     LAST
//! }
//! ```

use crate::base::words::{chained, indented, shell};
use crate::git::{Oid, short};
use crate::model::remedy::Approach;

#[derive(Default)]
pub struct Recipe {
    /// Unless these succeed, nothing else runs.
    pub checks: Vec<String>,
    pub steps: Vec<String>,
    /// What puts all back if a step fails.
    pub undo: Vec<String>,
    /// What runs in either case.
    pub last: Vec<String>,
}

impl Recipe {
    /// Starts on the branch that the commands are for, or not at all.
    pub fn starting(approach: &Approach) -> Self {
        let checks = match approach {
            Approach::AlreadyThere => Vec::new(),
            Approach::Switch(branch) => vec![format!("git switch {}", shell(branch))],
            Approach::Unknown(head) => vec![stands_at("HEAD", *head)],
        };
        Self { checks, ..Self::default() }
    }

    /// The commands, each on an indented line of its own.
    pub fn written(self) -> String {
        let Self { checks, steps, undo, last } = self;
        if undo.is_empty() && last.is_empty() {
            return indented(&chained([checks, steps].concat()));
        }
        let mut body = chained(steps);
        if let Some(step) = body.last_mut().filter(|_| !undo.is_empty()) {
            *step += " ||";
            body.push(if undo.len() == 1 { undo.concat() } else { format!("{{ {}; }}", undo.join("; ")) });
        }
        body.extend(last);
        let mut lines = chained(checks);
        match lines.last_mut() {
            None => lines = body,
            Some(check) => {
                *check += " && {";
                lines.extend(body.into_iter().map(|line| format!("    {line}")).chain(["}".to_owned()]));
            }
        }
        indented(&lines)
            + "\nIf a step fails, all is put back. Then run the steps one by one, and mend what stops them."
    }
}

/// A command that fails unless `name` is that commit.
pub fn stands_at(name: &str, commit: Oid) -> String {
    format!("git rev-parse -q --verify {name} | grep -q ^{}", short(commit))
}
