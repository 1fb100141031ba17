//! The folder that keeps the hooks which were there before the guard.
//!
//! Hooks choose what to do by their own name, and find other files by their own folder. So an earlier hook keeps its
//! name, in a folder at the same depth, among links to everything that was beside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::files::cannot;
use super::{Side, files};
use crate::base::error::{Error, Result};

const SUFFIX: &str = ".before-kanban-guard";
/// Git does not follow a link to this file, so it is copied.
const IGNORE_FILE: &str = ".gitignore";

pub struct Kept {
    hooks: PathBuf,
    folder: PathBuf,
}

impl Kept {
    pub fn beside(hooks: &Path) -> Self {
        let mut folder = hooks.as_os_str().to_owned();
        folder.push(SUFFIX);
        Self { hooks: hooks.to_owned(), folder: folder.into() }
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn check_room_for(&self, hook: &Path, name: &str) -> Result<()> {
        let place = self.path_of(name);
        let content = |path: &Path| (fs::read_link(path).ok(), fs::read(path).ok());
        if files::exists(&place) && content(&place) != content(hook) {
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
            match fs::read_link(hook) {
                _ if files::exists(&place) => Ok(()),
                Ok(target) => files::symlink(target, place),
                Err(_) => fs::hard_link(hook, &place).or_else(|_| fs::copy(hook, &place).map(drop)),
            }
        };
        keep().map_err(cannot("set aside", hook))
    }

    /// Removes the folder once it keeps no hook, unless something else has been put there.
    pub fn clear_away(&self) -> Result<()> {
        let entries = files::entries(&self.folder);
        if entries.iter().any(|entry| is_hook(entry)) {
            return Ok(());
        }
        for entry in entries {
            let is_link = fs::read_link(&entry).is_ok_and(|target| target == self.way_back(&entry));
            if is_link || entry.ends_with(IGNORE_FILE) {
                fs::remove_file(&entry).map_err(cannot("remove", &entry))?;
            }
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
        } else if sibling.ends_with(IGNORE_FILE) {
            fs::copy(sibling, link).map(drop)
        } else {
            files::symlink(self.way_back(sibling), link)
        }
    }

    /// Relative, so that it survives a move of the repository and can be committed.
    fn way_back(&self, file: &Path) -> PathBuf {
        Path::new("..").join(self.hooks.file_name().unwrap_or_default()).join(file.file_name().unwrap_or_default())
    }
}

/// Whether it has the name of a hook that the guard writes.
fn is_hook(path: &Path) -> bool {
    [Side::Clone, Side::Server].iter().flat_map(|side| side.hook_names()).any(|name| path.ends_with(name))
}
