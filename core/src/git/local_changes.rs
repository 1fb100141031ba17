//! What a work tree has that its HEAD has not.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

use gix::bstr::ByteSlice;

use super::scratch_index::ScratchIndex;
use super::{GitIndex, Oid, OidSet, PathContent, Repo, WorkPath, cannot_write};
use crate::base::error::Result;

const IGNORE_FILE: &str = ".gitignore";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LocalKind {
    Staged,
    Unstaged,
    Untracked,
    /// Another repository or work tree that lies in this one.
    Repository,
}

/// A path may have two: one that is staged, and one that is not.
#[derive(Debug, Clone)]
pub struct LocalChange {
    pub path: WorkPath,
    pub kind: LocalKind,
    /// Of the file on disk, if there is one.
    pub size: u64,
    /// When it was made, by the clock that stamps files. For an untracked file, when that came to be.
    pub made: Option<SystemTime>,
}

impl Repo {
    /// As `git status` sees them, so without ignored files.
    pub fn local_changes(&self) -> Result<Vec<LocalChange>> {
        let (top, index) = (self.absolute(self.top()?), GitIndex::of(self)?);
        let status = self.git(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"]);
        let listing =
            status.args(["--untracked-files=all", "--ignore-submodules=dirty"]).bytes("list local changes")?;
        let head = self.objects.commit(self.resolve("HEAD")?)?.tree;
        let mut removed = OidSet::default();
        for name in listing.split_str("\0").filter_map(|record| record.strip_prefix(b"D  ")) {
            removed.extend(self.objects.entry_at(head, &WorkPath(name.to_vec()))?.map(|entry| entry.id));
        }
        let mut changes = Vec::new();
        for record in listing.split_str("\0") {
            let [staged, unstaged, b' ', name @ ..] = record else { continue };
            let path = WorkPath(name.strip_suffix(b"/").unwrap_or(name).to_vec());
            let found = path.look(&top);
            let size = found.as_ref().map_or(0, Metadata::len);
            let changed = found.as_ref().and_then(last_changed).or_else(|| when_deleted(&path, &top));
            let mut add = |kind, made| changes.push(LocalChange { path: path.clone(), kind, size, made });
            if *staged == b'?' {
                let kind = if name.ends_with(b"/") { LocalKind::Repository } else { LocalKind::Untracked };
                add(kind, found.and_then(|found| found.created().ok()).into_iter().chain(changed).min());
                continue;
            }
            match staged {
                b' ' => {}
                // `git rm --cached` leaves no time anywhere.
                b'D' if found.is_some() => add(LocalKind::Staged, None),
                // After `git mv` the index still has the times from before.
                _ if index.entry(&path)?.is_some_and(|entry| removed.contains(&entry.id)) => {
                    add(LocalKind::Staged, changed)
                }
                _ => add(LocalKind::Staged, index.when_written(&path).or(changed)),
            }
            if *unstaged != b' ' {
                add(LocalKind::Unstaged, changed);
            }
        }
        Ok(changes)
    }

    /// The ignored files that git would no longer ignore if `paths` were as in `tree`.
    pub fn exposed_by(&self, paths: &BTreeSet<WorkPath>, tree: Oid) -> Result<Vec<LocalChange>> {
        if !paths.iter().any(|path| path.name() == IGNORE_FILE.as_bytes()) {
            return Ok(Vec::new());
        }
        let top = self.absolute(self.top()?);
        let ignored = self.git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard"]);
        let ignored = ignored.bytes("list ignored files")?;
        let files = ignored.split_str("\0").filter(|name| !name.is_empty() && !name.ends_with(b"/"));
        let mut files: BTreeSet<WorkPath> = files.map(|name| WorkPath(name.to_vec())).collect();

        // Git is asked in a folder that has nothing but the ignore files as they will be.
        let index = ScratchIndex::empty(self, &self.absolute(self.git_dir()))?;
        let future = index.path().with_file_name("files");
        let in_folder = |folder: WorkPath| WorkPath([&folder.0, &b"/"[..], IGNORE_FILE.as_bytes()].concat());
        let lists = files.iter().flat_map(WorkPath::folders).map(in_folder).chain([IGNORE_FILE.into()]);
        for list in lists.collect::<BTreeSet<_>>() {
            let text = if paths.contains(&list) {
                let entry = self.objects.entry_at(tree, &list)?;
                entry.map(|entry| self.objects.scan_blob(entry.id, <[u8]>::to_vec)).transpose()?.and_then(Result::ok)
            } else {
                fs::read(list.under(&top)).ok()
            };
            let file = list.under(&future);
            let written = fs::create_dir_all(file.parent().unwrap_or(&future));
            written
                .and_then(|()| fs::write(&file, text.unwrap_or_default()))
                .map_err(|it| cannot_write(&future, &it))?;
        }
        let check =
            index.git(["-C"]).args([&future]).args(["--work-tree=.", "check-ignore", "--no-index", "-z", "--stdin"]);
        // Without the dot, a name that starts with a colon would be read as a pattern.
        let dotted: Vec<WorkPath> = files.iter().map(|path| WorkPath([b"./", &path.0[..]].concat())).collect();
        let answer = check.input(WorkPath::list(&dotted)).finish()?;
        if !answer.succeeded && !answer.stderr.is_empty() {
            return Err(answer.error("tell which files are ignored"));
        }
        for name in answer.stdout.split_str("\0").filter_map(|name| name.strip_prefix(b"./")) {
            files.remove(&WorkPath(name.to_vec()));
        }
        let change = |path: WorkPath| {
            let found = path.look(&top)?;
            let made = found.created().ok().into_iter().chain(last_changed(&found)).min();
            Some(LocalChange { path, kind: LocalKind::Untracked, size: found.len(), made })
        };
        Ok(files.into_iter().filter_map(change).collect())
    }

    /// `tree` with these paths as they are on disk, through the user's filters.
    pub fn tree_with_files(&self, tree: Oid, paths: &[WorkPath]) -> Result<Oid> {
        let top = self.absolute(self.top()?);
        let is_file = |path: &&WorkPath| path.look(&top).is_some_and(|found| !found.is_dir());
        let (files, others): (Vec<_>, Vec<_>) = paths.iter().partition(is_file);
        let index = ScratchIndex::of_tree(self, tree)?;
        index.place(&others.into_iter().map(|path| (path.clone(), None)).collect::<Vec<PathContent>>())?;
        let add = index.git(["update-index", "--add", "--replace", "-z", "--stdin"]);
        add.input(WorkPath::list(files)).run("record the changed files")?;
        index.write_tree()
    }
}

/// A rename or a new mode counts too, where the system records them.
fn last_changed(found: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since)
    }
    #[cfg(not(unix))]
    {
        found.modified().ok()
    }
}

/// At the latest. Deleting a file changes the nearest folder that is left.
fn when_deleted(path: &WorkPath, top: &Path) -> Option<SystemTime> {
    last_changed(&path.folders().rev().find_map(|folder| folder.look(top)).or_else(|| top.metadata().ok())?)
}
