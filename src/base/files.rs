//! Files in a user's work tree.

use std::io::{self, Write};
use std::path::Path;

/// Gives an existing file new content in one step, so that a full disk cannot leave it half written. It keeps
/// its permissions, and a link to it stays a link.
pub fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let real = path.canonicalize()?;
    let mut next = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
    next.write_all(content)?;
    next.as_file().set_permissions(real.metadata()?.permissions())?;
    Ok(next.into_temp_path().persist(real)?)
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
