//! A board's entry under `boards`: its keys as typed fields, and what each does to a [`Description`].

use regex_lite::Regex;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::description::{Claiming, Description, Reference, SchemaVersions};
use super::ids::NAMED_IDS;
use super::names::{ByStatus, Names, is_pattern};
use super::tool::Tool;
use crate::base::limits::STATUSES;
use crate::base::words::{choose, clip};
use crate::boards::leases::Terms;
use crate::document::expect::mistyped;
use crate::document::typed::{self, Pairs, objection};
use crate::document::{Map, Node, Unreadable, Value, yaml};

/// Each field is a key. One that is given replaces a preset's value, except that `required` and `references` add to it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    files: Option<Few>,
    exclude: Option<Few>,
    id_field: Option<String>,
    id_in_name: Option<NamePattern>,
    status_field: Option<String>,
    default_status: Option<String>,
    statuses: Option<Names>,
    initial: Option<Names>,
    transitions: Option<Pairs<String, Names>>,
    values: Option<Pairs<String, Names>>,
    required: Few,
    required_in: Option<Pairs<String, Few>>,
    who_may: Option<Pairs<String, Few>>,
    frozen_in: Option<Names>,
    limits: Option<Pairs<String, usize>>,
    immutable: Option<Few>,
    references: Few,
    depends_on: Option<String>,
    finished: Option<Names>,
    dropped: Option<Names>,
    append_only: Option<Few>,
    allow_delete: Option<bool>,
    schema_version: Option<SchemaVersion>,
}

/// `claims`, where it is a map. It may also hold the [`Terms`].
#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimsEntry {
    from: Option<Names>,
    to: Option<String>,
    holder: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SchemaVersion {
    field: Option<String>,
    known: Few,
}

/// Every item is checked against each of these words, so there may not be many.
#[derive(Default)]
struct Few(Vec<String>);

impl<'de> Deserialize<'de> for Few {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let words = Some(Vec::deserialize(source)?).filter(|words| words.len() <= STATUSES);
        words.map(Self).ok_or_else(|| D::Error::custom(format!("a list of at most {STATUSES} values")))
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut names = Self::default();
        match Few::deserialize(source)?.0.iter().find(|name| !names.add(name)) {
            Some(name) => {
                let cause = format!("it lists `{}` twice", clip(name));
                Err(D::Error::custom(objection(cause, "keep one; case does not tell them apart.")))
            }
            None => Ok(names),
        }
    }
}

struct NamePattern(Regex);

impl<'de> Deserialize<'de> for NamePattern {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        const HELP: &str = r"write one with the id in parentheses, as in `'^(\d+)-'`.";
        let text = String::deserialize(source)?;
        let flaw = match Regex::new(&text) {
            Ok(pattern) if pattern.captures_len() > 1 => return Ok(Self(pattern)),
            Ok(_) => "has no group".to_owned(),
            Err(why) => format!("is not a regular expression ({why})"),
        };
        Err(D::Error::custom(objection(format!("`id_in_name` is `{}`, which {flaw}", clip(&text)), HELP)))
    }
}

/// What a tool's table describes. Claims are off until the settings turn them on. Tools delete an item without a look
/// at what names it, so a reference to nothing is a warning.
pub fn preset(tool: &'static Tool) -> Result<Description, Unreadable> {
    let mut board = Description { tool, ..Description::default() };
    replace(&mut board.ids, tool.ids);
    board = apply(board, &yaml::parse_map(tool.keys, 1)?)?;
    for reference in &mut board.references {
        reference.is_lenient = true;
    }
    board.claims.is_on = false;
    board.named_statuses.clear();
    Ok(board)
}

/// `board` with the entry `keys` applied to it.
pub fn apply(mut board: Description, keys: &Map) -> Result<Description, Unreadable> {
    let entry: Keys = typed::from_map(keys, &[&["format", "path", "claims"][..], &Terms::KEYS].concat())?;
    let mut reading = KeyReader { keys, named: Vec::new() };
    // No `..` here, so that a new key cannot be forgotten.
    let Keys {
        files,
        exclude,
        id_field,
        id_in_name,
        status_field,
        default_status,
        statuses,
        initial,
        transitions,
        values,
        required,
        required_in,
        who_may,
        frozen_in,
        limits,
        immutable,
        references,
        depends_on,
        finished,
        dropped,
        append_only,
        allow_delete,
        schema_version,
    } = entry;

    replace(&mut board.files, files.map(|files| reading.item_patterns(&files)).transpose()?);
    replace(&mut board.exclude, exclude.map(|exclude| reading.patterns("exclude", &exclude)).transpose()?);
    replace(&mut board.id_field, id_field);
    if let Some(NamePattern(pattern)) = id_in_name {
        board.id_in_name = Some(pattern);
        board.ids = board.tool.ids.unwrap_or(&NAMED_IDS);
    }

    replace(&mut board.status_field, status_field);
    board.statuses = reading.some("statuses", statuses)?.or(board.statuses);
    reading.note("default_status", default_status.as_deref());
    board.default_status = default_status.or(board.default_status);
    board.initial = reading.statuses("initial", initial)?.or(board.initial);
    board.finished = reading.statuses("finished", finished)?.or(board.finished);
    reading.note("dropped", dropped.iter().flat_map(Names::iter));
    replace(&mut board.dropped, dropped);
    reading.note("frozen_in", frozen_in.iter().flat_map(Names::iter));
    replace(&mut board.frozen_in, frozen_in);
    reading.note("transitions", transitions.iter().flat_map(|rows| &rows.0).flat_map(|(_, exits)| exits.iter()));
    board.transitions = reading.table("transitions", transitions, |exits| exits)?.or(board.transitions);
    replace(&mut board.required_in, reading.table("required_in", required_in, |fields| fields.0)?);
    replace(&mut board.who_may, reading.table("who_may", who_may, |handles| handles.0)?);
    replace(&mut board.limits, reading.table("limits", limits, |most| most)?);

    replace(&mut board.values, values.map(|values| values.0));
    board.required.extend(required.0);
    replace(&mut board.immutable, immutable.map(|fields| fields.0));
    board.references.retain(|known| !references.0.contains(&known.field));
    board.references.extend(references.0.into_iter().map(|field| Reference { field, is_lenient: false }));
    if let Some(field) = depends_on.clone().filter(|field| board.references.iter().all(|known| known.field != *field)) {
        board.references.push(Reference { field, is_lenient: false });
    }
    board.depends_on = depends_on.or(board.depends_on);
    replace(&mut board.append_only, append_only.map(|sections| sections.0));
    replace(&mut board.allow_delete, allow_delete);
    board.versions = schema_version.map(|versions| reading.versions(versions)).transpose()?.or(board.versions);
    board.claims = reading.claims(board.claims, board.tool)?;

    board.named_statuses = reading.named;
    match board.statuses.as_ref().and_then(|statuses| stray_status(&board, statuses, keys)) {
        Some(why) => Err(why),
        None => Ok(board),
    }
}

fn replace<T>(place: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *place = given;
    }
}

fn stray_status(board: &Description, statuses: &Names, keys: &Map) -> Option<Unreadable> {
    let (key, name) = board.stray_status(statuses)?;
    let line = keys.get(key).map_or(1, |node| line_of(name, node).unwrap_or(node.line));
    let cause = format!("`{key}` names `{}`, which is not in `statuses`", clip(name));
    Some(Unreadable::new(line, cause, choose(name, statuses.iter())))
}

/// The line on which `word` stands in `node`, as a key or as a value.
fn line_of(word: &str, node: &Node) -> Option<u32> {
    match &node.value {
        Value::Null => None,
        Value::Text(text) => (text.trim() == word).then_some(node.line),
        Value::List(nodes) => nodes.iter().find_map(|node| line_of(word, node)),
        Value::Map(map) => map.line(word).or_else(|| map.iter().find_map(|(_, node)| line_of(word, node))),
    }
}

/// The checks that need a key's name and line.
struct KeyReader<'a> {
    keys: &'a Map,
    /// The statuses met so far, each after its key.
    named: Vec<(&'static str, String)>,
}

impl KeyReader<'_> {
    fn refuse(&self, key: &str, cause: String, help: &str) -> Unreadable {
        Unreadable::new(self.keys.line(key).unwrap_or(1), cause, help)
    }

    fn note<'s>(&mut self, key: &'static str, statuses: impl IntoIterator<Item = &'s str>) {
        self.named.extend(statuses.into_iter().map(|status| (key, status.trim().to_owned())));
    }

    /// An empty list would leave no item valid.
    fn some(&self, key: &str, names: Option<Names>) -> Result<Option<Names>, Unreadable> {
        if names.as_ref().is_some_and(Names::is_empty) {
            return Err(self.refuse(key, format!("`{key}` is an empty list"), "name at least one status."));
        }
        Ok(names)
    }

    fn statuses(&mut self, key: &'static str, names: Option<Names>) -> Result<Option<Names>, Unreadable> {
        self.note(key, names.iter().flat_map(Names::iter));
        self.some(key, names)
    }

    fn table<T, Row>(
        &mut self,
        key: &'static str,
        rows: Option<Pairs<String, T>>,
        row: impl Fn(T) -> Row,
    ) -> Result<Option<ByStatus<Row>>, Unreadable> {
        let Some(Pairs(rows)) = rows else { return Ok(None) };
        let mut table = ByStatus::default();
        for (status, value) in rows {
            if !table.add(&status, row(value)) {
                return Err(self.refuse(key, format!("`{}` has two rows in `{key}`", clip(&status)), "join them."));
            }
            self.note(key, [status.as_str()]);
        }
        Ok(Some(table))
    }

    /// Patterns that can match no file would leave the board unguarded without a word.
    fn item_patterns(&self, files: &Few) -> Result<Vec<String>, Unreadable> {
        if files.0.is_empty() {
            return Err(self.refuse(
                "files",
                "`files` is an empty list".into(),
                "give a pattern, or leave the key out.",
            ));
        }
        self.patterns("files", files)
    }

    fn patterns(&self, key: &str, patterns: &Few) -> Result<Vec<String>, Unreadable> {
        let read = |pattern: &String| {
            let names: Vec<&str> = pattern.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
            let is_no_file = key == "files" && pattern.ends_with('/');
            let help = match pattern {
                _ if pattern.contains('{') => {
                    "braces are not expanded. List the patterns, as in `[\"*.md\", \"*.mdx\"]`."
                }
                _ if pattern.starts_with('!') => {
                    "`!` has no meaning. `files` names the items, and `exclude` leaves some out."
                }
                _ if names.is_empty() || names.contains(&"..") || is_no_file || pattern.contains("\\*") => {
                    "name files inside the board's folder, as in `tasks/*.md`."
                }
                _ => return Ok(names.join("/")),
            };
            Err(self.refuse(key, format!("`{key}` has `{}`, which matches no item", clip(pattern)), help))
        };
        patterns.0.iter().map(read).collect()
    }

    fn versions(&self, SchemaVersion { field, known }: SchemaVersion) -> Result<SchemaVersions, Unreadable> {
        const KEY: &str = "schema_version";
        if known.0.is_empty() {
            return Err(self.refuse(KEY, format!("`{KEY}` knows no version"), "list them, as in `known: [1]`."));
        }
        let known = known.0.iter().map(|version| Node { line: 1, value: Value::Text(version.into()) }).collect();
        Ok(SchemaVersions { field: field.unwrap_or_else(|| KEY.to_owned()), known })
    }

    /// `claims` is `true`, `false` or a map. Its terms may stand in that map or beside it.
    fn claims(&mut self, usual: Claiming, tool: &Tool) -> Result<Claiming, Unreadable> {
        const KEY: &str = "claims";
        const FORM: &str = "`claims: {from: [todo], to: doing, holder: assignee}`";
        let keys = self.keys;
        let inner = keys.get(KEY).and_then(Node::map);
        let terms = Terms::read(|key| Ok(inner.and_then(|inner| inner.get(key)).or(keys.get(key))))?;
        let (is_on, own) = match (keys.get(KEY), inner) {
            (None, _) => return Ok(usual),
            (_, Some(inner)) => (true, typed::from_map(inner, &Terms::KEYS)?),
            (Some(node), None) => {
                let wanted = || mistyped(KEY, node, &format!("`true`, or a map as in {FORM}"));
                (node.flag().ok_or_else(wanted)?, ClaimsEntry::default())
            }
        };
        let ClaimsEntry { from, to, holder } = own;
        if is_on {
            self.note("claims.from", from.iter().flat_map(Names::iter));
            self.note("claims.to", to.as_deref());
        }
        let from = self.some(KEY, from)?.unwrap_or(usual.from);
        let to = to.or(usual.to);
        if is_on {
            if (from.is_empty() || to.is_none()) && !tool.configures_statuses() {
                let cause = format!("`{KEY}` does not say which statuses a claim leads `from` and `to`");
                return Err(self.refuse(KEY, cause, &format!("name them, as in {FORM}.")));
            }
            if let Some(to) = to.as_deref().filter(|to| from.has(to) || is_pattern(to)) {
                let cause = format!("`{KEY}` leads to `{}`, which is a pattern or is in `from` too", clip(to));
                return Err(self.refuse(KEY, cause, "give claimed items one status of their own."));
            }
        }
        Ok(Claiming { is_on, from, to, holder: holder.or(usual.holder), terms })
    }
}
