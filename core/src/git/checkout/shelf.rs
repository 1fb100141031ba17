//! A shelf is a folder in the common git directory that keeps what was taken out of a checkout and is nowhere else.
//!
//! ```text
//! salvaged/NAME/files/PATH     as it was on disk
//!               staged/PATH    as it was staged, where that differed
//!               stashes/       see `stash.rs`
//!               list           each PATH of `files`, with the version that git had of it
//! ```

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use gix::bstr::ByteSlice;

use super::journal::{holds_no_file, make_room};
use crate::git::{Oid, Repo, WorkPath, parse_id};

const FOLDER: &str = "salvaged";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shelf {
    pub folder: PathBuf,
}

impl Repo {
    /// A shelf called `name`, or `name.2` and so on. It is made when the first file is put on it.
    pub fn new_shelf(&self, name: &str) -> Shelf {
        let parent = self.shelves_folder();
        let mut shelf = Shelf { folder: parent.join(name) };
        for number in 2.. {
            if shelf.is_empty() {
                break;
            }
            shelf.folder = parent.join(format!("{name}.{number}"));
        }
        // A killed command may have left its list.
        shelf.remove_if_empty();
        shelf
    }

    /// Those that hold anything, the latest first.
    pub fn shelves(&self) -> Vec<Shelf> {
        let entries = fs::read_dir(self.shelves_folder()).into_iter().flatten().flatten();
        let mut shelves: Vec<Shelf> = entries.map(|entry| Shelf { folder: entry.path() }).collect();
        shelves.retain(|shelf| !shelf.is_empty());
        shelves.sort_by_key(|shelf| std::cmp::Reverse(shelf.folder.metadata().and_then(|it| it.modified()).ok()));
        shelves
    }

    fn shelves_folder(&self) -> PathBuf {
        self.absolute(self.common_dir()).join(FOLDER)
    }
}

impl Shelf {
    /// Without its number.
    pub fn name(&self) -> String {
        self.folder.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The files and folders on it, each with the version that git had of it.
    pub fn files(&self) -> Vec<(WorkPath, Option<Oid>)> {
        let list = fs::read(self.folder.join("list")).unwrap_or_default();
        let records = list.split_str("\0").filter_map(|record| record.split_once_str(" "));
        let version = |id: &[u8]| id.to_str().ok().and_then(parse_id);
        let mut files: Vec<_> = records.map(|(id, path)| (WorkPath(path.to_vec()), version(id))).collect();
        files.retain(|(path, _)| path.look(&self.files_folder()).is_some());
        files.sort();
        files.dedup_by(|a, b| a.0 == b.0);
        files
    }

    /// The paths of all that it keeps but stashes.
    pub fn listing(&self) -> Vec<String> {
        let mut paths: Vec<String> = self.files().iter().map(|(path, _)| path.to_string()).collect();
        let staged = self.staged_folder();
        let mut folders = vec![staged.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path());
                } else if let Ok(path) = entry.path().strip_prefix(&staged) {
                    paths.push(format!("{} (as it was staged)", path.display()));
                }
            }
        }
        paths.sort();
        paths
    }

    /// True if it has nothing but, perhaps, its list.
    pub fn is_empty(&self) -> bool {
        let mut parts = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        parts.all(|part| part.file_name() == "list" || holds_no_file(&part.path()))
    }

    pub fn remove_if_empty(&self) {
        if self.is_empty() {
            let _ = fs::remove_file(self.folder.join("list"));
            make_room(&self.folder);
            let _ = self.folder.parent().map(fs::remove_dir);
        }
    }

    pub(super) fn files_folder(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(super) fn staged_folder(&self) -> PathBuf {
        self.folder.join("staged")
    }

    pub(super) fn note(&self, path: &WorkPath, version: Option<Oid>) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let id = version.map(|id| id.to_string()).unwrap_or_default();
        let record = [id.as_bytes(), b" ", &path.0, b"\0"].concat();
        File::options().create(true).append(true).open(self.folder.join("list"))?.write_all(&record)
    }
}
