//! An index of our own, in which trees and files are prepared without touching the user's.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::child::Git;
use super::{Oid, PathContent, Repo, WorkPath, cannot_write, parse_id};
use crate::base::error::{Error, Result};

/// It lasts as long as this value.
pub(super) struct ScratchIndex<'a> {
    repo: &'a Repo,
    folder: TempDir,
    /// The commit or tree whose `.gitattributes` files count, if not those on disk.
    pub attributes: Option<Oid>,
}

impl<'a> ScratchIndex<'a> {
    pub fn of_tree(repo: &'a Repo, tree: Oid) -> Result<Self> {
        let index = Self::empty(repo, &repo.absolute(repo.git_dir()))?;
        index.git(["read-tree", &tree.to_string()]).run("read a tree")?;
        Ok(index)
    }

    pub fn empty(repo: &'a Repo, parent: &Path) -> Result<Self> {
        let folder = TempDir::with_prefix_in("kanban-guard-", parent).map_err(|error| cannot_write(parent, &error))?;
        Ok(Self { repo, folder, attributes: None })
    }

    pub fn copy_of(repo: &'a Repo, original: &Path, parent: &Path) -> Result<Self> {
        let index = Self::empty(repo, parent)?;
        match copy_with_time(original, &index.path()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot_write(parent, &error)),
            _ => Ok(index),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git<'a> {
        self.repo.git(["-c", "core.splitIndex=false"]).args(args).variable("GIT_INDEX_FILE", self.path())
    }

    /// A file replaces a folder that is in its way, and the other way round.
    pub fn place(&self, placements: &[PathContent]) -> Result<()> {
        let nothing = Oid::null(self.repo.gix.object_hash());
        let mut lines = Vec::new();
        for (path, entry) in placements {
            let (mode, id) = entry.map_or((0, nothing), |entry| (entry.mode(), entry.id));
            lines.extend([format!("{mode:o} {id}\t").as_bytes(), &path.0, b"\0"].concat());
        }
        self.git(["update-index", "-z", "--index-info"]).input(lines).run("write an index").map(drop)
    }

    /// Writes these files under `folder` as a checkout would, through the user's filters.
    pub fn check_out<'p>(&self, paths: impl IntoIterator<Item = &'p WorkPath>, folder: &Path) -> Result<()> {
        let paths = WorkPath::list(paths);
        if paths.is_empty() {
            return Ok(());
        }
        let mut prefix = OsString::from("--prefix=");
        prefix.extend([folder.as_os_str(), "/".as_ref()]);
        let mut command = self.git(["checkout-index", "-z", "--stdin"]).args([prefix]).input(paths);
        if let Some(source) = self.attributes {
            command = command.variable("GIT_ATTR_SOURCE", source.to_string());
        }
        command.run("write the new files").map(drop)
    }

    pub fn write_tree(&self) -> Result<Oid> {
        // A partial clone need not fetch the files to name them.
        let id = self.git(["write-tree", "--missing-ok"]).run("write a tree")?;
        parse_id(&id).ok_or_else(|| Error::io("write a tree", id))
    }
}

/// Git tells by an index's own time which files may have changed unnoticed, so a copy must keep it.
pub(super) fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let found = source.metadata()?;
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(found.modified()?)?;
    copy.set_permissions(found.permissions())
}
