//! A new llm-kanban board, or the settings for a board that exists.

mod existing;
pub mod forge;
mod layout;
mod nearby;
mod own_branch;
mod person;
mod settings;
mod writer;

use std::path::{Path, PathBuf};

use self::existing::Listing;
use self::forge::{ForgeOptions, Setup};
pub use self::own_branch::{Moved, init_branch};
use self::writer::Writer;
use super::{Steps, files};
use crate::base::error::{Error, Result};
use crate::base::words::list;
use crate::judge::{CheckSource, Guard};
use crate::model::SETTINGS_FILE;
use crate::query::overview::overview;
use crate::snapshot::BoardBranch;

#[derive(Default)]
pub struct InitOptions {
    /// What the ids of a new board start with.
    pub prefix: Option<String>,
    /// A folder of Markdown files to describe as a board, from where the user stands.
    pub from: Option<PathBuf>,
    pub forge: Option<ForgeOptions>,
}

/// A file to write unless it exists.
struct NewFile {
    /// From the top of the work tree.
    path: String,
    text: String,
}

/// Writes what is missing, and stages nothing. Each file appears whole, so the next run finishes one that was cut short.
pub fn init(guard: &Guard<'_>, options: &InitOptions) -> Result<Steps> {
    let top = guard.repo.work_dir().map(files::real).ok_or_else(|| {
        Error::usage("this repository has no work tree to write a board in").hint("run this in a clone, and push.")
    })?;
    let here = files::real(&guard.repo.environment.here);
    let mut writer = Writer::new(guard.repo, &top, &here);
    let setup = options.forge.as_ref().map(|forge| Setup::new(guard.repo, forge, None)).transpose()?;
    match BoardBranch::of_clone(guard.repo)?.filter(|branch| branch.is_pointed_to) {
        Some(branch) => writer.steps.push(format!("Found the board on the branch {}", branch.name)),
        None => write_board(guard, options, &top, &here, &mut writer)?,
    }
    let Some(setup) = setup else { return writer.finish() };
    writer.write_missing(&setup.files())?;
    Ok([writer.finish()?, setup.advice(&top)].concat())
}

/// The settings, and whatever the board lacks.
fn write_board(
    guard: &Guard<'_>,
    options: &InitOptions,
    top: &Path,
    here: &Path,
    writer: &mut Writer<'_>,
) -> Result<()> {
    let (mut overview, person) = (overview(guard, CheckSource::WorkTree)?, guard.repo.author());
    let folder = here.strip_prefix(top).unwrap_or(Path::new(""));
    let mut boards_setting = nearby::add(guard, &mut overview, folder)?;
    let unlisted = existing::find(guard, &overview, top, folder, options)?;
    let entries: String = unlisted.iter().map(Listing::entry).collect();
    if !unlisted.is_empty() {
        boards_setting = Some(nearby::setting(&overview.boards) + &entries);
    }
    let handle = person::handle(&overview, &person)?;

    let (mut board, mut since) = (Vec::new(), None);
    if overview.boards.is_empty() && unlisted.is_empty() {
        board = layout::new_board(guard, top, options.prefix.as_deref(), &handle)?;
    } else {
        let labels = overview.boards.iter().map(|board| board.label.clone()).chain(unlisted.iter().map(Listing::label));
        writer.steps.push(format!("Found {}", list(labels, "and")));
        writer
            .steps
            .extend(options.prefix.as_ref().map(|_| "Ignored `--prefix`, which is only for a new board".into()));
        let is_clean = overview.boards.is_empty() && unlisted.iter().all(|board| board.has_clean_history);
        since = guard.repo.find_ref("HEAD")?.filter(|_| !is_clean);
    }
    let text = settings::text(&handle, &person, since, boards_setting);
    writer.write_missing(&[NewFile { path: SETTINGS_FILE.into(), text }])?;
    writer.write_missing(&board)?;
    // The pages are made from the stories, so they wait until those are there.
    let (missing, remarks) = layout::missing(guard, &handle)?;
    writer.write_missing(&missing)?;
    writer.steps.extend(remarks);
    if overview.has_settings && !unlisted.is_empty() {
        let labels = list(unlisted.iter().map(Listing::label), "and");
        // A list replaces the usual paths, so a first one must have the boards that are found there too.
        let (how, lines) = match overview.settings.written.get("boards") {
            Some(_) => ("add this under `boards`", entries.trim_start_matches('\n').to_owned()),
            None => ("add this to it", nearby::setting(&overview.boards) + &entries),
        };
        writer.steps.push(format!("{SETTINGS_FILE} does not list {labels}. To guard it, {how}:"));
        writer.steps.extend(lines.lines().map(str::to_owned));
    }
    Ok(())
}

/// A JSON string is a YAML string too, whatever it holds.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
