//! A log entry of the form `- TIME KIND key=value ... | note`, as maildir logs and `Claims` sections have them.

use crate::base::words::clip;
use crate::document::Time;
use crate::document::time::timestamp;

#[derive(Clone, Copy)]
pub struct EventLine<'a> {
    pub line: u32,
    pub stamp: &'a str,
    pub kind: &'a str,
    keys: &'a str,
    pub note: &'a str,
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

impl<'a> EventLine<'a> {
    /// `text` is what follows the bullet.
    pub fn split(line: u32, text: &'a str) -> Self {
        let (head, note) = text.split_once('|').unwrap_or((text, ""));
        let word = |text: &'a str| text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (stamp, rest) = word(head);
        let (kind, keys) = word(rest.trim_start());
        Self { line, stamp, kind, keys, note }
    }

    pub fn time(self) -> Option<Time> {
        timestamp(self.stamp)
    }

    pub fn valid_time(self) -> Result<Time, Malformed> {
        self.time().ok_or_else(|| {
            let help = "write the time in UTC, as in `2026-06-01T09:00:00Z`.";
            Malformed(format!("has the timestamp `{}`", clip(self.stamp)), help.into())
        })
    }

    pub fn key(self, name: &str) -> Option<&'a str> {
        let mut values = self.keys.split_whitespace().filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        values.next().filter(|value| !value.is_empty())
    }
}
