//! Any Markdown files with a status in their frontmatter, as the settings describe them, and the Backlog.md preset.

mod backlog_md;
mod content;
mod description;
mod links;
mod step;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::backlog_md::{NAME as BACKLOG_MD, place as place_backlog_md};
pub use self::description::KEYS;
use self::description::{Description, Names};
use super::{Board, Card, ConfigFiles, Configured, Format, Group, Links, Placement, Role, Step, View};
use crate::base::error::Result;
use crate::base::words::{choose, clip};
use crate::document::{Document, Map, Node, Unreadable};
use crate::git::EntryKind;
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Weight};
use crate::model::item::{Item, State};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub const NAME: &str = "generic";

pub fn place(placement: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    let description = Description::default().with(placement.listed)?;
    Ok(Arc::new(Generic { root: placement.root, description: Arc::new(description) }))
}

struct Generic {
    root: String,
    description: Arc<Description>,
}

impl Format for Generic {
    fn name(&self) -> &'static str {
        NAME
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn is_present(&self, files: &dyn View, _: &ConfigFiles) -> Result<bool> {
        files.has_items()
    }

    fn config_paths(&self) -> &'static [&'static str] {
        &[]
    }

    fn configure(&self, _: &ConfigFiles, _: Option<&ConfigFiles>) -> Configured {
        GenericBoard::new(&self.description, None).configured()
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        if self.description.is_item(path) { Role::Item } else { Role::Foreign }
    }

    fn owns_folder(&self) -> bool {
        false
    }

    fn key_in_path(&self, _: &str) -> Option<String> {
        None
    }

    fn paths_for(&self, _: &str, _: &dyn View) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn likeness(&self, item: &Item) -> Option<String> {
        likeness(item)
    }

    fn lacks_id(&self, item: &Item) -> bool {
        self.description.lacks_id(item)
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        let document = Document::with_frontmatter(text)?;
        Ok(item(&self.description, path, &document, document.fields()?))
    }
}

fn item(description: &Description, path: &str, document: &Document<'_>, fields: Map) -> Item {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let id = fields.text(&description.id_field).map(str::trim).filter(|id| is_id(id)).unwrap_or(stem).to_owned();
    let mut item = Item { path: path.to_owned(), id, fields, ..Item::default() };
    item.read_body(document.body, document.body_line, &description.log_titles, &description.append_only);
    item
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

/// In lower case, and without the zeros that pad its numbers.
fn unpadded(id: &str) -> String {
    let mut key = String::with_capacity(id.len());
    for c in id.to_lowercase().chars() {
        let is_padding = |before: &str| !before.ends_with(|c: char| c.is_ascii_digit());
        if c.is_ascii_digit() && key.strip_suffix('0').is_some_and(is_padding) {
            key.pop();
        }
        key.push(c);
    }
    key
}

/// The `title` field, else the first heading.
fn title(item: &Item) -> Option<&str> {
    let heading = || item.prose.iter().map(|prose| prose.title.as_str()).find(|title| !title.is_empty());
    item.fields.text("title").map(str::trim).or_else(heading)
}

/// A title less a label such as `2.` or `ADR-2:`, which changes when its item is renumbered.
fn unnumbered<'a>(title: &'a str, id: &str) -> &'a str {
    let split = |text: &'a str| text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
    let is_mark = |c: char| !c.is_alphanumeric();
    let (prefix, numbered) = split(title);
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_label = match prefix.trim_matches(is_mark) {
        "" => rest.trim_start().starts_with(is_mark),
        prefix => id
            .split(|c: char| !c.is_alphabetic())
            .take(1)
            .chain(["adr", "rfc"])
            .any(|own| own.eq_ignore_ascii_case(prefix)),
    };
    Some(rest.trim_start_matches(is_mark)).filter(|rest| is_label && !rest.is_empty()).unwrap_or(title)
}

/// The title with the time of creation. An item that has neither goes by its text.
fn identity(item: &Item) -> String {
    let created = ["created", "created_date", "created_at"].iter().find_map(|key| item.fields.get(key));
    let name = title(item)
        .map(|title| unnumbered(title, &item.id))
        .or_else(|| item.prose.first().map(|prose| prose.text.as_str()));
    format!("{name:?} {:?}", created.map(Node::canonical))
}

fn likeness(item: &Item) -> Option<String> {
    title(item).map(|_| identity(item))
}

struct GenericBoard {
    description: Arc<Description>,
    /// `None` if any will do.
    statuses: Option<Names>,
}

impl GenericBoard {
    /// The settings' statuses come before the board's `own`.
    fn new(description: &Arc<Description>, own: Option<Names>) -> Self {
        Self { description: Arc::clone(description), statuses: description.statuses.clone().or(own) }
    }

    fn configured(self) -> Configured {
        let (policy, faults, remarks) = (BTreeMap::new(), Vec::new(), Vec::new());
        Configured { board: Box::new(self), policy, faults, from_future: false, remarks }
    }

    /// A status that the settings name and the board's own configuration lacks. The two files change in commits of
    /// their own and an old fork has only the older one, so this is no more than a warning.
    fn misspelling(&self) -> Option<Finding> {
        let statuses = self.statuses.as_ref()?;
        let name = self.description.stray_status(statuses)?;
        let message = format!("{SETTINGS_FILE} names the status `{}`, which the board does not have", clip(&name));
        let help = format!("in its `initial` and `transitions`, {}", choose(&name, statuses.iter()));
        let finding = Finding::new(Rule::ConfigInvalid, message, help).path(backlog_md::CONFIG);
        Some(finding.weight(Weight::Light).remedy(Remedy::None))
    }

    fn written_status<'a>(&self, item: &'a Item) -> Option<&'a str> {
        item.fields.text(&self.description.status_field).map(str::trim)
    }

    /// An item's status as the board spells it, if it is valid.
    fn status<'a>(&'a self, item: &'a Item) -> Option<&'a str> {
        let written = self.written_status(item)?;
        self.statuses.as_ref().map_or(Some(written), |statuses| statuses.find(written))
    }
}

impl Board for GenericBoard {
    fn state(&self, item: &Item) -> State {
        let declared = self.statuses.as_ref().and(self.status(item)).map(str::to_owned);
        let status = declared.or_else(|| self.written_status(item).map(str::to_lowercase));
        State { status: status.unwrap_or_default(), ..State::default() }
    }

    fn content(&self, item: &Item, out: &mut Vec<Finding>) {
        content::check(self, item, out);
    }

    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
        step::check(self, step, out)
    }

    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
        links::check(&self.description, change, out)
    }

    fn identity(&self, item: &Item) -> String {
        identity(item)
    }

    fn card(&self, item: &Item) -> Card {
        // Headings are kept in lower case, so the title is taken from the text.
        let heading = item.prose.iter().find(|prose| !prose.title.is_empty());
        let heading = heading.and_then(|prose| item.text.lines().nth((prose.line as usize).checked_sub(1)?));
        let title = item.fields.text("title").or(heading.map(|line| line.trim_matches(['#', ' '])));
        Card { title: title.unwrap_or_default().to_owned(), ..Card::default() }
    }

    fn columns(&self) -> Vec<String> {
        self.statuses.iter().flat_map(Names::iter).map(str::to_owned).collect()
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
            "updated" | "updated_date" | "updated_at" => Group::Bookkeeping,
            _ => Group::Alone,
        }
    }
}
