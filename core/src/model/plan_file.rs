//! The file of `new --from`: a list of items, which may name each other by a key.

use std::collections::HashMap;

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::words::{clip, list};
use crate::document::{Map, Node, Unreadable, Value, expect, typed, yaml};
use crate::model::planning::NewItem;

const MOST_ENTRIES: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlanFile {
    /// What messages call the file.
    pub name: String,
    pub items: Vec<NewItem>,
    /// For each item, the line of each of its keys.
    lines: Vec<Vec<(String, u32)>>,
}

/// Each field is a key of an entry.
#[derive(Deserialize)]
struct PlanEntry {
    title: String,
    key: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    status: Option<String>,
    points: Option<u32>,
    priority: Option<String>,
    owner: Option<String>,
    acceptance_owner: Option<String>,
    epic: Option<String>,
    sprint: Option<String>,
    story: Option<String>,
    #[serde(default)]
    criteria: Vec<String>,
    #[serde(default)]
    depends_on: Vec<String>,
}

impl PlanFile {
    pub fn read(name: &str, text: &str) -> Result<Self> {
        let mut plan = Self { name: name.to_owned(), items: Vec::new(), lines: Vec::new() };
        plan.fill(text).map_err(|why| plan.error(why))?;
        Ok(plan)
    }

    /// The line of the key `field` of the entry at `place`, or else of that entry.
    pub fn line(&self, place: usize, field: &str) -> u32 {
        let lines = self.lines.get(place).map_or(&[][..], Vec::as_slice);
        lines.iter().find(|(key, _)| key == field).or(lines.first()).map_or(1, |(_, line)| *line)
    }

    pub fn located(&self, line: u32, cause: &str) -> String {
        format!("{}:{line}: {cause}", self.name)
    }

    pub fn error(&self, why: Unreadable) -> Error {
        Error::usage(self.located(why.line, &why.cause)).hint(why.help)
    }

    pub fn places_by_key(&self) -> HashMap<&String, usize> {
        self.items.iter().zip(0..).filter_map(|(item, place)| Some((item.key.as_ref()?, place))).collect()
    }

    fn fill(&mut self, text: &str) -> Result<(), Unreadable> {
        let root = yaml::parse(text, 1)?;
        let Value::List(entries) = root.value else {
            return Err(Unreadable::new(root.line, "the plan is no list", "start each item with `- title: TEXT`."));
        };
        if let Some(beyond) = entries.get(MOST_ENTRIES) {
            return Err(Unreadable::limit(beyond.line, format!("the plan has over {MOST_ENTRIES} items"), "split it."));
        }
        if entries.is_empty() {
            return Err(Unreadable::new(root.line, "the plan has no items", "start each item with `- title: TEXT`."));
        }
        self.items = entries.iter().map(item).collect::<Result<_, _>>()?;
        let lines = |fields: &Map| fields.iter().map(|(key, node)| (key.to_owned(), node.line)).collect();
        self.lines = entries.iter().filter_map(Node::map).map(lines).collect();
        let mut keys = HashMap::new();
        for (place, item) in self.items.iter().enumerate() {
            if let Some(key) = &item.key
                && let Some(first) = keys.insert(key, place)
            {
                let cause = format!("the key `{}` is taken by line {}", clip(key), self.line(first, "key"));
                return Err(Unreadable::new(self.line(place, "key"), cause, "give each item a key of its own."));
            }
        }
        Ok(())
    }

    /// The places of the items, each after those that it names.
    pub fn named_first(&self) -> Result<Vec<usize>> {
        let places = self.places_by_key();
        let mut is_placed = vec![false; self.items.len()];
        let mut order = Vec::new();
        while order.len() < self.items.len() {
            let placed = order.len();
            for (place, item) in self.items.iter().enumerate() {
                let mut named = item.references().filter_map(|(_, name)| places.get(name));
                if !is_placed[place] && named.all(|other| is_placed[*other]) {
                    is_placed[place] = true;
                    order.push(place);
                }
            }
            if order.len() == placed {
                return Err(self.circle(&places, &is_placed));
            }
        }
        Ok(order)
    }

    /// Each item that is not placed names another such item, so following those names leads into a circle.
    fn circle(&self, places: &HashMap<&String, usize>, is_placed: &[bool]) -> Error {
        let next = |place: &usize| {
            self.items[*place].references().filter_map(|(_, name)| places.get(name).copied()).find(|it| !is_placed[*it])
        };
        let start = is_placed.iter().position(|is| !is);
        let inside = std::iter::successors(start, next).nth(self.items.len()).unwrap_or_default();
        let others = std::iter::successors(next(&inside), next).take_while(|place| *place != inside);
        let mut circle: Vec<usize> = others.chain([inside]).collect();
        circle.sort_unstable();
        let keys =
            circle.iter().filter_map(|place| self.items[*place].key.as_ref()).map(|key| format!("`{}`", clip(key)));
        let cause = format!("`depends_on` and `epic` form a cycle through {}", list(keys, "and"));
        self.error(Unreadable::new(self.line(circle[0], "key"), cause, "remove one of these references."))
    }
}

fn item(node: &Node) -> Result<NewItem, Unreadable> {
    let Some(fields) = node.map() else {
        return Err(Unreadable::new(node.line, format!("this item is {}", node.describe()), "write `- title: TEXT`."));
    };
    reject_split_text(fields)?;
    let entry: PlanEntry = typed::from_map(fields, &[])?;
    let trimmed = |text: String| text.trim().to_owned();
    if entry.title.trim().is_empty() {
        return Err(Unreadable::new(node.line, "`title` is blank", "say in a few words what the outcome is."));
    }
    Ok(NewItem {
        title: trimmed(entry.title),
        key: entry.key,
        kind: entry.kind,
        status: entry.status,
        points: entry.points.map(i64::from),
        priority: entry.priority,
        owner: entry.owner,
        epic: entry.epic,
        sprint: entry.sprint,
        story: entry.story.map(trimmed),
        acceptance_owner: entry.acceptance_owner,
        criteria: entry.criteria.into_iter().map(trimmed).collect(),
        depends_on: entry.depends_on,
        is_ungated: false,
    })
}

/// To YAML, `- Totals: per day` is a map and no text.
fn reject_split_text(fields: &Map) -> Result<(), Unreadable> {
    let criteria = fields.get("criteria").map(Node::entries).unwrap_or_default();
    match criteria.iter().find(|criterion| criterion.map().is_some()) {
        Some(criterion) => Err(expect::mistyped("criteria", criterion, "text, in quotes if it has a colon")),
        None => Ok(()),
    }
}
