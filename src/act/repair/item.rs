//! An item's text with its last good state back, and with all that may not be lost: log entries, the generation, and
//! the fields that were changed since.

use super::merged_lines;
use crate::base::error::Result;
use crate::boards::{Board, FieldMerge, FieldSource, Format};
use crate::document::edit::{Editor, Yaml};
use crate::document::{Node, Unreadable, Value};
use crate::model::item::{Item, Log, LogEntry};

const GOOD: usize = 0;
const CURRENT: usize = 1;

pub struct Versions<'a> {
    pub good: &'a Item,
    /// Whatever differs between these and `good` goes back.
    pub bad: &'a [&'a Item],
    /// `None` if it is gone, or cannot be read.
    pub current: Option<&'a Item>,
    /// The current status and claim stay, whatever became of them in `bad`.
    pub keeps_state: bool,
}

/// `bytes` are those of the good version, whose line ends the result has.
pub fn restored(format: &dyn Format, rules: &dyn Board, bytes: &[u8], versions: &Versions<'_>) -> Result<Vec<u8>> {
    let restore = || {
        let mut editor = Editor::open(&Editor::open(bytes)?.encode(&starting_text(versions)))?;
        restore_fields(&mut editor, rules, versions)?;
        let others = [versions.good].into_iter().chain(versions.bad.iter().copied()).chain(versions.current);
        for (item, log) in others.flat_map(|item| item.logs.iter().map(move |log| (item, log))) {
            let so_far = format.read(&versions.good.path, editor.text())?;
            add_entries(&mut editor, &so_far, item, log)?;
        }
        Ok(editor.bytes())
    };
    restore().map_err(|why: Unreadable| why.in_file(&versions.good.path))
}

/// The text whose prose is right. Its fields and logs are put right afterwards.
fn starting_text(Versions { good, bad, current, .. }: &Versions<'_>) -> String {
    let Some((current, last)) = current.zip(bad.last()) else { return good.text.clone() };
    let prose = |item: &Item| item.prose.iter().map(|prose| prose.text.clone()).collect::<Vec<_>>();
    let has_logs = good.logs.iter().all(|log| LogEntry::first_lost(&log.entries, current.log(&log.name)).is_none());
    if has_logs && prose(last) == prose(good) {
        return current.text.clone();
    }
    let merged = merged_lines(Some(last.text.as_bytes()), Some(good.text.as_bytes()), Some(current.text.as_bytes()));
    merged.and_then(|text| String::from_utf8(text).ok()).unwrap_or_else(|| good.text.clone())
}

fn restore_fields(editor: &mut Editor<'_>, rules: &dyn Board, versions: &Versions<'_>) -> Result<(), Unreadable> {
    let Versions { good, bad, keeps_state, .. } = *versions;
    let current = versions.current.unwrap_or(good);
    let written = editor.fields()?;
    // It is a merge of the good version and the current one, from the bad ones. Where both differ, the good one wins.
    let sides = [good, current];
    let state = if keeps_state {
        Some(CURRENT)
    } else {
        bad.iter().any(|bad| rules.state(bad) != rules.state(good)).then_some(GOOD)
    };
    let merge = FieldMerge { status: state, claim: state, bookkeeping: Some(CURRENT) };
    let highest = sides.iter().chain(bad).max_by_key(|item| rules.state(item).generation).unwrap_or(&good);
    for (key, _) in good.fields.iter().chain(current.fields.iter()).chain(written.iter()) {
        if good.logs.iter().any(|log| log.name == key) {
            continue;
        }
        let form = |item: &Item| item.fields.get(key).map(Node::canonical).unwrap_or_default();
        let bases: Vec<String> = bad.iter().map(|bad| form(bad)).collect();
        let source = match merge.source(rules.group(key), &bases, &sides.map(form)) {
            _ if Some(key) == rules.capabilities().generation.field() => highest,
            FieldSource::WithGroup(side) => sides[side],
            FieldSource::Changed(changers) if changers.contains(&GOOD) && !bad.is_empty() => good,
            FieldSource::Changed(_) => current,
        };
        match source.fields.get(key) {
            wanted if Node::same(wanted, written.get(key)) => {}
            None if source.fields.line(key).is_none() => editor.remove(key)?,
            wanted => editor.set(key, wanted.map_or(Yaml::Null, as_yaml))?,
        }
    }
    Ok(())
}

/// Adds the entries of `log`, which is one of `item`, that `so_far` lacks.
fn add_entries(editor: &mut Editor<'_>, so_far: &Item, item: &Item, log: &Log) -> Result<(), Unreadable> {
    let (mut lines, is_last) = (Vec::new(), so_far.logs.last().is_some_and(|last| last.name == log.name));
    for entry in LogEntry::surplus(&log.entries, so_far.log(&log.name)) {
        match &entry.node {
            Some(node) => editor.push(&log.name, as_yaml(node))?,
            None => lines.extend(item.text.lines().nth((entry.line as usize).saturating_sub(1))),
        }
    }
    match lines.join("\n") {
        text if text.is_empty() => {}
        // A log without a heading is the end of its file.
        text if is_last && editor.section(&log.name).is_none() && !so_far.log(&log.name).is_empty() => {
            editor.append_to_body(&text);
        }
        text => editor.append(&log.name, &text)?,
    }
    Ok(())
}

fn as_yaml(node: &Node) -> Yaml {
    match &node.value {
        Value::Null => Yaml::Null,
        Value::Text(text) if node.integer().is_some() || node.flag().is_some() || node.date().is_some() => {
            Yaml::Typed(text.to_string())
        }
        Value::Text(text) => Yaml::Text(text.to_string()),
        Value::List(entries) => Yaml::list(entries.iter().map(as_yaml)),
        Value::Map(map) => Yaml::map(map.iter().map(|(key, node)| (key, as_yaml(node)))),
    }
}
