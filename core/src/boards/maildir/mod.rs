//! Maildir backlogs: a task's folder is its stage, and a log at the end of its file says how it got there.

mod actions;
mod body;
mod config;
mod content;
mod entry;
mod links;
mod pipeline;
mod replay;
mod step;
mod task;

use std::sync::Arc;

use self::config::{AGENTS, Backend, Config};
use self::pipeline::{DOING, DONE, FAILED, Phase, TODO};
use self::task::{LOG, Task};
use super::{
    Acting, Board, Capabilities, Card, ConfigFiles, Configured, Format, Links, Placement, Priority, Records, Role,
    Stage, Step, View,
};
use crate::base::error::Result;
use crate::document::Unreadable;
use crate::git::EntryKind;
use crate::model::action::Proposal;
use crate::model::finding::Finding;
use crate::model::item::{Fingerprint, Item, State};

pub const NAME: &str = "maildir";

/// With more entries than this in the board's folder, an index finds a slug sooner than a look into each.
const FOLDERS_SEARCHED: usize = 64;
/// How many finished tasks are read to see whether they have logs.
const TASKS_SAMPLED: usize = 8;

pub fn place(placement: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    Ok(Arc::new(Maildir { root: placement.root, is_listed: placement.listed.is_some() }))
}

struct Maildir {
    root: String,
    is_listed: bool,
}

impl Format for Maildir {
    fn name(&self) -> &'static str {
        NAME
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        let Some(agents) = config.get(AGENTS) else { return Ok(self.is_listed && files.has_items()?) };
        let has_tasks = |stage: &str| files.any_entry(stage, &mut |name, kind| task::slug_of(name, kind).is_some());
        Ok(self.is_listed
            || has_tasks(TODO)?
            || has_tasks(DOING)?
            || agents.as_deref().is_ok_and(config::names_backend)
            // A board does not stop being one when its last task is finished.
            || has_logs(files, DONE)?
            || has_logs(files, FAILED)?)
    }

    fn config_paths(&self) -> &'static [&'static str] {
        &[AGENTS]
    }

    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        config::configure(config, next)
    }

    fn role(&self, path: &str, kind: EntryKind) -> Role {
        match task::stage_and_slug(path, kind) {
            Some(_) => Role::Item,
            None if self.owns_folder() || path == AGENTS => Role::Record,
            None => Role::Foreign,
        }
    }

    fn key_in_path(&self, path: &str) -> Option<String> {
        task::stage_and_slug(path, EntryKind::File).map(|(_, slug)| slug.to_owned())
    }

    fn paths_for(&self, slug: &str, files: &dyn View) -> Result<Option<Vec<String>>> {
        let (mut paths, mut seen) = (Vec::new(), 0);
        let is_crowded = files.any_entry("", &mut |stage, kind| {
            paths.extend((kind == EntryKind::Folder).then(|| format!("{stage}/{slug}.md")));
            seen += 1;
            seen > FOLDERS_SEARCHED
        })?;
        Ok((!is_crowded).then_some(paths))
    }

    fn likeness(&self, item: &Item) -> Option<String> {
        let log: Vec<&str> = item.log(LOG).iter().map(|entry| entry.text.as_str()).collect();
        Some(if log.is_empty() { Task(item).description().to_owned() } else { log.join("\n") })
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        task::read(path, text)
    }
}

fn has_logs(files: &dyn View, stage: &str) -> Result<bool> {
    let mut slugs = Vec::new();
    files.any_entry(stage, &mut |name, kind| {
        slugs.extend(task::slug_of(name, kind).map(str::to_owned));
        slugs.len() == TASKS_SAMPLED
    })?;
    for slug in slugs {
        if files.item(&slug)?.is_some_and(|task| !task.log(LOG).is_empty()) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Board for Config {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            held_index: Some(&task::MAYBE_IN_FLIGHT),
            has_one_word_handles: true,
            hides_claims: self.backend == Backend::Shared,
            renewal_advice: "if you hold it, advance, fail or cancel it; a `progress` note does not restart the clock.\n\
                             Until then anyone may rescue it, and unpushed work would go stale.",
            ..Capabilities::default()
        }
    }

    fn state(&self, item: &Item) -> State {
        Task(item).state(self)
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(Task(item), out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        step::check(self, step, out)
    }

    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
        links::check(self, change, out)
    }

    fn identity(&self, item: &Item) -> Fingerprint {
        Fingerprint { name: Some(Task(item).title().to_owned()), created: None }
    }

    fn card(&self, item: &Item) -> Card {
        let task = Task(item);
        let stage = match self.pipeline.phase(task.stage()) {
            Phase::Open if task.stage() == TODO => Stage::Ready,
            Phase::Open | Phase::Unknown => Stage::Backlog,
            Phase::InFlight if self.pipeline.is_review(task.stage()) => Stage::InReview,
            Phase::InFlight => Stage::InProgress,
            Phase::Done => Stage::Done,
            Phase::Failed => Stage::Dropped,
        };
        Card {
            title: task.title().to_owned(),
            stage,
            priority: item.fields.text("priority").map(Priority::named),
            depends_on: task.dependencies().into_iter().map(str::to_owned).collect(),
            ..Card::default()
        }
    }

    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        actions::act(self, acting)
    }

    fn columns(&self) -> Vec<String> {
        self.pipeline.stages().map(str::to_owned).collect()
    }

    fn may_delete_unreadable(&self, path: &str) -> bool {
        matches!(self.pipeline.phase(task::stage_of(path)), Phase::Open | Phase::Unknown)
    }

    fn records(&self, records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
        if records.is_full_check {
            content::check_stages(&self.pipeline, records, out)?;
        }
        Ok(())
    }

    fn not_judged(&self) -> Option<String> {
        match self.backend {
            Backend::Elsewhere(name) => Some(format!("its tasks are in {name}, not in git")),
            Backend::Git | Backend::Shared => None,
        }
    }
}
