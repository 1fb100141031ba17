//! Writing blobs, trees, commits and refs, without the index or the work tree.

use std::collections::BTreeMap;
use std::time::Instant;

use gix::objs::{Kind, Write};

use super::child::cannot_write;
use super::tree::{Tree, append};
use super::{Commit, Entry, EntryKind, Oid, PublicKey, Repo, parse_id};
use crate::base::error::{Error, Result};
use crate::base::words::clip;

const TRIES_TO_WRITE: u32 = 5;

/// A path and its new bytes, or `None` to delete it.
pub type PathEdit<'a> = (&'a str, Option<&'a [u8]>);

/// A commit to be written, by whoever git says the user is.
#[derive(Clone, Copy)]
pub struct NewCommit<'a> {
    pub tree: Oid,
    pub parents: &'a [Oid],
    pub message: &'a str,
    /// Sign it with the key that git is set to use.
    pub sign: bool,
}

impl Repo {
    /// `tree` with `edits` made; of two edits to one path the last counts. Every other entry keeps its id and its mode.
    pub fn write_tree(&self, tree: Oid, edits: &[PathEdit<'_>]) -> Result<Oid> {
        let is_unfit = |name: &str| matches!(name, "" | "." | "..") || name.eq_ignore_ascii_case(".git");
        match edits.iter().find(|(path, _)| path.contains('\0') || path.split('/').any(is_unfit)) {
            Some((path, _)) => Err(Error::usage(format!("`{}` is no path that git can hold", clip(path)))),
            None => {
                let entry = |(path, content): &PathEdit<'_>| {
                    let is_executable = self.objects.file(tree, path)?.is_some_and(|entry| entry.is_executable);
                    let id = content.map(|bytes| self.write_object(Kind::Blob, bytes.to_vec())).transpose()?;
                    Ok(((*path).to_owned(), id.map(|id| Entry { kind: EntryKind::File, is_executable, id })))
                };
                self.graft(tree, &edits.iter().map(entry).collect::<Result<Vec<_>>>()?)
            }
        }
    }

    /// `tree` with stored files put at these paths, or with the paths removed.
    pub fn graft(&self, tree: Oid, entries: &[(String, Option<Entry>)]) -> Result<Oid> {
        self.write_folder(tree, &entries.iter().map(|(path, entry)| (path.as_str(), *entry)).collect::<Vec<_>>())
    }

    fn write_folder(&self, old: Oid, edits: &[(&str, Option<Entry>)]) -> Result<Oid> {
        let old = self.objects.tree(old, None)?;
        // A folder's name carries its slash, which gives git's order.
        let mut changed: BTreeMap<&[u8], Option<Entry>> = BTreeMap::new();
        let mut folders: BTreeMap<&str, Vec<(&str, Option<Entry>)>> = BTreeMap::new();
        for (path, content) in edits {
            if let Some(slash) = path.find('/') {
                folders.entry(&path[..=slash]).or_default().push((&path[slash + 1..], *content));
                continue;
            }
            changed.insert(path.as_bytes(), *content);
        }
        let empty = self.objects.empty_tree();
        for (key, inner) in folders {
            let before = old.find(key.trim_end_matches('/').as_bytes(), true).map_or(empty, |entry| entry.id);
            let id = self.write_folder(before, &inner)?;
            let entry = Entry { kind: EntryKind::Folder, is_executable: false, id };
            changed.insert(key.as_bytes(), (id != empty).then_some(entry));
        }

        self.write_object(Kind::Tree, listing(&old, &changed)?)
    }

    fn write_object(&self, kind: Kind, bytes: Vec<u8>) -> Result<Oid> {
        let folder = self.common_dir().join("objects");
        let store = gix::odb::loose::Store::at_opts(&folder, self.gix.object_hash(), Default::default());
        let id = self.objects.id_of(kind, &bytes)?;
        // A change is made once to plan the next one on it, and again for its commit.
        if self.objects.is_in_memory(id) && store.contains(&id) {
            return Ok(id);
        }
        // `git gc` removes empty folders, also the one that has just been made for this object.
        let write = || store.write_buf_with_known_id(kind, &bytes, id);
        let written = (1..TRIES_TO_WRITE).find_map(|_| write().ok());
        written.map_or_else(write, Ok).map_err(|error| cannot_write(&folder, &error))?;
        self.objects.keep_in_memory(id, kind, bytes);
        Ok(id)
    }

    /// Git makes the commit, so that the identity, the dates and the signature are those of `git commit`.
    pub fn write_commit(&self, commit: NewCommit<'_>, deadline: Instant) -> Result<Oid> {
        self.write_commit_by(commit, None, deadline)
    }

    /// The same, with the author of `original` if there is one.
    pub(super) fn write_commit_by(
        &self,
        commit: NewCommit<'_>,
        original: Option<&Commit>,
        deadline: Instant,
    ) -> Result<Oid> {
        let signing = if commit.sign { "--gpg-sign" } else { "--no-gpg-sign" };
        let mut command =
            self.git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", signing, &commit.tree.to_string()]);
        // Git takes any key for an OpenPGP one unless it is told otherwise.
        if commit.sign && PublicKey::of_user(self).is_some() {
            command = command.setting("gpg.format", "ssh");
        }
        command = command.args(commit.parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        if let Some(Commit { author, author_date, .. }) = original {
            command = command.variable("GIT_AUTHOR_NAME", &author.name).variable("GIT_AUTHOR_EMAIL", &author.email);
            command = command.variable("GIT_AUTHOR_DATE", format!("@{author_date} +0000"));
        }
        let doing = if commit.sign { "make a signed commit" } else { "make a commit" };
        let id = command.input(format!("{}\n", commit.message.trim_end())).until(deadline).run(doing);
        if id.as_ref().is_err_and(|error| error.cause.contains("identity unknown")) {
            let error = Error::io(doing, "git does not know who you are");
            return Err(error.hint("set git config `user.name` and `user.email`."));
        }
        let id = id?;
        parse_id(&id).ok_or_else(|| Error::io(doing, format_args!("git answered `{}`", clip(&id))))
    }

    /// Points the ref `name` at `new`, if it still points at `old`, or does not exist where `old` is `None`.
    pub fn swap_ref(&self, name: &str, old: Option<Oid>, new: Oid, reason: &str) -> Result<()> {
        let old = old.map(|old| old.to_string()).unwrap_or_default();
        let command = self.git(["update-ref", "-m", &format!("kanban-guard: {reason}"), name, &new.to_string(), &old]);
        command.run(&format!("move {name}")).map(drop)
    }
}

/// The bytes of `old` with the entries of `changed`, where a folder's name carries its slash.
fn listing(old: &Tree, changed: &BTreeMap<&[u8], Option<Entry>>) -> Result<Vec<u8>> {
    let is_there = |name: &[u8], is_folder: bool| {
        let key = [name, if is_folder { b"/" } else { b"" }].concat();
        changed.get(key.as_slice()).copied().unwrap_or_else(|| old.find(name, is_folder)).is_some()
    };
    let (mut listing, mut olds) = (Vec::with_capacity(old.bytes_held()), old.iter().peekable());
    let mut add = |name: &[u8], entry: Entry| append(&mut listing, entry.mode(), name, entry.id);
    for (key, entry) in changed {
        let (name, is_folder) = key.strip_suffix(b"/").map_or((*key, false), |name| (name, true));
        if is_there(name, true) && is_there(name, false) {
            return Err(Error::usage(format!("`{}` would be a file and a folder", String::from_utf8_lossy(name))));
        }
        while let Some(kept) = olds.next_if(|old| old.order_to(name, is_folder).is_lt()) {
            add(kept.name, kept.entry());
        }
        olds.next_if(|old| old.order_to(name, is_folder).is_eq());
        entry.iter().for_each(|entry| add(name, *entry));
    }
    olds.for_each(|kept| add(kept.name, kept.entry()));
    Ok(listing)
}
