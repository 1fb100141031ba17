//! The folder from which git, or a forge, runs a repository's hooks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files;
use super::hook::Hook;
use crate::base::error::{Error, Result};
use crate::git::Repo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookSide {
    /// Where commits are made.
    Clone,
    /// Where they are pushed to.
    Server,
}

impl HookSide {
    pub fn hook_names(self) -> &'static [&'static str] {
        match self {
            Self::Clone => &["pre-commit", "prepare-commit-msg", "commit-msg", "pre-push"],
            Self::Server => &["pre-receive"],
        }
    }

    pub fn install_command(self) -> &'static str {
        match self {
            Self::Clone => "kanban-guard install",
            Self::Server => "kanban-guard install --server",
        }
    }
}

const DROP_IN_FOLDER: &str = "pre-receive.d";
const GITLAB_FOLDER: &str = "custom_hooks";

pub struct HookSite {
    pub folder: PathBuf,
    /// Its files may be committed.
    pub in_work_tree: bool,
    /// Other repositories run it too, or it stands for no hooks at all, as `/dev/null` does.
    pub is_global: bool,
    /// A forge runs every file in it.
    is_drop_in: bool,
    /// It is a bare repository's own `hooks`, which a forge may pass over for `hooks/pre-receive.d`.
    needs_spare: bool,
}

pub fn is_gitlab(git_dir: &Path) -> bool {
    git_dir.join(GITLAB_FOLDER).is_dir() || git_dir.iter().any(|name| name == "@hashed")
}

impl HookSite {
    /// The one that is in use.
    pub fn of(repo: &Repo, side: HookSide) -> Result<Self> {
        let git_dir = files::real(repo.common_dir());
        if side == HookSide::Server && is_gitlab(&git_dir) {
            return Ok(Self::at(repo, &git_dir.join(GITLAB_FOLDER)).drop_in());
        }
        let own = Self::at(repo, &git_dir.join("hooks"));
        // Forgejo's own git configuration names one folder for all repositories, whose hook runs each one's drop-ins.
        let is_forgejos = |site: &Self| site.is_global && site.folder.join(DROP_IN_FOLDER).join("gitea").is_file();
        let site = match Self::configured(repo, side)? {
            Some(site) if side == HookSide::Server && is_forgejos(&site) => return Ok(own.drop_in()),
            Some(site) => site,
            None => Self { needs_spare: side == HookSide::Server && repo.work_dir().is_none(), ..own },
        };
        // Git knows nothing of such a folder, so it counts only if the hook beside it looks there.
        let dispatcher = Hook::named("pre-receive", &site.folder);
        let is_run = || {
            !dispatcher.is_ours() && [".d/", DROP_IN_FOLDER].iter().any(|sign| files::mentions(&dispatcher.path, sign))
        };
        Ok(if side == HookSide::Server && site.folder.join(DROP_IN_FOLDER).is_dir() && is_run() {
            site.drop_in()
        } else {
            site
        })
    }

    /// All that the repository owns, in use or not: `core.hooksPath` may have changed since the hooks were written.
    pub fn all(repo: &Repo, side: HookSide) -> Result<Vec<Self>> {
        let own = |name: &str| Self::at(repo, &repo.common_dir().join(name));
        let mut sites = vec![own("hooks"), Self::of(repo, side)?];
        sites.extend(Self::configured(repo, side)?);
        if side == HookSide::Server {
            sites.push(own("hooks").drop_in());
        }
        let mut seen = HashSet::new();
        sites.retain(|site| !site.is_global && seen.insert(site.folder.clone()));
        Ok(sites)
    }

    /// Refuses a folder that is not the repository's to change.
    pub fn owned(self, side: HookSide) -> Result<Self> {
        if !self.is_global {
            return Ok(self);
        }
        let why = if self.folder.exists() && !self.folder.is_dir() {
            "is not a folder"
        } else {
            "other repositories use too"
        };
        let calls = side.hook_names().iter().map(|name| format!("`kanban-guard {name} \"$@\"`"));
        Err(Error::usage(format!("core.hooksPath names {}, which {why}", self.folder.display())).hint(format!(
            "add {} to the hooks there; the guard passes any repository that has no board.\n\
                 Or give this repository hooks of its own, in place of the shared ones:\n    \
                 git config core.hooksPath \"$(git rev-parse --path-format=absolute --git-common-dir)/hooks\"\n    \
                 {}",
            crate::base::words::list(calls, "and"),
            side.install_command()
        )))
    }

    pub fn hooks(&self, side: HookSide) -> Vec<Hook> {
        let place = if self.is_drop_in { Hook::dropped_in } else { Hook::named };
        let spare = self.needs_spare.then(|| Hook::spare(&self.folder.join(DROP_IN_FOLDER)));
        side.hook_names().iter().map(|name| place(name, &self.folder)).chain(spare).collect()
    }

    fn configured(repo: &Repo, side: HookSide) -> Result<Option<Self>> {
        let listed = repo.ask_git(&["config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"])?;
        let words: Vec<&str> = listed.iter().flat_map(|listed| listed.split_terminator('\0')).collect();
        let Some(path) = words.last().map(Path::new) else { return Ok(None) };
        // A relative path starts where the hook runs, so it is another folder in each repository.
        let start = repo.work_dir().filter(|_| side == HookSide::Clone).unwrap_or(repo.git_dir());
        let site = Self::at(repo, &start.join(path));
        if path.as_os_str().is_empty() || site.folder.exists() && !site.folder.is_dir() {
            return Ok(Some(Self { is_global: true, ..site }));
        }
        let is_shared = |entry: &[&str]| {
            matches!(entry, [scope, other] if !["local", "worktree"].contains(scope)
                && files::real(&start.join(other)) == site.folder
                && (Path::new(other).is_absolute() || !site.folder.starts_with(files::real(start))))
        };
        Ok(Some(Self { is_global: words.chunks(2).any(is_shared), ..site }))
    }

    fn at(repo: &Repo, folder: &Path) -> Self {
        let folder = files::real(folder);
        let is_under = |top: &Path| folder.starts_with(files::real(top));
        // A linked work tree may be set to run the hooks in the main one.
        let main_tree = Some(files::real(repo.common_dir())).filter(|git_dir| git_dir.ends_with(".git"));
        let mut trees = repo.work_dir().into_iter().chain(main_tree.as_deref().and_then(Path::parent));
        let in_work_tree = trees.any(is_under) && !is_under(repo.common_dir());
        Self { folder, in_work_tree, is_global: false, is_drop_in: false, needs_spare: false }
    }

    fn drop_in(self) -> Self {
        Self { folder: self.folder.join(DROP_IN_FOLDER), is_drop_in: true, needs_spare: false, ..self }
    }
}
