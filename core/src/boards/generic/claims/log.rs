//! The `Claims` section: one entry a line, as in `- TIME claimed by=HANDLE claim=ID until=TIME | remark`.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::percent_decode_str;

use crate::base::words::{choose, clip};
use crate::boards::event_line::{EventLine, Malformed, after_bullet};
use crate::boards::leases::{Custody, Written};
use crate::document::Time;
use crate::document::time::{show, timestamp};
use crate::model::item::{Item, LogEntry};

pub const LOG: &str = "Claims";
const KINDS: [&str; 5] = ["claimed", "reclaimed", "heartbeat", "released", "finished"];

/// A claim, as far as the entries up to some point tell.
#[derive(Debug, Clone)]
pub struct Lease {
    pub holder: String,
    /// The git author, where that is not the holder: agents may share one git identity.
    pub via: Option<String>,
    pub id: String,
    pub since: Time,
    pub heartbeat: Time,
    pub until: Time,
    /// The tool's own field for a claim, if it was written there too.
    pub also_in: Option<String>,
    /// Written only where the log has lost the claims before it.
    pub generation: Option<u64>,
}

impl Lease {
    pub fn written(&self) -> Written<'_> {
        Written {
            holder: Some(&self.holder),
            since: Some(self.since),
            heartbeat: Some(self.heartbeat),
            until: Some(self.until),
        }
    }

    pub fn custody(&self) -> Custody<'_> {
        Custody { holder: &self.holder, via: self.via.as_deref(), acceptance_owner: None }
    }
}

#[derive(Debug, Clone)]
pub enum ClaimEntry {
    /// `from` is the holder whom it replaces, in a reclaim.
    Claimed {
        lease: Lease,
        from: Option<String>,
    },
    Heartbeat {
        at: Time,
        until: Time,
    },
    Released {
        at: Time,
    },
    Finished {
        at: Time,
    },
}

impl ClaimEntry {
    pub fn read(entry: &LogEntry) -> Result<Self, Malformed> {
        let line = EventLine::split(entry.line, entry.text.trim_start_matches("- "));
        let at = line.valid_time()?;
        let lacks = |key: &str| {
            let help = "leave this section to `kanban-guard claim`, `reclaim`, `heartbeat`, `release` and `move`.";
            Malformed(format!("says `{}` with no valid `{key}=`", line.kind), help.into())
        };
        let decoded =
            |key: &str| line.key(key).map(|value| Cow::into_owned(percent_decode_str(value).decode_utf8_lossy()));
        let word = |key: &str| decoded(key).filter(|word| !word.contains(char::is_control)).ok_or_else(|| lacks(key));
        let until = || line.key("until").and_then(timestamp).ok_or_else(|| lacks("until"));
        match line.kind {
            "claimed" | "reclaimed" => {
                let (holder, via) = (word("by")?, word("via").ok());
                let id = line.key("claim").ok_or_else(|| lacks("claim"))?.to_owned();
                let also_in = word("also").ok();
                let generation = line.key("generation").map(|number| number.parse().map_err(|_| lacks("generation")));
                let generation = generation.transpose()?;
                let lease = Lease { holder, via, id, since: at, heartbeat: at, until: until()?, also_in, generation };
                Ok(Self::Claimed { lease, from: (line.kind == "reclaimed").then(|| word("from")).transpose()? })
            }
            "heartbeat" => Ok(Self::Heartbeat { at, until: until()? }),
            "released" => Ok(Self::Released { at }),
            "finished" => Ok(Self::Finished { at }),
            kind => Err(Malformed(format!("is of the unknown kind `{}`", clip(kind)), choose(kind, KINDS))),
        }
    }

    pub fn time(&self) -> Time {
        match self {
            Self::Claimed { lease, .. } => lease.since,
            Self::Heartbeat { at, .. } | Self::Released { at } | Self::Finished { at } => *at,
        }
    }

    /// The line that records it.
    pub fn written(&self) -> String {
        let rest = match self {
            Self::Claimed { lease, from } => {
                let pair =
                    |key: &str, handle: Option<&str>| handle.map(|handle| format!(" {key}={}", one_word(handle)));
                let who = [("by", Some(&*lease.holder)), ("via", lease.via.as_deref()), ("from", from.as_deref())];
                let who: String = who.into_iter().filter_map(|(key, handle)| pair(key, handle)).collect();
                let kind = if from.is_some() { "reclaimed" } else { "claimed" };
                let generation = lease.generation.map(|number| format!(" generation={number}")).unwrap_or_default();
                let also = pair("also", lease.also_in.as_deref()).unwrap_or_default();
                format!("{kind}{who} claim={}{generation}{also} until={}", lease.id, show(lease.until))
            }
            Self::Heartbeat { until, .. } => format!("heartbeat until={}", show(*until)),
            Self::Released { .. } => "released".into(),
            Self::Finished { .. } => "finished".into(),
        };
        format!("- {} {rest}", show(self.time()))
    }
}

/// A git author's name may have spaces and marks. They are written as in a URL.
fn one_word(handle: &str) -> String {
    let mut word = String::new();
    for c in handle.chars() {
        if c.is_alphanumeric() || "-_.@+/:".contains(c) {
            word.push(c);
        } else {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(word, "%{byte:02X}"));
        }
    }
    word
}

/// What a log adds up to.
#[derive(Default)]
pub struct Ledger {
    /// The id of every claim in the log.
    pub issued: Vec<String>,
    pub generation: u64,
    /// The latest claim, unless an entry has ended it.
    pub open: Option<Lease>,
}

impl Ledger {
    /// A malformed entry counts for nothing; the commit that adds one is refused.
    pub fn of(item: &Item) -> Self {
        let mut ledger = Self::default();
        item.log(LOG).iter().filter_map(|entry| ClaimEntry::read(entry).ok()).for_each(|event| ledger.record(event));
        if let Some(ended) = item.ended_generation
            && ledger.generation <= ended
        {
            ledger.generation = ended;
            ledger.open = None;
        }
        ledger
    }

    pub fn record(&mut self, event: ClaimEntry) {
        match event {
            ClaimEntry::Claimed { lease, .. } => {
                self.issued.push(lease.id.clone());
                self.generation = self.generation.saturating_add(1).max(lease.generation.unwrap_or(0));
                self.open = Some(lease);
            }
            // A merge may leave two heartbeats in either order.
            ClaimEntry::Heartbeat { at, until } => {
                if let Some(lease) = self.open.as_mut().filter(|lease| lease.heartbeat <= at) {
                    (lease.heartbeat, lease.until) = (at, until);
                }
            }
            ClaimEntry::Released { .. } | ClaimEntry::Finished { .. } => self.open = None,
        }
    }
}

/// Tools append their own text to the end of a file, where this section stands. Such lines are prose, and may change.
pub fn keep_only_entries(item: &mut Item) {
    let Some(log) = item.logs.iter_mut().find(|log| log.name == LOG) else { return };
    let others: Vec<LogEntry> = log.entries.extract_if(.., |entry| after_bullet(&entry.text).is_none()).collect();
    if let Some(prose) = item.prose.iter_mut().find(|prose| prose.title.eq_ignore_ascii_case(LOG)) {
        prose.text.extend(others.iter().flat_map(|line| [&line.text, "\n"]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_handle_is_read_as_it_was_written() {
        let since = timestamp("2026-06-01T09:00:00Z").unwrap();
        for holder in ["agent-a", "Zoë O'Neil", "a|b until=2099-01-01T00:00:00Z", "<!-- 100%"] {
            let (id, via) = ("c-1".into(), Some("shared bot".into()));
            let (also_in, generation) = (Some("claimed_by".into()), Some(3));
            let (heartbeat, until) = (since, since);
            let lease = Lease { holder: holder.into(), via, id, since, heartbeat, until, also_in, generation };
            let event = ClaimEntry::Claimed { lease, from: Some(holder.into()) };
            let read = ClaimEntry::read(&LogEntry { line: 1, text: event.written(), node: None }).ok();
            assert_eq!(format!("{read:?}"), format!("{:?}", Some(event)));
        }
    }
}
