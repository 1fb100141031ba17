//! What each commit of a branch did, kept in the git directory so that only new commits are read.
//!
//! An entry depends on its commit alone. The index names the tip that it was made for, and moves to any other tip by
//! their difference, so a rewound branch is no special case:
//!
//! ```text
//! o---o---A---K    kept at K, and asked for at T:
//!      \           the entries of A and K go, and B and T are read
//!       B---T
//! ```

use serde::Serialize;

use super::Reader;
use crate::base::error::{Error, Result};
use crate::base::parallel::{in_parallel, thread_count};
use crate::git::{Ancestor, Ancestors, CacheFile, Graph, Objects, Oid, OidSet};

/// Reading fewer commits than this again takes less time than writing the index.
const COMMITS_WORTH_KEEPING: usize = 64;
/// Neighbouring commits share most of their trees, so a thread takes many in a row.
const COMMITS_PER_TASK: usize = 500;

/// Says what an index keeps of each commit.
pub trait Indexer: Sync {
    /// Runs once before `commits` are shared among threads.
    fn prepare(&self, _reader: &Reader<'_>, _commits: &[Unindexed]) -> Result<()> {
        Ok(())
    }

    /// Adds at most one entry for each of `commits`.
    fn index(&self, reader: &Reader<'_>, commits: &[Unindexed], out: &mut HistoryIndex) -> Result<()>;
}

pub struct Unindexed {
    pub id: Oid,
    pub tree: Oid,
    /// Those beyond a shallow clone's boundary are left out.
    pub parent_trees: Vec<Oid>,
}

/// Encoded entries, one after another, in no order that a result may depend on.
#[derive(Default)]
pub struct HistoryIndex(Vec<u8>);

impl HistoryIndex {
    /// The entries of `tip` and all its ancestors.
    pub fn at(reader: &Reader<'_>, file: &CacheFile, tip: Oid, indexer: &dyn Indexer) -> Result<Self> {
        let objects = reader.objects;
        // What a commit at the boundary of a shallow clone seems to do changes when the clone is deepened.
        let kept = if objects.is_shallow() { None } else { Self::moved_towards(objects, file, tip) };
        let (mut index, new, dropped) = match kept {
            Some(MovedIndex { index, new, dropped }) => (index, unindexed(objects, tip, Some(&new))?, dropped),
            None => (Self::default(), unindexed(objects, tip, None)?, 0),
        };
        index.add_commits(reader, &new, indexer)?;
        let has_trees = || new.iter().all(|commit| commit.has_trees(objects));
        if new.len() + dropped >= COMMITS_WORTH_KEEPING && !objects.is_shallow() && has_trees() {
            let entries = index.0.len();
            index.0.extend(tip.as_bytes());
            file.write(&index.0);
            index.0.truncate(entries);
        }
        Ok(index)
    }

    /// Also takes in the commits that `tip` has and `base` lacks, except those to `skip`. They are not kept.
    pub fn add_unlanded(
        &mut self,
        reader: &Reader<'_>,
        tip: Oid,
        base: Option<Oid>,
        skip: &OidSet,
        indexer: &dyn Indexer,
    ) -> Result<()> {
        let new = base.map(|base| Graph::new(reader.objects).exclusive(&[tip], &[base])).transpose()?;
        let mut commits = unindexed(reader.objects, tip, new.as_ref())?;
        commits.retain(|commit| !skip.contains(&commit.id));
        self.add_commits(reader, &commits, indexer)
    }

    pub fn add(&mut self, commit: Oid, entry: &impl Serialize) -> Result<()> {
        self.0.extend(encode(&(commit.as_bytes(), encode(entry)?))?);
        Ok(())
    }

    /// Each commit that has an entry, with its bytes for [`decode`].
    pub fn entries(&self) -> impl Iterator<Item = (Oid, &[u8])> {
        self.framed().map(|(commit, entry, _)| (commit, entry))
    }

    /// The same, with all the bytes that each takes.
    fn framed(&self) -> impl Iterator<Item = (Oid, &[u8], &[u8])> {
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || {
            let ((commit, entry), after) = postcard::take_from_bytes::<(&[u8], &[u8])>(rest).ok()?;
            let frame = &rest[..rest.len() - after.len()];
            rest = after;
            Some((Oid::try_from(commit).ok()?, entry, frame))
        })
    }

    /// `None` if nothing is kept, or if git has pruned commits that it was kept for.
    fn moved_towards(objects: &Objects, file: &CacheFile, tip: Oid) -> Option<MovedIndex> {
        let mut bytes = file.read()?;
        let kept_at = bytes.split_off(bytes.len().checked_sub(tip.as_bytes().len())?);
        let split = Graph::new(objects).split(&[tip], &[Oid::try_from(kept_at.as_slice()).ok()?]).ok()?;
        let mut index = Self(bytes);
        let dropped: OidSet = split.theirs.into_iter().collect();
        if !dropped.is_empty() {
            let staying = index.framed().filter(|(commit, ..)| !dropped.contains(commit));
            index = Self(staying.map(|(.., frame)| frame).collect::<Vec<_>>().concat());
        }
        Some(MovedIndex { index, new: split.ours.into_iter().collect(), dropped: dropped.len() })
    }

    fn add_commits(&mut self, reader: &Reader<'_>, commits: &[Unindexed], indexer: &dyn Indexer) -> Result<()> {
        indexer.prepare(reader, commits)?;
        let tasks: Vec<&[Unindexed]> = commits.chunks(COMMITS_PER_TASK).collect();
        let seeds = (0..thread_count(reader.scan_threads, tasks.len())).map(|_| reader.objects.clone()).collect();
        let (formats, stand_ins) = (reader.formats, &reader.stand_ins);
        let parts: Vec<Self> = in_parallel(seeds, &tasks, |objects: Objects, share| {
            let reader = Reader::new(&objects, formats, Some(1)).obeying(stand_ins);
            share.work(|commits| {
                let mut part = Self::default();
                indexer.index(&reader, commits, &mut part).map(|()| part)
            });
        })?;
        parts.into_iter().for_each(|part| self.0.extend(part.0));
        Ok(())
    }
}

/// A kept index, less the commits that a tip does not have.
struct MovedIndex {
    index: HistoryIndex,
    /// The tip's commits that it lacks.
    new: OidSet,
    dropped: usize,
}

impl Unindexed {
    /// False in a clone that left out trees, until they are fetched.
    pub fn has_trees(&self, objects: &Objects) -> bool {
        let mut trees = self.parent_trees.iter().chain([&self.tree]);
        !objects.is_partial() || trees.all(|tree| *tree == objects.empty_tree() || objects.contains(*tree))
    }
}

/// `tip` and its ancestors, or only those `among` some. The newest come first, since packs read fastest that way.
fn unindexed(objects: &Objects, tip: Oid, among: Option<&OidSet>) -> Result<Vec<Unindexed>> {
    let is_wanted = |commit: Oid| among.is_none_or(|among| among.contains(&commit));
    if !is_wanted(tip) {
        return Ok(Vec::new());
    }
    let (mut walk, mut dated) = (Ancestors::of(objects, tip)?, Vec::new());
    while let Some(Ancestor { commit, parents }) = walk.advance()? {
        let parent_trees = parents.iter().map(|parent| parent.tree).collect();
        dated.push((commit.date, Unindexed { id: commit.id, tree: commit.tree, parent_trees }));
        walk.follow(parents.into_iter().filter(|parent| is_wanted(parent.id)));
    }
    dated.sort_by_key(|(date, _)| std::cmp::Reverse(*date));
    Ok(dated.into_iter().map(|(_, commit)| commit).collect())
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| Error::io("index the history", error))
}

pub fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Error::io("read the index of the history", error))
}
