//! The items that a board once had.

use super::{BoardId, File, Reader};
use crate::base::error::Result;
use crate::boards::Role;
use crate::git::{Change, Oid, OidSet};

/// An item's last version before a commit took it off the board.
pub struct Removal {
    pub commit: Oid,
    pub file: File,
}

/// Every item file that left `board` in the history of `tips`, except in the commits to `skip`.
///
/// It reads the whole history, or as much as a shallow or treeless clone has, so only adding an item may pay for it.
pub fn removed_items(
    reader: &Reader<'_>,
    board: BoardId,
    tips: &[Oid],
    skip: &dyn Fn(Oid) -> bool,
) -> Result<Vec<Removal>> {
    let objects = reader.objects;
    let is_whole = !objects.is_shallow() && !objects.is_partial();
    let is_here = |id: Oid| is_whole || objects.contains(id);
    let read = |id: Oid| is_here(id).then(|| objects.commit(id)).transpose();
    let mut seen: OidSet = tips.iter().copied().collect();
    let mut waiting = tips.iter().filter_map(|tip| read(*tip).transpose()).collect::<Result<Vec<_>>>()?;
    let mut removals = Vec::new();
    while let Some(commit) = waiting.pop() {
        let parents = commit.parents.iter().filter_map(|id| read(*id).transpose()).collect::<Result<Vec<_>>>()?;
        let trees: Vec<Oid> = parents.iter().map(|parent| parent.tree).collect();
        if !skip(commit.id) && trees.iter().chain([&commit.tree]).all(|tree| is_here(*tree)) {
            let files = removed_from_all(reader, board, &trees, commit.tree)?;
            removals.extend(files.into_iter().map(|file| Removal { commit: commit.id, file }));
        }
        // The first parent is taken next: packs are quickest to read along one line of history.
        waiting.extend(parents.into_iter().rev().filter(|parent| seen.insert(parent.id)));
    }
    Ok(removals)
}

/// The items that every parent has and `tree` lacks. What a merge drops of one side alone was never the board's.
fn removed_from_all(reader: &Reader<'_>, id: BoardId, parents: &[Oid], tree: Oid) -> Result<Vec<File>> {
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
        removed.push(File { path, entry: entry.without_permissions() });
    }
    Ok(removed)
}
