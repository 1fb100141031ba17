//! The summaries of a large board, kept in the git directory so that only changed files are parsed again.
//!
//! A summary depends on its file, which each entry names by its content, and on the board's rules.

use foldhash::HashMap;

use super::Summary;
use crate::base::error::Result;
use crate::boards::Board;
use crate::snapshot::history_index::{decode, encode};
use crate::snapshot::{BoardAt, File, digest_items};

/// Parsing fewer files than this takes less time than writing the cache.
const FILES_WORTH_KEEPING: usize = 100;

/// The summary of each of `files`, in their order. An unreadable file has none.
pub fn summaries(board: &BoardAt<'_>, rules: &dyn Board, files: &[File]) -> Result<Vec<Option<Box<Summary>>>> {
    let cache = board.reader.cache_file(board.id, "cards", &format!("{:?}", board.config_entries()?));
    let keys: Vec<FileKey<'_>> = files.iter().map(key).collect();
    let bytes = (files.len() >= FILES_WORTH_KEEPING).then(|| cache.read()).flatten();
    let mut kept: Vec<(FileKey<'_>, Option<Box<Summary>>)> =
        bytes.as_ref().and_then(|bytes| decode(bytes).ok()).unwrap_or_default();

    let places: Vec<Option<usize>> = {
        let places: HashMap<FileKey<'_>, usize> = kept.iter().map(|(key, _)| *key).zip(0..).collect();
        keys.iter().map(|key| places.get(key).copied()).collect()
    };
    let unknown = files.iter().zip(&places).filter(|(_, place)| place.is_none());
    let unknown: Vec<&File> = unknown.map(|(file, _)| file).collect();
    let mut parsed = digest_items(board, &unknown, |item| Summary::of(rules, &item))?.into_iter();
    let summary =
        |place: Option<usize>| place.map_or_else(|| parsed.next().flatten().map(Box::new), |at| kept[at].1.take());
    let summaries: Vec<Option<Box<Summary>>> = places.into_iter().map(summary).collect();
    if unknown.len() >= FILES_WORTH_KEEPING {
        cache.write(&encode(&keys.iter().zip(&summaries).collect::<Vec<_>>())?);
    }
    Ok(summaries)
}

/// A file's mode, id and path.
type FileKey<'a> = (u32, &'a [u8], &'a str);

fn key(file: &File) -> FileKey<'_> {
    (file.entry.mode(), file.entry.id.as_bytes(), &file.path)
}

/// A time as seconds and nanoseconds.
pub mod optional_time {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::document::Time;

    pub fn serialize<S: Serializer>(time: &Option<Time>, out: S) -> Result<S::Ok, S::Error> {
        time.map(|time| (time.timestamp(), time.timestamp_subsec_nanos())).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Time>, D::Error> {
        Ok(Option::<(i64, u32)>::deserialize(input)?.and_then(|(seconds, nanos)| Time::from_timestamp(seconds, nanos)))
    }
}
