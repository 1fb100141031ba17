//! Reading many items at once: in the packs' order, on threads, keeping only a digest of each.

use super::{BoardAt, File};
use crate::base::error::Result;
use crate::base::parallel::{in_parallel, thread_count};
use crate::document;
use crate::git::{Entry, EntryKind, Objects};
use crate::model::item::Item;

/// Fewer files than this are parsed sooner than a thread is started.
const FILES_PER_THREAD: usize = 200;

/// The digest of each of `files`, in their order. An unreadable file has none.
pub fn digest_items<T: Send>(
    board: &BoardAt<'_>,
    files: &[&File],
    digest: impl Fn(Item) -> Option<T> + Sync,
) -> Result<Vec<Option<T>>> {
    let files: Vec<(&str, Entry)> = files.iter().map(|file| (file.path.as_str(), file.entry)).collect();
    board.reader.objects.prefetch(files.iter().filter(|(_, it)| it.kind == EntryKind::File).map(|(_, it)| it.id))?;
    scan(board, &files, FILES_PER_THREAD, |_, _| true, digest)
}

/// The same for files that the clone has. Only those whose path and bytes pass `prefilter` are parsed.
pub(super) fn scan<T: Send>(
    board: &BoardAt<'_>,
    files: &[(&str, Entry)],
    files_per_thread: usize,
    prefilter: fn(&str, &[u8]) -> bool,
    digest: impl Fn(Item) -> Option<T> + Sync,
) -> Result<Vec<Option<T>>> {
    let (objects, format) = (board.reader.objects, board.format());
    let read = |objects: &Objects, (path, entry): (&str, Entry)| -> Result<Option<T>> {
        if entry.kind != EntryKind::File {
            return Ok(None);
        }
        let decoded = objects.scan_blob(entry.id, |bytes| prefilter(path, bytes).then(|| document::decode(bytes)))?;
        let Ok(Some(Ok(text))) = decoded else { return Ok(None) };
        Ok(format.read(path, &text).ok().and_then(|item| digest(Item { text, ..item })))
    };
    let order = objects.sorted_for_reading(&Vec::from_iter(0..files.len()), |at| files[*at].1.id);
    let threads = thread_count(board.reader.scan_threads, files.len() / files_per_thread);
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
