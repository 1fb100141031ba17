//! The boards of other tools, each as the entry under `boards` that describes it.

use super::description::{Claiming, Description};
use super::entry;
use crate::document::{Unreadable, yaml};

/// Whose way of naming and writing files a board has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Unknown,
    BacklogMd,
    KanbanMd,
    Beans,
    Taskmd,
    Ticket,
    Madr,
}

pub struct Preset {
    pub name: &'static str,
    /// Where a listed board is, unless it says otherwise.
    pub path: &'static str,
    tool: Tool,
    keys: &'static str,
}

/// In the board's folder. It holds the statuses and the next id.
pub const KANBAN_MD_CONFIG: &str = "config.yml";

pub const KANBAN_MD: Preset = Preset {
    name: "kanban-md",
    path: "kanban",
    tool: Tool::KanbanMd,
    keys: r"
files: 'tasks/*.md'
id_in_name: '^(\d+)'
statuses: [backlog, todo, in-progress, review, done, archived]
required: [id, title]
references: [parent]
depends_on: depends_on
finished: [done, archived]
claims: {from: [todo], to: in-progress, holder: assignee}
allow_delete: true",
};

/// It has no field for a holder, and drops those that it does not know.
pub const BEANS: Preset = Preset {
    name: "beans",
    path: ".beans",
    tool: Tool::Beans,
    keys: r"
id_in_name: '^(.+?)--|^([^.]+)\.'
statuses: [draft, todo, in-progress, completed, scrapped]
required: [title]
references: [parent, blocking]
depends_on: blocked_by
finished: [completed, scrapped]
claims: {from: [todo], to: in-progress}
allow_delete: true",
};

pub const TASKMD: Preset = Preset {
    name: "taskmd",
    path: "tasks",
    tool: Tool::Taskmd,
    keys: r"
exclude: ['**/AGENTS.md', '**/CLAUDE.md', '**/GEMINI.md', '**/TASKMD_SPEC.md']
id_in_name: '^(\d+)-'
default_status: pending
statuses: [pending, in-progress, in-review, blocked, completed, cancelled]
references: [parent]
depends_on: dependencies
finished: [completed]
claims: {from: [pending], to: in-progress, holder: owner}
allow_delete: true",
};

pub const TICKET: Preset = Preset {
    name: "ticket",
    path: ".tickets",
    tool: Tool::Ticket,
    keys: "
files: '*.md'
statuses: [open, in_progress, closed]
references: [parent, links]
depends_on: deps
finished: [closed]
claims: {from: [open], to: in_progress, holder: assignee}
allow_delete: true",
};

/// Its status is optional and free text.
pub const MADR: Preset = Preset {
    name: "madr",
    path: "docs/decisions",
    tool: Tool::Madr,
    keys: r"
files: '**/[0-9][0-9][0-9][0-9]-*.md'
id_in_name: '^(\d+)-'
default_status: accepted
finished: [accepted]",
};

pub const PRESETS: [Preset; 5] = [KANBAN_MD, BEANS, TASKMD, TICKET, MADR];

impl Preset {
    /// Claims are off until the settings turn them on. These tools delete an item without a look at what names it, so
    /// a reference to nothing is a warning.
    pub(super) fn description(&self) -> Result<Description, Unreadable> {
        let blank = Description { tool: self.tool, ..Description::default() };
        let mut board = entry::apply(blank, &yaml::parse_map(self.keys, 1)?)?;
        board.references.iter_mut().for_each(|reference| reference.is_lenient = true);
        Ok(Description { claims: Claiming { is_on: false, ..board.claims }, named_statuses: Vec::new(), ..board })
    }
}
