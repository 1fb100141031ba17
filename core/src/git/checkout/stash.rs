//! Moving stashes to a shelf and back.
//!
//! On the shelf a stash is `stashes/ID.pack`, which has all of it, and `stashes/ID/` with its files, for people to read.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::Shelf;
use crate::base::error::{Error, Result};
use crate::git::scratch_index::ScratchIndex;
use crate::git::{Commit, Oid, Repo, WorkPath, cannot_write, parse_id};

pub struct Stash {
    /// Its first parent is the commit that it was made on.
    pub commit: Commit,
}

impl Stash {
    /// The branch that it was made on, as git says at the start of its message. `None` for a detached HEAD.
    pub fn branch(&self) -> Option<&str> {
        let subject = self.commit.subject();
        let rest = subject.strip_prefix("WIP on ").or_else(|| subject.strip_prefix("On "))?;
        rest.split_once(':').map(|(branch, _)| branch).filter(|branch| *branch != "(no branch)")
    }
}

impl Repo {
    /// The latest first. All work trees of a clone share them.
    pub fn stashes(&self) -> Result<Vec<Stash>> {
        self.stash_ids()?.into_iter().map(|id| Ok(Stash { commit: self.objects.commit(id)? })).collect()
    }

    /// By the clock that stamps files, where that can still be told. A commit's date has only whole seconds.
    pub fn when_stashed(&self, stash: &Stash) -> SystemTime {
        let hex = stash.commit.id.to_string();
        let objects = self.absolute(self.common_dir()).join("objects");
        let dated = SystemTime::UNIX_EPOCH + Duration::from_secs(u32::try_from(stash.commit.date).unwrap_or(0).into());
        objects.join(&hex[..2]).join(&hex[2..]).metadata().and_then(|found| found.modified()).unwrap_or(dated)
    }

    /// Drops the stash once the shelf has it. The commit `landed` will outlive the shelf, so its files are left out.
    pub fn shelve_stash(&self, stash: &Stash, shelf: &Shelf, landed: Oid) -> Result<()> {
        let Commit { id, tree, parents, .. } = &stash.commit;
        let folder = shelf.stashes_folder();
        fs::create_dir_all(&folder).map_err(|error| cannot_write(&shelf.folder, &error))?;
        let pack = self.git(["pack-objects", "-q", "--revs", "--stdout"]).input(format!("{id}\n^{landed}\n"));
        let pack = pack.bytes("pack a stash")?;

        let tree_of = |parent: usize| match parents.get(parent) {
            Some(parent) => self.objects.commit(*parent).map(|commit| commit.tree),
            None => Ok(self.objects.empty_tree()),
        };
        let mut files = self.objects.placements(tree_of(0)?, *tree)?;
        files.extend(self.objects.placements(self.objects.empty_tree(), tree_of(2)?)?);
        files.retain(|(_, entry)| entry.is_some());
        let index = ScratchIndex::empty(self, &shelf.folder)?;
        let written = index.path().with_file_name("files");
        index.place(&files)?;
        let paths: std::collections::BTreeSet<&WorkPath> = files.iter().map(|(path, _)| path).collect();
        // The pack is what counts, so a filter that fails may leave this copy short.
        let _ = index.check_out(paths, &written);
        let _ = fs::rename(written, folder.join(id.to_string()));
        let packed = index.path().with_file_name("pack");
        let kept = fs::write(&packed, pack).and_then(|()| fs::rename(&packed, shelf.pack_of(*id)));
        kept.map_err(|error| cannot_write(&folder, &error))?;

        // Its place in the list is looked up last, because any work tree may stash meanwhile.
        match self.stash_ids()?.iter().position(|listed| listed == id) {
            Some(at) => self.git(["stash", "drop", "-q", &format!("stash@{{{at}}}")]).run("drop a stash").map(drop),
            None => Ok(()),
        }
    }

    /// Makes the shelf's stashes the latest of this clone, and tells how many there were.
    pub fn unshelve_stashes(&self, shelf: &Shelf) -> Result<usize> {
        let mut stashes = Vec::new();
        for id in shelf.stashes() {
            let pack = fs::read(shelf.pack_of(id)).map_err(|error| Error::io("read a stash", error))?;
            self.git(["unpack-objects", "-q"]).input(pack).run("unpack a stash")?;
            stashes.push(self.objects.commit(id)?);
        }
        stashes.sort_by_key(|commit| commit.date);
        for stash in &stashes {
            self.git(["stash", "store", "-q", "-m", stash.subject(), &stash.id.to_string()]).run("store a stash")?;
            let _ = fs::remove_file(shelf.pack_of(stash.id));
            let _ = fs::remove_dir_all(shelf.stashes_folder().join(stash.id.to_string()));
        }
        shelf.remove_if_empty();
        Ok(stashes.len())
    }

    fn stash_ids(&self) -> Result<Vec<Oid>> {
        let listed = self.git(["stash", "list", "--format=%H"]).run("list the stashes")?;
        Ok(listed.lines().filter_map(parse_id).collect())
    }
}

impl Shelf {
    pub fn stashes(&self) -> Vec<Oid> {
        let entries = fs::read_dir(self.stashes_folder()).into_iter().flatten().flatten();
        entries.filter_map(|entry| parse_id(entry.file_name().to_str()?.strip_suffix(".pack")?)).collect()
    }

    fn stashes_folder(&self) -> PathBuf {
        self.folder.join("stashes")
    }

    fn pack_of(&self, stash: Oid) -> PathBuf {
        self.stashes_folder().join(format!("{stash}.pack"))
    }
}
