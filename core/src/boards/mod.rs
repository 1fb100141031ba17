//! Board formats: pure functions from items to findings.
//!
//! A format is a folder here and a row in `KINDS`. It implements [`Format`], which finds and reads a board, and
//! [`Board`], which judges items under one configuration. Logs, merges, the fence, old faults and levels are the judge's.

mod acting;
mod capabilities;
mod card;
pub mod clock;
mod dependencies;
mod drafting;
mod duplicates;
mod event_line;
mod field_merge;
mod generic;
mod leases;
mod llm;
mod maildir;
mod order;
mod pi;
mod traits;

use std::sync::Arc;

pub use acting::Acting;
pub use capabilities::{Capabilities, Conventions, Generation, MergeItem, MergedText};
pub use card::{Blocker, Card, Priority, Rank, Related, Sprint, Stage, Taken};
pub use dependencies::Cycles;
pub use field_merge::{FieldMerge, FieldSource, Group};
pub use generic::{PRESETS, Project, Tool, file_stem, folder_of, frontmatter_of, is_never_an_item, recognise};
pub use leases::Custody;
pub use llm::{NAME as LLM_KANBAN, merge_story};
pub use traits::*;

use crate::document::expect::{map, mistyped, one_of, reject_unknown_keys, word};
use crate::document::{Map, Node, Unreadable};

pub const GENERIC: &str = Tool::NONE.name;

/// Where a board is, and what the settings say about it.
pub struct Placement<'a> {
    /// From the top of the repository, without a slash at either end.
    pub root: String,
    /// Its entry under `boards`, if the settings list it.
    pub listed: Option<&'a Map>,
}

struct FormatKind {
    name: &'static str,
    /// The first is where a listed board is, unless it says otherwise.
    usual_paths: &'static [&'static str],
    place: fn(Placement<'_>) -> Result<Arc<dyn Format>, Unreadable>,
}

const KINDS: &[FormatKind] = &[
    FormatKind { name: llm::NAME, usual_paths: &["kanban"], place: llm::place },
    FormatKind { name: pi::NAME, usual_paths: &[".pi/kanban"], place: pi::place },
    FormatKind { name: maildir::NAME, usual_paths: &["backlog"], place: maildir::place },
];

pub fn at_usual_paths() -> Vec<Arc<dyn Format>> {
    let at = |path: &str| Placement { root: path.to_owned(), listed: None };
    let own = KINDS.iter().flat_map(|kind| kind.usual_paths.iter().map(|path| (kind.place)(at(path))));
    let presets = generic::FOUND_UNLISTED.iter();
    let of_tools = presets.flat_map(|tool| tool.layout.paths.iter().map(|path| generic::place(tool, at(path))));
    own.chain(of_tools).flatten().collect()
}

/// The boards under the `boards` setting.
pub fn listed(node: &Node) -> Result<Vec<Arc<dyn Format>>, Unreadable> {
    let entries =
        node.list().ok_or_else(|| mistyped("boards", node, "a list, as in `- {format: llm-kanban, path: kanban}`"))?;
    if entries.len() > crate::base::limits::BOARDS {
        let cause = format!("it lists over {} boards", crate::base::limits::BOARDS);
        return Err(Unreadable::limit(node.line, cause, "list fewer boards."));
    }
    let mut boards: Vec<Arc<dyn Format>> = Vec::new();
    for entry in entries {
        let board = one_listed(entry)?;
        if boards.iter().any(|other| other.root() == board.root() && other.name() == board.name()) {
            return Err(Unreadable::new(entry.line, format!("it lists `{}` twice", board.root()), "keep one entry."));
        }
        boards.push(board);
    }
    Ok(boards)
}

fn one_listed(entry: &Node) -> Result<Arc<dyn Format>, Unreadable> {
    let lacks = |key: &str| Unreadable::new(entry.line, format!("a board has no `{key}`"), format!("add its `{key}`."));
    let keys = map("boards", entry)?;
    let mut tools = PRESETS.into_iter().chain([&Tool::NONE]);
    let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).chain(tools.clone().map(|tool| tool.name)).collect();
    let name = one_of("format", keys.get("format").ok_or_else(|| lacks("format"))?, &names)?;
    let placement = |usual: Option<&str>| {
        let root = match keys.get("path") {
            Some(path) => folder(path)?,
            None => usual.ok_or_else(|| lacks("path"))?.to_owned(),
        };
        Ok(Placement { root, listed: Some(keys) })
    };
    if let Some(tool) = tools.find(|tool| tool.name == name) {
        return generic::place(tool, placement(tool.layout.paths.first().copied())?);
    }
    let kind = KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| lacks("format"))?;
    reject_unknown_keys(keys, &["format", "path"])?;
    (kind.place)(placement(kind.usual_paths.first().copied())?)
}

/// The configuration file that a format has at the top of the repository, outside its board's folder.
pub fn config_at_top(format: &dyn Format) -> Option<&'static str> {
    format.config_paths().iter().find_map(|path| path.strip_prefix('/'))
}

/// A path that a format gives, from the top of the repository.
pub fn from_top(format: &dyn Format, path: &str) -> String {
    path.strip_prefix('/').map_or_else(|| crate::git::join(format.root(), path), str::to_owned)
}

fn folder(node: &Node) -> Result<String, Unreadable> {
    let names: Vec<&str> = word("path", node)?.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    if names.contains(&"..") {
        return Err(mistyped("path", node, "a folder inside the repository, from its top"));
    }
    Ok(names.join("/"))
}
