//! What each commit did to the boards' items. Commits are read side by side on threads.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::commits::Dated;
use super::{Question, state};
use crate::base::error::Result;
use crate::base::parallel::{in_parallel, thread_count};
use crate::boards::{Board, Role, View};
use crate::git::{Entry, EntryKind, Objects, Oid};
use crate::query::cards::Summary;
use crate::snapshot::{BoardAt, BoardId, Changes, File, Reader, differ_in_work};

/// Neighbouring commits share most of their trees, so a thread takes many in a row.
const COMMITS_PER_TASK: usize = 500;

/// An item before and after a commit. It is `None` where it does not exist.
pub struct Change {
    pub board: usize,
    pub id: String,
    pub before: Option<Arc<Summary>>,
    pub after: Option<Arc<Summary>>,
}

#[derive(Default)]
pub struct Deeds {
    pub changes: Vec<Change>,
    /// The changed files that are no items, each with its board.
    pub records: Vec<(usize, String)>,
    /// The ids of the items that the commit is work on.
    pub work: Vec<String>,
}

/// The deeds of each of `commits`, in their order.
pub fn of_commits(question: &Question<'_>, commits: &[Dated]) -> Result<Vec<Deeds>> {
    let Some(reader) = question.boards.first().map(|board| board.reader) else { return Ok(Vec::new()) };
    let mut configs = Vec::new();
    for (place, board) in question.boards.iter().enumerate() {
        configs.extend(board.config()?.map(|config| (place, board.id, config)));
    }
    let boards: Vec<Subject<'_>> =
        configs.iter().map(|(place, id, config)| Subject { place: *place, id: *id, rules: config.rules() }).collect();
    if reader.objects.is_partial() {
        prefetch(reader, &boards, commits)?;
    }
    let tasks: Vec<&[Dated]> = commits.chunks(COMMITS_PER_TASK).collect();
    let seeds = (0..thread_count(reader.scan_threads, tasks.len())).map(|_| reader.objects.clone()).collect();
    let (formats, item, with_work) = (reader.formats, question.item, question.with_work);
    let stand_ins = &reader.stand_ins;
    let done: Vec<Vec<Deeds>> = in_parallel(seeds, &tasks, |objects: Objects, share| {
        let reader = Reader::new(&objects, formats, Some(1)).obeying(stand_ins);
        let mut walker = Walker { reader: &reader, boards: &boards, item, with_work, last_read: HashMap::new() };
        share.work(|commits| commits.iter().map(|commit| walker.deeds(commit)).collect());
    })?;
    Ok(done.into_iter().flatten().collect())
}

/// Spares a partial clone a fetch for each commit.
fn prefetch(reader: &Reader<'_>, boards: &[Subject<'_>], commits: &[Dated]) -> Result<()> {
    let (objects, mut wanted) = (reader.objects, Vec::new());
    objects.prefetch(commits.iter().map(|commit| commit.tree).filter(|tree| *tree != objects.empty_tree()))?;
    for commit in commits.iter().filter(|commit| commit.is_on_board_branch) {
        for board in boards {
            let (before, after) =
                (reader.board(board.id, first_parent(objects, commit))?, reader.board(board.id, commit.tree)?);
            wanted.extend(after.texts_in(&objects.diff(before.tree, after.tree)?));
        }
    }
    objects.prefetch(wanted)
}

fn first_parent(objects: &Objects, commit: &Dated) -> Oid {
    commit.parent_trees.first().copied().unwrap_or_else(|| objects.empty_tree())
}

/// A board that is asked about.
struct Subject<'a> {
    place: usize,
    id: BoardId,
    rules: &'a dyn Board,
}

struct Walker<'a> {
    reader: &'a Reader<'a>,
    boards: &'a [Subject<'a>],
    item: Option<&'a str>,
    with_work: bool,
    /// One commit's new version is usually a later commit's old one.
    last_read: HashMap<(usize, String), FileRead>,
}

type FileRead = (Entry, Option<Arc<Summary>>);

impl Walker<'_> {
    fn deeds(&mut self, commit: &Dated) -> Result<Deeds> {
        let mut deeds = Deeds::default();
        if commit.is_on_board_branch {
            for board in self.boards {
                self.changes(board, commit, &mut deeds)?;
            }
        }
        if self.with_work && commit.parent_trees.len() < 2 {
            deeds.work = self.work(commit)?;
        }
        Ok(deeds)
    }

    fn changes(&mut self, board: &Subject<'_>, commit: &Dated, out: &mut Deeds) -> Result<()> {
        let reader = self.reader;
        let (old, new) =
            (reader.board(board.id, first_parent(reader.objects, commit))?, reader.board(board.id, commit.tree)?);
        let others = commit.parent_trees.iter().skip(1).map(|tree| reader.board(board.id, *tree));
        let others: Vec<BoardAt<'_>> = others.collect::<Result<_>>()?;
        if old.tree == new.tree || others.iter().any(|other| other.tree == new.tree) {
            return Ok(());
        }
        let Changes { mut items, paths, .. } = old.changes_to(&new)?;
        let records = paths.into_iter().filter(|path| new.format().role(path, EntryKind::File) == Role::Record);
        out.records.extend(records.map(|path| (board.place, path)));
        if let Some(id) = self.item {
            let key = (new.format().ids().key)(id);
            items.retain(|own, _| own == id || *own == key);
        }
        for pair in new.pair(items)? {
            let before = self.summary(board, &old, pair.old.as_ref())?;
            let after = self.summary(board, &new, pair.new.as_ref())?;
            // A version that cannot be read is taken to be as the other one.
            let (before, after) = (
                pair.old.as_ref().and(before.clone().or_else(|| after.clone())),
                pair.new.as_ref().and(after.or(before)),
            );
            let Some(id) = after.as_ref().or(before.as_ref()).map(|item| item.id.clone()) else { continue };
            let change = Change { board: board.place, id, before, after };
            if others.is_empty() || is_own_step(&change, &others, board.rules)? {
                out.changes.push(change);
            }
        }
        Ok(())
    }

    fn summary(&mut self, board: &Subject<'_>, at: &BoardAt<'_>, file: Option<&File>) -> Result<Option<Arc<Summary>>> {
        let Some(file) = file else { return Ok(None) };
        let key = (board.place, file.path.clone());
        if let Some((_, known)) = self.last_read.get(&key).filter(|(entry, _)| *entry == file.entry) {
            return Ok(known.clone());
        }
        let summary = at.read(file)?.readable().and_then(|item| Summary::of(board.rules, item)).map(Arc::new);
        self.last_read.insert(key, (file.entry, summary.clone()));
        Ok(summary)
    }

    fn work(&self, commit: &Dated) -> Result<Vec<String>> {
        let stamps = commit.stamps.iter().filter(|id| self.item.is_none_or(|item| item.eq_ignore_ascii_case(id)));
        let (stamps, parent): (Vec<&String>, Oid) = (stamps.collect(), first_parent(self.reader.objects, commit));
        if stamps.is_empty() || !differ_in_work(self.reader, parent, commit.tree)? {
            return Ok(Vec::new());
        }
        Ok(stamps.into_iter().cloned().collect())
    }
}

/// Whether a merge leaves an item in a state, or under an id, that none of its parents has. Anything else that it brings was told by the
/// commit that did it.
fn is_own_step(change: &Change, other_parents: &[BoardAt<'_>], rules: &dyn Board) -> Result<bool> {
    let result = state(change.after.as_deref());
    if state(change.before.as_deref()) == result && change.before.as_ref().is_none_or(|item| item.id == change.id) {
        return Ok(false);
    }
    for parent in other_parents {
        if state(parent.item(&change.id)?.and_then(|item| Summary::of(rules, &item)).as_ref()) == result {
            return Ok(false);
        }
    }
    Ok(true)
}
