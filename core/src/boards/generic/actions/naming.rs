//! The id and the path of a new item: as its tool would choose them, else like those of the items before it.

use crate::base::error::Result;
use crate::base::files::is_device_name;
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::description::{Description, file_name, file_stem, folder_of};
use crate::boards::generic::read;
use crate::boards::generic::references::all_items;
use crate::boards::generic::tool::{IdForm, Strategy};
use crate::boards::{Acting, View, drafting};
use crate::document::Time;
use crate::git::{EntryKind, join};
use crate::model::item::Item;

const DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const ULID_DIGITS: &[u8] = b"0123456789abcdefghjkmnpqrstvwxyz";
/// How far below the board's folder excluded items are looked for.
const DEEPEST: usize = 8;

pub struct Name {
    pub id: String,
    pub number: Option<u64>,
    pub path: String,
}

/// Every item that has an id, in no more detail than naming needs.
pub struct Issued {
    /// Those that are judged come first.
    pub items: Vec<Item>,
    judged: usize,
    /// The names of files that are gone or cannot be read.
    other_names: Vec<String>,
}

impl Issued {
    pub fn on(description: &Description, acting: &Acting<'_>) -> Result<Self> {
        let brief = |item: &Item| Item {
            path: item.path.clone(),
            id: item.id.clone(),
            fields: item.fields.clone(),
            ..Item::default()
        };
        let all = all_items(acting.board)?;
        let all = all.iter().filter(|item| !description.is_page(item)).map(|item| brief(item));
        let (mut items, shelved): (Vec<Item>, Vec<Item>) = all.partition(|item| description.is_item(&item.path));
        let (judged, mut paths) = (items.len(), Vec::new());
        items.extend(shelved);
        files_below(acting.board, "", DEEPEST, &mut paths)?;
        paths.retain(|path| description.has_item_name(path));
        for path in paths.iter().filter(|path| !description.is_item(path)) {
            let text = acting.board.text(path)?.and_then(Result::ok);
            let item = text.and_then(|text| read::item(description, path, &text).ok());
            items.extend(item.filter(|item| !description.is_page(item)));
        }
        paths.extend((acting.former_paths)()?);
        Ok(Self { items, judged, other_names: paths.iter().map(|path| file_name(path).to_owned()).collect() })
    }

    /// The item with the highest number, which a new one is modelled on.
    pub fn latest(&self) -> Option<&Item> {
        let highest =
            |items: &'_ [Item]| (0..items.len()).max_by_key(|at| Numbered::of(&items[*at].id).map(|id| id.number));
        self.items.get(highest(&self.items[..self.judged]).or_else(|| highest(&self.items))?)
    }

    /// The number after all of those whose id starts with `id_prefix`, or whose file's name with `name_prefix`.
    fn next_number(&self, id_prefix: &str, name_prefix: &str) -> u64 {
        let under = |prefix: &str, text: &str| {
            Numbered::of(text).filter(|it| it.prefix.eq_ignore_ascii_case(prefix)).map(|it| it.number)
        };
        let ids = self.items.iter().filter_map(|item| under(id_prefix, &item.id));
        let names = self.other_names.iter().filter_map(|name| under(name_prefix, name));
        ids.chain(names).max().map_or(1, |highest| highest.saturating_add(1))
    }

    /// The shallowest folder that has items, or else the one that `files` starts with.
    fn folder<'a>(&'a self, description: &'a Description) -> &'a str {
        let folders = self.items[..self.judged].iter().map(|item| folder_of(&item.path));
        let written = description
            .files
            .first()
            .map_or("", |pattern| folder_of(pattern.split(['*', '?', '[']).next().unwrap_or("")));
        if description.tool.writing.follows_latest {
            return folders.min_by_key(|folder| folder.split_terminator('/').count()).unwrap_or(written);
        }
        written
    }

    /// The prefix that most ids have.
    fn usual_prefix(&self) -> Option<&str> {
        let mut prefixes: Vec<&str> =
            self.items.iter().map(|item| item.id.trim_end_matches(char::is_alphanumeric)).collect();
        prefixes.sort_unstable();
        prefixes.chunk_by(PartialEq::eq).max_by_key(|same| same.len())?.first().copied()
    }

    /// The first id of `draw` that nothing has or has had. It gets longer while the short ones are taken.
    fn free_id(&self, length: usize, draw: impl Fn(usize) -> String) -> String {
        const TRIES_FOR_EACH_LENGTH: usize = 20;
        let is_free = |id: &String| {
            self.items.iter().all(|item| !item.id.eq_ignore_ascii_case(id))
                && self.other_names.iter().all(|name| !name.starts_with(id.as_str()))
        };
        (0..).map(|tries| draw(length + tries / TRIES_FOR_EACH_LENGTH)).find(is_free).unwrap_or_default()
    }
}

fn files_below(board: &dyn View, folder: &str, depth: usize, paths: &mut Vec<String>) -> Result<()> {
    let mut folders = Vec::new();
    board.any_entry(folder, &mut |name, kind| {
        if kind == EntryKind::Folder { &mut folders } else { &mut *paths }.push(join(folder, name));
        false
    })?;
    if depth == 0 {
        return Ok(());
    }
    folders.iter().try_for_each(|folder| files_below(board, folder, depth - 1, paths))
}

/// Text cut at its first number: `ADR-`, `0007`, `-use-queues`.
struct Numbered<'a> {
    prefix: &'a str,
    number: u64,
    /// The number of digits, if zeros pad them.
    width: usize,
    rest: &'a str,
}

impl<'a> Numbered<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let (prefix, from_number) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let rest = from_number.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = from_number.strip_suffix(rest)?;
        Some(Self {
            prefix,
            number: digits.parse().ok()?,
            width: if digits.starts_with('0') { digits.len() } else { 0 },
            rest,
        })
    }

    fn with(&self, number: u64) -> String {
        format!("{}{number:0width$}", self.prefix, width = self.width)
    }
}

pub fn name(board: &GenericBoard, issued: &Issued, title: &str, now: Time) -> Name {
    let (description, config) = (&*board.description, &board.config);
    let naming = &config.naming;
    let folder = issued.folder(description);
    let mut slug = drafting::slug(title);
    if !naming.keeps_case_of_title {
        slug = slug.to_lowercase();
    }
    let prefix = config.id_prefix.as_ref().map(|prefix| {
        let is_safe = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
        prefix.chars().filter(is_safe).chain(naming.prefix_end.chars()).collect::<String>()
    });
    let counted = |prefix: &str| {
        let number = issued.next_number(prefix, prefix).max(config.next_id.unwrap_or(0));
        (format!("{prefix}{number:0width$}", width = naming.width), Some(number))
    };
    let (in_name, number) = match (naming.strategy, issued.latest()) {
        (Strategy::LikeLatest, Some(latest)) => {
            let (id, number, stem) = like(description, issued, latest, &slug);
            let extension = file_name(&latest.path).strip_prefix(file_stem(&latest.path)).unwrap_or_default();
            return Name { id, number, path: join(folder, &format!("{stem}{extension}")) };
        }
        (Strategy::LikeLatest, None) => counted(naming.prefix),
        (Strategy::Counted, _) => counted(prefix.as_deref().unwrap_or(naming.prefix)),
        (Strategy::Random, _) => (issued.free_id(naming.length, |length| random(DIGITS, length)), None),
        (Strategy::PrefixedRandom, _) => {
            let prefix = prefix.as_deref().or(issued.usual_prefix()).unwrap_or(naming.prefix);
            (issued.free_id(naming.length, |length| prefix.to_owned() + &random(DIGITS, length)), None)
        }
        (Strategy::Ulid, _) => (issued.free_id(naming.length, |length| ulid(now, length)), None),
    };
    let (id, start) = match (naming.id, number) {
        (IdForm::Capitals, _) => (in_name.to_uppercase(), in_name.to_lowercase()),
        (IdForm::Unpadded, Some(number)) => (number.to_string(), in_name),
        _ => (in_name.clone(), in_name),
    };
    let rest = naming.joint.map(|joint| format!("{joint}{slug}")).unwrap_or_default();
    Name { id, number, path: join(folder, &format!("{start}{rest}.md")) }
}

/// The id, number and file stem that follow those of `latest`.
fn like(description: &Description, issued: &Issued, latest: &Item, slug: &str) -> (String, Option<u64>, String) {
    let stem = file_stem(&latest.path);
    let has_own_id = latest.fields.get(&description.id_field).is_some() || latest.id != stem;
    // A name such as `move-to-v2` has a number, but is not numbered.
    let is_a_count = |it: &Numbered<'_>| it.prefix.trim_end_matches(['-', '_', ' ']).chars().all(char::is_alphabetic);
    // Nor is `login-2` among names that mostly have no number.
    let numbered = issued.items.iter().filter(|item| Numbered::of(&item.id).is_some_and(|id| is_a_count(&id))).count();
    let is_numbered_board = has_own_id || 2 * numbered > issued.items.len();
    let is_no_word = |id: &Numbered<'_>| id.prefix.is_empty() || id.width > 0;
    let Some(id) = Numbered::of(&latest.id).filter(|id| is_a_count(id) && (is_numbered_board || is_no_word(id))) else {
        let slug = if is_device_name(slug) { &format!("{slug}-item") } else { slug };
        let is_free = |name: &String| issued.items.iter().all(|item| !item.id.eq_ignore_ascii_case(name));
        let mut names = [slug.to_owned()].into_iter().chain((2..).map(|number: u64| format!("{slug}-{number}")));
        let name = names.find(is_free).unwrap_or_default();
        return (name.clone(), None, name);
    };
    let in_name = Numbered::of(stem).filter(|it| it.number == id.number);
    let number = issued.next_number(id.prefix, in_name.as_ref().map_or(id.prefix, |it| it.prefix));
    let new_stem = match in_name {
        Some(it) if it.rest.is_empty() => it.with(number),
        Some(it) => {
            let joint = &it.rest[..it.rest.find(char::is_alphanumeric).unwrap_or(it.rest.len())];
            format!("{}{}{slug}", it.with(number), if joint.is_empty() || joint == "." { "-" } else { joint })
        }
        None => format!("{slug}-{number}"),
    };
    (if has_own_id { id.with(number) } else { new_stem.clone() }, Some(number), new_stem)
}

fn random(digits: &[u8], length: usize) -> String {
    (0..length).filter_map(|_| fastrand::choice(digits)).map(|digit| char::from(*digit)).collect()
}

/// The first `length` characters of a ULID, whose first ten are the time.
fn ulid(now: Time, length: usize) -> String {
    let time = (0..10).rev().map(|at| char::from(ULID_DIGITS[(now.timestamp_millis() >> (5 * at) & 31) as usize]));
    time.chain(random(ULID_DIGITS, length).chars()).take(length).collect()
}
