//! The folder that keeps the hooks which were there before the guard.
//!
//! Hooks choose what to do by their own name, and find other files by their own folder. So an earlier hook keeps its
//! name, in a folder at the same depth, among links to everything that was beside it. Where links cannot be made, as
//! for most users of Windows, copies stand in for them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::files::cannot;
use super::{HookSide, files};
use crate::base::error::{Error, Result};

const SUFFIX: &str = ".before-kanban-guard";
/// Git does not follow a link to this file, so it is copied.
const IGNORE_FILE: &str = ".gitignore";

pub struct EarlierHooks {
    hooks: PathBuf,
    folder: PathBuf,
    symlink: fn(PathBuf, PathBuf) -> io::Result<()>,
}

impl EarlierHooks {
    pub fn beside(hooks: &Path) -> Self {
        let mut folder = hooks.as_os_str().to_owned();
        folder.push(SUFFIX);
        Self { hooks: hooks.to_owned(), folder: folder.into(), symlink: files::symlink }
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Whether it keeps a hook of this name. Before the guard had such a hook, the place may have got a link to a neighbour.
    pub fn has(&self, name: &str) -> bool {
        let place = self.path_of(name);
        files::exists(&place) && !self.is_link_back(&place)
    }

    fn is_link_back(&self, entry: &Path) -> bool {
        fs::read_link(entry).is_ok_and(|target| target == self.way_back(entry))
    }

    pub fn check_room_for(&self, hook: &Path, name: &str) -> Result<()> {
        let place = self.path_of(name);
        let content = |path: &Path| (fs::read_link(path).ok(), fs::read(path).ok());
        if self.has(name) && content(&place) != content(hook) {
            let cause = format!("{} has replaced the guard's hook, which ran {}", hook.display(), place.display());
            return Err(Error::usage(cause).hint("delete the one that is no longer wanted, then run this again."));
        }
        let leads_here = |other: &PathBuf| {
            let target = fs::read_link(other).map(|target| self.hooks.join(target));
            target.is_ok_and(|target| {
                target.ends_with(name) && target.parent().map(files::real).as_ref() == Some(&self.hooks)
            })
        };
        match self.siblings().find(leads_here) {
            None => Ok(()),
            Some(link) => {
                let cause = format!("{} is a link to {name}, and would run the guard in its place", link.display());
                Err(Error::usage(cause).hint("make it a copy instead of a link, then run this again."))
            }
        }
    }

    /// The hook stays where it is until it is replaced, so there is no moment without one.
    pub fn keep(&self, hook: &Path, name: &str) -> Result<()> {
        let keep = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            fs::set_permissions(&self.folder, self.hooks.metadata()?.permissions())?;
            for sibling in self.siblings() {
                self.link_to(&sibling)?;
            }
            let place = self.path_of(name);
            if self.is_link_back(&place) {
                fs::remove_file(&place)?;
            }
            match fs::read_link(hook) {
                _ if files::exists(&place) => Ok(()),
                Ok(target) => (self.symlink)(target, place.clone()).or_else(|_| copy(hook, &place)),
                Err(_) => fs::hard_link(hook, &place).or_else(|_| fs::copy(hook, &place).map(drop)),
            }
        };
        keep().map_err(cannot("set aside", hook))
    }

    /// Removes the folder once it keeps no hook, unless something else has been put there.
    pub fn clear_away(&self) -> Result<()> {
        let entries = files::entries(&self.folder);
        if entries.iter().any(|entry| is_hook(entry) && !self.is_link_back(entry)) {
            return Ok(());
        }
        for entry in entries {
            let removed = if self.is_link_back(&entry) || entry.ends_with(IGNORE_FILE) {
                fs::remove_file(&entry)
            } else {
                remove_copy(&self.folder.join(self.way_back(&entry)), &entry)
            };
            removed.map_err(cannot("remove", &entry))?;
        }
        drop(fs::remove_dir(&self.folder));
        Ok(())
    }

    fn siblings(&self) -> impl Iterator<Item = PathBuf> {
        let is_sample = |path: &Path| path.extension().is_some_and(|extension| extension == "sample");
        files::entries(&self.hooks).into_iter().filter(move |path| !is_hook(path) && !is_sample(path))
    }

    fn link_to(&self, sibling: &Path) -> io::Result<()> {
        let link = self.folder.join(sibling.file_name().unwrap_or_default());
        if files::exists(&link) {
            Ok(())
        } else if sibling.ends_with(IGNORE_FILE) || cfg!(windows) && sibling.is_dir() {
            // On Windows, a link of this kind cannot lead to a folder.
            copy(sibling, &link)
        } else {
            (self.symlink)(self.way_back(sibling), link.clone()).or_else(|_| copy(sibling, &link))
        }
    }

    /// Relative, so that it survives a move of the repository and can be committed.
    fn way_back(&self, file: &Path) -> PathBuf {
        Path::new("..").join(self.hooks.file_name().unwrap_or_default()).join(file.file_name().unwrap_or_default())
    }
}

/// Whether it has the name of a hook that the guard writes.
fn is_hook(path: &Path) -> bool {
    [HookSide::Clone, HookSide::Server].iter().flat_map(|side| side.hook_names()).any(|name| path.ends_with(name))
}

/// Copies a file, or a folder with all that it holds.
fn copy(original: &Path, place: &Path) -> io::Result<()> {
    if !original.is_dir() {
        return fs::copy(original, place).map(drop);
    }
    fs::create_dir_all(place)?;
    fs::read_dir(original)?.try_for_each(|entry| entry.and_then(|it| copy(&it.path(), &place.join(it.file_name()))))
}

/// Removes what is at `place` as far as `original` has the same, so that nothing is lost.
fn remove_copy(original: &Path, place: &Path) -> io::Result<()> {
    if place.is_symlink() || files::real(original) == files::real(place) {
        return Ok(());
    }
    if place.is_dir() && original.is_dir() {
        for entry in files::entries(place) {
            remove_copy(&original.join(entry.file_name().unwrap_or_default()), &entry)?;
        }
        drop(fs::remove_dir(place));
    } else if fs::read(place).is_ok_and(|copied| fs::read(original).is_ok_and(|bytes| bytes == copied)) {
        fs::remove_file(place)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_stand_in_for_links_and_go_away_unless_they_differ() {
        let top = tempfile::tempdir().unwrap();
        let hooks = top.path().join("hooks");
        fs::create_dir_all(hooks.join("lib")).unwrap();
        for file in ["pre-commit", "helper", "lib/shared", "lib/edited"] {
            fs::write(hooks.join(file), file).unwrap();
        }
        let kept = EarlierHooks {
            symlink: |_, _| Err(io::ErrorKind::PermissionDenied.into()),
            ..EarlierHooks::beside(&hooks)
        };
        kept.keep(&hooks.join("pre-commit"), "pre-commit").unwrap();
        for file in ["pre-commit", "helper", "lib/shared"] {
            assert_eq!(fs::read_to_string(kept.path_of(file)).unwrap(), file);
        }

        fs::remove_file(kept.path_of("pre-commit")).unwrap();
        fs::write(kept.path_of("lib/edited"), "mine").unwrap();
        kept.clear_away().unwrap();
        assert_eq!(files::entries(&kept.folder), [kept.path_of("lib")]);
        assert_eq!(files::entries(&kept.path_of("lib")), [kept.path_of("lib/edited")]);
        assert!(hooks.join("lib/shared").is_file());
    }
}
