//! What is guarded in this repository, and what is not.

mod configured;
mod hooks;
mod host;
mod settings;
mod signers;

use std::path::PathBuf;

pub(super) use self::hooks::runs_guard;
use super::HookSide;
use crate::act::claims::Memory;
use crate::audit::Audit;
use crate::base::error::{Error, Result};
use crate::base::words::{count, list, shell};
use crate::boards::LLM_KANBAN;
use crate::git::{Repo, join, short};
use crate::judge::{CheckSource, Guard, check};
use crate::model::SETTINGS_FILE;
use crate::model::rules::Level;
use crate::query::overview::{Overview, overview};
use crate::snapshot::{BoardBranch, Remote};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Sound,
    /// The guard works, but leaves something open.
    Weak,
    /// It does not do its job.
    Broken,
}

pub struct Check {
    pub health: Health,
    pub topic: &'static str,
    pub found: String,
    pub details: Vec<String>,
    pub help: Option<String>,
}

impl Check {
    fn sound(topic: &'static str, found: impl Into<String>) -> Self {
        Self { health: Health::Sound, topic, found: found.into(), details: Vec::new(), help: None }
    }

    fn weak(topic: &'static str, found: impl Into<String>, help: impl Into<String>) -> Self {
        Self { health: Health::Weak, help: Some(help.into()), ..Self::sound(topic, found) }
    }

    fn broken(topic: &'static str, found: impl Into<String>, help: impl Into<String>) -> Self {
        Self { health: Health::Broken, ..Self::weak(topic, found, help) }
    }

    fn of_error(health: Health, topic: &'static str, error: Error) -> Self {
        Self { health, help: error.hint, ..Self::sound(topic, error.cause) }
    }
}

/// The administrator's settings file.
pub struct Overlay {
    pub path: PathBuf,
    /// Why it cannot be read.
    pub fault: Option<Error>,
}

/// `on_path` are the binaries that a shell would find.
pub fn diagnose(guard: &Guard<'_>, overlay: Option<&Overlay>, on_path: &[PathBuf]) -> Result<Vec<Check>> {
    let repo = guard.repo;
    let side = if repo.work_dir().is_some() { HookSide::Clone } else { HookSide::Server };
    let branch = BoardBranch::of_clone(repo)?;
    let audit = Audit::as_fetched(guard, branch.as_ref());
    let guard = &audit.applied_to(guard);
    let faults = audit.faults.len();
    let tip = branch.as_ref().and_then(|branch| branch.tip).map(CheckSource::Commit);
    let source = if side == HookSide::Clone { Some(CheckSource::WorkTree) } else { tip };
    let overview = |source: Option<CheckSource>| source.map(|source| overview(guard, source)).transpose();
    let landed = overview(tip)?;
    let unborn = || Overview { settings: guard.overlay.clone().unwrap_or_default(), ..Overview::default() };
    let here = overview(source)?.unwrap_or_else(unborn);

    let mut checks = hooks::check(repo, side, on_path)?;
    let also_serves = side == HookSide::Clone && hooks::also_serves(repo)?;
    if also_serves {
        checks.extend(hooks::check(repo, HookSide::Server, on_path)?);
    }
    if also_serves || side == HookSide::Server {
        checks.extend(host::check_server(repo, &landed.as_ref().unwrap_or(&here).settings)?);
    }
    checks.extend(host::check_jj(repo));
    checks.extend(hooks::merge_driver(repo));
    checks.push(board(guard, &here, source)?);
    checks.extend(source.map(|_| missing_boards(&here)).unwrap_or_default());
    checks.push(board_branch(repo, branch.as_ref()));
    checks.extend((faults > 0).then(|| {
        let found = format!("the board branch has {}", count(faults, "unsettled fault"));
        Check::weak("audit", found, "`kanban-guard audit` says what to do.")
    }));
    if let Some(branch) = branch.as_ref().filter(|_| side == HookSide::Server) {
        checks.extend(unborn_default(repo, branch)?);
    }
    checks.extend(overlay.and_then(|overlay| settings::overlay(repo, side, overlay)));
    checks.extend(settings::check(guard, &here, landed.as_ref(), overlay.map(|overlay| overlay.path.as_path())));
    checks.extend(settings::since(repo, &here, landed.as_ref().zip(branch.and_then(|branch| branch.tip))));
    if let Some(source) = source {
        checks.extend(signers::check(guard, landed.as_ref().unwrap_or(&here), tip.unwrap_or(source))?);
    }
    if side == HookSide::Clone {
        checks.extend([author(repo, &here), claim(repo)]);
    }
    checks.extend(here.boards.iter().filter(|board| board.format == LLM_KANBAN && board.registry.is_empty()).map(
        |board| {
            let found =
                format!("{} has no registry of agents, so any name may claim, or move another's story", board.label);
            Check::weak("registry", found, format!("list the agents' handles in {}.", join(&board.root, "agents.yaml")))
        },
    ));
    Ok(checks)
}

fn board(guard: &Guard<'_>, here: &Overview, source: Option<CheckSource>) -> Result<Check> {
    let Some(source) = source else { return unborn_board(guard.repo) };
    if here.boards.is_empty() {
        let help = format!("start one with `kanban-guard init`, or say where it is under `boards` in {SETTINGS_FILE}.");
        return Ok(Check::broken("board", "none was found, so every change passes", help));
    }
    let verdict = check(guard, source, &[])?;
    let labels = list(here.boards.iter().map(|board| &board.label), "and");
    let found = format!("{labels}, with {}", count(verdict.items.unwrap_or(0), "item"));
    Ok(match verdict.count(Level::Error) {
        0 => Check::sound("board", found),
        errors => {
            Check::weak("board", format!("{found} and {}", count(errors, "error")), "`kanban-guard check` lists them.")
        }
    })
}

/// On a server that has no board branch.
fn unborn_board(repo: &Repo) -> Result<Check> {
    let branches = Remote::server(repo).branches()?;
    if branches.is_empty() {
        return Ok(Check::weak("board", "nothing has been pushed yet", "push the board branch."));
    }
    let found = format!("the board branch is not among {}", list(branches.iter().map(|(name, _)| name), "and"));
    Ok(Check::weak("board", found, "push it, or name the right one with `git config kanban-guard.branch`."))
}

fn missing_boards(here: &Overview) -> Vec<Check> {
    let found: Vec<(&str, &str)> = here.boards.iter().map(|board| (board.format, board.root.as_str())).collect();
    here.settings
        .missing_boards(&found)
        .into_iter()
        .map(|listed| {
            let found = format!("`boards` lists {} at {}/, but none is there", listed.name(), listed.root());
            Check::weak("board", found, "mend its `format` or its `path`, which starts at the top of the repository.")
        })
        .collect()
}

fn board_branch(repo: &Repo, branch: Option<&BoardBranch>) -> Check {
    let (topic, configured) = ("board branch", repo.config("kanban-guard.branch").is_some());
    let choose = "name it:\n    git config kanban-guard.branch main";
    let Some(branch) = branch else { return Check::weak(topic, "none was found", choose) };
    let place = branch.remote.as_ref().map(|remote| format!(" of {remote}")).unwrap_or_default();
    let named = format!("{}{place}{}", branch.name, if configured { " (git config kanban-guard.branch)" } else { "" });
    match branch.tip {
        Some(tip) => Check::sound(topic, format!("{named}, at {}", short(tip))),
        None if configured => Check::weak(topic, format!("{named} does not exist"), "create it, or mend the name."),
        None => Check::sound(topic, format!("{named}, which has no commits yet")),
    }
}

/// `git init --bare` leaves HEAD at `master`, whichever branch is pushed.
fn unborn_default(repo: &Repo, branch: &BoardBranch) -> Result<Option<Check>> {
    let server = Remote::server(repo);
    let Some(default) = server.default_branch()?.filter(|default| *default != branch.name) else { return Ok(None) };
    Ok((server.board_branch(&[&default])?.as_ref() == Some(&default)).then(|| {
        let found = format!("HEAD names {default}, which does not exist; whoever creates it makes it the board branch");
        let head = shell(&format!("refs/heads/{}", branch.name));
        Check::weak("board branch", found, format!("point HEAD at {}:\n    git symbolic-ref HEAD {head}", branch.name))
    }))
}

fn author(repo: &Repo, here: &Overview) -> Check {
    let (person, roster) = (repo.author(), here.roster());
    if person.name.is_empty() && person.email.is_empty() {
        return Check::weak("author", "git has no name for you", "set `user.name` and `user.email` with `git config`.");
    }
    let (identity, who) = (roster.author(&person), format!("{} <{}>", person.name, person.email));
    let Some(handle) = identity.handle else {
        let found = format!("{who} maps to no listed handle, only to one that is spelt like the name or the address");
        return Check::weak("author", found, identity.mapping_to("HANDLE"));
    };
    let roles = [(identity.is_maintainer, ", a maintainer"), (identity.is_registered, ", a registered agent")];
    let roles: String = roles.into_iter().filter_map(|(has, role)| has.then_some(role)).collect();
    Check::sound("author", format!("{who} is {handle}{roles}"))
}

fn claim(repo: &Repo) -> Check {
    match Memory::load(repo).map(|memory| memory.of_work_tree().cloned()) {
        Ok(Some(claim)) => Check::sound("claim", format!("this work tree remembers {}", claim.line)),
        Ok(None) => Check::sound("claim", "this work tree remembers none"),
        Err(error) => Check::of_error(Health::Broken, "claim", error),
    }
}
