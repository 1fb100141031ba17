//! A described board at its place in the repository.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::board::GenericBoard;
use super::config::{ToolConfig, config_of, is_marked};
use super::description::Description;
use super::tool::{Sign, Tool};
use super::{entry, ids, read};
use crate::base::error::Result;
use crate::boards::{ConfigFiles, Configured, Conventions, Format, Ids, Placement, Policy, Role, View};
use crate::document::Unreadable;
use crate::git::EntryKind;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

pub fn place(tool: &'static Tool, Placement { root, listed }: Placement<'_>) -> Result<Arc<dyn Format>, Unreadable> {
    let description = match listed {
        Some(keys) => OnceLock::from(Arc::new(entry::apply(entry::preset(tool)?, keys)?)),
        None => OnceLock::new(),
    };
    Ok(Arc::new(Generic { tool, root, listing: listed.map(|keys| format!("{keys:?}")), description }))
}

struct Generic {
    tool: &'static Tool,
    root: String,
    listing: Option<String>,
    description: OnceLock<Arc<Description>>,
}

impl Generic {
    /// Every hook looks at the usual paths and seldom finds a board there, so an unlisted preset is read only when needed.
    fn description(&self) -> &Arc<Description> {
        self.description.get_or_init(|| Arc::new(entry::preset(self.tool).unwrap_or_default()))
    }

    fn tool_config(&self, files: &ConfigFiles) -> Result<ToolConfig, Box<Finding>> {
        let Some((path, text)) = config_of(self.tool, &self.root, files) else {
            return Ok(ToolConfig::usual(self.tool));
        };
        let config = text.as_ref().map_err(Clone::clone).and_then(|text| ToolConfig::parse(self.tool, path, text));
        config.map_err(|why| Box::new(Finding::unreadable(Rule::ConfigInvalid, path, &why)))
    }

    fn follows_statuses(&self) -> bool {
        self.tool.configures_statuses() && self.description().statuses.is_none()
    }

    /// What the judge takes from the tool's configuration.
    fn policy(&self, board: &GenericBoard) -> Policy {
        let mut policy = Policy::new();
        if self.follows_statuses() {
            let listed = board.config.statuses.iter();
            policy.extend(listed.map(|name| (format!("status {}", name.to_lowercase()), "listed".into())));
        }
        if board.claims.is_on && self.tool.configures_statuses() {
            let from = board.claims.from.iter().map(str::to_lowercase).collect::<Vec<_>>().join(", ");
            let to = board.claims.to.as_deref().unwrap_or_default().to_lowercase();
            policy.insert("claims".into(), format!("from {from} to {to}"));
        }
        policy
    }
}

impl Format for Generic {
    fn listing(&self) -> Option<&str> {
        self.listing.as_deref()
    }

    fn name(&self) -> &'static str {
        self.tool.name
    }

    fn root(&self) -> &str {
        &self.root
    }

    fn conventions(&self) -> Conventions {
        Conventions {
            may_be_empty: self.listing.is_some() && !self.tool.layout.paths.is_empty(),
            ..Conventions::default()
        }
    }

    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool> {
        if self.listing.is_some() && files.has_items()? {
            return Ok(true);
        }
        let layout = &self.tool.layout;
        Ok(match config_of(self.tool, &self.root, config) {
            Some((_, Ok(text))) => self.listing.is_some() || is_marked(self.tool, text),
            // Saving the configuration in another encoding must not hide the board.
            Some((_, Err(_))) => self.listing.is_some() || files.has_items()?,
            // Git keeps no empty folder, and there is nothing else to go by.
            None => self.listing.is_some() && layout.sign == Sign::Folder && layout.paths.contains(&self.root.as_str()),
        })
    }

    fn config_paths(&self) -> &'static [&'static str] {
        self.tool.config.paths
    }

    fn configure(&self, files: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
        let (config, fault) = match self.tool_config(files) {
            Ok(config) => (config, None),
            Err(fault) => (ToolConfig::usual(self.tool), Some(*fault)),
        };
        let mut board = GenericBoard::new(self.description(), config);
        // Otherwise the file is only the tool's concern.
        if let Some(fault) = fault
            && self.follows_statuses()
        {
            board.statuses = None;
            let (policy, faults, remarks) = (BTreeMap::new(), vec![fault], Vec::new());
            return Configured { board: Box::new(board), policy, faults, from_future: false, remarks };
        }
        let policy = [(board.config.path, self.policy(&board))].into();
        // A commit may add a status and use it.
        if self.follows_statuses()
            && let Some((statuses, Ok(next))) = board.statuses.as_mut().zip(next.map(|next| self.tool_config(next)))
        {
            for name in next.statuses.iter() {
                statuses.add(name);
            }
        }
        let remarks = Vec::from_iter(board.misspelling());
        Configured { board: Box::new(board), policy, faults: Vec::new(), from_future: false, remarks }
    }

    fn role(&self, path: &str, _: EntryKind) -> Role {
        if self.description().is_item(path) {
            Role::Item
        } else if self.description().is_shelved(path) {
            Role::Shelved
        } else if self.owns_folder() || self.config_paths().contains(&path) {
            Role::Record
        } else {
            Role::Foreign
        }
    }

    fn owns_folder(&self) -> bool {
        self.tool.layout.owns_folder && !self.root.is_empty()
    }

    fn key_in_path(&self, _: &str) -> Option<String> {
        None
    }

    fn ids(&self) -> &'static Ids {
        self.description().ids
    }

    fn paths_for(&self, _: &str, _: &dyn View) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn likeness(&self, item: &Item) -> Option<String> {
        ids::likeness(item)
    }

    fn lacks_id(&self, item: &Item) -> bool {
        self.description().lacks_id(item)
    }

    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable> {
        read::item(self.description(), path, text)
    }
}
