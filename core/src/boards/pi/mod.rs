//! pi-kanban: one task a file, with a history of the tool's calls in its frontmatter.

mod actions;
mod content;
mod counter;
mod debris;
mod history;
mod replay;
mod step;
mod task;
mod workflow;

use std::sync::Arc;

use self::task::{COMMENTS, HISTORY, Task};
use self::workflow::Workflows;
use super::{
    Acting, Board, Capabilities, Card, ConfigFiles, Configured, Conventions, Format, Group, Links, Placement, Priority,
    Records, Role, Stage, Step, View,
};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::document::Unreadable;
use crate::git::EntryKind;
use crate::model::action::Proposal;
use crate::model::finding::Finding;
use crate::model::item::{Fingerprint, Item, State};

pub const NAME: &str = "pi-kanban";

pub fn place(placement: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    Ok(Arc::new(PiKanban { root: placement.root }))
}

struct PiKanban {
    root: String,
}

impl Format for PiKanban {
    fn name(&self) -> &'static str {
        NAME
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn conventions(&self) -> Conventions {
        Conventions { follows_either_configuration: true, ..Conventions::default() }
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        // A broken workflow counts by its looks, so that breaking it hides nothing.
        let has_workflow = config.values().any(|text| text.as_ref().map_or(true, |text| text.contains("statuses")));
        Ok(has_workflow || files.any_entry(task::FOLDER, &mut |name, _| task::id_of_file(name).is_some())?)
    }

    fn config_paths(&self) -> &'static [&'static str] {
        &workflow::FILES
    }

    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        let (workflows, policy, faults) = Workflows::read(config, next);
        Configured { board: Box::new(PiBoard { workflows }), policy, faults, from_future: false, remarks: Vec::new() }
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        let top = path.split('/').next().unwrap_or(path);
        let in_layout = [task::FOLDER, counter::FILE].contains(&top) || workflow::FILES.contains(&top);
        match task::id_at(path) {
            Some(_) => Role::Item,
            None if self.owns_folder() || in_layout || debris::is_debris(top) => Role::Record,
            None => Role::Foreign,
        }
    }

    fn key_in_path(&self, path: &str) -> Option<String> {
        task::id_at(path).map(str::to_owned)
    }

    fn paths_for(&self, id: &str, _: &dyn View) -> Result<Option<Vec<String>>> {
        Ok(Some(vec![format!("{}/{id}.md", task::FOLDER)]))
    }

    fn likeness(&self, item: &Item) -> Option<String> {
        let entries = item.log(HISTORY).iter().chain(item.log(COMMENTS)).map(|entry| entry.text.as_str());
        Some(format!("{:?} {:?}", Task(item).time("created")?, entries.collect::<Vec<_>>()))
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        task::read(path, text)
    }
}

struct PiBoard {
    workflows: Workflows,
}

impl Board for PiBoard {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            held_index: Some(&task::ASSIGNED),
            has_one_word_handles: true,
            renewal_advice: "if you hold it, move it on or release it. \
                             Anyone else may take it with a forced `kanban_assign` and a reason.",
            ..Capabilities::default()
        }
    }

    fn state(&self, item: &Item) -> State {
        Task(item).state(&self.workflows)
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(&self.workflows, Task(item), out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        step::check(&self.workflows, step, out);
        Ok(())
    }

    /// Tasks do not refer to each other.
    fn links(&self, _: &Links<'_>, _: &mut Vec<Finding>) -> Result<()> {
        Ok(())
    }

    fn identity(&self, item: &Item) -> Fingerprint {
        Fingerprint {
            name: item.fields.text("title").map(|title| title.trim().to_owned()),
            created: Task(item).time("created").map(|time| time.to_rfc3339()),
        }
    }

    fn card(&self, item: &Item) -> Card {
        let status = Task(item).status().unwrap_or_default();
        let is_a_move_away = self.workflows.newest().and_then(|it| actions::working_status(it, status)).is_some();
        let follows_work = self.workflows.newest().is_some_and(|workflow| workflow.follows_work(status));
        let names = self.workflows.newest().into_iter().flat_map(|workflow| workflow.names());
        let open = names.take_while(|name| !self.workflows.is_terminal(name));
        let is_review = Task(item).assignee().is_some() || Stage::under_way_among(open, status) == Stage::InReview;
        let stage = match self.workflows.is_open(status) {
            true if self.state(item).in_progress => Stage::InProgress,
            true if follows_work && is_review => Stage::InReview,
            true if is_a_move_away => Stage::Ready,
            false if self.workflows.is_terminal(status) => Stage::Done,
            _ => Stage::Backlog,
        };
        let flaw = Task(item).assignee().map(|assignee| format!("it is assigned to {}", clip(assignee)));
        let text = |key: &str| item.fields.text(key);
        let title = text("title").unwrap_or_default().to_owned();
        Card {
            title,
            stage,
            flaw: flaw.filter(|_| stage == Stage::Ready),
            priority: text("priority").map(Priority::named),
            ..Card::default()
        }
    }

    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        actions::act(self, acting)
    }

    fn columns(&self) -> Vec<String> {
        self.workflows.newest().into_iter().flat_map(|workflow| workflow.names()).map(str::to_owned).collect()
    }

    fn records(&self, records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
        debris::check(records, out)?;
        counter::check(records, out)
    }

    fn group(&self, key: &str) -> Group {
        match key {
            "status" => Group::Status,
            "assignee" => Group::Claim,
            "rev" | "updated" => Group::Bookkeeping,
            _ => Group::Alone,
        }
    }
}
