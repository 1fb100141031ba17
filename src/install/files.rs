//! Changing files so that nobody sees half a change.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::base::error::{Error, Result};

/// For `map_err`. `verb` completes "cannot … PATH".
pub fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::io(format_args!("{verb} {}", path.display()), error)
}

/// Also true of a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        read => read.map(Some).map_err(cannot("read", path)),
    }
}

/// Whether the file can be read and holds `words`.
pub fn mentions(path: &Path, words: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, words.as_bytes()).is_some())
}

/// The paths in a folder, which need not exist.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The path without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real(folder).join(name),
        None => path.to_owned(),
    })
}

/// Puts `content` at `path` in one step. A link there is replaced, not followed.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    prepare(path, content, mode).and_then(|file| Ok(file.persist(path)?)).map_err(cannot("write", path))
}

/// Writes a new file in one step, and tells whether it did. Whatever is at `path` stays, unless it is an empty file.
pub fn create(path: &Path, content: &str) -> Result<bool> {
    let is_empty = path.symlink_metadata().is_ok_and(|about| about.is_file() && about.len() == 0);
    if exists(path) && (content.is_empty() || !is_empty) {
        return Ok(false);
    }
    let mode = if content.starts_with("#!") { 0o755 } else { 0o644 };
    let place = |file: TempPath| Ok(if is_empty { file.persist(path) } else { file.persist_noclobber(path) }?);
    prepare(path, content.as_bytes(), mode).and_then(place).map(|()| true).map_err(cannot("write", path))
}

fn prepare(path: &Path, content: &[u8], mode: u32) -> io::Result<TempPath> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    crate::base::files::prepare(path, content, platform::permissions(mode))
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::PermissionsExt;
    pub use std::os::unix::fs::symlink;

    use super::fs;

    pub fn permissions(mode: u32) -> Option<fs::Permissions> {
        Some(fs::Permissions::from_mode(mode))
    }
}

#[cfg(not(unix))]
mod platform {
    pub use std::os::windows::fs::symlink_file as symlink;

    use super::fs;

    pub fn permissions(_: u32) -> Option<fs::Permissions> {
        None
    }
}

pub use platform::symlink;

pub use crate::base::files::is_executable;
