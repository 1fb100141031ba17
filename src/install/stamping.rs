//! No claim without a stamp: the hooks that a claim installs where none of the guard's would run.

use std::path::{Path, PathBuf};

use super::doctor::runs_guard;
use super::hook::Hook;
use super::site::{HookSide, HookSite};
use super::{files, install_hooks};
use crate::act::Effort;
use crate::base::error::{Error, Result};
use crate::git::Repo;

/// Gives the folder in which hooks were installed, if any had to be.
pub fn keep_hooks(repo: &Repo, binary: &dyn Fn() -> Result<PathBuf>, effort: Effort) -> Result<Option<PathBuf>> {
    let names = ["commit-msg", "prepare-commit-msg"];
    let is_installed = |name| {
        let hook = Hook::named(name, &repo.common_dir().join("hooks"));
        hook.is_ours() && files::is_executable(&hook.path)
    };
    // The usual case is worth no call of git.
    if repo.work_dir().is_none() || !repo.has_config("core.hooksPath") && names.into_iter().all(is_installed) {
        return Ok(None);
    }
    let site = HookSite::of(repo, HookSide::Clone)?;
    let [stamps, prepares] = names.map(|name| runs_guard(repo, &Hook::named(name, &site.folder)));
    let (stamps, prepares) = (stamps?, prepares?);
    let is_ours_to_change = !site.is_global && !is_tracked(repo, &site)?;
    let mut hooks: Vec<Hook> = site.hooks(HookSide::Clone).into_iter().map(Hook::behind_framework).collect();
    if stamps {
        // An earlier set-up lacks only `prepare-commit-msg`. It is completed if that is safe, and `doctor` reports any other.
        let is_guards = Hook::named("commit-msg", &site.folder).is_ours();
        let may_add = |hook: &Hook| hook.name == "prepare-commit-msg" && (is_guards || !files::exists(&hook.path));
        hooks.retain(|hook| hook.is_ours() || may_add(hook));
        if prepares || !is_ours_to_change || hooks.iter().any(|hook| hook.check_replaceable().is_err()) {
            return Ok(None);
        }
    } else if !is_ours_to_change {
        return Err(unstamped(site));
    }
    hooks.iter().try_for_each(Hook::check_replaceable)?;
    if hooks.is_empty() || effort == Effort::Check {
        return Ok(None);
    }
    if site.in_work_tree && !site.folder.exists() {
        // As husky does with its folder, which a new work tree lacks. `git add -A` must not commit these hooks.
        files::replace(&site.folder.join(".gitignore"), b"*\n", 0o644)?;
    }
    install_hooks(repo, &site, &hooks, &binary()?)?;
    Ok(Some(site.folder))
}

fn is_tracked(repo: &Repo, site: &HookSite) -> Result<bool> {
    let main_tree = files::real(repo.common_dir()).parent().map(Path::to_owned);
    let mut tops = repo.work_dir().map(files::real).into_iter().chain(main_tree);
    match tops.find_map(|top| Some(site.folder.strip_prefix(top).ok()?.to_string_lossy().replace('\\', "/"))) {
        Some(folder) if site.in_work_tree => Ok(repo.objects.folder(repo.index_tree()?, &folder)?.is_some()),
        _ => Ok(false),
    }
}

fn unstamped(site: HookSite) -> Error {
    let folder = site.folder.display().to_string();
    let mend = site.owned(HookSide::Clone).err().and_then(|error| error.hint);
    Error::usage(format!("no hook in {folder} would stamp your commits, so nothing was claimed")).hint(
        mend.unwrap_or_else(|| {
            "that folder is committed. Add the guard's hooks to it, and commit them:\n    kanban-guard install".into()
        }),
    )
}
