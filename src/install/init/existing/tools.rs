//! The boards of known tools, recognised on disk.

use std::path::Path;

use super::{Listing, flow_list};
use crate::boards::{PRESETS, Project, Tool, recognise};
use crate::document;

/// The boards of the project in `folder`, which is from the `top` of the work tree.
pub fn boards_in(top: &Path, folder: &Path) -> Vec<Listing> {
    let Some(folder) = folder.to_str().map(|folder| folder.replace(std::path::MAIN_SEPARATOR, "/")) else {
        return Vec::new();
    };
    let project = OnDisk { top, folder: &folder };
    let listing = |tool: &Tool| {
        let board = recognise(tool, &project)?;
        let keys = board.keys.iter().map(|(key, values)| format!("{key}: {}", flow_list(values))).collect();
        Some(Listing::new(tool.name, project.root(&board.path), keys))
    };
    PRESETS.into_iter().filter_map(listing).collect()
}

struct OnDisk<'a> {
    top: &'a Path,
    folder: &'a str,
}

impl OnDisk<'_> {
    /// A path that a configuration gives, from the top of the repository.
    fn root(&self, path: &str) -> String {
        let mut names: Vec<&str> = self.folder.split_terminator('/').collect();
        for name in path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = names.pop() } else { names.push(name) }
        }
        names.join("/")
    }
}

impl Project for OnDisk<'_> {
    fn text(&self, path: &str) -> Option<String> {
        document::decode(&std::fs::read(self.top.join(self.root(path))).ok()?).ok()
    }

    fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let entries = std::fs::read_dir(self.top.join(self.root(folder))).ok()?;
        Some(entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    fn is_top(&self) -> bool {
        self.folder.is_empty()
    }
}
