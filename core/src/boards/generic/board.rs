//! A board under one configuration: its description, what its tool's configuration adds, and what its statuses mean.

use std::sync::Arc;

use super::config::ToolConfig;
use super::description::{Claiming, Description, is_within};
use super::names::{Names, is_pattern, same_name};
use super::tool::Tool;
use super::words::{letters, sounds_finished, sounds_paused, sounds_ready, sounds_worked_on};
use crate::base::words::{choose, clip};
use crate::boards::Stage;
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// The fields in which tools note an item's last change.
pub const UPDATED: [&str; 3] = ["updated", "updated_date", "updated_at"];

pub struct GenericBoard {
    pub description: Arc<Description>,
    pub tool: &'static Tool,
    pub config: ToolConfig,
    /// `None` if any will do.
    pub statuses: Option<Names>,
    finished: Option<Names>,
    pub claims: Claiming,
}

impl GenericBoard {
    /// What the settings say comes before what `config` does.
    pub fn new(description: &Arc<Description>, config: ToolConfig) -> Self {
        let mut board = Self {
            description: Arc::clone(description),
            tool: description.tool,
            config,
            statuses: description.statuses.clone(),
            finished: description.finished.clone(),
            claims: description.claims.clone(),
        };
        if board.tool.configures_statuses() {
            let configured = || board.config.statuses.iter().chain(description.dropped.iter()).collect();
            let statuses = board.statuses.get_or_insert_with(configured);
            board.finished.get_or_insert_with(|| last_statuses(statuses, &description.dropped));
        }
        board.fit_claims_to_statuses();
        board
    }

    /// A preset names the statuses that its tool's boards usually have. This one may have others in their place.
    fn fit_claims_to_statuses(&mut self) {
        let Some(statuses) = self.statuses.as_ref() else { return };
        let is_open = |status: &&str| !self.is_finished(status) && !self.is_dropped(status) && !is_pattern(status);
        let open: Vec<&str> = statuses.iter().filter(is_open).collect();
        let place = |status: &str| open.iter().position(|own| same_name(own, status));
        let start = self.config.default("status").and_then(place).unwrap_or(0);
        let sounding = (start + 1..open.len()).find(|at| sounds_worked_on(open[*at]));
        let working = self.claims.to.as_deref().and_then(place).or(sounding).unwrap_or(start + 1);
        let ready = if self.tool.choosing.new_items_are_ready { start } else { working.saturating_sub(1) };
        let named = |key: &str| self.description.named_statuses.iter().any(|(own, _)| *own == key);
        let mut claims = self.claims.clone();
        if !named("claims.to") && self.has_usual_claims() {
            claims.to = open.get(working).map(|status| (*status).to_owned());
        }
        if !named("claims.from") && self.has_usual_claims() && !claims.from.iter().any(|status| statuses.has(status)) {
            claims.from = open.get(ready).into_iter().collect();
        }
        self.claims = claims;
    }

    fn has_usual_claims(&self) -> bool {
        self.claims.to.is_some() || self.tool.configures_statuses()
    }

    /// A status that the settings name and the board's own configuration lacks. The two files change in commits of
    /// their own and an old fork has only the older one, so this is no more than a warning.
    pub fn misspelling(&self) -> Option<Finding> {
        let statuses = self.statuses.as_ref()?;
        let (key, name) = self.description.stray_status(statuses)?;
        let message = format!("{SETTINGS_FILE} names the status `{}`, which the board does not have", clip(name));
        let help = format!("in its `{key}`, {}", choose(name, statuses.iter()));
        let finding = Finding::new(Rule::ConfigInvalid, message, help).path(self.config.path);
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
        if !self.tool.reading.has_status_in_body || item.fields.get(&self.description.status_field).is_some() {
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

    /// The status that `typed` stands for, so that `in-progress` will do for `In Progress`.
    pub fn status_meant<'a>(&'a self, typed: &'a str) -> &'a str {
        if self.statuses.as_ref().is_none_or(|statuses| statuses.has(typed)) {
            return self.spelling(typed);
        }
        self.columns().find(|status| letters(status) == letters(typed)).unwrap_or(typed)
    }

    /// The statuses that are no patterns, in the board's order.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.statuses.iter().flat_map(Names::iter).filter(|status| !is_pattern(status))
    }

    /// The first status of a stage.
    pub fn status_for(&self, stage: Stage) -> Option<&str> {
        let finished = self.finished.iter().flat_map(Names::iter).filter(|status| !is_pattern(status));
        self.columns().chain(finished).find(|status| self.stage(status) == stage)
    }

    /// Whether it is no status of the board, but one that its tool has left on items.
    pub fn is_leftover(&self, status: &str) -> bool {
        self.tool.reading.leftover_status.is_some_and(|leftover| status.eq_ignore_ascii_case(leftover))
            && self.statuses.as_ref().is_some_and(|statuses| !statuses.has(status))
    }

    /// Whether what depends on the item may start.
    pub fn frees_dependents(&self, item: &Item) -> bool {
        is_within(self.tool.layout.finished, &item.path)
            || self.written_status(item).is_some_and(|status| self.is_finished(status))
    }

    pub fn stage_of(&self, item: &Item) -> Stage {
        let stage = self.written_status(item).map_or(Stage::Backlog, |status| self.stage(status));
        let has_status = item.fields.get(&self.description.status_field).is_some();
        if is_within(self.tool.layout.dropped, &item.path) {
            Stage::Dropped
        } else if stage.is_open() && is_within(self.tool.layout.finished, &item.path) {
            Stage::Done
        } else if self.tool.reading.has_pages && !has_status {
            Stage::Backlog
        } else {
            stage
        }
    }

    pub fn stage(&self, status: &str) -> Stage {
        let (description, claims) = (&self.description, &self.claims);
        let is_final = description.transitions.is_some() && description.exits(status).is_none();
        let is_first = || description.initial.as_ref().is_some_and(|initial| initial.has(status));
        if self.is_finished(status) {
            if self.is_dropped(status) { Stage::Dropped } else { Stage::Done }
        } else if claims.from.has(status) {
            Stage::Ready
        } else if claims.to.as_deref().is_some_and(|to| same_name(to, status)) {
            Stage::InProgress
        } else if is_final || self.is_dropped(status) {
            Stage::Dropped
        } else if Stage::under_way(status) == Stage::InReview {
            Stage::InReview
        } else if sounds_worked_on(status) {
            Stage::InProgress
        } else if self.follows_work(status) && !sounds_paused(status) {
            Stage::InReview
        } else if claims.from.is_empty() && (is_first() || sounds_ready(status)) {
            Stage::Ready
        } else {
            Stage::Backlog
        }
    }

    /// Whether the board lists `status` after the one in which work is done, and before one that finishes it.
    fn follows_work(&self, status: &str) -> bool {
        let is_work =
            |name: &str| self.claims.to.as_deref().map_or_else(|| sounds_worked_on(name), |to| same_name(to, name));
        let mut later = self.statuses.iter().flat_map(Names::iter).skip_while(|name| !is_work(name));
        later.by_ref().take_while(|name| !self.is_finished(name)).any(|name| same_name(name, status))
            && later.any(|name| self.is_finished(name))
    }

    fn is_finished(&self, status: &str) -> bool {
        self.finished.as_ref().map_or_else(|| sounds_finished(status), |finished| finished.has(status))
    }

    fn is_dropped(&self, status: &str) -> bool {
        self.description.dropped.has(status) || Stage::sounds_dropped(status)
    }
}

/// To a tool that configures its statuses, the last one finishes an item. Where that is a "Won't do", so does the last
/// that is none.
fn last_statuses(statuses: &Names, dropped: &Names) -> Names {
    let kept = || statuses.iter().filter(|status| !dropped.has(status));
    let done = kept().filter(|status| !Stage::sounds_dropped(status)).last();
    done.into_iter().chain(kept().last()).chain(dropped.iter()).collect()
}
