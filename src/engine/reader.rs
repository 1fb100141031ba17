//! One thread's way into the boards of any commit. Its caches only remember: no verdict depends on what they hold.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use super::index::Indexes;
use crate::boards::{ConfigFiles, Configured, Format, Index, Item, Role, Version, View};
use crate::document::{self, Unreadable};
use crate::error::Result;
use crate::git::{Cache, Entry, EntryKind, Objects, Oid};
use crate::limits::{FILE_BYTES, mebibytes};
use crate::settings::{SETTINGS_FILE, Settings};

const ITEM_CACHE_BYTES: usize = 4 << 20;
const CONFIG_CACHE_BYTES: usize = 16 << 20;
/// Parsed text takes about this many times its own size.
const PARSED_SIZE: usize = 6;
/// Each file of an id looks the others up, so a flood of them must not all be read.
const FILES_OF_ONE_ID: usize = 12;

pub type ReadItem = Result<Arc<Item>, Arc<Unreadable>>;
pub type ReadSettings = Rc<Result<Settings, Unreadable>>;
/// The files at a format's configuration paths.
type ConfigEntries = Vec<Option<Entry>>;

pub struct Reader<'a> {
    pub objects: &'a Objects,
    pub formats: &'a [Arc<dyn Format>],
    /// How many threads a scan of a whole board may use, if not as many as there are cores.
    pub scan_threads: Option<usize>,
    items: RefCell<Cache<(usize, Entry, String), ReadItem>>,
    setups: RefCell<Cache<(usize, ConfigEntries), Rc<Setup>>>,
    settings: RefCell<Cache<Option<Entry>, ReadSettings>>,
    indexes: Indexes,
}

/// A board's configuration, as written and as understood.
pub struct Setup {
    pub files: ConfigFiles,
    pub rules: Configured,
}

impl Setup {
    pub fn new(format: &dyn Format, files: ConfigFiles, next: Option<&Self>) -> Rc<Self> {
        Rc::new(Self { rules: format.configure(&files, next.map(|next| &next.files)), files })
    }
}

impl<'a> Reader<'a> {
    pub fn new(objects: &'a Objects, formats: &'a [Arc<dyn Format>], scan_threads: Option<usize>) -> Self {
        Self {
            objects,
            formats,
            scan_threads,
            items: RefCell::new(Cache::new(ITEM_CACHE_BYTES)),
            setups: RefCell::new(Cache::new(CONFIG_CACHE_BYTES)),
            settings: RefCell::new(Cache::new(CONFIG_CACHE_BYTES)),
            indexes: Indexes::default(),
        }
    }

    /// The folder of the format at `place`, in the commit whose tree is `root`. It is empty if there is no such folder.
    pub fn board(&self, place: usize, root: Oid) -> Result<BoardAt<'_>> {
        let tree = self.objects.folder(root, self.formats[place].root())?.unwrap_or_else(|| self.objects.empty_tree());
        Ok(BoardAt { reader: self, place, tree })
    }

    pub fn boards(&self, root: Oid) -> impl Iterator<Item = Result<BoardAt<'_>>> {
        (0..self.formats.len()).map(move |place| self.board(place, root))
    }

    pub fn settings(&self, root: Oid) -> Result<ReadSettings> {
        let entry = self.objects.file(root, SETTINGS_FILE)?;
        if let Some(known) = self.settings.borrow_mut().get(&entry) {
            return Ok(known);
        }
        let text = entry.map(|entry| read_text(self.objects, entry)).transpose()?.unwrap_or(Ok(String::new()));
        let bytes = text.as_ref().map_or(0, String::len) * PARSED_SIZE;
        let settings = Rc::new(text.and_then(|text| Settings::parse(&text)));
        self.settings.borrow_mut().insert(entry, Rc::clone(&settings), bytes);
        Ok(settings)
    }
}

#[derive(Clone, Copy)]
pub struct BoardAt<'a> {
    pub reader: &'a Reader<'a>,
    pub place: usize,
    pub tree: Oid,
}

impl<'a> BoardAt<'a> {
    pub fn format(&self) -> &'a dyn Format {
        &*self.reader.formats[self.place]
    }

    /// The same board with no files.
    pub fn emptied(&self) -> Self {
        Self { tree: self.reader.objects.empty_tree(), ..*self }
    }

    /// The configuration, if the folder holds a board.
    pub fn setup(&self) -> Result<Option<Rc<Setup>>> {
        if self.tree == self.reader.objects.empty_tree() {
            return Ok(None);
        }
        let setup = self.configuration()?;
        Ok(self.format().is_present(self, &setup.files)?.then_some(setup))
    }

    pub fn config_entries(&self) -> Result<ConfigEntries> {
        self.format().config_paths().iter().map(|path| self.reader.objects.file(self.tree, path)).collect()
    }

    fn configuration(&self) -> Result<Rc<Setup>> {
        let (objects, paths) = (self.reader.objects, self.format().config_paths());
        let key = (self.place, self.config_entries()?);
        if let Some(known) = self.reader.setups.borrow_mut().get(&key) {
            return Ok(known);
        }
        let present = paths.iter().zip(&key.1).filter_map(|(path, entry)| Some((*path, (*entry)?)));
        let files: ConfigFiles =
            present.map(|(path, entry)| Ok((path, read_text(objects, entry)?))).collect::<Result<_>>()?;
        let bytes = files.values().flatten().map(String::len).sum::<usize>() * PARSED_SIZE;
        let setup = Setup::new(self.format(), files, None);
        self.reader.setups.borrow_mut().insert(key, Rc::clone(&setup), bytes + 4096);
        Ok(setup)
    }

    pub fn version(&self, path: &str, entry: Entry) -> Result<Version> {
        let key = (self.place, entry, path.to_owned());
        let known = self.reader.items.borrow_mut().get(&key);
        let item = match known {
            Some(item) => item,
            None => {
                let item = parse_item(self.format(), path, read_text(self.reader.objects, entry)?);
                let bytes = item.as_ref().map_or(0, |item| item.text.len()) * PARSED_SIZE;
                self.reader.items.borrow_mut().insert(key, item.clone(), bytes + 256);
                item
            }
        };
        Ok(Version { path: path.to_owned(), item })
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

pub fn parse_item(format: &dyn Format, path: &str, text: Result<String, Unreadable>) -> ReadItem {
    let text = text?;
    let item = format.read(path, &text)?;
    Ok(Arc::new(Item { text, ..item }))
}

pub fn read_text(objects: &Objects, entry: Entry) -> Result<Result<String, Unreadable>> {
    let irregular =
        |what: &str| Ok(Err(Unreadable::new(1, format!("it is a {what}"), "put a regular file in its place.")));
    match entry.kind {
        EntryKind::Symlink => irregular("symlink"),
        EntryKind::Submodule | EntryKind::Folder => irregular("submodule"),
        EntryKind::File => {
            let too_large = |_| Err(Unreadable::too_large(&format!("is over {}", mebibytes(FILE_BYTES))));
            Ok(objects.scan_blob(entry.id, document::decode)?.unwrap_or_else(too_large))
        }
    }
}
