//! One sprint's scope and progress, as they were at each moment.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::TimeDelta;
use serde::Serialize;

use super::timeline::{Timeline, Timelines};
use crate::base::error::Result;
use crate::boards::Sprint;
use crate::document::{Time, time};
use crate::query::board::OpenBoard;
use crate::query::cards::Summary;
use crate::query::history::RecordChange;
use crate::query::sprint::SprintLoad;

#[derive(Debug, Serialize)]
pub struct BurnUp {
    pub sprint: String,
    /// The start, each change, and the end. The last has the figures of the sprint's velocity.
    pub steps: Vec<BurnUpPoint>,
    /// From its first day until it was closed. For an open one, through its last day or until now.
    #[serde(skip)]
    pub period: Range<Time>,
}

#[derive(Debug, Serialize)]
pub struct BurnUpPoint {
    pub time: String,
    pub points: i64,
    pub done_points: i64,
    #[serde(skip)]
    pub at: Time,
}

impl BurnUpPoint {
    fn new(at: Time, points: i64, done_points: i64) -> Self {
        Self { time: time::show(at), points, done_points, at }
    }
}

/// Of the latest open sprint that has begun, else of the next open one, else of the last.
pub fn burn_up(
    board: &OpenBoard<'_>,
    records: &[&RecordChange],
    timelines: &Timelines,
    now: Time,
) -> Result<Option<BurnUp>> {
    let sprints = &board.cards.sprints;
    let open = || sprints.iter().filter(|sprint| sprint.is_open);
    let running = open().rfind(|sprint| sprint.start.is_none_or(|start| start <= now));
    let Some(sprint) = running.or(open().next()).or(sprints.last()) else { return Ok(None) };
    let past = SprintHistory { sprint, versions: versions(board, sprint, records, now)? };
    let lines: Vec<&Timeline> = timelines.iter().filter(|line| past.ever_had(line)).collect();

    let end = past.closed_at(&lines).unwrap_or(now).min(now);
    let start = sprint.start.or(past.versions.first().map(|(time, _)| *time)).unwrap_or(end).min(end);
    let mut changes = BTreeMap::from([(start, Points::default())]);
    for line in &lines {
        past.add_changes(line, start..end, &mut changes);
    }
    let mut sum = Points::default();
    let mut steps = Vec::new();
    for (time, change) in changes {
        sum.add(change, 1);
        steps.push(BurnUpPoint::new(time, sum.planned, sum.done));
    }
    steps.dedup_by_key(|step| (step.points, step.done_points));
    let load = SprintLoad::of(sprint, &board.cards);
    steps.push(BurnUpPoint::new(end, load.points, load.done_points));

    let last_shown = if sprint.is_open { planned_end(sprint).unwrap_or(now).max(now) } else { end };
    Ok(Some(BurnUp { sprint: sprint.name.clone(), steps, period: start..last_shown }))
}

fn planned_end(sprint: &Sprint) -> Option<Time> {
    sprint.end?.checked_add_signed(TimeDelta::days(1))
}

/// The sprint after each commit that changed its file. Times never run backwards.
fn versions(
    board: &OpenBoard<'_>,
    sprint: &Sprint,
    records: &[&RecordChange],
    now: Time,
) -> Result<Vec<(Time, Sprint)>> {
    let mut versions: Vec<(Time, Sprint)> = Vec::new();
    for change in records.iter().filter(|change| change.path == sprint.path) {
        let then = board.rules().sprints(&board.at.reader.board(board.at.id, change.tree)?)?;
        if let Some(version) = then.into_iter().find(|version| version.name == sprint.name) {
            let earliest = versions.last().map(|(time, _)| *time).unwrap_or_default();
            versions.push((change.time.min(now).max(earliest), version));
        }
    }
    Ok(versions)
}

#[derive(Clone, Copy, Default)]
struct Points {
    planned: i64,
    done: i64,
}

impl Points {
    fn add(&mut self, other: Self, sign: i64) {
        self.planned = self.planned.saturating_add(other.planned.saturating_mul(sign));
        self.done = self.done.saturating_add(other.done.saturating_mul(sign));
    }
}

struct SprintHistory<'a> {
    sprint: &'a Sprint,
    versions: Vec<(Time, Sprint)>,
}

impl SprintHistory<'_> {
    fn ever_had(&self, line: &Timeline) -> bool {
        line.spans.iter().any(|span| span.item.card.sprint.as_ref() == Some(&self.sprint.name))
            || self.versions.iter().any(|(_, version)| version.committed.contains(&line.id))
    }

    /// Adds to `changes` how one item's share of the sprint changed at each time of `period`.
    fn add_changes(&self, line: &Timeline, period: Range<Time>, changes: &mut BTreeMap<Time, Points>) {
        let own = line.spans.iter().flat_map(|span| [span.time.start, span.time.end]);
        let mut times: Vec<Time> =
            own.chain(self.versions.iter().map(|(time, _)| *time)).chain([period.start]).collect();
        times.retain(|time| period.contains(time));
        times.sort_unstable();
        let mut before = Points::default();
        for time in times {
            let item = line.at(time).filter(|item| self.had(item, time));
            let planned = item.and_then(|item| item.card.points).unwrap_or(0);
            let share = Points { planned, done: if item.is_some_and(Summary::is_delivered) { planned } else { 0 } };
            let change = changes.entry(time).or_default();
            change.add(share, 1);
            change.add(before, -1);
            before = share;
        }
    }

    fn had(&self, item: &Summary, time: Time) -> bool {
        let version = self.versions.iter().rfind(|(since, _)| *since <= time);
        let is_committed = || version.is_some_and(|(_, version)| version.committed.contains(&item.id));
        let is_in = match &item.card.sprint {
            Some(name) if *name == self.sprint.name => true,
            // One that went on to the next sprint early stays planned, since the close counts it as carried.
            Some(_) => self.sprint.carried.contains(&item.id) && is_committed(),
            None => is_committed(),
        };
        is_in && item.card.superseded_by.is_none()
    }

    /// A story that a hand edit left in the closed sprint counts toward its velocity, however late it is finished.
    fn closed_at(&self, lines: &[&Timeline]) -> Option<Time> {
        if self.sprint.is_open {
            return None;
        }
        let last_open = self.versions.iter().rposition(|(_, version)| version.is_open);
        let closing = last_open.and_then(|place| self.versions.get(place + 1)).map(|(time, _)| *time);
        let finished = lines.iter().filter_map(|line| {
            let time = line.finished()?;
            (self.had(line.last()?, time) && !self.sprint.carried.contains(&line.id)).then_some(time)
        });
        finished.chain([closing.or(planned_end(self.sprint))?]).max()
    }
}
