//! A task's body, cut into its spec and its log. The script appends to it without a look at what is there.

use super::entry::{KINDS, after_bullet};
use crate::document::markdown::Line;
use crate::document::time::timestamp;
use crate::document::{Document, Time, markdown};
use crate::model::item::{LogEntry, Prose};

pub fn read(document: &Document<'_>) -> (Prose, Vec<LogEntry>) {
    let mut lines: Vec<Line<'_>> =
        markdown::lines(document.body, document.body_line).into_iter().flat_map(unglue).collect();
    if let Some(start) = first_swallowed(&lines) {
        // From here on, fence lines pair up wrongly.
        lines.iter_mut().skip(start).for_each(|line| line.fenced = false);
    }
    let (above, log) = lines.split_at(lines.iter().position(is_entry).unwrap_or(lines.len()));
    let closing = above.iter().rev().take_while(|line| is_divider(line) || line.text.trim().is_empty()).count();
    let mut spec = Prose { line: document.body_line, ..Prose::default() };
    spec.extend(above.get(..above.len() - closing).unwrap_or_default());
    let mut entries: Vec<LogEntry> = Vec::new();
    for line in log.iter().filter(|line| !is_divider(line)) {
        match entries.last_mut().filter(|entry| continues_keys(entry, line)) {
            Some(entry) => entry.text.extend([" ", line.text.trim()]),
            None => entries.extend(log_line(line)),
        }
    }
    (spec, entries)
}

/// Whether a formatter has wrapped `entry` before one of the keys that say what it does.
fn continues_keys(entry: &LogEntry, line: &Line<'_>) -> bool {
    let rest = line.text.strip_prefix("  ").filter(|_| !line.fenced).map(str::trim_start);
    rest.is_some_and(|rest| ["to=", "claimer=", "branch="].iter().any(|key| rest.starts_with(key)))
        && entry.text.starts_with("- ")
        && !entry.text.contains('|')
}

/// Parts an entry from the line that it was appended to, in a file that had no final newline.
fn unglue(line: Line<'_>) -> impl Iterator<Item = Line<'_>> {
    let is_glued = |(text, entry): &(&str, &str)| {
        // After a space or a quote, it is only cited.
        text.ends_with(|c: char| c.is_alphanumeric() || "-*_.!?)]".contains(c))
            && after_bullet(entry).and_then(|entry| entry.split(' ').nth(1)).is_some_and(|kind| KINDS.contains(&kind))
    };
    let parts = line.text.rmatch_indices('-').map(|(at, _)| line.text.split_at(at)).find(is_glued);
    let (text, entry) = parts.unzip();
    [Line { text: text.unwrap_or(line.text), ..line }].into_iter().chain(entry.map(|text| Line { text, ..line }))
}

/// The first entry between a fence that one note left open and a later note's fence. A note can only quote the past,
/// so it is the one that follows other fenced text and is newer than the note.
fn first_swallowed(lines: &[Line<'_>]) -> Option<usize> {
    let time = |line: &Line<'_>| -> Option<Time> { timestamp(after_bullet(line.text)?.split(' ').next()?) };
    lines.iter().find(|line| line.fenced)?;
    let (mut noted, mut fenced_text) = (None, 0);
    lines.iter().position(|line| {
        match (line.fenced, after_bullet(line.text)) {
            (false, _) => (noted, fenced_text) = (time(line).or(noted), 0),
            (true, None) => fenced_text += 1,
            // The fence line is the first.
            (true, Some(_)) => return fenced_text > 1 && noted.is_some() && time(line) > noted,
        }
        false
    })
}

fn is_entry(line: &Line<'_>) -> bool {
    !line.fenced && after_bullet(line.text).is_some()
}

/// Formatters respell a rule as `***` or as a longer row.
fn is_divider(line: &Line<'_>) -> bool {
    let marks = || line.text.chars().filter(|c| !c.is_whitespace());
    !line.fenced && ['-', '*', '_'].into_iter().any(|mark| marks().all(|c| c == mark)) && marks().count() >= 3
}

/// A line that starts no entry is indented, so that hiding an entry in a code fence changes the log.
fn log_line(line: &Line<'_>) -> Option<LogEntry> {
    let entry = LogEntry::of_line(line)?;
    Some(if is_entry(line) { entry } else { LogEntry { text: format!("  {}", entry.text), ..entry } })
}
