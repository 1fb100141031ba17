//! `merge-file`, the merge driver.

use std::path::{Path, PathBuf};

use super::ExitOutcome;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::boards::merge_story;

#[derive(clap::Args)]
pub struct Args {
    /// The story where the sides forked (git's %O)
    base: PathBuf,
    /// This side's version, which the result replaces (%A)
    ours: PathBuf,
    /// The other side's version (%B)
    theirs: PathBuf,
    /// The story's path, for messages (%P)
    path: Option<PathBuf>,
}

/// Exit code 1 tells git that the file has a conflict.
pub fn run(args: &Args) -> Result<ExitOutcome> {
    let failed = |verb: &str, path: &Path, error: std::io::Error| {
        let story = args.path.as_ref().map(|story| format!(", a version of {}", story.display())).unwrap_or_default();
        Error::io(format_args!("{verb} the file {}{story}", path.display()), error)
    };
    let read = |path: &Path| std::fs::read(path).map_err(|error| failed("read", path, error));
    let merged = merge_story(&read(&args.base)?, &read(&args.ours)?, &read(&args.theirs)?);
    files::overwrite(&args.ours, &merged.bytes).map_err(|error| failed("write", &args.ours, error))?;
    Ok(if merged.has_conflict { ExitOutcome::Refused } else { ExitOutcome::Accepted })
}
