//! What has been worked out from a repository's objects, kept in its git directory, where no push can write.
//!
//! A file starts with a digest of all that its content depends on, and ends with a checksum. So one that is stale, torn
//! or damaged reads as missing, and no result depends on it.

use std::hash::BuildHasher;
use std::path::PathBuf;

use foldhash::quality::FixedState;

use super::{Objects, digest};
use crate::base::files;

pub(super) const CACHE_FOLDER: &str = "kanban-guard-cache";

pub struct CacheFile {
    /// `None` where the cache is turned off.
    path: Option<PathBuf>,
    header: String,
}

impl Objects {
    /// A pusher chooses part of `depends_on`, but must have no say in `name`, or pushes could fill the disk with files.
    pub fn cache_file(&self, name: &str, depends_on: &str) -> CacheFile {
        let header = digest(format!("{} {depends_on}", env!("SOURCE_DIGEST")).as_bytes());
        CacheFile { path: self.cache_folder().map(|folder| folder.join(name)), header }
    }
}

impl CacheFile {
    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = std::fs::read(self.path.as_ref()?).ok()?;
        let (content, sum) = bytes.strip_prefix(self.header.as_bytes())?.split_last_chunk()?;
        let end = (*sum == checksum(content)).then_some(self.header.len() + content.len())?;
        bytes.truncate(end);
        bytes.drain(..self.header.len());
        Some(bytes)
    }

    /// Where it cannot be written, the next run only has the work to do again.
    pub fn write(&self, content: &[u8]) {
        let Some(path) = &self.path else { return };
        if path.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok()) {
            files::replace(path, &[self.header.as_bytes(), content, &checksum(content)].concat()).ok();
        }
    }
}

fn checksum(content: &[u8]) -> [u8; 8] {
    FixedState::default().hash_one(content).to_le_bytes()
}
