//! `init --from`: the settings that describe a folder's files as they are, and the moves that they have made.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::survey::{self, STATUS_FIELDS, SurveyedFile};
use super::{Listing, flow_list, scalar};
use crate::base::error::{Error, ErrorKind, Result};
use crate::boards::{GENERIC, Version, file_stem};
use crate::git::{Ancestor, Ancestors, Oid};
use crate::judge::{Guard, Range, check_range};
use crate::model::rules::Level;
use crate::settings::Settings;
use crate::snapshot::Reader;

const DEPENDENCY_FIELDS: [&str; 5] = ["depends_on", "depends-on", "dependencies", "deps", "blocked_by"];
const REFERENCE_FIELDS: [&str; 10] = [
    "requires",
    "needs",
    "parent",
    "epic",
    "blocks",
    "blocking",
    "related",
    "supersedes",
    "superseded_by",
    "superseded-by",
];
/// With more files than this that have no frontmatter, they are items that need none.
const MOST_EXCLUDED: usize = 12;

pub fn propose(guard: &Guard<'_>, root: String) -> Result<Listing> {
    let pages = survey::pages(guard.repo, &root)?;
    let having = |key: &str| pages.iter().filter(|page| page.text(key).is_some()).count();
    let status_field = STATUS_FIELDS.into_iter().find(|key| having(key) > 0).ok_or_else(|| {
        Error::usage(format!("no Markdown file in {root}/ has a `status` in its frontmatter"))
            .hint("name the folder that holds the items. Files that git ignores do not count.")
    })?;
    let (items, others): (Vec<&SurveyedFile>, Vec<&SurveyedFile>) =
        pages.iter().partition(|page| page.text(status_field).is_some());
    let mut board = Listing::new(GENERIC, root, Vec::new());
    board.keys.extend((status_field != STATUS_FIELDS[0]).then(|| format!("status_field: {status_field}")));
    let ids = describe_ids(&items, &mut board.keys);
    let default_status = describe_others(&items, &others, &mut board.keys);

    let past = ObservedMoves::of(guard, &board, status_field)?;
    let mut statuses = Statuses::default();
    past.moves.iter().flat_map(|(from, to)| [from, to]).for_each(|status| statuses.note_past(status));
    items.iter().filter_map(|page| page.text(status_field)).chain(default_status).for_each(|it| statuses.note_now(it));
    board.keys.push("# The statuses seen so far. Add the others, or remove this key to allow any.".into());
    board.keys.push(format!("statuses: {}", flow_list(statuses.kept())));
    board.keys.extend(transitions(&past, &statuses));
    let has_titles = default_status.is_none() && items.iter().all(|page| page.text("title").is_some());
    board.keys.extend(has_titles.then(|| "required: [title]".to_owned()));
    board.keys.extend(references(&items, &ids));
    board.keys.extend(past.has_deletions.then(|| "allow_delete: true".to_owned()));
    board.has_clean_history = past.is_whole && is_history_clean(guard, &board)?;
    Ok(board)
}

/// Adds the key that says where an item's id is, and gives the ids.
fn describe_ids(items: &[&SurveyedFile], keys: &mut Vec<String>) -> HashSet<String> {
    let is_common =
        |fits: &dyn Fn(&SurveyedFile) -> bool| items.iter().filter(|page| fits(page)).count() * 10 >= items.len() * 9;
    let digits = |page: &SurveyedFile| {
        file_stem(&page.path).split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default().to_owned()
    };
    // As `eip: 20` does in `eip-20.md`.
    let repeats_name = |key: &&str| {
        let is_in_name = |page: &SurveyedFile, value: &str| {
            file_stem(&page.path).split(['-', '_']).any(|part| plain(part) == plain(value))
        };
        is_common(&|page| page.text(key).is_some_and(|value| value.parse::<u64>().is_ok() && is_in_name(page, value)))
    };
    let first_keys =
        items.iter().take(1).flat_map(|page| &page.fields).flat_map(|fields| fields.iter().map(|(key, _)| key));
    let field = Some("id")
        .filter(|key| is_common(&|page| page.text(key).is_some()))
        .or_else(|| first_keys.into_iter().find(repeats_name));
    // A date such as `2026-06-01-launch.md` is no id.
    let is_numbered = |page: &SurveyedFile| {
        let (stem, digits) = (file_stem(&page.path), digits(page));
        !digits.is_empty()
            && stem[digits.len()..].starts_with('-')
            && crate::document::time::leading_date(stem).is_none()
    };
    let id = |page: &&SurveyedFile| match field {
        Some(key) => page.text(key).map(plain),
        None if is_numbered(page) => Some(plain(&digits(page))),
        None => Some(plain(file_stem(&page.path))),
    };
    match field {
        Some("id") => {}
        Some(key) => keys.push(format!("id_field: {}", scalar(key))),
        None => keys.extend(is_common(&is_numbered).then(|| r"id_in_name: '^(\d+)-'".to_owned())),
    }
    items.iter().filter_map(id).collect()
}

fn plain(id: &str) -> String {
    id.trim().trim_start_matches('0').to_lowercase()
}

/// Says what the files without a status are. Gives the `default_status`, if it takes them for items.
fn describe_others(items: &[&SurveyedFile], others: &[&SurveyedFile], keys: &mut Vec<String>) -> Option<&'static str> {
    const UNSET: &str = "unset";
    // Frontmatter that is broken is a fault to report, not a file to leave out.
    let others: Vec<&&SurveyedFile> =
        others.iter().filter(|page| page.fields.as_ref().is_none_or(|it| !it.0.is_empty())).collect();
    if others.len() > MOST_EXCLUDED.min(items.len().max(2)) {
        keys.extend([
            "# Many files have no status. Name the one that they should count as.".into(),
            format!("default_status: {UNSET}"),
        ]);
        return Some(UNSET);
    }
    let literal = |page: &&&SurveyedFile| page.path.replace(['*', '?', '[', '{', '!'], "?");
    keys.extend((!others.is_empty()).then(|| format!("exclude: {}", flow_list(others.iter().map(literal)))));
    None
}

/// Statuses in the order in which they were first seen, each with how sure it is that the board has it.
#[derive(Default)]
struct Statuses(Vec<(String, usize)>);

impl Statuses {
    /// A status that only history has may have been a typing error, which is one move in and one out.
    const SURE: usize = 2;

    fn note_past(&mut self, status: &str) {
        self.note(status, 1);
    }

    fn note_now(&mut self, status: &str) {
        self.note(status, Self::SURE);
    }

    fn note(&mut self, status: &str, weight: usize) {
        let status = generalised(status);
        match self.0.iter_mut().find(|(known, _)| known.to_lowercase() == status.to_lowercase()) {
            Some((_, seen)) => *seen += weight,
            None => self.0.push((status, weight)),
        }
    }

    fn kept(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, seen)| *seen >= Self::SURE).map(|(status, _)| status.as_str())
    }

    fn place(&self, status: &str) -> Option<usize> {
        self.kept().position(|known| known.to_lowercase() == generalised(status).to_lowercase())
    }
}

/// `superseded by 7` is one status, whatever the number.
fn generalised(status: &str) -> String {
    status.split_once(" by ").map_or_else(|| status.to_owned(), |(verb, _)| format!("{verb} by *"))
}

fn transitions(past: &ObservedMoves, statuses: &Statuses) -> Vec<String> {
    let (names, mut rows): (Vec<&str>, BTreeMap<usize, BTreeSet<usize>>) = (statuses.kept().collect(), BTreeMap::new());
    let moves = past.moves.iter().filter_map(|(from, to)| statuses.place(from).zip(statuses.place(to)));
    moves.filter(|(from, to)| from != to).for_each(|(from, to)| _ = rows.entry(from).or_default().insert(to));
    let row = |(from, exits): (&usize, &BTreeSet<usize>)| {
        format!("  {}: {}", scalar(names[*from]), flow_list(exits.iter().map(|to| names[*to])))
    };
    let head = [
        "# The moves seen so far. A status without a row is final. Remove this key to allow any move.",
        "transitions:",
    ];
    head.into_iter().filter(|_| !rows.is_empty()).map(str::to_owned).chain(rows.iter().map(row)).collect()
}

/// The usual fields for references, where nearly all of their values are among `ids`.
fn references(items: &[&SurveyedFile], ids: &HashSet<String>) -> Vec<String> {
    let names_items = |key: &&str| {
        let values = items.iter().flat_map(|page| &page.fields).flat_map(|fields| fields.texts(key));
        let named: Vec<bool> = values.flat_map(|value| value.split(',')).map(|id| ids.contains(&plain(id))).collect();
        !named.is_empty() && named.iter().filter(|is_known| **is_known).count() * 10 >= named.len() * 8
    };
    let fields: Vec<&str> = REFERENCE_FIELDS.into_iter().filter(names_items).collect();
    let depends_on = DEPENDENCY_FIELDS.into_iter().find(names_items).map(|key| format!("depends_on: {key}"));
    (!fields.is_empty()).then(|| format!("references: {}", flow_list(fields))).into_iter().chain(depends_on).collect()
}

/// What the items' history shows.
#[derive(Default)]
struct ObservedMoves {
    /// Oldest first.
    moves: Vec<(String, String)>,
    has_deletions: bool,
    /// False in a shallow clone, or where objects are missing.
    is_whole: bool,
}

impl ObservedMoves {
    fn of(guard: &Guard<'_>, board: &Listing, status_field: &str) -> Result<Self> {
        let (mut past, settings) = (Self::default(), settings_with(board)?);
        let reader = guard.reader(&settings.boards);
        let read = guard.repo.find_ref("HEAD")?.map(|head| past.read(&reader, head, status_field));
        past.is_whole = match read.transpose() {
            Err(error) if matches!(error.kind, ErrorKind::Shallow | ErrorKind::Object | ErrorKind::Limit) => false,
            other => other?.is_none() || past.is_whole,
        };
        past.moves.reverse();
        Ok(past)
    }

    /// Newest first, so that a history that is cut short still gives its latest moves.
    fn read(&mut self, reader: &Reader<'_>, head: Oid, status_field: &str) -> Result<()> {
        let status = |version: Option<Version>| Some(version?.readable()?.fields.text(status_field)?.trim().to_owned());
        let mut walk = Ancestors::of(reader.objects, head)?;
        self.is_whole = true;
        while let Some(Ancestor { commit, parents }) = walk.advance()? {
            self.is_whole &= parents.len() == commit.parents.len();
            let parent_tree = parents.first().map(|parent| parent.tree);
            walk.follow(parents);
            // A merge's moves were made in the commits that it brings.
            let Some(parent_tree) = parent_tree.filter(|_| commit.parents.len() == 1) else { continue };
            for (before, after) in reader.boards(parent_tree).zip(reader.boards(commit.tree)) {
                let (before, after) = (before?, after?);
                for pair in after.pair(before.changes_to(&after)?.items)? {
                    self.has_deletions |= pair.new.is_none();
                    let moved =
                        status(before.read_some(pair.old.as_ref())?).zip(status(after.read_some(pair.new.as_ref())?));
                    self.moves.extend(moved.filter(|(from, to)| from != to));
                }
            }
        }
        Ok(())
    }
}

fn settings_with(board: &Listing) -> Result<Settings> {
    Settings::parse(&format!("boards:{}", board.entry())).map_err(|why| {
        Error::usage(format!("cannot describe {} as a board: {}", board.label(), why.cause))
            .hint("write its entry under `boards` by hand.")
    })
}

fn is_history_clean(guard: &Guard<'_>, board: &Listing) -> Result<bool> {
    let Some(head) = guard.repo.find_ref("HEAD")? else { return Ok(true) };
    let guard = Guard { overlay: Some(settings_with(board)?), remembered: None, ..guard.clone() };
    let verdict = check_range(&guard, Range { base: None, head, is_update: false })?;
    Ok(verdict.findings.iter().all(|finding| finding.level != Level::Error))
}
