//! The files in which two trees differ.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use super::tree::Named;
use super::{Entry, EntryKind, Objects, Oid, join, name_to_text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{FOLDER_DEPTH, PATH_BYTES_COMPARED, PATHS_COMPARED};

/// A path that is no folder, and what stands there on each side.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Objects {
    pub fn diff(&self, old: Oid, new: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.visit_diff(old, new, &|_| true, &mut |change| {
            changes.push(change);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(changes)
    }

    /// Visits the changes in git's order until `visit` breaks, entering only the folders that `enter` wants.
    pub fn visit_diff(
        &self,
        old: Oid,
        new: Oid,
        enter: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Change) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        Walk { objects: self, enter, visit, paths: 0, path_bytes: 0 }.folders("", old, new, 0).map(drop)
    }
}

struct Walk<'a> {
    objects: &'a Objects,
    enter: &'a dyn Fn(&str) -> bool,
    visit: &'a mut dyn FnMut(Change) -> Result<ControlFlow<()>>,
    paths: usize,
    path_bytes: usize,
}

impl Walk<'_> {
    fn folders(&mut self, path: &str, old: Oid, new: Oid, depth: usize) -> Result<ControlFlow<()>> {
        if old == new {
            return Ok(ControlFlow::Continue(()));
        }
        if depth > FOLDER_DEPTH {
            return Err(Error::new(ErrorKind::Limit, format!("folders are nested over {FOLDER_DEPTH} deep")));
        }
        let after = self.objects.tree(new, self.objects.cached_tree(old).as_deref())?;
        let before = self.objects.tree(old, Some(&after))?;
        let (olds, news) = before.differing(&after);
        let mut olds = olds.filter_map(|index| before.get(index)).peekable();
        let mut news = news.filter_map(|index| after.get(index)).peekable();
        loop {
            let (old, new) = match (olds.peek(), news.peek()) {
                (None, None) => return Ok(ControlFlow::Continue(())),
                (Some(old), Some(new)) => match old.order(new) {
                    Ordering::Less => (olds.next(), None),
                    Ordering::Equal => (olds.next(), news.next()),
                    Ordering::Greater => (None, news.next()),
                },
                _ => (olds.next(), news.next()),
            };
            if self.entries(path, old, new, depth)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
    }

    fn entries(
        &mut self,
        folder: &str,
        old: Option<Named<'_>>,
        new: Option<Named<'_>>,
        depth: usize,
    ) -> Result<ControlFlow<()>> {
        let either = old.or(new);
        let (old, new) = (old.map(|named| named.entry()), new.map(|named| named.entry()));
        let Some(named) = either.filter(|_| old != new) else { return Ok(ControlFlow::Continue(())) };
        let path = join(folder, &name_to_text(named.name));
        self.paths += 1;
        self.path_bytes += path.len();
        if self.paths > PATHS_COMPARED || self.path_bytes > PATH_BYTES_COMPARED {
            return Err(Error::new(ErrorKind::Limit, "one commit changes more paths than can be compared"));
        }
        if named.kind != EntryKind::Folder {
            return (self.visit)(Change { path, old, new });
        }
        if !(self.enter)(&path) {
            return Ok(ControlFlow::Continue(()));
        }
        let tree = |entry: Option<Entry>| entry.map_or_else(|| self.objects.empty_tree(), |entry| entry.id);
        self.folders(&path, tree(old), tree(new), depth + 1)
    }
}
