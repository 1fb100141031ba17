//! Files on disk. One is written in one step, so that neither a reader nor a full disk finds half of it.

use std::fs::Permissions;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

/// Puts `content` at `path`, for this user only. A link there is replaced, not followed.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    Ok(prepare(path, content, None)?.persist(path)?)
}

/// Gives an existing file new content. It keeps its permissions, and a link to it stays a link.
pub fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let real = path.canonicalize()?;
    Ok(prepare(&real, content, Some(real.metadata()?.permissions()))?.persist(real)?)
}

/// A temporary file beside `path`, ready to take its place. Its name starts with a dot, so a forge that runs every file
/// of a folder skips it.
pub fn prepare(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<TempPath> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(content)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    // Closed first, because a file that is open for writing cannot be run.
    Ok(file.into_temp_path())
}

/// Whether an editor or a file system put this beside the real file: `.#a.md`, `~$a.md`, `._a.md`.
pub fn is_debris(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    [".#", "~$", "._"].iter().any(|start| name.starts_with(start))
}

/// True if Windows takes this file name for a device, whatever its extension. Git there refuses to check it out.
pub fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_lowercase();
    let port = stem.strip_prefix("com").or_else(|| stem.strip_prefix("lpt"));
    matches!(stem.as_str(), "aux" | "con" | "nul" | "prn") || matches!(port.map(str::as_bytes), Some([b'0'..=b'9']))
}

pub fn is_executable(path: &Path) -> bool {
    let Ok(file) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o111 == 0 {
        return false;
    }
    file.is_file()
}
