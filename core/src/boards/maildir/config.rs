//! The three sections of `AGENTS.md` that are configuration. Its other prose is free.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::pipeline::Pipeline;
use super::task::{TIMEOUT_FORM, parse_timeout};
use crate::base::words::{choose, clip};
use crate::boards::{ConfigFiles, Configured, Policy};
use crate::document::markdown::{Line, Section};
use crate::document::{Document, Unreadable, markdown};
use crate::model::finding::Finding;
use crate::model::rules::Rule;

pub const AGENTS: &str = "AGENTS.md";
/// What the script waits for a task that names no timeout, whatever `AGENTS.md` says.
pub const SCRIPT_TIMEOUT: TimeDelta = TimeDelta::days(7);

const BACKEND: &str = "backend";
const PIPELINE: &str = "pipeline";
const DEFAULTS: &str = "defaults";

const BACKENDS: [(&str, Backend); 5] = [
    ("maildir-git", Backend::Git),
    ("maildir-shared", Backend::Shared),
    ("github-issues", Backend::Elsewhere("GitHub issues")),
    ("jira", Backend::Elsewhere("Jira")),
    ("gitea", Backend::Elsewhere("Gitea")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Git,
    /// Tasks leave git while they are in flight.
    Shared,
    Elsewhere(&'static str),
}

pub struct Config {
    pub backend: Backend,
    /// The commit switches to [`Backend::Shared`], and so takes the tasks in flight out of git.
    turns_shared: bool,
    pub pipeline: Pipeline,
    /// The timeout of tasks that name none.
    pub timeout: TimeDelta,
}

impl Default for Config {
    fn default() -> Self {
        Self { backend: Backend::Git, turns_shared: false, pipeline: Pipeline::default(), timeout: SCRIPT_TIMEOUT }
    }
}

pub fn names_backend(text: &str) -> bool {
    sections(text).iter().any(|section| section.title == BACKEND)
}

pub fn configure(files: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
    let mut faults = Vec::new();
    let invalid = |why: Unreadable| faults.push(Finding::unreadable(Rule::ConfigInvalid, AGENTS, &why));
    let mut config = Config::read(files).map_err(invalid).unwrap_or_default();
    let policy = BTreeMap::from([(AGENTS, config.policy())]);
    if let Some(Ok(next)) = next.map(Config::read) {
        config.turns_shared = next.backend == Backend::Shared;
        config.pipeline.widen(next.pipeline);
    }
    Configured { board: Box::new(config), policy, faults, from_future: false, remarks: Vec::new() }
}

impl Config {
    fn read(files: &ConfigFiles) -> Result<Self, Unreadable> {
        let Some(text) = files.get(AGENTS) else { return Ok(Self::default()) };
        let text = text.as_ref().map_err(Clone::clone)?;
        // With conflict markers it is not known which side's stages hold.
        Document::split(text)?;
        let sections = sections(text);
        let lines = |title: &str| sections.iter().find(|section| section.title == title).map_or(&[][..], |s| &s.lines);
        let backend = backend(lines(BACKEND))?;
        if let Backend::Elsewhere(_) = backend {
            return Ok(Self { backend, ..Self::default() });
        }
        let stages = lines(PIPELINE).iter().find(|line| line.text.contains(char::is_lowercase) && !is_fence(line));
        Ok(Self {
            backend,
            turns_shared: false,
            pipeline: stages.map(|line| Pipeline::parse(line.text, line.number)).transpose()?.unwrap_or_default(),
            timeout: lines(DEFAULTS).iter().find_map(timeout).unwrap_or(Ok(SCRIPT_TIMEOUT))?,
        })
    }

    pub fn lets_claimed_tasks_go(&self) -> bool {
        self.backend == Backend::Shared || self.turns_shared
    }

    fn policy(&self) -> Policy {
        let backend = BACKENDS.iter().find(|(_, backend)| *backend == self.backend).map_or("", |(name, _)| name);
        let mut policy = self.pipeline.policy();
        policy.insert("the backend".into(), backend.into());
        policy.insert("the default timeout".into(), exactly(self.timeout));
        policy
    }
}

fn sections(text: &str) -> Vec<Section<'_>> {
    markdown::sections(text, 1, &[BACKEND, PIPELINE, DEFAULTS])
}

fn is_fence(line: &Line<'_>) -> bool {
    line.fenced && ["```", "~~~"].iter().any(|fence| line.text.trim_start().starts_with(fence))
}

fn backend(lines: &[Line<'_>]) -> Result<Backend, Unreadable> {
    let is_word = |text: &&str| !text.is_empty() && !text.contains(char::is_whitespace);
    let mut named = lines
        .iter()
        .filter(|line| !is_fence(line))
        .filter_map(|line| Some((line.text.split('`').skip(1).step_by(2).find(is_word)?, line.number)));
    let Some((name, line)) = named.next() else { return Ok(Backend::Git) };
    BACKENDS.iter().find(|(known, _)| *known == name).map(|(_, backend)| *backend).ok_or_else(|| {
        Unreadable::new(line, format!("there is no backend `{}`", clip(name)), choose(name, BACKENDS.map(|row| row.0)))
    })
}

/// The value after `timeout:`, with or without markup. One that starts with no digit is prose.
fn timeout(line: &Line<'_>) -> Option<Result<TimeDelta, Unreadable>> {
    const MARKUP: [char; 6] = ['`', '*', '"', '\'', ' ', '\t'];
    let text = line.text.to_ascii_lowercase();
    let after_key = text.split("timeout").skip(1).find_map(|rest| rest.trim_start_matches(MARKUP).strip_prefix(':'))?;
    let value = after_key.trim_start_matches(MARKUP).split(MARKUP).next()?.trim_end_matches(['.', ',', ';', ')']);
    value.starts_with(|c: char| c.is_ascii_digit()).then(|| {
        parse_timeout(value).ok_or_else(|| {
            Unreadable::new(
                line.number,
                format!("its `timeout` is `{}`", clip(value)),
                format!("make it {TIMEOUT_FORM}."),
            )
        })
    })
}

/// A timeout in the largest unit that loses nothing.
fn exactly(timeout: TimeDelta) -> String {
    let seconds = timeout.num_seconds();
    let whole = [(86_400, 'd'), (3600, 'h'), (60, 'm')].into_iter().find(|(length, _)| seconds % length == 0);
    let (length, unit) = whole.unwrap_or((1, 's'));
    format!("{}{unit}", seconds / length)
}
