//! What a commit's work adds and removes, line by line and wherever in each file. A cherry-pick has the patch of its
//! original, and a squash has the sum of its originals' patches.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Reader, any_work};
use crate::base::error::Result;
use crate::git::{Change, Commit, Entry, EntryKind, Objects, Oid, parse_id};

/// How often each line, known by its hash, is added. A removal counts as minus one.
type Lines = HashMap<u64, i64>;

#[derive(Default)]
pub struct Patch(BTreeMap<String, Lines>);

impl Patch {
    /// The commit's changes to the `wanted` files outside the boards. A merge and a root have none.
    pub fn of(reader: &Reader<'_>, commit: &Commit, wanted: &dyn Fn(&str) -> bool) -> Result<Self> {
        let (objects, mut files) = (reader.objects, BTreeMap::new());
        let [parent] = commit.parents[..] else { return Ok(Self::default()) };
        any_work(reader, objects.commit(parent)?.tree, commit.tree, &mut |change| {
            if wanted(&change.path) {
                files.insert(change.path.clone(), changed_lines(objects, change)?);
            }
            Ok(false)
        })?;
        Ok(Self(files))
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn touches(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Adds a later patch. A line that one adds and the other removes is then in neither.
    pub fn extend(&mut self, later: &Self) {
        for (path, lines) in &later.0 {
            let own = self.0.entry(path.clone()).or_default();
            lines.iter().for_each(|(line, count)| *own.entry(*line).or_default() += count);
        }
    }

    /// True if `originals` do some of this, and it has nothing else to do to the tree `tip` that they went into.
    pub fn is_copy_of(&self, originals: &[&Self], objects: &Objects, tip: Oid) -> Result<bool> {
        let mut has_match = false;
        for (path, lines) in &self.0 {
            let theirs: Vec<&Lines> = originals.iter().filter_map(|original| original.0.get(path)).collect();
            let mut removed = Vec::new();
            for (line, count) in lines.iter().filter(|(_, count)| **count != 0) {
                let alike = theirs.iter().filter_map(|lines| lines.get(line)).filter(|n| n.signum() == count.signum());
                if alike.sum::<i64>().abs() >= count.abs() {
                    has_match = true;
                } else if *count > 0 {
                    return Ok(false);
                } else {
                    removed.push(line);
                }
            }
            if !removed.is_empty() {
                let left = lines_of(objects, objects.file(tip, path)?)?;
                if removed.iter().any(|line| left.contains_key(line)) {
                    return Ok(false);
                }
            }
        }
        Ok(has_match)
    }
}

/// Whether `squash` lists `original`, as `git merge --squash` does.
pub fn is_listed_in(squash: &Commit, original: Oid) -> bool {
    squash.message.lines().any(|line| line.strip_prefix("commit ").and_then(parse_id) == Some(original))
}

/// The originals that `git cherry-pick -x` has named.
pub fn picked_from(copy: &Commit) -> impl Iterator<Item = Oid> {
    let picked = |line: &str| parse_id(line.strip_prefix("(cherry picked from commit ")?.strip_suffix(')')?);
    copy.message.lines().filter_map(picked)
}

/// Whether two changes to a file add and remove the same lines, wherever in it.
pub fn have_same_lines(objects: &Objects, a: &Change, b: &Change) -> Result<bool> {
    Ok(changed_lines(objects, a)? == changed_lines(objects, b)?)
}

fn changed_lines(objects: &Objects, change: &Change) -> Result<Lines> {
    let mut lines = lines_of(objects, change.new)?;
    lines_of(objects, change.old)?.into_iter().for_each(|(line, count)| *lines.entry(line).or_default() -= count);
    lines.retain(|_, count| *count != 0);
    // The lines were only reordered, so nothing but the same file is a copy.
    if lines.is_empty() {
        lines.insert(hash(change.new), 1);
    }
    Ok(lines)
}

/// A file's mode counts as one more line. What cannot be read as lines is a single one.
fn lines_of(objects: &Objects, entry: Option<Entry>) -> Result<Lines> {
    let Some(entry) = entry else { return Ok(Lines::new()) };
    let count = |bytes: &[u8]| {
        let mut lines = Lines::from([(hash(entry.mode()), 1)]);
        bytes.split_inclusive(|byte| *byte == b'\n').for_each(|line| *lines.entry(hash(line)).or_default() += 1);
        lines
    };
    let is_readable = entry.kind == EntryKind::File && objects.contains(entry.id);
    let lines = if is_readable { objects.scan_blob(entry.id, count)?.ok() } else { None };
    Ok(lines.unwrap_or_else(|| Lines::from([(hash(entry), 1)])))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
