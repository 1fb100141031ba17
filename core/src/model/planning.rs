//! What the planning commands ask for.

use crate::base::error::Error;
use crate::document::Time;

/// The field that names who alone may accept an item, on a board that has such a gate.
pub const ACCEPTANCE_OWNER: &str = "acceptance_owner";

/// The values that `set` takes for an item's priority and its points.
#[derive(Debug, Clone, Copy)]
pub struct Estimates {
    pub priorities: &'static [&'static str],
    pub points: &'static [i64],
}

/// An item to create. What is left out takes the format's default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewItem {
    pub title: String,
    /// Its type, as in `bug`.
    pub kind: Option<String>,
    pub status: Option<String>,
    pub points: Option<i64>,
    pub priority: Option<String>,
    pub owner: Option<String>,
    pub epic: Option<String>,
    pub sprint: Option<String>,
    /// The text that opens the body.
    pub story: Option<String>,
    /// Naming one also makes the item wait for that person's acceptance.
    pub acceptance_owner: Option<String>,
    pub criteria: Vec<String>,
    pub depends_on: Vec<String>,
    /// It does without the gate that the settings give every new item.
    pub is_ungated: bool,
    /// What the other items of its plan call it. It is not stored.
    pub key: Option<String>,
}

impl NewItem {
    /// The items that it names, each with the field that does.
    pub fn references(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.epic.iter().map(|name| ("epic", name)).chain(self.depends_on.iter().map(|name| ("depends_on", name)))
    }

    pub fn rename_references(&mut self, new_name: impl Fn(&String) -> Option<String>) {
        for name in self.epic.iter_mut().chain(&mut self.depends_on) {
            if let Some(new) = new_name(name) {
                *name = new;
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SprintChange {
    Open(SprintPlan),
    /// The ids of stories to commit to.
    Add(Vec<String>),
    Drop(Vec<String>),
    /// The text of the retro.
    Close(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SprintPlan {
    pub goal: Option<String>,
    /// Today, if it is left out.
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub capacity_points: Option<u32>,
    pub capacity_actions: Option<u32>,
    pub stories: Vec<String>,
}

/// A file as a user was shown it, and as they saved it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision {
    pub base: Vec<u8>,
    pub edited: Vec<u8>,
}

impl Revision {
    /// The error for an edit of `name` that cannot be merged with what has landed.
    pub fn conflict(name: &str) -> Error {
        Error::usage(format!("someone changed the same part of {name} while you edited it"))
    }
}

/// What `set` changes in an item.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FieldEdits {
    pub fields: Vec<Assignment>,
    /// A new text to open the body.
    pub story: Option<String>,
    /// Criteria to add.
    pub criteria: Vec<String>,
}

/// `KEY=VALUE`, as typed. An empty value clears the field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    pub key: String,
    pub value: String,
}

impl std::str::FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(key, _)| !key.trim().is_empty());
        let (key, value) = parts.ok_or("write KEY=VALUE, as in `points=3`, or `KEY=` to clear the field")?;
        Ok(Self { key: key.trim().to_owned(), value: value.trim().to_owned() })
    }
}
