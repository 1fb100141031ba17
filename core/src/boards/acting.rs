//! What a format is given to work out the edits for a board command.

use super::View;
use crate::base::error::{Error, Result};
use crate::document::Time;
use crate::model::action::Action;
use crate::model::identity::Identity;
use crate::model::item::Item;
use crate::model::journal::Record;

/// An action on the landed board. Paths are from the board's folder.
#[derive(Clone, Copy)]
pub struct Acting<'a> {
    pub action: &'a Action,
    /// The item that the action is about, unless it is about the board.
    pub item: Option<&'a Item>,
    pub board: &'a dyn View,
    /// A file's bytes as they were committed, line ends and byte order mark included.
    pub bytes: &'a dyn Fn(&str) -> Result<Option<Vec<u8>>>,
    /// The id that a user means by what they typed. What names no item stays as it is, for the judge to report.
    pub whole_id: &'a dyn Fn(&str) -> String,
    /// Every item file that the board has lost. It reads the whole history.
    pub former_paths: &'a dyn Fn() -> Result<Vec<String>>,
    /// Whose name goes into claims and logs: the `--as` handle, else the author's.
    pub handle: &'a str,
    /// The git identity, which alone has authority.
    pub author: Identity<'a>,
    /// The branch that the user works on.
    pub branch: Option<&'a str>,
    /// The text of `-m`, as typed.
    pub remark: Option<&'a str>,
    /// What the item's log must record about its work.
    pub records: &'a [Record],
    /// A sentence for its evidence, about a verify command that passed.
    pub verified: Option<&'a str>,
    /// In whole seconds.
    pub now: Time,
    /// An unused id, for a new claim.
    pub claim_id: &'a str,
}

impl<'a> Acting<'a> {
    /// The item, for an action that needs one.
    pub fn subject(&self) -> Result<&'a Item> {
        self.item.ok_or_else(|| Error::usage(format!("`{}` needs the id of an item", self.action.command())))
    }

    /// The records as a log has them, followed by `markdown`.
    pub fn recorded(&self, markdown: Option<String>) -> Option<String> {
        let parts: Vec<String> = self.records.iter().map(Record::to_string).chain(markdown).collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    /// Work that is sent back has met no criterion.
    pub fn sends_back(&self) -> bool {
        self.records.iter().any(Record::sends_back)
    }

    /// The bytes of a file that must exist.
    pub fn file(&self, path: &str) -> Result<Vec<u8>> {
        (self.bytes)(path)?.ok_or_else(|| Error::usage(format!("the board has no file {path}")))
    }

    /// The error for an action that has no meaning on this kind of board.
    pub fn unsupported(&self) -> Error {
        Error::usage(format!("this board's format has no `{}` command", self.action.command()))
            .hint("use `kanban-guard edit ID`, or the board's own tool.")
    }
}
