//! What a rule found, before and after levels are applied.

use crate::document::Unreadable;
use crate::git::Oid;
use crate::rules::{Level, Rule};
use crate::words::indented;

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub commit: Option<CommitLabel>,
    /// Formats give it from the board's folder; the engine makes it relative to the repository.
    pub path: Option<String>,
    /// Where the item was, if the commit moves it.
    pub former_path: Option<String>,
    pub line: Option<u32>,
    pub item: Option<String>,
    /// What is wrong. Two findings with one rule and message are the same fault, so it holds no line number.
    pub message: String,
    /// What to do. Lines indented by four spaces are commands, to be run in order.
    pub help: String,
    pub excerpt: Vec<Shown>,
    /// The field whose old and new line make the excerpt.
    pub field: Option<String>,
    pub remedy: Remedy,
    pub weight: Weight,
    /// It blames the pusher, so it holds only if no guarded branch had the commit before.
    pub blames_pusher: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitLabel {
    pub id: Oid,
    pub subject: String,
}

/// A line of the excerpt.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Shown {
    Removed(String),
    Added(String),
    Unchanged(String),
}

/// How the commit is put right. The engine words it as commands, which depend on where the commit stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// The help says it all.
    None,
    /// Change the file as the help says, in the commit that is at fault.
    Edit,
    /// Like `Edit`, but the change renames, removes or touches other files of the board.
    Rearrange,
    /// Take the change to this file back.
    Undo,
    /// Take the file as it is in another commit: a merge's binding parent.
    TakeFrom(Oid),
    /// Make the change to this file a commit of its own.
    Split,
    /// Change the message as the help says.
    Reword,
    /// Add this line to the message.
    AddTrailer(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Weight {
    /// The rule's level.
    Full,
    /// A warning, unless the settings name a level for the rule.
    Light,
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

    /// Adds sentences to the help.
    pub fn advise(mut self, sentences: &str) -> Self {
        self.help.extend(["\n", &prose(sentences)]);
        self
    }

    /// Adds commands to the help. Whatever they quote from the repository must have passed through `words::shell`.
    pub fn run(mut self, commands: &[impl AsRef<str>]) -> Self {
        self.help += &indented(commands);
        self
    }

    pub fn show(mut self, line: Shown) -> Self {
        self.excerpt.push(line);
        self
    }

    pub fn is_same_fault(&self, other: &Self) -> bool {
        self.rule == other.rule && self.message == other.message
    }

    /// Whether it refuses under the default levels.
    pub fn is_grave(&self) -> bool {
        self.level == Level::Error && self.weight == Weight::Full
    }
}

/// Agents run the indented lines of a help, so a line break in a value that it quotes must not start one.
fn prose(text: &str) -> String {
    text.split('\n').map(str::trim_start).collect::<Vec<_>>().join("\n")
}
