//! A board as a preset and its entry under `boards` describe it.

use regex_lite::Regex;

use super::names::{ByStatus, Names};
use super::tool::Tool;
use crate::base::files::is_debris;
use crate::boards::leases::Terms;
use crate::boards::{CASELESS_IDS, Ids};
use crate::document::Node;
use crate::git::path_matches;
use crate::model::item::Item;

/// A field that names other items.
pub struct Reference {
    pub field: String,
    /// Naming no item is only a warning.
    pub is_lenient: bool,
}

pub struct SchemaVersions {
    pub field: String,
    pub known: Vec<Node>,
}

impl SchemaVersions {
    pub fn knows(&self, version: &Node) -> bool {
        self.known.iter().any(|known| Node::same(Some(known), Some(version)))
    }

    /// Whether its version is a number above every known one.
    pub fn is_from_future(&self, item: &Item) -> bool {
        let number = |node: &Node| node.text()?.trim().parse::<f64>().ok();
        let own = item.fields.get(&self.field).and_then(number);
        own.is_some_and(|own| self.known.iter().all(|known| number(known).is_some_and(|known| known < own)))
    }
}

/// How a claim shows on the board. A preset fills this in even while claims are off.
#[derive(Clone, Default)]
pub struct Claiming {
    pub is_on: bool,
    /// The statuses in which an item can be claimed. A release returns it to the first.
    pub from: Names,
    /// The status of a claimed item.
    pub to: Option<String>,
    /// The field that names the holder.
    pub holder: Option<String>,
    pub terms: Terms,
}

pub struct Description {
    pub tool: &'static Tool,
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    pub ids: &'static Ids,
    pub id_field: String,
    pub id_in_name: Option<Regex>,
    pub status_field: String,
    pub default_status: Option<String>,
    pub statuses: Option<Names>,
    pub initial: Option<Names>,
    /// `None` allows any move.
    pub transitions: Option<ByStatus<Names>>,
    /// The values that each of these fields may have.
    pub values: Vec<(String, Names)>,
    pub required: Vec<String>,
    pub required_in: ByStatus<Vec<String>>,
    pub who_may: ByStatus<Vec<String>>,
    pub frozen_in: Names,
    pub limits: ByStatus<usize>,
    pub immutable: Vec<String>,
    pub references: Vec<Reference>,
    pub depends_on: Option<String>,
    pub finished: Option<Names>,
    /// The statuses that close an item undone, besides those that sound so.
    pub dropped: Names,
    pub claims: Claiming,
    pub append_only: Vec<String>,
    pub allow_delete: bool,
    pub versions: Option<SchemaVersions>,
    /// Each status that the settings name outside `statuses`, after the key that names it, as in `claims.to`.
    pub named_statuses: Vec<(&'static str, String)>,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            tool: &Tool::NONE,
            files: vec!["**/*.md".into()],
            exclude: Vec::new(),
            ids: &CASELESS_IDS,
            id_field: "id".into(),
            id_in_name: None,
            status_field: "status".into(),
            default_status: None,
            statuses: None,
            initial: None,
            transitions: None,
            values: Vec::new(),
            required: Vec::new(),
            required_in: ByStatus::default(),
            who_may: ByStatus::default(),
            frozen_in: Names::default(),
            limits: ByStatus::default(),
            immutable: Vec::new(),
            references: Vec::new(),
            depends_on: None,
            finished: None,
            dropped: Names::default(),
            claims: Claiming::default(),
            append_only: Vec::new(),
            allow_delete: false,
            versions: None,
            named_statuses: Vec::new(),
        }
    }
}

impl Description {
    pub fn id_key(&self, id: &str) -> String {
        (self.ids.key)(id.trim())
    }

    pub fn is_item(&self, path: &str) -> bool {
        self.has_item_name(path) && !self.is_excluded(path) && !is_within(self.tool.layout.shelved, path)
    }

    /// Whether it can be referred to, but is not judged.
    pub fn is_shelved(&self, path: &str) -> bool {
        is_within(self.tool.layout.shelved, path) && path.ends_with(".md") && !is_never_an_item(path)
    }

    /// Whether it is prose among the items. Its path then stands in for an id, so that it clashes with none.
    pub fn is_page(&self, item: &Item) -> bool {
        self.tool.reading.has_pages && item.id == item.path
    }

    /// Whether it would be an item but for `exclude`.
    pub fn has_item_name(&self, path: &str) -> bool {
        !is_never_an_item(path) && self.files.iter().any(|pattern| path_matches(pattern, path))
    }

    fn is_excluded(&self, path: &str) -> bool {
        is_within(&self.exclude, path) || is_within(self.tool.layout.ignored, path)
    }

    /// The id that `id_in_name` finds in a file's name.
    pub fn id_from_name<'a>(&self, name: &'a str) -> Option<&'a str> {
        self.id_in_name.as_ref()?.captures(name)?.iter().skip(1).flatten().next().map(|group| group.as_str())
    }

    /// True if the id is invalid, or required and missing, so that the file's name stands in. Adding an id is then a
    /// repair. Where the id is optional the name is a proper one, or dropping an id would be a way to change it.
    pub fn lacks_id(&self, item: &Item) -> bool {
        match item.fields.get(&self.id_field) {
            Some(id) => id.text().map(str::trim) != Some(&item.id),
            None => self.required.contains(&self.id_field),
        }
    }

    pub fn is_given_id(&self, old: &Item, new: &Item) -> bool {
        self.lacks_id(old) && !self.lacks_id(new)
    }

    /// The row of `status` in `transitions`, unless it is final or any move is allowed.
    pub fn exits(&self, status: &str) -> Option<&Names> {
        self.transitions.as_ref()?.get(status).filter(|exits| !exits.is_empty())
    }

    /// The first of [`Self::named_statuses`] that is not among `statuses`.
    pub fn stray_status(&self, statuses: &Names) -> Option<(&'static str, &str)> {
        self.named_statuses
            .iter()
            .find(|(_, name)| !statuses.has(name))
            .map(|(key, name)| (key.split('.').next().unwrap_or(key), name.as_str()))
    }
}

/// Whether one of `patterns` matches the file, or a folder that it is in.
pub fn is_within(patterns: &[impl AsRef<str>], path: &str) -> bool {
    let places = || path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
    patterns.iter().any(|pattern| places().any(|place| path_matches(pattern.as_ref(), place)))
}

/// A `README.md`, an editor's lock file, a hidden file, or a file in a hidden folder.
pub fn is_never_an_item(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.'))
        || is_debris(path)
        || file_name(path).eq_ignore_ascii_case("README.md")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A file's name without its extension.
pub fn file_stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}
