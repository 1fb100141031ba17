//! The board branch as it was last fetched, which is all that a change is worked out from.

use crate::base::error::{Error, Result};
use crate::base::limits::{FILE_BYTES, mebibytes};
use crate::git::{Oid, Person, Tip};
use crate::judge::{Guard, scope_under};
use crate::model::action::FileEdit;
use crate::model::identity::Identity;
use crate::settings::Settings;
use crate::snapshot::{BoardBranch, Reader};

pub struct Landed<'a> {
    pub guard: &'a Guard<'a>,
    pub branch: &'a BoardBranch,
    pub tip: Tip,
    pub settings: &'a Settings,
    pub reader: &'a Reader<'a>,
}

impl Landed<'_> {
    /// Shows `look` the board branch, without fetching.
    pub fn with<T>(guard: &Guard<'_>, look: impl FnOnce(&Landed<'_>) -> Result<T>) -> Result<T> {
        let branch = BoardBranch::of_clone(guard.repo)?;
        let Some((commit, branch)) = branch.and_then(|branch| Some((branch.tip?, branch))) else {
            return Err(Error::usage("there is no board branch")
                .hint("commit the board to `main`, or name its branch with `git config kanban-guard.branch NAME`."));
        };
        let tip = guard.tip(commit)?;
        let scope = scope_under(guard, tip.tree, &[])?;
        let reader = scope.reader(&guard.repo.objects, guard.threads);
        look(&Landed { guard, branch: &branch, tip, settings: &scope.settings, reader: &reader })
    }

    /// The tip of the branch that work is merged into.
    pub fn code_tip(&self) -> Oid {
        self.branch.default.as_ref().map_or(self.tip.commit, |default| default.tip)
    }

    /// Shows `look` who the git author is to the settings and the boards' registries.
    pub fn with_author<T>(&self, look: impl FnOnce(Identity<'_>) -> Result<T>) -> Result<T> {
        self.with_identity(&self.guard.repo.author(), look)
    }

    pub fn with_identity<T>(&self, person: &Person, look: impl FnOnce(Identity<'_>) -> Result<T>) -> Result<T> {
        let boards = self.reader.boards(self.tip.tree);
        let configs: Vec<_> =
            boards.filter_map(|board| board.and_then(|board| board.config()).transpose()).collect::<Result<_>>()?;
        let registry = configs.iter().flat_map(|board_config| board_config.rules.board.registry()).collect();
        look(self.settings.roster(registry).author(person))
    }

    /// The bytes of the file at `path` under `tree`, as they were committed.
    pub fn bytes(&self, tree: Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let objects = self.reader.objects;
        let Some(entry) = objects.file(tree, path)? else { return Ok(None) };
        let too_large = |_| Error::usage(format!("{path} is over {}", mebibytes(FILE_BYTES)));
        objects.scan_blob(entry.id, <[u8]>::to_vec)?.map(Some).map_err(too_large)
    }

    /// A commit's `tree` after `edits`. The reader can read it at once.
    pub fn tree_with(&self, tree: Oid, edits: &[FileEdit]) -> Result<Oid> {
        let edits: Vec<_> = edits.iter().map(|edit| (edit.path.as_str(), edit.content.as_deref())).collect();
        self.guard.repo.write_tree(tree, &edits)
    }

    pub fn must_sign(&self) -> Result<bool> {
        self.guard.repo.config_flag("commit.gpgSign")
    }
}
