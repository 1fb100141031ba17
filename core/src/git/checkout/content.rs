//! Which files on disk git could write again, byte for byte. Only those may be deleted.
//!
//! `git status` cannot tell: it passes over ignored and skipped files, and over what a clean filter strips.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::Path;

use gix::bstr::ByteSlice;

use super::journal::{MoveJournal, Stamp};
use crate::base::error::{Error, Result};
use crate::base::limits::FILE_BYTES;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{Entry, EntryKind, Oid, PathContent, Repo, WorkPath, parse_id};

/// Each with the stamp that it had before it was read.
#[derive(Default)]
pub struct Expendable(BTreeMap<WorkPath, Stamp>);

impl Expendable {
    pub fn has(&self, path: &WorkPath, found: &Metadata) -> bool {
        self.0.get(path) == Some(&Stamp::of(found))
    }

    /// Adds the files that are as a checkout of `versions` would write them.
    pub fn add(&mut self, repo: &Repo, journal: &MoveJournal, versions: &[PathContent]) -> Result<()> {
        let mut unlike_the_blob = Vec::new();
        for (path, entry, found) in self.candidates(repo, journal.top(), versions) {
            if blob_id(repo, &path.under(journal.top())) == Some(entry.id) {
                self.0.insert(path.clone(), Stamp::of(&found));
            } else {
                unlike_the_blob.push((path, entry, found));
            }
        }
        if unlike_the_blob.is_empty() {
            return Ok(());
        }
        let index = ScratchIndex::empty(repo, &journal.folder())?;
        let written = index.path().with_file_name("files");
        let placements: Vec<_> =
            unlike_the_blob.iter().map(|(path, entry, _)| ((*path).clone(), Some(*entry))).collect();
        index.place(&placements)?;
        index.check_out(placements.iter().map(|(path, _)| path), &written)?;
        for (path, _, found) in unlike_the_blob {
            let id = blob_id(repo, &path.under(journal.top()));
            if id.is_some() && id == blob_id(repo, &path.under(&written)) {
                self.0.insert(path.clone(), Stamp::of(&found));
            }
        }
        Ok(())
    }

    /// Adds the files that differ from `versions` only in line ends which git would not commit.
    pub fn add_despite_line_ends(&mut self, repo: &Repo, top: &Path, versions: &[PathContent]) -> Result<()> {
        for (path, entry, found) in self.candidates(repo, top, versions) {
            if !found.is_file() || found.len() > FILE_BYTES as u64 {
                continue;
            }
            let file = path.under(top);
            let text = fs::read(&file).map_err(|error| Error::io(format_args!("read {path}"), error))?;
            if repo.objects.scan_blob(entry.id, |blob| blob == text.replace("\r\n", "\n"))? == Ok(true) {
                let cleaned = repo.git(["hash-object", "--"]).args([path.under(Path::new(""))]);
                if parse_id(&cleaned.run(&format!("read {path}"))?) == Some(entry.id) {
                    self.0.insert(path.clone(), Stamp::of(&found));
                }
            }
        }
        Ok(())
    }

    /// The files that are not known to be expendable yet, and have the mode of their version.
    fn candidates<'a>(
        &self,
        repo: &Repo,
        top: &Path,
        versions: &'a [PathContent],
    ) -> Vec<(&'a WorkPath, Entry, Metadata)> {
        let mut candidates = Vec::new();
        for (path, entry) in versions.iter().filter(|(path, _)| !self.0.contains_key(path)) {
            if let Some((entry, found)) = entry.zip(path.look(top))
                && has_mode(repo, entry, &found)
            {
                candidates.push((path, entry, found));
            }
        }
        candidates
    }
}

fn has_mode(repo: &Repo, entry: Entry, found: &Metadata) -> bool {
    let is_off = |key: &str| repo.config(key).is_some() && repo.config_flag(key).is_ok_and(|on| !on);
    match entry.kind {
        EntryKind::File if found.is_file() => {
            is_executable(found).is_none_or(|is| is == entry.is_executable || is_off("core.fileMode"))
        }
        EntryKind::Symlink => found.is_symlink() || found.is_file() && is_off("core.symlinks"),
        _ => false,
    }
}

#[cfg(unix)]
fn is_executable(found: &Metadata) -> Option<bool> {
    Some(std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> Option<bool> {
    None
}

/// The id of a file's bytes or of a link's target, with no filter.
fn blob_id(repo: &Repo, path: &Path) -> Option<Oid> {
    let found = path.symlink_metadata().ok()?;
    if found.is_symlink() {
        let target = fs::read_link(path).ok()?;
        let bytes = target.as_os_str().as_encoded_bytes();
        return gix::objs::compute_hash(repo.gix.object_hash(), gix::objs::Kind::Blob, bytes).ok();
    }
    let mut hasher = gix::hash::hasher(repo.gix.object_hash());
    hasher.update(format!("blob {}\0", found.len()).as_bytes());
    let mut file = File::open(path).ok()?;
    let mut chunk = vec![0; 1 << 16];
    loop {
        match file.read(&mut chunk).ok()? {
            0 => return hasher.try_finalize().ok(),
            size => hasher.update(&chunk[..size]),
        }
    }
}
