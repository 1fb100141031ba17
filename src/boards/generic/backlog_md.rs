//! Backlog.md: a preset that follows the tool's own configuration from commit to commit.

use std::sync::Arc;

use serde::Deserialize;

use super::board::GenericBoard;
use super::card::sounds_worked_on;
use super::description::{Claiming, Description, Reference, is_never_an_item};
use super::ids::NUMBERED_IDS;
use super::names::Names;
use super::presets::Tool;
use super::read::parse_with_handles;
use crate::boards::{ConfigFiles, Configured, Policy};
use crate::document::{Map, Unreadable, typed};
use crate::model::finding::Finding;
use crate::model::rules::Rule;

pub const NAME: &str = "backlog-md";
pub const USUAL_PATHS: [&str; 2] = ["backlog", ".backlog"];

pub const ROOT_CONFIG: &str = "/backlog.config.yml";
/// In the order in which the tool looks for them.
pub const CONFIGS: [&str; 3] = [ROOT_CONFIG, "config.yml", "config.yaml"];
/// Older versions of the tool left this status on a draft that they made a task.
pub const DRAFT: &str = "Draft";
pub const USUAL_PREFIX: &str = "task";
const USUAL_STATUSES: [&str; 3] = ["To Do", "In Progress", "Done"];

/// It is built for every hook that runs without settings, so it is no YAML as the other presets are.
pub fn description() -> Description {
    // The tool reads `PREFIX-*.md`. A file's role cannot hang on the configuration, so other prefixes go by shape.
    let files = ["tasks/task-*.md", "tasks/*-[0-9]* - *.md", "completed/task-*.md", "completed/*-[0-9]* - *.md"];
    Description {
        tool: Tool::BacklogMd,
        files: files.map(str::to_owned).into(),
        ids: &NUMBERED_IDS,
        required: vec!["id".into(), "title".into()],
        references: vec![Reference { field: "dependencies".into(), is_lenient: true }],
        depends_on: Some("dependencies".into()),
        claims: Claiming { holder: Some("assignee".into()), ..Claiming::default() },
        allow_delete: true,
        ..Description::default()
    }
}

/// Drafts and the archive can be referred to, but are not judged.
pub fn is_shelved(path: &str) -> bool {
    let is_put_aside = ["drafts/", "archive/"].iter().any(|folder| path.starts_with(folder));
    is_put_aside && path.ends_with(".md") && !is_never_an_item(path)
}

/// What the guard has a use for in the tool's configuration.
pub struct ToolConfig {
    pub path: &'static str,
    pub statuses: Names,
    default_status: Option<String>,
    pub task_prefix: String,
    /// How many digits a new id is padded to.
    pub id_width: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Statuses {
    statuses: Names,
}

impl ToolConfig {
    pub fn parse(path: &'static str, text: &str) -> Result<Self, Unreadable> {
        let (keys, mut wanted) = (parse_config(text)?, Map::default());
        wanted.0.extend(keys.0.iter().filter(|field| field.key == "statuses").cloned());
        let Statuses { statuses } = typed::from_map(&wanted, &[])?;
        Ok(Self {
            path,
            statuses: if statuses.is_empty() { USUAL_STATUSES.into_iter().collect() } else { statuses },
            default_status: keys.text("default_status").map(str::to_owned),
            task_prefix: keys.text("task_prefix").unwrap_or(USUAL_PREFIX).to_owned(),
            id_width: keys.text("zero_padded_ids").and_then(|width| width.parse::<u8>().ok()).map_or(0, usize::from),
        })
    }

    /// Of `statuses`: where a task starts, where it is worked on, and where it is done, which to the tool is the last.
    pub fn landmarks<'a>(&self, statuses: &'a Names) -> (Option<&'a str>, Option<&'a str>, Option<&'a str>) {
        let first = self.default_status.as_ref().and_then(|status| statuses.find(status)).or(statuses.iter().next());
        let last = statuses.iter().last();
        let mut between = statuses.iter().skip_while(|status| Some(*status) != first).skip(1);
        let working = between.clone().find(|status| sounds_worked_on(status)).or(between.next());
        (first, working.filter(|status| Some(*status) != last), last)
    }
}

/// The file that configures the board in the folder `root`, with its text.
pub fn config_of<'a>(root: &str, files: &'a ConfigFiles) -> Option<(&'static str, &'a Result<String, Unreadable>)> {
    let applies = |(path, text): &(&str, &Result<String, Unreadable>)| {
        let folder = text.as_deref().ok().and_then(folder_named);
        *path != ROOT_CONFIG || folder.map_or(USUAL_PATHS.contains(&root), |folder| folder == root)
    };
    CONFIGS.into_iter().filter_map(|path| Some((path, files.get(path)?))).find(applies)
}

pub fn configure(
    root: &str,
    description: &Arc<Description>,
    files: &ConfigFiles,
    next: Option<&ConfigFiles>,
) -> Configured {
    let read = |files: &ConfigFiles| match config_of(root, files) {
        Some((path, text)) => {
            let config = text.as_ref().map_err(Clone::clone).and_then(|text| ToolConfig::parse(path, text));
            config.map_err(|why| Box::new(Finding::unreadable(Rule::ConfigInvalid, path, &why)))
        }
        None => Ok(ToolConfig {
            path: CONFIGS[1],
            statuses: USUAL_STATUSES.into_iter().collect(),
            default_status: None,
            task_prefix: USUAL_PREFIX.into(),
            id_width: 0,
        }),
    };
    let config = match read(files) {
        Ok(config) => config,
        Err(fault) => return Configured { faults: vec![*fault], ..GenericBoard::new(description, None).configured() },
    };
    let listed = config.statuses.iter().map(|name| (format!("status {}", name.to_lowercase()), "listed".into()));
    let mut policy: Policy = listed.collect();
    let (path, mut board) = (config.path, GenericBoard::new(description, Some(config)));
    if board.claims.is_on {
        let from = board.claims.from.iter().map(str::to_lowercase).collect::<Vec<_>>().join(", ");
        let to = board.claims.to.as_deref().unwrap_or_default().to_lowercase();
        policy.insert("claims".into(), format!("from {from} to {to}"));
    }
    // A commit may add a status and use it.
    if let Some((statuses, Ok(next))) =
        board.statuses.as_mut().filter(|_| description.statuses.is_none()).zip(next.map(read))
    {
        next.statuses.iter().for_each(|name| _ = statuses.add(name));
    }
    Configured { policy: [(path, policy)].into(), ..board.configured() }
}

/// A broken file counts by its looks, so that breaking it hides nothing.
pub fn names_project(config: &str) -> bool {
    const KEY: &str = "project_name";
    loose_value(config, KEY).is_some() || parse_with_handles(config, 1).is_ok_and(|keys| keys.line(KEY).is_some())
}

/// The board's folder, as a configuration at the top of the repository gives it.
pub fn folder_named(config: &str) -> Option<String> {
    let value = loose_value(config, "backlog_directory").or_else(|| loose_value(config, "backlogDirectory"))?;
    let names: Vec<&str> = value.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    (!names.is_empty() && !names.contains(&"..")).then(|| names.join("/"))
}

/// A value as the tool reads it, line by line and without YAML.
fn loose_value<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let value = config.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// The tool puts quotes round its values without escaping them, so those that break YAML are skipped.
fn parse_config(text: &str) -> Result<Map, Unreadable> {
    let is_quoted = |value: &str| {
        [("\"", "\""), ("[\"", "\"]")].iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
    };
    let is_needed = |key: &str| key.contains("status") || key == "task_prefix";
    let skip = |line: &str| match line.split_once(": ") {
        Some((key, value)) if !is_needed(key) && is_quoted(value.trim()) => format!("{key}: skipped\n"),
        _ => format!("{line}\n"),
    };
    parse_with_handles(text, 1).or_else(|_| parse_with_handles(&text.lines().map(skip).collect::<String>(), 1))
}
