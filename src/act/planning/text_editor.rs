//! A file for the user to write in with git's editor. It outlives a command that does not land it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::act::notes::{Note, PlanningNote};
use crate::act::{Ending, Outcome};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::words::shell;
use crate::git::{Repo, cannot_write};

/// In the git directory that all work trees share. Each edit has a folder of its own there.
const FOLDER: &str = "kanban-guard-edits";

pub struct Scratch {
    path: PathBuf,
    /// It holds the user's text from an earlier command.
    was_kept: bool,
}

impl Scratch {
    /// `name` is the file's, so that the editor knows its kind.
    pub fn new(repo: &Repo, name: &str, content: &[u8]) -> Result<Self> {
        let parent = repo.environment.here.join(repo.common_dir()).join(FOLDER);
        let make = || {
            fs::create_dir_all(&parent)?;
            let path = tempfile::Builder::new().prefix("").tempdir_in(&parent)?.keep().join(name);
            fs::write(&path, content)?;
            dunce::canonicalize(path)
        };
        Ok(Self { path: make().map_err(|error| cannot_write(&parent, &error))?, was_kept: false })
    }

    /// One that an earlier command kept.
    pub fn kept(repo: &Repo, path: &Path) -> Result<Self> {
        let is_ours = |path: &PathBuf| path.ancestors().nth(2).is_some_and(|folder| folder.ends_with(FOLDER));
        let path = dunce::canonicalize(repo.environment.here.join(path)).ok().filter(is_ours).ok_or_else(|| {
            Error::usage(format!("{} is no edit that was kept", path.display())).hint("start again without `--resume`.")
        })?;
        Ok(Self { path, was_kept: true })
    }

    /// A file beside this one, which goes when it does.
    pub fn companion(&self, suffix: &str) -> Self {
        Self { path: self.path.with_added_extension(suffix), ..*self }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        fs::read(&self.path).map_err(|error| Error::io(format_args!("read {}", self.path.display()), error))
    }

    /// In one step, so that a full disk loses nothing.
    pub fn write(&self, content: &[u8]) -> Result<()> {
        files::replace(&self.path, content)
            .map_err(|error| Error::io(format_args!("write {}", self.path.display()), error))
    }

    /// What the file holds once the editor has closed. `otherwise` tells how to do without one.
    pub fn edit(&self, repo: &Repo, otherwise: &str) -> Result<Vec<u8>> {
        let before = self.read()?;
        let edited = repo.run_editor(&self.path);
        let after = self.read()?;
        let Err(error) = edited else { return Ok(after) };
        if after == before && !self.was_kept {
            self.discard();
            return Err(error.hint(format!("set `core.editor` or GIT_EDITOR, {otherwise}")));
        }
        Err(error.hint(format!("nothing has landed. Your text is kept in {}", self.shown())))
    }

    pub fn shown(&self) -> String {
        shell(&self.path.to_string_lossy())
    }

    pub fn discard(&self) {
        // What cannot be removed harms nothing.
        let _ = self.path.parent().map(fs::remove_dir_all);
    }

    /// `again` is the command that takes the text up again.
    pub fn keep_unless_landed(&self, mut outcome: Outcome, again: &str) -> Outcome {
        let advice = format!("Your text is kept. To go on with it:\n    {again}");
        match &mut outcome.ending {
            Ending::Landed(_) | Ending::AlreadySo => self.discard(),
            Ending::Failed(error) => {
                error.hint = Some(error.hint.iter().cloned().chain([advice]).collect::<Vec<_>>().join("\n"));
            }
            _ => outcome.notes.push(Note::Planning(PlanningNote::TextKept { again: again.to_owned() })),
        }
        outcome
    }
}
