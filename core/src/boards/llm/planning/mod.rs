//! The edits that the planning commands make. Nothing here decides what is legal: the judge does.

pub mod backlog;
pub mod changing;
pub mod creating;
mod scope;
pub mod sprint;

use std::collections::HashSet;

use crate::boards::Acting;

/// The one of `names` that `typed` spells in any case, else `typed`, for the judge to report.
fn spelt<'a>(typed: &'a str, names: &'a [String]) -> &'a str {
    names.iter().find(|name| name.eq_ignore_ascii_case(typed)).map_or(typed, String::as_str)
}

/// Each of `typed` as a whole id, and only once.
fn whole_ids<'a>(acting: &Acting<'_>, typed: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let ids = typed.into_iter().map(str::trim).filter(|id| !id.is_empty()).map(acting.whole_id);
    ids.filter(|id| seen.insert(id.clone())).collect()
}
