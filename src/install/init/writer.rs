//! Writing the files that `init` wants, without replacing any, and saying what to do next.

use std::path::Path;

use super::NewFile;
use crate::base::error::Result;
use crate::base::words::shell;
use crate::git::Repo;
use crate::install::{Steps, files};

pub struct Writer<'a> {
    repo: &'a Repo,
    top: &'a Path,
    here: &'a Path,
    /// Every path that has been dealt with.
    seen: Vec<String>,
    /// What `git add` must be given.
    written: Vec<String>,
    pub steps: Steps,
}

impl<'a> Writer<'a> {
    /// `top` is the top of the work tree, and `here` the folder that the user stands in.
    pub fn new(repo: &'a Repo, top: &'a Path, here: &'a Path) -> Self {
        Self { repo, top, here, seen: Vec::new(), written: Vec::new(), steps: Steps::new() }
    }

    /// Writes those of `wanted` that neither the work tree nor git has. A sparse checkout leaves tracked files out.
    pub fn write_missing(&mut self, wanted: &[NewFile]) -> Result<()> {
        let objects = &self.repo.objects;
        let head = self.repo.find_ref("HEAD")?.map(|head| objects.commit(head)).transpose()?;
        let trees = [Some(self.repo.index_tree()?), head.map(|head| head.tree)];
        for NewFile { path, text } in wanted {
            if self.seen.contains(path) {
                continue;
            }
            self.seen.push(path.clone());
            let mut is_tracked = false;
            for tree in trees.iter().flatten() {
                is_tracked |= objects.file(*tree, path)?.is_some();
            }
            let is_new = !is_tracked && files::create(&self.top.join(path), text)?;
            let name = self.shown(path);
            self.steps.push(if is_new { format!("Wrote {name}") } else { format!("Kept {name}, which exists") });
            let topmost = shell(&self.shown(path.split('/').next().unwrap_or(path)));
            if !is_tracked && !self.written.contains(&topmost) {
                self.written.push(topmost);
            }
        }
        Ok(())
    }

    /// All that was done, and the commands that commit it.
    pub fn finish(mut self) -> Result<Steps> {
        if !self.written.is_empty() {
            let sparse = if self.repo.config_flag("core.sparseCheckout")? { " --sparse" } else { "" };
            self.steps.extend([
                "Next, run these, and then push:".into(),
                "    kanban-guard install".into(),
                format!("    git add{sparse} {}", self.written.join(" ")),
                "    git commit -m 'Guard the board'".into(),
            ]);
        }
        Ok(self.steps)
    }

    /// Below the top, a path from the top would seem to be one from here.
    fn shown(&self, path: &str) -> String {
        if self.here == self.top { path.to_owned() } else { self.top.join(path).display().to_string() }
    }
}
