//! One board in one commit: its configuration, and its items by id.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Past;
use super::reader::{ConfigEntries, PARSED_SIZE, Reader, parse_item, read_text};
use crate::base::error::Result;
use crate::boards::{Board, ConfigFiles, Configured, Format, Index, Role, Version, View, from_top};
use crate::document::Unreadable;
use crate::git::{Entry, EntryKind, Oid};
use crate::model::finding::Finding;
use crate::model::item::Item;

/// Each file of an id looks the others up, so a flood of them must not all be read.
const FILES_OF_ONE_ID: usize = 12;

/// Which of a run's boards is meant. It is the same in every commit of that run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BoardId(pub(super) usize);

/// A board's configuration, as written and as understood.
pub struct BoardConfig {
    pub files: ConfigFiles,
    pub meaning: Configured,
}

impl BoardConfig {
    pub fn new(format: &dyn Format, files: ConfigFiles, next: Option<&Self>) -> Rc<Self> {
        Rc::new(Self { meaning: format.configure(&files, next.map(|next| &next.files)), files })
    }

    pub fn rules(&self) -> &dyn Board {
        &*self.meaning.board
    }
}

#[derive(Clone, Copy)]
pub struct BoardAt<'a> {
    pub reader: &'a Reader<'a>,
    pub id: BoardId,
    pub tree: Oid,
    /// The configuration file at the top of the repository, if the format has one there and the board may exist.
    pub top_config: Option<Entry>,
    /// The history that led to it, where that is known and may matter.
    pub past: Option<Past>,
}

impl<'a> BoardAt<'a> {
    pub fn format(&self) -> &'a dyn Format {
        &*self.reader.formats[self.id.0]
    }

    /// Makes a format's finding relative to the repository.
    pub fn rooted(&self, finding: Finding) -> Finding {
        let rooted = |path: Option<String>| path.map(|path| from_top(self.format(), &path));
        Finding { path: rooted(finding.path), former_path: rooted(finding.former_path), ..finding }
    }

    /// The same board with no files.
    pub fn emptied(&self) -> Self {
        Self { tree: self.reader.objects.empty_tree(), top_config: None, ..*self }
    }

    /// Equal for two versions of a board that have the same files. `None` if it has none.
    pub fn contents(&self) -> Option<(Oid, Option<Entry>)> {
        (self.tree != self.reader.objects.empty_tree()).then_some((self.tree, self.top_config))
    }

    /// The configuration, if the folder holds a board.
    pub fn config(&self) -> Result<Option<Rc<BoardConfig>>> {
        if self.tree == self.reader.objects.empty_tree() && !self.format().conventions().may_be_empty {
            return Ok(None);
        }
        let board_config = self.read_config()?;
        Ok(self.format().is_present(self, &board_config.files)?.then_some(board_config))
    }

    pub fn config_entries(&self) -> Result<ConfigEntries> {
        let (objects, root) = (self.reader.objects, self.format().root());
        let entry = |path: &&str| match path.strip_prefix('/') {
            Some(at_top) => Ok(self.reader.stand_ins.obeyed("", at_top, self.top_config)),
            None => Ok(self.reader.stand_ins.obeyed(root, path, objects.file(self.tree, path)?)),
        };
        self.format().config_paths().iter().map(entry).collect()
    }

    fn read_config(&self) -> Result<Rc<BoardConfig>> {
        let (objects, paths) = (self.reader.objects, self.format().config_paths());
        let key = (self.id, self.config_entries()?);
        if let Some(known) = self.reader.configs.borrow_mut().get(&key) {
            return Ok(known);
        }
        let present = paths.iter().zip(&key.1).filter_map(|(path, entry)| Some((*path, (*entry)?)));
        let files: ConfigFiles =
            present.map(|(path, entry)| Ok((path, read_text(objects, entry)?))).collect::<Result<_>>()?;
        let bytes = files.values().flatten().map(String::len).sum::<usize>() * PARSED_SIZE;
        let board_config = BoardConfig::new(self.format(), files, None);
        self.reader.configs.borrow_mut().insert(key, Rc::clone(&board_config), bytes + 4096);
        Ok(board_config)
    }

    pub fn version(&self, path: &str, entry: Entry) -> Result<Version> {
        let key = (self.id, entry, path.to_owned());
        let known = self.reader.items.borrow_mut().get(&key);
        let item = match known {
            Some(item) => item,
            None => {
                let item = parse_item(self.format(), path, read_text(self.reader.objects, entry)?);
                let bytes = item.as_deref().map_or(0, memory_of);
                self.reader.items.borrow_mut().insert(key, item.clone(), bytes + 256);
                item
            }
        };
        Ok(Version { path: path.to_owned(), item })
    }
}

/// About how many bytes an item takes. A body that was left unread is there only once.
fn memory_of(item: &Item) -> usize {
    const FIELD_SIZE: usize = 256;
    if item.prose.is_empty() {
        item.text.len() + item.fields.0.len() * FIELD_SIZE
    } else {
        item.text.len() * PARSED_SIZE
    }
}

impl View for BoardAt<'_> {
    fn any_entry(&self, folder: &str, visit: &mut dyn FnMut(&str, EntryKind) -> bool) -> Result<bool> {
        let objects = self.reader.objects;
        objects.folder(self.tree, folder)?.map_or(Ok(false), |folder| objects.any_entry(folder, visit))
    }

    fn has_items(&self) -> Result<bool> {
        let mut found = false;
        self.reader.objects.visit_diff(self.emptied().tree, self.tree, &|_| true, &mut |change| {
            found = change.new.is_some_and(|entry| self.format().role(&change.path, entry.kind) == Role::Item);
            Ok(if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found)
    }

    fn text(&self, path: &str) -> Result<Option<Result<String, Unreadable>>> {
        let objects = self.reader.objects;
        objects.file(self.tree, path)?.map(|entry| read_text(objects, entry)).transpose()
    }

    fn find(&self, id: &str) -> Result<Vec<Version>> {
        let is_item = |path: &str, entry: Entry| self.format().role(path, entry.kind) == Role::Item;
        let ids = self.format().ids();
        let files = match self.format().paths_for(id, self)? {
            None => self.reader.indexes.lookup(self, &ids.index, &(ids.key)(id), &is_item, FILES_OF_ONE_ID)?,
            Some(paths) => {
                let file = |path: String| Ok(self.reader.objects.file(self.tree, &path)?.map(|entry| (path, entry)));
                paths.into_iter().map(file).filter_map(Result::transpose).collect::<Result<_>>()?
            }
        };
        let items = files.iter().filter(|(path, entry)| is_item(path, *entry));
        items.map(|(path, entry)| self.version(path, *entry)).collect()
    }

    fn ended_generation(&self, item: &Item) -> Result<Option<u64>> {
        Ok(self.unlogged_end(item)?.map(|end| end.generation))
    }

    fn has_key(&self, index: &'static Index, key: &str) -> Result<bool> {
        Ok(!self.reader.indexes.lookup(self, index, key, &|_, _| true, 1)?.is_empty())
    }

    fn indexed(&self, index: &'static Index, key: &str) -> Result<Vec<Arc<Item>>> {
        let files = self.reader.indexes.lookup(self, index, key, &|_, _| true, usize::MAX)?;
        files
            .iter()
            .map(|(path, entry)| Ok(self.version(path, *entry)?.item.ok()))
            .filter_map(Result::transpose)
            .collect()
    }
}
