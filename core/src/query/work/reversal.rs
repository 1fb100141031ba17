//! Whether work that reached the default branch has been taken out again.
//!
//! A later commit takes work out if it says that it reverts a commit which brought some of it, or if it leaves none of
//! it and does not move it to other files. Any other change is an edit, after which the work is still merged.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashSet;

use super::arrival::{parents_first, work_between};
use super::effect::{Effect, Effects};
use crate::base::error::Result;
use crate::git::{Change, Entry, EntryKind, Graph, Oid, OidMap, parse_id};
use crate::snapshot::Reader;

/// Where a piece of work is to be read: in these files, from `base` to `commit`.
pub struct WorkExtent {
    pub base: Oid,
    pub commit: Oid,
    pub paths: Vec<String>,
}

/// A commit that changes code, as against its first parent.
pub struct Later {
    id: Oid,
    is_merge: bool,
    /// The trees.
    before: Oid,
    after: Oid,
    changes: Vec<Change>,
    /// The commits that its message says it reverts.
    reverts: Vec<Oid>,
}

/// The commits that have been read, since many pieces of work are held against the same ones.
#[derive(Default)]
pub struct LaterCommits(RefCell<OidMap<Option<Rc<Later>>>>);

impl LaterCommits {
    /// Those that `tip` has and `known` have not, oldest first.
    pub fn since(&self, reader: &Reader<'_>, tip: Oid, known: &[Oid]) -> Result<Vec<Rc<Later>>> {
        let mut read = self.0.borrow_mut();
        let mut found = Vec::new();
        for id in parents_first(reader, tip, known)? {
            let later = match read.get(&id) {
                Some(later) => later.clone(),
                None => Later::read(reader, id)?.map(Rc::new),
            };
            found.extend(later.clone());
            read.insert(id, later);
        }
        Ok(found)
    }
}

impl Later {
    fn read(reader: &Reader<'_>, id: Oid) -> Result<Option<Self>> {
        let commit = reader.objects.commit(id)?;
        let Some(parent) = commit.parents.first() else { return Ok(None) };
        let (before, after) = (reader.objects.commit(*parent)?.tree, commit.tree);
        let changes = work_between(reader, before, after)?;
        let (is_merge, reverts) = (commit.parents.len() > 1, reverted_by(&commit.message).collect());
        Ok((!changes.is_empty()).then_some(Self { id, is_merge, before, after, changes, reverts }))
    }
}

/// The commits that a message names in the words of `git revert`.
pub fn reverted_by(message: &str) -> impl Iterator<Item = Oid> {
    let named = |rest: &str| parse_id(rest.split(|c: char| !c.is_ascii_hexdigit()).next()?);
    message.split("This reverts commit ").skip(1).filter_map(named)
}

/// Whether one of `later` takes the work out, and none brings it back.
pub fn is_taken_out(reader: &Reader<'_>, work: &WorkExtent, later: &[Rc<Later>]) -> Result<bool> {
    let paths: HashSet<&str> = work.paths.iter().map(String::as_str).collect();
    let touches = |commit: &Later| commit.changes.iter().any(|change| paths.contains(change.path.as_str()));
    // A revert follows a file that has been renamed.
    let suspects: Vec<&Rc<Later>> = later.iter().filter(|it| !it.reverts.is_empty() || touches(it)).collect();
    let Some(last) = suspects.last() else { return Ok(false) };
    let mut trace = Trace::read(reader, work, &paths)?;
    if trace.sum.is_empty() || has(&mut trace.effects, reader, last.after, &trace.sum)? {
        return Ok(false);
    }
    let (mut takers, mut has_moved) = (Vec::new(), false);
    for commit in suspects {
        if takers.iter().any(|taker| commit.reverts.contains(taker)) {
            takers.retain(|taker| !commit.reverts.contains(taker));
        } else if !takers.is_empty() && trace.is_whole_after(commit)? {
            takers.clear();
        } else if trace.is_reverted_by(commit)? {
            takers.push(commit.id);
        } else if !has_moved && touches(commit) && trace.is_removed_by(commit)? {
            has_moved = trace.is_moved_by(commit)?;
            // A merge repeats what its other side did.
            if !has_moved && (takers.is_empty() || !commit.is_merge) {
                takers.push(commit.id);
            }
        }
    }
    Ok(!takers.is_empty())
}

/// What a piece of work does to its files.
struct Trace<'a> {
    reader: &'a Reader<'a>,
    effects: Effects<'a>,
    work: &'a WorkExtent,
    paths: &'a HashSet<&'a str>,
    sum: Vec<Change>,
}

impl<'a> Trace<'a> {
    fn read(reader: &'a Reader<'a>, work: &'a WorkExtent, paths: &'a HashSet<&'a str>) -> Result<Self> {
        let mut trace = Self { reader, effects: Effects::new(reader.objects), work, paths, sum: Vec::new() };
        trace.sum = trace.between(work.base, work.commit)?;
        Ok(trace)
    }

    fn between(&self, old: Oid, new: Oid) -> Result<Vec<Change>> {
        let mut changes = work_between(self.reader, self.tree(old)?, self.tree(new)?)?;
        changes.retain(|change| self.paths.contains(change.path.as_str()));
        Ok(changes)
    }

    fn tree(&self, commit: Oid) -> Result<Oid> {
        Ok(self.reader.objects.commit(commit)?.tree)
    }

    fn is_whole_after(&mut self, commit: &Later) -> Result<bool> {
        has(&mut self.effects, self.reader, commit.after, &self.sum)
    }

    fn is_removed_by(&mut self, commit: &Later) -> Result<bool> {
        let reversed = |change: &Change| Change { path: change.path.clone(), old: change.new, new: change.old };
        let undoing: Vec<Change> = self.sum.iter().map(reversed).collect();
        Ok(has(&mut self.effects, self.reader, commit.after, &undoing)?
            && !has(&mut self.effects, self.reader, commit.before, &undoing)?)
    }

    /// Whether it reverts the work, one of its commits, or a copy of either.
    fn is_reverted_by(&mut self, commit: &Later) -> Result<bool> {
        let reader = self.reader;
        for named in &commit.reverts {
            // Anyone may write any id into a message.
            let Ok(Some(named)) = Later::read(reader, *named) else { continue };
            if !named.changes.iter().any(|change| self.paths.contains(change.path.as_str())) {
                continue;
            }
            for part in self.parts()? {
                let mut is_in = |tree: Oid| has(&mut self.effects, reader, tree, &part);
                if is_in(named.after)? && !is_in(named.before)? && !is_in(commit.after)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The whole, and each commit that the work does not take back itself.
    fn parts(&mut self) -> Result<Vec<Vec<Change>>> {
        let (objects, end) = (self.reader.objects, self.tree(self.work.commit)?);
        let mut parts = vec![self.sum.clone()];
        for id in Graph::new(objects).exclusive(&[self.work.commit], &[self.work.base])? {
            let [parent] = objects.commit(id)?.parents[..] else { continue };
            let step = self.between(parent, id)?;
            if has(&mut self.effects, self.reader, end, &step)? {
                parts.push(step);
            }
        }
        Ok(parts)
    }

    /// Whether half of the lines that it takes from the work's files turn up in its other ones, as git tells a rename.
    fn is_moved_by(&self, commit: &Later) -> Result<bool> {
        let (mut taken, mut added) = (HashSet::default(), HashSet::default());
        for change in &commit.changes {
            let (old, new) = (self.lines(change.old)?, self.lines(change.new)?);
            if self.paths.contains(change.path.as_str()) {
                taken.extend(old.difference(&new).cloned());
            } else {
                added.extend(new.difference(&old).cloned());
            }
        }
        Ok(!taken.is_empty() && 2 * taken.intersection(&added).count() >= taken.len())
    }

    /// Without their indentation. What cannot be read as lines is a single one.
    fn lines(&self, version: Option<Entry>) -> Result<HashSet<Vec<u8>>> {
        let Some(entry) = version else { return Ok(HashSet::default()) };
        let split = |bytes: &[u8]| -> HashSet<Vec<u8>> {
            let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
            lines.filter(|line| !line.is_empty()).map(<[u8]>::to_vec).collect()
        };
        let read =
            if entry.kind == EntryKind::File { self.reader.objects.scan_blob(entry.id, split)?.ok() } else { None };
        Ok(read
            .filter(|lines| !lines.is_empty())
            .unwrap_or_else(|| [entry.id.as_bytes().to_vec()].into_iter().collect()))
    }
}

/// Whether making `changes` to `tree` would change nothing.
fn has(effects: &mut Effects<'_>, reader: &Reader<'_>, tree: Oid, changes: &[Change]) -> Result<bool> {
    for change in changes {
        if effects.of(change, reader.objects.file(tree, &change.path)?)? != Effect::Nothing {
            return Ok(false);
        }
    }
    Ok(true)
}
