//! Commands that are pasted as one. Either they do their job, or they leave the checkout as it was, say so and fail:
//!
//! ```text
//! CHECK && {
//!     STEP &&
//!     STEP ||
//!     { UNDO; false; }
//! } ||
//! { echo 'This did not work, …' >&2; false; }
//! ```

use crate::base::words::{chained, indented, shell};
use crate::git::{Oid, short};
use crate::model::remedy::Approach;

const FAILURE: &str = "{ echo 'This did not work, and nothing is mended.' >&2; false; }";

#[derive(Default)]
pub struct Recipe {
    /// Each runs only if the one before it succeeded.
    lines: Vec<String>,
    /// Git itself would not say that it has failed: a check is silent, or an undo has the last word.
    needs_failure_line: bool,
    has_undo: bool,
}

impl Recipe {
    /// Starts on the branch that the commands are for, or not at all.
    pub fn starting(approach: &Approach) -> Self {
        let mut recipe = Self::default();
        match approach {
            Approach::AlreadyThere => {}
            Approach::Switch(branch) => recipe.run([format!("git switch {}", shell(branch))]),
            Approach::Unknown(head) => recipe.require("HEAD", *head),
        }
        recipe
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Goes on only if `name` is that commit.
    pub fn require(&mut self, name: &str, commit: Oid) {
        self.run([format!("git rev-parse -q --verify {name} | grep -q ^{}", short(commit))]);
        self.needs_failure_line = true;
    }

    /// Steps that leave nothing to put back if they fail.
    pub fn run(&mut self, steps: impl IntoIterator<Item = String>) {
        for step in steps {
            if let Some(line) = self.lines.last_mut() {
                *line += " &&";
            }
            self.lines.push(step);
        }
    }

    /// If one of `steps` fails, `undo` puts all back.
    pub fn attempt(&mut self, steps: Vec<String>, undo: Vec<String>) {
        if undo.is_empty() {
            return self.run(steps);
        }
        let mut body = chained(steps);
        if let Some(step) = body.last_mut() {
            *step += " ||";
        }
        body.push(format!("{{ {}; false; }}", undo.join("; ")));
        match self.lines.last_mut() {
            Some(line) => *line += " && {",
            None => self.lines.push("{".into()),
        }
        self.lines.extend(body.into_iter().map(|line| format!("    {line}")).chain(["}".to_owned()]));
        self.needs_failure_line = true;
        self.has_undo = true;
    }

    /// The commands, each on an indented line of its own.
    pub fn written(mut self) -> String {
        if self.needs_failure_line
            && let Some(last) = self.lines.last_mut()
        {
            *last += " ||";
            self.lines.push(FAILURE.into());
        }
        let mut text = indented(&self.lines);
        if self.has_undo {
            text += "\nIf a step fails, all is put back. Then run the steps one by one, and mend what stops them.";
        }
        text
    }
}
