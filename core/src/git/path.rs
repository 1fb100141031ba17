//! Paths as git has them. They are bytes, so a name that is not UTF-8 still leads to its file.

use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::{Entry, EntryKind, Objects, Oid, Repo, name_to_text};
use crate::base::error::Result;

/// A path from the top of a work tree.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkPath(pub(super) Vec<u8>);

/// A path, and what is to stand there.
pub type PathContent = (WorkPath, Option<Entry>);

impl WorkPath {
    pub fn under(&self, folder: &Path) -> PathBuf {
        folder.join(self.0.to_path_lossy())
    }

    pub fn name(&self) -> &[u8] {
        self.0.rsplit_str("/").next().unwrap_or_default()
    }

    /// True if its name or that of one of its folders starts with a dot.
    pub fn is_hidden(&self) -> bool {
        self.0.split_str("/").any(|name| name.starts_with(b"."))
    }

    /// The folders that lead to it, outermost first.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        memchr::memchr_iter(b'/', &self.0).map(|slash| Self(self.0[..slash].to_vec()))
    }

    /// What is at this path under `top`. As for git, nothing lies beyond a symbolic link.
    pub fn look(&self, top: &Path) -> Option<Metadata> {
        let look = |path: &Self| path.under(top).symlink_metadata().ok();
        if self.folders().all(|folder| look(&folder).is_some_and(|found| found.is_dir())) { look(self) } else { None }
    }

    /// As git reads a list with `-z`.
    pub(super) fn list<'a>(paths: impl IntoIterator<Item = &'a Self>) -> Vec<u8> {
        paths.into_iter().flat_map(|path| path.0.iter().chain(b"\0")).copied().collect()
    }
}

impl From<&str> for WorkPath {
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

impl fmt::Display for WorkPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&name_to_text(&self.0))
    }
}

impl Repo {
    /// gix gives a repository's folders from the current one, and with `..` in them.
    pub(super) fn absolute(&self, folder: &Path) -> PathBuf {
        let joined = self.environment.here.join(folder);
        gix::path::normalize(joined.as_path().into(), &self.environment.here).map_or_else(|| joined.clone(), Into::into)
    }
}

impl Objects {
    /// What turns the tree `old` into `new`.
    pub fn placements(&self, old: Oid, new: Oid) -> Result<Vec<PathContent>> {
        let mut placements = Vec::new();
        for change in self.diff(old, new)? {
            let tree = if change.new.is_some() { new } else { old };
            placements.push((self.unescaped(tree, &change.path)?, change.new));
        }
        Ok(placements)
    }

    /// What stands at `path` under `tree`, unless it is a folder.
    pub fn entry_at(&self, tree: Oid, path: &WorkPath) -> Result<Option<Entry>> {
        let mut at = tree;
        for folder in path.folders() {
            let Some(inner) = self.tree(at, None)?.find(folder.name(), true) else { return Ok(None) };
            at = inner.id;
        }
        Ok(self.tree(at, None)?.find(path.name(), false))
    }

    /// The path under `tree` that [`name_to_text`] spells as `text`.
    fn unescaped(&self, tree: Oid, text: &str) -> Result<WorkPath> {
        if !text.contains('\\') {
            return Ok(text.into());
        }
        let mut names = Vec::new();
        let mut at = tree;
        for name in text.split('/') {
            let folder = self.tree(at, None)?;
            let Some(found) = folder.iter().find(|named| name_to_text(named.name) == name) else {
                return Ok(text.into());
            };
            names.push(found.name.to_vec());
            if found.kind == EntryKind::Folder {
                at = found.entry().id;
            }
        }
        Ok(WorkPath(names.join(&b'/')))
    }
}
