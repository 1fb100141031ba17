//! The board branch as it was last fetched, which is all that a change is worked out from.

use super::Draft;
use crate::act::claims::Workplace;
use crate::audit::{Audit, Reach};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{FILE_BYTES, mebibytes};
use crate::document::Unreadable;
use crate::git::{Oid, PublicKey, Tip};
use crate::judge::{Guard, scope_under};
use crate::model::SETTINGS_FILE;
use crate::model::action::FileEdit;
use crate::model::identity::{Identity, Roster};
use crate::query::board::OpenBoard;
use crate::settings::Settings;
use crate::snapshot::{BoardAt, BoardBranch, Reader, boards_meant};

pub struct Landed<'a> {
    pub guard: &'a Guard<'a>,
    pub branch: &'a BoardBranch,
    pub tip: Tip,
    pub settings: &'a Settings,
    /// Why the defaults stand in for the settings, if they do.
    broken_settings: Option<&'a Unreadable>,
    pub reader: &'a Reader<'a>,
    /// The guard, the settings and the reader pass over the changes to the rules that its faults made.
    pub audit: &'a Audit,
}

impl<'a> Landed<'a> {
    /// Shows `look` the board branch, without fetching.
    pub fn with<T>(guard: &Guard<'_>, look: impl FnOnce(&Landed<'_>) -> Result<T>) -> Result<T> {
        Self::audited(guard, Reach::WhatIsNew, look)
    }

    /// The same, where the audit has that `reach`.
    pub fn audited<T>(guard: &Guard<'_>, reach: Reach, look: impl FnOnce(&Landed<'_>) -> Result<T>) -> Result<T> {
        let branch = BoardBranch::of_clone(guard.repo)?;
        let Some((commit, branch)) = branch.and_then(|branch| Some((branch.tip?, branch))) else {
            return Err(Error::usage("there is no board branch")
                .hint("commit the board to `main`, or name its branch with `git config kanban-guard.branch NAME`."));
        };
        let tip = guard.tip(commit)?;
        let audit = &match Audit::of(guard, &branch, None, reach) {
            // The next fetch gets the history, and every change starts with one.
            Err(error) if error.kind == ErrorKind::Shallow => Audit::default(),
            audit => audit?,
        };
        let guard = &audit.applied_to(guard);
        let scope = scope_under(guard, tip.tree, &[])?;
        let reader = scope.reader(&guard.repo.objects, guard.threads);
        let broken_settings = scope.broken_settings.as_ref();
        look(&Landed {
            guard,
            branch: &branch,
            tip,
            settings: &scope.settings,
            broken_settings,
            reader: &reader,
            audit,
        })
    }

    /// All the boards, or the one in the folder `only`.
    pub fn boards(&self, only: Option<&str>) -> Result<Vec<BoardAt<'a>>> {
        self.boards_in(self.tip.tree, only)
    }

    /// The same in a tree that a plan has made.
    pub fn boards_in(&self, tree: Oid, only: Option<&str>) -> Result<Vec<BoardAt<'a>>> {
        let boards = boards_meant(self.reader, tree, only);
        // The defaults do for a board that needs no settings. Any other would seem to be missing, or to have no claims.
        if let Some(why) = self.broken_settings {
            let has_claims = |board: &BoardAt<'_>| {
                board.config().ok().flatten().is_some_and(|config| config.rules().capabilities().has_claims())
            };
            if !boards.iter().flatten().any(has_claims) {
                return Err(why.as_error(SETTINGS_FILE));
            }
        }
        let boards = boards.map_err(|error| self.blaming_faults(error))?;
        Ok(boards.into_iter().map(|board| board.following(self.tip.commit)).collect())
    }

    /// Opens `board`, which may be in the landed tree or in one that a plan has made.
    pub fn open<'b>(&self, board: BoardAt<'b>) -> Result<OpenBoard<'b>> {
        let open = OpenBoard::read(self.guard.repo, board, self.audit)?;
        let mut open = open.ok_or_else(|| Error::usage(format!("{}/ holds no board", board.format().root())))?;
        open.forget_past_claims(self.guard.now)?;
        Ok(open)
    }

    /// For an error about something that is missing from the board.
    pub fn blaming_faults(&self, error: Error) -> Error {
        match self.audit.faults.is_empty() {
            true => error,
            false => error.hint("a fault that is not settled may have removed it. `kanban-guard audit` lists them."),
        }
    }

    /// The tip of the branch that work is merged into.
    pub fn code_tip(&self) -> Oid {
        self.branch.default.as_ref().map_or(self.tip.commit, |default| default.tip)
    }

    /// Shows `look` who the git author is to the settings and the boards' registries.
    pub fn with_author<T>(&self, look: impl FnOnce(Identity<'_>) -> Result<T>) -> Result<T> {
        let person = self.guard.repo.author();
        self.with_roster(|roster| look(roster.author(&person)))
    }

    /// The agent that acts here, if it is not the git identity itself.
    pub fn agent(&self) -> Result<Option<String>> {
        Workplace::with(self, None, |place, memory| place.agent(memory))
    }

    pub fn with_roster<T>(&self, look: impl FnOnce(&Roster<'_>) -> Result<T>) -> Result<T> {
        let boards = self.reader.boards(self.tip.tree);
        let configs: Vec<_> =
            boards.filter_map(|board| board.and_then(|board| board.config()).transpose()).collect::<Result<_>>()?;
        let registry = configs.iter().flat_map(|board_config| board_config.rules().registry()).collect();
        look(&self.settings.roster(registry))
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

    pub fn tree_after(&self, tree: Oid, draft: &Draft) -> Result<Oid> {
        let tree = if draft.entries.is_empty() { tree } else { self.guard.repo.graft(tree, &draft.entries)? };
        self.tree_with(tree, &draft.edits)
    }

    /// True if git is set to sign, or has a key while the board wants a signature: from the author, or by that very key.
    pub fn must_sign(&self) -> Result<bool> {
        let (repo, signers) = (self.guard.repo, &self.settings.signers);
        if signers.is_empty() || repo.config("user.signingKey").is_none() {
            return repo.config_flag("commit.gpgSign");
        }
        let has_keys = |author: Identity<'_>| Ok(signers.iter().any(|it| author.is(&it.handle) && !it.keys.is_empty()));
        let is_listed = |key: PublicKey| signers.iter().any(|signer| signer.keys.contains(&key));
        Ok(repo.config_flag("commit.gpgSign")?
            || self.with_author(has_keys)?
            || PublicKey::of_user(repo).is_some_and(is_listed))
    }
}
