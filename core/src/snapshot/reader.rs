//! One thread's way into the boards of any commit. Its caches only remember: no verdict depends on what they hold.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::index::Indexes;
use super::{BoardAt, BoardConfig, BoardId, Fate, StandIns};
use crate::base::cache::Cache;
use crate::base::error::Result;
use crate::base::limits::{FILE_BYTES, mebibytes};
use crate::boards::{Format, config_at_top};
use crate::document;
use crate::document::Unreadable;
use crate::git::{CacheFile, Entry, EntryKind, Objects, Oid};
use crate::model::SETTINGS_FILE;
use crate::model::item::Item;
use crate::model::trailers::ClaimLine;
use crate::settings::Settings;

const ITEM_CACHE_BYTES: usize = 4 << 20;
const CONFIG_CACHE_BYTES: usize = 16 << 20;
/// Parsed text takes about this many times its own size.
pub(super) const PARSED_SIZE: usize = 6;

pub type ReadItem = Result<Arc<Item>, Arc<Unreadable>>;
pub type ReadSettings = Rc<Result<Settings, Unreadable>>;
/// The files at a format's configuration paths.
pub(super) type ConfigEntries = Vec<Option<Entry>>;

pub struct Reader<'a> {
    pub objects: &'a Objects,
    pub formats: &'a [Arc<dyn Format>],
    /// How many threads a scan of a whole board may use, if not as many as there are cores.
    pub scan_threads: Option<usize>,
    pub stand_ins: StandIns,
    /// The tree whose boards stand in for those of every other, because code branches hold none.
    board_tree: Option<Oid>,
    pub(super) items: RefCell<Cache<(BoardId, Entry, String), ReadItem>>,
    pub(super) configs: RefCell<Cache<(BoardId, ConfigEntries), Rc<BoardConfig>>>,
    settings: RefCell<Cache<Option<Entry>, ReadSettings>>,
    pub(super) fates: RefCell<Cache<(BoardId, Oid, ClaimLine), Fate>>,
    pub(super) indexes: Indexes,
}

impl<'a> Reader<'a> {
    pub fn new(objects: &'a Objects, formats: &'a [Arc<dyn Format>], scan_threads: Option<usize>) -> Self {
        Self {
            objects,
            formats,
            scan_threads,
            stand_ins: StandIns::default(),
            board_tree: None,
            items: RefCell::new(Cache::new(ITEM_CACHE_BYTES)),
            configs: RefCell::new(Cache::new(CONFIG_CACHE_BYTES)),
            settings: RefCell::new(Cache::new(CONFIG_CACHE_BYTES)),
            fates: RefCell::new(Cache::new(ITEM_CACHE_BYTES)),
            indexes: Indexes::default(),
        }
    }

    pub fn obeying(self, stand_ins: &StandIns) -> Self {
        Self { stand_ins: stand_ins.clone(), ..self }
    }

    pub fn with_boards_of(self, board_tree: Option<Oid>) -> Self {
        Self { board_tree, ..self }
    }

    /// The folder of the board `id`, in the commit whose tree is `root`. It is empty if there is no such folder.
    pub fn board(&self, id: BoardId, root: Oid) -> Result<BoardAt<'_>> {
        self.board_in(id, self.board_tree.unwrap_or(root))
    }

    /// The same in that very tree, as the board branch's own history needs it.
    pub(super) fn board_in(&self, id: BoardId, root: Oid) -> Result<BoardAt<'_>> {
        let format = &*self.formats[id.0];
        let folder = self.objects.folder(root, format.root())?;
        let top_config = match config_at_top(format) {
            Some(path) if folder.is_some() || format.conventions().may_be_empty => self.objects.file(root, path)?,
            _ => None,
        };
        let tree = folder.unwrap_or_else(|| self.objects.empty_tree());
        Ok(BoardAt { reader: self, id, tree, top_config, past: None })
    }

    pub fn boards(&self, root: Oid) -> impl Iterator<Item = Result<BoardAt<'_>>> {
        self.board_ids().map(move |id| self.board(id, root))
    }

    pub fn board_ids(&self) -> impl Iterator<Item = BoardId> + use<> {
        (0..self.formats.len()).map(BoardId)
    }

    /// All that decides how a board's files are read, apart from its configuration files.
    pub fn description(&self, id: BoardId) -> String {
        let format = &self.formats[id.0];
        format!("{:?}", (format.name(), format.root(), format.listing()))
    }

    /// Where to keep `what` about a board. It is used again while the board's description and `depends_on` are the same.
    pub fn cache_file(&self, id: BoardId, what: &str, depends_on: &str) -> CacheFile {
        self.objects.cache_file(&format!("{what}-{}", id.0), &format!("{} {depends_on}", self.description(id)))
    }

    pub fn settings(&self, root: Oid) -> Result<ReadSettings> {
        self.settings_in(self.stand_ins.obeyed("", SETTINGS_FILE, self.objects.file(root, SETTINGS_FILE)?))
    }

    fn settings_in(&self, entry: Option<Entry>) -> Result<ReadSettings> {
        if let Some(known) = self.settings.borrow_mut().get(&entry) {
            return Ok(known);
        }
        let text = entry.map(|entry| read_text(self.objects, entry)).transpose()?.unwrap_or(Ok(String::new()));
        let bytes = text.as_ref().map_or(0, String::len) * PARSED_SIZE;
        let settings = Rc::new(text.and_then(|text| Settings::parse(&text)));
        self.settings.borrow_mut().insert(entry, Rc::clone(&settings), bytes);
        Ok(settings)
    }

    /// The branch that the settings in the tree `root` point to. No stand-in applies: a fault may have copied the very
    /// same file to the board branch.
    pub fn pointer(&self, root: Oid) -> Result<Option<String>> {
        let settings = self.settings_in(self.objects.file(root, SETTINGS_FILE)?)?;
        Ok(settings.as_ref().as_ref().ok().and_then(|settings| settings.branch.clone()))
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
