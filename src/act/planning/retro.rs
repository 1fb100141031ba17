//! Closing a sprint with a retro that is written in an editor.

use super::action::{named, plan};
use super::text_editor::Scratch;
use crate::act::{Landed, Options, Outcome, Request, Session, fetch_board, perform};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::boards::View;
use crate::document;
use crate::document::edit::escape::literal;
use crate::model::action::Action;
use crate::model::planning::SprintChange;
use crate::snapshot::{boards_meant, only_board};

/// Closes the sprint `name` with a retro that the user writes from a draft. `request` makes the request for an action.
pub fn close_sprint(
    session: &Session,
    name: &str,
    request: &dyn Fn(Action) -> Request,
    options: &Options,
) -> Result<Outcome> {
    let close = |retro: String| request(Action::Sprint { name: name.to_owned(), change: SprintChange::Close(retro) });
    fetch_board(session, options.timeout)?;
    let only = close(String::new()).board;
    let draft = session.with_guard(|guard| Landed::with(guard, |landed| draft(landed, only.as_deref(), name)))?;
    let Some(RetroDraft { text, is_filed }) = draft else {
        // There is no such open sprint, and the action says so in its own words.
        return Ok(perform(session, &close(String::new()), &Options { dry_run: true, ..*options }));
    };
    let repo = session.open()?;
    let scratch = Scratch::new(&repo, "retro.md", text.as_bytes())?;
    let written = scratch.edit(&repo, "or write the retro in a file, and give `--retro FILE`.")?;
    let again = format!("kanban-guard sprint close {} --retro {}", shell(name), scratch.shown());
    let outcome = match document::decode(&written) {
        Ok(retro) if retro.trim().is_empty() || retro == text && !is_filed => {
            scratch.discard();
            return Err(Error::usage("the retro was not written, so the sprint stays open")
                .hint("fill in the draft, or give `--retro FILE`."));
        }
        Ok(retro) => plan(session, &close(retro), options),
        Err(why) => Outcome::failed(why.in_file("the retro")),
    };
    Ok(scratch.keep_unless_landed(outcome, &again))
}

struct RetroDraft {
    text: String,
    /// It is a retro that someone has written already.
    is_filed: bool,
}

fn draft(landed: &Landed<'_>, only: Option<&str>, name: &str) -> Result<Option<RetroDraft>> {
    let board = only_board(&boards_meant(landed.reader, landed.tip.tree, only)?)?;
    let cards = landed.open(board)?.cards;
    let Some(sprint) = named(&cards, name).filter(|sprint| sprint.is_open) else { return Ok(None) };
    if let Some(Ok(text)) = board.text(&format!("retros/{}.md", sprint.name))? {
        return Ok(Some(RetroDraft { text, is_filed: true }));
    }
    let stories = cards.iter().map(|story| &*story.summary);
    let shipped = stories.filter(|story| story.is_delivered() && story.card.sprint.as_ref() == Some(&sprint.name));
    let shipped: String =
        shipped.map(|story| format!("- {} {}\n", literal(&story.id), literal(&story.card.title))).collect();
    let text = format!(
        "# Retro of sprint {}\n\n## What shipped\n\n{}\n## What the evidence shows\n\n## What slowed the work\n\n\
         ## Action items\n\n<!-- One bullet for each. Those that name no story are added to the backlog. -->\n",
        literal(&sprint.name),
        if shipped.is_empty() { "Nothing.\n" } else { &shipped }
    );
    Ok(Some(RetroDraft { text, is_filed: false }))
}
