//! What must hold of the board branch from one push to the next. It knows nothing of commits' parents or of the rules.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::support::Forge;

pub type Board = BTreeMap<String, Story>;

#[derive(Debug, Clone, Default)]
pub struct Story {
    fields: HashMap<String, String>,
    pub log: Vec<String>,
}

impl Story {
    pub fn read(text: &str) -> Self {
        let (front, log) = text.split_once("## Activity\n").unwrap_or((text, ""));
        let fields = front.lines().filter_map(|line| line.split_once(": "));
        Self {
            fields: fields.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            log: log.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect(),
        }
    }

    pub fn get(&self, key: &str) -> &str {
        self.fields.get(key).map_or("null", String::as_str)
    }

    pub fn generation(&self) -> u64 {
        self.get("claim_generation").parse().unwrap_or(0)
    }

    pub fn worker(&self) -> Option<&str> {
        (self.get("status") == "in-progress").then(|| self.get("claimed_by"))
    }

    /// All times are written alike, so they compare as text.
    pub fn is_leased_at(&self, now: &str) -> bool {
        self.worker().is_some() && now < self.get("lease_until")
    }

    pub fn state(&self) -> [&str; 7] {
        STATE.map(|key| self.get(key))
    }
}

pub const STATE: [&str; 7] =
    ["status", "claimed_by", "claim_id", "claimed_at", "heartbeat_at", "lease_until", "claim_generation"];

#[derive(Default)]
pub struct Model {
    pub board: Board,
    /// The commits of the board branch, its tip first.
    pub history: Vec<String>,
    /// The holder and claim id that each generation of each story was first seen with.
    issued: HashMap<(String, u64), [String; 2]>,
}

impl Model {
    /// Moves on to the server's board branch as `pusher` has left it, or says what has gone wrong.
    pub fn observe(&mut self, forge: &Forge, pusher: &str) -> Result<(), String> {
        let known: HashSet<String> = self.history.drain(..).collect();
        for commit in
            forge.git(&["log", "-z", "--topo-order", "--format=%H %B", "main"]).ok().stdout.split_terminator('\0')
        {
            let (id, message) = commit.split_once(' ').unwrap();
            self.history.push(id.to_owned());
            if !known.contains(id) {
                self.check_stamps(message)?;
            }
        }
        let board = board_on(forge);
        for (id, old) in &self.board {
            let new = board.get(id).ok_or(format!("{id} is gone"))?;
            check_change(old, new, pusher, &forge.time(0)).map_err(|what| format!("{id} {what}"))?;
        }
        for (id, story) in board.iter().filter(|(_, story)| story.get("claimed_by") != "null") {
            let claim = ["claimed_by", "claim_id"].map(|key| story.get(key).to_owned());
            if *self.issued.entry((id.clone(), story.generation())).or_insert(claim.clone()) != claim {
                return Err(format!("generation {} of {id} has a second holder", story.generation()));
            }
        }
        self.board = board;
        Ok(())
    }

    fn check_stamps(&self, message: &str) -> Result<(), String> {
        for stamp in message.lines().filter_map(|line| line.trim().strip_prefix("Kanban-Claim: ")) {
            let words: Vec<&str> = stamp.split([' ', '=']).collect();
            let (generation, claim) = (words[2].parse::<u64>().unwrap(), words[4]);
            let Some(story) = self.board.get(words[0]) else { continue };
            let is_rival = generation == story.generation() && ![claim, "null"].contains(&story.get("claim_id"));
            if generation < story.generation() || is_rival {
                return Err(format!("work stamped `{stamp}` arrived at {:?}", story.state()));
            }
        }
        Ok(())
    }
}

fn check_change(old: &Story, new: &Story, pusher: &str, now: &str) -> Result<(), &'static str> {
    let mut log = new.log.iter();
    if new.generation() < old.generation() {
        Err("has its generation lowered")
    } else if old.is_leased_at(now) && old.worker() != Some(pusher) && old.state() != new.state() {
        Err("has a live lease taken from its holder")
    } else if !old.log.iter().all(|line| log.any(|kept| kept == line)) {
        Err("has lost a line of its log")
    } else if old.get("status") == "done" && new.get("status") != "done" {
        Err("is no longer done")
    } else {
        Ok(())
    }
}

fn board_on(forge: &Forge) -> Board {
    let mut texts = BTreeMap::<String, String>::new();
    for line in forge.git(&["grep", "", "main:kanban/stories"]).ok().stdout.lines() {
        let (id, text) = line.trim_start_matches("main:kanban/stories:").split_once(".md:").unwrap();
        texts.entry(id.to_owned()).or_default().extend([text, "\n"]);
    }
    texts.into_iter().map(|(id, text)| (id, Story::read(&text))).collect()
}
