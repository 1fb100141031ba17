//! What a format gives the judge, and what the judge gives a format. Paths are from the board's folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Acting, Capabilities, Card, Conventions, Cycles, Group, Related, Sprint};
use crate::base::error::Result;
use crate::document::{Time, Unreadable};
use crate::git::EntryKind;
use crate::model::action::Proposal;
use crate::model::finding::Finding;
use crate::model::identity::{Actor, Identity, Member, Roster};
use crate::model::item::{Fingerprint, Item, LogEntry, State};
use crate::model::rules::Rule;

/// A kind of board at one place in the repository. It is fixed for a run.
pub trait Format: Send + Sync {
    fn name(&self) -> &'static str;

    fn root(&self) -> &str;

    /// Its entry under `boards`, if that can change how its files are read.
    fn listing(&self) -> Option<&str> {
        None
    }

    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    /// Whether the folder holds such a board, going by its content.
    fn is_present(&self, files: &dyn View, config: &ConfigFiles) -> Result<bool>;

    /// One of them may start with `/`, and is then from the top of the repository.
    fn config_paths(&self) -> &'static [&'static str];

    /// The board's rules under `config`. `next` is the configuration after the commit: statuses and types that it adds
    /// may be used at once. A broken file is reported as a fault, and defaults are used in its place.
    fn configure(&self, config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured;

    fn role(&self, path: &str, kind: EntryKind) -> Role;

    /// Whether no file in its folder is [`Role::Foreign`], so that a search for work need not look there.
    fn owns_folder(&self) -> bool {
        !self.root().is_empty()
    }

    /// The key that pairs an item's old and new file, if the path alone gives it. Otherwise files are paired by id.
    fn key_in_path(&self, path: &str) -> Option<String>;

    fn ids(&self) -> &'static Ids {
        &CASELESS_IDS
    }

    /// The paths at which the item `id` may be, if they can be told without reading every item.
    fn paths_for(&self, id: &str, files: &dyn View) -> Result<Option<Vec<String>>>;

    /// What stays the same when an item is renumbered. A deleted file and an added one with equal values are treated as
    /// one item, and [`Board::step`] decides whether its id may change.
    fn likeness(&self, _item: &Item) -> Option<String> {
        None
    }

    /// True if the id is missing or invalid and the file name stands in. Adding an id is then a repair, not a rename.
    fn lacks_id(&self, _item: &Item) -> bool {
        false
    }

    /// Reads decoded text. The judge fills in [`Item::text`].
    fn read(&self, path: &str, text: &str) -> Result<Item, Unreadable>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Item,
    /// It is read for [`View::indexed`], so that it can be referred to, but is not judged.
    Shelved,
    /// Any other file of the board.
    Record,
    /// It only shares the board's folder, and counts as work.
    Foreign,
}

/// The text of each of [`Format::config_paths`] that exists.
pub type ConfigFiles = BTreeMap<&'static str, Result<String, Unreadable>>;

/// What a configuration means, as names and values. A change to these is a policy change; other edits are free.
pub type Policy = BTreeMap<String, String>;

pub struct Configured {
    pub board: Box<dyn Board>,
    /// For each file, what it says.
    pub policy: BTreeMap<&'static str, Policy>,
    /// What makes the board unfit to judge by: `config-invalid` and the like.
    pub faults: Vec<Finding>,
    /// It has a schema version that is not known yet, so that not even a mend can be judged.
    pub from_future: bool,
    /// Warnings for the commit that brings this configuration.
    pub remarks: Vec<Finding>,
}

/// A board's rules under one configuration.
pub trait Board: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    fn state(&self, item: &Item) -> State;

    /// Faults of one version by itself. The judge turns those that the previous version had too into warnings.
    fn content(&self, item: &Item, out: &mut Vec<Finding>);

    /// Faults of a change. The judge has checked that the logs only grew and that the generation did not fall.
    fn step(&self, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()>;

    /// Faults among items that this change to one of them brings about. It also runs on the two sides of a merge,
    /// and with no old version for `check` and imports. It should cost nothing when no link has changed.
    fn links(&self, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()>;

    /// Warnings for values that are well formed but unlikely. It runs for plain commits, and for `check`.
    fn plausibility(&self, _values: &Values<'_>, _out: &mut Vec<Finding>) -> Result<()> {
        Ok(())
    }

    /// The file of `item`, now `bytes`, without the faults that have only one possible mend and whose rule `is_on`.
    fn mended(&self, _item: &Item, _bytes: &[u8], _is_on: &dyn Fn(Rule) -> bool) -> Option<Vec<u8>> {
        None
    }

    fn identity(&self, item: &Item) -> Fingerprint {
        let created = item.fields.get("created").and_then(|node| node.date());
        Fingerprint {
            name: item.fields.text("title").map(|title| title.trim().to_owned()),
            created: created.map(|time| time.date_naive().to_string()),
        }
    }

    fn card(&self, item: &Item) -> Card;

    /// Adjusts the cards by what only all of them together tell.
    fn relate(&self, _items: &mut [Related<'_>]) {}

    /// By date.
    fn sprints(&self, _board: &dyn View) -> Result<Vec<Sprint>> {
        Ok(Vec::new())
    }

    /// The edits for a board command. It need not check that they are legal.
    fn act(&self, acting: &Acting<'_>) -> Result<Proposal> {
        Err(acting.unsupported())
    }

    /// The statuses, in the board's order.
    fn columns(&self) -> Vec<String>;

    /// A schema version that cannot be judged. Nothing else is then reported for the file.
    fn version_fault(&self, _old: Option<&Item>, _new: Option<&Item>) -> Option<Finding> {
        None
    }

    /// Whether a file that cannot be read may be deleted rather than mended.
    fn may_delete_unreadable(&self, _path: &str) -> bool {
        true
    }

    /// Faults of the files that are no items, and of the board as a whole.
    fn records(&self, _records: &Records<'_>, _out: &mut Vec<Finding>) -> Result<()> {
        Ok(())
    }

    /// Which fields a merge must take from the same side.
    fn group(&self, _key: &str) -> Group {
        Group::Alone
    }

    fn registry(&self) -> &[Member] {
        &[]
    }

    /// Why nothing on this board is judged, if so.
    fn not_judged(&self) -> Option<String> {
        None
    }
}

/// One change to one item. In a merge, `old` is what the parents' changes add up to.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub old: Option<&'a Item>,
    pub new: Option<&'a Item>,
    pub actor: &'a Actor<'a>,
    pub roster: &'a Roster<'a>,
    pub now: Time,
    /// When it reached the board branch. That is now, except in the audit.
    pub arrived: Time,
    pub after: &'a dyn View,
    /// The board branch, when an old fork is judged under its gates.
    pub landed: Option<&'a dyn View>,
    /// The board branch's name, when the commit is pushed to another branch.
    pub bypassed_branch: Option<&'a str>,
    /// Some of the paths that the commit changes besides the one given, from the top of the repository.
    pub other_paths: &'a dyn Fn(&str) -> Result<Vec<String>>,
    /// Whether the holder of the old version's claim committed that claim, and this commit is someone else's.
    pub is_claimed_by_another_author: &'a dyn Fn() -> Result<bool>,
}

impl<'a> Step<'a> {
    pub fn has_maintainers(&self) -> bool {
        !self.roster.maintainers.is_empty()
    }

    /// The entries of a log that the old version lacks, in order.
    pub fn added(&self, log: &str) -> Vec<&'a LogEntry> {
        let entries = |item: Option<&'a Item>| item.map(|item| item.log(log)).unwrap_or_default();
        LogEntry::surplus(entries(self.new), entries(self.old))
    }

    /// The added entries, less one for each lost entry: an edited entry is not a new event to replay.
    pub fn events(&self, log: &str) -> Vec<&'a LogEntry> {
        let lost = self.old.zip(self.new).map_or(0, |(old, new)| LogEntry::surplus(old.log(log), new.log(log)).len());
        self.added(log).into_iter().skip(lost).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub old: Option<&'a Item>,
    pub new: Option<&'a Item>,
    /// The board that holds `new`.
    pub board: &'a dyn View,
    /// The judge's clock. `None` for `check` and imports, where nothing says when a change was made.
    pub now: Option<Time>,
    /// What earlier calls about the same `board` found out.
    pub cycles: &'a Cycles,
}

/// An item's values, and who set them when. For `check`, there is no old version and no author.
pub struct Values<'a> {
    pub old: Option<&'a Item>,
    pub new: &'a Item,
    pub board: &'a dyn View,
    pub roster: &'a Roster<'a>,
    pub author: Option<Identity<'a>>,
    pub now: Time,
}

pub struct Records<'a> {
    /// The paths, items too, that differ from every parent. For `check` and imports, all there are.
    pub changed: &'a [&'a str],
    /// The paths that differ from the first of `before`. In a merge, that includes what the other side brings.
    pub arriving: &'a [&'a str],
    /// The boards that must not be undone: the parent's, or those of a merge's binding parents.
    pub before: &'a [&'a dyn View],
    pub after: &'a dyn View,
    /// The board is looked at as it stands, by `check`.
    pub is_full_check: bool,
}

/// A board's folder in one commit.
pub trait View {
    /// Visits the entries directly in a folder until `visit` returns true, and tells whether it did.
    fn any_entry(&self, folder: &str, visit: &mut dyn FnMut(&str, EntryKind) -> bool) -> Result<bool>;

    /// Whether any file at any depth is an item.
    fn has_items(&self) -> Result<bool>;

    /// The decoded text of any file.
    fn text(&self, path: &str) -> Result<Option<Result<String, Unreadable>>>;

    /// The files that have this id. There are several only on a faulty board, and then at most a dozen are given.
    fn find(&self, id: &str) -> Result<Vec<Version>>;

    /// The readable items, shelved ones too, that `index` files under `key`, in path order.
    fn indexed(&self, index: &'static Index, key: &str) -> Result<Vec<Arc<Item>>>;

    /// Whether [`View::indexed`] would find anything.
    fn has_key(&self, index: &'static Index, key: &str) -> Result<bool>;

    /// What this board's history gives for [`Item::ended_generation`].
    fn ended_generation(&self, _item: &Item) -> Result<Option<u64>> {
        Ok(None)
    }

    /// The item `id`, if it exists and can be read.
    fn item(&self, id: &str) -> Result<Option<Arc<Item>>> {
        Ok(self.find(id)?.into_iter().find_map(|version| version.item.ok()))
    }
}

/// A file in an item's place.
#[derive(Debug, Clone)]
pub struct Version {
    pub path: String,
    pub item: Result<Arc<Item>, Arc<Unreadable>>,
}

impl Version {
    pub fn readable(&self) -> Option<&Item> {
        self.item.as_deref().ok()
    }

    pub fn fault(&self) -> Option<Finding> {
        self.item.as_ref().err().map(|why| Finding::unreadable(Rule::Unreadable, &self.path, why))
    }
}

/// A way to look items up. The judge builds it on first use and then keeps it up to date from commit to commit.
pub struct Index {
    /// Unique within a format.
    pub name: &'static str,
    /// Spares parsing: false only if the file at this path with these bytes can have no key.
    pub prefilter: fn(&str, &[u8]) -> bool,
    pub keys: fn(&Item) -> Vec<String>,
}

/// Which spellings are one id, for formats whose paths do not tell.
pub struct Ids {
    pub key: fn(&str) -> String,
    /// Items by the key of their id.
    pub index: Index,
}

pub static CASELESS_IDS: Ids = Ids {
    key: str::to_lowercase,
    index: Index { name: "id", prefilter: |_, _| true, keys: |item| vec![item.id.to_lowercase()] },
};

/// The one key of [`Capabilities::held_index`].
pub const HELD: &str = "held";

/// Whether YAML in `bytes` could spell `word`, which has no spaces or quotes: outright, or with escapes.
pub fn may_spell(bytes: &[u8], word: &memchr::memmem::Finder<'_>) -> bool {
    word.find(bytes).is_some() || memchr::memchr(b'\\', bytes).is_some()
}
