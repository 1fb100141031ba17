//! Reading many items at once: in the packs' order, on threads, keeping only a digest of each.

use crate::base::error::Result;
use crate::base::parallel::{in_parallel, thread_count};
use crate::document;
use crate::git::{EntryKind, Objects};
use crate::model::item::Item;
use crate::snapshot::{BoardAt, File};

/// Fewer files than this are parsed sooner than a thread is started.
const FILES_PER_THREAD: usize = 200;

/// The digest of each of `files`, in their order. An unreadable file has none.
pub fn digest_items<T: Send>(
    board: &BoardAt<'_>,
    files: &[&File],
    digest: impl Fn(Item) -> Option<T> + Sync,
) -> Result<Vec<Option<T>>> {
    let (objects, format) = (board.reader.objects, board.format());
    let read = |objects: &Objects, file: &File| -> Result<Option<T>> {
        if file.entry.kind != EntryKind::File {
            return Ok(None);
        }
        let Ok(Ok(text)) = objects.scan_blob(file.entry.id, document::decode)? else { return Ok(None) };
        Ok(format.read(&file.path, &text).ok().and_then(|item| digest(Item { text, ..item })))
    };
    objects.prefetch(files.iter().filter(|file| file.entry.kind == EntryKind::File).map(|file| file.entry.id))?;
    let order = objects.sorted_for_reading(&Vec::from_iter(0..files.len()), |at| files[*at].entry.id);
    let threads = thread_count(board.reader.scan_threads, files.len() / FILES_PER_THREAD);
    let shares: Vec<&[usize]> = order.chunks(files.len().div_ceil(threads).max(1)).collect();
    let readers = (0..threads).map(|_| objects.in_order()).collect();
    let scanned: Vec<Vec<Option<T>>> = in_parallel(readers, &shares, |objects: Objects, share| {
        share.work(|places| places.iter().map(|at| read(&objects, files[*at])).collect());
    })?;
    let mut digests: Vec<Option<T>> = files.iter().map(|_| None).collect();
    for (at, digest) in order.iter().zip(scanned.into_iter().flatten()) {
        digests[*at] = digest;
    }
    Ok(digests)
}
