//! Backlog.md: a preset of the generic board, with the statuses of its `config.yml` and its parser's leniency.

use std::sync::Arc;

use super::description::{Description, Names, Reference, is_readme};
use super::{GenericBoard, unpadded};
use crate::base::error::Result;
use crate::boards::{ConfigFiles, Configured, Format, Ids, Index, Placement, Policy, Role, View};
use crate::document::{Document, Map, Unreadable, yaml};
use crate::git::EntryKind;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

pub const NAME: &str = "backlog-md";

pub const CONFIG: &str = "config.yml";
const USUAL_STATUSES: [&str; 3] = ["To Do", "In Progress", "Done"];

/// The tool takes `TASK-2` and `task-002` for one id.
static NUMBERED_IDS: Ids =
    Ids { key: unpadded, index: Index { name: "id", prefilter: |_, _| true, keys: |item| vec![unpadded(&item.id)] } };

pub fn place(placement: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    let preset = Description {
        files: vec!["tasks/*.md".into(), "completed/*.md".into()],
        ids: &NUMBERED_IDS,
        required: vec!["id".into(), "title".into()],
        references: vec![Reference { field: "dependencies".into(), is_lenient: true }],
        allow_delete: true,
        ..Description::default()
    };
    let description = Arc::new(preset.with(placement.listed)?);
    Ok(Arc::new(BacklogMd { root: placement.root, is_listed: placement.listed.is_some(), description }))
}

struct BacklogMd {
    root: String,
    is_listed: bool,
    description: Arc<Description>,
}

impl Format for BacklogMd {
    fn name(&self) -> &'static str {
        NAME
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        Ok(match config.get(CONFIG) {
            Some(Ok(text)) => self.is_listed || names_project(text),
            // Saving the configuration in another encoding must not hide the board.
            Some(Err(_)) => self.is_listed || files.has_items()?,
            None => self.is_listed && files.has_items()?,
        })
    }

    fn config_paths(&self) -> &'static [&'static str] {
        &[CONFIG]
    }

    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        let (mut statuses, faults) = match read_statuses(config) {
            Ok(statuses) => (Some(statuses), Vec::new()),
            Err(why) => (None, vec![Finding::unreadable(Rule::ConfigInvalid, CONFIG, &why)]),
        };
        let names = statuses.iter().flat_map(Names::iter);
        let policy: Policy = names.map(|name| (format!("status {}", name.to_lowercase()), "listed".into())).collect();
        if let Some((statuses, Ok(next))) = statuses.as_mut().zip(next.map(read_statuses)) {
            for name in next.iter() {
                statuses.add(name);
            }
        }
        let board = GenericBoard::new(&self.description, statuses);
        let remarks = Vec::from_iter(board.misspelling());
        Configured { policy: [(CONFIG, policy)].into(), faults, remarks, ..board.configured() }
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        let is_put_aside = ["drafts/", "archive/"].iter().any(|folder| path.starts_with(folder));
        match self.description.is_item(path) {
            true => Role::Item,
            false if is_put_aside && path.ends_with(".md") && !is_readme(path) => Role::Shelved,
            false if self.owns_folder() || path == CONFIG => Role::Record,
            false => Role::Foreign,
        }
    }

    fn key_in_path(&self, _: &str) -> Option<String> {
        None
    }

    fn ids(&self) -> &'static Ids {
        self.description.ids
    }

    fn paths_for(&self, _: &str, _: &dyn View) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn likeness(&self, item: &Item) -> Option<String> {
        super::likeness(item)
    }

    fn lacks_id(&self, item: &Item) -> bool {
        self.description.lacks_id(item)
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        let document = Document::with_frontmatter(text)?;
        let fields = parse_with_handles(document.frontmatter.unwrap_or_default(), 2)?;
        Ok(super::item(&self.description, path, &document, fields))
    }
}

/// A broken file counts by its looks, so that breaking it hides nothing.
fn names_project(config: &str) -> bool {
    const KEY: &str = "project_name";
    let starts_line = |line: &str| line.strip_prefix(KEY).is_some_and(|rest| rest.trim_start().starts_with(':'));
    config.lines().any(starts_line) || parse_with_handles(config, 1).is_ok_and(|keys| keys.line(KEY).is_some())
}

fn read_statuses(config: &ConfigFiles) -> Result<Names, Unreadable> {
    let keys = config.get(CONFIG).map(|text| parse_config(text.as_ref().map_err(Clone::clone)?)).transpose()?;
    let listed = keys.as_ref().and_then(|keys| keys.get("statuses"));
    let mut statuses = listed.map(|node| Names::read("statuses", node)).transpose()?.unwrap_or_default();
    if statuses.is_empty() {
        for name in USUAL_STATUSES {
            statuses.add(name);
        }
    }
    Ok(statuses)
}

/// The tool puts quotes round its values without escaping them, so those that the guard has no use for are skipped.
fn parse_config(text: &str) -> Result<Map, Unreadable> {
    let is_quoted = |value: &str| {
        [("\"", "\""), ("[\"", "\"]")].iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
    };
    let skip = |line: &str| match line.split_once(": ") {
        Some((key, value)) if !key.contains("statuses") && is_quoted(value.trim()) => format!("{key}: skipped\n"),
        _ => format!("{line}\n"),
    };
    parse_with_handles(text, 1).or_else(|_| parse_with_handles(&text.lines().map(skip).collect::<String>(), 1))
}

/// YAML in which a handle such as `@name` need not be quoted. Valid YAML is left as it is.
fn parse_with_handles(text: &str, first_line: u32) -> Result<Map, Unreadable> {
    yaml::parse_map(text, first_line).or_else(|why| match text.contains('@') && !why.over_limit {
        true => yaml::parse_map(&text.lines().map(|line| quote_handles(line) + "\n").collect::<String>(), first_line),
        false => Err(why),
    })
}

/// Quotes the handles in `key: @a`, `- @a` and `key: [@a, @b]`.
fn quote_handles(line: &str) -> String {
    let value = line.trim_start().strip_prefix("- ").or_else(|| Some(line.split_once(": ")?.1));
    let Some(value) = value.map(str::trim_start).filter(|value| value.starts_with(['@', '['])) else {
        return line.to_owned();
    };
    let start = line.strip_suffix(value).unwrap_or_default();
    let quote = |text: &str| match text.trim() {
        handle if handle.starts_with('@') => format!("'{}'", handle.replace('\'', "''")),
        _ => text.to_owned(),
    };
    let bare = value.split(" #").next().unwrap_or(value).trim_end();
    match bare.strip_prefix('[').map(|rest| rest.strip_suffix(']')) {
        Some(Some(entries)) => format!("{start}[{}]", entries.split(',').map(quote).collect::<Vec<_>>().join(",")),
        Some(None) => line.to_owned(),
        None => format!("{start}{}", quote(bare)),
    }
}
