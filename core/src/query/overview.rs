//! How a repository is set up, for the commands that change or explain that.

use crate::base::error::Result;
use crate::document::Unreadable;
use crate::judge::{CheckSource, Guard, load_source, scope_under};
use crate::model::SETTINGS_FILE;
use crate::model::identity::{Member, Roster};
use crate::settings::Settings;

#[derive(Default)]
pub struct Overview {
    /// Those in force, with the administrator's laid over the repository's.
    pub settings: Settings,
    pub has_settings: bool,
    pub broken_settings: Option<Unreadable>,
    pub boards: Vec<BoardOverview>,
}

pub struct BoardOverview {
    /// As in "llm-kanban at kanban/".
    pub label: String,
    pub format: &'static str,
    pub root: String,
    pub registry: Vec<Member>,
}

pub fn overview(guard: &Guard<'_>, source: CheckSource) -> Result<Overview> {
    let (scope, tree) = load_source(guard, source)?;
    let reader = guard.reader(&scope.formats);
    let mut boards = Vec::new();
    for (board, label) in reader.boards(tree).zip(&scope.labels) {
        let board = board?;
        let registry = board.config()?.map(|board_config| board_config.rules().registry().to_vec()).unwrap_or_default();
        let (format, root) = (board.format().name(), board.format().root().to_owned());
        boards.push(BoardOverview { label: label.clone(), format, root, registry });
    }
    Ok(Overview {
        settings: scope.settings.clone(),
        has_settings: scope.has_settings,
        broken_settings: scope.broken_settings.clone(),
        boards,
    })
}

/// The folders in which the work tree's settings expect a board of the format `name`, whether or not it is there yet.
pub fn expected_roots(guard: &Guard<'_>, name: &str) -> Result<Vec<String>> {
    let settings = scope_under(guard, guard.repo.work_tree(&[SETTINGS_FILE])?, &[])?.settings;
    let listed = settings.boards.iter().filter(|format| format.name() == name);
    Ok(listed.map(|format| format.root().to_owned()).collect())
}

impl Overview {
    pub fn roster(&self) -> Roster<'_> {
        self.settings.roster(self.boards.iter().flat_map(|board| &board.registry).collect())
    }
}
