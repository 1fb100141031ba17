//! Epics: the items that others name as theirs, at any depth.

use super::{Cards, Dependency, Listed};

/// Items may name each other as their epic in a circle.
const DEEPEST: usize = 32;

impl Cards {
    /// The items that name `epic` as theirs.
    pub fn children<'a>(&'a self, epic: &'a Listed) -> impl Iterator<Item = &'a Listed> {
        epic.children.iter().map(|place| &self.items[*place])
    }

    /// The item's epic, then that one's, and so on.
    pub fn epics_of<'a>(&'a self, item: &'a Listed) -> impl Iterator<Item = &'a Listed> {
        let epic_of = |item: &Listed| item.epic.map(|place| &self.items[place]);
        std::iter::successors(epic_of(item), move |epic| epic_of(epic)).take(DEEPEST)
    }

    /// What the item's open epics depend on. An epic often depends on its own children, which then must not wait for it.
    pub fn inherited_dependencies<'a>(&'a self, item: &'a Listed) -> impl Iterator<Item = Dependency<'a>> {
        self.epics_of(item).filter(|epic| epic.summary.card.stage.is_open()).flat_map(move |epic| {
            let is_inside = move |other: &Listed| self.epics_of(other).any(|own| std::ptr::eq(own, epic));
            self.dependencies(epic).filter(move |on| !on.item.is_some_and(is_inside))
        })
    }

    pub(super) fn link_epics(&mut self) {
        for child in 0..self.items.len() {
            let item = &self.items[child];
            let epic = item.summary.card.epic.as_ref().and_then(|id| self.place_of(id));
            if let Some(epic) = epic
                && epic != child
                && !item.is_shelved
            {
                self.items[child].epic = Some(epic);
                self.items[epic].children.push(child);
            }
        }
    }
}
