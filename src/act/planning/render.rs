//! `render`.

use crate::act::notes::{Note, PlanningNote};
use crate::act::transaction::pages;
use crate::act::{Draft, Options, Outcome, Plan, Session, transact};
use crate::base::error::Error;
use crate::model::action::FileEdit;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::query::pages::Page;
use crate::snapshot::boards_meant;

/// Writes the pages of every board, or of the one in the folder `only`. With `check`, a stale page is a refusal instead.
pub fn render(session: &Session, only: Option<&str>, check: bool, options: &Options) -> Outcome {
    let options =
        Options { keeps_pages_current: false, updates_checkout: options.updates_checkout && !check, ..*options };
    let mut outcome = transact(session, &options, &mut |landed| {
        let mut boards = boards_meant(landed.reader, landed.tip.tree, only)?;
        boards.retain(|board| !Page::all_of(board).is_empty());
        if boards.is_empty() {
            return Err(Error::usage("this board's format has no pages to render")
                .hint("`kanban-guard status` shows any board."));
        }
        let mut edits = Vec::new();
        for board in &boards {
            edits.extend(pages::edits(landed, board, Page::all_of(board))?);
        }
        Ok(match (edits.is_empty(), check) {
            (true, _) => Plan::AlreadySo,
            (false, true) => Plan::Refused(edits.iter().map(stale).collect()),
            (false, false) => Plan::Commits(vec![Draft::new(pages::SUBJECT, edits)]),
        })
    });
    if outcome.is_ok() && outcome.subject.is_none() {
        outcome.notes.push(Note::Planning(PlanningNote::PagesCurrent));
    }
    outcome
}

fn stale(FileEdit { path, .. }: &FileEdit) -> Finding {
    let finding = Finding::new(Rule::RenderStale, format!("{path} is not current"), "run `kanban-guard render`.");
    Finding { level: Level::Error, ..finding.path(path).remedy(Remedy::None) }
}
