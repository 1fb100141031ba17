//! `schema.yaml` and `agents.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use super::LlmBoard;
use super::story::{BACKLOG, DONE, IN_PROGRESS, IN_REVIEW, READY, is_from_future};
use crate::base::words::{choose, clip, duration, list};
use crate::boards::leases::Terms;
use crate::boards::{ConfigFiles, Configured, Policy};
use crate::document::expect::{map, mistyped, word, words};
use crate::document::{Map, Node, Unreadable, Value, yaml};
use crate::model::finding::Finding;
use crate::model::identity::Member;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub const SCHEMA: &str = "schema.yaml";
pub const AGENTS: &str = "agents.yaml";

const STATUSES: [&str; 5] = [BACKLOG, READY, IN_PROGRESS, IN_REVIEW, DONE];
const TYPES: [&str; 5] = ["epic", "story", "task", "bug", "spike"];
const MOVES: [(&str, &[&str]); 4] = [
    (BACKLOG, &[READY]),
    (READY, &[BACKLOG, IN_PROGRESS]),
    (IN_PROGRESS, &[IN_REVIEW, READY]),
    (IN_REVIEW, &[DONE, IN_PROGRESS, READY]),
];

#[derive(Clone)]
pub struct Schema {
    pub statuses: Vec<String>,
    pub types: Vec<String>,
    pub prefix: Option<String>,
    moves: BTreeMap<String, Vec<String>>,
    pub terms: Terms,
}

impl Default for Schema {
    fn default() -> Self {
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        Self {
            statuses: owned(&STATUSES),
            types: owned(&TYPES),
            prefix: None,
            moves: MOVES.iter().map(|(from, to)| ((*from).to_owned(), owned(to))).collect(),
            terms: Terms::default(),
        }
    }
}

impl Schema {
    pub fn has_status(&self, status: &str) -> bool {
        self.statuses.iter().any(|known| known == status)
    }

    pub fn moves_from(&self, status: &str) -> Vec<&str> {
        self.moves.get(status).into_iter().flatten().map(String::as_str).filter(|to| self.has_status(to)).collect()
    }

    /// True of `in-review`, and of the board's own statuses on the way from `in-progress` to `done`.
    pub fn is_review(&self, status: &str) -> bool {
        if STATUSES.contains(&status) {
            return status == IN_REVIEW;
        }
        let after_work = self.statuses.iter().skip_while(|known| *known != IN_PROGRESS);
        after_work.take_while(|known| *known != DONE).any(|known| known == status)
            || self.moves_from(IN_REVIEW).contains(&status) && self.moves_from(status).contains(&DONE)
    }

    pub fn initial_statuses(&self) -> Vec<&str> {
        let usual: Vec<&str> = [BACKLOG, READY].into_iter().filter(|status| self.has_status(status)).collect();
        if usual.is_empty() { self.statuses.iter().take(1).map(String::as_str).collect() } else { usual }
    }

    fn read(keys: &Map) -> Result<Self, Unreadable> {
        let mut schema = Self::default();
        for (key, names) in [("statuses", &mut schema.statuses), ("types", &mut schema.types)] {
            if let Some(node) = keys.get(key) {
                *names = declared_names(key, node)?;
            }
        }
        schema.prefix = keys
            .get("prefix")
            .map(|node| word("prefix", node))
            .transpose()?
            .map(|p| p.trim_end_matches('-').to_owned());
        if let Some(node) = keys.get("transitions") {
            schema.moves = schema.read_moves(node)?;
        }
        schema.terms = Terms::read(|key| claim_setting(keys, key))?;
        Ok(schema)
    }

    fn read_moves(&self, node: &Node) -> Result<BTreeMap<String, Vec<String>>, Unreadable> {
        let mut moves = BTreeMap::new();
        for (from, row) in map("transitions", node)?.iter() {
            let targets = words(from, row)?;
            if let Some(unknown) =
                targets.iter().map(String::as_str).chain([from]).find(|status| !self.has_status(status))
            {
                let cause = format!("`transitions` names `{}`, which is not in `statuses`", clip(unknown));
                return Err(Unreadable::new(
                    row.line,
                    cause,
                    choose(unknown, self.statuses.iter().map(String::as_str)),
                ));
            }
            moves.insert(from.to_owned(), targets);
        }
        Ok(moves)
    }

    /// Adds the statuses and types that only `next` has, with the moves to and from those statuses.
    fn widen(&mut self, next: &Self) {
        let added: Vec<String> = next.statuses.iter().filter(|status| !self.has_status(status)).cloned().collect();
        for (from, targets) in &next.moves {
            let new_moves = targets.iter().filter(|to| added.contains(from) || added.contains(to));
            self.moves.entry(from.clone()).or_default().extend(new_moves.cloned());
        }
        self.statuses.extend(added);
        let types: Vec<String> = next.types.iter().filter(|name| !self.types.contains(name)).cloned().collect();
        self.types.extend(types);
    }

    fn policy(&self) -> Policy {
        let listed =
            |kind: &str, names: &[String]| names.iter().map(|name| format!("{kind} {name}")).collect::<Vec<_>>();
        let moves = self.moves.iter().flat_map(|(from, targets)| listed(&format!("transition {from} ->"), targets));
        let names = listed("status", &self.statuses).into_iter().chain(listed("type", &self.types)).chain(moves);
        let mut policy: Policy = names.map(|name| (name, "listed".to_owned())).collect();
        policy.extend(self.prefix.clone().map(|prefix| ("prefix".to_owned(), prefix)));
        policy.insert("first_lease_hours".into(), duration(self.terms.first_lease));
        policy.insert("lease_hours".into(), duration(self.terms.lease));
        policy.insert("max_active_claims".into(), self.terms.max_active_claims.to_string());
        policy
    }
}

/// Whether `schema.yaml` is a board's. A broken one counts by its looks, so that breaking it hides nothing.
pub fn declares_board(config: &ConfigFiles) -> bool {
    let Some(Ok(text)) = config.get(SCHEMA) else { return false };
    ["schema_version", "statuses"].iter().any(|key| {
        let starts_line =
            text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':')));
        starts_line || yaml::parse_map(text, 1).is_ok_and(|keys| keys.line(key).is_some())
    })
}

pub fn configure(config: &ConfigFiles, next: Option<&ConfigFiles>) -> Configured {
    let (mut faults, mut remarks, mut policy) = (Vec::new(), Vec::new(), BTreeMap::new());
    let mut schema = read_schema(config, &mut remarks).map_err(|fault| faults.push(*fault)).unwrap_or_default();
    policy.insert(SCHEMA, schema.policy());
    if let Some(Ok(next)) = next.map(|next| read_schema(next, &mut Vec::new())) {
        schema.widen(&next);
    }
    let agents = config.get(AGENTS).map(|text| read_agents(text.as_ref().map_err(Clone::clone)?)).transpose();
    let agents =
        agents.map_err(|why| faults.push(Finding::unreadable(Rule::ConfigInvalid, AGENTS, &why))).unwrap_or_default();
    policy.insert(AGENTS, agents.as_deref().map(registry_policy).unwrap_or_default());
    let from_future =
        faults.iter().any(|fault| fault.rule == Rule::UnknownSchemaVersion) && names_future_version(config);
    Configured { board: Box::new(LlmBoard { schema, agents }), policy, faults, from_future, remarks }
}

fn names_future_version(config: &ConfigFiles) -> bool {
    matches!(config.get(SCHEMA), Some(Ok(text)) if yaml::parse_map(text, 1).is_ok_and(|keys| is_from_future(&keys)))
}

fn read_schema(config: &ConfigFiles, remarks: &mut Vec<Finding>) -> Result<Schema, Box<Finding>> {
    let invalid = |why: &Unreadable| Box::new(Finding::unreadable(Rule::ConfigInvalid, SCHEMA, why));
    let Some(text) = config.get(SCHEMA) else { return Ok(Schema::default()) };
    let keys = yaml::parse_map(text.as_ref().map_err(invalid)?, 1).map_err(|why| invalid(&why))?;
    if let Some(version) = keys.get("schema_version").filter(|version| version.integer() != Some(1)) {
        let message =
            format!("the board's `schema_version` is {}, and this kanban-guard knows only 1", version.describe());
        let help = "if the board has moved to a newer schema, upgrade kanban-guard. Otherwise keep `schema_version: 1`;\n\
             once a higher one has landed, only a maintainer can set it back.";
        return Err(Box::new(Finding::new(Rule::UnknownSchemaVersion, message, help).path(SCHEMA).line(version.line)));
    }
    let schema = Schema::read(&keys).map_err(|why| invalid(&why))?;
    for (key, names, standard) in [("statuses", &schema.statuses, STATUSES), ("types", &schema.types, TYPES)] {
        if names.iter().map(String::as_str).collect::<BTreeSet<_>>() != BTreeSet::from(standard) {
            let message = format!("the board's {key} are {}, not the standard's", list(names, "and"));
            let help = format!("tell the project manager, or go back to {}.", list(standard, "and"));
            let remark = Finding::new(Rule::NonstandardBoard, message, help).remedy(Remedy::None);
            remarks.push(remark.path(SCHEMA).line(keys.line(key).unwrap_or(1)));
        }
    }
    Ok(schema)
}

/// Names given as a list, as a list of maps with an `id` or `name`, or as a map's keys.
fn declared_names(key: &str, node: &Node) -> Result<Vec<String>, Unreadable> {
    let names: Option<Vec<String>> = match &node.value {
        Value::Map(map) => Some(map.iter().map(|(name, _)| name.to_owned()).collect()),
        Value::List(entries) => entries.iter().map(|entry| handle_of(entry).map(str::to_owned)).collect(),
        _ => None,
    };
    let fits = |names: &Vec<String>| (1..=crate::base::limits::STATUSES).contains(&names.len());
    names
        .filter(fits)
        .ok_or_else(|| mistyped(key, node, &format!("a list of 1 to {} names", crate::base::limits::STATUSES)))
}

fn handle_of(entry: &Node) -> Option<&str> {
    entry.text().or_else(|| entry.map().and_then(|map| map.text("id").or_else(|| map.text("name"))))
}

fn claim_setting<'a>(keys: &'a Map, key: &str) -> Result<Option<&'a Node>, Unreadable> {
    let nested =
        ["claim", "claims", "claim_defaults", "defaults"].into_iter().filter_map(|place| keys.get(place)?.map());
    let mut found = [keys].into_iter().chain(nested).filter_map(|place| place.get(key));
    let first = found.next();
    match found.find(|other| !Node::same(first, Some(other))) {
        Some(other) => {
            Err(Unreadable::new(other.line, format!("it gives `{key}` two different values"), "keep one of them."))
        }
        None => Ok(first),
    }
}

pub fn read_agents(text: &str) -> Result<Vec<Member>, Unreadable> {
    let top = yaml::parse(text, 1)?;
    let under_key = top.map().and_then(|keys| keys.iter().find(|(key, _)| *key == "agents"));
    let registry = under_key.map_or(&top, |(_, node)| node);
    let member = |handle: &str, entry: &Node| {
        let listed = |key: &'static str| entry.map().into_iter().flat_map(move |map| map.texts(key));
        Member {
            handle: handle.to_owned(),
            aliases: ["email", "emails", "aliases"].into_iter().flat_map(listed).map(str::to_owned).collect(),
        }
    };
    let nameless =
        |entry: &Node| Unreadable::new(entry.line, "an agent has no `id`", "write each agent as `- id: its-handle`.");
    match &registry.value {
        Value::Null => Ok(Vec::new()),
        Value::Map(map) => Ok(map
            .iter()
            .map(|(key, entry)| member(entry.map().and_then(|map| map.text("id")).unwrap_or(key), entry))
            .collect()),
        Value::List(entries) => {
            entries.iter().map(|entry| Ok(member(handle_of(entry).ok_or_else(|| nameless(entry))?, entry))).collect()
        }
        Value::Text(_) => Err(mistyped("agents", registry, "a list of agents")),
    }
}

fn registry_policy(agents: &[Member]) -> Policy {
    let mut policy = Policy::from([("the registry".to_owned(), "listed".to_owned())]);
    for agent in agents {
        policy.insert(format!("agent {}", agent.handle), "listed".into());
        policy
            .extend(agent.aliases.iter().map(|alias| (format!("alias {alias} of {}", agent.handle), "listed".into())));
    }
    policy
}
