//! A board under one configuration: its description, and what its tool's own configuration adds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::backlog_md::{self, ToolConfig};
use super::description::{Claiming, Description};
use super::names::Names;
use super::presets::Tool;
use super::{actions, card, claims, content, ids, links, step};
use crate::base::error::Result;
use crate::base::words::{choose, clip};
use crate::boards::{Acting, Board, Capabilities, Card, Configured, Group, Links, Step};
use crate::model::SETTINGS_FILE;
use crate::model::action::Proposal;
use crate::model::finding::{Finding, Weight};
use crate::model::item::{Item, State};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// The fields in which tools note an item's last change.
pub const UPDATED: [&str; 3] = ["updated", "updated_date", "updated_at"];

pub struct GenericBoard {
    pub description: Arc<Description>,
    /// `None` if any will do.
    pub statuses: Option<Names>,
    finished: Option<Names>,
    pub claims: Claiming,
    /// Backlog.md's. Other tools' configurations are read once, by `init`.
    pub config: Option<ToolConfig>,
}

impl GenericBoard {
    /// What the settings say comes before what `config` does.
    pub fn new(description: &Arc<Description>, config: Option<ToolConfig>) -> Self {
        let statuses = description.statuses.clone().or_else(|| Some(config.as_ref()?.statuses.clone()));
        let (mut finished, mut claims) = (description.finished.clone(), description.claims.clone());
        if let Some((config, statuses)) = config.as_ref().zip(statuses.as_ref()) {
            let (first, working, last) = config.landmarks(statuses);
            finished.get_or_insert_with(|| last.into_iter().collect());
            claims.to = claims.to.or(working.map(str::to_owned));
            if claims.from.is_empty() {
                claims.from = first.into_iter().collect();
            }
        }
        Self { description: Arc::clone(description), statuses, finished, claims, config }
    }

    pub fn configured(self) -> Configured {
        let (policy, faults, remarks) = (BTreeMap::new(), Vec::new(), Vec::from_iter(self.misspelling()));
        Configured { board: Box::new(self), policy, faults, from_future: false, remarks }
    }

    /// A status that the settings name and the board's own configuration lacks. The two files change in commits of
    /// their own and an old fork has only the older one, so this is no more than a warning.
    pub fn misspelling(&self) -> Option<Finding> {
        let (config, statuses) = self.config.as_ref().zip(self.statuses.as_ref())?;
        let (key, name) = self.description.stray_status(statuses)?;
        let message = format!("{SETTINGS_FILE} names the status `{}`, which the board does not have", clip(name));
        let help = format!("in its `{key}`, {}", choose(name, statuses.iter()));
        let finding = Finding::new(Rule::ConfigInvalid, message, help).path(config.path);
        Some(finding.weight(Weight::Light).remedy(Remedy::None))
    }

    /// An item's status, valid or not.
    pub fn written_status<'a>(&'a self, item: &'a Item) -> Option<&'a str> {
        match item.fields.get(&self.description.status_field) {
            Some(node) => node.text().map(str::trim),
            None => self.status_in_body(item).or(self.description.default_status.as_deref()),
        }
    }

    /// Older decision records have no frontmatter, but a line `* Status: proposed` or a section `## Status`.
    pub fn status_in_body<'a>(&self, item: &'a Item) -> Option<&'a str> {
        if self.description.tool != Tool::Madr || item.fields.get(&self.description.status_field).is_some() {
            return None;
        }
        let is_status = |words: &str| words.trim_matches(['#', '*', '-', ' ']).eq_ignore_ascii_case("status");
        let mut lines = item.text.lines().filter(|line| !line.trim().is_empty());
        let status = loop {
            let line = lines.next()?;
            match line.split_once(':') {
                Some((key, status)) if is_status(key) => break status,
                None if line.starts_with('#') && is_status(line) => break lines.next()?,
                // What follows the first section's heading is the record's own text.
                _ if line.starts_with("## ") => return None,
                _ => {}
            }
        };
        Some(status.trim_matches(['*', ' ', '\t'])).filter(|status| !status.is_empty() && !status.starts_with('#'))
    }

    /// An item's status as the board spells it, if it is valid.
    pub fn status<'a>(&'a self, item: &'a Item) -> Option<&'a str> {
        let written = self.written_status(item)?;
        let is_valid = self.statuses.as_ref().is_none_or(|statuses| statuses.has(written)) || self.is_leftover(written);
        is_valid.then(|| self.spelling(written))
    }

    pub fn spelling<'a>(&'a self, status: &'a str) -> &'a str {
        self.statuses.as_ref().map_or(status, |statuses| statuses.spelling(status))
    }

    /// Whether it is no status of the board, but one that its tool has left on items.
    pub fn is_leftover(&self, status: &str) -> bool {
        self.description.tool == Tool::BacklogMd
            && status.eq_ignore_ascii_case(backlog_md::DRAFT)
            && self.statuses.as_ref().is_some_and(|statuses| !statuses.has(status))
    }

    /// Whether what depends on an item in this status may start.
    pub fn is_finished(&self, status: &str) -> bool {
        self.finished.as_ref().map_or_else(|| card::sounds_finished(status), |finished| finished.has(status))
    }
}

impl Board for GenericBoard {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            held_index: self.claims.is_on.then_some(&claims::MAYBE_HELD),
            has_heartbeats: true,
            renewal_advice: "if you hold it, run `kanban-guard heartbeat` now.\n\
                             Until then anyone may reclaim it, and unpushed work would go stale.",
            ..Capabilities::default()
        }
    }

    fn state(&self, item: &Item) -> State {
        let declared = self.statuses.as_ref().and(self.status(item)).map(str::to_owned);
        let status = declared.or_else(|| self.written_status(item).map(str::to_lowercase));
        State { status: status.unwrap_or_default(), ..claims::state(self, item) }
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(self, item, out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        step::check(self, step, out)
    }

    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
        links::check(self, change, out)
    }

    fn identity(&self, item: &Item) -> String {
        ids::identity(item)
    }

    fn card(&self, item: &Item) -> Card {
        card::card(self, item)
    }

    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        actions::act(self, acting)
    }

    fn columns(&self) -> Vec<String> {
        let statuses = self.statuses.iter().flat_map(Names::iter);
        statuses.filter(|status| !super::names::is_pattern(status)).map(str::to_owned).collect()
    }

    fn version_fault(&self, old: Option<&Item>, new: Option<&Item>) -> Option<Finding> {
        let versions = self.description.versions.as_ref()?;
        new.into_iter().chain(old).find(|item| versions.is_from_future(item)).map(|item| Finding {
            path: new.or(old).map(|item| item.path.clone()),
            ..content::unknown_version(versions, item)
        })
    }

    fn may_delete_unreadable(&self, _: &str) -> bool {
        self.description.allow_delete
    }

    fn group(&self, key: &str) -> Group {
        match key {
            _ if key == self.description.status_field => Group::Status,
            _ if UPDATED.contains(&key) => Group::Bookkeeping,
            _ => Group::Alone,
        }
    }
}
