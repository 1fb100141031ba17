//! The one way in which a user's files change. A change completes, or all is put back.
//!
//! ```text
//! write the new files and the new index aside     a full disk or a failing filter stops it here
//! lock the index
//! rename the old files out and the new ones in    each rename is in the journal
//! rename the new index in
//! move HEAD                                       this makes it final
//! ```
//!
//! `git read-tree -mu` cannot do this: it stops half way, and it overwrites ignored files.

mod content;
mod index;
mod journal;
mod mover;
mod shelf;
mod sparse;
mod stash;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

pub use self::index::GitIndex;
use self::index::IndexLock;
use self::journal::MoveJournal;
use self::mover::{Mover, local_edits};
pub use self::shelf::Shelf;
pub use self::stash::Stash;
use super::{Oid, PathContent, Repo, WorkPath};
use crate::base::error::{Error, Result};

/// Taking work out of a checkout.
pub struct Clearing<'a> {
    /// HEAD moves from the first commit to the second.
    pub head: (Oid, Oid),
    /// These become as in the new commit. They include all in which the two commits differ.
    pub paths: &'a BTreeSet<WorkPath>,
    /// A tree that is safe elsewhere. Files that are as it has them need no place on the shelf.
    pub published: Option<Oid>,
    /// It gets whatever else is at those paths, or in their way.
    pub shelf: &'a Shelf,
    pub ends_merge: bool,
}

impl Repo {
    /// Moves HEAD, the index and the files from the commit `old` to `new`. If HEAD is elsewhere, or anything of the
    /// user's is at a path that changes, it fails and nothing changes.
    pub fn move_checkout(&self, old: Oid, new: Oid, reason: &str) -> Result<()> {
        let (old_tree, new_tree) = (self.objects.commit(old)?.tree, self.objects.commit(new)?.tree);
        let placements = self.objects.placements(old_tree, new_tree)?;
        self.changing_files(old, |journal| {
            let mut mover = Mover::new(self, journal, None)?;
            let mut versions = Vec::new();
            for (path, wanted) in &placements {
                let had = self.objects.entry_at(old_tree, path)?;
                let staged = mover.index.entry(path)?;
                let is_deleted = had.is_some() && wanted.is_some() && mover.is_missing(path);
                if is_deleted || staged != had && staged != *wanted {
                    return Err(local_edits(path));
                }
                versions.push((path.clone(), staged.or(*wanted)));
            }
            mover.expendable.add(self, journal, &versions)?;
            mover.expendable.add_despite_line_ends(self, journal.top(), &versions)?;
            mover.switch(&placements, (old, new), reason)
        })
    }

    /// The same, but what is in the way goes on a shelf.
    pub fn clear_checkout(&self, clearing: &Clearing<'_>, reason: &str) -> Result<()> {
        let Clearing { head: (old, new), paths, published, shelf, ends_merge } = *clearing;
        let new_tree = self.objects.commit(new)?.tree;
        let versions_in = |tree: Oid| -> Result<Vec<PathContent>> {
            paths.iter().map(|path| Ok((path.clone(), self.objects.entry_at(tree, path)?))).collect()
        };
        let placements = versions_in(new_tree)?;
        let cleared = self.changing_files(old, |journal| {
            let mut mover = Mover::new(self, journal, Some(shelf))?;
            let mut only_staged = Vec::new();
            for (path, _) in &placements {
                only_staged.push((path.clone(), mover.index.entry(path)?));
            }
            for tree in published.into_iter().chain([new_tree]) {
                let safe = versions_in(tree)?;
                mover.expendable.add(self, journal, &safe)?;
                let safe = HashSet::<PathContent>::from_iter(safe);
                only_staged.retain(|staged| !safe.contains(staged));
            }
            mover.shelve_staged(&only_staged, shelf)?;
            if ends_merge {
                mover.end_merge()?;
            }
            mover.switch(&placements, (old, new), reason)
        });
        shelf.remove_if_empty();
        cleared
    }

    /// Puts those files of a shelf back that `is_wanted`, and gives them. One stays on the shelf if git now has
    /// another version of it than when it left, or if anything of the user's is in its place.
    pub fn unshelve(&self, head: Oid, shelf: &Shelf, is_wanted: &dyn Fn(&WorkPath) -> bool) -> Result<Vec<WorkPath>> {
        let mut returned = Vec::new();
        self.changing_files(head, |journal| {
            let mut mover = Mover::new(self, journal, None)?;
            let mut versions = Vec::new();
            for (path, version) in shelf.files() {
                let staged = mover.index.entry(&path)?;
                if is_wanted(&path) && staged.map(|entry| entry.id) == version {
                    versions.push((path, staged));
                }
            }
            mover.expendable.add(self, journal, &versions)?;
            for (path, _) in versions {
                if mover.is_free(&path) {
                    mover.take_out(&path)?;
                    mover.put_in(&path, &shelf.files_folder())?;
                    returned.push(path);
                }
            }
            Ok(())
        })?;
        shelf.remove_if_empty();
        Ok(returned)
    }

    /// Deletes files and writes one, for the user to commit. The caller has made sure that nothing is lost.
    pub fn replace_files(&self, deleted: &[WorkPath], written: &WorkPath, content: &[u8]) -> Result<()> {
        self.changing_files(self.resolve("HEAD")?, |journal| {
            let (top, old, new) = (journal.top(), journal.folder().join("old"), journal.folder().join("new"));
            let mut changed = std::fs::write(&new, content);
            for path in deleted.iter().chain([written]) {
                if path.look(top).is_some_and(|found| !found.is_dir()) {
                    changed = changed.and_then(|()| journal.rename(&path.under(top), &path.under(&old)));
                }
            }
            changed = changed.and_then(|()| journal.rename(&new, &written.under(top)));
            changed.map_err(|error| Error::io("change the files of the work tree", error))?;
            deleted.iter().for_each(|path| journal::prune(&path.under(top), top, None));
            Ok(())
        })
    }

    /// Puts the checkout back if a command was killed while it changed it.
    pub fn undo_killed_move(&self) -> Result<()> {
        let Some(top) = self.work_dir() else { return Ok(()) };
        MoveJournal::abandoned(self, top)?.map_or(Ok(()), |journal| self.recover(&journal))
    }

    /// Runs `change`, which starts at the commit `head`, and takes back what it did if it fails.
    fn changing_files(&self, head: Oid, change: impl FnOnce(&MoveJournal) -> Result<()>) -> Result<()> {
        let journal = MoveJournal::open(self, self.top()?)?;
        self.recover(&journal)?;
        let changed = journal.begin(head).and_then(|()| change(&journal));
        if changed.is_err() {
            self.put_back(&journal)?;
        }
        changed.and(journal.close())
    }

    fn recover(&self, journal: &MoveJournal) -> Result<()> {
        if !journal.folder().exists() {
            return Ok(());
        }
        drop(IndexLock::left_behind(journal));
        // This view of the repository may have read HEAD before the other command moved it.
        if Self::open(&self.environment)?.find_ref("HEAD")?.is_some_and(|head| journal.began_at(head)) {
            self.put_back(journal)?;
        }
        journal.close()
    }

    fn put_back(&self, journal: &MoveJournal) -> Result<()> {
        journal.undo()?;
        if IndexLock::has_replaced(journal) { IndexLock::take(journal)?.restore(self) } else { Ok(()) }
    }

    pub(super) fn top(&self) -> Result<&Path> {
        self.work_dir().ok_or_else(|| Error::usage("this repository has no work tree"))
    }
}
