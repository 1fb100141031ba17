//! What the board commands write alike on the formats of other tools.

use super::Acting;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, count, list};
use crate::document::edit::{Editor, escape};
use crate::model::action::{Proof, Ticks};
use crate::model::planning::NewItem;

pub const CRITERIA: &str = "Acceptance Criteria";
/// File systems allow 255 bytes, and a letter may take four.
const SLUG_LENGTH: usize = 50;

/// Refuses the options of `new` that the board has no place for. `taken` are those that it has.
pub fn require_only(new: &NewItem, taken: &[&str]) -> Result<()> {
    let given = [
        ("--type", new.kind.is_some()),
        ("--status", new.status.is_some()),
        ("--points", new.points.is_some()),
        ("--priority", new.priority.is_some()),
        ("--owner", new.owner.is_some()),
        ("--epic", new.epic.is_some()),
        ("--sprint", new.sprint.is_some()),
        ("--acceptance-owner", new.acceptance_owner.is_some()),
        ("--depends-on", !new.depends_on.is_empty()),
    ];
    let stray: Vec<String> = given
        .iter()
        .filter(|(name, is_given)| *is_given && !taken.contains(name))
        .map(|(name, _)| format!("`{name}`"))
        .collect();
    match stray.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::usage(format!("this board has no place for {}", list(stray, "or"))).hint("leave that out."))
        }
    }
}

pub fn title(new: &NewItem) -> Result<String> {
    Some(escape::one_line(&new.title))
        .filter(|title| !title.is_empty())
        .ok_or_else(|| Error::usage("the title is empty"))
}

/// The words of a title, joined by hyphens, for a file's name.
pub fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-").replace('\'', "");
    let slug: String = joined.chars().take(SLUG_LENGTH).collect();
    Some(slug.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("untitled").to_owned()
}

/// The blocks of a new item's body that follow its title: its text, and its criteria as a checklist.
pub fn body_blocks(new: &NewItem) -> Vec<String> {
    let criteria: Vec<String> = new.criteria.iter().map(|text| format!("- [ ] {}", escape::line(text))).collect();
    let criteria = (!criteria.is_empty()).then(|| format!("## {CRITERIA}\n\n{}", criteria.join("\n")));
    new.story.as_deref().map(escape::paragraphs).into_iter().chain(criteria).collect()
}

/// Ticks the criteria that `proof` names.
pub fn tick(editor: &mut Editor<'_>, id: &str, proof: &Proof) -> Result<()> {
    let Some(ticks) = &proof.ticks else { return Ok(()) };
    let total = editor.checklist(CRITERIA).len();
    let numbers = match ticks {
        Ticks::All => &(1..=total).collect(),
        Ticks::Numbered(numbers) => numbers,
    };
    if numbers.iter().any(|number| *number > total) {
        return Err(Error::usage(format!("{id} has only {} under {CRITERIA}", count(total, "checklist item"))));
    }
    editor.tick(CRITERIA, |number| numbers.contains(&number));
    Ok(())
}

pub fn untick_if_sent_back(editor: &mut Editor<'_>, acting: &Acting<'_>) {
    if acting.sends_back() {
        editor.clear_ticks(CRITERIA);
    }
}

/// The remark and the evidence as one text, as they were typed.
pub fn note_text(acting: &Acting<'_>, proof: &Proof) -> Option<String> {
    let evidence = proof.evidence.as_deref().into_iter().chain(acting.verified).map(|text| format!("Evidence: {text}"));
    let parts: Vec<String> = acting.remark.map(str::to_owned).into_iter().chain(evidence).collect();
    Some(parts.join("\n\n")).filter(|text| !text.trim().is_empty())
}

/// `text` for the value of a `key=value` pair, which ends at a space and must not end what it stands in.
pub fn one_word(text: &str) -> String {
    let parts = text.split(|c: char| c.is_whitespace() || escape::is_hazard(c) || "|<>".contains(c));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}

/// The acting handle, for a format that writes it as one word.
pub fn one_word_handle<'a>(acting: &Acting<'a>) -> Result<&'a str> {
    Some(acting.handle).filter(|handle| !handle.is_empty() && one_word(handle) == *handle).ok_or_else(|| {
        Error::usage(format!("a handle on this board is one word, and `{}` is not", clip(acting.handle)))
            .hint("name another with `--as`.")
    })
}

/// The error for `accept` on a board where no status is known to mean done.
pub fn no_finished_status() -> Error {
    Error::usage("the board has no status for finished work").hint("name one with `kanban-guard move ID --to STATUS`.")
}

/// The error for `--superseded-by` on a board that does not record it.
pub fn no_successors() -> Error {
    Error::usage("this board has no place for `--superseded-by`").hint("name the successor with `-m`.")
}
