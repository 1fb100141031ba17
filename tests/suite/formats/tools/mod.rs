//! Agreeing with each board's own tool. The edits that these tests make by hand are those that the tools make.

mod blocking;
mod claims;
mod finding;
mod ready;
mod writing;

use super::SETTINGS;
use crate::support::{Checkout, Forge};

type File = (String, String);

const KANBAN_MD: &str = "version: 11\ntasks_dir: tasks\nstatuses: [backlog, todo, in-progress, review, done, archived]\n\
                         claim_timeout: 1h\nnext_id: 9\n";
const CARD: &str = "kanban/tasks/001-card.md";
const BEAN: &str = ".beans/shop-a--bean.md";

fn file(path: &str, text: &str) -> File {
    (path.to_owned(), text.to_owned())
}

/// `fields` are lines, parted by `; `.
fn item(path: String, fields: &str) -> File {
    (path, format!("---\n{}\n---\n\nText.\n", fields.trim_end_matches("; ").replace("; ", "\n")))
}

fn card(id: u32, status: &str, more: &str) -> File {
    item(format!("kanban/tasks/{id:03}-card.md"), &format!("id: {id}; title: Card; status: {status}; {more}"))
}

fn bean(id: &str, status: &str, more: &str) -> File {
    item(format!(".beans/shop-{id}--bean.md"), &format!("title: Bean {id}; status: {status}; {more}"))
}

fn md_task(id: &str, status: &str, more: &str) -> File {
    item(format!("tasks/{id}-task.md"), &format!("id: '{id}'; title: Task; status: {status}; {more}"))
}

fn ticket(id: &str, status: &str, more: &str) -> File {
    item(format!(".tickets/sh-{id}.md"), &format!("id: sh-{id}; status: {status}; {more}"))
}

fn backlog_task(folder: &str, id: &str, status: &str, more: &str) -> File {
    item(
        format!("backlog/{folder}/task-{id} - Task.md"),
        &format!("id: TASK-{id}; title: Task; status: {status}; {more}"),
    )
}

/// A board of a preset, with claims and its tool's usual configuration, unless `files` has another.
fn board(format: &str, files: &[File]) -> Forge {
    let settings = format!("boards: [{{format: {format}, claims: true}}]");
    let mut all = vec![(SETTINGS, settings.as_str())];
    all.extend(match format {
        "backlog-md" => Some(("backlog/config.yml", "project_name: Shop\n")),
        "kanban-md" => Some(("kanban/config.yml", KANBAN_MD)),
        "beans" => Some((".beans.yml", "beans:\n  path: .beans\n  prefix: shop-\n")),
        "taskmd" => Some((".taskmd.yaml", "dir: ./tasks\n")),
        _ => None,
    });
    all.extend(files.iter().map(|(path, text)| (path.as_str(), text.as_str())));
    super::seeded(&[&all])
}

/// The ids that `list` gives, with spaces between them.
#[track_caller]
fn listed(checkout: &Checkout<'_>, option: &str) -> String {
    let list = checkout.guard(&["list", option, "--format", "json"]).ok().json();
    list["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}
