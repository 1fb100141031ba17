//! `.kanban-guard.yaml`.

mod signers;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::boards;
use crate::boards::{Format, Policy};
use crate::document::typed::{self, Pairs};
use crate::document::{Map, Node, Unreadable, yaml};
use crate::model::identity::{Member, Roster};
use crate::model::rules::{Level, Rule};
use crate::model::signing::Signer;

/// Each field is a key of the file, so a new key is one more field.
#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Where to look for boards. Each format reads its own entry.
    #[serde(skip)]
    pub boards: Vec<Arc<dyn Format>>,
    pub rules: BTreeMap<Rule, Level>,
    pub mode: Mode,
    #[serde(deserialize_with = "commit_id")]
    pub since: Option<String>,
    pub maintainers: Vec<String>,
    #[serde(deserialize_with = "members")]
    pub actors: Vec<Member>,
    /// Whose acceptance every new item waits for.
    pub acceptance_owner: Option<String>,
    pub unguarded: Vec<String>,
    pub stamp: bool,
    pub squash: bool,
    pub strict_pusher: bool,
    #[serde(deserialize_with = "signers::read")]
    pub signers: Vec<Signer>,
    /// Where the board is, if this file is only a pointer.
    #[serde(deserialize_with = "branch_name")]
    pub branch: Option<String>,
    pub audit: bool,
    /// The keys as they were written.
    #[serde(skip)]
    pub written: Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Enforce,
    /// Report everything, and refuse nothing.
    Warn,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            boards: boards::at_usual_paths(),
            rules: BTreeMap::new(),
            mode: Mode::Enforce,
            since: None,
            maintainers: Vec::new(),
            actors: Vec::new(),
            acceptance_owner: None,
            unguarded: vec!["salvage/*".into()],
            stamp: true,
            squash: false,
            strict_pusher: false,
            signers: Vec::new(),
            branch: None,
            audit: false,
            written: Map::default(),
        }
    }
}

impl Settings {
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        let settings = Self::from_keys(yaml::parse_map(text, 1)?)?;
        if settings.audit && settings.maintainers.is_empty() && settings.branch.is_none() {
            let (line, help) = (settings.written.line("audit").unwrap_or(1), "add `maintainers: [HANDLE]`.");
            return Err(Unreadable::new(line, "`audit` is on, but there are no maintainers to settle a fault", help));
        }
        Ok(settings)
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

    fn from_keys(written: Map) -> Result<Self, Unreadable> {
        let settings: Self = typed::from_map(&written, &["boards"])?;
        let boards = written.get("boards").map(boards::listed).transpose()?.unwrap_or(settings.boards);
        Ok(Self { boards, written, ..settings })
    }

    /// Everyone that these settings and the boards' `registry` name.
    pub fn roster<'a>(&'a self, registry: Vec<&'a Member>) -> Roster<'a> {
        Roster { actors: &self.actors, maintainers: &self.maintainers, registry }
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
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::new();
        for (key, node) in self.written.iter() {
            match (key, node.map()) {
                // `off` is a level here, not a spelling of `false`.
                ("rules", _) => policy.extend(
                    self.rules.iter().map(|(rule, level)| (format!("{key}.{}", rule.name()), level.name().into())),
                ),
                (_, Some(map)) => {
                    policy.extend(map.iter().map(|(name, node)| (format!("{key}.{name}"), node.canonical())))
                }
                // An empty list is not the default: `boards: []` switches the guard off.
                _ if node.list().is_some_and(<[Node]>::is_empty) => policy.extend([(key.to_owned(), "[]".into())]),
                ("maintainers" | "unguarded", _) => {
                    policy.extend(self.written.texts(key).map(|entry| (format!("{key}.{entry}"), "listed".into())));
                }
                _ => policy.extend((!node.is_null()).then(|| (key.to_owned(), node.canonical()))),
            }
        }
        policy
    }
}

fn members<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Member>, D::Error> {
    Ok(Pairs::deserialize(source)?.0.into_iter().map(|(handle, aliases)| Member { handle, aliases }).collect())
}

fn branch_name<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    let written = String::deserialize(source)?;
    let name =
        Some(written.strip_prefix("refs/heads/").unwrap_or(&written)).filter(|name| crate::git::is_branch_name(name));
    name.map(|name| Some(name.to_owned())).ok_or_else(|| D::Error::custom("the name of a branch"))
}

/// A commit id, perhaps abbreviated. A tag or a branch will not do, because a push could move it.
fn commit_id<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    let is_id = |id: &String| (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    match String::deserialize(source).ok().filter(is_id) {
        Some(id) => Ok(Some(id.to_ascii_lowercase())),
        None => Err(D::Error::custom("a commit id of 7 or more hexadecimal digits")),
    }
}
