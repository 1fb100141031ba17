//! A new llm-kanban board, or the settings for a board that exists.

mod nearby;

use std::path::Path;

use super::{Steps, files};
use crate::base::error::{Error, Result};
use crate::base::words::{list, shell};
use crate::boards::LLM_KANBAN;
use crate::git::{Oid, Person, join};
use crate::judge::{Guard, Source};
use crate::model::SETTINGS_FILE;
use crate::query::overview::{Overview, expected_roots, overview};

/// The standard's layout from the board's folder, less the files that its own tool generates.
const BOARD: [(&str, &str); 9] = [
    ("schema.yaml", include_str!("starter/schema.yaml.in")),
    ("schema.md", include_str!("starter/schema.md.in")),
    ("AGENTS.md", include_str!("starter/AGENTS.md.in")),
    ("index.md", include_str!("starter/index.md.in")),
    ("backlog.md", include_str!("starter/backlog.md.in")),
    ("agents.yaml", include_str!("starter/agents.yaml.in")),
    ("stories/@PREFIX@-001.md", include_str!("starter/story.md.in")),
    ("sprints/.gitkeep", ""),
    ("retros/.gitkeep", ""),
];
const CHARTER: (&str, &str) = ("PROJECT_CHARTER.md", include_str!("starter/PROJECT_CHARTER.md.in"));

/// Writes what is missing, and stages nothing. `here` is the folder that the user stands in.
pub fn init(guard: &Guard<'_>, here: &Path, prefix: Option<&str>) -> Result<Steps> {
    let top = guard.repo.work_dir().map(files::real).ok_or_else(|| {
        Error::usage("this repository has no work tree to write a board in").hint("run this in a clone, and push.")
    })?;
    let here = files::real(here);
    let (mut overview, person) = (overview(guard, Source::WorkTree)?, guard.repo.author());
    let boards_setting = add_nearby(guard, &mut overview, here.strip_prefix(&top).unwrap_or(Path::new("")))?;
    let handle =
        overview.roster().author(&person).handle.map_or_else(|| new_handle(&person), |known| Ok(known.into()))?;
    let (mut steps, mut wanted, mut since) = (Steps::new(), Vec::new(), None);
    if overview.boards.is_empty() {
        wanted = new_board(guard, &prefix.map_or_else(|| Ok(initials(&top)), checked_prefix)?, &handle)?;
    } else {
        steps.push(format!("Found {}", list(overview.boards.iter().map(|board| &board.label), "and")));
        steps.extend(prefix.map(|_| "Ignored `--prefix`, which is only for a new board".into()));
        since = guard.repo.find_ref("HEAD")?;
    }
    wanted.push((SETTINGS_FILE.into(), settings(&handle, &person, since, boards_setting)));
    steps.extend(write_missing(&top, &here, &wanted)?);
    Ok(steps)
}

/// Adds the boards near `folder` that the guard would not find, and gives the setting with which it does.
fn add_nearby(guard: &Guard<'_>, overview: &mut Overview, folder: &Path) -> Result<Option<String>> {
    let mut unlisted = nearby::boards(guard, folder)?;
    unlisted.retain(|board| overview.boards.iter().all(|known| known.root != board.root));
    if unlisted.is_empty() {
        return Ok(None);
    }
    let labels = list(unlisted.iter().map(|board| &board.label), "and");
    overview.boards.extend(unlisted);
    let setting = nearby::setting(&overview.boards);
    if overview.has_settings {
        return Err(Error::usage(format!("{SETTINGS_FILE} exists, and does not list {labels}"))
            .hint(format!("list every board in it:\n{setting}")));
    }
    Ok(Some(setting))
}

fn write_missing(top: &Path, here: &Path, wanted: &[(String, String)]) -> Result<Steps> {
    // Below the top, a path from the top would seem to be one from here.
    let shown = |path: &str| if here == top { path.to_owned() } else { top.join(path).display().to_string() };
    let (mut steps, mut written) = (Steps::new(), Vec::new());
    for (path, text) in wanted {
        let (is_new, name) = (files::create(&top.join(path), text)?, shown(path));
        steps.push(if is_new { format!("Wrote {name}") } else { format!("Kept {name}, which exists") });
        let topmost = shell(&shown(path.split('/').next().unwrap_or(path)));
        if is_new && !written.contains(&topmost) {
            written.push(topmost);
        }
    }
    if !written.is_empty() {
        steps.extend([
            "Next, run these, and then push:".into(),
            "    kanban-guard install".into(),
            format!("    git add {}", written.join(" ")),
            "    git commit -m 'Guard the board'".into(),
        ]);
    }
    Ok(steps)
}

/// Paths and their texts.
fn new_board(guard: &Guard<'_>, prefix: &str, handle: &str) -> Result<Vec<(String, String)>> {
    let root = expected_roots(guard, LLM_KANBAN)?.into_iter().next().ok_or_else(|| {
        Error::usage(format!("no board was found, and `boards` in {SETTINGS_FILE} has no place for an llm-kanban one"))
            .hint("add `{format: llm-kanban, path: kanban}` to it, then run this again.")
    })?;
    let values = [
        ("@PREFIX@", prefix.to_owned()),
        ("@HANDLE@", handle.to_owned()),
        ("@QUOTED_HANDLE@", quoted(handle)),
        ("@DATE@", guard.now.format("%F").to_string()),
        ("@TIME@", guard.now.format("%FT%TZ").to_string()),
        ("@BOARD@", if root.is_empty() { ".".into() } else { root.clone() }),
    ];
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
    let board = BOARD.iter().map(|(path, text)| (join(&root, &fill(path)), fill(text)));
    Ok(board.chain([(CHARTER.0.to_owned(), fill(CHARTER.1))]).collect())
}

fn settings(handle: &str, person: &Person, since: Option<Oid>, boards: Option<String>) -> String {
    let boards = boards.map(|boards| format!("\n# Where the boards are, from the top of the repository.\n{boards}\n"));
    let (handle, alias) = (quoted(handle), quoted(if person.email.is_empty() { &person.name } else { &person.email }));
    let since = since.map(|head| {
        format!("\n# This commit and its ancestors are older than the guard, and are not judged.\nsince: \"{head}\"\n")
    });
    format!(
        "# Only a maintainer may change this file or the board's configuration, or override a rule.\n\
         maintainers: [{handle}]\n\n\
         # The e-mail addresses, names and forge logins that stand for each handle.\n\
         actors:\n  {handle}: [{alias}]\n{}{}",
        boards.unwrap_or_default(),
        since.unwrap_or_default()
    )
}

/// From the address, else from the name. Forges put a number and a plus sign before the login in private addresses.
fn new_handle(person: &Person) -> Result<String> {
    let local_part = person.email.split('@').next().unwrap_or_default();
    let login = local_part.split('+').find(|part| part.contains(char::is_alphabetic)).unwrap_or(&person.name);
    let words: Vec<&str> =
        login.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        return Err(Error::usage("git does not know who you are, so nobody can be made the maintainer")
            .hint("set `user.name` and `user.email` with `git config`, then run this again."));
    }
    Ok(words.join("-").to_lowercase())
}

/// `web-bazaar` gives WB, and `bazaar` gives BAZ.
fn initials(top: &Path) -> String {
    let name = top.file_name().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    match words[..] {
        [] => "KB".into(),
        [word] => word.chars().take(3).collect(),
        _ => words.iter().filter_map(|word| word.chars().next()).take(3).collect(),
    }
}

fn checked_prefix(given: &str) -> Result<String> {
    let prefix = given.trim_end_matches('-').to_ascii_uppercase();
    if prefix.starts_with(|c: char| c.is_ascii_alphabetic()) && prefix.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Ok(prefix);
    }
    Err(Error::usage(format!("`{given}` cannot start an id")).hint("use letters and digits, as in `--prefix WB`."))
}

/// A JSON string is a YAML string too, whatever it holds.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
