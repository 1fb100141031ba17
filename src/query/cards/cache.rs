//! The summaries of a large board, kept in the git directory so that only changed files are parsed again.
//!
//! A summary depends on its file and on the board's rules. Each entry names its file's content, and one checksum covers
//! the entries together with the rules and this program's version. So a cache that is stale, torn or damaged is not used.

use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::Summary;
use crate::base::error::Result;
use crate::boards::Board;
use crate::git::Repo;
use crate::settings::Settings;
use crate::snapshot::digest_items;
use crate::snapshot::{BoardAt, File};

/// Parsing fewer files than this takes less time than writing the cache.
const FILES_WORTH_KEEPING: usize = 100;

/// The summary of each of `files`, in their order. An unreadable file has none.
pub fn summaries(
    repo: &Repo,
    settings: &Settings,
    board: &BoardAt<'_>,
    rules: &dyn Board,
    files: &[File],
) -> Result<Vec<Option<Box<Summary>>>> {
    let cache = Cache::of(repo, settings, board)?;
    let keys: Vec<Key<'_>> = files.iter().map(key).collect();
    let bytes = (files.len() >= FILES_WORTH_KEEPING).then(|| std::fs::read(&cache.path).ok()).flatten();
    let mut kept = bytes.as_ref().and_then(|bytes| cache.decode(bytes)).unwrap_or_default();

    let places: Vec<Option<usize>> = {
        let places: HashMap<Key<'_>, usize> = kept.iter().map(|(key, _)| *key).zip(0..).collect();
        keys.iter().map(|key| places.get(key).copied()).collect()
    };
    let unknown = files.iter().zip(&places).filter(|(_, place)| place.is_none());
    let unknown: Vec<&File> = unknown.map(|(file, _)| file).collect();
    let mut parsed = digest_items(board, &unknown, |item| Summary::of(rules, &item))?.into_iter();
    let summary =
        |place: Option<usize>| place.map_or_else(|| parsed.next().flatten().map(Box::new), |at| kept[at].1.take());
    let summaries: Vec<Option<Box<Summary>>> = places.into_iter().map(summary).collect();
    if unknown.len() >= FILES_WORTH_KEEPING {
        // In a repository that cannot be written to, the next run parses again.
        cache.write(&keys, &summaries).ok();
    }
    Ok(summaries)
}

/// A file's mode, id and path.
type Key<'a> = (u32, &'a [u8], &'a str);

fn key(file: &File) -> Key<'_> {
    (file.entry.mode(), file.entry.id.as_bytes(), &file.path)
}

struct Cache {
    path: PathBuf,
    /// A hash of all that a summary depends on besides its file.
    context: u64,
}

impl Cache {
    fn of(repo: &Repo, settings: &Settings, board: &BoardAt<'_>) -> Result<Self> {
        let (hasher, format) = (FixedState::default(), board.format());
        let name = format!("cards-{:016x}", hasher.hash_one((format.name(), format.root())));
        let config: Vec<Option<String>> =
            board.config_entries()?.iter().map(|entry| entry.map(|entry| entry.id.to_string())).collect();
        // The encoding names no fields, and a build between two releases may have others.
        let program = (env!("CARGO_PKG_VERSION"), format!("{:?}", Summary::default()));
        let context = hasher.hash_one((program, settings.written.canonical(), config));
        Ok(Self { path: repo.common_dir().join("kanban-guard-cache").join(name), context })
    }

    fn checksum(&self, entries: &[u8]) -> [u8; 8] {
        FixedState::with_seed(self.context).hash_one(entries).to_le_bytes()
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Option<Vec<(Key<'a>, Option<Box<Summary>>)>> {
        let (_, entries) = bytes.split_first_chunk().filter(|(sum, entries)| **sum == self.checksum(entries))?;
        postcard::from_bytes(entries).ok()
    }

    fn write(&self, keys: &[Key<'_>], summaries: &[Option<Box<Summary>>]) -> std::io::Result<()> {
        let entries =
            postcard::to_stdvec(&keys.iter().zip(summaries).collect::<Vec<_>>()).map_err(std::io::Error::other)?;
        self.path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(&self.path, [&self.checksum(&entries)[..], &entries].concat())
    }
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
