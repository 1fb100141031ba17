//! Whether git will run the guard.

use std::path::{Path, PathBuf};

use super::host::Host;
use super::{Check, Health, configured};
use crate::base::error::Result;
use crate::git::Repo;
use crate::install::files::{entries, is_executable, mentions};
use crate::install::hook::Hook;
use crate::install::merge_driver::DRIVER_KEY;
use crate::install::site::HookSite;
use crate::install::{HookSide, PATH_KEY};

pub fn check(repo: &Repo, side: HookSide, on_path: &[PathBuf]) -> Result<Vec<Check>> {
    let site = HookSite::of(repo, side)?;
    let (spares, mut hooks): (Vec<Hook>, Vec<Hook>) = site.hooks(side).into_iter().partition(|hook| hook.is_spare);
    let mut checks = Vec::new();
    if Host::of(repo) == Host::Forgejo && !spares.is_empty() {
        hooks = spares;
    } else if hooks.iter().any(Hook::is_ours) {
        checks.extend(spares.iter().filter(|spare| !spare.is_ours()).map(missing_spare));
    }
    let mend = site.owned(side).err().and_then(|error| error.hint);
    let mend = mend.unwrap_or_else(|| format!("run:\n    {}", side.install_command()));
    let check = |hook: &Hook| -> Result<Check> {
        Ok(match state(repo, hook, on_path) {
            Ok(found) => skipped_by_lefthook(repo, hook)
                .unwrap_or_else(|| Check::sound(hook.name, format!("{} {found}", hook.path.display()))),
            // The guard's own script refuses everything when it is at fault, whatever else is set.
            Err(fault) => configured::check(repo, hook.name)?.filter(|_| !hook.is_ours()).unwrap_or_else(|| {
                let found = format!("{} {fault}", hook.path.display());
                if hook.name == "prepare-commit-msg" && !hook.is_ours() {
                    Check::weak(hook.name, format!("{found}, so a revert or a cherry-pick gets no stamp"), &mend)
                } else {
                    Check::broken(hook.name, found, &mend)
                }
            }),
        })
    };
    let doubts = |hook: &Hook| {
        let (topic, access) = (hook.name, hook.doubt_of_access(repo).filter(|_| side == HookSide::Server));
        hook.check_unedited()
            .err()
            .into_iter()
            .chain(access)
            .map(move |doubt| Check::of_error(Health::Weak, topic, doubt))
    };
    let states = hooks.iter().map(check).collect::<Result<Vec<_>>>()?;
    Ok(states.into_iter().chain(checks).chain(hooks.iter().flat_map(doubts)).collect())
}

/// Whether git will run the guard for this hook, by any means.
pub fn runs_guard(repo: &Repo, hook: &Hook) -> Result<bool> {
    let is_called = is_executable(&hook.path) && (hook.is_ours() || caller(repo, hook).is_some());
    Ok(is_called || configured::check(repo, hook.name)?.is_some_and(|check| check.health == Health::Sound))
}

fn missing_spare(spare: &Hook) -> Check {
    let found = format!("{} is not installed, and Forgejo would run no other hook", spare.path.display());
    Check::weak(spare.name, found, format!("run:\n    {}", HookSide::Server.install_command()))
}

/// lefthook skips a `pre-push` command unless the branch in hand has files to push, but always runs a script.
fn skipped_by_lefthook(repo: &Repo, hook: &Hook) -> Option<Check> {
    let top = repo.work_dir().filter(|_| hook.name == "pre-push" && !hook.is_ours() && is_lefthooks(hook))?;
    let help = "set it up as docs/install.md shows.";
    if !lefthook_scripts(top, hook).iter().any(|script| calls_guard(&top.join(script), hook)) {
        let found = "lefthook calls the guard as a command, which it skips for a push such as `git push origin x:main`";
        return Some(Check::weak(hook.name, found, help));
    }
    let passes_refs = lefthook_configurations().any(|file| mentions(&top.join(file), "use_stdin"));
    (!passes_refs).then(|| Check::broken(hook.name, "lefthook lacks `use_stdin`, so the guard sees no push", help))
}

fn is_lefthooks(hook: &Hook) -> bool {
    mentions(&hook.path, "lefthook")
}

fn lefthook_configurations() -> impl Iterator<Item = String> {
    let stems = ["lefthook", ".lefthook", ".config/lefthook", "lefthook-local"];
    stems.into_iter().flat_map(|stem| ["yml", "yaml", "toml", "json"].map(|kind| format!("{stem}.{kind}")))
}

/// Those in the hook's folder that a configuration names, from the top of the work tree.
fn lefthook_scripts(top: &Path, hook: &Hook) -> Vec<String> {
    let folder = format!(".lefthook/{}", hook.name);
    entries(&top.join(&folder))
        .iter()
        .filter_map(|script| script.file_name()?.to_str())
        .filter(|name| lefthook_configurations().any(|file| mentions(&top.join(file), name)))
        .map(|name| format!("{folder}/{name}"))
        .collect()
}

fn calls_guard(file: &Path, hook: &Hook) -> bool {
    [' ', '-'].iter().any(|joint| mentions(file, &format!("kanban-guard{joint}{}", hook.name)))
}

/// Whether a repository with a work tree has been set up to receive pushes as well.
pub fn also_serves(repo: &Repo) -> Result<bool> {
    Ok(HookSite::of(repo, HookSide::Server)?.hooks(HookSide::Server).iter().any(Hook::is_ours))
}

/// What the hook does, or what is wrong with it.
fn state(repo: &Repo, hook: &Hook, on_path: &[PathBuf]) -> Result<String, &'static str> {
    if !is_executable(&hook.path) {
        return Err(if hook.path.exists() { "is not executable, so git skips it" } else { "is not installed" });
    }
    if !hook.is_ours() {
        return caller(repo, hook).map(|caller| format!("calls the guard{caller}")).ok_or("does not call the guard");
    }
    if cfg!(unix) && mentions(&hook.path, "#!/bin/sh\r") {
        return Err("has CRLF line ends, so the shell cannot run it");
    }
    // In the order in which the script looks.
    let mut places = hook.binary().into_iter().chain(repo.config_path(PATH_KEY)).chain(on_path.iter().cloned());
    let binary = places.find(|path| is_executable(path)).ok_or("cannot find the binary, so it refuses everything")?;
    let earlier = hook.earlier().map(|path| format!(", after {}", path.display())).unwrap_or_default();
    Ok(format!("runs {}{earlier}", binary.display()))
}

/// How a hook that is someone else's calls the guard, if it does.
fn caller(repo: &Repo, hook: &Hook) -> Option<String> {
    let configurations: Vec<String> = if hook.path.iter().any(|folder| folder == ".husky") {
        vec![format!(".husky/{}", hook.name)]
    } else if mentions(&hook.path, "hook-impl") {
        vec![".pre-commit-config.yaml".into()]
    } else if is_lefthooks(hook) {
        lefthook_scripts(repo.work_dir()?, hook).into_iter().chain(lefthook_configurations()).collect()
    } else {
        let calls = |line: &str| !line.trim_start().starts_with('#') && line.contains("kanban-guard");
        return std::fs::read_to_string(&hook.path).ok()?.lines().any(calls).then(String::new);
    };
    let top = repo.work_dir()?;
    configurations.iter().find(|file| calls_guard(&top.join(file), hook)).map(|file| format!(" through {file}"))
}

pub fn merge_driver(repo: &Repo) -> Option<Check> {
    let command = repo.config(DRIVER_KEY)?;
    let binary = PathBuf::from(shlex::split(&command)?.first()?.replace("%%", "%"));
    Some(if binary.is_relative() || is_executable(&binary) {
        Check::sound("merge driver", command)
    } else {
        let found = format!("{} is gone, so stories that both sides changed will conflict", binary.display());
        Check::broken("merge driver", found, "run:\n    kanban-guard install --merge-driver")
    })
}
