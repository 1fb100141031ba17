//! Look-ups across a board, moved from one commit to another by their difference rather than built again.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::scan::scan;
use super::{BoardAt, BoardId};
use crate::base::error::Result;
use crate::boards::{Index, Role};
use crate::git::{Entry, EntryKind, Oid};

/// From this many files on, they are read in the packs' order and not kept.
const FILES_PER_SCAN: usize = 256;
/// Fewer files than this are read sooner than a thread is started.
const FILES_PER_THREAD: usize = 1200;

#[derive(Default)]
pub struct Indexes(RefCell<HashMap<(BoardId, &'static str), Built>>);

struct Built {
    /// The board that it describes.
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
        let empty = || Built { tree: board.emptied().tree, files_by_key: HashMap::new(), keys_by_path: HashMap::new() };
        let built = all.entry((board.id, index.name)).or_insert_with(empty);
        built.move_to(board, index)?;
        let files = built.files_by_key.get(key).into_iter().flatten().filter(|(path, entry)| wanted(path, **entry));
        Ok(files.take(limit).map(|(path, entry)| (path.clone(), *entry)).collect())
    }
}

impl Built {
    fn move_to(&mut self, board: &BoardAt<'_>, index: &'static Index) -> Result<()> {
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
        Ok(())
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
