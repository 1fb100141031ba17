//! Sets of statuses and other values. They compare without regard to case, and `*` in one stands for any text.

use std::collections::HashMap;

use crate::git::name_matches;

/// Names in their order and spelling.
#[derive(Clone, Default)]
pub struct Names {
    spelt: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    /// Tells whether the name is new.
    pub fn add(&mut self, name: &str) -> bool {
        let is_new = !self.places.contains_key(&folded(name));
        if is_new {
            self.places.insert(folded(name), self.spelt.len());
            self.spelt.push(name.trim().to_owned());
        }
        is_new
    }

    /// The entry that `name` is, else the first pattern that it matches.
    pub fn find(&self, name: &str) -> Option<&str> {
        self.spelt.get(self.place(name)?).map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.place(name).is_some()
    }

    /// `name` as this set spells it. One that only matches a pattern, or is not in the set, stays as it is.
    pub fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        self.find(name).filter(|entry| !is_pattern(entry)).unwrap_or(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.spelt.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.spelt.is_empty()
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        let name = folded(name);
        let matches = |entry: &str| is_pattern(entry) && name_matches(&entry.to_lowercase(), &name);
        self.places.get(&name).copied().or_else(|| self.iter().position(matches))
    }
}

impl<T: AsRef<str>> FromIterator<T> for Names {
    fn from_iter<I: IntoIterator<Item = T>>(all: I) -> Self {
        let mut names = Self::default();
        for name in all {
            names.add(name.as_ref());
        }
        names
    }
}

/// A table with a row for some statuses.
pub struct ByStatus<T> {
    statuses: Names,
    rows: Vec<T>,
}

impl<T> Default for ByStatus<T> {
    fn default() -> Self {
        Self { statuses: Names::default(), rows: Vec::new() }
    }
}

impl<T> ByStatus<T> {
    /// Tells whether the status had no row yet.
    pub fn add(&mut self, status: &str, row: T) -> bool {
        let is_new = self.statuses.add(status);
        self.rows.extend(is_new.then_some(row));
        is_new
    }

    /// The row of `status`, with the name or pattern that it stands under.
    pub fn row(&self, status: &str) -> Option<(&str, &T)> {
        let place = if self.rows.is_empty() { None } else { self.statuses.place(status) }?;
        Some((self.statuses.spelt.get(place)?, self.rows.get(place)?))
    }

    pub fn get(&self, status: &str) -> Option<&T> {
        self.row(status).map(|(_, row)| row)
    }
}

pub fn is_pattern(name: &str) -> bool {
    name.contains('*')
}

pub fn same_name(a: &str, b: &str) -> bool {
    a == b || folded(a) == folded(b)
}

fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}
