//! The merge driver for llm-kanban stories, in the files that are this clone's alone.

use std::fs;
use std::path::PathBuf;

use super::files::cannot;
use super::{files, set_config, unset_config};
use crate::base::error::{Error, Result};
use crate::base::words::{list, shell};
use crate::git::{Repo, join};

pub const DRIVER_KEY: &str = "merge.kanban-guard.driver";
const ATTRIBUTE: &str = " merge=kanban-guard\n";

/// `roots` are the boards' folders.
pub fn install(repo: &Repo, binary: &str, roots: &[String]) -> Result<String> {
    if roots.is_empty() {
        return Err(Error::usage("the hooks are installed, but the settings list no llm-kanban board to merge")
            .hint("leave out `--merge-driver`."));
    }
    set_config(repo, DRIVER_KEY, &command(binary))?;
    let folders: Vec<String> = roots.iter().map(|root| join(root, "stories")).collect();
    write_attributes(repo, &folders.iter().map(|folder| pattern(folder) + ATTRIBUTE).collect::<String>())?;
    Ok(format!("Installed the merge driver for {}", list(folders, "and")))
}

/// Makes a driver that is installed already run `binary`, as the hooks do.
pub fn follow_binary(repo: &Repo, binary: &str) -> Result<Option<String>> {
    let command = command(binary);
    if repo.ask_git(&["config", "--local", "--get", DRIVER_KEY])?.is_none_or(|installed| installed == command) {
        return Ok(None);
    }
    set_config(repo, DRIVER_KEY, &command)?;
    Ok(Some(format!("The merge driver now runs {binary}")))
}

pub fn uninstall(repo: &Repo) -> Result<Option<String>> {
    let had_attributes = write_attributes(repo, "")?;
    Ok((unset_config(repo, DRIVER_KEY)? || had_attributes).then(|| "Removed the merge driver".into()))
}

fn command(binary: &str) -> String {
    format!("{} merge-file %O %A %B %P", shell(binary).replace('%', "%%"))
}

/// Replaces the guard's lines, and tells whether that changed anything. They go first, so that the user's own lines
/// win and stay as they are.
fn write_attributes(repo: &Repo, ours: &str) -> Result<bool> {
    let path: PathBuf = files::real(&repo.common_dir().join("info/attributes"));
    let old = files::read(&path)?.unwrap_or_default();
    let theirs = old.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.ends_with(ATTRIBUTE.as_bytes()));
    let new: Vec<u8> = ours.bytes().chain(theirs.flatten().copied()).collect();
    if new == old {
        return Ok(false);
    }
    if new.is_empty() {
        fs::remove_file(&path).map_err(cannot("remove", &path))?;
    } else {
        files::replace(&path, &new, 0o644)?;
    }
    Ok(true)
}

/// The stories in `folder`, as gitattributes spells them: a glob, quoted as in C if need be.
fn pattern(folder: &str) -> String {
    let escape = |c: char| if "*?[\\".contains(c) { format!("\\{c}") } else { c.to_string() };
    let glob = format!("/{}/*.md", folder.chars().map(escape).collect::<String>());
    if !glob.contains(|c: char| c == ' ' || c.is_ascii_control()) {
        return glob;
    }
    let quote = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        c if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        c => c.to_string(),
    };
    format!("\"{}\"", glob.chars().map(quote).collect::<String>())
}
