//! What one version of an item must hold.

use std::collections::BTreeSet;

use super::description::Versions;
use super::{GenericBoard, is_id};
use crate::base::words::{choose, clip, list};
use crate::document::Node;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

pub fn check(board: &GenericBoard, item: &Item, out: &mut Vec<Finding>) {
    let (description, id) = (&board.description, clip(&item.id));
    let status_field = &description.status_field;
    let pick_status = |written: &str| match &board.statuses {
        Some(statuses) => choose(written, statuses.iter()),
        None => "give it a status, as a single value.".to_owned(),
    };
    let version_field = description.versions.iter().map(|versions| &versions.field);
    let required: BTreeSet<&String> = description.required.iter().chain([status_field]).chain(version_field).collect();
    for key in required.into_iter().filter(|key| item.fields.get(key).is_none()) {
        let help = if key == status_field { pick_status("") } else { format!("give it a `{key}` in its frontmatter.") };
        out.push(item.at(key, Rule::InvalidField, format!("{id} has no `{key}`"), help));
    }
    let mut expect = |key: &str, fits: &dyn Fn(&Node) -> bool, help: &dyn Fn(&Node) -> String| {
        if let Some(node) = item.fields.get(key).filter(|node| !fits(node)) {
            out.push(item.at(key, Rule::InvalidField, format!("`{key}` of {id} is {}", node.describe()), help(node)));
        }
    };
    expect(status_field, &|_| board.status(item).is_some(), &|node| pick_status(node.text().unwrap_or_default()));
    expect(&description.id_field, &|node| node.text().map(str::trim).is_some_and(is_id), &|_| {
        "make it a single value on one line.".into()
    });
    for reference in &description.references {
        let is_plain = |entry: &Node| entry.text().is_some() || entry.is_null();
        expect(&reference.field, &|node| node.entries().iter().all(is_plain), &|_| "make it a list of ids.".into());
    }
    if let Some(versions) = &description.versions
        && item.fields.get(&versions.field).is_some_and(|version| !versions.knows(version))
    {
        out.push(unknown_version(versions, item));
    }
}

pub fn unknown_version(versions: &Versions, item: &Item) -> Finding {
    let (field, known) = (&versions.field, list(versions.known.iter().map(Node::describe), "or"));
    let own = item.fields.get(field).map(Node::describe).unwrap_or_default();
    let message = format!("`{field}` of {} is {own}, and the settings know only {known}", clip(&item.id));
    let help = format!("keep to {known}. If the board has moved on, a maintainer describes the new version first.");
    item.at(field, Rule::UnknownSchemaVersion, message, help)
}
