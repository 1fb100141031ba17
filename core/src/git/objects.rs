//! Objects from every store git would use, the quarantine of a push included, and from memory.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use gix::error::{Class, ResourceExhaustionKind};
use gix::objs::{Exists, Find, FindHeader, Kind};
use gix::odb;

use super::delta::Bytes;
use super::packs::{self, PackReader, Packs};
use super::promisor::Promisor;
use super::tree::Tree;
use super::{Commit, Entry, EntryKind, Oid, OidMap, name_to_text};
use crate::base::cache::Cache;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{COMMIT_BYTES, FILE_BYTES, TREE_BYTES, mebibytes};

const TREE_CACHE_BYTES: usize = 16 << 20;
const TREES_KEPT: usize = 128;
/// A branch's tip is read many times, and is usually a file of its own.
const LOOSE_CACHE_BYTES: usize = 256 << 10;
/// A small object may be stored as a delta against a large one.
const DELTA_BASE_BYTES: usize = 256 << 20;
/// gix cannot see more packs than it made room for, and each fetch into a partial clone adds one.
const PACKS_OF_A_PARTIAL_CLONE: usize = 4096;

/// What the readers of all threads share.
pub(super) struct Stores {
    /// The quarantine first, if there is one.
    pub folders: Vec<PathBuf>,
    pub quarantined: bool,
    pub hash: gix::hash::Kind,
    pub shallow: bool,
    pub promisor: Option<Promisor>,
    /// The folder of the cache files, unless they are turned off.
    pub cache: Option<PathBuf>,
    pub in_memory: RwLock<OidMap<(Kind, Bytes)>>,
}

/// One thread's reader. A clone shares the stores and has caches of its own.
pub struct Objects {
    stores: Arc<Stores>,
    packs: Arc<Packs>,
    pack_reader: RefCell<PackReader>,
    /// gix's own stores, opened when the packs' fast path first declines. These refuse to allocate more than a file's
    /// limit, which spares a look at each object's size.
    small: OnceCell<Result<Vec<odb::Handle>>>,
    large: OnceCell<Result<Vec<odb::Handle>>>,
    trees: RefCell<Cache<Oid, Arc<Tree>>>,
    recent_loose: RefCell<Cache<Oid, (Kind, Bytes)>>,
}

impl Clone for Objects {
    fn clone(&self) -> Self {
        Self::over(Arc::clone(&self.stores), Arc::clone(&self.packs), PackReader::new())
    }
}

impl Objects {
    pub(super) fn open(stores: Stores, here: &Path) -> Self {
        let packs = Packs::open(&stores.folders, stores.hash, here);
        Self::over(Arc::new(stores), Arc::new(packs), PackReader::new())
    }

    fn over(stores: Arc<Stores>, packs: Arc<Packs>, reader: PackReader) -> Self {
        let trees = RefCell::new(Cache::new(TREE_CACHE_BYTES).of_at_most(TREES_KEPT));
        Self {
            stores,
            packs,
            pack_reader: RefCell::new(reader),
            small: OnceCell::new(),
            large: OnceCell::new(),
            trees,
            recent_loose: RefCell::new(Cache::new(LOOSE_CACHE_BYTES)),
        }
    }

    /// Sorts things into the order in which their objects read fastest, by a reader from [`Self::in_order`].
    pub fn sorted_for_reading<T: Copy>(&self, things: &[T], id: impl Fn(&T) -> Oid) -> Vec<T> {
        let mut order: Vec<(usize, usize)> =
            packs::turns(&self.packs, things.iter().map(id)).into_iter().zip(0..).collect();
        order.sort_unstable();
        order.into_iter().map(|(_, at)| things[at]).collect()
    }

    /// Another reader, which keeps only what the next objects in that order need.
    pub fn in_order(&self) -> Self {
        Self::over(Arc::clone(&self.stores), Arc::clone(&self.packs), PackReader::in_order())
    }

    pub fn empty_tree(&self) -> Oid {
        Oid::empty_tree(self.stores.hash)
    }

    pub fn contains(&self, id: Oid) -> bool {
        self.in_memory(id).is_some()
            || self.packs.contains(id)
            || self.packs.is_loose(id)
            || self.able(self.small().unwrap_or_default(), id).any(|store| store.exists(&id))
    }

    /// Whether the object came with the push being received, so that no ref can hold it yet.
    pub fn is_only_quarantined(&self, id: Oid) -> bool {
        self.stores.quarantined && self.small().is_ok_and(|all| !all.iter().skip(1).any(|store| store.exists(&id)))
    }

    pub fn is_shallow(&self) -> bool {
        self.stores.shallow
    }

    pub(super) fn cache_folder(&self) -> Option<&Path> {
        self.stores.cache.as_deref()
    }

    pub fn is_partial(&self) -> bool {
        self.stores.promisor.is_some()
    }

    /// Gets those of these objects that a partial clone left out. Reading would get them too, but one by one.
    pub fn prefetch(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let Some(promisor) = &self.stores.promisor else { return Ok(()) };
        let mut missing: Vec<Oid> = ids.into_iter().collect();
        missing.sort_unstable();
        missing.dedup();
        missing.retain(|id| !self.contains(*id));
        if missing.is_empty() { Ok(()) } else { promisor.fetch(&missing) }
    }

    /// Looks at a file's bytes without copying them, or gives its size if it is too large.
    pub fn scan_blob<T>(&self, id: Oid, look: impl FnOnce(&[u8]) -> T) -> Result<Result<T, u64>> {
        Ok(self.read(id, Kind::Blob, FILE_BYTES)?.map(|bytes| look(&bytes)))
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        self.with_commit(id, |data| Commit::parse(id, data))
    }

    pub(super) fn with_commit<T>(&self, id: Oid, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        let data = self.read(id, Kind::Commit, COMMIT_BYTES)?.map_err(|_| too_large("commit", id, COMMIT_BYTES))?;
        parse(&data).ok_or_else(|| damaged(id, "is a malformed commit"))
    }

    /// The commit that `id` is, or that the tag `id` leads to.
    pub fn peel_to_commit(&self, mut id: Oid) -> Result<Option<Oid>> {
        loop {
            match self.header(id)?.0 {
                Kind::Commit => return Ok(Some(id)),
                Kind::Tag => {
                    let target = |data: &[u8]| gix::objs::TagRefIter::from_bytes(data, id.kind()).target_id().ok();
                    let target = self.read(id, Kind::Tag, COMMIT_BYTES)?.ok().and_then(|data| target(&data));
                    id = target.ok_or_else(|| damaged(id, "is a malformed tag"))?;
                }
                Kind::Tree | Kind::Blob => return Ok(None),
            }
        }
    }

    /// The one commit whose id starts with `hex`.
    pub fn commit_by_prefix(&self, hex: &str) -> Option<Oid> {
        let fits = hex.len() <= self.stores.hash.len_in_hex();
        let prefix = gix::hash::Prefix::from_hex(hex).ok().filter(|_| fits)?;
        let mut candidates = std::collections::HashSet::new();
        for store in self.small().ok()? {
            store.lookup_prefix(prefix, Some(&mut candidates)).ok()?;
        }
        let mut commits = candidates.into_iter().filter(|id| matches!(self.header(*id), Ok((Kind::Commit, _))));
        commits.next().filter(|_| commits.next().is_none())
    }

    /// The folder at `path` under `tree`.
    pub fn folder(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        let mut at = tree;
        for name in path.split('/').filter(|name| !name.is_empty()) {
            match self.tree(at, None)?.find(name.as_bytes(), true) {
                Some(entry) => at = entry.id,
                None => return Ok(None),
            }
        }
        Ok(Some(at))
    }

    /// What stands at `path` under `tree`, unless it is a folder.
    pub fn file(&self, tree: Oid, path: &str) -> Result<Option<Entry>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let Some(folder) = self.folder(tree, folder)? else { return Ok(None) };
        Ok(self.tree(folder, None)?.find(name.as_bytes(), false))
    }

    /// Visits the entries directly in a folder until `visit` returns true, and tells whether it did.
    pub fn any_entry(&self, folder: Oid, mut visit: impl FnMut(&str, EntryKind) -> bool) -> Result<bool> {
        Ok(self.tree(folder, None)?.iter().any(|named| match str::from_utf8(named.name) {
            Ok(name) => visit(name, named.kind),
            Err(_) => visit(&name_to_text(named.name), named.kind),
        }))
    }

    pub(super) fn tree(&self, id: Oid, similar: Option<&Tree>) -> Result<Arc<Tree>> {
        if id == self.empty_tree() {
            return Ok(Arc::default());
        }
        if let Some(tree) = self.cached_tree(id) {
            return Ok(tree);
        }
        let data = self.read(id, Kind::Tree, TREE_BYTES)?;
        let data = data.map_err(|_| too_large("the folder listing", id, TREE_BYTES))?;
        let parsed = Tree::parse(data, self.stores.hash.len_in_bytes(), similar);
        let tree = Arc::new(parsed.map_err(|fault| damaged(id, &format!("is a tree that {fault}")))?);
        self.trees.borrow_mut().insert(id, Arc::clone(&tree), tree.bytes_held());
        Ok(tree)
    }

    pub(super) fn cached_tree(&self, id: Oid) -> Option<Arc<Tree>> {
        self.trees.borrow_mut().get(&id)
    }

    /// Makes an object readable for the rest of the run without writing it anywhere.
    pub(super) fn add_in_memory(&self, kind: Kind, data: Vec<u8>) -> Result<Oid> {
        let id = self.id_of(kind, &data)?;
        self.keep_in_memory(id, kind, data);
        Ok(id)
    }

    pub(super) fn id_of(&self, kind: Kind, data: &[u8]) -> Result<Oid> {
        gix::objs::compute_hash(self.stores.hash, kind, data).map_err(|error| Error::io("hash an object", error))
    }

    pub(super) fn is_in_memory(&self, id: Oid) -> bool {
        self.in_memory(id).is_some()
    }

    pub(super) fn keep_in_memory(&self, id: Oid, kind: Kind, data: Vec<u8>) {
        self.stores.in_memory.write().unwrap_or_else(PoisonError::into_inner).insert(id, (kind, Arc::new(data)));
    }

    /// gix panics when it is asked for an id of another hash than the repository's.
    fn able<'a>(&self, stores: &'a [odb::Handle], id: Oid) -> std::slice::Iter<'a, odb::Handle> {
        if id.kind() == self.stores.hash { stores.iter() } else { [].iter() }
    }

    fn in_memory(&self, id: Oid) -> Option<(Kind, Bytes)> {
        self.stores.in_memory.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
    }

    fn quickly(&self, id: Oid, limit: usize) -> Option<(Kind, Bytes)> {
        let packed = || self.pack_reader.borrow_mut().read(&self.packs, id, limit);
        self.in_memory(id).or_else(packed).or_else(|| self.loose(id, limit))
    }

    /// Asking gix's whole store would have it list every pack first.
    fn loose(&self, id: Oid, limit: usize) -> Option<(Kind, Bytes)> {
        if let Some(known) = self.recent_loose.borrow_mut().get(&id) {
            return Some(known);
        }
        let mut bytes = Vec::new();
        let kind = self.packs.folders.iter().filter(|_| id.kind() == self.stores.hash).find_map(|folder| {
            let options = odb::loose::Options { alloc_limit_bytes: Some(limit), ..Default::default() };
            Some(odb::loose::Store::at_opts(folder, self.stores.hash, options).try_find(&id, &mut bytes).ok()??.kind)
        })?;
        let object = (kind, Arc::new(bytes));
        self.recent_loose.borrow_mut().insert(id, object.clone(), object.1.capacity());
        Some(object)
    }

    /// The inner error is the size of an object over `limit`.
    fn read(&self, id: Oid, kind: Kind, limit: usize) -> Result<Result<Bytes, u64>> {
        let (found, data) = match self.quickly(id, limit).map_or_else(|| self.fetch(self.small()?, id), Ok) {
            Ok(found) => found,
            Err(_) => {
                self.prefetch(matches!(kind, Kind::Blob | Kind::Tree).then_some(id))?;
                match self.header(id)?.1 {
                    size if size > limit as u64 => return Ok(Err(size)),
                    _ => self.fetch(self.large()?, id)?,
                }
            }
        };
        match data.len() {
            _ if found != kind => Err(damaged(id, &format!("is a {found} where a {kind} belongs"))),
            size if size > limit => Ok(Err(size as u64)),
            _ => Ok(Ok(data)),
        }
    }

    fn fetch(&self, stores: &[odb::Handle], id: Oid) -> Result<(Kind, Bytes)> {
        let mut buffer = Vec::new();
        for store in self.able(stores, id).rev() {
            if let Some(object) = store.try_find(&id, &mut buffer).map_err(|error| corrupt(id, &error))? {
                return Ok((object.kind, Arc::new(object.data.to_vec())));
            }
        }
        Err(self.missing(id))
    }

    fn header(&self, id: Oid) -> Result<(Kind, u64)> {
        if let Some((kind, data)) = self.quickly(id, FILE_BYTES) {
            return Ok((kind, data.len() as u64));
        }
        for store in self.able(self.small()?, id) {
            if let Some(header) = store.try_header(&id).map_err(|error| corrupt(id, &error))? {
                return Ok((header.kind, header.size));
            }
        }
        Err(self.missing(id))
    }

    fn small(&self) -> Result<&[odb::Handle]> {
        self.small.get_or_init(|| open_handles(&self.stores, FILE_BYTES)).as_deref().map_err(Clone::clone)
    }

    fn large(&self) -> Result<&[odb::Handle]> {
        self.large.get_or_init(|| open_handles(&self.stores, DELTA_BASE_BYTES)).as_deref().map_err(Clone::clone)
    }

    fn missing(&self, id: Oid) -> Error {
        let error = |whose: &str| Error::new(ErrorKind::Object, format!("object {id} is not in this {whose}"));
        if self.stores.shallow {
            error("shallow clone").hint(super::graph::UNSHALLOW)
        } else {
            error("repository").hint("get it, or find what is damaged:\n    git fetch --all\n    git fsck")
        }
    }
}

fn open_handles(stores: &Stores, alloc_limit: usize) -> Result<Vec<odb::Handle>> {
    let open = |folder: &PathBuf| {
        let mut options = odb::store::init::Options { alloc_limit_bytes: Some(alloc_limit), ..Default::default() };
        if stores.promisor.is_some() {
            let minimum = PACKS_OF_A_PARTIAL_CLONE;
            options.slots = odb::store::init::Slots::AsNeededByDiskState { multiplier: 2.0, minimum };
        }
        // No replacements: refs/replace would let a pusher show the guard another history than the real one.
        odb::at_opts(folder, stores.hash, None, options)
            .map_err(|error| Error::io(format_args!("open the objects in {}", folder.display()), error))
    };
    stores.folders.iter().map(open).collect()
}

fn too_large(what: &str, id: Oid, limit: usize) -> Error {
    Error::new(ErrorKind::Limit, format!("{what} {id} is over {}", mebibytes(limit)))
}

fn corrupt(id: Oid, source: &gix::Error) -> Error {
    if source.classify().has(Class::ResourceExhaustion(ResourceExhaustionKind::AllocationFailure)) {
        return Error::io(format_args!("read object {id}"), "there is not enough memory")
            .hint("free some, or raise this process's limit (`ulimit -v`); packs are mapped whole.");
    }
    damaged(id, &format!("is corrupt: {source}"))
}

fn damaged(id: Oid, how: &str) -> Error {
    Error::new(ErrorKind::Object, format!("object {id} {how}")).hint("find what is damaged:\n    git fsck")
}
