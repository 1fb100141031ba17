//! Keeping the open sprints' files in step with the stories that join and leave them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip, shell};
use crate::boards::llm::actions::log_entry;
use crate::boards::llm::card;
use crate::boards::{Acting, Sprint};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml};
use crate::model::action::FileEdit;

pub const SCOPE_CHANGES: &str = "Scope changes";

/// The board's sprints, and the files of those that a command has changed so far.
pub struct Sprints<'a> {
    acting: &'a Acting<'a>,
    all: Vec<Sprint>,
    edited: BTreeMap<String, Editor<'static>>,
}

pub fn path_of(name: &str) -> String {
    format!("sprints/{name}.md")
}

impl<'a> Sprints<'a> {
    pub fn read(acting: &'a Acting<'a>) -> Result<Self> {
        Ok(Self { acting, all: card::sprints(acting.board)?, edited: BTreeMap::new() })
    }

    /// The sprint that `typed` names in any case.
    pub fn find(&self, typed: &str) -> Option<&Sprint> {
        let exact = self.all.iter().find(|sprint| sprint.name == typed);
        exact.or_else(|| self.all.iter().find(|sprint| sprint.name.to_lowercase() == typed.to_lowercase()))
    }

    /// That sprint's name, else `typed`, for the judge to report.
    pub fn spelt(&self, typed: &str) -> String {
        self.find(typed).map_or(typed, |sprint| &sprint.name).to_owned()
    }

    pub fn require(&self, typed: &str) -> Result<Sprint> {
        if let Some(sprint) = self.find(typed) {
            return Ok(sprint.clone());
        }
        let path = path_of(typed);
        if self.acting.board.text(&path)?.is_some() {
            return Err(Error::usage(format!("{} has no frontmatter that can be read", clip(&path)))
                .hint(format!("mend it with `kanban-guard edit {}`.", shell(&path))));
        }
        let open: Vec<&str> = self.all.iter().filter(|sprint| sprint.is_open).map(|sprint| &*sprint.name).collect();
        Err(Error::usage(format!("there is no sprint `{}`", clip(typed))).hint(match open.is_empty() {
            true => "`kanban-guard sprint open NAME` starts one.".into(),
            false => choose(typed, open),
        }))
    }

    /// Records that the story `id`, whose `sprint` was `from`, is now in `to` or in none.
    ///
    /// A sprint stays committed to a story that moves on to another, and counts it as carried when it closes.
    pub fn transfer(&mut self, id: &str, from: Option<&str>, to: Option<&str>) -> Result<()> {
        for sprint in self.all.clone().into_iter().filter(|sprint| sprint.is_open) {
            let is_committed = sprint.committed.iter().any(|own| own == id);
            let was_in = from.map_or(is_committed, |from| from == sprint.name);
            match to {
                Some(to) if to == sprint.name && !(was_in && is_committed) => self.add(&sprint.name, &[id])?,
                Some(to) if to != sprint.name && was_in => self.log(&sprint.name, &format!("moved {id} on to {to}"))?,
                None if was_in || is_committed => self.drop(&sprint.name, id)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, ids: &[&str]) -> Result<()> {
        self.edit(name, |editor| {
            let fields = editor.fields()?;
            let committed = fields.texts("committed");
            let new: Vec<&str> = ids.iter().copied().filter(|id| !committed.clone().any(|own| own == *id)).collect();
            match new[..] {
                [] => Ok(()),
                [id] => editor.push("committed", id),
                _ => editor.set("committed", Yaml::list(committed.chain(new))),
            }
        })?;
        self.log(name, &format!("added {}", ids.join(", ")))
    }

    pub fn drop(&mut self, name: &str, id: &str) -> Result<()> {
        self.edit(name, |editor| {
            let fields = editor.fields()?;
            editor.set("committed", Yaml::list(fields.texts("committed").filter(|own| *own != id)))
        })?;
        self.log(name, &format!("dropped {id}"))
    }

    pub fn log(&mut self, name: &str, deed: &str) -> Result<()> {
        let entry = log_entry(self.acting, deed);
        self.edit(name, |editor| editor.append(SCOPE_CHANGES, &entry))
    }

    /// Changes the file of the sprint `name`, which is made if there is none.
    pub fn edit(&mut self, name: &str, change: impl FnOnce(&mut Editor<'_>) -> Result<(), Unreadable>) -> Result<()> {
        let path = path_of(name);
        let editor = match self.edited.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let bytes = (self.acting.bytes)(&path)?.unwrap_or_default();
                place.insert(Editor::open(&bytes).map_err(|why| why.in_file(&path))?)
            }
        };
        change(editor).map_err(|why| why.in_file(&path))
    }

    pub fn edits(self) -> impl Iterator<Item = FileEdit> {
        self.edited.into_iter().map(|(path, editor)| FileEdit::write(path, editor.bytes()))
    }
}
