//! Setting a repository up and leaving it again. Each step is atomic and can be repeated, so a run that was cut
//! short is mended by the next.

mod access;
pub mod doctor;
mod files;
mod fix;
mod hook;
mod init;
mod kept;
mod merge_driver;
mod script;
mod site;
mod stamping;

use std::fs::File;
use std::path::Path;

pub use self::fix::fix;
use self::hook::Hook;
pub use self::init::forge::{Download, Forge, ForgeOptions};
pub use self::init::{InitOptions, Moved, init, init_branch};
pub use self::site::HookSide;
use self::site::HookSite;
pub use self::stamping::keep_hooks;
use crate::act::claims::Memory;
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::boards::LLM_KANBAN;
use crate::git::Repo;
use crate::judge::Guard;
use crate::query::overview::expected_roots;

/// Where hooks that may be committed find the binary.
const PATH_KEY: &str = "kanban-guard.path";

/// What was done, a line for each thing.
pub type Steps = Vec<String>;

/// Makes the hooks of `side` run `binary`.
pub fn install(guard: &Guard<'_>, side: HookSide, binary: &Path, with_merge_driver: bool) -> Result<Steps> {
    let repo = guard.repo;
    if side == HookSide::Clone && repo.work_dir().is_none() {
        return Err(Error::usage("this repository has no work tree, so nobody commits in it")
            .hint("to judge the pushes that it receives:\n    kanban-guard install --server"));
    }
    let binary_text = as_text(binary)?;
    let site = HookSite::of(repo, side)?.owned(side)?;
    let hooks: Vec<Hook> = site.hooks(side).into_iter().map(Hook::behind_framework).collect();
    // Whatever can be foreseen fails before the first file changes.
    hooks.iter().try_for_each(Hook::check_replaceable)?;
    let story_folders = with_merge_driver.then(|| expected_roots(guard, LLM_KANBAN)).transpose()?;

    let mut steps = install_hooks(repo, &site, &hooks, binary)?;
    match story_folders {
        Some(roots) => steps.push(merge_driver::install(repo, binary_text, &roots)?),
        None => steps.extend(merge_driver::follow_binary(repo, binary_text)?),
    }
    if site.in_work_tree {
        steps.extend(advice_for_other_clones(repo, &site.folder));
    }
    if side == HookSide::Server {
        for doubt in hooks.iter().filter_map(|hook| hook.doubt_of_access(repo)) {
            steps.extend([format!("warning: {doubt}"), format!("  help: {}", doubt.hint.unwrap_or_default())]);
        }
    }
    if hooks.iter().any(Hook::is_managed) {
        steps.push(
            "husky and lefthook write their hooks anew from time to time, which drops the guard. To keep it, call \
             it from their configuration instead, as docs/install.md shows."
                .into(),
        );
    }
    Ok(steps)
}

fn install_hooks(repo: &Repo, site: &HookSite, hooks: &[Hook], binary: &Path) -> Result<Steps> {
    let binary = as_text(binary)?;
    let _turn = wait_for_turn(repo);
    if site.in_work_tree {
        set_config(repo, PATH_KEY, binary)?;
    }
    // All are kept before any is replaced, because one may be a link to another.
    hooks.iter().try_for_each(Hook::keep_earlier)?;
    hooks.iter().map(|hook| hook.install((!site.in_work_tree).then_some(binary))).collect()
}

fn as_text(binary: &Path) -> Result<&str> {
    binary.to_str().filter(|path| !path.contains(char::is_control)).ok_or_else(|| {
        Error::usage(format!("a hook cannot name {binary:?}")).hint("move the binary to a path of plain UTF-8 text.")
    })
}

/// For hooks that were written to `folder`, in a work tree.
fn advice_for_other_clones(repo: &Repo, folder: &Path) -> Steps {
    let top = repo.work_dir().map(files::real).unwrap_or_default();
    let is_ignored = || {
        let hook = folder.join("pre-commit");
        let asked = ["--work-tree", &top.to_string_lossy(), "check-ignore", "-q", &hook.to_string_lossy()];
        repo.ask_git(&asked).is_ok_and(|answer| answer.is_some())
    };
    match folder.strip_prefix(&top).ok().filter(|_| !is_ignored()) {
        None => vec!["These hooks are not committed from here, so each clone needs `kanban-guard install`.".into()],
        Some(relative) => vec![
            format!(
                "{} is in the work tree. Commit it, with any folder beside it that is named above.",
                folder.display()
            ),
            "Git does not clone its configuration, so each other clone needs the binary on PATH, and:".into(),
            format!("    git config core.hooksPath {}", shell(&relative.to_string_lossy())),
        ],
    }
}

/// Takes away all that [`install`] may have set up, on either side, and puts earlier hooks back.
pub fn uninstall(repo: &Repo) -> Result<Steps> {
    let _turn = wait_for_turn(repo);
    let mut hooks = Vec::new();
    for side in [HookSide::Clone, HookSide::Server] {
        hooks.extend(HookSite::all(repo, side)?.iter().flat_map(|site| site.hooks(side)));
    }
    hooks.iter().try_for_each(Hook::check_unedited)?;
    let mut steps = Steps::new();
    for hook in &hooks {
        steps.extend(hook.uninstall()?);
    }
    steps.extend(merge_driver::uninstall(repo)?);
    unset_config(repo, PATH_KEY)?;
    let mut memory = Memory::load_or_blank(repo);
    memory.forget_all();
    memory.save()?;
    Ok(steps)
}

/// Two runs at once could each take the other's hook for the user's. Where locks are not supported, there is none.
fn wait_for_turn(repo: &Repo) -> Option<File> {
    File::open(repo.common_dir()).ok().filter(|folder| folder.lock().is_ok())
}

fn set_config(repo: &Repo, key: &str, value: &str) -> Result<()> {
    repo.ask_git(&["config", "--local", "--replace-all", key, value]).map(drop)
}

/// Tells whether the key was set. Git drops a section with its last key.
fn unset_config(repo: &Repo, key: &str) -> Result<bool> {
    let is_set = repo.ask_git(&["config", "--local", "--get", key])?.is_some();
    if is_set {
        repo.ask_git(&["config", "--local", "--unset-all", key])?;
    }
    Ok(is_set)
}
