//! How one item names another: `7`, `[7, 8]`, `7, 8` or `[[Name]]`.

use std::sync::Arc;

use super::description::{Description, file_stem};
use super::ids::unpadded;
use crate::base::error::Result;
use crate::boards::{Index, View};
use crate::document::{Node, Value};
use crate::model::item::Item;

/// A field's name is repeated for each of its values, so long ones are cut.
const FIELD_NAME_KEPT: usize = 64;
/// The name under which [`BY_VALUE`] files an item's file name.
const FILE: &str = "\n";

/// Items by each field and plain value in their frontmatter: an index cannot know which fields the settings name.
static BY_VALUE: Index = Index {
    name: "value",
    prefilter: |_, _| true,
    keys: |item| {
        let keys_of = |(field, node): (&str, &Node)| -> Vec<String> {
            mentions(node).iter().flat_map(|it| [it.name, it.whole]).map(|name| value_key(field, name)).collect()
        };
        item.fields.iter().flat_map(keys_of).chain([value_key(FILE, file_stem(&item.path))]).collect()
    },
};

/// Every item, shelved ones too, under the empty key.
static ALL: Index = Index { name: "all", prefilter: |_, _| true, keys: |_| vec![String::new()] };

#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// The value that it is a part of. A file's name may have a comma, so this may be the id.
    whole: &'a str,
    /// It stands in double brackets, and so may be a file's name.
    is_link: bool,
}

pub fn mentions_in<'a>(item: &'a Item, field: &str) -> Vec<Mention<'a>> {
    item.fields.get(field).map(mentions).unwrap_or_default()
}

fn mentions(node: &Node) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for entry in node.entries() {
        match &entry.value {
            Value::Text(text) if text.contains("[[") => {
                found.extend(text.split("[[").skip(1).filter_map(|rest| Some(link(rest.split_once("]]")?.0))));
            }
            Value::Text(whole) => {
                let names = whole.split(',').map(str::trim).filter(|name| !name.is_empty());
                found.extend(names.map(|name| Mention { name, whole, is_link: false }));
            }
            _ => found.extend(bare_link(entry).map(link)),
        }
    }
    found
}

/// To YAML, `[[Name]]` without quotes is a list in a list. Its outer list may be the field's own.
fn bare_link(entry: &Node) -> Option<&str> {
    let [inner] = entry.list()? else { return None };
    inner.text().or_else(|| if let [name] = inner.list()? { name.text() } else { None })
}

/// `folder/Name#heading|shown text` is a link to `Name`.
fn link(text: &str) -> Mention<'_> {
    let target = text.split(['|', '#']).next().unwrap_or(text);
    let name = target.rsplit('/').next().unwrap_or(target).trim();
    let name = name.strip_suffix(".md").unwrap_or(name);
    Mention { name, whole: name, is_link: true }
}

pub fn is_well_formed(node: &Node) -> bool {
    node.entries().iter().all(|entry| entry.text().is_some() || entry.is_null() || bare_link(entry).is_some())
}

impl Mention<'_> {
    /// The item that it names. A shelved one counts, but one that is judged comes first.
    pub fn target(self, description: &Description, board: &dyn View) -> Result<Option<Arc<Item>>> {
        let with_id = |id: &str| board.indexed(&description.ids.index, &description.id_key(id));
        let mut found = with_id(self.name)?;
        if found.is_empty() && self.whole != self.name {
            found = with_id(self.whole)?;
        }
        if found.is_empty() && self.is_link {
            found = with_value(board, FILE, self.name)?;
            found.retain(|item| self.names(description, item));
        }
        Ok(found.iter().find(|item| description.is_item(&item.path)).or(found.first()).cloned())
    }

    pub fn exists(self, description: &Description, board: &dyn View) -> Result<bool> {
        let is_an_id = board.has_key(&description.ids.index, &description.id_key(self.name))?;
        Ok(is_an_id || self.target(description, board)?.is_some())
    }

    pub fn names(self, description: &Description, item: &Item) -> bool {
        let is = |own: &str, other: &str| description.id_key(own) == description.id_key(other);
        is(self.name, &item.id) || is(self.whole, &item.id) || self.is_link && is(self.name, file_stem(&item.path))
    }
}

/// The items, shelved ones too, that have `value` in `field`. It is as loose as any board's ids, so compare again.
pub fn with_value(board: &dyn View, field: &str, value: &str) -> Result<Vec<Arc<Item>>> {
    board.indexed(&BY_VALUE, &value_key(field, value))
}

/// False only if no item names `item` in `field`.
pub fn may_be_named(item: &Item, field: &str, board: &dyn View) -> Result<bool> {
    let has = |name: &str| board.has_key(&BY_VALUE, &value_key(field, name));
    Ok(has(&item.id)? || has(file_stem(&item.path))?)
}

pub fn all_items(board: &dyn View) -> Result<Vec<Arc<Item>>> {
    board.indexed(&ALL, "")
}

fn value_key(field: &str, value: &str) -> String {
    format!("{}\n{}", field.chars().take(FIELD_NAME_KEPT).collect::<String>(), unpadded(value.trim()))
}
