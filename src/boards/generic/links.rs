//! Rules that span items: one file an id, and references.

use std::collections::HashSet;

use super::description::{Description, Reference};
use super::unpadded;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Index, Links, View, duplicates};
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const ONE_FILE: &str = "the file that landed first keeps the id. Give the newcomer the next free one, in its \
                        frontmatter and its name.\nIf both are the same item, remove one.";

/// A field's name is repeated for each of its values, so long ones are cut.
const FIELD_NAME_KEPT: usize = 64;

/// Items by each field and plain value in their frontmatter: an index cannot know which fields are references.
/// It is built only when an id leaves the board.
static BY_VALUE: Index = Index {
    name: "value",
    prefilter: |_, _| true,
    keys: |item| {
        let values =
            item.fields.iter().flat_map(|(field, node)| node.entries().iter().map(move |entry| (field, entry)));
        values.filter_map(|(field, entry)| Some(value_key(field, entry.text()?))).collect()
    },
};

/// It is as loose as any board's ids, so what it finds is compared again.
fn value_key(field: &str, value: &str) -> String {
    format!("{}\n{}", field.chars().take(FIELD_NAME_KEPT).collect::<String>(), unpadded(value.trim()))
}

/// Shelved items count: they can be referred to.
fn exists(description: &Description, id: &str, board: &dyn View) -> Result<bool> {
    board.has_key(&description.ids.index, &description.id_key(id))
}

pub fn check(description: &Description, change: &Links<'_>, out: &mut Vec<Finding>) -> Result<()> {
    out.extend(duplicates::second_file(change, ONE_FILE)?);
    let fold = |id: &str| description.id_key(id);
    if let Some(new) = change.new {
        for reference in &description.references {
            let field = &reference.field;
            let mut seen: HashSet<String> =
                change.old.iter().flat_map(|old| old.fields.texts(field)).map(fold).collect();
            for id in new.fields.texts(field).filter(|id| seen.insert(fold(id))) {
                if !exists(description, id, change.board)? {
                    let message = format!("`{field}` of {} names {}, which does not exist", clip(&new.id), clip(id));
                    let help = "correct the id, or add that item in the same commit.";
                    out.push(new.at(field, Rule::DanglingReference, message, help).weight(weight(reference)));
                }
            }
        }
    }
    // Otherwise `item-deleted` names the cause.
    let may_go =
        |old: &Item| description.allow_delete || change.new.is_some_and(|new| description.is_given_id(old, new));
    match change.old.filter(|old| change.new.is_none_or(|new| new.id != old.id)) {
        Some(old) if may_go(old) => orphans(description, old, change.board, out),
        _ => Ok(()),
    }
}

/// The references that lose their target when `gone` leaves the board.
fn orphans(description: &Description, gone: &Item, board: &dyn View, out: &mut Vec<Finding>) -> Result<()> {
    if description.references.is_empty() || exists(description, &gone.id, board)? {
        return Ok(());
    }
    for reference in &description.references {
        let referring = board.indexed(&BY_VALUE, &value_key(&reference.field, &gone.id))?;
        let is_gone = |id: &str| description.id_key(id) == description.id_key(&gone.id);
        let judged = referring
            .iter()
            .filter(|item| description.is_item(&item.path) && item.fields.texts(&reference.field).any(is_gone));
        let names: Vec<String> = judged.map(|item| clip(&item.id)).collect();
        if !names.is_empty() {
            let (field, names) = (&reference.field, list(names, "and"));
            let message = format!("{} is gone, but is named in `{field}` of {names}", clip(&gone.id));
            let finding = gone.finding(Rule::DanglingReference, message, "change those references in the same commit.");
            out.push(finding.weight(weight(reference)).remedy(Remedy::Rearrange));
        }
    }
    Ok(())
}

fn weight(reference: &Reference) -> Weight {
    if reference.is_lenient { Weight::Light } else { Weight::Full }
}
