//! Which spellings are one id, and what tells two items apart that were issued one.

use crate::boards::{Ids, Index};
use crate::document::Node;
use crate::model::item::{Fingerprint, Item};

/// `TASK-2` and `task-002` are one id.
pub static NUMBERED_IDS: Ids =
    Ids { key: unpadded, index: Index { name: "id", prefilter: |_, _| true, keys: |item| vec![unpadded(&item.id)] } };

/// File names pad a number so that they sort, and references seldom do. A zero in a random id such as `01a2` counts.
pub static NAMED_IDS: Ids = Ids {
    key: number_or_word,
    index: Index { name: "id", prefilter: |_, _| true, keys: |item| vec![number_or_word(&item.id)] },
};

pub fn is_id(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

/// In lower case, and without the zeros that pad its numbers.
pub fn unpadded(id: &str) -> String {
    let mut key = String::with_capacity(id.len());
    for c in id.to_lowercase().chars() {
        let is_padding = |before: &str| !before.ends_with(|c: char| c.is_ascii_digit());
        if c.is_ascii_digit() && key.strip_suffix('0').is_some_and(is_padding) {
            key.pop();
        }
        key.push(c);
    }
    key
}

fn number_or_word(id: &str) -> String {
    if id.bytes().all(|byte| byte.is_ascii_digit()) { unpadded(id) } else { id.to_lowercase() }
}

/// The `title` field, else the first heading.
pub fn title(item: &Item) -> Option<&str> {
    let heading = || {
        let line = item.all_prose().iter().find(|prose| !prose.title.is_empty())?.line;
        item.text.lines().nth((line as usize).checked_sub(1)?).map(|line| line.trim_matches(['#', ' ']))
    };
    item.fields.text("title").map(str::trim).or_else(heading)
}

/// The title with the time of creation. An item that has no title goes by its text.
pub fn identity(item: &Item) -> Fingerprint {
    titled(item).unwrap_or_else(|| with_creation(item, item.all_prose().first().map(|prose| prose.text.as_str())))
}

pub fn likeness(item: &Item) -> Option<String> {
    let Fingerprint { name, created } = titled(item)?;
    Some(format!("{name:?} {created:?}"))
}

fn titled(item: &Item) -> Option<Fingerprint> {
    let title = title(item)?;
    let title = if item.fields.get("title").is_some() { title.to_owned() } else { title.to_lowercase() };
    Some(with_creation(item, Some(unnumbered(&title, &item.id))))
}

fn with_creation(item: &Item, name: Option<&str>) -> Fingerprint {
    let created = ["created", "created_date", "created_at"].iter().find_map(|key| item.fields.get(key));
    Fingerprint { name: name.map(str::to_owned), created: created.map(Node::canonical) }
}

/// A title less a label such as `2.` or `ADR-2:`, which changes when its item is renumbered.
fn unnumbered<'a>(title: &'a str, id: &str) -> &'a str {
    let split = |text: &'a str| text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
    let is_mark = |c: char| !c.is_alphanumeric();
    let (prefix, numbered) = split(title);
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_label = match prefix.trim_matches(is_mark) {
        "" => rest.trim_start().starts_with(is_mark),
        prefix => id
            .split(|c: char| !c.is_alphabetic())
            .take(1)
            .chain(["adr", "rfc"])
            .any(|own| own.eq_ignore_ascii_case(prefix)),
    };
    Some(rest.trim_start_matches(is_mark)).filter(|rest| is_label && !rest.is_empty()).unwrap_or(title)
}
