//! Cycles among dependencies, for any format that has them.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

use super::{Index, View};
use crate::base::error::Result;
use crate::base::words::list;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Rule;

/// Beyond this, a tangle is named by its members rather than searched for its shortest cycle.
const LARGEST_TRACED: usize = 200;
/// After so many items, a search goes on only if something depends on the item that it started from. To learn that
/// takes an index of the whole board, but spares a long chain a walk for each new link.
const SHORT_SEARCH: usize = 16;

/// The ids that an item depends on, as those items spell them.
type DependenciesOf<'a> = &'a dyn Fn(&Item) -> Result<Vec<String>>;

/// The strongly connected components of one board, found as they are asked for, so that checking every item of a board
/// reads each once.
#[derive(Default)]
pub struct Cycles(RefCell<Components>);

#[derive(Default)]
struct Components {
    places: HashMap<String, usize>,
    nodes: Vec<Visited>,
    /// The sorted members of each component of several, by its root.
    members: HashMap<usize, Vec<String>>,
}

struct Visited {
    id: String,
    dependencies: Vec<String>,
    lowest_reached: usize,
    root: Option<usize>,
}

impl Cycles {
    /// A cycle that leaves `item` by one of its `new` dependencies, as a finding at the field `key`. `dependents`
    /// has each item under the ids that it depends on.
    pub fn through(
        &self,
        item: &Item,
        key: &str,
        new: &[&str],
        board: &dyn View,
        dependents: &'static Index,
    ) -> Result<Option<Finding>> {
        let is_awaited = || board.has_key(dependents, &item.id);
        self.through_resolved(item, key, new, board, &|item| Ok((dependents.keys)(item)), &is_awaited)
    }

    /// The same, for a format in which an id has several spellings.
    pub fn through_resolved(
        &self,
        item: &Item,
        key: &str,
        new: &[&str],
        board: &dyn View,
        dependencies_of: DependenciesOf<'_>,
        is_awaited: &dyn Fn() -> Result<bool>,
    ) -> Result<Option<Finding>> {
        if new.is_empty() {
            return Ok(None);
        }
        let mut components = self.0.borrow_mut();
        components.explore(&item.id, board, dependencies_of, is_awaited)?;
        let root = components.root_of(&item.id);
        let first = new.iter().find(|id| **id != item.id && components.root_of(id) == root);
        let Some((first, members)) = first.zip(root.and_then(|root| components.members.get(&root))) else {
            return Ok(None);
        };
        let message = match members.len() {
            ..=LARGEST_TRACED => {
                format!("dependencies form a cycle: {}", components.trace(&item.id, first).join(" -> "))
            }
            _ => format!("dependencies form a cycle among {}", list(members, "and")),
        };
        Ok(Some(item.at(key, Rule::DependencyCycle, message, "remove one of these dependencies.")))
    }
}

impl Components {
    fn node(&self, id: &str) -> Option<&Visited> {
        self.nodes.get(*self.places.get(id)?)
    }

    fn root_of(&self, id: &str) -> Option<usize> {
        self.node(id)?.root
    }

    /// Tarjan's algorithm, with a stack of its own because a pusher chooses the depth.
    fn explore(
        &mut self,
        start: &str,
        board: &dyn View,
        dependencies_of: DependenciesOf<'_>,
        is_awaited: &dyn Fn() -> Result<bool>,
    ) -> Result<()> {
        let last_of_short_search = self.nodes.len() + SHORT_SEARCH;
        let (mut path, mut open) = (Vec::<(usize, usize)>::new(), Vec::<usize>::new());
        let mut next = (!self.places.contains_key(start)).then(|| start.to_owned());
        loop {
            if let Some(id) = next.take() {
                let place = self.nodes.len();
                if place == last_of_short_search && !is_awaited()? {
                    // Their components are unfinished, so a later search must visit them afresh.
                    open.iter().for_each(|unfinished| _ = self.places.remove(&self.nodes[*unfinished].id));
                    return Ok(());
                }
                let dependencies = board.item(&id)?.map(|item| dependencies_of(&item)).transpose()?.unwrap_or_default();
                self.places.insert(id.clone(), place);
                self.nodes.push(Visited { id, dependencies, lowest_reached: place, root: None });
                path.push((place, 0));
                open.push(place);
            }
            let Some((place, followed)) = path.pop() else { return Ok(()) };
            let Some(dependency) = self.nodes[place].dependencies.get(followed) else {
                if self.nodes[place].lowest_reached == place {
                    self.close(open.split_off(open.partition_point(|member| *member < place)), place);
                }
                continue;
            };
            match self.node(dependency) {
                // Come back to this dependency once it has been visited.
                None => next = Some(dependency.clone()),
                Some(Visited { root: None, lowest_reached, .. }) => {
                    self.nodes[place].lowest_reached = self.nodes[place].lowest_reached.min(*lowest_reached);
                }
                Some(_) => {}
            }
            path.push((place, followed + usize::from(next.is_none())));
        }
    }

    fn close(&mut self, members: Vec<usize>, root: usize) {
        members.iter().for_each(|member| self.nodes[*member].root = Some(root));
        if members.len() > 1 {
            let mut ids: Vec<String> = members.into_iter().map(|member| self.nodes[member].id.clone()).collect();
            ids.sort();
            self.members.insert(root, ids);
        }
    }

    /// The shortest cycle from `id` through `first`. It starts at its lowest id, so that every member reports one fault.
    fn trace<'a>(&'a self, id: &'a str, first: &'a str) -> Vec<&'a str> {
        let mut reached_from = HashMap::from([(first, id)]);
        let mut queue = VecDeque::from([first]);
        while let Some(at) = queue.pop_front().filter(|_| !reached_from.contains_key(id)) {
            for next in self.node(at).into_iter().flat_map(|node| &node.dependencies) {
                if self.root_of(next) == self.root_of(id) && !reached_from.contains_key(next.as_str()) {
                    reached_from.insert(next, at);
                    queue.push_back(next);
                }
            }
        }
        let back = std::iter::successors(Some(id), |at| reached_from.get(at).copied().filter(|before| *before != id));
        let mut cycle: Vec<&str> = back.collect();
        cycle.reverse();
        let lowest = (0..cycle.len()).min_by_key(|at| cycle[*at]).unwrap_or_default();
        cycle.rotate_left(lowest);
        cycle.extend(cycle.first().copied());
        cycle
    }
}
