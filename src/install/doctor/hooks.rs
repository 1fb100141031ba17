//! Whether git will run the guard.

use std::path::PathBuf;

use super::{Check, Health};
use crate::base::error::Result;
use crate::git::Repo;
use crate::install::files::{is_executable, mentions};
use crate::install::hook::Hook;
use crate::install::merge_driver::DRIVER_KEY;
use crate::install::site::Site;
use crate::install::{PATH_KEY, Side};

pub fn check(repo: &Repo, side: Side, on_path: &[PathBuf]) -> Result<Vec<Check>> {
    let site = Site::of(repo, side)?;
    let hooks = site.hooks(side);
    let mend = site.owned(side).err().and_then(|error| error.hint);
    let mend = mend.unwrap_or_else(|| format!("run:\n    {}", side.install_command()));
    let check = |hook: &Hook| match state(repo, hook, on_path) {
        Ok(found) => Check::sound(hook.name, format!("{} {found}", hook.path.display())),
        Err(fault) => Check::broken(hook.name, format!("{} {fault}", hook.path.display()), &mend),
    };
    let doubts = |hook: &Hook| {
        let (topic, access) = (hook.name, hook.doubt_of_access(repo).filter(|_| side == Side::Server));
        hook.check_unedited()
            .err()
            .into_iter()
            .chain(access)
            .map(move |doubt| Check::of_error(Health::Weak, topic, doubt))
    };
    Ok(hooks.iter().map(check).chain(hooks.iter().flat_map(doubts)).collect())
}

/// Whether a repository with a work tree has been set up to receive pushes as well.
pub fn also_serves(repo: &Repo) -> Result<bool> {
    Ok(Site::of(repo, Side::Server)?.hooks(Side::Server).iter().any(Hook::is_ours))
}

/// What the hook does, or what is wrong with it.
fn state(repo: &Repo, hook: &Hook, on_path: &[PathBuf]) -> Result<String, &'static str> {
    if !is_executable(&hook.path) {
        return Err(if hook.path.exists() { "is not executable, so git skips it" } else { "is not installed" });
    }
    if !hook.is_ours() {
        return caller(repo, hook).map(|caller| format!("calls the guard{caller}")).ok_or("does not call the guard");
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
    } else if mentions(&hook.path, "lefthook") {
        let stems = ["lefthook", ".lefthook", ".config/lefthook", "lefthook-local"];
        stems.iter().flat_map(|stem| ["yml", "yaml", "toml", "json"].map(|kind| format!("{stem}.{kind}"))).collect()
    } else {
        let calls = |line: &str| !line.trim_start().starts_with('#') && line.contains("kanban-guard");
        return std::fs::read_to_string(&hook.path).ok()?.lines().any(calls).then(String::new);
    };
    let top = repo.work_dir()?;
    let calls = |file: &&String| {
        [' ', '-'].iter().any(|joint| mentions(&top.join(file), &format!("kanban-guard{joint}{}", hook.name)))
    };
    configurations.iter().find(calls).map(|file| format!(" through {file}"))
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
