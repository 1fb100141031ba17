//! One entry of a task's log: `- TIME KIND key=value ... | note`.

use crate::base::words::{choose, clip};
use crate::document::Time;
use crate::document::time::timestamp;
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
pub struct Entry<'a> {
    pub line: u32,
    stamp: &'a str,
    pub kind: &'a str,
    keys: &'a str,
    note: &'a str,
}

/// What is wrong with an entry, completing "an entry …", and what to do.
pub struct Malformed(pub String, pub String);

/// What follows the bullet, if a line starts `- YYYY-MM-DDT`. The date need not exist: that is an invalid entry.
pub fn after_bullet(line: &str) -> Option<&str> {
    const SHAPE: &[u8] = b"0000-00-00T";
    let text = line.strip_prefix(['-', '*', '+'])?.strip_prefix([' ', '\t'])?.trim_start();
    let fits = |(byte, shape): (u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == *shape };
    (text.len() >= SHAPE.len() && text.bytes().zip(SHAPE).all(fits)).then_some(text)
}

impl<'a> Entry<'a> {
    /// `None` for the lines that a note runs on over.
    pub fn read(line: &'a LogEntry) -> Option<Self> {
        let text = line.text.strip_prefix("- ")?;
        let (head, note) = text.split_once('|').unwrap_or((text, ""));
        let word = |text: &'a str| text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (stamp, rest) = word(head);
        let (kind, keys) = word(rest.trim_start());
        Some(Self { line: line.line, stamp, kind, keys, note })
    }

    pub fn time(self) -> Option<Time> {
        timestamp(self.stamp)
    }

    pub fn key(self, name: &str) -> Option<&'a str> {
        let mut values = self.keys.split_whitespace().filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        values.next().filter(|value| !value.is_empty())
    }

    pub fn restarts_clock(self) -> bool {
        matches!(self.kind, "advanced" | "rescued")
    }

    /// What the entry says was done, if it is well formed. `runs_on` if its note goes on in the next line.
    pub fn verb(self, runs_on: bool) -> Result<Verb<'a>, Malformed> {
        if self.time().is_none() {
            let help = "write the time in UTC, as in `2026-06-01T09:00:00Z`.";
            return Err(Malformed(format!("has the timestamp `{}`", clip(self.stamp)), help.into()));
        }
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
