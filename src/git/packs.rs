//! A fast way to packed objects. Whatever is unusual (loose, huge, damaged) it declines, and gix's own store takes over.
//!
//! gix remembers only the end of each delta chain that it resolves. A board's files are deltas of one another, so
//! reading them all inflated the same links again and again; this remembers the links too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use gix::objs::Kind;
use gix::odb::pack::Bundle;
use gix::odb::pack::data::Entry;
use gix::odb::pack::data::entry::Header;

use super::delta::{Bytes, Patched};
use super::{Oid, delta};
use crate::base::cache::Cache;
use crate::base::limits::TREE_BYTES;

/// Fresh memory costs a page fault for each 4 KiB, which soon outweighs what it saves.
const SMALL_CACHE_BYTES: usize = 6 << 20;
/// Objects that are read in their turns rest on those just before them.
const IN_ORDER_CACHE_BYTES: usize = 256 << 10;
/// Git looks for a delta's base among ten neighbours, so a few dozen large objects are enough.
const LARGE_OBJECTS_KEPT: usize = 48;
const LARGE_CACHE_BYTES: usize = 24 << 20;
/// zlib takes its fast path only while the output has room for its longest match.
const INFLATE_SLACK: usize = 320;
/// Links up to this size are worth a copy of their own in the cache.
const SMALL_LINK_BYTES: usize = 8 << 10;
/// Git writes no longer chain.
const LONGEST_CHAIN: usize = 4095;

/// A pack, and an offset in it.
type Position = (usize, u64);

pub struct Packs(Vec<Bundle>);

impl Packs {
    /// The packs in these object folders and in their alternates, largest first.
    pub fn open(folders: &[PathBuf], hash: gix::hash::Kind, here: &Path) -> Self {
        let alternates =
            folders.iter().flat_map(|folder| gix::odb::alternate::resolve(folder.clone(), here).unwrap_or_default());
        let files = folders
            .iter()
            .cloned()
            .chain(alternates)
            .filter_map(|folder| folder.join("pack").read_dir().ok())
            .flatten();
        let indexes = files
            .filter_map(|file| Some(file.ok()?.path()))
            .filter(|path| path.extension().is_some_and(|end| end == "idx"));
        let mut packs: Vec<Bundle> = indexes.filter_map(|path| Bundle::at(path, hash).ok()).collect();
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.index.num_objects()));
        Self(packs)
    }

    fn position(&self, id: Oid) -> Option<Position> {
        self.0.iter().enumerate().find_map(|(place, pack)| Some((place, offset_in(pack, id)?)))
    }

    /// Each object's turn when every family of deltas is read depth first, so that a base is read just before its deltas.
    pub fn turns(&self, ids: impl ExactSizeIterator<Item = Oid>) -> Vec<usize> {
        let mut forest = Forest { nodes: HashMap::with_capacity(2 * ids.len()), links: vec![Links::default()] };
        let nodes: Vec<usize> = ids.map(|id| self.position(id).map_or(ROOT, |at| forest.add(self, at))).collect();
        let (mut turns, mut pending, mut turn) = (vec![0; forest.links.len()], vec![ROOT], 0);
        while let Some(node) = pending.pop() {
            (turns[node], turn) = (turn, turn + 1);
            let Links { first_delta, next_sibling } = forest.links[node];
            pending.extend([next_sibling, first_delta].into_iter().filter(|next| *next != ROOT));
        }
        nodes.into_iter().map(|node| turns[node]).collect()
    }

    fn base_of(&self, (place, offset): Position) -> Option<Position> {
        let pack = self.0.get(place)?;
        Some((place, base_offset(pack, &pack.pack.entry(offset).ok()?)?))
    }

    pub fn contains(&self, id: Oid) -> bool {
        self.position(id).is_some()
    }
}

/// Objects under their bases. Whole objects stand under [`ROOT`], which also serves as "none".
struct Forest {
    nodes: HashMap<Position, usize>,
    links: Vec<Links>,
}

const ROOT: usize = 0;

#[derive(Clone, Copy, Default)]
struct Links {
    first_delta: usize,
    next_sibling: usize,
}

impl Forest {
    /// Adds an object and those of its bases that are new, and gives its node.
    fn add(&mut self, packs: &Packs, start: Position) -> usize {
        let (first_new, mut next) = (self.links.len(), Some(start));
        let mut base = loop {
            let Some(position) = next else { break ROOT };
            match *self.nodes.entry(position).or_insert(self.links.len()) {
                known if known < first_new => break known,
                // In a damaged pack, deltas may rest on each other.
                repeated if repeated < self.links.len() => break ROOT,
                _ => self.links.push(Links::default()),
            }
            next = packs.base_of(position);
        };
        for node in (first_new..self.links.len()).rev() {
            self.links[node].next_sibling = std::mem::replace(&mut self.links[base].first_delta, node);
            base = node;
        }
        base
    }
}

/// One thread's state for reading packs.
pub struct PackReader {
    small: Cache<Position, (Kind, Bytes)>,
    large: Cache<Position, (Kind, Bytes)>,
    inflate: gix::zlib::Inflate,
}

impl PackReader {
    pub fn new() -> Self {
        Self::with_cache(SMALL_CACHE_BYTES)
    }

    /// For objects that are read in their [`Packs::turns`].
    pub fn in_order() -> Self {
        Self::with_cache(IN_ORDER_CACHE_BYTES)
    }

    fn with_cache(bytes: usize) -> Self {
        Self {
            small: Cache::new(bytes),
            large: Cache::new(LARGE_CACHE_BYTES).of_at_most(LARGE_OBJECTS_KEPT),
            inflate: gix::zlib::Inflate::default(),
        }
    }

    /// An object of at most `limit` bytes.
    pub fn read(&mut self, packs: &Packs, id: Oid, limit: usize) -> Option<(Kind, Bytes)> {
        let (place, mut offset) = packs.position(id)?;
        let pack = packs.0.get(place)?;
        let (mut deltas, mut allowed) = (Vec::<(u64, Vec<u8>)>::new(), limit);
        let (kind, base) = loop {
            if let Some(known) = self.small.get(&(place, offset)).or_else(|| self.large.get(&(place, offset))) {
                break known;
            }
            let entry = pack.pack.entry(offset).ok()?;
            let data = self.inflate(pack, &entry, allowed)?;
            let below = match entry.header {
                Header::OfsDelta { .. } | Header::RefDelta { .. } => base_offset(pack, &entry)?,
                whole => {
                    let found = (whole.as_kind()?, Arc::new(data));
                    // A commit is read twice at most, and would only push out what deltas rest on.
                    if found.0 != Kind::Commit || !deltas.is_empty() {
                        self.remember(place, offset, &found);
                    }
                    break found;
                }
            };
            if deltas.is_empty() {
                delta::result_size(&data).filter(|size| *size <= limit)?;
                allowed = TREE_BYTES;
            }
            allowed = allowed.checked_sub(data.len()).filter(|_| deltas.len() < LONGEST_CHAIN)?;
            deltas.push((std::mem::replace(&mut offset, below), data));
        };
        if deltas.is_empty() {
            return (base.len() <= limit).then_some((kind, base));
        }
        let mut patched = Patched::new(base);
        while let Some((offset, delta)) = deltas.pop() {
            patched.apply(delta, TREE_BYTES)?;
            if deltas.is_empty() || patched.len() <= SMALL_LINK_BYTES {
                self.remember(place, offset, &(kind, patched.bytes()));
            }
        }
        Some((kind, patched.bytes()))
    }

    fn inflate(&mut self, pack: &Bundle, entry: &Entry, limit: usize) -> Option<Vec<u8>> {
        let size = usize::try_from(entry.decompressed_size).ok().filter(|size| *size <= limit)?;
        let input = pack.pack.entry_slice(entry.data_offset..pack.pack.data_len() as u64)?;
        let mut data = vec![0; size + INFLATE_SLACK];
        self.inflate.reset();
        let (status, _, written) = self.inflate.once(input, &mut data).ok()?;
        data.truncate(size);
        (status == gix::zlib::Status::StreamEnd && written == size).then_some(data)
    }

    fn remember(&mut self, place: usize, offset: u64, object: &(Kind, Bytes)) {
        let cache = if object.1.len() <= SMALL_LINK_BYTES { &mut self.small } else { &mut self.large };
        cache.insert((place, offset), object.clone(), object.1.capacity());
    }
}

fn offset_in(pack: &Bundle, id: Oid) -> Option<u64> {
    pack.index.lookup(id).map(|at| pack.index.pack_offset_at_index(at))
}

fn base_offset(pack: &Bundle, entry: &Entry) -> Option<u64> {
    match entry.header {
        Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance),
        Header::RefDelta { base_id } => offset_in(pack, base_id),
        _ => None,
    }
}
