//! What a rule found, before and after levels are applied.

use super::remedy::{Remedy, Rewrite};
use super::rules::{Level, Rule};
use crate::document::Unreadable;
use crate::git::Oid;

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub commit: Option<CommitLabel>,
    /// Formats give it from the board's folder; the judge makes it relative to the repository.
    pub path: Option<String>,
    /// Where the item was, if the commit moves it.
    pub former_path: Option<String>,
    pub line: Option<u32>,
    pub item: Option<String>,
    /// What is wrong. It is a part of the [`FindingKey`], so it holds no line number.
    pub message: String,
    /// What to do, in words. `report::help` adds the commands of the remedy.
    pub help: String,
    pub excerpt: Vec<ExcerptLine>,
    /// The field whose old and new line make the excerpt.
    pub field: Option<String>,
    pub remedy: Remedy,
    /// Set by the judge for each error whose remedy rewrites its commit.
    pub rewrite: Option<Rewrite>,
    /// A value for the `since` setting that would pass over this fault.
    pub since: Option<Oid>,
    /// Why this is a warning, though its rule refuses.
    pub leniency: Option<Leniency>,
    pub weight: Weight,
    /// It blames the pusher, so it holds only if no guarded branch had the commit before.
    pub blames_pusher: bool,
}

/// Equal for two findings of one run that report the same thing, wherever in the file it stands. The message is a part
/// of it because it quotes the faulty value: one bad value in place of another is a new fault. It is never stored, so
/// wording may change from one release to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FindingKey<'a> {
    rule: Rule,
    message: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitLabel {
    pub id: Oid,
    pub subject: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leniency {
    WarnMode,
    Overridden,
    /// It is of [`Weight::OnArrival`], and landed some time ago.
    Landed,
}

/// A line of the excerpt.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ExcerptLine {
    Removed(String),
    Added(String),
    Unchanged(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Weight {
    /// The rule's level.
    Full,
    /// A warning, unless the settings name a level for the rule.
    Light,
    /// The rule's level for a change as it arrives, and a warning in a history that is judged later. Earlier releases
    /// accepted such changes, and their boards must stay usable.
    OnArrival,
    /// Never more than a warning.
    Capped,
}

impl Finding {
    pub fn new(rule: Rule, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            rule,
            level: rule.about().level,
            commit: None,
            path: None,
            former_path: None,
            line: None,
            item: None,
            message: message.into(),
            help: prose(&help.into()),
            excerpt: Vec::new(),
            field: None,
            remedy: Remedy::Edit,
            rewrite: None,
            since: None,
            leniency: None,
            weight: Weight::Full,
            blames_pusher: false,
        }
    }

    /// `rule` is the one to report unless the file is beyond a limit.
    pub fn unreadable(rule: Rule, path: &str, why: &Unreadable) -> Self {
        let rule = if why.over_limit { Rule::LimitExceeded } else { rule };
        let name = path.rsplit('/').next().unwrap_or(path);
        Self::new(rule, format!("{name} cannot be read: {}", why.cause), &why.help).path(path).line(why.line)
    }

    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub fn line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    pub fn item(mut self, id: impl Into<String>) -> Self {
        self.item = Some(id.into());
        self
    }

    pub fn remedy(mut self, remedy: Remedy) -> Self {
        self.remedy = remedy;
        self
    }

    pub fn weight(mut self, weight: Weight) -> Self {
        self.weight = weight;
        self
    }

    pub fn show(mut self, line: ExcerptLine) -> Self {
        self.excerpt.push(line);
        self
    }

    pub fn key(&self) -> FindingKey<'_> {
        FindingKey { rule: self.rule, message: &self.message }
    }

    pub fn is_same_fault(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    /// Whether it refuses under the default levels.
    pub fn refuses(&self) -> bool {
        self.level == Level::Error && matches!(self.weight, Weight::Full | Weight::OnArrival)
    }
}

/// Agents run the indented lines of a help, so a line break in a value that it quotes must not start one.
fn prose(text: &str) -> String {
    text.split('\n').map(str::trim_start).collect::<Vec<_>>().join("\n")
}
