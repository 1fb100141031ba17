//! The user's index: what it says, and replacing it under git's own lock.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gix::bstr::ByteSlice;
use gix::index::entry::Flags;

use super::journal::MoveJournal;
use crate::base::error::{Error, Result};
use crate::git::scratch_index::copy_with_time;
use crate::git::{Entry, EntryKind, Repo, WorkPath, cannot_write};

/// An editor's `git status` holds the lock for less.
const LOCK_WAIT: Duration = Duration::from_secs(1);
/// What our `index.lock` holds, so that one which a kill has left is known.
const SIGNATURE: &[u8] = b"kanban-guard\n";
/// In the journal's folder.
const BEFORE: &str = "index-before";
const AFTER: &str = "index-after";

pub struct GitIndex<'a> {
    repo: &'a Repo,
    file: gix::index::File,
}

impl<'a> GitIndex<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        Self::at(repo, &repo.absolute(repo.git_dir()).join("index"))
    }

    pub(super) fn at(repo: &'a Repo, path: &Path) -> Result<Self> {
        let file = gix::index::File::at_or_default(path, repo.gix.object_hash(), true, Default::default());
        Ok(Self { repo, file: file.map_err(|error| Error::io("read the index", error))? })
    }

    /// What is staged at `path`. A file that is only meant to be added, or is in conflict, has nothing.
    pub fn entry(&self, path: &WorkPath) -> Result<Option<Entry>> {
        if let Some(found) = self.find(&path.0) {
            let mode = found.mode.bits();
            let entry = Entry { kind: EntryKind::of_mode(mode), is_executable: mode == 0o100_755, id: found.id };
            return Ok(if found.flags.contains(Flags::INTENT_TO_ADD) { None } else { Some(entry) });
        }
        // A sparse index has one entry for a whole folder.
        for folder in path.folders() {
            if let Some(tree) = self.find(&[&folder.0[..], b"/"].concat()) {
                return self.repo.objects.entry_at(tree.id, &WorkPath(path.0[folder.0.len() + 1..].to_vec()));
            }
        }
        Ok(None)
    }

    /// True if git is told not to look at the file.
    pub fn is_skipped(&self, path: &WorkPath) -> bool {
        self.find(&path.0).is_some_and(|found| found.flags.contains(Flags::SKIP_WORKTREE))
    }

    /// When the file that is staged at `path` was last changed before that, if git noted it.
    pub(in crate::git) fn when_written(&self, path: &WorkPath) -> Option<SystemTime> {
        let stat = self.find(&path.0)?.stat;
        let since =
            [stat.ctime, stat.mtime].map(|time| Duration::new(time.secs.into(), time.nsecs)).into_iter().max()?;
        if since.is_zero() { None } else { SystemTime::UNIX_EPOCH.checked_add(since) }
    }

    pub fn has_conflicts(&self) -> bool {
        self.file.entries().iter().any(|entry| entry.stage_raw() != 0)
    }

    fn find(&self, path: &[u8]) -> Option<&gix::index::Entry> {
        self.file.entry_by_path_and_stage(path.as_bstr(), gix::index::entry::Stage::Unconflicted)
    }

    /// Files' times do not count, since `git status` writes them.
    pub(super) fn stages_the_same(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.file.entries(), other.file.entries());
        let same = |(a, b): (&gix::index::Entry, &gix::index::Entry)| {
            (a.id, a.mode, a.stage_raw()) == (b.id, b.mode, b.stage_raw()) && a.path(&self.file) == b.path(&other.file)
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(same)
    }
}

/// While it is held, no git command changes the index or the files.
pub(super) struct IndexLock<'a> {
    journal: &'a MoveJournal,
}

impl<'a> IndexLock<'a> {
    pub fn take(journal: &'a MoveJournal) -> Result<Self> {
        let path = lock_path(journal);
        let failed = |error: std::io::Error| cannot_write(journal.git_dir(), &error);
        let start = Instant::now();
        loop {
            match File::create_new(&path) {
                Ok(mut file) => {
                    let lock = Self { journal };
                    std::io::Write::write_all(&mut file, SIGNATURE).map_err(failed)?;
                    return Ok(lock);
                }
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(failed(error)),
                // We hold the journal, so whoever of us made this is dead.
                Err(_) if is_ours(&path) => return Ok(Self { journal }),
                Err(_) if start.elapsed() < LOCK_WAIT => std::thread::sleep(Duration::from_millis(20)),
                Err(_) => {
                    return Err(Error::io("lock the index", format_args!("{} exists", path.display()))
                        .hint("wait for the other git command. If none is running, remove that file."));
                }
            }
        }
    }

    /// The lock that a killed move has left.
    pub fn left_behind(journal: &'a MoveJournal) -> Option<Self> {
        if is_ours(&lock_path(journal)) { Some(Self { journal }) } else { None }
    }

    /// Makes `new` the index. The journal keeps both versions for [`Self::restore`].
    pub fn replace(&self, new: &Path) -> Result<()> {
        let (index, folder) = (self.journal.git_dir().join("index"), self.journal.folder());
        let keep = |from: &Path, name: &str| {
            fs::hard_link(from, folder.join(name)).or_else(|_| copy_with_time(from, &folder.join(name)))
        };
        let kept = if index.exists() { keep(&index, BEFORE) } else { Ok(()) };
        let replaced = kept.and_then(|()| keep(new, AFTER)).and_then(|()| fs::rename(new, &index));
        replaced.map_err(|error| cannot_write(self.journal.git_dir(), &error))
    }

    /// Takes back [`Self::replace`], unless the user has staged something since.
    pub fn restore(&self, repo: &Repo) -> Result<()> {
        let (index, folder) = (self.journal.git_dir().join("index"), self.journal.folder());
        let is_replaced =
            |after: GitIndex<'_>| GitIndex::at(repo, &index).is_ok_and(|current| current.stages_the_same(&after));
        if Self::has_replaced(self.journal) && GitIndex::at(repo, &folder.join(AFTER)).is_ok_and(is_replaced) {
            fs::rename(folder.join(BEFORE), &index).map_err(|error| Error::io("put the index back", error))?;
        }
        Ok(())
    }

    pub fn has_replaced(journal: &MoveJournal) -> bool {
        [BEFORE, AFTER].iter().all(|name| journal.folder().join(name).exists())
    }
}

impl Drop for IndexLock<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(lock_path(self.journal));
    }
}

fn lock_path(journal: &MoveJournal) -> PathBuf {
    journal.git_dir().join("index.lock")
}

fn is_ours(lock: &Path) -> bool {
    let has_size = lock.metadata().is_ok_and(|found| found.len() == SIGNATURE.len() as u64);
    has_size && fs::read(lock).is_ok_and(|content| content == SIGNATURE)
}
