//! The items that a board once had.

use super::history_index::{HistoryIndex, Indexer, Unindexed, decode};
use super::{BoardId, File, Reader};
use crate::base::error::Result;
use crate::boards::Role;
use crate::git::{Change, Entry, Oid, OidSet};

/// An item's last version before a commit took it off the board.
pub struct Removal {
    pub commit: Oid,
    pub file: File,
}

/// Every item file that left `board` in the history of `tip`, or in as much of it as a shallow or treeless clone has.
pub fn removed_items(reader: &Reader<'_>, board: BoardId, tip: Oid) -> Result<Vec<Removal>> {
    removals_in(&index_at(reader, board, tip)?)
}

/// The same in the history of `head` too, except in those of its own commits that are to `skip`.
pub fn removed_items_up_to(
    reader: &Reader<'_>,
    board: BoardId,
    landed: Option<Oid>,
    head: Oid,
    skip: &OidSet,
) -> Result<Vec<Removal>> {
    let mut index = landed.map(|tip| index_at(reader, board, tip)).transpose()?.unwrap_or_default();
    index.add_unlanded(reader, head, landed, skip, &RemovedFrom(board))?;
    removals_in(&index)
}

fn index_at(reader: &Reader<'_>, board: BoardId, tip: Oid) -> Result<HistoryIndex> {
    HistoryIndex::at(reader, &reader.cache_file(board, "removals", ""), tip, &RemovedFrom(board))
}

fn removals_in(index: &HistoryIndex) -> Result<Vec<Removal>> {
    let mut removals = Vec::new();
    for (commit, entry) in index.entries() {
        let files: Vec<(String, Entry)> = decode(entry)?;
        removals.extend(files.into_iter().map(|(path, entry)| Removal { commit, file: File { path, entry } }));
    }
    removals.sort_by_key(|removal| removal.commit);
    Ok(removals)
}

struct RemovedFrom(BoardId);

impl Indexer for RemovedFrom {
    fn index(&self, reader: &Reader<'_>, commits: &[Unindexed], out: &mut HistoryIndex) -> Result<()> {
        for commit in commits.iter().filter(|commit| commit.has_trees(reader.objects)) {
            let files = removed_from_all(reader, self.0, &commit.parent_trees, commit.tree)?;
            if !files.is_empty() {
                out.add(commit.id, &files)?;
            }
        }
        Ok(())
    }
}

/// The items that every parent has and `tree` lacks. What a merge drops of one side alone was never the board's.
fn removed_from_all(reader: &Reader<'_>, id: BoardId, parents: &[Oid], tree: Oid) -> Result<Vec<(String, Entry)>> {
    let Some((first, others)) = parents.split_first() else { return Ok(Vec::new()) };
    let (board, mut removed) = (reader.board(id, tree)?, Vec::new());
    'files: for Change { path, old, new } in reader.objects.diff(reader.board(id, *first)?.tree, board.tree)? {
        let Some(entry) = old.filter(|old| new.is_none() && board.format().role(&path, old.kind) == Role::Item) else {
            continue;
        };
        for other in others {
            if reader.objects.file(reader.board(id, *other)?.tree, &path)?.is_none() {
                continue 'files;
            }
        }
        removed.push((path, entry.without_permissions()));
    }
    Ok(removed)
}
