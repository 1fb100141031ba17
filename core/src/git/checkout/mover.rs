//! The steps of a change to a checkout.

use std::io;
use std::path::{Path, PathBuf};

use super::content::Expendable;
use super::index::{GitIndex, IndexLock};
use super::journal::{MoveJournal, make_room, prune};
use super::shelf::Shelf;
use super::sparse::Sparse;
use crate::base::error::{Error, Result};
use crate::git::scratch_index::ScratchIndex;
use crate::git::{EntryKind, Oid, PathContent, Repo, WorkPath};

pub struct Mover<'a> {
    repo: &'a Repo,
    journal: &'a MoveJournal,
    /// As it was when the change began.
    pub index: GitIndex<'a>,
    pub expendable: Expendable,
    /// Without one, anything of the user's that is in the way is an error.
    shelf: Option<&'a Shelf>,
    sparse: Option<Sparse>,
}

impl<'a> Mover<'a> {
    pub fn new(repo: &'a Repo, journal: &'a MoveJournal, shelf: Option<&'a Shelf>) -> Result<Self> {
        let index = GitIndex::of(repo)?;
        if index.has_conflicts() {
            return Err(Error::usage("the checkout has a conflict that is not resolved").hint("resolve it first."));
        }
        Ok(Self { repo, journal, index, expendable: Expendable::default(), shelf, sparse: Sparse::of(repo) })
    }

    /// Makes the files and the index follow `placements`, and then moves HEAD.
    pub fn switch(&self, placements: &[PathContent], (old, new): (Oid, Oid), reason: &str) -> Result<()> {
        let written = self.journal.folder().join("new");
        let arriving = placements.iter().filter(|(_, entry)| entry.is_some()).map(|(path, _)| path);
        let (on_disk, left_out): (Vec<_>, Vec<_>) = arriving.partition(|path| self.belongs_on_disk(path));

        let mut next = ScratchIndex::copy_of(self.repo, &self.journal.git_dir().join("index"), &self.journal.folder())?;
        if placements.iter().any(|(path, _)| path.name() == b".gitattributes") {
            next.attributes = Some(new);
        }
        // Git would fetch what a partial clone lacks one file at a time, and with no timeout.
        let needed = placements.iter().filter(|(path, _)| self.belongs_on_disk(path)).filter_map(|(_, entry)| *entry);
        self.repo.objects.prefetch(needed.filter(|entry| entry.kind != EntryKind::Submodule).map(|entry| entry.id))?;
        next.place(placements)?;
        next.check_out(on_disk.iter().copied(), &written)?;
        let stays_skipped = |path: &&WorkPath| self.sparse.is_none() && self.index.is_skipped(path);
        let skipped = WorkPath::list(on_disk.iter().copied().filter(stays_skipped).chain(left_out));
        if !skipped.is_empty() {
            next.git(["update-index", "--skip-worktree", "-z", "--stdin"]).input(skipped).run("write an index")?;
        }

        let lock = IndexLock::take(self.journal)?;
        if !GitIndex::of(self.repo)?.stages_the_same(&self.index) {
            return Err(
                Error::io("update the checkout", "another git command has changed the index").hint("try again.")
            );
        }
        // Where case does not count, `a` must go before `A` is looked for.
        let (staying, going): (Vec<_>, Vec<_>) = placements.iter().partition(|(_, entry)| entry.is_some());
        for (path, _) in going.into_iter().chain(staying) {
            self.take_out(path)?;
        }
        for path in &on_disk {
            self.put_in(path, &written)?;
        }
        if next.path().exists() {
            lock.replace(&next.path())?;
        }
        drop(lock);
        self.repo.swap_ref("HEAD", Some(old), new, reason)?;
        self.tidy(placements, &on_disk);
        Ok(())
    }

    /// True if git expects a file at `path`, and there is none.
    pub fn is_missing(&self, path: &WorkPath) -> bool {
        self.belongs_on_disk(path) && !self.index.is_skipped(path) && path.look(self.top()).is_none()
    }

    /// True if nothing of the user's is at `path`, or where one of its folders must be.
    pub fn is_free(&self, path: &WorkPath) -> bool {
        let is_passable = |folder: WorkPath| folder.look(self.top()).is_none_or(|found| found.is_dir());
        path.folders().all(is_passable) && path.look(self.top()).is_none_or(|found| self.expendable.has(path, &found))
    }

    /// Takes away the file at `path`. A folder there stays until it is in the way.
    pub fn take_out(&self, path: &WorkPath) -> Result<()> {
        match path.look(self.top()) {
            Some(found) if self.expendable.has(path, &found) => {
                self.rename(path, self.top(), &self.journal.folder().join("old"))
            }
            Some(found) if !found.is_dir() => self.shelve(path),
            _ => Ok(()),
        }
    }

    /// Moves `path` from under the folder `source` into the work tree.
    pub fn put_in(&self, path: &WorkPath, source: &Path) -> Result<()> {
        for folder in path.folders() {
            if folder.look(self.top()).is_some_and(|found| !found.is_dir()) {
                self.shelve(&folder)?;
            }
        }
        let is_folder = |top: &Path| path.look(top).is_some_and(|found| found.is_dir());
        // Git gives a submodule an empty folder, and leaves one that is there alone.
        if is_folder(source) && is_folder(self.top()) {
            return Ok(());
        }
        if !make_room(&path.under(self.top())) {
            self.shelve(path)?;
        }
        self.rename(path, source, self.top())
    }

    /// Keeps these staged versions, but for those whose file on disk has the same bytes.
    pub fn shelve_staged(&self, staged: &[PathContent], shelf: &Shelf) -> Result<()> {
        let mut as_on_disk = Expendable::default();
        as_on_disk.add(self.repo, self.journal, staged)?;
        let mut staged = staged.to_vec();
        staged.retain(|(path, entry)| {
            let is_on_disk = path.look(self.top()).is_some_and(|found| as_on_disk.has(path, &found));
            !is_on_disk && entry.is_some_and(|entry| entry.kind != EntryKind::Submodule)
        });
        if staged.is_empty() {
            return Ok(());
        }
        let (index, written) =
            (ScratchIndex::empty(self.repo, &self.journal.folder())?, self.journal.folder().join("staged"));
        index.place(&staged)?;
        index.check_out(staged.iter().map(|(path, _)| path), &written)?;
        self.journal.rename(&written, &shelf.staged_folder()).map_err(|error| cannot_move("the staged files", &error))
    }

    /// Git knows of a merge by these files.
    pub fn end_merge(&self) -> Result<()> {
        for name in ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"].map(WorkPath::from) {
            if name.look(self.journal.git_dir()).is_some() {
                self.rename(&name, self.journal.git_dir(), &self.journal.folder())?;
            }
        }
        Ok(())
    }

    fn shelve(&self, path: &WorkPath) -> Result<()> {
        let staged = self.index.entry(path)?;
        let Some(shelf) = self.shelf else {
            return Err(if staged.is_some() { local_edits(path) } else { in_the_way(path) });
        };
        shelf.note(path, staged.map(|entry| entry.id)).map_err(|error| cannot_move(path, &error))?;
        self.rename(path, self.top(), &shelf.files_folder())
    }

    fn rename(&self, path: &WorkPath, from: &Path, to: &Path) -> Result<()> {
        self.journal.rename(&path.under(from), &path.under(to)).map_err(|error| cannot_move(path, &error))
    }

    fn belongs_on_disk(&self, path: &WorkPath) -> bool {
        match &self.sparse {
            Some(sparse) => sparse.includes(path),
            None => !self.index.is_skipped(path) || path.look(self.top()).is_some(),
        }
    }

    /// Nothing depends on this. It drops emptied folders, and spares git a second look at the new files.
    fn tidy(&self, placements: &[PathContent], written: &[&WorkPath]) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| PathBuf::from(path));
        let (top, here) = (real(self.top()), real(&self.repo.environment.here));
        for (path, _) in placements {
            prune(&path.under(&top), &top, Some(&here));
        }
        if !written.is_empty() {
            let refresh = ["--literal-pathspecs", "add", "--refresh", "--pathspec-from-file=-", "--pathspec-file-nul"];
            let _ = self.repo.git(refresh).input(WorkPath::list(written.iter().copied())).finish();
        }
    }

    fn top(&self) -> &Path {
        self.journal.top()
    }
}

pub fn local_edits(path: &WorkPath) -> Error {
    Error::usage(format!("{path} has local edits, which would be lost"))
        .hint("commit or stash them first. If git shows none, they are hidden from it, so move the file away.")
}

fn in_the_way(path: &WorkPath) -> Error {
    Error::usage(format!("{path} is in the way, and git has no copy of it")).hint("move it away first.")
}

fn cannot_move(what: impl std::fmt::Display, error: &io::Error) -> Error {
    Error::io(format_args!("move {what}"), error)
}
