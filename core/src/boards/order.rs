//! Where new entries stand, for formats that replay a log.

use std::collections::HashSet;

use super::Step;
use crate::model::finding::Finding;
use crate::model::item::LogEntry;
use crate::model::rules::Rule;

/// A finding if a new entry stands above an old one, among the entries for which `counts` holds. The replay would treat
/// it as the later of the two, and a reader of the file as the earlier.
pub fn backdated(step: &Step<'_>, log: &str, counts: impl Fn(&LogEntry) -> bool) -> Option<Finding> {
    let (old, new) = step.old.zip(step.new)?;
    let (before, entries) = (old.log(log), new.log(log));
    let is_appended = before.iter().zip(entries).all(|(old, new)| old.text == new.text);
    // An edited entry is reported as such.
    if is_appended || LogEntry::first_lost(before, entries).is_some() {
        return None;
    }
    let added: HashSet<*const LogEntry> = step.added(log).into_iter().map(std::ptr::from_ref).collect();
    let is_new = |entry: &LogEntry| added.contains(&std::ptr::from_ref(entry));
    let mut from_first_new = entries.iter().filter(|entry| counts(entry)).skip_while(|entry| !is_new(entry));
    let first = from_first_new.next()?;
    from_first_new.any(|entry| !is_new(entry)).then(|| {
        let message = format!("a new entry stands above an older one in the {log} of {}", new.id);
        new.finding(Rule::LogRewritten, message, "move the new entry to the end.").line(first.line)
    })
}
