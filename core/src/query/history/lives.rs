//! Which changes are to one item. An id alone does not tell: items are renumbered, and two branches may issue one id.

use std::sync::Arc;

use foldhash::HashMap;

use crate::query::cards::Summary;

/// One item from its creation to its removal, whatever its ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Life(usize);

/// The items of one board, as far as its history has been read.
#[derive(Default)]
pub struct Lives {
    all: Vec<KnownItem>,
    /// Those that are on the board. An id has several while a clash is not mended.
    by_id: HashMap<String, Vec<Life>>,
    /// Every item that has shared its id with another.
    twins: Vec<Life>,
}

struct KnownItem {
    /// Its last version, on any branch.
    named: Arc<Summary>,
    /// Its version after its last step. `None` before the first, and once it is removed.
    stepped: Option<Arc<Summary>>,
}

impl Lives {
    pub fn with_id(&self, id: &str) -> &[Life] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// The item that a change is to, which from now on is known by its new id and title.
    pub fn follow(&mut self, before: Option<&Arc<Summary>>, after: Option<&Arc<Summary>>) -> Option<Life> {
        let found = self.find(before.map(Arc::as_ref), after.map(Arc::as_ref));
        let Some(after) = after else {
            self.unlist(found?);
            return found;
        };
        let life = found.unwrap_or_else(|| {
            self.all.push(KnownItem { named: Arc::clone(after), stepped: None });
            Life(self.all.len() - 1)
        });
        if !self.with_id(&after.id).contains(&life) {
            self.unlist(life);
            let sharing = self.by_id.entry(after.id.clone()).or_default();
            sharing.push(life);
            if let [first, .., last] = sharing[..] {
                self.twins.extend([first, last]);
            }
        }
        self.all[life.0].named = Arc::clone(after);
        Some(life)
    }

    pub fn last_step(&mut self, life: Life) -> &mut Option<Arc<Summary>> {
        &mut self.all[life.0].stepped
    }

    fn find(&self, before: Option<&Summary>, after: Option<&Summary>) -> Option<Life> {
        let titled = |among: &[Life], item: &Summary| {
            among.iter().copied().find(|life| self.all[life.0].named.card.title == item.card.title)
        };
        let same = before.into_iter().chain(after).find_map(|item| titled(self.with_id(&item.id), item));
        same.or_else(|| match before {
            Some(before) => self.with_id(&before.id).first().copied(),
            // A merge that mends a clash seems to create the item that it renumbers.
            None => titled(&self.twins, after?).filter(|life| self.is_in_clash(*life)),
        })
    }

    fn is_in_clash(&self, life: Life) -> bool {
        let sharing = self.with_id(&self.all[life.0].named.id);
        sharing.len() > 1 && sharing.contains(&life)
    }

    fn unlist(&mut self, life: Life) {
        if let Some(sharing) = self.by_id.get_mut(&self.all[life.0].named.id) {
            sharing.retain(|other| *other != life);
        }
    }
}
