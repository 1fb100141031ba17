//! Reading a packed object, and remembering the links of its delta chain for the next one.

use std::sync::Arc;

use gix::objs::Kind;
use gix::odb::pack::data::{self, Entry, entry::Header};

use super::delta::{self, Bytes, Patched};
use super::{PackPosition, Packs};
use crate::base::cache::Cache;
use crate::base::limits::TREE_BYTES;
use crate::git::Oid;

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

/// One thread's state for reading packs.
pub struct PackReader {
    small: Cache<PackPosition, (Kind, Bytes)>,
    large: Cache<PackPosition, (Kind, Bytes)>,
    inflate: gix::zlib::Inflate,
    /// The pack that had the last object, which is likely to have the next.
    recent: usize,
}

impl PackReader {
    pub fn new() -> Self {
        Self::with_cache(SMALL_CACHE_BYTES)
    }

    /// For objects that are read in their [`super::turns`].
    pub fn in_order() -> Self {
        Self::with_cache(IN_ORDER_CACHE_BYTES)
    }

    fn with_cache(bytes: usize) -> Self {
        Self {
            small: Cache::new(bytes),
            large: Cache::new(LARGE_CACHE_BYTES).of_at_most(LARGE_OBJECTS_KEPT),
            inflate: gix::zlib::Inflate::default(),
            recent: 0,
        }
    }

    /// An object of at most `limit` bytes.
    pub fn read(&mut self, packs: &Packs, id: Oid, limit: usize) -> Option<(Kind, Bytes)> {
        let (place, mut offset) = packs.position(id, &mut self.recent)?;
        let pack = packs.data(place)?;
        let (mut deltas, mut allowed) = (Vec::<(u64, Vec<u8>)>::new(), limit);
        let (kind, base) = loop {
            if let Some(known) = self.small.get(&(place, offset)).or_else(|| self.large.get(&(place, offset))) {
                break known;
            }
            let entry = pack.entry(offset).ok()?;
            let data = self.inflate(pack, &entry, allowed)?;
            let below = match entry.header {
                Header::OfsDelta { .. } | Header::RefDelta { .. } => packs.base_offset(place, &entry)?,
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

    fn inflate(&mut self, pack: &data::File, entry: &Entry, limit: usize) -> Option<Vec<u8>> {
        let size = usize::try_from(entry.decompressed_size).ok().filter(|size| *size <= limit)?;
        let input = pack.entry_slice(entry.data_offset..pack.data_len() as u64)?;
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
