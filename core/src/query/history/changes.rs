//! What each commit did to the boards' items, as the index keeps it.
//!
//! The parts are encoded one inside another, so that a reader decodes only those that it is asked about.

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::state;
use crate::base::error::Result;
use crate::boards::{Board, Role, View};
use crate::git::{Commit, Entry, EntryKind, Objects, Oid, id_bytes};
use crate::model::trailers;
use crate::query::cards::Summary;
use crate::snapshot::history_index::{HistoryIndex, Indexer, Unindexed, encode};
use crate::snapshot::{BoardAt, BoardId, Changes, File, Reader, differ_in_work};

/// Every commit has one, because the order of the others depends on it.
#[derive(Serialize, Deserialize)]
pub struct CommitEntry<'a> {
    pub author_date: i64,
    /// Their ids, one after another.
    pub parents: &'a [u8],
    /// Its [`Deeds`], if it has any.
    pub deeds: Option<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
pub struct Deeds<'a> {
    #[serde(with = "id_bytes")]
    pub tree: Oid,
    pub author_name: &'a str,
    pub author_email: &'a str,
    /// The agent that its author acted as.
    pub agent: Option<&'a str>,
    pub subject: &'a str,
    pub changes: Vec<ItemChange<'a>>,
    /// The changed files that are no items, each with its board.
    pub records: Vec<(BoardId, String)>,
    /// The ids of the items that the commit is work on.
    pub work: Vec<String>,
}

/// An item before and after a commit. It is `None` where it does not exist.
#[derive(Serialize, Deserialize)]
pub struct ItemChange<'a> {
    pub board: BoardId,
    #[serde(borrow)]
    pub before: Option<EncodedSummary<'a>>,
    pub after: Option<EncodedSummary<'a>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct EncodedSummary<'a> {
    pub id: &'a str,
    pub bytes: &'a [u8],
}

/// Each board, with the rules that all its versions are read under.
pub struct DeedsIndexer<'a>(pub Vec<(BoardId, &'a dyn Board)>);

impl Indexer for DeedsIndexer<'_> {
    /// Spares a partial clone a fetch for each commit.
    fn prepare(&self, reader: &Reader<'_>, commits: &[Unindexed]) -> Result<()> {
        let objects = reader.objects;
        if !objects.is_partial() {
            return Ok(());
        }
        let trees = commits.iter().flat_map(|commit| commit.parent_trees.iter().chain([&commit.tree]));
        objects.prefetch(trees.copied().filter(|tree| *tree != objects.empty_tree()))?;
        let mut wanted = Vec::new();
        for commit in commits {
            for (board, _) in &self.0 {
                let before = reader.board(*board, first_parent(objects, commit))?;
                let after = reader.board(*board, commit.tree)?;
                wanted.extend(after.texts_in(&objects.diff(before.tree, after.tree)?));
            }
        }
        objects.prefetch(wanted)
    }

    fn index(&self, reader: &Reader<'_>, commits: &[Unindexed], out: &mut HistoryIndex) -> Result<()> {
        let mut differ = Differ { reader, boards: &self.0, last_read: HashMap::new() };
        for unindexed in commits {
            let commit = reader.objects.commit(unindexed.id)?;
            let deeds = differ.encoded_deeds(&commit, unindexed)?;
            let parents = &commit.parents.iter().map(|parent| parent.as_bytes()).collect::<Vec<_>>().concat();
            out.add(commit.id, &CommitEntry { author_date: commit.author_date, parents, deeds: deeds.as_deref() })?;
        }
        Ok(())
    }
}

fn first_parent(objects: &Objects, commit: &Unindexed) -> Oid {
    commit.parent_trees.first().copied().unwrap_or_else(|| objects.empty_tree())
}

struct Differ<'a> {
    reader: &'a Reader<'a>,
    boards: &'a [(BoardId, &'a dyn Board)],
    /// One commit's old version is usually an earlier commit's new one.
    last_read: HashMap<(BoardId, String), (Entry, Summarised)>,
}

/// `None` where the item does not exist, or cannot be read.
type Summarised = Option<Rc<(Summary, Vec<u8>)>>;

#[derive(Default)]
struct BoardChanges {
    items: Vec<(BoardId, Summarised, Summarised)>,
    records: Vec<(BoardId, String)>,
}

impl Differ<'_> {
    fn encoded_deeds(&mut self, commit: &Commit, trees: &Unindexed) -> Result<Option<Vec<u8>>> {
        fn encoded(version: &Summarised) -> Option<EncodedSummary<'_>> {
            version.as_deref().map(|(summary, bytes)| EncodedSummary { id: &summary.id, bytes })
        }
        let mut found = BoardChanges::default();
        for (board, rules) in self.boards {
            self.changes(*board, *rules, trees, &mut found)?;
        }
        let work = self.work(commit, trees)?;
        if found.items.is_empty() && found.records.is_empty() && work.is_empty() {
            return Ok(None);
        }
        let changes = found.items.iter().map(|(board, before, after)| ItemChange {
            board: *board,
            before: encoded(before),
            after: encoded(after),
        });
        let deeds = Deeds {
            tree: commit.tree,
            author_name: &commit.author.name,
            author_email: &commit.author.email,
            agent: trailers::agent(&commit.message),
            subject: commit.subject(),
            changes: changes.collect(),
            records: found.records,
            work,
        };
        encode(&deeds).map(Some)
    }

    fn changes(&mut self, board: BoardId, rules: &dyn Board, commit: &Unindexed, out: &mut BoardChanges) -> Result<()> {
        let reader = self.reader;
        let new = reader.board(board, commit.tree)?;
        let old = reader.board(board, first_parent(reader.objects, commit))?;
        let others = commit.parent_trees.iter().skip(1).map(|tree| reader.board(board, *tree));
        let others: Vec<BoardAt<'_>> = others.collect::<Result<_>>()?;
        if old.tree == new.tree || others.iter().any(|other| other.tree == new.tree) {
            return Ok(());
        }
        let Changes { items, paths, .. } = old.changes_to(&new)?;
        let records = paths.into_iter().filter(|path| new.format().role(path, EntryKind::File) == Role::Record);
        out.records.extend(records.map(|path| (board, path)));
        for pair in new.pair(items)? {
            let read_after = self.summary(rules, &new, pair.new.as_ref())?;
            let read_before = self.summary(rules, &old, pair.old.as_ref())?;
            // A version that cannot be read is taken to be as the other one.
            let before = pair.old.and(read_before.clone().or_else(|| read_after.clone()));
            let after = pair.new.and(read_after.or(read_before));
            let [old_summary, new_summary] = [&before, &after].map(|it| it.as_deref().map(|(summary, _)| summary));
            if is_own_change(old_summary, new_summary, &others, rules)? {
                out.items.push((board, before, after));
            }
        }
        Ok(())
    }

    fn summary(&mut self, rules: &dyn Board, at: &BoardAt<'_>, file: Option<&File>) -> Result<Summarised> {
        let Some(file) = file else { return Ok(None) };
        let key = (at.id, file.path.clone());
        if let Some((_, known)) = self.last_read.get(&key).filter(|(entry, _)| *entry == file.entry) {
            return Ok(known.clone());
        }
        let summary = at.read(file)?.readable().and_then(|item| Summary::of(rules, item));
        let read = summary.map(|summary| encode(&summary).map(|bytes| Rc::new((summary, bytes)))).transpose()?;
        self.last_read.insert(key, (file.entry, read.clone()));
        Ok(read)
    }

    fn work(&self, commit: &Commit, trees: &Unindexed) -> Result<Vec<String>> {
        let mut items: Vec<String> = trailers::claim_lines(&commit.message).map(|line| line.item).collect();
        let parent = first_parent(self.reader.objects, trees);
        if items.is_empty() || trees.parent_trees.len() > 1 || !differ_in_work(self.reader, parent, commit.tree)? {
            return Ok(Vec::new());
        }
        items.sort_unstable();
        items.dedup();
        Ok(items)
    }
}

/// A merge's change is its own only if it leaves an item in a state, or under an id, that none of its parents has.
/// Anything else that it brings was told by the commit that did it.
fn is_own_change(
    before: Option<&Summary>,
    after: Option<&Summary>,
    other_parents: &[BoardAt<'_>],
    rules: &dyn Board,
) -> Result<bool> {
    let Some(id) = after.or(before).map(|item| &item.id) else { return Ok(false) };
    if other_parents.is_empty() {
        return Ok(true);
    }
    if state(before) == state(after) && before.is_none_or(|item| item.id == *id) {
        return Ok(false);
    }
    for parent in other_parents {
        if state(parent.item(id)?.and_then(|item| Summary::of(rules, &item)).as_ref()) == state(after) {
            return Ok(false);
        }
    }
    Ok(true)
}
