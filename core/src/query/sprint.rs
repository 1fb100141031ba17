//! A sprint's items against its capacity. The names of these fields are keys of the JSON.

use serde::Serialize;

use super::cards::{Cards, Summary};
use crate::boards::Sprint;
use crate::document::Time;

#[derive(Debug, Clone, Serialize)]
pub struct SprintLoad {
    pub sprint: String,
    pub open: bool,
    pub goal: Option<String>,
    pub start: Option<String>,
    pub end: Option<String>,
    pub items: usize,
    pub points: i64,
    pub done_items: usize,
    pub done_points: i64,
    /// What a closed sprint left unfinished. It is part of `items` and `points`.
    pub carried_items: usize,
    pub carried_points: i64,
    pub capacity_points: Option<i64>,
    /// How many of its items need an acceptance.
    pub actions: i64,
    pub capacity_actions: Option<i64>,
}

impl SprintLoad {
    /// Superseded items count for nothing. A closed sprint keeps what it carried over.
    pub fn of(sprint: &Sprint, cards: &Cards) -> Self {
        let is_in = |item: &Summary| item.card.sprint.as_ref() == Some(&sprint.name);
        let is_carried = |item: &Summary| {
            let is_left = if is_in(item) { !item.is_delivered() } else { sprint.committed.contains(&item.id) };
            !sprint.is_open && (sprint.carried.contains(&item.id) || is_left && item.card.superseded_by.is_none())
        };
        let all = || cards.iter().map(|item| &*item.summary);
        let carried: Vec<&Summary> = all().filter(|item| is_carried(item)).collect();
        let items: Vec<&Summary> =
            all().filter(|item| is_in(item) && item.card.superseded_by.is_none() && !is_carried(item)).collect();
        // The record holds even if a carried story has been estimated again.
        let carried_points = match sprint.carried_points {
            Some(recorded) if !sprint.is_open && !sprint.carried.is_empty() => recorded,
            _ => points(carried.iter().copied()),
        };
        let done = || items.iter().copied().filter(|item| item.is_delivered());
        let day = |time: Time| time.date_naive().to_string();
        Self {
            sprint: sprint.name.clone(),
            open: sprint.is_open,
            goal: sprint.goal.clone(),
            start: sprint.start.map(day),
            end: sprint.end.map(day),
            items: items.len() + carried.len(),
            points: points(items.iter().copied()).saturating_add(carried_points),
            done_items: done().count(),
            done_points: points(done()),
            carried_items: carried.len(),
            carried_points,
            capacity_points: sprint.capacity_points,
            actions: items.iter().chain(&carried).map(|item| i64::from(item.card.acceptance_owner.is_some())).sum(),
            capacity_actions: sprint.capacity_actions,
        }
    }
}

pub fn points<'a>(items: impl Iterator<Item = &'a Summary>) -> i64 {
    items.filter_map(|item| item.card.points).fold(0, i64::saturating_add)
}
