//! A commit that has landed though the judge refuses it. It stays a fault until a maintainer settles it.

use serde::{Deserialize, Serialize, Serializer};

use super::finding::{CommitLabel, Finding, Leniency};
use super::remedy::Remedy;
use super::rules::{Level, Rule};
use crate::base::words::{clip, indented};
use crate::git::{Oid, short};

/// `Kanban-Settles: COMMIT`
pub const SETTLES_KEY: &str = "Kanban-Settles";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fault {
    /// For a rewind, the tip that the branch was found at.
    #[serde(with = "hex")]
    pub commit: Oid,
    pub subject: String,
    pub author: String,
    /// The commit that has the last good state. For a rewind, the tip that was lost.
    #[serde(with = "hex")]
    pub good: Oid,
    /// The commit whose versions of the rule files among `paths` count meanwhile.
    #[serde(with = "hex")]
    pub obeyed: Oid,
    pub is_rewind: bool,
    pub breaches: Vec<Breach>,
    /// The files that it broke, from the top of the repository.
    pub paths: Vec<String>,
    /// The ids of the items that it leaves in doubt.
    pub items: Vec<String>,
}

/// What is kept of a finding.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Breach {
    #[serde(serialize_with = "rule_name")]
    pub rule: Rule,
    pub message: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub item: Option<String>,
}

impl From<&Finding> for Breach {
    fn from(finding: &Finding) -> Self {
        let Finding { rule, message, path, line, item, .. } = finding.clone();
        Self { rule, message, path, line, item }
    }
}

/// Whether `text` can name a commit in a line that settles it. A branch or a tag cannot, because it may move.
pub fn is_commit_id(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn names(id: &str, commit: Oid) -> bool {
    commit.to_string().starts_with(&id.to_ascii_lowercase())
}

impl Fault {
    /// The commit that a line must name to settle it.
    pub fn id(&self) -> Oid {
        if self.is_rewind { self.good } else { self.commit }
    }

    /// Its findings, as `audit` lists them.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.breaches.iter().map(|Breach { rule, message, path, line, item }| Finding {
            path: path.clone(),
            line: *line,
            item: item.clone(),
            level: Level::Error,
            ..self.finding(*rule, message.clone(), "this has landed, so nobody should build on it.")
        })
    }

    /// Its findings, where it is only tolerated.
    pub fn warnings(&self) -> impl Iterator<Item = Finding> {
        self.findings().map(|finding| Finding { level: Level::Warning, leniency: Some(Leniency::Landed), ..finding })
    }

    /// The refusal of a command on the item or file `id`. `how` completes "ID …", as in "is in doubt".
    pub fn refusal(&self, id: &str, how: &str) -> Finding {
        let own =
            self.breaches.iter().find(|breach| breach.item.as_ref().is_some_and(|item| self.items.contains(item)));
        let rule = own.or(self.breaches.first()).map_or("a rule", |breach| breach.rule.name());
        let cause = match self.is_rewind {
            true => format!("the branch was rewound from {} to commit", short(self.good)),
            false => "commit".to_owned(),
        };
        let message = format!("{id} {how}: {cause} {} by {} ({rule})", short(self.commit), clip(&self.author));
        self.finding(Rule::UnsettledFault, message, "work on another item meanwhile.")
    }

    fn finding(&self, rule: Rule, message: String, advice: &str) -> Finding {
        let (id, place) = (short(self.commit), if self.is_rewind { ", in a clone that saw the old tip" } else { "" });
        let help = format!(
            "{advice}\nA maintainer settles this{place}. `--keep -m REASON` lets the change stand, and this puts back \
             what it broke:"
        );
        Finding {
            commit: Some(CommitLabel { id: self.commit, subject: self.subject.clone() }),
            help: help + &indented(&[format!("kanban-guard repair {id}")]),
            ..Finding::new(rule, message, "").remedy(Remedy::None)
        }
    }
}

fn rule_name<S: Serializer>(rule: &Rule, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(rule.name())
}

/// An id as text.
pub mod hex {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::git::{Oid, parse_id};

    pub fn serialize<S: Serializer>(id: &Oid, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Oid, D::Error> {
        parse_id(&String::deserialize(source)?).ok_or_else(|| D::Error::custom("an object id"))
    }
}
