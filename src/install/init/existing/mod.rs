//! Boards that the repository has already, and that the guard finds only if the settings list them.

mod proposal;
mod survey;
mod tools;

use std::path::Path;

use super::{InitOptions, quoted};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::boards::{LLM_KANBAN, PRESETS};
use crate::git::inside;
use crate::judge::Guard;
use crate::query::overview::{Overview, expected_roots};

/// A board's entry under `boards`.
pub struct Listing {
    format: &'static str,
    root: String,
    /// The lines that follow `format` and `path`.
    keys: Vec<String>,
    /// Its whole history passes, so there is no need for `since`.
    pub has_clean_history: bool,
}

impl Listing {
    fn new(format: &'static str, root: String, keys: Vec<String>) -> Self {
        Self { format, root, keys, has_clean_history: false }
    }

    pub fn label(&self) -> String {
        format!("{} at {}/", self.format, self.path())
    }

    /// To follow `boards:` or another entry.
    pub fn entry(&self) -> String {
        let keys: String = self.keys.iter().map(|line| format!("\n    {line}")).collect();
        format!("\n  - format: {}\n    path: {}{keys}", self.format, quoted(self.path()))
    }

    fn path(&self) -> &str {
        if self.root.is_empty() { "." } else { &self.root }
    }
}

/// The boards that `overview` lacks. `folder` is where the user stands, from the `top` of the work tree.
pub fn find(
    guard: &Guard<'_>,
    overview: &Overview,
    top: &Path,
    folder: &Path,
    options: &InitOptions,
) -> Result<Vec<Listing>> {
    // A board that the settings list is known even while it has no items.
    let listed = overview.settings.missing_boards(&[]);
    let is_known = |root: &str| {
        overview.boards.iter().any(|board| inside(root, &board.root).is_some())
            || listed.iter().any(|board| board.root() == root && board.name() != LLM_KANBAN)
    };
    if let Some(given) = &options.from {
        let root = root_of(top, &top.join(folder).join(given))?;
        if is_known(&root) {
            return Ok(Vec::new());
        }
        let places = Path::new(&root).ancestors().flat_map(|folder| tools::boards_in(top, folder));
        let known = places.into_iter().find(|board| inside(&root, &board.root).is_some());
        return Ok(vec![known.map_or_else(|| proposal::propose(guard, root), Ok)?]);
    }
    let mut found: Vec<Listing> = Vec::new();
    for board in folder.ancestors().flat_map(|folder| tools::boards_in(top, folder)) {
        // Decision records are no place for tasks, so whoever asks for a new board gets one.
        let is_wanted =
            options.prefix.is_none() || PRESETS.iter().any(|tool| tool.name == board.format && tool.layout.holds_tasks);
        if is_wanted && !is_known(&board.root) && found.iter().all(|other| other.root != board.root) {
            found.push(board);
        }
    }
    if found.is_empty() && overview.boards.is_empty() {
        require_no_other_board(guard, options)?;
    }
    Ok(found)
}

/// A board of no known tool may be anywhere. So may files that only look like one, and `--prefix` passes those over.
fn require_no_other_board(guard: &Guard<'_>, options: &InitOptions) -> Result<()> {
    let wanted = expected_roots(guard, LLM_KANBAN)?;
    let occupied = wanted.first().map(|root| survey::board_inside(guard.repo, root)).transpose()?.flatten();
    let (folder, otherwise) = match occupied {
        Some(folder) => (folder, ""),
        None if options.prefix.is_some() => return Ok(()),
        None => match survey::largest_board(guard.repo)? {
            Some(folder) => (folder, " If it is no board, `kanban-guard init --prefix LETTERS` writes a new one."),
            None => return Ok(()),
        },
    };
    let folder = if folder.is_empty() { "." } else { &folder };
    Err(Error::usage(format!("{folder}/ looks like a board already: its Markdown files have a status")).hint(format!(
        "run `kanban-guard init --from {}` at the top of the repository to guard it.{otherwise}",
        shell(folder)
    )))
}

fn root_of(top: &Path, folder: &Path) -> Result<String> {
    let real = crate::install::files::real(folder);
    let relative = real.strip_prefix(top).ok().filter(|_| real.is_dir()).and_then(Path::to_str);
    let root =
        relative.ok_or_else(|| Error::usage(format!("{} is not a folder of this repository", folder.display())))?;
    Ok(root.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A YAML list on one line.
fn flow_list<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", words.into_iter().map(|word| scalar(word.as_ref())).collect::<Vec<_>>().join(", "))
}

/// `word` in YAML, without quotes where it is plain beyond doubt.
fn scalar(word: &str) -> String {
    let is_plain = word.starts_with(char::is_alphabetic)
        && word.ends_with(char::is_alphanumeric)
        && word.chars().all(|c| c.is_alphanumeric() || " -_./".contains(c))
        && !word.eq_ignore_ascii_case("null");
    if is_plain { word.to_owned() } else { quoted(word) }
}
