//! What must hold of the board branch from one push to the next. It knows nothing of commits' parents or of the rules.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::formats::{Board, Format, Item, Phase};
use crate::support::Forge;

/// Each piece of work is a new file here, named `ID@GENERATION@TIME` after the claim that it was really done under.
pub const WORK: &str = "work/";

#[derive(Default)]
pub struct Model {
    pub board: Board,
    /// The commits of the board branch, its tip first.
    pub history: Vec<String>,
    /// The stamped commits of the board branch that add work and change nothing else.
    pub plain_work: Vec<String>,
    /// The work that has ever landed. A copy of it is never stale.
    landed_work: HashSet<String>,
    /// The holder and claim id that each generation of each item was first seen with.
    issued: HashMap<(String, u64), [Option<String>; 2]>,
}

/// A commit that is new to the board branch.
struct Arrival<'a> {
    id: &'a str,
    /// For each item, the highest generation that a claim line names, and its claim id.
    stamps: HashMap<&'a str, (u64, Option<&'a str>)>,
    paths: Vec<&'a str>,
}

impl Model {
    /// Moves on to the server's board branch as `pusher` has left it, or says what has gone wrong. With `hooks_ran`,
    /// stale work must not arrive even where it has no claim line.
    pub fn observe(&mut self, forge: &Forge, format: &dyn Format, pusher: &str, hooks_ran: bool) -> Result<(), String> {
        let old_tip = self.history.first().map(|tip| format!("^{tip}"));
        let log = ["log", "--format=%x01%H%n%B%x02", "--name-only", "--no-renames", "-c", "main"];
        let log = forge.git(&log.into_iter().chain(old_tip.as_deref()).collect::<Vec<_>>()).ok().stdout;
        let arrivals: Vec<Arrival<'_>> = log.split('\x01').skip(1).map(Arrival::read).collect();
        arrivals.iter().try_for_each(|arrival| self.check_work(arrival, &arrivals, hooks_ran))?;
        self.history = forge.git(&["rev-list", "--topo-order", "main"]).ok().stdout.lines().map(Into::into).collect();
        self.plain_work.retain(|commit| self.history.contains(commit));
        for arrival in &arrivals {
            self.landed_work.extend(arrival.work().map(Into::into));
            let is_plain = !arrival.stamps.is_empty() && arrival.paths.len() == 1 && arrival.work().count() == 1;
            self.plain_work.extend(is_plain.then(|| arrival.id.into()));
        }
        let board = board_on(forge, format);
        for (id, old) in &self.board {
            // Some formats let an item be deleted, but nobody here sets out to.
            let Some(new) = board.get(id) else { return Err(format!("{id} is gone")) };
            let objection = objection(old, new).or_else(|| format.objection(old, new, pusher, &forge.time(0)));
            objection.map_or(Ok(()), |what| Err(format!("{id} {what}")))?;
        }
        for (id, item) in board.iter().filter(|(_, item)| item.holder.is_some()) {
            let claim = [item.holder.clone(), item.claim_id.clone()];
            if *self.issued.entry((id.clone(), item.generation)).or_insert(claim.clone()) != claim {
                return Err(format!("generation {} of {id} has a second holder", item.generation));
            }
        }
        self.board = board;
        Ok(())
    }

    fn check_work(&self, arrival: &Arrival<'_>, all: &[Arrival<'_>], hooks_ran: bool) -> Result<(), String> {
        let Some(new) = arrival.work().find(|path| !self.landed_work.contains(*path)) else { return Ok(()) };
        for (id, (generation, claim)) in &arrival.stamps {
            let Some(item) = self.board.get(*id) else { continue };
            let is_rival = claim.zip(item.claim_id.as_deref()).is_some_and(|(ours, theirs)| ours != theirs);
            if *generation < item.generation || *generation == item.generation && is_rival {
                return Err(format!("work stamped with generation {generation} of {id} arrived at {}", item.state));
            }
        }
        let [id, generation, _] = new[WORK.len()..].split('@').collect::<Vec<_>>()[..] else { return Ok(()) };
        let current = self.board.get(id).map_or(0, |item| item.generation);
        let is_adopted = all.iter().any(|other| other.stamps.get(id).is_some_and(|(stamp, _)| *stamp >= current));
        if hooks_ran && generation.parse::<u64>().unwrap() < current && !is_adopted {
            return Err(format!("{new} arrived at generation {current}, with the hooks on"));
        }
        Ok(())
    }
}

impl<'a> Arrival<'a> {
    fn read(record: &'a str) -> Self {
        let (message, paths) = record.split_once('\x02').unwrap();
        let mut stamps = HashMap::new();
        for stamp in message.lines().filter_map(|line| line.trim().strip_prefix("Kanban-Claim: ")) {
            let words: Vec<&str> = stamp.split([' ', '=']).collect();
            let claim = (words[2].parse().unwrap(), words.get(4).copied());
            stamps.entry(words[0]).and_modify(|highest| *highest = claim.max(*highest)).or_insert(claim);
        }
        Self {
            id: message.lines().next().unwrap(),
            stamps,
            paths: paths.lines().filter(|path| !path.is_empty()).collect(),
        }
    }

    fn work(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().copied().filter(|path| path.starts_with(WORK))
    }
}

fn objection(old: &Item, new: &Item) -> Option<&'static str> {
    let mut log = new.log.iter();
    if new.generation < old.generation {
        Some("has its generation lowered")
    } else if !old.log.iter().all(|line| log.any(|kept| kept == line)) {
        Some("has lost a line of its log")
    } else if old.phase == Phase::Done && new.phase != Phase::Done {
        Some("is no longer done")
    } else {
        None
    }
}

fn board_on(forge: &Forge, format: &dyn Format) -> Board {
    let mut texts = BTreeMap::<String, String>::new();
    for line in forge.git(&["grep", "-z", "", "main", "--", format.folder()]).ok().stdout.lines() {
        let (path, text) = line.trim_start_matches("main:").split_once('\0').unwrap();
        texts.entry(path.to_owned()).or_default().extend([text, "\n"]);
    }
    texts.iter().filter_map(|(path, text)| format.read(path, text)).collect()
}
