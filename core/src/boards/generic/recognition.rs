//! Telling a tool's board by its files, for `init`.

use super::config::{ToolConfig, folder_named, is_marked};
use super::tool::{Sign, Tool};
use crate::git::{join, name_matches};

/// A project's folder on disk.
pub trait Project {
    fn text(&self, path: &str) -> Option<String>;

    /// The names in a folder, if it exists.
    fn names_in(&self, folder: &str) -> Option<Vec<String>>;

    /// Whether it is the top of the repository. The judge reads a project's configuration only there.
    fn is_top(&self) -> bool;
}

pub struct Recognised {
    /// From the project's folder.
    pub path: String,
    /// The keys that its entry under `boards` needs, because the judge cannot read them from the configuration.
    pub keys: Vec<(&'static str, Vec<String>)>,
}

pub fn recognise(tool: &Tool, project: &dyn Project) -> Option<Recognised> {
    let usual = || tool.layout.paths.iter().copied();
    let config_at = |path: &str| project.text(path).filter(|text| is_marked(tool, text));
    for path in tool.config.paths {
        let found = match path.strip_prefix('/') {
            Some(at_top) => config_at(at_top).map(|text| {
                let existing = || usual().find(|folder| project.names_in(folder).is_some()).or(usual().next());
                (folder_named(tool, &text).or_else(|| existing().map(str::to_owned)).unwrap_or_default(), text)
            }),
            None => usual().find_map(|folder| Some((folder.to_owned(), config_at(&join(folder, path))?))),
        };
        if let Some((folder, text)) = found {
            // A file that cannot be parsed still shows that the tool is in use.
            let config = ToolConfig::parse(tool, path, &text).unwrap_or_else(|_| ToolConfig::usual(tool));
            let is_followed = project.is_top() || !path.starts_with('/');
            return Some(Recognised { path: folder, keys: keys(&config, is_followed) });
        }
    }
    let shows_board = |folder: &&str| match (tool.layout.sign, project.names_in(folder)) {
        (Sign::None, _) | (_, None) => false,
        (Sign::Folder, Some(_)) => true,
        (Sign::File(pattern), Some(names)) => names.iter().any(|name| name_matches(pattern, name)),
    };
    usual().find(shows_board).map(|folder| Recognised { path: folder.to_owned(), keys: Vec::new() })
}

fn keys(config: &ToolConfig, is_followed: bool) -> Vec<(&'static str, Vec<String>)> {
    let literal = |name: &str| name.replace(['*', '?', '[', '{', '!'], "?");
    let mut keys = vec![
        ("files", config.items_folder.iter().map(|folder| join(&literal(folder), "*.md")).collect()),
        ("exclude", config.ignored_folders.iter().map(|name| format!("**/{}", literal(name))).collect()),
    ];
    if !is_followed {
        keys.push(("statuses", config.statuses.iter().map(str::to_owned).collect()));
    }
    keys.retain(|(_, values): &(_, Vec<String>)| !values.is_empty());
    keys
}
