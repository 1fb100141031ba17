//! Git, read in process. The only place that names gix.
//!
//! The index and the work tree are turned into trees in memory, so everything above judges commits and trees alone.

mod cache_file;
mod checkout;
mod child;
mod commit;
mod diff;
mod editor;
mod graph;
mod lfs;
mod local_changes;
mod logs;
mod objects;
mod packs;
mod path;
mod program;
mod promisor;
mod push;
mod refs;
mod replay;
mod repo;
mod reviewing;
mod scratch_index;
mod signature;
mod staged;
mod transport;
mod tree;
mod trouble;
mod work_trees;
mod write;

pub use cache_file::CacheFile;
pub use checkout::{Clearing, GitIndex, Shelf, Stash};
pub use child::{cannot_write, deadline_after};
pub use commit::{Commit, Person, Tip};
pub use diff::Change;
pub use gix::ObjectId as Oid;
pub use graph::{Ancestor, Ancestors, Graph};
pub use local_changes::{LocalChange, LocalKind};
pub use objects::Objects;
use packs::delta;
#[cfg(any(test, fuzzing))]
pub use packs::read_raw as read_raw_pack;
pub use path::{PathContent, WorkPath};
pub use push::{BranchUpdate, Delivery, Outlook, Push, Pushed, Setback};
pub use replay::Replayer;
pub use repo::{Repo, USUAL_REMOTE};
pub use reviewing::{Comparison, FileStat, Merged, Paths, Unsaved};
pub use signature::{PublicKey, Signature};
pub use transport::{Fetched, tracking_ref};
pub use tree::{Entry, EntryKind};
pub use trouble::{pause_after, persist};
pub use write::NewCommit;

pub type OidMap<V> = gix::hashtable::HashMap<Oid, V>;
pub type OidSet = gix::hashtable::HashSet<Oid>;

/// An abbreviated id, long enough to paste into a command.
pub fn short(id: Oid) -> String {
    id.to_hex_with_len(10).to_string()
}

/// A full hexadecimal id.
pub fn parse_id(hex: &str) -> Option<Oid> {
    Oid::from_hex(hex.as_bytes()).ok()
}

/// An id in a cache file, for `#[serde(with)]`.
pub mod id_bytes {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Oid;

    pub fn serialize<S: Serializer>(id: &Oid, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(id.as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Oid, D::Error> {
        Oid::try_from(<&[u8]>::deserialize(source)?).map_err(|_| D::Error::custom("an object id"))
    }
}

/// A short text that stands for these bytes.
pub fn digest(bytes: &[u8]) -> String {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha256, gix::objs::Kind::Blob, bytes);
    id.map(|id| id.to_hex_with_len(32).to_string()).unwrap_or_default()
}

/// Whether git would take `name` for a branch.
pub fn is_branch_name(name: &str) -> bool {
    name != "HEAD" && !name.starts_with('-') && gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}

/// Matches as git matches branch names: `*` crosses slashes.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    gix::glob::wildmatch(pattern.into(), name.into(), gix::glob::wildmatch::Mode::empty())
}

/// Matches as git matches paths: only `**` crosses slashes.
pub fn path_matches(pattern: &str, path: &str) -> bool {
    gix::glob::wildmatch(pattern.into(), path.into(), gix::glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL)
}

/// `folder/name`, where either may be empty.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { [folder, name].concat() } else { [folder, "/", name].concat() }
}

/// `path` from `folder`, if it is that folder or lies in it.
pub fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// A name as text. Bytes that are not UTF-8 are escaped, so that different names stay different.
pub fn name_to_text(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Reads bytes as each of the things that this module parses by itself.
#[cfg(any(test, fuzzing))]
pub fn parse_raw(first: &[u8], second: &[u8]) {
    let bytes = |data: &[u8]| delta::Bytes::new(data.to_vec());
    Commit::parse(Oid::null(gix::hash::Kind::Sha1), first);
    let mut patched = delta::Patched::new(bytes(first));
    if patched.apply(second.to_vec(), 1 << 20).is_some() {
        assert_eq!(Some(patched.bytes().len()), delta::result_size(second));
    }
    if let Ok(similar) = tree::Tree::parse(bytes(first), 20, None) {
        let listing = |tree: tree::Tree| {
            tree.differing(&similar);
            tree.iter().map(|named| (named.name.to_vec(), named.entry())).collect::<Vec<_>>()
        };
        let [with, without] =
            [Some(&similar), None].map(|similar| tree::Tree::parse(bytes(second), 20, similar).map(listing));
        assert_eq!(with, without);
    }
}
