//! All that tells one tool's boards from another's, as data. `presets` has a table for each tool.

use crate::boards::Ids;

#[derive(Clone, Copy)]
pub struct Tool {
    /// Its `format` in the settings.
    pub name: &'static str,
    /// The entry under `boards` that describes its boards, in YAML.
    pub keys: &'static str,
    /// Which spellings are one id, whatever the keys say.
    pub ids: Option<&'static Ids>,
    /// The values that it takes for each of these fields, best first, unless its configuration lists others.
    pub values: &'static [(&'static str, &'static [&'static str])],
    pub layout: FileLayout,
    pub config: ConfigFile,
    pub reading: FileQuirks,
    pub choosing: Choosing,
    pub naming: Naming,
    pub writing: Writing,
    pub blocking: Blocking,
    pub claim: Option<ClaimFields>,
}

/// Where its files are. Each pattern names a file, or a folder with all that is in it.
#[derive(Clone, Copy)]
pub struct FileLayout {
    /// The first is where a listed board is, unless it says otherwise.
    pub paths: &'static [&'static str],
    /// What shows a board at one of those paths where there is no configuration.
    pub sign: Sign,
    pub holds_tasks: bool,
    /// No file in the board's folder is work.
    pub owns_folder: bool,
    pub ignored: &'static [&'static str],
    /// What is here can be referred to, but is not judged.
    pub shelved: &'static [&'static str],
    /// What is here is finished, whatever its status.
    pub finished: &'static [&'static str],
    /// What is here is dropped, whatever its status.
    pub dropped: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    None,
    Folder,
    /// A file whose name matches this pattern.
    File(&'static str),
}

#[derive(Clone, Copy)]
pub struct ConfigFile {
    /// In the order in which the tool looks. One that starts with `/` is at the top of the project, and names the
    /// board's folder. The others are in that folder.
    pub paths: &'static [&'static str],
    /// The key that tells it from another program's file of the same name.
    pub mark: Option<&'static str>,
    /// What each key means. A dot leads into a map. Of two keys with one meaning, the first counts.
    pub keys: &'static [(&'static str, Setting)],
    /// The statuses of a board whose configuration lists none.
    pub usual_statuses: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Folder,
    /// Inside the board's folder.
    ItemsFolder,
    /// The names of folders, at any depth.
    IgnoredFolders,
    /// The last one finishes an item.
    Statuses,
    /// The values of this field, best first.
    Values(&'static str),
    ValuesWorstFirst(&'static str),
    /// The value of this field in a new item.
    Default(&'static str),
    /// The most items in each status.
    Limits,
    /// A list of values of `field`. Items with one that has `flag` set may go over a limit.
    Unlimited {
        field: &'static str,
        flag: &'static str,
    },
    ClaimTimeout,
    /// Each value that it may have, with its meaning.
    IdStrategy(&'static [(&'static str, Strategy)]),
    IdPrefix,
    IdWidth,
    IdLength,
    NextId,
}

/// What its files may look like, beyond Markdown with YAML frontmatter.
#[derive(Clone, Copy)]
pub struct FileQuirks {
    /// The body may start on the line of the closing `---`.
    pub has_glued_fences: bool,
    /// A value is the rest of its line, whatever that holds.
    pub has_raw_values: bool,
    /// A file without frontmatter or without an id is prose, and an item without a status is never ready.
    pub has_pages: bool,
    /// The status may be a line `* Status: proposed` or a section `## Status`.
    pub has_status_in_body: bool,
    /// One of its commands replaces a whole body, and so drops the log of claims.
    pub replaces_bodies: bool,
    /// No status of the board, but one that the tool leaves on items.
    pub leftover_status: Option<&'static str>,
}

/// Which items it offers, and in which order.
#[derive(Clone, Copy)]
pub struct Choosing {
    /// Work is taken from the status of new items. Otherwise it is from the one before work in progress.
    pub new_items_are_ready: bool,
    /// The field that names the items which wait for this one.
    pub blocks: Option<&'static str>,
    pub waits_for_missing: bool,
    /// Closing an item closes all that is below it.
    pub closes_children: bool,
    /// A new item's holder field names its author, so it reserves the item for nobody.
    pub assigns_author: bool,
    /// Comes before `order`.
    pub score: Option<Score>,
    /// Empty if the tool has none.
    pub order: &'static [By],
}

#[derive(Clone, Copy)]
pub enum By {
    /// The place of the field's value among its [`Tool::values`]. Any other value counts as `otherwise`, or comes last.
    Value {
        field: &'static str,
        otherwise: Option<&'static str>,
    },
    /// The field's text, if another field has the value in `only`. An item that lacks it comes last.
    Text {
        field: &'static str,
        only: Option<(&'static str, &'static str)>,
    },
    Title,
    /// `9` comes before `10`.
    IdNumbers,
    IdText,
}

/// The item with the most points is best.
#[derive(Clone, Copy)]
pub struct Score {
    /// For each field, the points for its first value, its second and so on. Any other value gets none.
    pub values: &'static [(&'static str, &'static [i64])],
    /// For being on a longest chain of open items.
    pub longest_chain: i64,
    /// For each item that waits on it, directly or not, and the most for all of them.
    pub per_waiter: i64,
    pub for_all_waiters: i64,
    /// The share of those last points that counts, in percent, by the best priority among the waiters. The last share
    /// is also for no priority.
    pub shares: &'static [i64],
}

/// How it chooses a new item's id and file name.
#[derive(Clone, Copy)]
pub struct Naming {
    pub strategy: Strategy,
    pub prefix: &'static str,
    /// Follows a prefix from the configuration.
    pub prefix_end: &'static str,
    /// How many digits a number is padded to.
    pub width: usize,
    /// Of an id that is not counted.
    pub length: usize,
    pub id: IdForm,
    /// What stands between the id and the title in a file's name, if that has the title.
    pub joint: Option<&'static str>,
    pub keeps_case_of_title: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    LikeLatest,
    Counted,
    Random,
    PrefixedRandom,
    Ulid,
}

/// An id in a field, compared with the one in the file's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdForm {
    Same,
    /// The same, in quotes even where it is a number.
    Text,
    Capitals,
    Unpadded,
    /// No field has it.
    Absent,
}

#[derive(Clone, Copy)]
pub struct Writing {
    /// No tool is known, so the board's latest item shows which fields a new one has, and in which folder.
    pub follows_latest: bool,
    /// The order of the fields that a command may add.
    pub key_order: &'static [&'static str],
    /// The fields of a new item, unless the configuration or an option says otherwise. `[]` is an empty list.
    pub defaults: &'static [(&'static str, &'static str)],
    /// The options of `new` that it has a field for.
    pub options: &'static [(&'static str, &'static str)],
    pub title: Title,
    /// The fields that a new item has its time in.
    pub created: &'static [&'static str],
    pub updated: Option<&'static str>,
    /// The fields that say when an item reached a stage.
    pub stamps: &'static [(&'static str, Reached)],
    pub times: Times,
    /// Lists have an entry on each line, and the holder field is a list of `@handle`.
    pub has_block_lists: bool,
    pub body: BodyStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Title {
    Field,
    Heading,
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    /// It stays once it is set. The others go when the item leaves their stage.
    Started,
    Done,
    Dropped,
    DoneOrDropped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Times {
    /// A date where the field has one, else to the second.
    AsBefore,
    Date,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyStyle {
    /// A note is a line of a list.
    Plain,
    /// A note is paragraphs under its time in bold.
    TimedNotes,
    /// HTML comments mark where the description, the criteria and the notes begin and end.
    Marked,
}

/// How an item is marked as blocked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocking {
    None,
    Fields {
        flag: &'static str,
        reason: &'static str,
    },
    /// The board's status `blocked` if it has one, else these fields.
    StatusOrFields {
        flag: &'static str,
        reason: &'static str,
    },
    /// That status, else the word `blocked` in this list of labels.
    StatusOrLabel(&'static str),
}

/// The fields of a claim that the tool itself makes. It lasts for [`Setting::ClaimTimeout`], or for ever.
#[derive(Clone, Copy)]
pub struct ClaimFields {
    pub holder: &'static str,
    pub since: &'static str,
}

impl Tool {
    /// A board of no known tool. Each table says where its tool differs.
    pub const NONE: Self = Self {
        name: "generic",
        keys: "",
        ids: None,
        values: &[],
        layout: FileLayout {
            paths: &[],
            sign: Sign::None,
            holds_tasks: true,
            owns_folder: false,
            ignored: &[],
            shelved: &[],
            finished: &[],
            dropped: &[],
        },
        config: ConfigFile { paths: &[], mark: None, keys: &[], usual_statuses: &[] },
        reading: FileQuirks {
            has_glued_fences: false,
            has_raw_values: false,
            has_pages: false,
            has_status_in_body: false,
            replaces_bodies: false,
            leftover_status: None,
        },
        choosing: Choosing {
            new_items_are_ready: false,
            blocks: None,
            waits_for_missing: true,
            closes_children: false,
            assigns_author: false,
            score: None,
            order: &[],
        },
        naming: Naming {
            strategy: Strategy::LikeLatest,
            prefix: "",
            prefix_end: "",
            width: 3,
            length: 4,
            id: IdForm::Same,
            joint: Some("-"),
            keeps_case_of_title: false,
        },
        writing: Writing {
            follows_latest: true,
            key_order: &[],
            defaults: &[],
            options: &[
                ("--type", "type"),
                ("--priority", "priority"),
                ("--points", "points"),
                ("--sprint", "sprint"),
                ("--epic", "epic"),
            ],
            title: Title::Field,
            created: &["created", "created_date", "created_at", "date", "updated", "updated_date", "updated_at"],
            updated: None,
            stamps: &[],
            times: Times::AsBefore,
            has_block_lists: false,
            body: BodyStyle::Plain,
        },
        blocking: Blocking::StatusOrFields { flag: "blocked", reason: "block_reason" },
        claim: None,
    };

    /// The keys of its configuration that mean `setting`.
    pub fn keys_for(&self, setting: Setting) -> impl Iterator<Item = &'static str> {
        self.config.keys.iter().filter(move |(_, meaning)| *meaning == setting).map(|(key, _)| *key)
    }

    pub fn configures_statuses(&self) -> bool {
        self.keys_for(Setting::Statuses).next().is_some()
    }
}

impl Writing {
    /// What most tools share.
    pub const OF_A_TOOL: Self = Self {
        follows_latest: false,
        options: &[("--type", "type"), ("--priority", "priority"), ("--epic", "parent")],
        times: Times::Second,
        ..Tool::NONE.writing
    };
}
