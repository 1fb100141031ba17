//! The edits that put back what some faults broke.

use std::collections::BTreeMap;

use super::item::{Versions, restored};
use super::merged_lines;
use crate::act::Landed;
use crate::act::notes::RepairNote;
use crate::audit::rule_files;
use crate::base::error::Result;
use crate::boards::{Version, View};
use crate::git::{Oid, join};
use crate::model::action::FileEdit;
use crate::model::fault::Fault;
use crate::snapshot::BoardAt;

/// An item before the first fault that changed it, and after each.
struct Broken<'a> {
    good_board: BoardAt<'a>,
    good: Option<Version>,
    bad: Vec<Version>,
}

/// `faults` go from the oldest.
pub fn edits(landed: &Landed<'_>, faults: &[&Fault], notes: &mut Vec<RepairNote>) -> Result<Vec<FileEdit>> {
    let (mut edits, mut item_paths) = (Vec::new(), Vec::new());
    for board in landed.reader.boards(landed.tip.tree) {
        let board = board?;
        for (id, broken) in broken_items(landed, board, faults)? {
            item_paths.extend(broken.good.iter().chain(&broken.bad).map(|it| join(board.format().root(), &it.path)));
            // An item that a fault created is somebody's text all the same. `logging` sets its status back.
            let Some(good) = &broken.good else {
                notes.push(RepairNote::NewItemStays { id });
                continue;
            };
            let own = item_edits(landed, board, &id, good, &broken)?.into_iter();
            edits.extend(own.map(|edit| FileEdit { path: join(board.format().root(), &edit.path), ..edit }));
        }
    }
    let mut paths: Vec<&String> = faults.iter().flat_map(|fault| &fault.paths).collect();
    paths.retain(|path| !item_paths.contains(path));
    paths.sort();
    paths.dedup();
    for path in paths {
        edits.extend(file_edit(landed, path, faults)?);
    }
    if edits.is_empty() && item_paths.is_empty() {
        notes.push(RepairNote::NothingToPutBack);
    }
    Ok(edits)
}

fn broken_items<'a>(
    landed: &Landed<'a>,
    board: BoardAt<'a>,
    faults: &[&Fault],
) -> Result<BTreeMap<String, Broken<'a>>> {
    let mut items = BTreeMap::new();
    for fault in faults {
        let at = |commit: Oid| landed.reader.board(board.id, landed.guard.tip(commit)?.tree);
        let (before, after) = (at(fault.good)?, at(fault.commit)?);
        for pair in after.pair(before.changes_to(&after)?.items)? {
            let (good, bad) = (before.read_some(pair.old.as_ref())?, after.read_some(pair.new.as_ref())?);
            let versions = || good.iter().chain(&bad);
            let is_blamed = |version: &Version| {
                fault.paths.contains(&join(board.format().root(), &version.path))
                    || version.readable().is_some_and(|item| fault.items.contains(&item.id))
            };
            let id =
                versions().find_map(Version::readable).map(|item| &item.id).or(versions().next().map(|it| &it.path));
            if let Some(id) = id.filter(|_| versions().any(is_blamed)).cloned() {
                items.entry(id).or_insert(Broken { good_board: before, good, bad: Vec::new() }).bad.extend(bad);
            }
        }
    }
    Ok(items)
}

/// With paths from the board's folder.
fn item_edits(
    landed: &Landed<'_>,
    board: BoardAt<'_>,
    id: &str,
    good: &Version,
    broken: &Broken<'_>,
) -> Result<Vec<FileEdit>> {
    let mut strays = Vec::new();
    for bad in &broken.bad {
        strays.extend(landed.reader.objects.file(board.tree, &bad.path)?.map(|_| bad.path.clone()));
    }
    let mut found = board.find(id)?;
    found.sort_by_key(|version| version.path != good.path);
    let current = found.first();
    strays.extend(current.map(|version| version.path.clone()));
    strays.retain(|path| *path != good.path);

    let bytes = landed.bytes(broken.good_board.tree, &good.path)?.unwrap_or_default();
    let content = match good.readable().zip(board.config()?.or(broken.good_board.config()?)) {
        Some((good, config)) => {
            let bad: Vec<_> = broken.bad.iter().filter_map(Version::readable).collect();
            let versions =
                Versions { good, bad: &bad, current: current.and_then(Version::readable), keeps_state: false };
            restored(board.format(), config.rules(), &bytes, &versions)?
        }
        None => bytes,
    };
    Ok(strays.into_iter().map(FileEdit::delete).chain([FileEdit::write(&good.path, content)]).collect())
}

/// Takes back the faults' change to a file that is no item. Later changes stay unless they conflict with that.
fn file_edit(landed: &Landed<'_>, path: &String, faults: &[&Fault]) -> Result<Option<FileEdit>> {
    let mut own = faults.iter().filter(|fault| fault.paths.contains(path));
    let Some((first, last)) = own.clone().next().zip(own.next_back()) else { return Ok(None) };
    let read = |commit: Oid| landed.bytes(landed.guard.tip(commit)?.tree, path);
    let good = read(if rule_files(landed.settings).contains(path) { first.obeyed } else { first.good })?;
    // What is over the size limit cannot be read, and need not be.
    let (bad, current) = (read(last.commit).ok(), read(landed.tip.commit).ok());
    if [&bad, &current].iter().any(|other| other.as_ref() == Some(&good)) {
        return Ok(None);
    }
    let merged = merged_lines(bad.flatten().as_deref(), good.as_deref(), current.flatten().as_deref());
    Ok(Some(FileEdit { path: path.clone(), content: merged.or(good) }))
}
