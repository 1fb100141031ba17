//! Rewriting a user's file so that a full disk or a crash cannot leave it half written.

use std::io::{self, Write};
use std::path::Path;

/// Gives an existing file new content in one step. It keeps its permissions, and a link to it stays a link.
pub fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let real = path.canonicalize()?;
    let mut next = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    next.write_all(content)?;
    next.as_file().set_permissions(real.metadata()?.permissions())?;
    Ok(next.into_temp_path().persist(real)?)
}
