//! llm-kanban: one story a file, with its status and claim in the frontmatter.

mod acceptance;
mod actions;
mod card;
mod claims;
mod config;
mod content;
mod criteria;
mod links;
mod mend;
mod merge_driver;
mod moves;
mod planning;
mod plausibility;
mod records;
mod sprints;
mod story;

use std::sync::Arc;

use self::config::Schema;
pub use self::merge_driver::merge_story;
use self::story::{ACTIVITY, SECTIONS, Story};
use super::{
    Acting, Board, Capabilities, Card, ConfigFiles, Configured, Conventions, Format, Generation, Group, Links,
    Placement, Records, Role, Sprint, Step, Values, View,
};
use crate::base::error::Result;
use crate::document::{Document, Unreadable};
use crate::git::EntryKind;
use crate::model::action::Proposal;
use crate::model::finding::Finding;
use crate::model::identity::Member;
use crate::model::item::{Item, State};
use crate::model::planning::Estimates;
use crate::model::rules::Rule;

pub const NAME: &str = "llm-kanban";

pub fn place(placement: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    Ok(Arc::new(LlmKanban { root: placement.root }))
}

struct LlmKanban {
    root: String,
}

impl Format for LlmKanban {
    fn name(&self) -> &'static str {
        NAME
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn conventions(&self) -> Conventions {
        Conventions {
            never_reissues_ids: true,
            page_mark: Some(records::GENERATED_MARK),
            merge_item: Some(merge_story),
            ..Conventions::default()
        }
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        let is_story = |name: &str| name.strip_suffix(".md").is_some_and(story::is_id);
        Ok(config::declares_board(config) || files.any_entry("stories", &mut |name, _| is_story(name))?)
    }

    fn config_paths(&self) -> &'static [&'static str] {
        &[config::SCHEMA, config::AGENTS]
    }

    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        config::configure(config, next)
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        let name = path.rsplit('/').next().unwrap_or(path);
        let in_layout = ["stories/", "sprints/", "retros/"].iter().any(|folder| path.starts_with(folder))
            || matches!(
                path,
                "schema.yaml" | "agents.yaml" | "board.md" | "status.md" | "backlog.md" | "index.md" | "schema.md"
            );
        if story::name_in(path).is_some() && !story::is_aside(name) {
            Role::Item
        } else if in_layout || !self.root.is_empty() {
            Role::Record
        } else {
            Role::Foreign
        }
    }

    fn key_in_path(&self, path: &str) -> Option<String> {
        story::name_in(path).map(str::to_owned)
    }

    fn paths_for(&self, id: &str, _: &dyn View) -> Result<Option<Vec<String>>> {
        Ok(Some(vec![format!("stories/{id}.md")]))
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        let document = Document::with_frontmatter(text)?;
        let id = story::name_in(path).unwrap_or(path).to_owned();
        let mut item = Item { path: path.to_owned(), id, fields: document.fields()?, ..Item::default() };
        item.read_body(document.body, document.body_line, &SECTIONS.map(|(title, _)| title), &[ACTIVITY]);
        Ok(item)
    }
}

struct LlmBoard {
    schema: Schema,
    /// `None` without an `agents.yaml`.
    agents: Option<Vec<Member>>,
}

impl Board for LlmBoard {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            held_index: Some(&links::IN_PROGRESS_STORIES),
            generation: Generation::InField("claim_generation"),
            has_heartbeats: true,
            gates: &["requires_acceptance", "acceptance_owner", "depends_on"],
            estimates: Some(Estimates { priorities: &story::PRIORITIES, points: &content::POINTS }),
            creates_in_bulk: true,
            registry_file: config::AGENTS,
            instructions: Some("AGENTS.md"),
            renewal_advice: "if you hold it, push a heartbeat now: set `heartbeat_at` to now and extend `lease_until`.\n\
                             Until then anyone may reclaim it, and unpushed work would go stale.",
            ..Capabilities::default()
        }
    }

    fn state(&self, item: &Item) -> State {
        Story(item).state()
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(&self.schema, Story(item), out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        moves::check(self, step, out)
    }

    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
        links::check(&self.schema, change, out)
    }

    fn plausibility(&self, values: &Values<'_>, out: &mut Vec<Finding>) -> Result<()> {
        plausibility::check(self, values, out)
    }

    fn mended(&self, item: &Item, bytes: &[u8], is_on: &dyn Fn(Rule) -> bool) -> Option<Vec<u8>> {
        mend::mended(&self.schema, Story(item), bytes, is_on).ok()
    }

    fn card(&self, item: &Item) -> Card {
        card::of(&self.schema, Story(item))
    }

    fn sprints(&self, board: &dyn View) -> Result<Vec<Sprint>> {
        card::sprints(board)
    }

    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        actions::act(self, acting)
    }

    fn columns(&self) -> Vec<String> {
        self.schema.statuses.clone()
    }

    fn version_fault(&self, old: Option<&Item>, new: Option<&Item>) -> Option<Finding> {
        content::version_fault(old.map(Story), new.map(Story))
    }

    fn may_delete_unreadable(&self, path: &str) -> bool {
        !story::name_in(path).is_some_and(story::is_id)
    }

    fn records(&self, records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
        records::check(&self.schema, records, out)
    }

    fn group(&self, key: &str) -> Group {
        story::group(key)
    }

    fn registry(&self) -> &[Member] {
        self.agents.as_deref().unwrap_or_default()
    }
}
