//! One entry of a task's log: `- TIME KIND key=value ... | note`.

use std::ops::Deref;

use crate::base::words::{choose, clip};
use crate::boards::event_line::EventLine;
pub use crate::boards::event_line::{Malformed, after_bullet};
use crate::model::item::LogEntry;

pub const KINDS: [&str; 6] = ["advanced", "progress", "rescued", "cancelled", "failed", "retried"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb<'a> {
    Advanced { to: &'a str },
    Progress,
    Rescued,
    Cancelled,
    Failed,
    Retried,
}

#[derive(Clone, Copy)]
pub struct LogLine<'a>(EventLine<'a>);

impl<'a> Deref for LogLine<'a> {
    type Target = EventLine<'a>;

    fn deref(&self) -> &EventLine<'a> {
        &self.0
    }
}

impl<'a> LogLine<'a> {
    /// `None` for the lines that a note runs on over.
    pub fn read(line: &'a LogEntry) -> Option<Self> {
        Some(Self(EventLine::split(line.line, line.text.strip_prefix("- ")?)))
    }

    pub fn restarts_clock(self) -> bool {
        matches!(self.kind, "advanced" | "rescued")
    }

    /// What the entry says was done, if it is well formed. `runs_on` if its note goes on in the next line.
    pub fn verb(self, runs_on: bool) -> Result<Verb<'a>, Malformed> {
        self.valid_time()?;
        let reasoned = |verb: Verb<'a>| match self.note.trim().is_empty() && !runs_on {
            true => Err(self.lacks("reason", &format!("{} | the reason", self.kind))),
            false => Ok(verb),
        };
        match self.kind {
            "advanced" => {
                self.key("to").map(|to| Verb::Advanced { to }).ok_or_else(|| self.lacks("`to=`", "advanced to=STAGE"))
            }
            "progress" => Ok(Verb::Progress),
            "rescued" => self.claimer().map(|_| Verb::Rescued),
            "cancelled" => reasoned(Verb::Cancelled),
            "failed" => reasoned(Verb::Failed),
            "retried" => reasoned(Verb::Retried),
            kind => Err(Malformed(format!("is of the unknown kind `{}`", clip(kind)), choose(kind, KINDS))),
        }
    }

    /// Who claims, in an entry that must say who and on which branch.
    pub fn claimer(self) -> Result<&'a str, Malformed> {
        let to = self.key("to").map(|to| format!(" to={}", clip(to))).unwrap_or_default();
        let lacks = |key: &str| self.lacks(key, &format!("{}{to} claimer=YOU branch=BRANCH", self.kind));
        let claimer = self.key("claimer").ok_or_else(|| lacks("`claimer=`"))?;
        self.key("branch").map(|_| claimer).ok_or_else(|| lacks("`branch=`"))
    }

    fn lacks(self, what: &str, form: &str) -> Malformed {
        Malformed(format!("says `{}` with no {what}", self.kind), format!("write `- {} {form}`.", clip(self.stamp)))
    }
}
