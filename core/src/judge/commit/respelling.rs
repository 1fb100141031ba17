//! An earlier version of an item, in the spelling that a Markdown formatter has given it since.
//!
//! The rules compare logs and text exactly, which is quick. Only where that finds a difference is the older version
//! brought to the newer one's spelling, and the rules then see no change.

use std::collections::{HashMap, VecDeque};

use crate::boards::Board;
use crate::document::markdown::list_item;
use crate::document::reading::{fence, read_alike, reading};
use crate::model::item::{Item, LogEntry};

/// `old` with those of its entries and sections that read the same in `new` spelt as they are there, if there are any.
pub fn respelt(board: &dyn Board, old: &Item, new: &Item) -> Option<Item> {
    let mut respelt: Option<Item> = None;
    for (at, log) in old.logs.iter().enumerate() {
        if let Some(entries) = respelt_log(&log.entries, new.log(&log.name)) {
            respelt.get_or_insert_with(|| old.clone()).logs[at].entries = entries;
        }
    }
    for (at, (before, after)) in old.prose.iter().zip(&new.prose).enumerate() {
        if before.text != after.text && before.title == after.title && read_alike(&before.text, &after.text) {
            respelt.get_or_insert_with(|| old.clone()).prose[at].text.clone_from(&after.text);
        }
    }
    // Some formats read claims from the log, and there `claimer\=a` is no claim, however it looks.
    respelt.filter(|respelt| board.state(respelt) == board.state(old))
}

fn respelt_log(old: &[LogEntry], new: &[LogEntry]) -> Option<Vec<LogEntry>> {
    // A log in YAML is compared by its values already.
    LogEntry::first_lost(old, new).filter(|lost| lost.node.is_none())?;
    let (mut blocks, mut lines) = (Spellings::of(blocks_of(new)), Spellings::of(new.chunks(1)));
    let mut respelt = Vec::with_capacity(old.len());
    for block in blocks_of(old) {
        match blocks.take(block) {
            Some(same) => respelt.extend_from_slice(same),
            // Lines may have been added to it.
            None => block.chunks(1).for_each(|line| respelt.extend_from_slice(lines.take(line).unwrap_or(line))),
        }
    }
    Some(respelt)
}

/// The stretches within which a formatter may move line breaks: a list item with what runs on, or fenced code.
fn blocks_of(log: &[LogEntry]) -> impl Iterator<Item = &[LogEntry]> {
    let mut in_code = false;
    log.chunk_by(move |line, next| {
        let (is_fence, next) = (fence(line.text.trim_start()).is_some(), next.text.trim_start());
        in_code ^= is_fence;
        in_code || !(is_fence || fence(next).is_some() || list_item(next).is_some())
    })
}

/// Stretches of a log by how they read, in order.
struct Spellings<'a>(HashMap<(bool, String), VecDeque<&'a [LogEntry]>>);

impl<'a> Spellings<'a> {
    fn of(stretches: impl Iterator<Item = &'a [LogEntry]>) -> Self {
        let mut spellings: HashMap<_, VecDeque<_>> = HashMap::new();
        stretches.for_each(|stretch| spellings.entry(Self::key(stretch)).or_default().push_back(stretch));
        Self(spellings)
    }

    fn take(&mut self, stretch: &[LogEntry]) -> Option<&'a [LogEntry]> {
        self.0.get_mut(&Self::key(stretch))?.pop_front()
    }

    /// A format indents the lines that start no entry, so that turning an entry into such a line is a change.
    fn key(stretch: &[LogEntry]) -> (bool, String) {
        let is_indented = stretch.first().is_some_and(|line| line.text.starts_with(' '));
        (is_indented, reading(stretch.iter().flat_map(|line| line.text.lines())))
    }
}
