//! `backlog.md`: a line for each idea that is not a story yet.

use crate::base::error::Result;
use crate::boards::Acting;
use crate::document::edit::{Editor, escape};
use crate::document::markdown::{list_item, without_remarks};
use crate::model::action::{FileEdit, Proposal};

const PATH: &str = "backlog.md";

pub fn capture(acting: &Acting<'_>, text: &str) -> Result<Proposal> {
    let idea = [text].into_iter().chain(acting.remark).collect::<Vec<_>>().join(": ");
    let source = format!("{}, {}", acting.handle, acting.now.date_naive());
    Ok(with_ideas(acting, &[idea], &source)?
        .map_or(Proposal::AlreadySo, |edit| Proposal::edits(format!("Capture \"{text}\""), vec![edit])))
}

/// The backlog with those of `ideas` that it lacks, each followed by `source`. `None` if it lacks none.
pub fn with_ideas(acting: &Acting<'_>, ideas: &[String], source: &str) -> Result<Option<FileEdit>> {
    let old = (acting.bytes)(PATH)?.unwrap_or_else(|| b"# Backlog\n".to_vec());
    let mut editor = Editor::open(&old).map_err(|why| why.in_file(PATH))?;
    for idea in ideas {
        let (words, line) = (escape::line(idea), escape::line(&format!("{idea} ({source})")));
        let has_words = |item: &str| item.strip_prefix(&words).is_some_and(|rest| without_remarks(rest).is_empty());
        if !editor.body().lines().filter_map(list_item).map(str::trim).any(has_words) {
            editor.append_to_body(&format!("- {line}"));
        }
    }
    Ok(Some(editor.bytes()).filter(|new| *new != old).map(|new| FileEdit::write(PATH, new)))
}
