//! A merge may drop a step of a side that does not bind, but not half of it. Some steps are legal only with their log
//! entry, and where the log is replayed an entry is legal only with its step.
//!
//! ```text
//! o---N---M    main: N adds a note. M keeps the folder of A, and the log of N
//!  \     /
//!   A---'      A moves a task to done, and logs that
//! ```
//!
//! Which halves need each other is the format's to say. So the merge is judged as a step from the other side twice, as
//! it is and with its log put right. A fault that only the first has comes from the missing half.

use std::sync::Arc;

use super::three_way::Side;
use crate::base::error::Result;
use crate::judge::commit::item::ItemJudge;
use crate::model::finding::Finding;
use crate::model::item::{Item, LogEntry};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// `drops_every_move` is true if some side moved the item and the merge has the state of the fork.
pub fn half_steps(
    items: &ItemJudge<'_>,
    sides: &[Side<Arc<Item>>],
    merged: &Item,
    drops_every_move: bool,
) -> Result<Vec<Finding>> {
    for side in sides.iter().filter(|side| !side.binding) {
        let other = sides.iter().filter(|other| other.parent != side.parent).max_by_key(|other| other.binding);
        let other = other.map(|other| &*other.value);
        let keeps_step = other.is_none_or(|other| items.board.state(other) != items.board.state(merged));
        let whole = match other {
            _ if keeps_step => with_entries_of(&side.value, other, merged),
            Some(other) if drops_every_move => without_entries_of(&side.value, other, merged),
            _ => None,
        };
        let Some(whole) = whole else { continue };
        let (mut faults, mut anyway) = (Vec::new(), Vec::new());
        items.format_step(items.board, other, Some(merged), None, &mut faults)?;
        items.format_step(items.board, other, Some(&whole), None, &mut anyway)?;
        // The order of two sides' entries and the count of calls are the merge's to choose.
        faults.retain(|fault| fault.refuses() && ![Rule::LogRewritten, Rule::BadRev].contains(&fault.rule));
        faults.retain(|fault| !anyway.iter().any(|known| known.rule == fault.rule));
        if !faults.is_empty() {
            let help = "the merge keeps half of one side's step. Keep both the step and its log entry, or neither.";
            return Ok(faults
                .into_iter()
                .map(|fault| Finding { help: help.into(), ..fault }.remedy(Remedy::Undo))
                .collect());
        }
    }
    Ok(Vec::new())
}

/// `merged` with all the entries that `side` added. `None` if it has them already.
fn with_entries_of(side: &Item, other: Option<&Item>, merged: &Item) -> Option<Item> {
    let mut whole = None;
    for (at, log) in merged.logs.iter().enumerate() {
        let theirs = other.map(|other| other.log(&log.name)).unwrap_or_default();
        let added: Vec<LogEntry> = LogEntry::surplus(side.log(&log.name), theirs).into_iter().cloned().collect();
        if !LogEntry::surplus(&added, &log.entries).is_empty() {
            let inherited = [theirs, &added].concat();
            let own = LogEntry::surplus(&log.entries, &inherited).into_iter().cloned();
            whole.get_or_insert_with(|| merged.clone()).logs[at].entries =
                inherited.iter().cloned().chain(own).collect();
        }
    }
    whole
}

/// `merged` with none of the entries that `side` added. `None` if it has none anyway.
fn without_entries_of(side: &Item, other: &Item, merged: &Item) -> Option<Item> {
    let mut bare = None;
    for (at, log) in merged.logs.iter().enumerate() {
        let added = LogEntry::surplus(side.log(&log.name), other.log(&log.name));
        let kept = LogEntry::surplus(&log.entries, &added.into_iter().cloned().collect::<Vec<_>>());
        if kept.len() < log.entries.len() {
            bare.get_or_insert_with(|| merged.clone()).logs[at].entries = kept.into_iter().cloned().collect();
        }
    }
    bare
}
