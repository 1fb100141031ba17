//! Look-ups across a board, moved from one commit to another by their difference rather than built again.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::reader::parse_item;
use super::{BoardAt, BoardId};
use crate::base::error::Result;
use crate::base::parallel::{in_parallel, thread_count};
use crate::boards::{Format, Index, Role};
use crate::document;
use crate::git::{Entry, EntryKind, Objects, Oid};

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
        let is_scan = files.len() >= FILES_PER_SCAN;
        let files =
            if is_scan { board.reader.objects.sorted_for_reading(&files, |(_, entry)| entry.id) } else { files };
        let keys = if is_scan { scan_board(board, index, &files)? } else { keys_of(board, index, &files)? };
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

fn scan_board(board: &BoardAt<'_>, index: &Index, files: &[(&str, Entry)]) -> Result<Vec<Vec<String>>> {
    let (objects, format) = (board.reader.objects, board.format());
    let threads = thread_count(board.reader.scan_threads, files.len() / FILES_PER_THREAD);
    let shares: Vec<&[(&str, Entry)]> = files.chunks(files.len().div_ceil(threads)).collect();
    let workers = (0..threads).map(|_| objects.in_order()).collect();
    let scanned = in_parallel(workers, &shares, |objects: Objects, share| {
        share.work(|files| scan(&objects, format, index, files))
    })?;
    Ok(scanned.into_iter().flatten().collect())
}

fn scan(objects: &Objects, format: &dyn Format, index: &Index, files: &[(&str, Entry)]) -> Result<Vec<Vec<String>>> {
    let keys = |(path, entry): &(&str, Entry)| {
        let text =
            objects.scan_blob(entry.id, |bytes| (index.prefilter)(path, bytes).then(|| document::decode(bytes)))?;
        let item = text.ok().flatten().and_then(|text| parse_item(format, path, text).ok());
        Ok(item.map(|item| (index.keys)(&item)).unwrap_or_default())
    };
    files.iter().map(keys).collect()
}
