//! One value of a configuration file, as the type that it should have, or an error with its line.

use super::{Map, Node, Unreadable};
use crate::base::words::{choose, clip};

pub fn reject_unknown_keys(map: &Map, known: &[&str]) -> Result<(), Unreadable> {
    match map.iter().find(|(key, _)| !known.contains(key)) {
        None => Ok(()),
        Some((key, node)) => Err(Unreadable::new(
            node.line,
            format!("there is no key `{}`", clip(key)),
            choose(key, known.iter().copied()),
        )),
    }
}

pub fn mistyped(key: &str, node: &Node, wanted: &str) -> Unreadable {
    Unreadable::new(node.line, format!("`{}` is {}", clip(key), node.describe()), format!("make it {wanted}."))
}

pub fn map<'a>(key: &str, node: &'a Node) -> Result<&'a Map, Unreadable> {
    node.map().ok_or_else(|| mistyped(key, node, "a map of `name: value` pairs"))
}

pub fn word<'a>(key: &str, node: &'a Node) -> Result<&'a str, Unreadable> {
    node.text().ok_or_else(|| mistyped(key, node, "a single value"))
}

/// A list of scalars, or a lone one.
pub fn words(key: &str, node: &Node) -> Result<Vec<String>, Unreadable> {
    let text =
        |entry: &Node| entry.text().map(str::to_owned).ok_or_else(|| mistyped(key, node, "a list of plain values"));
    node.entries().iter().map(text).collect()
}

pub fn flag(key: &str, node: &Node) -> Result<bool, Unreadable> {
    node.flag().ok_or_else(|| mistyped(key, node, "`true` or `false`"))
}

pub fn one_of<'a>(key: &str, node: &'a Node, allowed: &[&str]) -> Result<&'a str, Unreadable> {
    node.text().filter(|text| allowed.contains(text)).ok_or_else(|| Unreadable {
        help: choose(node.text().unwrap_or_default(), allowed.iter().copied()),
        ..mistyped(key, node, "")
    })
}
