//! One id in several files, for formats whose items can move.

use super::Links;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// Objects if the change gives an id a second file. Every file of that id yields the same message, so it is one fault.
pub fn second_file(change: &Links<'_>, help: &str) -> Result<Option<Finding>> {
    let Some(new) = change.new.filter(|new| change.old.is_none_or(|old| old.id != new.id)) else { return Ok(None) };
    let mut files = change.board.find(&new.id)?;
    if files.len() < 2 {
        return Ok(None);
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let id = files.iter().find_map(|file| file.readable()).map_or(&new.id, |first| &first.id);
    let paths = list(files.iter().map(|file| format!("`{}`", clip(&file.path))), "and");
    let message = format!("{} is in more than one file: {paths}", clip(id));
    Ok(Some(new.finding(Rule::DuplicateId, message, help).remedy(Remedy::Rearrange)))
}
