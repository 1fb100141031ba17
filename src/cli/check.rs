//! `check`.

use std::path::{Component, Path, PathBuf};

use super::session::{Audience, JudgeArgs};
use super::{ExitOutcome, output};
use crate::base::error::{Error, Result};
use crate::base::words::count;
use crate::git::Repo;
use crate::install;
use crate::judge::{CheckSource, Guard, check};
use crate::report::{self, OutputFormat};

#[derive(clap::Args)]
pub struct Args {
    /// Report only on these files and folders
    paths: Vec<PathBuf>,
    /// First mend in the work tree what has only one possible mend, and show the diff
    #[arg(long, conflicts_with = "rev")]
    fix: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    judge_args: JudgeArgs,
}

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Look at this commit [default: the work tree, or HEAD where there is none]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
}

impl SourceArgs {
    pub fn resolve(&self, repo: &Repo) -> Result<CheckSource> {
        match self.rev.as_deref().or(repo.work_dir().is_none().then_some("HEAD")) {
            Some(revision) => repo.resolve(revision).map(CheckSource::Commit),
            None => Ok(CheckSource::WorkTree),
        }
    }
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    args.judge_args.judge(Audience::Command, |guard| {
        let source = args.source.resolve(guard.repo)?;
        let paths: Vec<String> =
            args.paths.iter().map(|path| from_top(guard.repo, path, source)).collect::<Result<_>>()?;
        if args.fix {
            fix(guard, &paths, args.judge_args.format)?;
        }
        check(guard, source, &paths)
    })
}

fn fix(guard: &Guard<'_>, paths: &[String], format: Option<OutputFormat>) -> Result<()> {
    // A program that reads stdout expects only the report there.
    let write = if matches!(format, None | Some(OutputFormat::Human)) { output::to_stdout } else { output::to_stderr };
    let mut mended = 0;
    install::fix(guard, paths, &mut |file| {
        mended += 1;
        write(&report::outcome::diff(&[file]))
    })?;
    if mended == 0 { Ok(()) } else { write(&format!("\nMended {}; nothing is staged.\n", count(mended, "file"))) }
}

/// A path as the user gave it, from the top of the repository. A misspelt one must not look like a clean one.
fn from_top(repo: &Repo, path: &Path, source: CheckSource) -> Result<String> {
    let missing = || Error::usage(format!("{} is not in the repository", path.display()));
    let real =
        |path: &Path| path.canonicalize().map_err(|error| Error::io(format_args!("find {}", path.display()), error));
    let mut full = real(Path::new("."))?;
    let top = repo.work_dir().map_or_else(|| Ok(full.clone()), real)?;
    // Only the folder is resolved, because an item may be a symlink, or exist only in the commit.
    let located = path
        .parent()
        .filter(|_| path.is_absolute())
        .and_then(|folder| Some(real(folder).ok()?.join(path.file_name()?)));
    for part in located.as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            full.pop();
        } else {
            full.push(part);
        }
    }
    let names: Vec<_> =
        full.strip_prefix(&top).map_err(|_| missing())?.iter().map(|name| name.to_string_lossy()).collect();
    let relative = names.join("/");
    let tree = match source {
        CheckSource::WorkTree if full.symlink_metadata().is_ok() => return Ok(relative),
        // A sparse checkout may leave it out.
        CheckSource::WorkTree => repo.work_tree(&[&relative])?,
        CheckSource::Commit(commit) => repo.objects.commit(commit)?.tree,
    };
    let exists = repo.objects.folder(tree, &relative)?.is_some() || repo.objects.file(tree, &relative)?.is_some();
    if exists { Ok(relative) } else { Err(missing()) }
}
