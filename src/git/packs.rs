//! A fast way to packed objects. Whatever is unusual (loose, huge, damaged) it declines, and gix's own store takes over.
//!
//! gix remembers only the end of each delta chain that it resolves. A board's files are deltas of one another, so
//! reading them all inflated the same links again and again; this remembers the links too.

use std::path::PathBuf;
use std::sync::Arc;

use gix::objs::Kind;
use gix::odb::pack::Bundle;
use gix::odb::pack::data::{Entry, entry::Header};

use super::delta::{self, Bytes, Patched};
use super::{Cache, Oid};
use crate::limits::TREE_BYTES;

const CACHE_BYTES: usize = 24 << 20;
/// Links up to this size are worth a copy of their own in the cache.
const SMALL_LINK_BYTES: usize = 8 << 10;
/// Git writes no longer chain.
const LONGEST_CHAIN: usize = 4095;

pub struct Packs(Vec<Bundle>);

impl Packs {
    /// The packs in these object folders and in their alternates, largest first.
    pub fn open(folders: &[PathBuf], hash: gix::hash::Kind) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let alternates =
            folders.iter().flat_map(|folder| gix::odb::alternate::resolve(folder.clone(), &here).unwrap_or_default());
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

    pub fn contains(&self, id: Oid) -> bool {
        self.0.iter().any(|pack| pack.index.lookup(id).is_some())
    }
}

/// One thread's state for reading packs.
pub struct PackReader {
    /// By pack and offset.
    cache: Cache<(usize, u64), (Kind, Bytes)>,
    inflate: gix::zlib::Inflate,
}

impl PackReader {
    pub fn new() -> Self {
        Self { cache: Cache::new(CACHE_BYTES), inflate: gix::zlib::Inflate::default() }
    }

    /// An object of at most `limit` bytes.
    pub fn read(&mut self, packs: &Packs, id: Oid, limit: usize) -> Option<(Kind, Bytes)> {
        let (place, pack, mut offset) =
            packs.0.iter().enumerate().find_map(|(place, pack)| Some((place, pack, offset_in(pack, id)?)))?;
        let (mut deltas, mut allowed) = (Vec::<(u64, Vec<u8>)>::new(), limit);
        let (kind, base) = loop {
            if let Some(known) = self.cache.get(&(place, offset)) {
                break known;
            }
            let entry = pack.pack.entry(offset).ok()?;
            let data = self.inflate(pack, &entry, allowed)?;
            let below = match entry.header {
                Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance)?,
                Header::RefDelta { base_id } => offset_in(pack, base_id)?,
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
        let mut data = vec![0; usize::try_from(entry.decompressed_size).ok().filter(|size| *size <= limit)?];
        pack.pack.decompress_entry(entry, &mut self.inflate, &mut data).ok()?;
        Some(data)
    }

    fn remember(&mut self, place: usize, offset: u64, object: &(Kind, Bytes)) {
        self.cache.insert((place, offset), object.clone(), object.1.len());
    }
}

fn offset_in(pack: &Bundle, id: Oid) -> Option<u64> {
    pack.index.lookup(id).map(|at| pack.index.pack_offset_at_index(at))
}
