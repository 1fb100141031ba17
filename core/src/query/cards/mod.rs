//! Every item of a board at a glance, and how the items wait on each other.

mod cache;
mod choice;
mod epics;

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

pub use self::choice::{Filter, Obstacle};
use crate::base::error::Result;
use crate::boards::{Board, Card, Ids, Related, Role, Sprint, Stage, View};
use crate::document::Time;
use crate::git::{Change, join};
use crate::model::item::Item;
use crate::model::journal::{Journal, Marks};
use crate::snapshot::{BoardAt, BoardConfig, File};

/// All that is kept of an item once its file has been read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub status: String,
    pub holder: Option<String>,
    pub generation: u64,
    #[serde(with = "cache::optional_time")]
    pub lease_until: Option<Time>,
    /// Work is being done under the claim.
    pub in_progress: bool,
    pub card: Card,
    pub work: Marks,
    /// Who must rework it, from when it is sent back until it is handed in again.
    pub sent_back_to: Option<String>,
}

impl Summary {
    /// `None` for a schema version that is not known.
    pub fn of(rules: &dyn Board, item: &Item) -> Option<Self> {
        if rules.version_fault(Some(item), Some(item)).is_some() {
            return None;
        }
        let state = rules.state(item);
        let card = rules.card(item);
        let journal = Journal::of(item);
        let mut sent_back_to = None;
        // Where a hand-in does not end the claim, an item without one has been released since.
        let is_kept = state.claim.is_some() || rules.capabilities().replays_log();
        if journal.is_back_with_holder() && card.stage < Stage::InReview && is_kept {
            let holder = state.claim.as_ref().map(|claim| &claim.holder);
            let last = journal.last_reviewed().filter(|hand_in| hand_in.generation == state.generation);
            sent_back_to = holder.or(last.and_then(|it| it.holder.as_ref())).or(card.assignees.first()).cloned();
        }
        Some(Self {
            id: item.id.clone(),
            status: state.status,
            lease_until: state.claim.as_ref().and_then(|claim| claim.expires),
            holder: state.claim.map(|claim| claim.holder),
            generation: state.generation,
            in_progress: state.in_progress,
            card,
            work: journal.marks(),
            sent_back_to,
        })
    }

    pub fn has_expired(&self, now: Time) -> bool {
        self.in_progress && self.lease_until.is_some_and(|end| end <= now)
    }

    /// How many attempts in a row have failed, if it is still open.
    pub fn failures(&self) -> usize {
        if self.card.stage.is_open() { self.work.failures } else { 0 }
    }

    /// Whether it is finished work: done, and not merely replaced or given up.
    pub fn is_delivered(&self) -> bool {
        self.card.stage == Stage::Done && self.card.superseded_by.is_none() && !Stage::sounds_dropped(&self.status)
    }

    /// It has been put away, which does not say whether it was finished first.
    pub fn is_archived(&self) -> bool {
        !self.card.stage.is_open() && self.status.eq_ignore_ascii_case("archived")
    }

    /// Its holder, and those that it is assigned to.
    pub fn people(&self) -> impl Iterator<Item = &str> {
        self.holder.iter().chain(&self.card.assignees).map(String::as_str)
    }
}

/// An item in its place on the board.
#[derive(Debug)]
pub struct Listed {
    pub file: File,
    /// Boxed, because a board's items are moved and sorted by the thousand.
    pub summary: Box<Summary>,
    /// How many open items wait on it directly.
    pub waiting_on_it: usize,
    pub is_in_open_sprint: bool,
    /// It has a fault that nobody has settled.
    pub is_in_doubt: bool,
    /// It is done, but the default branch is not known to have its work.
    pub is_unmerged: bool,
    /// It can be referred to, but is not on the board.
    is_shelved: bool,
    /// The places of its epic, and of the items whose epic it is.
    epic: Option<usize>,
    children: Vec<usize>,
}

/// One entry of an item's dependencies.
#[derive(Debug, Clone, Copy)]
pub struct Dependency<'a> {
    /// As the item writes it.
    pub named: &'a str,
    /// The item that has to be done, which for a superseded one is its last replacement. `None` if it is missing.
    pub item: Option<&'a Listed>,
}

impl<'a> Dependency<'a> {
    pub fn id(&self) -> &'a str {
        self.item.map_or(self.named, |item| &item.summary.id)
    }

    pub fn is_met(&self) -> bool {
        let frees = |card: &Card| card.stage == Stage::Done || card.frees_dependents;
        self.item.is_some_and(|item| frees(&item.summary.card) && !item.is_in_doubt && !item.is_unmerged)
    }
}

/// One board in one commit.
pub struct Cards {
    /// In the order of their numbers.
    items: Vec<Listed>,
    places: HashMap<String, usize>,
    /// Which spellings are one id, unless ids are file names and so have only one.
    ids: Option<&'static Ids>,
    /// By date.
    pub sprints: Vec<Sprint>,
    /// The files that are left out, from the top of the repository.
    pub unreadable: Vec<String>,
}

impl Cards {
    /// A board that cannot be judged has no cards.
    pub(super) fn read(board: &BoardAt<'_>, config: &BoardConfig) -> Result<Self> {
        let mut cards =
            Self { items: Vec::new(), places: HashMap::new(), ids: None, sprints: Vec::new(), unreadable: Vec::new() };
        let (format, rules) = (board.format(), config.rules());
        if config.meaning.from_future || rules.not_judged().is_some() {
            return Ok(cards);
        }
        let role = |file: &File| format.role(&file.path, file.entry.kind);
        let everything = board.reader.objects.diff(board.emptied().tree, board.tree)?;
        let files = everything.into_iter().filter_map(|Change { path, new, .. }| Some(File { path, entry: new? }));
        let files: Vec<File> = files.filter(|file| matches!(role(file), Role::Item | Role::Shelved)).collect();
        let summaries = cache::summaries(board, rules, &files)?;
        cards.ids = files.first().is_some_and(|file| format.key_in_path(&file.path).is_none()).then(|| format.ids());
        cards.items.reserve(files.len());
        for (file, summary) in files.into_iter().zip(summaries) {
            let is_shelved = role(&file) == Role::Shelved;
            match summary {
                Some(summary) if summary.card.is_prose => {}
                Some(summary) => cards.items.push(Listed {
                    file,
                    is_unmerged: summary.card.stage == Stage::Done && summary.work.awaits_merge,
                    summary,
                    waiting_on_it: 0,
                    is_in_open_sprint: false,
                    is_in_doubt: false,
                    is_shelved,
                    epic: None,
                    children: Vec::new(),
                }),
                None if is_shelved => {}
                None => cards.unreadable.push(join(format.root(), &file.path)),
            }
        }
        cards.sprints = rules.sprints(board)?;
        cards.index();
        cards.turn_blockers_round();
        cards.relate(rules);
        cards.link_epics();
        cards.place_in_sprints();
        cards.count_waiting();
        Ok(cards)
    }

    /// Marks an item as in doubt: it is not offered, and does not count as done for those that depend on it.
    pub(super) fn doubt(&mut self, id: &str) {
        if let Some(place) = self.place_of(id) {
            self.items[place].is_in_doubt = true;
        }
    }

    /// Forgets the claims that were made with the board's own tool and have run out, as that tool does.
    pub(super) fn expire_taken(&mut self, now: Time) {
        for item in &mut self.items {
            item.summary.card.taken.take_if(|taken| taken.until.is_some_and(|until| until <= now.timestamp()));
        }
    }

    pub fn has_unmerged(&self) -> bool {
        self.items.iter().any(|item| item.is_unmerged)
    }

    /// Takes the holder off each item that only looks held, because its claim ended without an entry.
    pub(super) fn forget_ended_claims(&mut self, board: &BoardAt<'_>) -> Result<()> {
        for Listed { file, summary, .. } in self.items.iter_mut().filter(|item| item.summary.holder.is_some()) {
            if let Ok(item) = board.read(file)?.item
                && board.ended_generation(&item)?.is_some()
            {
                summary.holder = None;
                summary.lease_until = None;
                summary.in_progress = false;
            }
        }
        Ok(())
    }

    /// Asks `is_merged` about each item that was closed before its work was merged.
    pub fn look_at_code(&mut self, mut is_merged: impl FnMut(&File) -> bool) {
        for item in self.items.iter_mut().filter(|item| item.is_unmerged) {
            item.is_unmerged = !is_merged(&item.file);
        }
    }

    /// In the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &Listed> + Clone {
        self.items.iter().filter(|item| !item.is_shelved)
    }

    /// The item that a reference to `id` means.
    pub fn get(&self, id: &str) -> Option<&Listed> {
        self.items.get(self.place_of(id)?)
    }

    pub fn dependencies<'a>(&'a self, item: &'a Listed) -> impl Iterator<Item = Dependency<'a>> {
        let dependency =
            |named: &'a String| Dependency { named, item: self.successor(named).map(|at| &self.items[at]) };
        item.summary.card.depends_on.iter().map(dependency)
    }

    /// The items that depend on `item`, or on one that it replaced.
    pub fn dependents<'a>(&'a self, item: &'a Listed) -> impl Iterator<Item = &'a Listed> {
        let is_it = move |other: Option<&Listed>| other.is_some_and(|other| std::ptr::eq(other, item));
        self.iter().filter(move |other| self.dependencies(other).any(|on| is_it(on.item) || is_it(self.get(on.named))))
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        match self.ids {
            Some(ids) => self.places.get(&(ids.key)(id)),
            None => self.places.get(id),
        }
        .copied()
    }

    /// The place of `id`, or of what replaced it. A replacement that is missing ends the chain.
    fn successor(&self, id: &str) -> Option<usize> {
        /// Items may supersede each other in a circle.
        const LONGEST_CHAIN: usize = 32;
        let replacement = |place: &usize| self.place_of(self.items[*place].summary.card.superseded_by.as_ref()?);
        std::iter::successors(self.place_of(id), replacement).take(LONGEST_CHAIN).last()
    }

    fn index(&mut self) {
        self.items.sort_by(|a, b| by_number(&a.summary.id).cmp(&by_number(&b.summary.id)));
        self.places.reserve(self.items.len());
        // A shelved item's id may have been issued again.
        for shelved in [false, true] {
            for (place, item) in self.items.iter().enumerate().filter(|(_, item)| item.is_shelved == shelved) {
                let id = &item.summary.id;
                self.places.entry(self.ids.map_or_else(|| id.clone(), |ids| (ids.key)(id))).or_insert(place);
            }
        }
    }

    fn turn_blockers_round(&mut self) {
        for blocker in 0..self.items.len() {
            for id in std::mem::take(&mut self.items[blocker].summary.card.blocks) {
                let (Some(place), own) = (self.place_of(&id), self.items[blocker].summary.id.clone()) else { continue };
                let awaited = &mut self.items[place].summary.card.depends_on;
                if !awaited.contains(&own) {
                    awaited.push(own);
                }
            }
        }
    }

    fn relate(&mut self, rules: &dyn Board) {
        let related = self.items.iter_mut().map(|item| {
            let Summary { id, card, .. } = &mut *item.summary;
            Related { id, card, is_shelved: item.is_shelved }
        });
        rules.relate(&mut related.collect::<Vec<_>>());
    }

    /// An item that several sprints committed to was carried over, and is in the last of them.
    fn place_in_sprints(&mut self) {
        for sprint in self.sprints.iter().rev() {
            let places: Vec<usize> = sprint.committed.iter().filter_map(|id| self.place_of(id)).collect();
            for place in places {
                self.items[place].summary.card.sprint.get_or_insert_with(|| sprint.name.clone());
            }
        }
        for sprint in self.sprints.iter().filter(|sprint| sprint.is_open) {
            for item in &mut self.items {
                item.is_in_open_sprint |= item.summary.card.sprint.as_ref() == Some(&sprint.name);
            }
        }
    }

    fn count_waiting(&mut self) {
        let open = self.iter().map(|item| &item.summary.card).filter(|card| card.stage.is_open()).enumerate();
        let mut waits: Vec<(usize, usize)> = Vec::new();
        for (waiter, card) in open {
            waits.extend(card.depends_on.iter().filter_map(|id| Some((waiter, self.successor(id)?))));
        }
        waits.sort_unstable();
        waits.dedup();
        for (_, place) in waits {
            self.items[place].waiting_on_it += 1;
        }
    }
}

/// An id's prefix and number, by which WB-999 comes before WB-1000.
pub fn by_number(id: &str) -> (&str, Option<u64>) {
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    (prefix, id[prefix.len()..].parse().ok())
}
