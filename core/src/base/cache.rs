//! A cache that holds about `budget` bytes of what was used last.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

/// Two generations: when the young one is full it becomes the old one, and the old one is dropped.
pub struct Cache<K, V> {
    young: HashMap<K, (V, usize)>,
    old: HashMap<K, (V, usize)>,
    young_bytes: usize,
    budget: usize,
    most_entries: usize,
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn new(budget: usize) -> Self {
        Self { young: HashMap::new(), old: HashMap::new(), young_bytes: 0, budget, most_entries: usize::MAX }
    }

    pub fn of_at_most(self, most_entries: usize) -> Self {
        Self { most_entries, ..self }
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        if let Some((value, _)) = self.young.get(key) {
            return Some(value.clone());
        }
        let (key, (value, bytes)) = self.old.remove_entry(key)?;
        self.insert(key, value.clone(), bytes);
        Some(value)
    }

    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        if self.young_bytes > self.budget / 2 || self.young.len() >= self.most_entries / 2 {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += bytes + size_of::<(K, V, usize)>();
        self.young.insert(key, (value, bytes));
    }
}
