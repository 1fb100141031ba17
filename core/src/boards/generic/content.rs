//! What one version of an item must hold.

use std::collections::BTreeSet;

use super::board::GenericBoard;
use super::description::SchemaVersions;
use super::ids::is_id;
use super::references::is_well_formed;
use crate::base::words::{choose, clip, list};
use crate::document::Node;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

pub fn check(board: &GenericBoard, item: &Item, out: &mut Vec<Finding>) {
    if board.description.is_page(item) {
        return;
    }
    let (description, id) = (&board.description, clip(&item.id));
    let status_field = &description.status_field;
    let pick_status = |written: &str| match &board.statuses {
        Some(statuses) => choose(written, statuses.iter()),
        None => "give it a status, as a single value.".to_owned(),
    };
    let version_field = description.versions.iter().map(|versions| &versions.field);
    let needs_status = description.default_status.is_none().then_some(status_field);
    let required: BTreeSet<&String> = description.required.iter().chain(needs_status).chain(version_field).collect();
    for key in required.into_iter().filter(|key| item.fields.get(key).is_none()) {
        let help = if key == status_field { pick_status("") } else { format!("give it a `{key}` in its frontmatter.") };
        out.push(item.at(key, Rule::InvalidField, format!("{id} has no `{key}`"), help));
    }
    if let Some((status, keys)) = board.status(item).and_then(|status| description.required_in.row(status)) {
        for key in keys.iter().filter(|key| item.fields.get(key).is_none_or(|node| node.entries().is_empty())) {
            let message = format!("{id} has no `{key}`, which it needs in {}", clip(status));
            out.push(item.at(key, Rule::InvalidField, message, format!("give it a `{key}` in its frontmatter.")));
        }
    }
    for (key, allowed) in &description.values {
        let entries = item.fields.get(key).map(Node::entries).unwrap_or_default();
        for entry in entries.iter().filter(|entry| !entry.text().is_some_and(|text| allowed.has(text))) {
            let help = choose(entry.text().unwrap_or_default(), allowed.iter());
            out.push(item.at(key, Rule::InvalidField, format!("`{key}` of {id} is {}", entry.describe()), help));
        }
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
        expect(&reference.field, &is_well_formed, &|_| "make it a list of ids.".into());
    }
    if let Some(versions) = &description.versions
        && item.fields.get(&versions.field).is_some_and(|version| !versions.knows(version))
    {
        out.push(unknown_version(versions, item));
    }
}

pub fn unknown_version(versions: &SchemaVersions, item: &Item) -> Finding {
    let (field, known) = (&versions.field, list(versions.known.iter().map(Node::describe), "or"));
    let own = item.fields.get(field).map(Node::describe).unwrap_or_default();
    let message = format!("`{field}` of {} is {own}, and the settings know only {known}", clip(&item.id));
    let help = format!("keep to {known}. If the board has moved on, a maintainer describes the new version first.");
    item.at(field, Rule::UnknownSchemaVersion, message, help)
}
