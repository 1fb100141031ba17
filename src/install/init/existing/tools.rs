//! The boards of known tools, recognised by their own configuration.

use std::path::Path;

use super::{Listing, flow_list};
use crate::boards::backlog_md::{self, ToolConfig};
use crate::boards::presets::{BEANS, KANBAN_MD, KANBAN_MD_CONFIG, MADR, TASKMD, TICKET};
use crate::document::{self, Map, Node, yaml};
use crate::git::join;

const MADR_FOLDERS: [&str; 7] = [MADR.path, "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "decisions", "adr"];

/// The boards of the project in `folder`, which is from the `top` of the work tree.
pub fn boards_in(top: &Path, folder: &Path) -> Vec<Listing> {
    let Some(folder) = folder.to_str().map(|folder| folder.replace(std::path::MAIN_SEPARATOR, "/")) else {
        return Vec::new();
    };
    let project = Project { top, folder: &folder };
    let recognisers = [backlog_md, kanban_md, beans, taskmd, ticket, madr];
    recognisers.into_iter().filter_map(|recognise| recognise(&project)).collect()
}

struct Project<'a> {
    top: &'a Path,
    folder: &'a str,
}

impl Project<'_> {
    /// A path that a configuration gives, from the top of the repository.
    fn root(&self, path: &str) -> String {
        let mut names: Vec<&str> = self.folder.split_terminator('/').collect();
        for name in path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = names.pop() } else { names.push(name) }
        }
        names.join("/")
    }

    fn text(&self, path: &str) -> Option<String> {
        document::decode(&std::fs::read(self.top.join(self.root(path))).ok()?).ok()
    }

    /// A file that cannot be parsed still shows that the tool is in use.
    fn config(&self, path: &str) -> Option<Map> {
        Some(yaml::parse_map(&self.text(path)?, 1).unwrap_or_default())
    }

    fn has_folder(&self, path: &str) -> bool {
        self.top.join(self.root(path)).is_dir()
    }
}

/// A board whose configuration is in its own folder is found without settings.
fn backlog_md(project: &Project<'_>) -> Option<Listing> {
    let text = project.text(backlog_md::ROOT_CONFIG).filter(|text| backlog_md::names_project(text))?;
    let usual = backlog_md::USUAL_PATHS.into_iter().find(|path| project.has_folder(path));
    let path =
        backlog_md::folder_named(&text).unwrap_or_else(|| usual.unwrap_or(backlog_md::USUAL_PATHS[0]).to_owned());
    // The guard itself reads this file only at the top of the repository.
    let config = ToolConfig::parse(backlog_md::ROOT_CONFIG, &text).ok().filter(|_| !project.folder.is_empty());
    let statuses = config.map(|config| format!("statuses: {}", flow_list(config.statuses.iter())));
    Some(Listing::new(backlog_md::NAME, project.root(&path), Vec::from_iter(statuses)))
}

fn kanban_md(project: &Project<'_>) -> Option<Listing> {
    const ARCHIVED: &str = "archived";
    let is_its =
        |path: &&str| project.text(&join(path, KANBAN_MD_CONFIG)).is_some_and(|text| text.contains("tasks_dir"));
    let path = [KANBAN_MD.path, ".kanban", ""].into_iter().find(is_its)?;
    let config = project.config(&join(path, KANBAN_MD_CONFIG))?;
    let name = |entry: &Node| entry.text().or_else(|| entry.map()?.text("name")).map(str::to_owned);
    let mut statuses: Vec<String> =
        config.get("statuses").map(Node::entries).unwrap_or_default().iter().filter_map(name).collect();
    statuses.retain(|status| status != ARCHIVED);
    let mut keys = vec![format!("files: {}", flow_list([join(config.text("tasks_dir").unwrap_or("tasks"), "*.md")]))];
    if let Some(done) = statuses.last() {
        keys.push(format!("# As in {KANBAN_MD_CONFIG}. Keep the two alike."));
        keys.push(format!("statuses: {}", flow_list(statuses.iter().map(String::as_str).chain([ARCHIVED]))));
        keys.push(format!("finished: {}", flow_list([done, ARCHIVED])));
    }
    Some(Listing::new(KANBAN_MD.name, project.root(path), keys))
}

fn beans(project: &Project<'_>) -> Option<Listing> {
    let config = project.config(".beans.yml").or_else(|| project.has_folder(BEANS.path).then(Map::default))?;
    let path = config.get("beans").and_then(|beans| beans.map()?.text("path")).unwrap_or(BEANS.path);
    Some(Listing::new(BEANS.name, project.root(path), Vec::new()))
}

fn taskmd(project: &Project<'_>) -> Option<Listing> {
    let config = project.config(".taskmd.yaml")?;
    let path = config.text("task-dir").or(config.text("dir")).unwrap_or(TASKMD.path);
    Some(Listing::new(TASKMD.name, project.root(path), Vec::new()))
}

fn ticket(project: &Project<'_>) -> Option<Listing> {
    project.has_folder(TICKET.path).then(|| Listing::new(TICKET.name, project.root(TICKET.path), Vec::new()))
}

/// It has no configuration, so it goes by its folder and by names such as `0001-use-queues.md`.
fn madr(project: &Project<'_>) -> Option<Listing> {
    let is_record = |name: &str| crate::git::name_matches("[0-9][0-9][0-9][0-9]-*.md", name);
    let has_records = |path: &&str| {
        let mut entries = std::fs::read_dir(project.top.join(project.root(path))).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_str().is_some_and(is_record))
    };
    MADR_FOLDERS.into_iter().find(has_records).map(|path| Listing::new(MADR.name, project.root(path), Vec::new()))
}
