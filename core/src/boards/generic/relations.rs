//! What a tool makes of its items taken together: which dependencies count, and what follows from parents and waiters.

use std::collections::HashMap;

use super::board::GenericBoard;
use super::tool::Score;
use crate::base::words::clip;
use crate::boards::{Card, Related, Stage};

/// Parents may form a circle.
const DEEPEST: usize = 32;

pub fn relate(board: &GenericBoard, items: &mut [Related<'_>]) {
    let choosing = &board.tool.choosing;
    if choosing.waits_for_missing && !choosing.closes_children && choosing.score.is_none() {
        return;
    }
    // Of two with one id, the one that is not shelved counts.
    let mut places: HashMap<String, usize> = HashMap::new();
    for (place, item) in items.iter().enumerate() {
        let known = places.entry(board.description.id_key(item.id)).or_insert(place);
        if items[*known].is_shelved {
            *known = place;
        }
    }
    let place_of = |id: &str| places.get(&board.description.id_key(id)).copied();
    if !choosing.waits_for_missing {
        for item in items.iter_mut() {
            item.card.depends_on.retain(|id| place_of(id).is_some());
        }
    }
    if choosing.closes_children {
        for at in 0..items.len() {
            let parent = |child: &usize| place_of(items[*child].card.epic.as_ref()?);
            let mut ancestors = std::iter::successors(parent(&at), parent).take(DEEPEST);
            if let Some(closed) = ancestors.find(|ancestor| !items[*ancestor].card.stage.is_open()) {
                items[at].card.flaw = Some(format!("it is part of {}, which is closed", clip(items[closed].id)));
            }
        }
    }
    if let Some(score) = &choosing.score {
        let awaited = |item: &Related<'_>| item.card.depends_on.iter().filter_map(|id| place_of(id)).collect();
        let graph = WaitGraph::of(items, items.iter().map(awaited).collect());
        for (at, points) in graph.points(items, score) {
            if let Some(place) = &mut items[at].card.place {
                place.score += points;
            }
        }
    }
}

/// Who waits for whom, by their places.
struct WaitGraph {
    awaited: Vec<Vec<usize>>,
    waiters: Vec<Vec<usize>>,
}

impl WaitGraph {
    fn of(items: &[Related<'_>], awaited: Vec<Vec<usize>>) -> Self {
        let mut waiters = vec![Vec::new(); items.len()];
        for (waiter, awaited) in awaited.iter().enumerate().filter(|(waiter, _)| !items[*waiter].is_shelved) {
            for place in awaited {
                waiters[*place].push(waiter);
            }
        }
        Self { awaited, waiters }
    }

    /// What each item that could start gains from those that wait on it.
    fn points(&self, items: &[Related<'_>], score: &Score) -> Vec<(usize, i64)> {
        let is_open = |at: &usize| items[*at].card.stage.is_open() && !items[*at].is_shelved;
        let starts: Vec<usize> =
            (0..items.len()).filter(|at| is_open(at) && !self.awaited[*at].iter().any(is_open)).collect();
        let heights = self.heights(&is_open);
        let longest = starts.iter().map(|at| heights[*at]).max();
        let mut seen_from = vec![usize::MAX; items.len()];
        let mut points = |at: usize| {
            let waiters = self.all_waiters(at, &mut seen_from);
            let rank = |card: &Card| usize::try_from(card.priority.as_ref()?.rank).ok();
            let best = waiters.iter().filter_map(|waiter| rank(items[*waiter].card)).min();
            let share = best.and_then(|rank| score.shares.get(rank)).or(score.shares.last()).copied().unwrap_or(100);
            let for_chain = if Some(heights[at]) == longest { score.longest_chain } else { 0 };
            let for_waiters = (waiters.len() as i64 * score.per_waiter).min(score.for_all_waiters);
            for_chain * share / 100 + for_waiters * share / 100
        };
        starts.iter().filter(|at| items[**at].card.stage == Stage::Ready).map(|at| (*at, points(*at))).collect()
    }

    /// The length of the longest chain of open items that starts at each. Items in a circle add nothing.
    fn heights(&self, is_open: &dyn Fn(&usize) -> bool) -> Vec<usize> {
        let mut heights = vec![1; self.waiters.len()];
        let mut unmeasured: Vec<usize> =
            self.waiters.iter().map(|waiters| waiters.iter().filter(|at| is_open(at)).count()).collect();
        let mut measured: Vec<usize> = (0..heights.len()).filter(|at| is_open(at) && unmeasured[*at] == 0).collect();
        while let Some(waiter) = measured.pop() {
            for at in self.awaited[waiter].iter().filter(|at| is_open(at)) {
                heights[*at] = heights[*at].max(heights[waiter] + 1);
                unmeasured[*at] -= 1;
                if unmeasured[*at] == 0 {
                    measured.push(*at);
                }
            }
        }
        heights
    }

    /// All that wait on `start`, directly or not. `seen_from` is marked with `start`, so that it serves every search.
    fn all_waiters(&self, start: usize, seen_from: &mut [usize]) -> Vec<usize> {
        let mut found = Vec::new();
        let mut next = vec![start];
        seen_from[start] = start;
        while let Some(at) = next.pop() {
            for waiter in &self.waiters[at] {
                if std::mem::replace(&mut seen_from[*waiter], start) != start {
                    found.push(*waiter);
                    next.push(*waiter);
                }
            }
        }
        found
    }
}
