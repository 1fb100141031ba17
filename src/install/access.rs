//! Whether the user who owns a server's repository, and so runs its hook, can use the files that the hook needs.

use std::path::Path;

use crate::base::error::Error;
use crate::git::Repo;

/// What the owner must be allowed, as the mode's bits for others.
#[derive(Clone, Copy)]
pub enum Permission {
    Run = 0o1,
    Read = 0o4,
    /// A script is read as well as run.
    Both = 0o5,
}

/// It goes by modes alone. ACLs and the owner's other groups are not known, so it can only warn.
#[cfg(unix)]
pub fn doubt(repo: &Repo, file: &Path, need: Permission) -> Option<Error> {
    use std::os::unix::fs::MetadataExt;

    use super::files::real;

    let (git_dir, target) = (real(repo.common_dir()), real(file));
    let owner = git_dir.metadata().ok().filter(|owner| owner.uid() != 0)?;
    let bars = |(path, need): &(&Path, Permission)| {
        path.metadata().is_ok_and(|about| {
            let class = if about.uid() == owner.uid() { 6 } else { 3 * u32::from(about.gid() == owner.gid()) };
            (about.mode() >> class) & *need as u32 != *need as u32
        })
    };
    // The owner evidently gets through the folders above the repository.
    let folders = [file, &target].into_iter().flat_map(|path| path.ancestors().skip(1));
    let folders = folders.filter(|folder| !git_dir.starts_with(folder)).map(|folder| (folder, Permission::Run));
    let (barrier, _) = folders.chain([(target.as_path(), need)]).find(bars)?;
    let (user, file, barrier) = (owner.uid(), file.display(), barrier.display());
    let cause = format!("user {user} owns this repository, but the mode of {barrier} seems to keep them from {file}");
    Some(Error::usage(cause).hint(
        "change that mode, or move the file to where they can use it and run `kanban-guard install --server` as them.",
    ))
}

#[cfg(not(unix))]
pub fn doubt(_: &Repo, _: &Path, _: Permission) -> Option<Error> {
    None
}
