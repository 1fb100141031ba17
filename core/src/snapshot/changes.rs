//! The difference between two versions of a board, sorted into items and other files.

use std::collections::BTreeMap;

use super::BoardAt;
use crate::base::error::Result;
use crate::boards::{Role, Version, View};
use crate::git::{Change, Entry, EntryKind, Oid};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub entry: Entry,
}

/// The changed files of one item. It has several at once only where the board has a fault.
#[derive(Debug, Default)]
pub struct Files {
    pub old: Vec<File>,
    pub new: Vec<File>,
}

pub struct Changes {
    pub items: BTreeMap<String, Files>,
    /// Every changed path of the board, items too.
    pub paths: Vec<String>,
    /// What is new in the board's folder and is no item, whether it is the board's or not.
    pub other_additions: Vec<(String, EntryKind)>,
}

#[derive(Debug)]
pub struct Pair {
    pub old: Option<File>,
    pub new: Option<File>,
}

impl BoardAt<'_> {
    pub fn read(&self, file: &File) -> Result<Version> {
        self.version(&file.path, file.entry)
    }

    pub fn read_some(&self, file: Option<&File>) -> Result<Option<Version>> {
        file.map(|file| self.read(file)).transpose()
    }

    pub fn changes_to(&self, after: &BoardAt<'_>) -> Result<Changes> {
        self.changes_in(self.reader.objects.diff(self.tree, after.tree)?)
    }

    /// What `diff`, which is from the board's folder, means for its items.
    pub(super) fn changes_in(&self, diff: Vec<Change>) -> Result<Changes> {
        let mut changes = Changes { items: BTreeMap::new(), paths: Vec::new(), other_additions: Vec::new() };
        self.reader.objects.prefetch(self.texts_in(&diff))?;
        for Change { path, old, new } in diff {
            let role = |entry: Entry| self.format().role(&path, entry.kind);
            // `chmod` changes the path, but not the item.
            let only_mode_differs = old.map(Entry::without_permissions) == new.map(Entry::without_permissions);
            let file = |entry: Option<Entry>| {
                let entry = entry.filter(|entry| role(*entry) == Role::Item && !only_mode_differs)?;
                Some(File { path: path.clone(), entry: entry.without_permissions() })
            };
            if let Some(old) = file(old) {
                changes.items.entry(self.key(&old)?).or_default().old.push(old);
            }
            if let Some(new) = file(new) {
                changes.items.entry(self.key(&new)?).or_default().new.push(new);
            }
            if let Some(new) = new.filter(|new| old.is_none_or(|old| old.kind != new.kind) && role(*new) != Role::Item)
            {
                changes.other_additions.push((path.clone(), new.kind));
            }
            if old.into_iter().chain(new).any(|entry| role(entry) != Role::Foreign) {
                changes.paths.push(path);
            }
        }
        Ok(changes)
    }

    /// The files on either side of `diff` that judging it may read.
    pub fn texts_in(&self, diff: &[Change]) -> impl Iterator<Item = Oid> {
        let is_read = |change: &&Change| {
            self.format().role(&change.path, EntryKind::File) == Role::Item
                || self.format().config_paths().contains(&change.path.as_str())
        };
        let entries = diff.iter().filter(is_read).flat_map(|change| change.old.into_iter().chain(change.new));
        entries.filter(|entry| entry.kind == EntryKind::File).map(|entry| entry.id)
    }

    fn key(&self, file: &File) -> Result<String> {
        match self.format().key_in_path(&file.path) {
            Some(key) => Ok(key),
            // An unreadable file is keyed by its path. The line break keeps that apart from every real id.
            None => Ok(self
                .read(file)?
                .readable()
                .map_or_else(|| format!("\n{}", file.path), |item| (self.format().ids().key)(&item.id))),
        }
    }

    /// Pairs each item's old and new file, where `self` is the board after the change.
    pub fn pair(&self, items: BTreeMap<String, Files>) -> Result<Vec<Pair>> {
        let (mut pairs, mut gone, mut added) = (Vec::new(), Vec::new(), BTreeMap::new());
        for Files { old, new } in items.into_values() {
            let mut new: BTreeMap<String, File> = new.into_iter().map(|file| (file.path.clone(), file)).collect();
            let (stayed, moved): (Vec<File>, Vec<File>) =
                old.into_iter().partition(|file| new.contains_key(&file.path));
            pairs.extend(stayed.into_iter().map(|old| Pair { new: new.remove(&old.path), old: Some(old) }));
            for old in moved {
                match new.pop_first() {
                    Some((_, new)) => pairs.push(Pair { old: Some(old), new: Some(new) }),
                    None => gone.push(old),
                }
            }
            added.extend(new);
        }
        let mut unmatched = Vec::new();
        for old in gone {
            match self.successor(&old, &added)?.and_then(|path| added.remove(&path)) {
                None => unmatched.push(old),
                new => pairs.push(Pair { old: Some(old), new }),
            }
        }
        pairs.extend(self.pair_by_likeness(unmatched, &mut added)?);
        pairs.extend(added.into_values().map(|new| Pair { old: None, new: Some(new) }));
        Ok(pairs)
    }

    /// Pairs each vanished file with the one of `added` that is the same item under another id, if there is one.
    fn pair_by_likeness(&self, gone: Vec<File>, added: &mut BTreeMap<String, File>) -> Result<Vec<Pair>> {
        let likeness = |file: &File| -> Result<Option<String>> {
            Ok(match self.read(file)?.readable() {
                Some(item) => self.format().likeness(item),
                // Where files may move, an unreadable one is known by its bytes.
                None => self.format().key_in_path(&file.path).is_none().then(|| format!("\n{}", file.entry.id)),
            })
        };
        let mut candidates: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for file in added.values().rev().filter(|_| !gone.is_empty()) {
            if let Some(likeness) = likeness(file)? {
                candidates.entry(likeness).or_default().push(file.path.clone());
            }
        }
        let pair = |old: File| {
            let own = if candidates.is_empty() { None } else { likeness(&old)? };
            let new = own.and_then(|own| added.remove(&candidates.get_mut(&own)?.pop()?));
            Ok(Pair { old: Some(old), new })
        };
        gone.into_iter().map(pair).collect()
    }

    /// The added file that replaces the vanished `old` though its key differs. That happens when one of the two is
    /// unreadable, or when the change repairs a wrong file name, a missing id or a duplicate.
    fn successor(&self, old: &File, added: &BTreeMap<String, File>) -> Result<Option<String>> {
        if added.is_empty() {
            return Ok(None);
        }
        let before = self.read(old)?;
        if let Some(new) = added.get(&old.path) {
            let is_mend = match before.readable() {
                Some(item) => {
                    self.format().lacks_id(item)
                        || self.read(new)?.readable().is_none()
                        || !self.find(&item.id)?.is_empty()
                }
                None => true,
            };
            return Ok(is_mend.then(|| old.path.clone()));
        }
        let own_id = before.readable().and_then(|item| item.fields.text("id").filter(|id| *id != item.id));
        let proper_paths = own_id.map(|id| self.format().paths_for(id, self)).transpose()?.flatten();
        Ok(proper_paths.into_iter().flatten().find(|path| added.contains_key(path)))
    }
}
