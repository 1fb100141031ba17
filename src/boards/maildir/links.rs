//! Rules that span tasks: one file a slug, and dependencies.

use std::collections::{BTreeSet, HashSet};

use super::config::{Backend, Config};
use super::pipeline::DONE;
use super::task::{self, DEPENDENCIES, Task};
use crate::boards::{Links, View, duplicates};
use crate::error::Result;
use crate::finding::{Finding, Weight};
use crate::rules::Rule;
use crate::words::clip;

const ONE_FILE: &str = "keep the file that the board branch has, and remove the other: a claim that lost the race is \
                        given up.\nA different task needs a slug of its own.";

pub fn check(config: &Config, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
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
    out.extend(change.cycles.through(&new, DEPENDENCIES, &leaving, change.board, |item| Task(item).dependencies())?);
    Ok(())
}

fn dangling(config: &Config, task: Task<'_>, slug: &str) -> Finding {
    let message = format!("{} depends on {}, which is no task", task.id, clip(slug));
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
