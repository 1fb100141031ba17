//! Renames that can be taken back, also by the next command if this one is killed.
//!
//! Each is logged before it is made. Taking one back needs no room on the disk, and overwrites nothing.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::git::scratch_index::copy_with_time;
use crate::git::{Oid, Repo, cannot_write, parse_id};

/// In a work tree's git directory. It stays there, and means nothing unless it is locked.
const LOCK: &str = "kanban-guard-move.guard";
/// Beside it while a move is under way, with the log and the files that are on their way in or out.
const FOLDER: &str = "kanban-guard-move";
const LOG: &str = "log";
/// Beside a file's new place while it is copied there from another file system.
const PART: &str = ".kanban-guard-part";

/// Where the top of the work tree is among [`MoveJournal::roots`].
const TOP: usize = 2;

/// Tells whether a file has been written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        // A link is never written to, and a copy of one cannot keep its time.
        Self { size: found.len(), modified: if found.is_symlink() { None } else { found.modified().ok() } }
    }
}

#[derive(Serialize, Deserialize)]
enum MoveRecord {
    /// The move is over once HEAD has left this commit.
    Head(String),
    Rename {
        from: RootedPath,
        to: RootedPath,
        stamp: Stamp,
    },
}

/// A path from one of [`MoveJournal::roots`], so that a copied or renamed clone mends itself and no other.
#[derive(Serialize, Deserialize)]
struct RootedPath(usize, OsString);

pub struct MoveJournal {
    /// This work tree's git directory, the common one, and the top of the work tree.
    roots: [PathBuf; 3],
    _locked: File,
}

impl MoveJournal {
    /// Waits for any other move in this work tree.
    pub fn open(repo: &Repo, top: &Path) -> Result<Self> {
        let journal = Self::unlocked(repo, top)?;
        // A file system may have no locks.
        let _ = journal._locked.lock();
        Ok(journal)
    }

    /// That of a command which was killed.
    pub fn abandoned(repo: &Repo, top: &Path) -> Result<Option<Self>> {
        if !repo.absolute(repo.git_dir()).join(FOLDER).exists() {
            return Ok(None);
        }
        let journal = Self::unlocked(repo, top)?;
        let is_in_use = matches!(journal._locked.try_lock(), Err(TryLockError::WouldBlock));
        Ok(if is_in_use { None } else { Some(journal) })
    }

    fn unlocked(repo: &Repo, top: &Path) -> Result<Self> {
        let roots = [repo.git_dir(), repo.common_dir(), top].map(|root| repo.absolute(root));
        let opened = File::options().create(true).write(true).truncate(false).open(roots[0].join(LOCK));
        Ok(Self { _locked: opened.map_err(|error| cannot_write(&roots[0], &error))?, roots })
    }

    pub fn git_dir(&self) -> &Path {
        &self.roots[0]
    }

    pub fn top(&self) -> &Path {
        &self.roots[TOP]
    }

    pub fn folder(&self) -> PathBuf {
        self.git_dir().join(FOLDER)
    }

    pub fn begin(&self, head: Oid) -> Result<()> {
        let begun = fs::create_dir(self.folder()).and_then(|()| self.log(&MoveRecord::Head(head.to_string())));
        begun.map_err(|error| cannot_write(self.git_dir(), &error))
    }

    /// True if the log is that of a move which began at `head`.
    pub fn began_at(&self, head: Oid) -> bool {
        matches!(self.records().first(), Some(MoveRecord::Head(start)) if parse_id(start) == Some(head))
    }

    /// Moves a file, a link or a folder. A folder is merged into one that is there.
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let found = from.symlink_metadata()?;
        match to.symlink_metadata() {
            Ok(there) if there.is_dir() && found.is_dir() => {
                for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
                    self.rename(&entry.path(), &to.join(entry.file_name()))?;
                }
                fs::remove_dir(from)
            }
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => {
                self.log(&MoveRecord::Rename { from: self.place(from), to: self.place(to), stamp: Stamp::of(&found) })?;
                carry(from, to)
            }
        }
    }

    /// Takes back every rename, but leaves a file that the user has written since where it is.
    pub fn undo(&self) -> Result<()> {
        for record in self.records().into_iter().rev() {
            let MoveRecord::Rename { from, to, stamp } = record else { continue };
            let (origin, moved) = (self.path(&from), self.path(&to));
            let _ = remove(&moved.with_file_name(PART));
            // What goes back into the journal's folder is deleted with it.
            let is_new_in_work_tree = origin.starts_with(self.folder()) && to.0 == TOP;
            let may_go = |found: Metadata| {
                !is_new_in_work_tree || if found.is_dir() { holds_no_file(&moved) } else { stamp == Stamp::of(&found) }
            };
            if moved.symlink_metadata().is_ok_and(may_go) && make_room(&origin) {
                carry(&moved, &origin).map_err(|error| {
                    Error::io(format_args!("put {} back", origin.display()), error)
                        .hint(format!("it is at {}. The next board command tries again.", moved.display()))
                })?;
            }
            prune(&moved, self.roots.get(to.0).map_or(self.top(), PathBuf::as_path), None);
        }
        Ok(())
    }

    /// Deletes the files that were moved into the journal's folder. The log goes first, so nothing is undone after it.
    pub fn close(&self) -> Result<()> {
        let closed = remove(&self.folder().join(LOG)).and_then(|()| remove(&self.folder()));
        closed.map_err(|error| Error::io(format_args!("remove {}", self.folder().display()), error))
    }

    fn log(&self, record: &MoveRecord) -> io::Result<()> {
        let bytes = postcard::to_stdvec(record).map_err(io::Error::other)?;
        File::options().create(true).append(true).open(self.folder().join(LOG))?.write_all(&bytes)
    }

    /// The last one may be cut short. Its rename was then never made.
    fn records(&self) -> Vec<MoveRecord> {
        let bytes = fs::read(self.folder().join(LOG)).unwrap_or_default();
        let mut rest = bytes.as_slice();
        let mut records = Vec::new();
        while let Ok((record, after)) = postcard::take_from_bytes(rest) {
            records.push(record);
            rest = after;
        }
        records
    }

    fn place(&self, path: &Path) -> RootedPath {
        let from = |(at, root): (usize, &PathBuf)| Some(RootedPath(at, path.strip_prefix(root).ok()?.into()));
        let places = self.roots.iter().enumerate().filter_map(from);
        places.min_by_key(|place| place.1.len()).unwrap_or_else(|| RootedPath(0, path.into()))
    }

    fn path(&self, RootedPath(root, rest): &RootedPath) -> PathBuf {
        self.roots.get(*root).map_or(self.top(), PathBuf::as_path).join(rest)
    }
}

/// Removes a folder that holds nothing but folders. True if nothing is at `path` then, and no file at one of its folders.
pub fn make_room(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(_) => holds_no_file(path) && fs::remove_dir_all(path).is_ok(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

/// True for a folder that holds nothing but folders.
pub fn holds_no_file(path: &Path) -> bool {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    is_folder && fs::read_dir(path).is_ok_and(|mut all| all.all(|it| it.is_ok_and(|it| holds_no_file(&it.path()))))
}

/// Removes the folders of `path` that are empty, up to `root`. A shell may be standing in the folder `spared`.
pub fn prune(path: &Path, root: &Path, spared: Option<&Path>) {
    for folder in path.ancestors().skip(1).take_while(|folder| *folder != root && Some(*folder) != spared) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

/// A rename that makes the folders which it needs, and that works between file systems too.
fn carry(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let part = to.with_file_name(PART);
            remove(&part)?;
            copy(from, &part).and_then(|()| fs::rename(&part, to)).inspect_err(|_| drop(remove(&part)))?;
            remove(from)
        }
        renamed => renamed,
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let found = from.symlink_metadata()?;
    if found.is_file() {
        return copy_with_time(from, to);
    }
    #[cfg(unix)]
    if found.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    if !found.is_dir() {
        return Err(io::Error::other(format!("{} cannot be copied to another file system", from.display())));
    }
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))?;
    }
    fs::set_permissions(to, found.permissions())
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
