//! What one version of a task must hold. Every field is optional.

use super::pipeline::{Phase, Pipeline};
use super::task;
use super::task::{DEPENDENCIES, TIMEOUT_FORM, Task};
use crate::base::error::Result;
use crate::base::words::{choose, clip};
use crate::boards::Records;
use crate::document::Node;
use crate::git::EntryKind;
use crate::model::finding::Finding;
use crate::model::rules::Rule;

pub fn check(task: Task<'_>, out: &mut Vec<Finding>) {
    let mut expect = |key: &str, fits: &dyn Fn(&Node) -> bool, wanted: &str| {
        if let Some(node) = task.fields.get(key).filter(|node| !fits(node)) {
            let message = format!("`{key}` of {} is {}", task.id, node.describe());
            out.push(task.at(key, Rule::InvalidField, message, format!("make it {wanted}.")));
        }
    };
    expect("priority", &|node| node.integer().is_some(), "a whole number; 1 comes first");
    expect("timeout", &|_| task.timeout().is_some(), TIMEOUT_FORM);
    expect(DEPENDENCIES, &|node| node.text().is_none(), "a map of `slug: reason` pairs, or a list of slugs");
}

/// For `check`. An import may hold such tasks, and a commit that moves one there fails its replay.
pub fn check_stages(pipeline: &Pipeline, records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
    for path in records.changed {
        let place = task::stage_and_slug(path, EntryKind::File);
        let Some((stage, slug)) = place.filter(|(stage, _)| pipeline.phase(stage) == Phase::Unknown) else { continue };
        if let Some(task) =
            records.after.find(slug)?.iter().find(|file| file.path == *path).and_then(|file| file.readable())
        {
            out.push(unknown_stage(pipeline, Task(task), stage));
        }
    }
    Ok(())
}

pub fn unknown_stage(pipeline: &Pipeline, task: Task<'_>, stage: &str) -> Finding {
    let message = format!("{} is put in `{}`, which is not a stage of the pipeline", task.id, clip(stage));
    task.finding(Rule::IllegalTransition, message, format!("for its stage, {}", choose(stage, pipeline.stages())))
}
