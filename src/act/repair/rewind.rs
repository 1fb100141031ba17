//! The merge that gives a rewound branch its commits back.
//!
//! ```text
//! o---N-------R    the branch was forced to o, and N has landed since
//!  \         /
//!   A-------L      L is the tip that was lost
//! ```

use super::item::{Versions, restored};
use super::merged_lines;
use crate::act::notes::RepairNote;
use crate::act::{Draft, Landed};
use crate::base::error::Result;
use crate::base::limits::MESSAGE_DIRECTIVES;
use crate::boards::Role;
use crate::git::{Change, Entry, Graph, Oid, inside};
use crate::model::action::FileEdit;
use crate::model::fault::Fault;

/// Those below the lost tip, as many as a message may name.
pub fn lost_commits(landed: &Landed<'_>, fault: &Fault) -> Result<Vec<Oid>> {
    let lost = Graph::new(landed.reader.objects).exclusive(&[fault.good], &[landed.tip.commit])?;
    let mut lost: Vec<Oid> = lost.into_iter().filter(|commit| *commit != fault.good).collect();
    lost.sort();
    lost.truncate(MESSAGE_DIRECTIVES - 1);
    Ok(lost)
}

pub fn bring_back(landed: &Landed<'_>, fault: &Fault, notes: &mut Vec<RepairNote>) -> Result<Draft> {
    let (objects, lost) = (landed.reader.objects, landed.guard.tip(fault.good)?);
    let mut graph = Graph::new(objects);
    let bases = graph.split(&[landed.tip.commit], &[lost.commit])?.bases;
    let fork = bases.first().map_or(Ok(objects.empty_tree()), |base| graph.tree(*base))?;
    let mut draft = Draft { more_parents: vec![lost.commit], ..Draft::default() };
    for change in objects.diff(fork, lost.tree)? {
        let current = objects.file(landed.tip.tree, &change.path)?;
        if current == change.old {
            draft.entries.push((change.path, change.new));
        } else if current != change.new {
            let read = |tree: Oid| landed.bytes(tree, &change.path).ok().flatten();
            let content = match merged_item(landed, &change, current, lost.tree)? {
                None => {
                    merged_lines(read(fork).as_deref(), read(lost.tree).as_deref(), read(landed.tip.tree).as_deref())
                }
                item => item,
            };
            match content {
                Some(content) => draft.edits.push(FileEdit::write(&change.path, content)),
                None => notes.push(RepairNote::ChangedSinceRewind { path: change.path.clone() }),
            }
        }
    }
    Ok(draft)
}

/// An item that both sides changed. It gets the lost side's changes, but a claim made since the rewind stands.
fn merged_item(landed: &Landed<'_>, change: &Change, current: Option<Entry>, lost: Oid) -> Result<Option<Vec<u8>>> {
    for board in landed.reader.boards(landed.tip.tree) {
        let board = board?;
        let Some((path, config)) = inside(&change.path, board.format().root()).zip(board.config()?) else { continue };
        let read = |entry: Option<Entry>| -> Result<_> {
            let entry = entry.filter(|entry| board.format().role(path, entry.kind) == Role::Item);
            Ok(entry.map(|entry| board.version(path, entry)).transpose()?.and_then(|version| version.item.ok()))
        };
        let (Some(forked), Some(good), Some(current)) = (read(change.old)?, read(change.new)?, read(current)?) else {
            continue;
        };
        let rules = config.rules();
        let [before, now] = [&forked, &current].map(|item| rules.state(item));
        let keeps_state = now != before && now.generation >= rules.state(&good).generation;
        let versions = Versions { good: &good, bad: &[&forked], current: Some(&current), keeps_state };
        let bytes = landed.bytes(lost, &change.path)?.unwrap_or_default();
        return restored(board.format(), rules, &bytes, &versions).map(Some);
    }
    Ok(None)
}
