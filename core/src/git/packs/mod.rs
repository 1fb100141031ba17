//! A fast way to packed objects. It declines whatever is unusual (huge, damaged), and gix's own store takes over.
//!
//! gix remembers only the end of each delta chain that it resolves. A board's files are deltas of one another, so
//! reading them all inflates the same links again and again; this reader remembers the links too. It also opens a pack
//! only when it needs it, since a busy server may have thousands. `docs/performance.md` has the measured gain.

pub mod delta;
mod order;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::odb::pack::data::entry::Header;
use gix::odb::pack::{data, index, multi_index};

pub use self::order::turns;
pub use self::reader::PackReader;
use super::Oid;

/// Among more packs than this, looking for a loose file first is cheaper than opening the rest.
const FEW_PACKS: usize = 8;

/// A pack, and an offset in it.
type PackPosition = (usize, u64);

pub struct Packs {
    hash: gix::hash::Kind,
    /// The object folders and their alternates.
    pub folders: Vec<PathBuf>,
    packs: Vec<Pack>,
    /// Each multi-pack index, with the place in `packs` of each pack that it names.
    multi: Vec<(multi_index::File, Vec<Option<usize>>)>,
    /// The places of the packs that no multi-pack index covers, in the order to search them.
    uncovered: Vec<usize>,
}

struct Pack {
    index_path: PathBuf,
    index: OnceLock<Option<index::File>>,
    data: OnceLock<Option<data::File>>,
}

impl Packs {
    pub fn open(folders: &[PathBuf], hash: gix::hash::Kind, here: &Path) -> Self {
        let alternates = |folder: &PathBuf| gix::odb::alternate::resolve(folder.clone(), here).unwrap_or_default();
        let folders: Vec<PathBuf> = folders.iter().cloned().chain(folders.iter().flat_map(alternates)).collect();
        let mut packs = Self { hash, folders: Vec::new(), packs: Vec::new(), multi: Vec::new(), uncovered: Vec::new() };
        folders.iter().for_each(|folder| packs.list(&folder.join("pack")));
        packs.sort_uncovered();
        Self { folders, ..packs }
    }

    fn list(&mut self, folder: &Path) {
        let (mut places, mut multi) = (HashMap::new(), None);
        for name in folder.read_dir().into_iter().flatten().flatten().map(|file| file.file_name()) {
            if name.as_encoded_bytes().ends_with(b".idx") {
                self.packs.push(Pack { index_path: folder.join(&name), index: OnceLock::new(), data: OnceLock::new() });
                places.insert(name, self.packs.len() - 1);
            } else if name == "multi-pack-index" {
                multi = multi_index::File::at(folder.join(name), None).ok();
            }
        }
        if let Some(multi) = multi.filter(|multi| multi.object_hash() == self.hash) {
            let named = multi.index_names().iter().map(|name| places.remove(name.as_os_str())).collect();
            self.multi.push((multi, named));
        }
        self.uncovered.extend(places.into_values());
    }

    /// The largest pack has most of the history, and the newest ones have what a push is about.
    fn sort_uncovered(&mut self) {
        if self.uncovered.len() > 1 {
            let about = |place: &usize| {
                let file = self.packs[*place].index_path.metadata().ok();
                (file.as_ref().and_then(|file| file.modified().ok()), file.map(|file| file.len()), *place)
            };
            let mut packs: Vec<_> = self.uncovered.iter().map(about).collect();
            let largest = packs.iter().map(|(_, size, place)| (*size, *place)).max();
            packs.sort_by_key(|(time, size, place)| std::cmp::Reverse((Some((*size, *place)) == largest, *time)));
            self.uncovered = packs.into_iter().map(|(.., place)| place).collect();
        }
    }

    pub fn contains(&self, id: Oid) -> bool {
        self.position(id, &mut 0).is_some()
    }

    /// `recent` is the place in `uncovered` to try first, and becomes the one that has the object.
    fn position(&self, id: Oid, recent: &mut usize) -> Option<PackPosition> {
        if id.kind() != self.hash {
            return None;
        }
        for (multi, places) in &self.multi {
            let listed = multi.lookup(id).and_then(|at| multi.pack_id_and_pack_offset_at_index(at).ok());
            if let Some(found) = listed.and_then(|(pack, offset)| Some(((*places.get(pack as usize)?)?, offset))) {
                return Some(found);
            }
        }
        for (tried, at) in [*recent].into_iter().chain(0..self.uncovered.len()).enumerate() {
            if tried == FEW_PACKS && self.is_loose(id) {
                return None;
            }
            let place = *self.uncovered.get(at)?;
            if let Some(offset) = self.offset_in(place, id) {
                *recent = at;
                return Some((place, offset));
            }
        }
        None
    }

    pub fn is_loose(&self, id: Oid) -> bool {
        id.kind() == self.hash
            && self.folders.iter().any(|folder| gix::odb::loose::Store::at(folder, self.hash).contains(&id))
    }

    fn offset_in(&self, place: usize, id: Oid) -> Option<u64> {
        let pack = self.packs.get(place)?;
        let index = pack.index.get_or_init(|| index::File::at(&pack.index_path, self.hash).ok()).as_ref()?;
        look_up(index, id).map(|at| index.pack_offset_at_index(at))
    }

    fn data(&self, place: usize) -> Option<&data::File> {
        let pack = self.packs.get(place)?;
        pack.data.get_or_init(|| data::File::at(pack.index_path.with_extension("pack"), self.hash).ok()).as_ref()
    }

    fn base_of(&self, (place, offset): PackPosition) -> Option<PackPosition> {
        Some((place, self.base_offset(place, &self.data(place)?.entry(offset).ok()?)?))
    }

    fn base_offset(&self, place: usize, entry: &data::Entry) -> Option<u64> {
        match entry.header {
            Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance),
            Header::RefDelta { base_id } => self.offset_in(place, base_id),
            _ => None,
        }
    }
}

/// Ids are spread evenly, so a few guesses from an id's value find it sooner than halving the index does.
fn look_up(index: &index::File, id: Oid) -> Option<u32> {
    let value = |id: &gix::oid| id.as_bytes().first_chunk().map_or(0, |start| i128::from(u64::from_be_bytes(*start)));
    let (count, wanted) = (i128::from(index.num_objects()), value(&id));
    let mut guess = (wanted * count) >> 64;
    for _ in 0..8 {
        let Some(at) = u32::try_from(guess).ok().filter(|at| *at < index.num_objects()) else { break };
        let there = index.oid_at_index(at);
        let distance = wanted - value(there);
        if distance == 0 && there == id {
            return Some(at);
        }
        guess += distance.signum() * ((distance.abs() * count) >> 64).max(1);
    }
    index.lookup(id)
}

/// Reads every object that `index` lists from `pack`. Neither need be valid.
#[cfg(any(test, fuzzing))]
pub fn read_raw(index: &[u8], pack: &[u8]) -> std::io::Result<Vec<(Oid, Option<delta::Bytes>)>> {
    let (folder, hash) = (tempfile::tempdir()?, gix::hash::Kind::Sha1);
    std::fs::create_dir(folder.path().join("pack"))?;
    std::fs::write(folder.path().join("pack/a.idx"), index)?;
    std::fs::write(folder.path().join("pack/a.pack"), pack)?;
    let listed = index::File::at(folder.path().join("pack/a.idx"), hash).map_err(std::io::Error::other)?;
    let ids: Vec<Oid> = listed.iter().map(|entry| entry.oid).collect();
    let (packs, mut reader) = (Packs::open(&[folder.path().to_owned()], hash, folder.path()), PackReader::new());
    assert_eq!(turns(&packs, ids.iter().copied()).len(), ids.len());
    Ok(ids.into_iter().map(|id| (id, reader.read(&packs, id, 1 << 20).map(|(_, bytes)| bytes))).collect())
}
