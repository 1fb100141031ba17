//! A board as its entry under `boards` describes it.

use std::collections::HashMap;

use crate::base::limits::STATUSES;
use crate::base::words::{choose, clip};
use crate::boards::{CASELESS_IDS, Ids};
use crate::document::expect::{flag, map, mistyped, reject_unknown_keys, word, words};
use crate::document::{Map, Node, Unreadable, markdown};
use crate::git::path_matches;
use crate::model::item::Item;

pub const KEYS: [&str; 12] = [
    "files",
    "id_field",
    "status_field",
    "statuses",
    "initial",
    "transitions",
    "required",
    "immutable",
    "references",
    "append_only",
    "allow_delete",
    "schema_version",
];

/// Statuses in their order and spelling. They compare without regard to case.
#[derive(Clone, Default)]
pub struct Names {
    spelt: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    pub fn read(key: &str, node: &Node) -> Result<Self, Unreadable> {
        let mut names = Self::default();
        for name in few_words(key, node)? {
            if !names.add(&name) {
                let cause = format!("`{}` lists `{}` twice", clip(key), clip(&name));
                return Err(Unreadable::new(node.line, cause, "keep one; case does not tell statuses apart."));
            }
        }
        Ok(names)
    }

    /// Like [`Names::read`], where an empty list would leave no item valid.
    pub fn read_some(key: &str, node: &Node) -> Result<Self, Unreadable> {
        let names = Some(Self::read(key, node)?).filter(|names| !names.is_empty());
        names
            .ok_or_else(|| Unreadable::new(node.line, format!("`{key}` is an empty list"), "name at least one status."))
    }

    /// Tells whether the name is new.
    pub fn add(&mut self, name: &str) -> bool {
        let is_new = self.find(name).is_none();
        if is_new {
            self.places.insert(name.trim().to_lowercase(), self.spelt.len());
            self.spelt.push(name.trim().to_owned());
        }
        is_new
    }

    pub fn find(&self, name: &str) -> Option<&str> {
        self.spelt.get(*self.places.get(&name.trim().to_lowercase())?).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.spelt.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.spelt.is_empty()
    }
}

/// A field that names other items.
pub struct Reference {
    pub field: String,
    /// Naming no item is only a warning.
    pub is_lenient: bool,
}

pub struct Versions {
    pub field: String,
    pub known: Vec<Node>,
}

impl Versions {
    pub fn knows(&self, version: &Node) -> bool {
        self.known.iter().any(|known| Node::same(Some(known), Some(version)))
    }

    /// Whether its version is a number above every known one.
    pub fn is_from_future(&self, item: &Item) -> bool {
        let number = |node: &Node| node.text()?.trim().parse::<f64>().ok();
        let own = item.fields.get(&self.field).and_then(number);
        own.is_some_and(|own| self.known.iter().all(|known| number(known).is_some_and(|known| known < own)))
    }
}

pub struct Description {
    pub files: Vec<String>,
    pub ids: &'static Ids,
    pub id_field: String,
    pub status_field: String,
    pub statuses: Option<Names>,
    pub initial: Option<Names>,
    /// By status in lower case. `None` allows any move.
    pub transitions: Option<HashMap<String, Names>>,
    pub required: Vec<String>,
    pub immutable: Vec<String>,
    pub references: Vec<Reference>,
    pub append_only: Vec<String>,
    /// `append_only`, as headings are matched.
    pub log_titles: Vec<String>,
    pub allow_delete: bool,
    pub versions: Option<Versions>,
}

impl Default for Description {
    fn default() -> Self {
        Self {
            files: vec!["**/*.md".into()],
            ids: &CASELESS_IDS,
            id_field: "id".into(),
            status_field: "status".into(),
            statuses: None,
            initial: None,
            transitions: None,
            required: Vec::new(),
            immutable: Vec::new(),
            references: Vec::new(),
            append_only: Vec::new(),
            log_titles: Vec::new(),
            allow_delete: false,
            versions: None,
        }
    }
}

impl Description {
    /// Applies an entry under `boards`. Its `required` and `references` add to a preset's.
    pub fn with(mut self, listed: Option<&Map>) -> Result<Self, Unreadable> {
        // In the order of `KEYS`, so that `statuses` is known to the keys that name statuses.
        for (key, node) in KEYS.into_iter().filter_map(|key| Some((key, listed?.get(key)?))) {
            match key {
                "files" => self.files = read_patterns(node)?,
                "id_field" => self.id_field = word(key, node)?.to_owned(),
                "status_field" => self.status_field = word(key, node)?.to_owned(),
                "statuses" => self.statuses = Some(Names::read_some(key, node)?),
                "initial" => self.initial = Some(self.declared(key, Names::read_some(key, node)?, node.line)?),
                "transitions" => self.transitions = Some(self.read_transitions(node)?),
                "required" => self.required.extend(few_words(key, node)?),
                "immutable" => self.immutable = few_words(key, node)?,
                "references" => {
                    for field in few_words(key, node)? {
                        self.references.retain(|known| known.field != field);
                        self.references.push(Reference { field, is_lenient: false });
                    }
                }
                "append_only" => self.append_only = few_words(key, node)?,
                "allow_delete" => self.allow_delete = flag(key, node)?,
                _ => self.versions = Some(read_versions(node)?),
            }
        }
        self.log_titles = self.append_only.iter().map(|name| markdown::title(name)).collect();
        Ok(self)
    }

    pub fn id_key(&self, id: &str) -> String {
        (self.ids.key)(id.trim())
    }

    pub fn is_item(&self, path: &str) -> bool {
        !is_readme(path) && self.files.iter().any(|pattern| path_matches(pattern, path))
    }

    /// Where the id is optional, the file's name is a proper one. Else dropping an id would be a way to change it.
    pub fn lacks_id(&self, item: &Item) -> bool {
        match item.fields.get(&self.id_field) {
            Some(id) => id.text().map(str::trim) != Some(&item.id),
            None => self.required.contains(&self.id_field),
        }
    }

    pub fn is_given_id(&self, old: &Item, new: &Item) -> bool {
        self.lacks_id(old) && !self.lacks_id(new)
    }

    /// The row of `status` in `transitions`, unless it is final or any move is allowed.
    pub fn exits(&self, status: &str) -> Option<&Names> {
        self.transitions.as_ref()?.get(&status.to_lowercase()).filter(|exits| !exits.is_empty())
    }

    /// The first status in `initial` or `transitions`, in lower case, that is not among `statuses`.
    pub fn stray_status(&self, statuses: &Names) -> Option<String> {
        let rows = self.transitions.iter().flatten();
        let named = rows.flat_map(|(from, exits)| exits.iter().chain([from.as_str()]));
        let named = named.chain(self.initial.iter().flat_map(Names::iter));
        named.filter(|name| statuses.find(name).is_none()).map(str::to_lowercase).min()
    }

    fn read_transitions(&self, node: &Node) -> Result<HashMap<String, Names>, Unreadable> {
        let mut rows = HashMap::new();
        for (from, row) in map("transitions", node)?.iter() {
            self.declares("transitions", from, row.line)?;
            let exits = self.declared("transitions", Names::read(from, row)?, row.line)?;
            if rows.insert(from.trim().to_lowercase(), exits).is_some() {
                return Err(Unreadable::new(row.line, format!("`{}` has two rows", clip(from)), "join them."));
            }
        }
        Ok(rows)
    }

    fn declared(&self, key: &str, names: Names, line: u32) -> Result<Names, Unreadable> {
        names.iter().try_for_each(|name| self.declares(key, name, line))?;
        Ok(names)
    }

    fn declares(&self, key: &str, name: &str, line: u32) -> Result<(), Unreadable> {
        let Some(statuses) = self.statuses.as_ref().filter(|statuses| statuses.find(name).is_none()) else {
            return Ok(());
        };
        let cause = format!("`{key}` names `{}`, which is not in `statuses`", clip(name));
        Err(Unreadable::new(line, cause, choose(name, statuses.iter())))
    }
}

pub fn is_readme(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("README.md"))
}

/// Every item is checked against each of these, so there may not be many.
fn few_words(key: &str, node: &Node) -> Result<Vec<String>, Unreadable> {
    let words = Some(words(key, node)?).filter(|words| words.len() <= STATUSES);
    words.ok_or_else(|| mistyped(key, node, &format!("a list of at most {STATUSES} values")))
}

/// A pattern that can match no file would leave the board unguarded without a word.
fn read_patterns(node: &Node) -> Result<Vec<String>, Unreadable> {
    let refuse = |cause: String, help: &str| Unreadable::new(node.line, cause, help);
    let read = |pattern: &String| {
        let names: Vec<&str> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        let help = match pattern {
            _ if pattern.contains('{') => "braces are not expanded. List the patterns, as in `[\"*.md\", \"*.mdx\"]`.",
            _ if pattern.starts_with('!') => "a pattern cannot exclude. List those that match the items.",
            _ if names.is_empty() || names.contains(&"..") || pattern.ends_with('/') || pattern.contains("\\*") => {
                "name files inside the board's folder, as in `tasks/*.md`."
            }
            _ => return Ok(names.join("/")),
        };
        Err(refuse(format!("`files` has `{}`, which matches no item", clip(pattern)), help))
    };
    match few_words("files", node)?.as_slice() {
        [] => Err(refuse("`files` is an empty list".into(), "give a pattern, or leave the key out.")),
        patterns => patterns.iter().map(read).collect(),
    }
}

fn read_versions(node: &Node) -> Result<Versions, Unreadable> {
    let keys = map("schema_version", node)?;
    reject_unknown_keys(keys, &["field", "known"])?;
    let known = keys.get("known").filter(|known| !known.entries().is_empty()).ok_or_else(|| {
        Unreadable::new(node.line, "`schema_version` knows no version", "list them, as in `known: [1]`.")
    })?;
    few_words("known", known)?;
    let field = keys.get("field").map_or(Ok("schema_version"), |field| word("field", field))?;
    Ok(Versions { field: field.to_owned(), known: known.entries().to_vec() })
}
