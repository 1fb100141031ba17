//! A work tree's uncommitted changes: recorded as trees, and taken off the disk once they are safe elsewhere.

use std::path::Path;

use gix::bstr::ByteSlice;

use super::scratch_index::ScratchIndex;
use super::{Oid, Repo, name_to_text};
use crate::base::error::Result;

pub struct Uncommitted<'a> {
    repo: &'a Repo,
    /// It describes `tree`, and knows the files' times, so git can tell if one has changed since.
    index: ScratchIndex<'a>,
    /// What the user had staged.
    pub staged: Oid,
    /// The files as they are on disk.
    pub tree: Oid,
    /// The untracked and ignored paths that are not in `tree`.
    pub left_out: Vec<String>,
}

impl<'a> Uncommitted<'a> {
    /// An untracked file is recorded if it is not ignored and `is_wanted` takes its path and size.
    pub fn record(repo: &'a Repo, top: &Path, is_wanted: impl Fn(&str, u64) -> bool) -> Result<Self> {
        let git_dir = repo.absolute(repo.git_dir());
        let index = ScratchIndex::copy_of(repo, &git_dir.join("index"), &git_dir)?;
        let staged =
            index.write_tree().map_err(|error| error.hint("resolve any conflict first, or abort the merge."))?;
        let untracked = |more: &[&str]| {
            index.git(["ls-files", "-z", "--others", "--exclude-standard"]).args(more).bytes("list untracked files")
        };
        let (mut wanted, mut left_out) = (Vec::new(), Vec::new());
        for path in untracked(&[])?.split_str("\0").filter(|path| !path.is_empty()) {
            let found = path.to_path().ok().and_then(|path| top.join(path).symlink_metadata().ok());
            // A folder here is another repository.
            match found.is_some_and(|found| !found.is_dir() && is_wanted(&name_to_text(path), found.len())) {
                true => wanted.extend(path.iter().chain(b"\0")),
                false => left_out.push(name_to_text(path)),
            }
        }
        let ignored = untracked(&["--ignored", "--directory"])?;
        left_out.extend(ignored.split_str("\0").filter(|path| !path.is_empty()).map(name_to_text));
        index.git(["add", "--update"]).run("record the changed files")?;
        index.git(["update-index", "--add", "-z", "--stdin"]).input(wanted).run("record the new files")?;
        Ok(Self { repo, tree: index.write_tree()?, index, staged, left_out })
    }

    /// Turns the recorded files into those of `tree`, unstages everything and ends any merge. It fails, and changes nothing, if a file
    /// that it would touch has changed since it was recorded.
    pub fn replace_with(self, tree: Oid) -> Result<()> {
        self.index.git(["update-index", "-q", "--refresh"]).finish()?;
        let switch = self.index.git(["read-tree", "-mu", "--no-recurse-submodules"]);
        switch.args([self.tree.to_string(), tree.to_string()]).run("take the work out of the checkout")?;
        self.repo.git(["merge", "--quit"]).run("end the merge")?;
        self.repo.git(["read-tree", "--reset", "HEAD"]).run("reset the index")?;
        self.repo.git(["update-index", "-q", "--refresh"]).finish().map(drop)
    }
}
