//! Git, read in process. The only place that names gix.
//!
//! The index and the work tree are turned into trees in memory, so everything above judges commits and trees alone.

mod cache;
mod commit;
mod delta;
mod diff;
mod graph;
mod objects;
mod packs;
mod program;
mod refs;
mod repo;
mod staged;
mod tree;

pub use cache::Cache;
pub use commit::{Commit, Person};
pub use diff::Change;
pub use gix::ObjectId as Oid;
pub use graph::Graph;
pub use objects::Objects;
pub use repo::Repo;
pub use tree::{Entry, EntryKind};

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

/// A name as text. Bytes that are not UTF-8 are escaped, so that different names stay different.
pub fn name_to_text(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
