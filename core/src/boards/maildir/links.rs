//! Rules that span tasks: one file a slug, and dependencies.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::config::{Backend, Config};
use super::pipeline::{DONE, Phase};
use super::task;
use super::task::{DEPENDENCIES, Task};
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Index, Links, View, duplicates, may_spell};
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const ONE_FILE: &str = "keep the file that the board branch has, and remove the other: a claim that lost the race is \
                        given up.\nA different task needs a slug of its own.";

static DEPENDENCIES_KEY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(DEPENDENCIES));

/// Tasks by each slug that they depend on.
static DEPENDENTS: Index = Index {
    name: "dependents",
    prefilter: |_, bytes| may_spell(bytes, &DEPENDENCIES_KEY),
    keys: |item| Task(item).dependencies().into_iter().map(str::to_owned).collect(),
};

pub fn check(config: &Config, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
    out.extend(orphans(config, change)?);
    let Some(new) = change.new.map(Task) else { return Ok(()) };
    out.extend(duplicates::second_file(change, ONE_FILE)?);
    let old = change.old.map(Task);
    let mut seen: HashSet<&str> = old.iter().flat_map(|old| old.dependencies()).collect();
    let added: Vec<&str> = new.dependencies().into_iter().filter(|slug| seen.insert(slug)).collect();
    for slug in &added {
        if *slug == new.id {
            let message = format!("{} depends on itself", new.id);
            out.push(new.at(DEPENDENCIES, Rule::DependencyCycle, message, "remove that dependency."));
        } else if change.board.find(slug)?.is_empty() {
            out.push(dangling(config, new, slug));
        }
    }
    // Under a new slug, a task may close a cycle with the dependencies it had.
    let leaving = if old.is_some_and(|old| old.id != new.id) { new.dependencies() } else { added };
    out.extend(change.cycles.through(&new, DEPENDENCIES, &leaving, change.board, &DEPENDENTS)?);
    Ok(())
}

/// An open task is free to go, so this only warns.
fn orphans(config: &Config, change: &Links<'_>) -> Result<Option<Finding>> {
    let may_be_claimed = change.new.is_none() && config.backend == Backend::Shared;
    let leaves = |old: &Task<'_>| change.new.is_none_or(|new| new.id != old.id) && !may_be_claimed;
    let Some(gone) = change.old.map(Task).filter(leaves) else { return Ok(None) };
    if config.pipeline.phase(gone.stage()) != Phase::Open || !change.board.find(&gone.id)?.is_empty() {
        return Ok(None);
    }
    let dependents = change.board.indexed(&DEPENDENTS, &gone.id)?;
    Ok((!dependents.is_empty()).then(|| {
        let names = list(dependents.iter().map(|task| clip(&task.id)), "and");
        let message = format!("{} is gone, but is a dependency of {names}", gone.id);
        let help = "change or remove that dependency: a task that waits for it can never be claimed.";
        gone.finding(Rule::DanglingReference, message, help).weight(Weight::Light).remedy(Remedy::None)
    }))
}

fn dangling(config: &Config, task: Task<'_>, slug: &str) -> Finding {
    let message = format!("{} depends on {}, which is not a task", task.id, clip(slug));
    let help = "write the task's file name without `.md`, or add that task in the same commit.";
    match config.backend {
        Backend::Shared => {
            let help = format!("if it is in flight, all is well. Otherwise {help}");
            task.at(DEPENDENCIES, Rule::DanglingReference, message, help).weight(Weight::Light)
        }
        _ => task.at(DEPENDENCIES, Rule::DanglingReference, message, help),
    }
}

/// The dependencies that are not in `done/`, each with where it is.
pub fn open_dependencies(task: Task<'_>, board: &dyn View) -> Result<Vec<String>> {
    let mut open = Vec::new();
    for slug in BTreeSet::from_iter(task.dependencies()) {
        let files = board.find(slug)?;
        if !files.iter().any(|file| task::stage_of(&file.path) == DONE) {
            let place = files.first().map_or_else(|| "missing".into(), |file| clip(task::stage_of(&file.path)));
            open.push(format!("{} ({place})", clip(slug)));
        }
    }
    Ok(open)
}
