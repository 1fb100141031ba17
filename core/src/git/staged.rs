//! The index and the work tree as trees in memory.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::index::entry::Flags;
use gix::objs::Kind;

use super::tree::append;
use super::{Objects, Oid, Repo};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{FILE_BYTES, FOLDER_DEPTH};

const FOLDER: u32 = 0o040_000;
const FILE: u32 = 0o100_644;
const SYMLINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;

impl Repo {
    /// The tree that a commit made now would have.
    pub fn index_tree(&self) -> Result<Oid> {
        // `git commit -a` and `git commit PATH` commit a temporary index.
        let path = self.environment.get("GIT_INDEX_FILE").map_or_else(|| self.git_dir().join("index"), PathBuf::from);
        let index = gix::index::File::at_or_default(path, self.gix.object_hash(), true, Default::default())
            .map_err(|error| Error::io("read the index", error))?;
        Staged { objects: &self.objects, index: &index }.folder(index.entries(), 0, index.tree(), 0)
    }

    /// A tree of just those files and folders of the work tree that `paths` name, less what git ignores. What
    /// a sparse checkout leaves out is as the index has it.
    pub fn work_tree(&self, paths: &[&str]) -> Result<Oid> {
        let top = self.work_dir().ok_or_else(|| {
            Error::usage("this repository has no work tree").hint("name a commit instead, with `--rev HEAD`.")
        })?;
        let mut root = Folder::default();
        for line in self.unignored_files(top, paths)? {
            let Some((path, left_out)) = listed_file(&line) else { continue };
            let Ok(relative) = path.to_path() else { continue };
            let full = top.join(relative);
            let entry = read_file(&self.objects, &full)
                .map_err(|error| Error::io(format_args!("read {}", full.display()), error))?;
            if let Some(entry) = entry.or(left_out) {
                root.insert(path.strip_suffix(b"/").unwrap_or(path), entry);
            }
        }
        root.add_in_memory(&self.objects)
    }

    fn unignored_files(&self, top: &Path, paths: &[&str]) -> Result<Vec<Vec<u8>>> {
        let failed = |cause: &dyn std::fmt::Display| Error::io("list the work tree with `git ls-files`", cause);
        let absolute = |path: &Path| std::path::absolute(path).map_err(|error| failed(&error));
        let output = std::process::Command::new("git")
            .current_dir(top)
            .env("GIT_DIR", absolute(self.git_dir())?)
            .env("GIT_WORK_TREE", absolute(top)?)
            .args([
                "--literal-pathspecs",
                "-c",
                "core.fsmonitor=false",
                "ls-files",
                "-z",
                "-cots",
                "--exclude-standard",
                "--",
            ])
            .args(paths.iter().map(|path| if path.is_empty() { "." } else { path }))
            .output()
            .map_err(|error| failed(&error))?;
        if !output.status.success() {
            return Err(failed(&output.stderr.trim().as_bstr()));
        }
        Ok(output.stdout.split_str("\0").filter(|path| !path.is_empty()).map(<[u8]>::to_vec).collect())
    }
}

type ModeAndId = (u32, Oid);

/// Reads `? PATH` or `TAG MODE ID STAGE\tPATH`. The mode and id are given if a sparse checkout leaves the file out.
fn listed_file(line: &[u8]) -> Option<(&[u8], Option<ModeAndId>)> {
    if let Some(untracked) = line.strip_prefix(b"? ") {
        return Some((untracked, None));
    }
    let (about, path) = line.split_once_str("\t")?;
    let left_out = match about.to_str().ok()?.split(' ').collect::<Vec<_>>()[..] {
        ["S", mode, id, _] => u32::from_str_radix(mode, 8).ok().zip(super::parse_id(id)),
        _ => None,
    };
    Some((path, left_out))
}

struct Staged<'a> {
    objects: &'a Objects,
    index: &'a gix::index::State,
}

impl Staged<'_> {
    /// `entries` are those of one folder, whose path with its slash is `prefix` bytes long.
    fn folder(
        &self,
        mut entries: &[gix::index::Entry],
        prefix: usize,
        cached: Option<&gix::index::extension::Tree>,
        depth: usize,
    ) -> Result<Oid> {
        if let Some(cached) = cached.filter(|tree| tree.num_entries.is_some() && self.objects.contains(tree.id)) {
            return Ok(cached.id);
        }
        if depth > FOLDER_DEPTH {
            return Err(Error::new(ErrorKind::Limit, format!("folders are nested over {FOLDER_DEPTH} deep")));
        }
        let mut listing = Vec::new();
        while let Some(entry) = entries.first() {
            let path = entry.path(self.index);
            let rest = path.get(prefix..).unwrap_or_default();
            if entry.stage_raw() != 0 {
                let hint = "resolve it and `git add` it; `git status` lists every conflict.";
                return Err(Error::usage(format!("{path} has an unresolved conflict")).hint(hint));
            }
            let mut taken = 1;
            match rest.find_byte(b'/') {
                // A sparse index holds a whole folder as one entry.
                Some(slash) if slash + 1 == rest.len() => append(&mut listing, FOLDER, &rest[..slash], entry.id),
                Some(slash) => {
                    let (name, inner) = (&rest[..slash], &path[..=prefix + slash]);
                    taken = entries.partition_point(|entry| entry.path(self.index).starts_with(inner)).max(1);
                    let cached = cached.and_then(|tree| tree.children.iter().find(|child| *child.name == *name));
                    let id = self.folder(&entries[..taken], inner.len(), cached, depth + 1)?;
                    if id != self.objects.empty_tree() {
                        append(&mut listing, FOLDER, name, id);
                    }
                }
                None if entry.flags.intersects(Flags::INTENT_TO_ADD | Flags::REMOVE) => {}
                None => append(&mut listing, entry.mode.bits(), rest, entry.id),
            }
            entries = &entries[taken..];
        }
        self.objects.add_in_memory(Kind::Tree, listing)
    }
}

/// Part of the work tree. A folder's name carries its slash, which gives git's order.
#[derive(Default)]
struct Folder(BTreeMap<Vec<u8>, FolderMember>);

enum FolderMember {
    File(u32, Oid),
    Folder(Folder),
}

impl Folder {
    fn insert(&mut self, path: &[u8], (mode, id): (u32, Oid)) {
        let Some(slash) = path.find_byte(b'/') else {
            self.0.insert(path.to_vec(), FolderMember::File(mode, id));
            return;
        };
        let member = self.0.entry(path[..=slash].to_vec()).or_insert_with(|| FolderMember::Folder(Self::default()));
        if let FolderMember::Folder(folder) = member {
            folder.insert(&path[slash + 1..], (mode, id));
        }
    }

    fn add_in_memory(&self, objects: &Objects) -> Result<Oid> {
        let mut listing = Vec::new();
        for (name, member) in &self.0 {
            match member {
                FolderMember::File(mode, id) => append(&mut listing, *mode, name, *id),
                FolderMember::Folder(folder) => {
                    append(&mut listing, FOLDER, &name[..name.len() - 1], folder.add_in_memory(objects)?)
                }
            }
        }
        objects.add_in_memory(Kind::Tree, listing)
    }
}

/// The mode and id of a file, or `None` if it has been deleted.
fn read_file(objects: &Objects, path: &Path) -> std::io::Result<Option<(u32, Oid)>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let kind = match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        found => found?.file_type(),
    };
    let mut bytes = Vec::new();
    if kind.is_file() {
        // One byte over the limit is enough to be refused.
        std::fs::File::open(path)?.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    }
    let mode = if kind.is_file() {
        FILE
    } else if kind.is_symlink() {
        SYMLINK
    } else {
        SUBMODULE
    };
    Ok(Some((mode, objects.add_in_memory(Kind::Blob, bytes).map_err(std::io::Error::other)?)))
}
