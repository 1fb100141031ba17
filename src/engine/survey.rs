//! How a repository is set up, for the commands that change or explain that.

use super::Guard;
use crate::boards::LLM_KANBAN;
use crate::error::Result;
use crate::settings::SETTINGS_FILE;

impl Guard<'_> {
    /// The folders in which the work tree's settings expect an llm-kanban board, whether or not it is there yet.
    pub fn llm_kanban_roots(&self) -> Result<Vec<String>> {
        let settings = self.scope(self.repo.work_tree(&[SETTINGS_FILE])?, &[])?.settings;
        let listed = settings.boards.iter().filter(|format| format.name() == LLM_KANBAN);
        Ok(listed.map(|format| format.root().to_owned()).collect())
    }
}
