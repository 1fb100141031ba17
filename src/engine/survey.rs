//! How a repository is set up, for the commands that change or explain that.

use super::reader::Reader;
use super::{Guard, Source};
use crate::actors::{Member, Roster};
use crate::boards::LLM_KANBAN;
use crate::document::Unreadable;
use crate::error::Result;
use crate::settings::{SETTINGS_FILE, Settings};

#[derive(Default)]
pub struct Survey {
    /// Those in force, with the administrator's laid over the repository's.
    pub settings: Settings,
    pub has_settings: bool,
    pub broken_settings: Option<Unreadable>,
    pub boards: Vec<SurveyedBoard>,
}

pub struct SurveyedBoard {
    /// As in "llm-kanban at kanban/".
    pub label: String,
    pub format: &'static str,
    pub root: String,
    pub registry: Vec<Member>,
}

impl Guard<'_> {
    pub fn survey(&self, source: Source) -> Result<Survey> {
        let (scope, tree) = self.standing(source)?;
        let reader = Reader::new(&self.repo.objects, &scope.formats, self.threads);
        let mut boards = Vec::new();
        for (board, label) in reader.boards(tree).zip(&scope.labels) {
            let board = board?;
            let registry = board.setup()?.map(|setup| setup.rules.board.registry().to_vec()).unwrap_or_default();
            let (format, root) = (board.format().name(), board.format().root().to_owned());
            boards.push(SurveyedBoard { label: label.clone(), format, root, registry });
        }
        Ok(Survey {
            settings: scope.settings.clone(),
            has_settings: scope.has_settings,
            broken_settings: scope.broken_settings.clone(),
            boards,
        })
    }

    /// The folders in which the work tree's settings expect an llm-kanban board, whether or not it is there yet.
    pub fn llm_kanban_roots(&self) -> Result<Vec<String>> {
        let settings = self.scope(self.repo.work_tree(&[SETTINGS_FILE])?, &[])?.settings;
        let listed = settings.boards.iter().filter(|format| format.name() == LLM_KANBAN);
        Ok(listed.map(|format| format.root().to_owned()).collect())
    }
}

impl Survey {
    pub fn roster(&self) -> Roster<'_> {
        Roster { settings: &self.settings, registry: self.boards.iter().flat_map(|board| &board.registry).collect() }
    }
}
