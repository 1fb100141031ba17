//! Look-ups across a board, moved from one commit to another by their difference rather than built again.
//!
//! A large one is kept in the git directory with the id of the tree that it describes, so a claim reads only the items
//! that have changed since.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, hash_map};

use serde::{Deserialize, Serialize};

use super::history_index::{decode, encode};
use super::scan::scan;
use super::{BoardAt, BoardId};
use crate::base::error::Result;
use crate::boards::{Index, Role};
use crate::git::{Entry, EntryKind, Oid, id_bytes};

/// From this many files on, they are read in the packs' order and not kept.
const FILES_PER_SCAN: usize = 256;
/// Fewer files than this are read sooner than a thread is started.
const FILES_PER_THREAD: usize = 1200;
/// Reading fewer files than this again takes less time than writing the index.
const FILES_WORTH_KEEPING: usize = 24;

#[derive(Default)]
pub struct Indexes(RefCell<HashMap<(BoardId, &'static str), BuiltIndex>>);

#[derive(Serialize, Deserialize)]
struct BuiltIndex {
    /// The board that it describes.
    #[serde(with = "id_bytes")]
    tree: Oid,
    files_by_key: HashMap<String, BTreeMap<String, Entry>>,
    keys_by_path: HashMap<String, Vec<String>>,
}

impl Indexes {
    /// The first `limit` files under `key` that are `wanted`, in path order.
    pub fn lookup(
        &self,
        board: &BoardAt<'_>,
        index: &'static Index,
        key: &str,
        wanted: &dyn Fn(&str, Entry) -> bool,
        limit: usize,
    ) -> Result<Vec<(String, Entry)>> {
        let mut all = self.0.borrow_mut();
        let built = match all.entry((board.id, index.name)) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(place) => place.insert(BuiltIndex::first(board, index)?),
        };
        built.move_to(board, index)?;
        let files = built.files_by_key.get(key).into_iter().flatten().filter(|(path, entry)| wanted(path, **entry));
        Ok(files.take(limit).map(|(path, entry)| (path.clone(), *entry)).collect())
    }
}

impl BuiltIndex {
    /// From the kept one, unless git no longer has the tree that it describes.
    fn first(board: &BoardAt<'_>, index: &'static Index) -> Result<Self> {
        let file = board.reader.cache_file(board.id, &index.name.replace(' ', "-"), "");
        let kept = file.read().and_then(|bytes| decode::<Self>(&bytes).ok());
        let kept = kept.filter(|kept| board.reader.objects.contains(kept.tree));
        let moved = kept.and_then(|mut kept| Some((kept.move_to(board, index).ok()?, kept)));
        let (files_read, built) = match moved {
            Some(moved) => moved,
            None => {
                let tree = board.emptied().tree;
                let mut built = Self { tree, files_by_key: HashMap::new(), keys_by_path: HashMap::new() };
                (built.move_to(board, index)?, built)
            }
        };
        if files_read >= FILES_WORTH_KEEPING {
            file.write(&encode(&built)?);
        }
        Ok(built)
    }

    /// Tells how many files it had to read.
    fn move_to(&mut self, board: &BoardAt<'_>, index: &'static Index) -> Result<usize> {
        let changes = board.reader.objects.diff(self.tree, board.tree)?;
        let is_read = |path: &str, entry: &Entry| {
            entry.kind == EntryKind::File && matches!(board.format().role(path, entry.kind), Role::Item | Role::Shelved)
        };
        let files: Vec<(&str, Entry)> = changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.new.filter(|new| is_read(&change.path, new))?)))
            .collect();
        board.reader.objects.prefetch(files.iter().map(|(_, entry)| entry.id))?;
        let keys = if files.len() < FILES_PER_SCAN {
            keys_of(board, index, &files)?
        } else {
            let scanned = scan(board, &files, FILES_PER_THREAD, index.prefilter, |item| Some((index.keys)(&item)))?;
            scanned.into_iter().map(Option::unwrap_or_default).collect()
        };
        let files_read = files.len();
        for change in changes.iter().filter(|change| change.old.is_some()) {
            for key in self.keys_by_path.remove(&change.path).unwrap_or_default() {
                self.files_by_key.entry(key).or_default().remove(&change.path);
            }
        }
        for ((path, entry), keys) in files.into_iter().zip(keys).filter(|(_, keys)| !keys.is_empty()) {
            for key in &keys {
                self.files_by_key.entry(key.clone()).or_default().insert(path.to_owned(), entry);
            }
            self.keys_by_path.insert(path.to_owned(), keys);
        }
        self.tree = board.tree;
        Ok(files_read)
    }
}

/// These few are likely to be judged next, so they go through the cache.
fn keys_of(board: &BoardAt<'_>, index: &Index, files: &[(&str, Entry)]) -> Result<Vec<Vec<String>>> {
    let objects = board.reader.objects;
    let keys =
        |(path, entry): &(&str, Entry)| match objects.scan_blob(entry.id, |bytes| (index.prefilter)(path, bytes))? {
            Ok(true) => Ok(board.version(path, *entry)?.readable().map(index.keys).unwrap_or_default()),
            _ => Ok(Vec::new()),
        };
    files.iter().map(keys).collect()
}
