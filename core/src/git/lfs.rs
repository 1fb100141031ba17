//! Git LFS sends its content from a `pre-push` hook, and board commands run no hook.

use std::time::Instant;

use super::{Oid, Repo};
use crate::base::error::Result;

const POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl Repo {
    /// Sends the LFS content of `tip` and its ancestors that `remote` lacks, if any of `blobs` is a pointer.
    pub fn push_large_files(&self, remote: &str, tip: Oid, blobs: &[Oid], deadline: Instant) -> Result<()> {
        // Without the filter a pointer is a file like any other, and this clone has no content for it.
        if ["filter.lfs.process", "filter.lfs.clean"].iter().all(|key| self.config(key).is_none()) {
            return Ok(());
        }
        for blob in blobs {
            if self.objects.scan_blob(*blob, |bytes| bytes.starts_with(POINTER))? == Ok(true) {
                let push = self.git(["lfs", "push", "--", remote, &tip.to_string()]).until(deadline);
                return push.run(&format!("send the Git LFS files to {remote}")).map(drop);
            }
        }
        Ok(())
    }
}
