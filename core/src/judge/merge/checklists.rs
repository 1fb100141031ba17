//! Where both sides changed a section, a merge may mix their lines. That must be no way to drop a criterion.

use std::collections::HashSet;
use std::sync::Arc;

use super::fork::Fork;
use super::three_way::Side;
use crate::base::error::Result;
use crate::document::markdown::list_item;
use crate::judge::commit::item::ItemJudge;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

/// Judges the loss of checklist items that every side has, or that a binding side added, as the merge's own edit.
pub fn dropped_criterion(
    items: &ItemJudge<'_>,
    sides: &[Side<Arc<Item>>],
    fork: &Fork<Option<Arc<Item>>>,
    merged: &Item,
) -> Result<Option<Finding>> {
    let mut whole: Option<Item> = None;
    for (at, section) in merged.prose.iter().enumerate() {
        let kept = checklist(merged, &section.title);
        let lists: Vec<_> = sides.iter().map(|side| checklist(&side.value, &section.title)).collect();
        let forked: HashSet<&str> =
            fork.values.iter().flatten().flat_map(|item| checklist(item, &section.title)).collect();
        let mut lost: Vec<&str> = Vec::new();
        for (side, list) in sides.iter().zip(&lists) {
            let must_stay =
                |text: &str| side.binding && !forked.contains(text) || lists.iter().all(|list| list.contains(text));
            lost.extend(list.difference(&kept).filter(|text| must_stay(text)));
        }
        lost.sort_unstable();
        for text in lost {
            whole.get_or_insert_with(|| merged.clone()).prose[at].text.extend(["- [ ]", text, "\n"]);
        }
    }
    let Some(whole) = whole else { return Ok(None) };
    let mut found = Vec::new();
    items.format_step(items.board, Some(&whole), Some(merged), None, &mut found)?;
    Ok(found.into_iter().find(|finding| finding.rule == Rule::AcceptanceRequired))
}

/// What follows each box in the section.
fn checklist<'a>(item: &'a Item, title: &str) -> HashSet<&'a str> {
    let lines = item.section(title).into_iter().flat_map(|section| section.text.lines()).filter_map(list_item);
    lines.filter_map(|line| ["[ ]", "[x]", "[X]"].iter().find_map(|mark| line.strip_prefix(mark))).collect()
}
