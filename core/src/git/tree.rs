//! A tree as raw bytes plus the offset of each entry.
//!
//! Successive versions of a folder of 10,000 stories differ in a few bytes, so a tree is indexed by copying the offsets
//! of a similar one and parsing only the part that differs.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::Oid;
use super::delta::Bytes;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EntryKind {
    /// Executable or not.
    File,
    Folder,
    Symlink,
    Submodule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub kind: EntryKind,
    /// Only a file can be. It is the one permission that git keeps.
    pub is_executable: bool,
    #[serde(with = "super::id_bytes")]
    pub id: Oid,
}

impl Entry {
    /// The mode that git writes for it.
    pub fn mode(&self) -> u32 {
        match self.kind {
            EntryKind::File if self.is_executable => 0o100_755,
            EntryKind::File => 0o100_644,
            EntryKind::Folder => 0o040_000,
            EntryKind::Symlink => 0o120_000,
            EntryKind::Submodule => 0o160_000,
        }
    }

    /// The same entry, for comparing what files say and not how they may be run.
    pub fn without_permissions(self) -> Self {
        Self { is_executable: false, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct NamedEntry<'a> {
    pub name: &'a [u8],
    pub kind: EntryKind,
    is_executable: bool,
    id: &'a gix::oid,
}

impl NamedEntry<'_> {
    pub fn entry(&self) -> Entry {
        Entry { kind: self.kind, is_executable: self.is_executable, id: self.id.to_owned() }
    }

    /// Git's order, in which a folder sorts as if its name ended in a slash.
    pub fn order(&self, other: &Self) -> Ordering {
        self.order_to(other.name, other.kind == EntryKind::Folder)
    }

    pub fn order_to(&self, name: &[u8], is_folder: bool) -> Ordering {
        let shared = self.name.len().min(name.len());
        let next = |name: &[u8], is_folder: bool| name.get(shared).copied().or(is_folder.then_some(b'/'));
        let heads = self.name[..shared].cmp(&name[..shared]);
        heads.then_with(|| next(self.name, self.kind == EntryKind::Folder).cmp(&next(name, is_folder)))
    }
}

#[derive(Default)]
pub(super) struct Tree {
    data: Bytes,
    /// Where each entry starts, in git's order.
    starts: Vec<u32>,
    id_len: usize,
    /// Old tools wrote trees out of order; `starts` then does not follow `data`.
    resorted: bool,
    /// The bytes of the similar tree that it was indexed by, and the [`shared_ends`] of the two.
    compared: (Weak<Vec<u8>>, (usize, usize)),
}

impl Tree {
    /// The error completes "the tree …".
    pub fn parse(data: Bytes, id_len: usize, similar: Option<&Self>) -> Result<Self, &'static str> {
        let empty = Self::default();
        let similar = similar.filter(|tree| !tree.resorted).unwrap_or(&empty);
        let (head, tail) = shared_ends(&data, &similar.data);
        let compared = (Arc::downgrade(&similar.data), (head, tail));
        let mut tree = Self { data, starts: Vec::new(), id_len, resorted: false, compared };
        let reused = similar.entries_within(head);
        tree.starts.reserve(similar.starts.len() + 1);
        tree.starts.extend_from_slice(&similar.starts[..reused]);

        let mut at = similar.offset(reused);
        let data = Bytes::clone(&tree.data);
        let mut previous = reused.checked_sub(1).and_then(|last| similar.get(last));
        while at < data.len() {
            let (named, end) = entry_at(&data, at, id_len).ok_or("is malformed")?;
            if named.name.is_empty() || named.name.contains(&b'/') {
                return Err("has an entry whose name is empty or holds a slash");
            }
            tree.resorted |= previous.replace(named).is_some_and(|previous| previous.order(&named).is_ge());
            let left = tree.data.len() - at;
            let resume = (left <= tail).then(|| similar.starts.binary_search(&narrow(similar.data.len() - left)));
            if let Some(Ok(resume)) = resume {
                let shift = narrow(at).wrapping_sub(similar.starts[resume]);
                tree.starts.extend(similar.starts[resume..].iter().map(|start| start.wrapping_add(shift)));
                break;
            }
            tree.starts.push(narrow(at));
            at = end;
        }
        if tree.resorted { tree.sorted() } else { Ok(tree) }
    }

    /// With two entries of one name, a checkout could show another file than the one that was judged.
    fn sorted(mut self) -> Result<Self, &'static str> {
        let mut entries: Vec<(NamedEntry<'_>, u32)> = self.iter().zip(self.starts.iter().copied()).collect();
        entries.sort_by(|a, b| a.0.order(&b.0));
        if entries.windows(2).any(|pair| pair[0].0.order(&pair[1].0).is_eq()) {
            return Err("has two entries of one name");
        }
        self.starts = entries.into_iter().map(|(_, start)| start).collect();
        Ok(self)
    }

    pub fn bytes_held(&self) -> usize {
        self.data.capacity() + self.starts.capacity() * size_of::<u32>()
    }

    pub fn get(&self, index: usize) -> Option<NamedEntry<'_>> {
        Some(self.entry_at(*self.starts.get(index)? as usize)?.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = NamedEntry<'_>> {
        (0..self.starts.len()).filter_map(|index| self.get(index))
    }

    pub fn find(&self, name: &[u8], is_folder: bool) -> Option<Entry> {
        let order =
            |start: &u32| self.entry_at(*start as usize).map_or(Ordering::Less, |(e, _)| e.order_to(name, is_folder));
        Some(self.get(self.starts.binary_search_by(order).ok()?)?.entry())
    }

    /// The entries of each tree that are left once the equal ones at both ends are set aside.
    pub fn differing(&self, other: &Self) -> (Range<usize>, Range<usize>) {
        let (mut first, mut ours, mut theirs) = (0, self.starts.len(), other.starts.len());
        if !self.resorted && !other.resorted {
            let known = |a: &Self, b: &Self| (a.compared.0.as_ptr() == Arc::as_ptr(&b.data)).then_some(a.compared.1);
            let (head, tail) =
                known(self, other).or(known(other, self)).unwrap_or_else(|| shared_ends(&self.data, &other.data));
            first = self.entries_within(head);
            let in_tail = |tree: &Self| tree.starts.partition_point(|start| (*start as usize) < tree.data.len() - tail);
            let (a, b) = (in_tail(self), in_tail(other));
            // Equal bytes are equal entries only if both trees start an entry at the same place in them.
            if self.data.len() - self.offset(a) == other.data.len() - other.offset(b) {
                (ours, theirs) = (a, b);
            }
        }
        (first..ours.max(first), first..theirs.max(first))
    }

    /// How many entries lie wholly in the first `bytes`.
    fn entries_within(&self, bytes: usize) -> usize {
        if bytes >= self.data.len() {
            return self.starts.len();
        }
        self.starts.partition_point(|start| *start as usize <= bytes).saturating_sub(1)
    }

    fn offset(&self, index: usize) -> usize {
        self.starts.get(index).map_or(self.data.len(), |start| *start as usize)
    }

    fn entry_at(&self, start: usize) -> Option<(NamedEntry<'_>, usize)> {
        entry_at(&self.data, start, self.id_len)
    }
}

/// Adds an entry to the bytes of a tree.
pub(super) fn append(listing: &mut Vec<u8>, mode: u32, name: &[u8], id: Oid) {
    match mode {
        0o100_644 => listing.extend_from_slice(b"100644 "),
        rarer => listing.extend_from_slice(format!("{rarer:o} ").as_bytes()),
    }
    listing.extend_from_slice(name);
    listing.push(0);
    listing.extend_from_slice(id.as_bytes());
}

/// The entry that starts at `start`, and where it ends.
fn entry_at(data: &[u8], start: usize, id_len: usize) -> Option<(NamedEntry<'_>, usize)> {
    let rest = data.get(start..)?;
    let (mode, space) = match rest {
        [b'1', b'0', b'0', b'6', b'4', b'4', b' ', ..] => (0o100_644, 6),
        _ => {
            let space = rest.iter().take(8).position(|byte| *byte == b' ')?;
            let octal = |mode: u32, digit: &u8| Some(mode * 8 + char::from(*digit).to_digit(8)?);
            (rest[..space].iter().try_fold(0, octal)?, space)
        }
    };
    let nul = space + memchr::memchr(0, &rest[space..])?;
    let end = nul + 1 + id_len;
    let id = gix::oid::try_from_bytes(rest.get(nul + 1..end)?).ok()?;
    let kind = EntryKind::of_mode(mode);
    let is_executable = kind == EntryKind::File && mode & 0o100 != 0;
    Some((NamedEntry { name: &rest[space + 1..nul], kind, is_executable, id }, start + end))
}

impl EntryKind {
    pub(super) fn of_mode(mode: u32) -> Self {
        match mode & 0o170_000 {
            0o040_000 => Self::Folder,
            0o100_000 => Self::File,
            0o120_000 => Self::Symlink,
            _ => Self::Submodule,
        }
    }
}

/// Trees are far smaller than 4 GiB: see `limits::TREE_BYTES`.
fn narrow(offset: usize) -> u32 {
    u32::try_from(offset).unwrap_or(u32::MAX)
}

/// The lengths of the common prefix and, in what is left, of the common suffix.
fn shared_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    const STRIDE: usize = 512;
    let strides = |pairs: &mut dyn Iterator<Item = (&[u8], &[u8])>| STRIDE * pairs.take_while(|(a, b)| a == b).count();
    let mut head = strides(&mut a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE)));
    head += a[head..].iter().zip(&b[head..]).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[head..], &b[head..]);
    let mut tail = strides(&mut a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE)));
    tail += a.iter().rev().skip(tail).zip(b.iter().rev().skip(tail)).take_while(|(a, b)| a == b).count();
    (head, tail)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    fn bytes<'a>(entries: impl IntoIterator<Item = (&'a str, u8)>) -> Bytes {
        let data =
            entries.into_iter().flat_map(|(name, id)| [format!("100644 {name}\0").into_bytes(), vec![id; 20]].concat());
        Bytes::new(data.collect())
    }

    fn of(files: &BTreeMap<String, u8>, similar: Option<&Tree>) -> Tree {
        Tree::parse(bytes(files.iter().map(|(name, id)| (name.as_str(), *id))), 20, similar).unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn shortcuts_agree_with_a_full_parse(
            old in prop::collection::btree_map("(100644 |[ab]){1,4}", 48_u8..51, 0..60),
            edits in prop::collection::vec(("(100644 |[ab]){1,4}", prop::option::of(48_u8..51)), 0..4),
        ) {
            let mut new = old.clone();
            for (name, id) in edits {
                match id { Some(id) => new.insert(name, id), None => new.remove(&name) };
            }
            let before = of(&old, None);
            let after = of(&new, Some(&before));
            prop_assert_eq!(&after.starts, &of(&new, None).starts);
            let (a, b) = before.differing(&after);
            let rest = |files: &BTreeMap<String, u8>, skip: Range<usize>| -> Vec<(String, u8)> {
                files.clone().into_iter().enumerate().filter(|(at, _)| !skip.contains(at)).map(|(_, file)| file).collect()
            };
            prop_assert_eq!(rest(&old, a), rest(&new, b));
        }
    }

    #[test]
    fn entries_out_of_order_are_still_found() {
        let tree = Tree::parse(bytes([("b", 1), ("c", 2), ("a", 3)]), 20, None).unwrap();
        assert_eq!(tree.find(b"a", false).unwrap().id.as_bytes()[0], 3);
    }

    #[test]
    fn ambiguous_trees_are_refused() {
        let similar = Tree::parse(bytes([("a", 1), ("b", 1)]), 20, None).unwrap();
        assert!(Tree::parse(bytes([("a", 1), ("b", 2), ("b", 1)]), 20, Some(&similar)).is_err());
        assert!(Tree::parse(bytes([("kanban/schema.yaml", 1)]), 20, None).is_err());
    }
}
