//! The version of an item that a merge's parents add up to. Where the merge differs from it, its author made an edit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::fork::Fork;
use super::state::Sources;
use super::three_way::Side;
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::{Board, FieldMerge, FieldSource, Group};
use crate::document::{Field, Map, Node};
use crate::judge::commit::item::rewritten_log;
use crate::model::finding::Finding;
use crate::model::item::{Item, Log, LogEntry};

pub struct Expected {
    pub item: Item,
    /// What only a binding side changed and the merge returns to the fork's value.
    pub undone: Vec<String>,
    /// What a side that does not bind changed and the merge leaves out.
    pub dropped: Vec<String>,
    pub lost_entries: Vec<Finding>,
}

impl Expected {
    /// Drops the log entries that `side` lacks.
    pub fn keep_entries_of(&mut self, side: &Item) {
        for log in &mut self.item.logs {
            log.entries = shared(&log.entries, &[side.log(&log.name)]).into_iter().cloned().collect();
        }
    }
}

pub struct PartMerger<'a> {
    pub board: &'a dyn Board,
    pub sides: &'a [Side<Arc<Item>>],
    pub fork: &'a Fork<Option<Arc<Item>>>,
    pub merged: &'a Item,
}

/// How one part of an item is merged.
struct PartMerge {
    /// The side whose value is expected, unless the merge's own will do.
    source: Option<usize>,
    undone: bool,
    dropped: bool,
}

/// The comparable form of each field or section, by name. What is absent is empty.
type Forms = HashMap<String, String>;

impl PartMerger<'_> {
    pub fn expected(&self, sources: Option<Sources>) -> Result<Expected> {
        let mut expected =
            Expected { item: self.merged.clone(), undone: Vec::new(), dropped: Vec::new(), lost_entries: Vec::new() };
        expected.item.path = self.path(sources).to_owned();
        self.fields(sources, &mut expected)?;
        self.prose(&mut expected)?;
        self.merged.logs.iter().for_each(|log| self.check_log(log, &mut expected));
        expected.item.logs = self.merged.logs.iter().map(|log| self.inherited_log(log)).collect();
        Ok(expected)
    }

    /// A folder may be a status, so a path that comes from nowhere is the merge's own edit.
    fn path(&self, sources: Option<Sources>) -> &str {
        let mut known = self.sides.iter().map(|side| &side.value).chain(self.fork.values.iter().flatten());
        let source = match sources {
            Some(sources) => self.sides.get(sources.status),
            None if known.any(|item| item.path == self.merged.path) => None,
            None => {
                let status = self.board.state(self.merged).status;
                self.sides.iter().max_by_key(|side| (self.board.state(&side.value).status == status, side.binding))
            }
        };
        source.map_or(&self.merged.path, |side| &side.value.path)
    }

    fn fields(&self, sources: Option<Sources>, expected: &mut Expected) -> Result<()> {
        let forms = |item: &Item| item.fields.iter().map(|(key, node)| (key.to_owned(), node.canonical())).collect();
        let nodes: Vec<HashMap<&str, &Node>> = self.sides.iter().map(|side| side.value.fields.by_key()).collect();
        let (own, mut fields) = (self.merged.fields.by_key(), Vec::new());
        let grouping =
            FieldMerge { status: sources.map(|it| it.status), claim: sources.map(|it| it.claim), bookkeeping: None };
        for (key, PartMerge { source, undone, dropped }) in self.choose(&forms, Some(grouping))? {
            if undone {
                expected.undone.push(format!("`{}`", clip(&key)));
            }
            if dropped && self.board.group(&key) != Group::Bookkeeping {
                expected.dropped.push(format!("`{}`", clip(&key)));
            }
            let node = source.map_or(&own, |side| &nodes[side]).get(key.as_str());
            fields.extend(node.map(|node| Field { node: (*node).clone(), key: key.into() }));
        }
        expected.item.fields = Map(fields);
        Ok(())
    }

    fn prose(&self, expected: &mut Expected) -> Result<()> {
        let forms =
            |item: &Item| item.all_prose().iter().map(|prose| (prose.title.clone(), prose.text.clone())).collect();
        let mut replaced = HashMap::new();
        for (title, choice) in self.choose(&forms, None)? {
            let name =
                || if title.is_empty() { "the text".to_owned() } else { format!("the section \"{}\"", clip(&title)) };
            if choice.undone {
                expected.undone.push(name());
            }
            if choice.dropped {
                expected.dropped.push(name());
            }
            replaced.extend(choice.source.map(|side| (title, side)));
        }
        expected.item.prose.retain(|prose| !replaced.contains_key(&prose.title));
        for (at, side) in self.sides.iter().enumerate() {
            expected
                .item
                .prose
                .extend(side.value.prose.iter().filter(|prose| replaced.get(&prose.title) == Some(&at)).cloned());
        }
        Ok(())
    }

    /// Merges each named part three ways. Fields have a `grouping`. Sections have none, and one that several sides
    /// changed may mix their lines.
    fn choose(&self, forms: &dyn Fn(&Item) -> Forms, grouping: Option<FieldMerge>) -> Result<Vec<(String, PartMerge)>> {
        fn form<'a>(forms: &'a Forms, name: &str) -> &'a str {
            forms.get(name).map_or("", String::as_str)
        }
        let fork = self.fork.try_map(&|item| Ok(item.as_deref().map(forms)))?;
        let merged = forms(self.merged);
        let sides: Vec<Forms> = self.sides.iter().map(|side| forms(&side.value)).collect();
        let names: BTreeSet<&String> = sides.iter().chain([&merged]).flat_map(Forms::keys).collect();
        let choose = |name: &str| {
            let own = form(&merged, name);
            let forked = fork.aspect(&|forms| forms.as_ref().map(|forms| form(forms, name))).flatten();
            let values: Vec<&str> = sides.iter().map(|side| form(side, name)).collect();
            let value = |side: &usize| values[*side];
            let changers = match grouping.unwrap_or_default().source(self.board.group(name), forked.as_slice(), &values)
            {
                FieldSource::WithGroup(side) => return PartMerge { source: Some(side), undone: false, dropped: false },
                FieldSource::Changed(changers) => changers,
            };
            let (binding, free): (Vec<usize>, Vec<usize>) =
                changers.iter().partition(|side| self.sides[**side].binding);
            let is_mixture = grouping.is_none() && changers.len() > 1 && {
                let lines: HashSet<&str> = changers.iter().flat_map(|side| value(side).lines()).collect();
                own.lines().all(|line| lines.contains(line))
            };
            let is_inherited = if binding.is_empty() {
                Some(own) == forked || free.iter().any(|side| value(side) == own)
            } else {
                binding.iter().any(|side| value(side) == own)
            };
            PartMerge {
                source: (!is_inherited && !is_mixture).then(|| binding.first().or(free.first()).copied().unwrap_or(0)),
                undone: !binding.is_empty() && free.is_empty() && Some(own) == forked,
                dropped: is_inherited && free.iter().any(|side| value(side) != own),
            }
        };
        Ok(names.into_iter().map(|name| (name.clone(), choose(name))).collect())
    }

    /// What a binding side has, or all sides have, must stay.
    fn check_log(&self, merged: &Log, expected: &mut Expected) {
        let is_free = |side: &Side<Arc<Item>>| self.board.state(&side.value).claim.is_none();
        if self.board.capabilities().allows_loss_of(merged) && self.sides.iter().all(is_free) {
            return;
        }
        let logs: Vec<&[LogEntry]> = self.sides.iter().map(|side| side.value.log(&merged.name)).collect();
        let binding = self.sides.iter().zip(&logs).filter(|(side, _)| side.binding);
        let lost = binding
            .filter_map(|(_, entries)| rewritten_log(merged, entries.iter(), self.merged))
            .next()
            .or_else(|| {
                // The sides may disagree on the order of what they share; following one of them will do.
                let faults: Option<Vec<Finding>> =
                    logs.iter().map(|log| rewritten_log(merged, shared(log, &logs).into_iter(), self.merged)).collect();
                faults?.into_iter().next()
            });
        if lost.is_none() && logs.iter().any(|log| !LogEntry::surplus(log, &merged.entries).is_empty()) {
            expected.dropped.push(format!("the {}", merged.name));
        }
        expected.lost_entries.extend(lost);
    }

    /// The merge's log less the entries that came from no parent.
    fn inherited_log(&self, merged: &Log) -> Log {
        let forked = self.fork.values.iter().flatten().next().map(|item| item.log(&merged.name)).unwrap_or_default();
        // An entry that two sides each added may stand twice; one from the fork, only once.
        let added = self.sides.iter().flat_map(|side| LogEntry::surplus(side.value.log(&merged.name), forked));
        let available: Vec<LogEntry> = added.chain(forked).cloned().collect();
        Log {
            name: merged.name.clone(),
            entries: shared(&merged.entries, &[&available]).into_iter().cloned().collect(),
        }
    }
}

/// The entries of `log` that each of `logs` has.
fn shared<'a>(log: &'a [LogEntry], logs: &[&[LogEntry]]) -> Vec<&'a LogEntry> {
    let own: HashSet<*const LogEntry> =
        logs.iter().flat_map(|other| LogEntry::surplus(log, other)).map(std::ptr::from_ref).collect();
    log.iter().filter(|entry| !own.contains(&std::ptr::from_ref(*entry))).collect()
}
