//! A line on the terminal that counts the commits of a long history while they are judged.

use std::sync::{Mutex, PoisonError};

use console::Term;

/// Fewer commits are judged before the line could be read.
const COMMITS_WORTH_A_LINE: usize = 2000;

/// The count that is on the screen, if there is one.
#[derive(Default)]
pub struct ProgressLine(Mutex<Option<usize>>);

impl ProgressLine {
    pub fn show(&self, done: usize, total: usize) {
        if total < COMMITS_WORTH_A_LINE || !console::user_attended_stderr() {
            return;
        }
        let mut shown = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Threads may report out of turn.
        if shown.is_none_or(|shown| shown < done) {
            let terminal = Term::stderr();
            let line = if done < total { format!("Judging {done} of {total} commits") } else { String::new() };
            terminal.clear_line().and_then(|()| terminal.write_str(&line)).ok();
            *shown = Some(done);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.0.get_mut().is_ok_and(|shown| shown.is_some()) {
            Term::stderr().clear_line().ok();
        }
    }
}
