//! One hook on disk.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, cannot};
use super::kept::Kept;
use super::script;
use crate::error::{Error, Result};

pub struct Hook {
    pub name: &'static str,
    pub path: PathBuf,
    /// Where an earlier hook goes. A forge's folder of hooks needs no such place.
    kept: Option<Kept>,
}

impl Hook {
    pub fn named(name: &'static str, folder: &Path) -> Self {
        let at = |path: PathBuf| Self { name, path, kept: Some(Kept::beside(folder)) };
        let (usual, legacy) = (at(folder.join(name)), at(folder.join(format!("{name}.legacy"))));
        // The pre-commit framework renames the hook that it finds, and goes on running it.
        if legacy.is_ours() && files::mentions(&usual.path, "hook-impl") { legacy } else { usual }
    }

    pub fn dropped_in(name: &'static str, folder: &Path) -> Self {
        Self { name, path: folder.join("kanban-guard"), kept: None }
    }

    pub fn is_ours(&self) -> bool {
        script::is_ours(&self.text())
    }

    pub fn binary(&self) -> Option<PathBuf> {
        script::binary(&self.text()).map(PathBuf::from)
    }

    /// Refuses a script of the guard's that holds someone's own lines, which replacing or removing it would lose.
    pub fn check_unedited(&self) -> Result<()> {
        if !script::is_edited(&self.text()) {
            return Ok(());
        }
        let place = self.kept.as_ref().map_or_else(
            || "another executable file in its folder".to_owned(),
            |kept| format!("the executable script {}, which runs first", kept.path_of(self.name).display()),
        );
        Err(Error::usage(format!("{} has been edited since the guard wrote it", self.path.display())).hint(format!(
            "move your own commands to {place}.\n\
             Then delete the edited file, and run `kanban-guard install` or `uninstall` again."
        )))
    }

    /// Whether the earlier hook belongs to a manager that will write it again.
    pub fn is_managed(&self) -> bool {
        self.earlier().is_some_and(|earlier| {
            files::mentions(&earlier, "lefthook") || self.path.iter().any(|folder| folder == ".husky")
        })
    }

    /// The hook that was here first.
    pub fn earlier(&self) -> Option<PathBuf> {
        self.kept.as_ref().map(|kept| kept.path_of(self.name)).filter(|path| files::exists(path))
    }

    pub fn check_replaceable(&self) -> Result<()> {
        if !self.is_foreign() {
            return self.check_unedited();
        }
        match &self.kept {
            Some(kept) if !self.path.is_dir() => kept.check_room_for(&self.path, self.name),
            _ => {
                Err(Error::usage(format!("{} is in the way", self.path.display()))
                    .hint("rename it, then run this again."))
            }
        }
    }

    pub fn keep_earlier(&self) -> Result<()> {
        self.kept.as_ref().filter(|_| self.is_foreign()).map_or(Ok(()), |kept| kept.keep(&self.path, self.name))
    }

    /// Replaces what [`Self::keep_earlier`] has kept. Without `binary`, the script asks git config where it is.
    pub fn install(&self, binary: Option<&str>) -> Result<String> {
        let earlier = self.earlier();
        let script = script::write(self.name, binary, self.kept.as_ref().map(Kept::name).as_deref());
        let is_current =
            files::is_executable(&self.path) && fs::read(&self.path).is_ok_and(|old| old == script.as_bytes());
        if !is_current {
            files::replace(&self.path, script.as_bytes(), 0o755)?;
        }
        let verb = if is_current { "Already installed:" } else { "Installed" };
        let chained = earlier.map(|path| format!("; the hook that was there runs first, as {}", path.display()));
        Ok(format!("{verb} {}{}", self.path.display(), chained.unwrap_or_default()))
    }

    pub fn uninstall(&self) -> Result<Option<String>> {
        let path = self.path.display();
        let step = match self.earlier() {
            Some(earlier) if self.is_foreign() => {
                format!(
                    "Left {path}, which is not the guard's. The hook from before the guard is {}",
                    earlier.display()
                )
            }
            Some(earlier) => {
                fs::rename(earlier, &self.path).map_err(cannot("restore", &self.path))?;
                format!("Restored {path}")
            }
            None if self.is_ours() => {
                fs::remove_file(&self.path).map_err(cannot("remove", &self.path))?;
                format!("Removed {path}")
            }
            None => return Ok(None),
        };
        self.kept.as_ref().map(Kept::clear_away).transpose()?;
        Ok(Some(step))
    }

    fn is_foreign(&self) -> bool {
        files::exists(&self.path) && !self.is_ours()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned()
    }
}
