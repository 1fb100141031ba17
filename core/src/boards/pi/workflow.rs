//! The workflow file: statuses and the moves between them.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::limits::STATUSES;
use crate::base::words::{choose, clip, list};
use crate::boards::{ConfigFiles, Policy};
use crate::document::expect::{flag, map, mistyped, word};
use crate::document::{Map, Node, Unreadable, yaml};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub const FILES: [&str; 3] = ["workflow.yaml", "workflow.yml", "workflow.json"];

struct WorkflowStatus {
    id: String,
    line: u32,
    active: bool,
    terminal: bool,
    /// The places of the statuses it may move to.
    exits: BTreeSet<usize>,
}

pub struct Workflow {
    statuses: Vec<WorkflowStatus>,
    pub initial: String,
}

/// The workflow before a commit and, if the commit changes it, after. None if it cannot be read.
pub struct Workflows(Vec<Workflow>);

impl Workflows {
    pub fn read(
        config: &ConfigFiles,
        next: Option<&ConfigFiles>,
    ) -> (Self, BTreeMap<&'static str, Policy>, Vec<Finding>) {
        let parse = |text: &Result<String, Unreadable>| Workflow::parse(text.as_ref().map_err(Clone::clone)?);
        let (mut workflows, mut policy, mut faults) = (Vec::new(), BTreeMap::new(), Vec::from_iter(miscount(config)));
        for (path, text) in config {
            match parse(text) {
                Ok(workflow) => {
                    policy.insert(*path, workflow.policy());
                    workflows.extend((config.len() == 1).then_some(workflow));
                }
                Err(why) => faults.push(Finding::unreadable(Rule::ConfigInvalid, path, &why)),
            }
        }
        let next = next.filter(|next| next.len() == 1).and_then(|next| next.values().next());
        workflows.extend(next.and_then(|text| parse(text).ok()));
        (Self(workflows), policy, faults)
    }

    pub fn all(&self) -> &[Workflow] {
        &self.0
    }

    pub fn newest(&self) -> Option<&Workflow> {
        self.0.last()
    }

    pub fn is_drifted(&self, status: &str) -> bool {
        self.newest().is_some_and(|workflow| !workflow.has(status))
    }

    /// Declared and not terminal.
    pub fn is_open(&self, status: &str) -> bool {
        self.newest().is_some_and(|workflow| workflow.has(status) && !workflow.is_terminal(status))
    }

    pub fn may_be_terminal(&self, status: &str) -> bool {
        self.0.iter().any(|workflow| workflow.is_terminal(status))
    }

    /// Terminal in every version that has it.
    pub fn is_terminal(&self, status: &str) -> bool {
        self.may_be_terminal(status) && self.0.iter().all(|flow| flow.is_terminal(status) || !flow.has(status))
    }
}

fn miscount(config: &ConfigFiles) -> Option<Finding> {
    let (message, help) = match config.len() {
        1 => return None,
        0 => ("the board has no workflow".to_owned(), format!("add one of {}.", list(FILES, "or"))),
        _ => (format!("the board has several workflows: {}", list(config.keys(), "and")), "keep one.".to_owned()),
    };
    let path = config.keys().next().copied().unwrap_or(FILES[0]);
    Some(Finding::new(Rule::ConfigInvalid, message, help).path(path).remedy(Remedy::Rearrange))
}

impl Workflow {
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.statuses.iter().map(|status| status.id.as_str())
    }

    pub fn has(&self, id: &str) -> bool {
        self.status(id).is_some()
    }

    pub fn is_active(&self, id: &str) -> bool {
        self.status(id).is_some_and(|status| status.active)
    }

    /// The statuses in which an assignee is at work: the active ones or, if none is marked so, all but the terminal ones.
    pub fn is_worked_in(&self, id: &str) -> bool {
        self.is_active(id) || !self.is_terminal(id) && !self.statuses.iter().any(|status| status.active)
    }

    pub fn is_terminal(&self, id: &str) -> bool {
        self.status(id).is_some_and(|status| status.terminal)
    }

    /// Whether the status is listed after every one in which an assignee is at work.
    pub fn follows_work(&self, id: &str) -> bool {
        self.has(id) && !self.names().skip_while(|name| *name != id).any(|name| self.is_worked_in(name))
    }

    /// Where a task may move to. One that has drifted may move anywhere.
    pub fn exits(&self, from: &str) -> impl Iterator<Item = &str> {
        let exits = self.status(from).map(|status| &status.exits);
        self.names().enumerate().filter(move |(at, _)| exits.is_none_or(|exits| exits.contains(at))).map(|(_, id)| id)
    }

    fn status(&self, id: &str) -> Option<&WorkflowStatus> {
        self.statuses.iter().find(|status| status.id == id)
    }

    fn parse(text: &str) -> Result<Self, Unreadable> {
        let keys = yaml::parse_map(text, 1)?;
        let statuses = read_statuses(&keys)?;
        let initial = statuses.first().map(|first| first.id.clone()).unwrap_or_default();
        let mut workflow = Self { statuses, initial };
        if let Some(node) = keys.get("initial") {
            workflow.initial = word("initial", node)?.to_owned();
            workflow.place_of("initial", &workflow.initial, node.line)?;
        }
        if workflow.is_terminal(&workflow.initial) {
            let cause = format!("its initial status, `{}`, is terminal", clip(&workflow.initial));
            let line = keys.line("initial").or(keys.line("statuses")).unwrap_or(1);
            return Err(Unreadable::new(line, cause, "set `initial` to a status that is not terminal."));
        }
        match keys.get("transitions") {
            Some(node) => workflow.read_transitions(node)?,
            None => workflow.join_neighbours(),
        }
        Ok(workflow)
    }

    fn place_of(&self, key: &str, id: &str, line: u32) -> Result<usize, Unreadable> {
        self.names().position(|name| name == id).ok_or_else(|| {
            let cause = format!("`{key}` names `{}`, which is not in `statuses`", clip(id));
            Unreadable::new(line, cause, choose(id, self.names()))
        })
    }

    fn join_neighbours(&mut self) {
        let count = self.statuses.len();
        for (at, status) in self.statuses.iter_mut().enumerate() {
            status.exits = at.checked_sub(1).into_iter().chain(Some(at + 1).filter(|next| *next < count)).collect();
        }
    }

    fn read_transitions(&mut self, node: &Node) -> Result<(), Unreadable> {
        let mut rows = BTreeMap::new();
        for (from, row) in map("transitions", node)?.iter() {
            let own = self.place_of("transitions", from, row.line)?;
            let exit = |target: &Node| self.place_of("transitions", word(from, target)?, target.line);
            let exits: BTreeSet<usize> = row.entries().iter().map(exit).collect::<Result<_, _>>()?;
            if exits.contains(&own) {
                let cause = format!("`{}` moves to itself", clip(from));
                return Err(Unreadable::new(row.line, cause, "take it out of its own list."));
            }
            rows.insert(own, exits);
        }
        for (at, status) in self.statuses.iter_mut().enumerate() {
            status.exits = rows.remove(&at).unwrap_or_default();
            if status.exits.is_empty() && !status.terminal {
                let cause = format!("nothing leads out of `{}`, which is not terminal", clip(&status.id));
                return Err(Unreadable::new(node.line, cause, "give it a row in `transitions`."));
            }
        }
        Ok(())
    }

    fn policy(&self) -> Policy {
        let mut policy = Policy::from([("the initial status".to_owned(), self.initial.clone())]);
        for status in &self.statuses {
            let kind = match status {
                WorkflowStatus { active: true, .. } => "active",
                WorkflowStatus { terminal: true, .. } => "terminal",
                _ => "listed",
            };
            policy.insert(format!("status {}", status.id), kind.into());
            // An id is spelt out once, above, or a few long ones would be copied for every pair.
            let from = clip(&status.id);
            policy.extend(
                self.exits(&status.id).map(|to| (format!("transition {from} -> {}", clip(to)), "listed".into())),
            );
        }
        policy
    }
}

fn read_statuses(keys: &Map) -> Result<Vec<WorkflowStatus>, Unreadable> {
    let node = keys.get("statuses").ok_or_else(|| {
        Unreadable::new(1, "it has no `statuses`", "list them, as in `statuses: [todo, doing, done]`.")
    })?;
    let entries = node.list().filter(|entries| (1..=STATUSES).contains(&entries.len()));
    let entries = entries.ok_or_else(|| mistyped("statuses", node, &format!("a list of 1 to {STATUSES} statuses")))?;
    let mut statuses: Vec<WorkflowStatus> = entries.iter().map(read_status).collect::<Result<_, _>>()?;
    let mut seen = BTreeSet::new();
    if let Some(repeat) = statuses.iter().find(|status| !seen.insert(&status.id)) {
        return Err(Unreadable::new(repeat.line, format!("it lists `{}` twice", clip(&repeat.id)), "keep one."));
    }
    if let Some(last) = statuses.last_mut().filter(|_| entries.iter().all(|entry| entry.text().is_some())) {
        last.terminal = true;
    }
    if !statuses.iter().any(|status| status.terminal) {
        return Err(Unreadable::new(node.line, "no status is terminal", "give the last one `terminal: true`."));
    }
    Ok(statuses)
}

fn read_status(entry: &Node) -> Result<WorkflowStatus, Unreadable> {
    let id = entry.text().or_else(|| entry.map()?.text("id"));
    let id = id.ok_or_else(|| Unreadable::new(entry.line, "a status has no `id`", "write it as `- id: its-name`."))?;
    let is = |key: &str| entry.map().and_then(|keys| keys.get(key)).map_or(Ok(false), |node| flag(key, node));
    let (active, terminal) = (is("active")?, is("terminal")?);
    if active && terminal {
        return Err(Unreadable::new(entry.line, format!("`{}` is both active and terminal", clip(id)), "keep one."));
    }
    Ok(WorkflowStatus { id: id.to_owned(), line: entry.line, active, terminal, exits: BTreeSet::new() })
}
