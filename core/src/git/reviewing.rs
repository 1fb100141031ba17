//! What a review needs of git: other people's commits, their diff, and a merge that touches no checkout.

use std::time::Instant;

use gix::bstr::ByteSlice;

use super::trouble::{network_error, persist};
use super::{EntryKind, Oid, Repo, name_to_text, parse_id};
use crate::base::error::{Error, Result};

/// How two commits differ, as `git diff` tells it.
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    pub files: Vec<FileStat>,
    /// Empty unless it was asked for.
    pub patch: String,
}

#[derive(Debug, Clone, serde::Serialize)]
pub struct FileStat {
    /// A rename reads `old => new`.
    pub path: String,
    /// A binary file has neither.
    pub insertions: usize,
    pub deletions: usize,
}

/// Which files to compare, from the top of the repository.
#[derive(Debug, Clone)]
pub enum Paths {
    Only(Vec<String>),
    AllBut(String),
}

pub enum Merged {
    Clean(Oid),
    /// The paths that conflict.
    Conflicts(Vec<String>),
}

/// The files of a work tree that differ from its HEAD.
#[derive(Default)]
pub struct Unsaved {
    pub tracked: Vec<String>,
    /// A folder of nothing but new files is named once, with a slash.
    pub untracked: Vec<String>,
}

impl Repo {
    /// Gets these commits and moves no ref. With `unshallow`, a shallow clone gets all of their history.
    pub fn fetch_commits(&self, remote: &str, commits: &[Oid], unshallow: bool, deadline: Instant) -> Result<()> {
        let fetch = self.git(["-c", "fetch.writeCommitGraph=false", "fetch", "-q", "--no-write-fetch-head", "--stdin"]);
        let fetch = fetch.args(["--refmap=", "--no-tags", "--no-prune", "--no-recurse-submodules"]);
        let wanted: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
        let fetch = fetch.args(unshallow.then_some("--unshallow")).args(["--", remote]).input(wanted);
        persist(deadline, || {
            let finished = fetch.clone().until(deadline).finish()?;
            if finished.succeeded {
                Ok(())
            } else {
                Err(network_error(&finished, &format!("fetch work from {remote}")))
            }
        })
    }

    /// `old` and `new` are trees. No program of the user's or the repository's has a say in it.
    pub fn compare(&self, old: Oid, new: Oid, paths: &Paths, with_patch: bool) -> Result<Comparison> {
        /// More would not fit on a command line.
        const MOST_PATHS: usize = 200;
        if self.objects.is_partial() {
            let changes = self.objects.diff(old, new)?;
            let entries = changes.iter().flat_map(|change| [change.old, change.new]).flatten();
            self.objects.prefetch(entries.filter(|it| it.kind != EntryKind::Submodule).map(|it| it.id))?;
        }
        let pathspecs: Vec<String> = match paths {
            Paths::Only(paths) if paths.len() > MOST_PATHS => Vec::new(),
            Paths::Only(paths) => paths.iter().map(|path| format!(":(top,literal){path}")).collect(),
            Paths::AllBut(path) => vec![":/".to_owned(), format!(":(top,literal,exclude){path}")],
        };
        let trees = [old.to_string(), new.to_string()];
        let mut args =
            vec!["--no-literal-pathspecs", "-c", "core.quotePath=false", "diff-tree", "-r", "-M", "--numstat"];
        if with_patch {
            args.push("-p");
        }
        args.extend([&trees[0], &trees[1], "--"]);
        args.extend(pathspecs.iter().map(String::as_str));
        let output = self.ask_git(&args)?.unwrap_or_default();
        let (stats, patch) = output.split_once("\n\n").unwrap_or((&output, ""));
        let stat = |line: &str| {
            let mut parts = line.splitn(3, '\t');
            let mut number = || parts.next().map(|number| number.parse().unwrap_or(0));
            Some(FileStat { insertions: number()?, deletions: number()?, path: parts.next()?.to_owned() })
        };
        Ok(Comparison { files: stats.lines().filter_map(stat).collect(), patch: patch.to_owned() })
    }

    /// Git's own merge of two commits, in the object store.
    pub fn merge_commits(&self, ours: Oid, theirs: Oid) -> Result<Merged> {
        let merge = self.git(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]);
        let finished = merge.args([ours.to_string(), theirs.to_string()]).finish()?;
        let mut fields = finished.stdout.split_str("\0").filter(|field| !field.is_empty()).map(name_to_text);
        match fields.next().and_then(|tree| parse_id(&tree)) {
            Some(tree) if finished.succeeded => Ok(Merged::Clean(tree)),
            Some(_) => Ok(Merged::Conflicts(fields.collect())),
            None if finished.stderr.starts_with("usage:") => Err(Error::io("merge", "that needs git 2.38 or newer")
                .hint("upgrade git, or merge the branch yourself and leave out `--merge`.")),
            None => Err(finished.error("merge")),
        }
    }

    pub fn unsaved_files(&self) -> Result<Unsaved> {
        let status = self.git(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-unormal"]);
        let listing = status.args(["--ignore-submodules=untracked"]).bytes("look for uncommitted changes")?;
        let mut unsaved = Unsaved::default();
        for (code, path) in listing.split_str("\0").filter_map(|entry| entry.split_at_checked(3)) {
            let files = if code == b"?? " { &mut unsaved.untracked } else { &mut unsaved.tracked };
            files.push(name_to_text(path));
        }
        Ok(unsaved)
    }
}
