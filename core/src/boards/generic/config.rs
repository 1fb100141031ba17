//! A tool's own configuration, read by the keys that its table names.

use chrono::TimeDelta;
use serde::Deserialize;

use super::frontmatter::parse_with_handles;
use super::names::{ByStatus, Names};
use super::tool::{Naming, Setting, Tool};
use crate::base::limits::STATUSES;
use crate::boards::ConfigFiles;
use crate::document::{Field, Map, Node, Unreadable, Value, typed};

/// No id is padded or drawn to more characters than this.
const LONGEST_ID: usize = 64;

/// What the guard has a use for. Where the file is silent or missing, it has the tool's usual values.
pub struct ToolConfig {
    /// One of the tool's configuration paths.
    pub path: &'static str,
    pub items_folder: Option<String>,
    pub ignored_folders: Vec<String>,
    /// Empty unless the tool keeps them here.
    pub statuses: Names,
    values: Vec<(&'static str, Names)>,
    /// The fields of a new item.
    pub defaults: Vec<(&'static str, String)>,
    pub limits: ByStatus<usize>,
    /// An item with one of these values in this field may go over a limit.
    pub unlimited: Option<(&'static str, Names)>,
    pub claim_timeout: Option<TimeDelta>,
    pub naming: Naming,
    pub id_prefix: Option<String>,
    pub next_id: Option<u64>,
}

impl ToolConfig {
    pub fn usual(tool: &Tool) -> Self {
        let paths = tool.config.paths;
        Self {
            path: paths.iter().find(|path| !path.starts_with('/')).or(paths.first()).copied().unwrap_or_default(),
            items_folder: None,
            ignored_folders: Vec::new(),
            statuses: tool.config.usual_statuses.iter().collect(),
            values: tool.values.iter().map(|(field, values)| (*field, values.iter().collect())).collect(),
            defaults: tool.writing.defaults.iter().map(|(field, value)| (*field, (*value).to_owned())).collect(),
            limits: ByStatus::default(),
            unlimited: None,
            claim_timeout: None,
            naming: tool.naming,
            id_prefix: None,
            next_id: None,
        }
    }

    pub fn parse(tool: &Tool, path: &'static str, text: &str) -> Result<Self, Unreadable> {
        let keys = parse_keys(tool, text)?;
        let mut config = Self { path, ..Self::usual(tool) };
        for (key, setting) in tool.config.keys {
            if let Some(node) = node_at(&keys, key) {
                config.take(*setting, node)?;
            }
        }
        Ok(config)
    }

    /// The values that the tool takes for `field`, best first.
    pub fn values(&self, field: &str) -> Option<&Names> {
        self.values.iter().rev().find(|(own, _)| *own == field).map(|(_, values)| values)
    }

    pub fn default(&self, field: &str) -> Option<&str> {
        self.defaults.iter().rev().find(|(own, _)| *own == field).map(|(_, value)| value.as_str())
    }

    /// Only the statuses are judged by, so only they can be invalid. Any other odd value is passed over.
    fn take(&mut self, setting: Setting, node: &Node) -> Result<(), Unreadable> {
        let entries = || node.entries().iter().take(STATUSES);
        let names = || entries().filter_map(name_of);
        let size = || usize::try_from(node.integer()?).ok().filter(|size| (1..=LONGEST_ID).contains(size));
        match setting {
            Setting::Folder => {}
            Setting::ItemsFolder => self.items_folder = node.text().map(str::to_owned),
            Setting::IgnoredFolders => self.ignored_folders = names().map(str::to_owned).collect(),
            Setting::Statuses | Setting::Values(_) | Setting::ValuesWorstFirst(_) if node.entries().is_empty() => {}
            Setting::Statuses => self.statuses = statuses(node)?,
            Setting::Values(field) => self.values.push((field, names().collect())),
            Setting::ValuesWorstFirst(field) => self.values.push((field, names().rev().collect())),
            Setting::Default(field) => self.defaults.extend(node.text().map(|value| (field, value.to_owned()))),
            Setting::Limits => {
                for (status, most) in node.map().into_iter().flat_map(Map::iter).take(STATUSES) {
                    if let Some(most @ 1..) = most.integer().and_then(|most| usize::try_from(most).ok()) {
                        self.limits.add(status, most);
                    }
                }
            }
            Setting::Unlimited { field, flag } => {
                let flagged = entries().filter(|entry| entry.map().is_some_and(|entry| entry.is_true(flag)));
                self.unlimited = Some((field, flagged.filter_map(name_of).collect()));
            }
            Setting::ClaimTimeout => self.claim_timeout = node.text().and_then(duration),
            Setting::IdStrategy(strategies) => {
                if let Some((_, strategy)) = strategies.iter().find(|(name, _)| node.text() == Some(name)) {
                    self.naming.strategy = *strategy;
                }
            }
            Setting::IdPrefix => self.id_prefix = node.text().map(str::to_owned),
            Setting::IdWidth => self.naming.width = size().unwrap_or(self.naming.width),
            Setting::IdLength => self.naming.length = size().unwrap_or(self.naming.length),
            Setting::NextId => self.next_id = node.integer().and_then(|number| u64::try_from(number).ok()),
        }
        Ok(())
    }
}

/// The file that configures the board in the folder `root`, with its text.
pub fn config_of<'a>(
    tool: &Tool,
    root: &str,
    files: &'a ConfigFiles,
) -> Option<(&'static str, &'a Result<String, Unreadable>)> {
    let applies = |(path, text): &(&str, &Result<String, Unreadable>)| {
        if !path.starts_with('/') {
            return true;
        }
        let folder = text.as_deref().ok().and_then(|text| folder_named(tool, text));
        folder.map_or(tool.layout.paths.contains(&root), |folder| folder == root)
    };
    tool.config.paths.iter().filter_map(|path| Some((*path, files.get(path)?))).find(applies)
}

/// Whether a file is the tool's. A broken one counts by its looks, so that breaking it hides nothing.
pub fn is_marked(tool: &Tool, text: &str) -> bool {
    tool.config.mark.is_none_or(|key| {
        loose_value(text, key).is_some() || parse_with_handles(text, 1).is_ok_and(|keys| keys.line(key).is_some())
    })
}

/// The board's folder, as a configuration at the top of a project gives it.
pub fn folder_named(tool: &Tool, text: &str) -> Option<String> {
    let keys = parse_keys(tool, text).ok();
    let value = tool.keys_for(Setting::Folder).find_map(|key| match &keys {
        Some(keys) => node_at(keys, key)?.text(),
        None => loose_value(text, key),
    })?;
    Some(value.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/"))
}

fn node_at<'a>(keys: &'a Map, key: &str) -> Option<&'a Node> {
    match key.split_once('.') {
        Some((outer, inner)) => node_at(keys.get(outer)?.map()?, inner),
        None => keys.get(key),
    }
}

/// An entry of a list is a word, or a map that has the word as its `id` or `name`.
fn name_of(entry: &Node) -> Option<&str> {
    entry.text().or_else(|| ["id", "name"].iter().find_map(|key| entry.map()?.text(key)))
}

fn statuses(node: &Node) -> Result<Names, Unreadable> {
    #[derive(Deserialize)]
    struct Listed {
        statuses: Names,
    }
    let word = |entry: &Node| match name_of(entry) {
        Some(name) => Node { line: entry.line, value: Value::Text(name.into()) },
        None => entry.clone(),
    };
    let mut node = node.clone();
    if let Value::List(entries) = &mut node.value {
        *entries = entries.iter().map(word).collect();
    }
    let listed: Listed = typed::from_map(&Map(vec![Field { key: "statuses".into(), node }]), &[])?;
    Ok(listed.statuses)
}

/// As Go writes one: `90s`, `1h30m`, `1.5h`. Zero is none.
fn duration(text: &str) -> Option<TimeDelta> {
    let is_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.trim();
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, from_unit) = rest.split_at(rest.find(|c| !is_number(c))?);
        let (unit, after) = from_unit.split_at(from_unit.find(is_number).unwrap_or(from_unit.len()));
        let (_, length) =
            [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 0.001)].into_iter().find(|it| it.0 == unit)?;
        seconds += number.parse::<f64>().ok()? * length;
        rest = after;
    }
    // Go's longest is 292 years.
    (seconds > 0.0 && seconds < 9.2e9).then(|| TimeDelta::seconds(seconds.ceil() as i64))
}

/// A value, read line by line and without YAML.
fn loose_value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// A tool may put quotes round its values without escaping them. Those that break YAML and are not needed are skipped.
fn parse_keys(tool: &Tool, text: &str) -> Result<Map, Unreadable> {
    let is_quoted = |value: &str| {
        [("\"", "\""), ("[\"", "\"]")].iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
    };
    let is_needed = |key: &str| tool.config.keys.iter().any(|(known, _)| *known == key);
    let skip = |line: &str| match line.split_once(": ") {
        Some((key, value)) if !is_needed(key) && is_quoted(value.trim()) => format!("{key}: skipped\n"),
        _ => format!("{line}\n"),
    };
    parse_with_handles(text, 1).or_else(|_| parse_with_handles(&text.lines().map(skip).collect::<String>(), 1))
}

#[cfg(test)]
mod tests {
    use super::duration;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        for (text, seconds) in [("1h", 3600), ("1h30m", 5400), ("1.5h", 5400), ("45s", 45), ("2h0m0s", 7200)] {
            assert_eq!(duration(text).map(|span| span.num_seconds()), Some(seconds), "{text}");
        }
        for text in ["", "0", "0s", "1", "h", "1d", "-1h", "1..5h", "99999999999h", "1é"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }
}
