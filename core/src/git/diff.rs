//! The files in which two trees differ.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use super::tree::NamedEntry;
use super::{Entry, EntryKind, Objects, Oid, join, name_to_text};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{FOLDER_DEPTH, PATH_BYTES_COMPARED, PATHS_COMPARED};

/// A path that is no folder, and what stands there on each side.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Objects {
    pub fn diff(&self, old: Oid, new: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.visit_diff(old, new, &|_| true, &mut |change| {
            changes.push(change);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(changes)
    }

    /// Visits the changes in git's order until `visit` breaks, entering only the folders that `enter` wants.
    pub fn visit_diff(
        &self,
        old: Oid,
        new: Oid,
        enter: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(Change) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        DiffWalk { objects: self, enter, visit, paths: 0, path_bytes: 0 }.folders("", old, new, 0).map(drop)
    }
}

struct DiffWalk<'a> {
    objects: &'a Objects,
    enter: &'a dyn Fn(&str) -> bool,
    visit: &'a mut dyn FnMut(Change) -> Result<ControlFlow<()>>,
    paths: usize,
    path_bytes: usize,
}

impl DiffWalk<'_> {
    fn folders(&mut self, path: &str, old: Oid, new: Oid, depth: usize) -> Result<ControlFlow<()>> {
        if old == new {
            return Ok(ControlFlow::Continue(()));
        }
        if depth > FOLDER_DEPTH {
            return Err(Error::new(ErrorKind::Limit, format!("folders are nested over {FOLDER_DEPTH} deep")));
        }
        let after = self.objects.tree(new, self.objects.cached_tree(old).as_deref())?;
        let before = self.objects.tree(old, Some(&after))?;
        let (olds, news) = before.differing(&after);
        let mut olds = olds.filter_map(|index| before.get(index)).peekable();
        let mut news = news.filter_map(|index| after.get(index)).peekable();
        loop {
            let (old, new) = match (olds.peek(), news.peek()) {
                (None, None) => return Ok(ControlFlow::Continue(())),
                (Some(old), Some(new)) => match old.order(new) {
                    Ordering::Less => (olds.next(), None),
                    Ordering::Equal => (olds.next(), news.next()),
                    Ordering::Greater => (None, news.next()),
                },
                _ => (olds.next(), news.next()),
            };
            if self.entries(path, old, new, depth)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
    }

    fn entries(
        &mut self,
        folder: &str,
        old: Option<NamedEntry<'_>>,
        new: Option<NamedEntry<'_>>,
        depth: usize,
    ) -> Result<ControlFlow<()>> {
        let either = old.or(new);
        let (old, new) = (old.map(|named| named.entry()), new.map(|named| named.entry()));
        let Some(named) = either.filter(|_| old != new) else { return Ok(ControlFlow::Continue(())) };
        let path = join(folder, &name_to_text(named.name));
        self.paths += 1;
        self.path_bytes += path.len();
        if self.paths > PATHS_COMPARED || self.path_bytes > PATH_BYTES_COMPARED {
            return Err(Error::new(ErrorKind::Limit, "one commit changes more paths than can be compared"));
        }
        if named.kind != EntryKind::Folder {
            return (self.visit)(Change { path, old, new });
        }
        if !(self.enter)(&path) {
            return Ok(ControlFlow::Continue(()));
        }
        let tree = |entry: Option<Entry>| entry.map_or_else(|| self.objects.empty_tree(), |entry| entry.id);
        self.folders(&path, tree(old), tree(new), depth + 1)
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;
    use crate::base::environment::Environment;
    use crate::git::{Repo, parse_id};

    /// A path, a mode, and one of a few contents. A later file replaces whatever is in its way.
    type Edit = (String, &'static str, u8);

    fn edit() -> impl Strategy<Value = Edit> {
        // `-` and `0` sort on either side of the slash that ends a folder's name.
        let path = "(a[-0]?/){0,2}a[-0]?";
        (path, prop::sample::select(&["100644", "100755", "120000", "160000", "deleted"][..]), 1_u8..3)
    }

    fn fast_import(commits: &[Vec<Edit>]) -> String {
        let command = |(path, mode, content): &Edit| match *mode {
            "deleted" => format!("D {path}\n"),
            "160000" => format!("M {mode} {content:040} {path}\n"),
            _ => format!("M {mode} inline {path}\ndata 1\n{content}\n"),
        };
        let header = "commit refs/heads/main\ncommitter lead <lead@example.com> 0 +0000\ndata 0\n";
        commits.iter().map(|edits| format!("{header}{}", edits.iter().map(command).collect::<String>())).collect()
    }

    /// The change as `git diff-tree --raw` prints it, less the status letter.
    fn raw(change: &Change) -> String {
        let mode = |entry: Option<Entry>| entry.map_or(0, |entry| entry.mode());
        let id = |entry: Option<Entry>| entry.map_or_else(|| "0".repeat(40), |entry| entry.id.to_string());
        let Change { path, old, new } = change;
        format!(":{:06o} {:06o} {} {} {path}", mode(*old), mode(*new), id(*old), id(*new))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, ..crate::seeded() })]
        #[test]
        fn differences_are_those_that_git_finds(commits in prop::collection::vec(prop::collection::vec(edit(), 0..6), 100)) {
            let home = tempfile::tempdir().unwrap();
            std::fs::write(home.path().join("stream"), fast_import(&commits)).unwrap();
            let script = "git init -q --object-format=sha1; git fast-import --quiet <stream; \
                          git rev-list main | git diff-tree --stdin --always --root -r --raw --no-renames";
            let mut git = Command::new("sh");
            git.args(["-ec", script]).current_dir(home.path()).env_clear().env("PATH", env!("PATH"));
            let listing = String::from_utf8(git.output().unwrap().stdout).unwrap();

            let repo = Repo::open(&Environment { here: home.path().to_owned(), ..Environment::default() }).unwrap();
            let objects = &repo.objects;
            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            for line in listing.lines() {
                if let Some((entries, path)) = line.split_once('\t') {
                    theirs.push(format!("{}{path}", entries.trim_end_matches(char::is_uppercase)));
                    continue;
                }
                let commit = objects.commit(parse_id(line).unwrap()).unwrap();
                let before = commit.parents.first().map_or(objects.empty_tree(), |id| objects.commit(*id).unwrap().tree);
                ours.extend(objects.diff(before, commit.tree).unwrap().iter().map(raw));
            }
            prop_assert!(theirs.len() > commits.len(), "{}", listing);
            prop_assert_eq!(ours, theirs);
        }
    }
}
