//! `.kanban-guard.yaml`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::actors::Member;
use crate::boards::{self, Facts, Format};
use crate::document::{Map, Node, Unreadable, yaml};
use crate::rules::{Level, Rule};
use crate::words::{choose, clip};

pub const SETTINGS_FILE: &str = ".kanban-guard.yaml";

pub const KEYS: [&str; 10] =
    ["boards", "rules", "mode", "since", "maintainers", "actors", "unguarded", "stamp", "squash", "strict_pusher"];

#[derive(Clone)]
pub struct Settings {
    /// Where to look for boards.
    pub boards: Vec<Arc<dyn Format>>,
    pub rules: BTreeMap<Rule, Level>,
    pub warn_only: bool,
    /// A commit id, perhaps abbreviated.
    pub since: Option<String>,
    pub maintainers: Vec<String>,
    pub actors: Vec<Member>,
    pub unguarded: Vec<String>,
    pub stamp: bool,
    pub squash: bool,
    pub strict_pusher: bool,
    /// The keys as they were written.
    pub written: Map,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            boards: boards::at_usual_paths(),
            rules: BTreeMap::new(),
            warn_only: false,
            since: None,
            maintainers: Vec::new(),
            actors: Vec::new(),
            unguarded: vec!["salvage/*".into(), "release/*".into()],
            stamp: true,
            squash: false,
            strict_pusher: false,
            written: Map::default(),
        }
    }
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        Self::from_keys(yaml::parse_map(text, 1)?)
    }

    /// The settings as read, or the defaults if they are broken, with each key that `overlay` sets replaced whole.
    pub fn in_force<'a>(read: &'a Result<Self, Unreadable>, overlay: Option<&Self>) -> Cow<'a, Self> {
        let own = read.as_ref().map_or_else(|_| Cow::Owned(Self::default()), Cow::Borrowed);
        let Some(overlay) = overlay else { return own };
        let mut written = own.written.clone();
        overlay.written.iter().for_each(|(key, _)| written.copy_from(&overlay.written, key));
        // Keys are valid one by one, so any mixture of valid settings is valid.
        Self::from_keys(written).map_or(own, Cow::Owned)
    }

    pub fn level(&self, rule: Rule) -> Level {
        self.rules.get(&rule).copied().unwrap_or(rule.about().level)
    }

    pub fn is_unguarded(&self, branch: &str) -> bool {
        self.unguarded.iter().any(|pattern| crate::git::name_matches(pattern, branch))
    }

    /// The listed boards that are not `found`, by format and root. The usual paths are only places to look.
    pub fn missing_boards(&self, found: &[(&str, &str)]) -> Vec<&dyn Format> {
        let listed = self.boards.iter().filter(|_| self.written.get("boards").is_some());
        listed.map(Arc::as_ref).filter(|board| !found.contains(&(board.name(), board.root()))).collect()
    }

    /// What the settings say, however they are spelt.
    pub fn facts(&self) -> Facts {
        let mut facts = Facts::new();
        for (key, node) in self.written.iter() {
            match (key, node.map()) {
                // `off` is a level here, not a spelling of `false`.
                ("rules", _) => facts.extend(
                    self.rules.iter().map(|(rule, level)| (format!("{key}.{}", rule.name()), level.name().into())),
                ),
                (_, Some(map)) => {
                    facts.extend(map.iter().map(|(name, node)| (format!("{key}.{name}"), node.canonical())))
                }
                // An empty list is not the default: `boards: []` switches the guard off.
                _ if node.list().is_some_and(<[Node]>::is_empty) => facts.extend([(key.to_owned(), "[]".into())]),
                ("maintainers" | "unguarded", _) => {
                    facts.extend(self.written.texts(key).map(|entry| (format!("{key}.{entry}"), "listed".into())));
                }
                _ => facts.extend((!node.is_null()).then(|| (key.to_owned(), node.canonical()))),
            }
        }
        facts
    }

    fn from_keys(written: Map) -> Result<Self, Unreadable> {
        let mut settings = Self::default();
        reject_unknown_keys(&written, &KEYS)?;
        for (key, node) in KEYS.into_iter().filter_map(|key| Some((key, written.get(key)?))) {
            match key {
                "boards" => settings.boards = boards::listed(node)?,
                "rules" => settings.rules = map(key, node)?.iter().map(rule_level).collect::<Result<_, _>>()?,
                "mode" => settings.warn_only = one_of(key, node, &["enforce", "warn"])? == "warn",
                "since" => settings.since = Some(commit_id(node)?),
                "maintainers" => settings.maintainers = words(key, node)?,
                "actors" => settings.actors = map(key, node)?.iter().map(member).collect::<Result<_, _>>()?,
                "unguarded" => settings.unguarded = words(key, node)?,
                "stamp" => settings.stamp = flag(key, node)?,
                "squash" => settings.squash = flag(key, node)?,
                _ => settings.strict_pusher = flag(key, node)?,
            }
        }
        Ok(Self { written, ..settings })
    }
}

fn rule_level((name, node): (&str, &Node)) -> Result<(Rule, Level), Unreadable> {
    let unknown =
        || Unreadable::new(node.line, format!("there is no rule `{}`", clip(name)), Rule::advice_for_unknown(name));
    let rule = Rule::named(name).ok_or_else(unknown)?;
    let level = one_of(name, node, &Level::ALL.map(Level::name))?;
    Ok((rule, Level::ALL.into_iter().find(|known| known.name() == level).unwrap_or(Level::Error)))
}

fn member((handle, node): (&str, &Node)) -> Result<Member, Unreadable> {
    Ok(Member { handle: handle.to_owned(), aliases: words(handle, node)? })
}

/// A tag or a branch could be moved by a push, so only an id will do.
fn commit_id(node: &Node) -> Result<String, Unreadable> {
    let id = node.text().filter(|id| (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    id.map(str::to_ascii_lowercase)
        .ok_or_else(|| mistyped("since", node, "a commit id of 7 or more hexadecimal digits"))
}

// Readers for the values of any configuration file.

pub fn reject_unknown_keys(map: &Map, known: &[&str]) -> Result<(), Unreadable> {
    match map.iter().find(|(key, _)| !known.contains(key)) {
        None => Ok(()),
        Some((key, node)) => Err(Unreadable::new(
            node.line,
            format!("there is no key `{}`", clip(key)),
            choose(key, known.iter().copied()),
        )),
    }
}

pub fn mistyped(key: &str, node: &Node, wanted: &str) -> Unreadable {
    Unreadable::new(node.line, format!("`{}` is {}", clip(key), node.describe()), format!("make it {wanted}."))
}

pub fn map<'a>(key: &str, node: &'a Node) -> Result<&'a Map, Unreadable> {
    node.map().ok_or_else(|| mistyped(key, node, "a map of `name: value` pairs"))
}

pub fn word<'a>(key: &str, node: &'a Node) -> Result<&'a str, Unreadable> {
    node.text().ok_or_else(|| mistyped(key, node, "a single value"))
}

/// A list of scalars, or a lone one.
pub fn words(key: &str, node: &Node) -> Result<Vec<String>, Unreadable> {
    let text =
        |entry: &Node| entry.text().map(str::to_owned).ok_or_else(|| mistyped(key, node, "a list of plain values"));
    node.entries().iter().map(text).collect()
}

pub fn flag(key: &str, node: &Node) -> Result<bool, Unreadable> {
    node.flag().ok_or_else(|| mistyped(key, node, "`true` or `false`"))
}

pub fn one_of<'a>(key: &str, node: &'a Node, allowed: &[&str]) -> Result<&'a str, Unreadable> {
    node.text().filter(|text| allowed.contains(text)).ok_or_else(|| Unreadable {
        help: choose(node.text().unwrap_or_default(), allowed.iter().copied()),
        ..mistyped(key, node, "")
    })
}
