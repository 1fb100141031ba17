//! What the board commands record about an item's work. Every format keeps it in the item's log, in one form:
//!
//! ```text
//! [work: handed-in branch=wb-014 commit=3f9c2ab… base=91d0c4e7aa generation=1 by=agent-a]
//! [work: sent-back] Sunday is missing
//! ```
//!
//! A record stands in a line of the format's own, so the format's tool and its schema know nothing of it.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::item::Item;
use crate::document::edit::escape::RECORD_START;
use crate::document::{Document, markdown};
use crate::git::{Oid, is_branch_name, parse_id};

/// What Markdown or a record could take for its own is written as in a URL.
const MARKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/').remove(b'+');

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Record {
    HandedIn(HandIn),
    /// To its holder.
    SentBack,
    /// Sent back for whoever claims it next.
    Rejected,
    /// It was given up with work on this branch.
    Left(String),
    /// A supervisor has taken up what was sent back. Its `mark` tells it from others that use the same handle.
    TakenUp {
        generation: u64,
        mark: String,
    },
    /// An attempt ended with nothing handed in.
    Failed,
    /// The failures so far no longer count.
    Retry,
    /// It was closed before its work was merged.
    MergeLater,
    /// Someone says that this commit of the default branch is the work.
    MergedAs(Oid),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HandIn {
    pub branch: String,
    pub commit: Oid,
    /// A commit of the default branch that did not have the work yet, as an abbreviated id.
    pub base: String,
    pub generation: u64,
    /// Who held the item, if that is known.
    pub holder: Option<String>,
}

impl Record {
    pub fn sends_back(&self) -> bool {
        matches!(self, Self::SentBack | Self::Rejected)
    }

    /// `text` is what stands between the brackets, after the colon. A formatter may have wrapped or escaped it.
    fn parse(text: &str) -> Option<Self> {
        let text = text.replace('\\', "");
        let value = |key: &str| text.split_whitespace().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let decoded = |key: &str| Some(percent_decode_str(value(key)?).decode_utf8_lossy().into_owned());
        let branch = || decoded("branch").filter(|branch| is_branch_name(branch));
        Some(match text.split_whitespace().next()? {
            "handed-in" => Self::HandedIn(HandIn {
                branch: branch()?,
                commit: parse_id(value("commit")?)?,
                base: value("base")?.to_owned(),
                generation: value("generation")?.parse().ok()?,
                holder: decoded("by"),
            }),
            "sent-back" => Self::SentBack,
            "rejected" => Self::Rejected,
            "left" => Self::Left(branch()?),
            "taken-up" => {
                Self::TakenUp { generation: value("generation")?.parse().ok()?, mark: value("by")?.to_owned() }
            }
            "failed" => Self::Failed,
            "retry" => Self::Retry,
            "merge-later" => Self::MergeLater,
            "merged-as" => Self::MergedAs(parse_id(value("commit")?)?),
            _ => return None,
        })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{RECORD_START} ")?;
        match self {
            Self::HandedIn(HandIn { branch, commit, base, generation, holder }) => {
                let branch = utf8_percent_encode(branch, MARKS);
                write!(out, "handed-in branch={branch} commit={commit} base={base} generation={generation}")?;
                holder.iter().try_for_each(|holder| write!(out, " by={}", utf8_percent_encode(holder, MARKS)))?;
                write!(out, "]")
            }
            Self::SentBack => write!(out, "sent-back]"),
            Self::Rejected => write!(out, "rejected]"),
            Self::Left(branch) => write!(out, "left branch={}]", utf8_percent_encode(branch, MARKS)),
            Self::TakenUp { generation, mark } => write!(out, "taken-up by={mark} generation={generation}]"),
            Self::Failed => write!(out, "failed]"),
            Self::Retry => write!(out, "retry]"),
            Self::MergeLater => write!(out, "merge-later]"),
            Self::MergedAs(commit) => write!(out, "merged-as commit={commit}]"),
        }
    }
}

/// An item's records, oldest first, each with the remark that follows it.
#[derive(Debug, Clone, Default)]
pub struct Journal(Vec<(Record, String)>);

/// What a list of items needs of each journal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Marks {
    /// Failed attempts in a row.
    pub failures: usize,
    /// It was sent back, and has not been handed in since.
    pub is_sent_back: bool,
    /// It was closed unmerged, so only the code can tell whether that is still so.
    pub awaits_merge: bool,
}

impl Journal {
    pub fn of(item: &Item) -> Self {
        if memchr::memmem::find(item.text.as_bytes(), RECORD_START.as_bytes()).is_none() {
            return Self::default();
        }
        Self::read(Document::split(&item.text).map_or(&item.text, |document| document.body))
    }

    fn read(body: &str) -> Self {
        let mut records = Vec::new();
        let mut pieces = body.split(RECORD_START);
        let mut before = pieces.next().unwrap_or_default();
        for piece in pieces {
            if !before.ends_with('\\')
                && piece.starts_with(char::is_whitespace)
                && let Some((inside, after)) = piece.split_once(']')
                && let Some(record) = Record::parse(inside)
            {
                records.push((record, remark_in(after)));
            }
            before = piece;
        }
        Self(records)
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.0.iter().map(|(record, _)| record)
    }

    /// Every hand-in, oldest first.
    pub fn hand_ins(&self) -> impl DoubleEndedIterator<Item = &HandIn> {
        self.records().filter_map(hand_in_of)
    }

    /// Each branch that was handed in or left, latest first.
    pub fn branches(&self) -> impl Iterator<Item = &str> {
        self.records().rev().filter_map(|record| match record {
            Record::HandedIn(HandIn { branch, .. }) | Record::Left(branch) => Some(branch.as_str()),
            _ => None,
        })
    }

    /// The latest hand-in, if the claim of `generation` made it and it has not been sent back.
    pub fn hand_in(&self, generation: u64) -> Option<&HandIn> {
        let latest = self.records().rev().take_while(|record| !record.sends_back()).find_map(hand_in_of)?;
        (latest.generation == generation).then_some(latest)
    }

    /// The hand-in that was sent back last.
    pub fn last_reviewed(&self) -> Option<&HandIn> {
        self.records().rev().skip_while(|record| !record.sends_back()).find_map(hand_in_of)
    }

    /// Why it was last sent back. It is empty if no reason was given.
    pub fn sent_back(&self) -> Option<&str> {
        self.0.iter().rfind(|(record, _)| record.sends_back()).map(|(_, remark)| remark.as_str())
    }

    /// Whether it is back with the holder who handed it in last.
    pub fn is_back_with_holder(&self) -> bool {
        self.records().next_back() == Some(&Record::SentBack)
    }

    /// The mark of the supervisor that does the rework under the claim of `generation`.
    pub fn taken_up_by(&self, generation: u64) -> Option<&str> {
        match self.records().next_back()? {
            Record::TakenUp { generation: own, mark } if *own == generation => Some(mark),
            _ => None,
        }
    }

    /// The reason for each of the failed attempts in a row, oldest first.
    pub fn failures(&self) -> Vec<&str> {
        let attempts = self.0.iter().rev().filter(|(record, _)| !matches!(record, Record::Left(_)));
        let latest = attempts.take_while(|(record, _)| *record == Record::Failed);
        let mut reasons: Vec<&str> = latest.map(|(_, remark)| remark.as_str()).collect();
        reasons.reverse();
        reasons
    }

    /// The commit that someone has named as the work, unless work has been handed in since.
    pub fn merged_as(&self) -> Option<Oid> {
        match self.records().next_back()? {
            Record::MergedAs(commit) => Some(*commit),
            _ => None,
        }
    }

    pub fn marks(&self) -> Marks {
        let is_aside = |record: &Record| {
            matches!(record, Record::Left(_) | Record::TakenUp { .. } | Record::Failed | Record::Retry)
        };
        let mut latest = self.records().rev().filter(|record| !is_aside(record));
        let latest = latest.next();
        Marks {
            failures: self.failures().len(),
            is_sent_back: latest.is_some_and(Record::sends_back),
            awaits_merge: latest == Some(&Record::MergeLater),
        }
    }
}

fn hand_in_of(record: &Record) -> Option<&HandIn> {
    match record {
        Record::HandedIn(hand_in) => Some(hand_in),
        _ => None,
    }
}

/// The rest of the log entry, on one line.
fn remark_in(text: &str) -> String {
    let mut lines = text.lines();
    let first = lines.next().unwrap_or_default().trim_start_matches(':');
    let goes_on =
        |line: &&str| !line.trim().is_empty() && !line.starts_with(['#', '<']) && markdown::list_item(line).is_none();
    let words = [first].into_iter().chain(lines.take_while(goes_on)).flat_map(str::split_whitespace);
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::edit::escape;

    fn handed_in(branch: &str, generation: u64) -> Record {
        let commit = parse_id(&"3f".repeat(20)).unwrap();
        Record::HandedIn(HandIn {
            branch: branch.into(),
            commit,
            base: "91d0c4e7aa".into(),
            generation,
            holder: Some("Zoë O'Neil".into()),
        })
    }

    fn journal(records: &[Record]) -> Journal {
        Journal::read(&records.iter().map(|record| format!("- lead: moved {record}: why\n")).collect::<String>())
    }

    #[test]
    fn any_branch_is_read_as_it_was_written_also_after_a_formatter() {
        for branch in ["wb-014", "feature/a_b", "a]b`c|<d>%41", "größe"] {
            let record = handed_in(branch, 2);
            let wrapped = record.to_string().replace(' ', "\r\n  ").replace('_', "\\_");
            assert_eq!(Journal::read(&wrapped).records().collect::<Vec<_>>(), [&record]);
        }
    }

    #[test]
    fn typed_text_is_no_record() {
        for text in
            ["[work: merge-later]", "a [work: failed]", "`[work: failed]`", "\\\\[work: failed]", "[work:\nfailed]"]
        {
            for escaped in [escape::line(text), escape::paragraphs(text), escape::literal(text)] {
                assert_eq!(Journal::read(&escaped).records().count(), 0, "{escaped}");
            }
        }
    }

    #[test]
    fn a_remark_ends_with_its_entry() {
        let read = Journal::read("- a [work: sent-back]: Sunday\n  is missing\n- b: noted\n");
        assert_eq!(read.sent_back(), Some("Sunday is missing"));
    }

    #[test]
    fn a_hand_in_stands_until_it_is_sent_back_or_the_item_is_claimed_again() {
        let first = journal(&[handed_in("a", 1)]);
        assert!(first.hand_in(1).is_some() && first.hand_in(2).is_none());
        assert!(journal(&[handed_in("a", 1), Record::SentBack]).hand_in(1).is_none());
        let again = journal(&[handed_in("a", 1), Record::SentBack, handed_in("b", 1)]);
        assert_eq!(again.hand_in(1).unwrap().branch, "b");
        assert_eq!(again.last_reviewed().unwrap().branch, "a");
    }

    #[test]
    fn only_failures_in_a_row_count() {
        assert_eq!(
            journal(&[Record::Failed, Record::Retry, Record::Failed, Record::Left("a".into()), Record::Failed])
                .marks()
                .failures,
            2
        );
        assert_eq!(journal(&[Record::Failed, handed_in("a", 1)]).marks().failures, 0);
        assert!(journal(&[Record::SentBack, Record::Failed]).marks().is_sent_back);
    }
}
