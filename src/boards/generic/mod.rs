//! Any Markdown files with a status in their frontmatter, as the settings describe them, and presets for other tools.

mod actions;
pub mod backlog_md;
mod board;
mod card;
mod claims;
mod content;
mod description;
mod entry;
mod ids;
mod links;
mod names;
pub mod presets;
mod read;
mod references;
mod step;

use std::sync::Arc;

use self::board::GenericBoard;
use self::description::Description;
pub use self::description::{file_stem, folder_of, is_never_an_item};
use self::presets::{Preset, Tool};
pub use self::read::frontmatter_of;
use super::{ConfigFiles, Configured, Format, Ids, Placement, Role, View};
use crate::base::error::Result;
use crate::document::Unreadable;
use crate::git::EntryKind;
use crate::model::item::Item;

pub const NAME: &str = "generic";

type Placed = Result<Arc<dyn Format>, Unreadable>;

pub fn place(placement: Placement<'_>) -> Placed {
    place_as(NAME, Description::default(), placement)
}

pub fn place_backlog_md(placement: Placement<'_>) -> Placed {
    place_as(backlog_md::NAME, backlog_md::description(), placement)
}

pub fn place_preset(preset: &Preset, placement: Placement<'_>) -> Placed {
    place_as(preset.name, preset.description()?, placement)
}

fn place_as(name: &'static str, usual: Description, Placement { root, listed }: Placement<'_>) -> Placed {
    let description = match listed {
        Some(keys) => entry::apply(usual, keys)?,
        None => usual,
    };
    Ok(Arc::new(Generic { name, root, is_listed: listed.is_some(), description: Arc::new(description) }))
}

struct Generic {
    name: &'static str,
    root: String,
    is_listed: bool,
    description: Arc<Description>,
}

impl Generic {
    fn is_backlog_md(&self) -> bool {
        self.description.tool == Tool::BacklogMd
    }
}

impl Format for Generic {
    fn name(&self) -> &'static str {
        self.name
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        Ok(match backlog_md::config_of(&self.root, config) {
            Some((_, Ok(text))) => self.is_listed || backlog_md::names_project(text),
            // Saving the configuration in another encoding must not hide the board.
            Some((_, Err(_))) => self.is_listed || files.has_items()?,
            None if self.description.tool == Tool::KanbanMd => files.text(presets::KANBAN_MD_CONFIG)?.is_some(),
            None => false,
        } || self.is_listed && files.has_items()?)
    }

    fn config_paths(&self) -> &'static [&'static str] {
        if self.is_backlog_md() { &backlog_md::CONFIGS } else { &[] }
    }

    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        match self.is_backlog_md() {
            true => backlog_md::configure(&self.root, &self.description, config, next),
            false => GenericBoard::new(&self.description, None).configured(),
        }
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        match self.description.is_item(path) {
            true => Role::Item,
            false if self.is_backlog_md() && backlog_md::is_shelved(path) => Role::Shelved,
            false if self.owns_folder() || self.config_paths().contains(&path) => Role::Record,
            false => Role::Foreign,
        }
    }

    fn owns_folder(&self) -> bool {
        matches!(self.description.tool, Tool::BacklogMd | Tool::KanbanMd) && !self.root.is_empty()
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
        ids::likeness(item)
    }

    fn lacks_id(&self, item: &Item) -> bool {
        self.description.lacks_id(item)
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        read::item(&self.description, path, text)
    }
}
