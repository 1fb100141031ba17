//! How work flows through a board. The names of these fields are the keys of `report --format json`, and
//! `docs/reading.md` defines each figure.

mod burn_up;
mod timeline;

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{Datelike, NaiveTime, TimeDelta};
use serde::Serialize;

pub use self::burn_up::BurnUp;
use self::timeline::Span;
pub use self::timeline::{Timeline, Timelines};
use super::board::OpenBoard;
use super::cards::{Summary, by_number};
use super::history::{Event, History, Kind, RecordChange};
use super::sprint::SprintLoad;
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::{Time, time};
use crate::model::identity::same_handle;

#[derive(Debug, Serialize)]
pub struct Flow {
    pub format: &'static str,
    pub path: String,
    pub since: String,
    pub until: String,
    pub throughput: Throughput,
    pub lead_time: Spread,
    pub cycle_time: Spread,
    pub time_in_status: Vec<InStatus>,
    pub time_blocked: Spread,
    pub time_awaiting_acceptance: Spread,
    pub rework: Rework,
    pub agents: Vec<AgentClaims>,
    pub sprints: Vec<SprintLoad>,
    pub burn_up: Option<BurnUp>,
    /// In the order in which they were finished.
    pub finished: Vec<FinishedItem>,
    #[serde(skip)]
    pub window: Range<Time>,
    #[serde(skip)]
    pub timelines: Timelines,
}

#[derive(Debug, Serialize)]
pub struct Throughput {
    pub items: usize,
    pub points: i64,
    /// `None` for a period of less than a day.
    pub items_per_week: Option<f64>,
    pub weeks: Vec<Week>,
}

#[derive(Debug, Serialize)]
pub struct Week {
    /// Its Monday.
    pub start: String,
    pub items: usize,
}

/// How long something took, over the items that it happened to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Spread {
    pub items: usize,
    pub median_seconds: Option<i64>,
    pub p85_seconds: Option<i64>,
    pub total_seconds: i64,
}

#[derive(Debug, Serialize)]
pub struct InStatus {
    pub status: String,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Debug, Serialize)]
pub struct Rework {
    /// How often an item went back from review or from done.
    pub times: usize,
    pub items: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct AgentClaims {
    pub agent: String,
    pub claims: usize,
    /// The claims that it took over.
    pub reclaims: usize,
    /// Its claims that were taken over.
    pub overtaken: usize,
}

#[derive(Debug, Serialize)]
pub struct FinishedItem {
    pub item: String,
    pub time: String,
    pub lead_seconds: i64,
    /// `None` if it was never under way.
    pub cycle_seconds: Option<i64>,
    #[serde(skip)]
    pub at: Time,
    #[serde(skip)]
    points: Option<i64>,
}

/// The flow of each of `boards`, whose history is `history`.
pub fn flows(boards: &[OpenBoard<'_>], history: &History, since: Option<Time>, now: Time) -> Result<Vec<Flow>> {
    fn on<T>(place: usize, all: &[(usize, T)]) -> Vec<&T> {
        all.iter().filter(|(own, _)| *own == place).map(|(_, entry)| entry).collect()
    }
    let of = |(place, board)| flow(board, &on(place, &history.events), &on(place, &history.records), since, now);
    boards.iter().enumerate().map(of).collect()
}

fn flow(
    board: &OpenBoard<'_>,
    events: &[&Event],
    records: &[&RecordChange],
    since: Option<Time>,
    now: Time,
) -> Result<Flow> {
    let timelines = Timelines::of(events, &board.cards, now);
    let first = timelines.iter().filter_map(Timeline::created).min().unwrap_or(now);
    let window = since.map_or(first, |since| since.max(first)).min(now)..now;
    let mut measured: Vec<&Timeline> = timelines.iter().filter(|line| !line.last().is_some_and(is_epic)).collect();
    measured.sort_by_key(|line| by_number(&line.id));
    let time_where = |holds: &dyn Fn(&Summary) -> bool| {
        let while_open = |item: &Summary| item.card.stage.is_open() && holds(item);
        Spread::of(measured.iter().filter_map(|line| line.seconds(&window, while_open)))
    };
    let in_status =
        |status: String| InStatus { spread: time_where(&|item| item.status.eq_ignore_ascii_case(&status)), status };
    let finished = finished(&measured, &window);
    let delivered = finished.iter().filter_map(|done| done.points).fold(0, i64::saturating_add);
    let statuses = board.statuses();
    let ends_too_early = |end: Option<Time>| end.is_some_and(|end| end.date_naive() < window.start.date_naive());
    let sprints =
        board.cards.sprints.iter().filter(|sprint| since.is_none() || sprint.is_open || !ends_too_early(sprint.end));
    Ok(Flow {
        format: board.at.format().name(),
        path: board.root().to_owned(),
        since: time::show(window.start),
        until: time::show(now),
        throughput: Throughput::of(&finished, delivered, &window),
        lead_time: Spread::of(finished.iter().map(|done| done.lead_seconds)),
        cycle_time: Spread::of(finished.iter().filter_map(|done| done.cycle_seconds)),
        time_in_status: statuses.iter().cloned().map(in_status).filter(|row| row.spread.items > 0).collect(),
        time_blocked: time_where(&|item| item.card.blocker.is_some()),
        time_awaiting_acceptance: time_where(&awaits_acceptance),
        rework: Rework::of(&measured, &statuses, &window),
        agents: agents(events, &window),
        sprints: sprints.map(|sprint| SprintLoad::of(sprint, &board.cards)).collect(),
        burn_up: burn_up::burn_up(board, records, &timelines, now)?,
        finished,
        window,
        timelines,
    })
}

/// An epic only groups other items, so measuring it would count their time twice.
fn is_epic(item: &Summary) -> bool {
    item.card.kind.as_deref().is_some_and(|kind| kind.eq_ignore_ascii_case("epic"))
}

fn awaits_acceptance(item: &Summary) -> bool {
    item.card.stage == Stage::InReview && item.card.acceptance_owner.is_some()
}

fn finished(timelines: &[&Timeline], window: &Range<Time>) -> Vec<FinishedItem> {
    let of = |line: &&Timeline| {
        let at = line.finished().filter(|at| *at >= window.start)?;
        let since = |start: Time| (at - start).num_seconds();
        Some(FinishedItem {
            item: line.id.clone(),
            time: time::show(at),
            lead_seconds: since(line.created()?),
            cycle_seconds: line.started().map(since),
            at,
            points: line.last()?.card.points,
        })
    };
    let mut finished: Vec<FinishedItem> = timelines.iter().filter_map(of).collect();
    finished.sort_by_key(|done| done.at);
    finished
}

fn agents(events: &[&Event], window: &Range<Time>) -> Vec<AgentClaims> {
    let mut agents: BTreeMap<String, AgentClaims> = BTreeMap::new();
    let mut count = |item: Option<&Summary>, counter: fn(&mut AgentClaims) -> &mut usize| {
        let Some(holder) = item.and_then(|item| item.holder.as_ref()) else { return };
        let new = || AgentClaims { agent: holder.clone(), ..AgentClaims::default() };
        *counter(agents.entry(holder.to_lowercase()).or_insert_with(new)) += 1;
    };
    for event in events.iter().filter(|event| event.time >= window.start) {
        match event.kind {
            Kind::Claim => count(event.after.as_deref(), |agent| &mut agent.claims),
            Kind::Reclaim => {
                count(event.after.as_deref(), |agent| &mut agent.reclaims);
                count(event.before.as_deref(), |agent| &mut agent.overtaken);
            }
            _ => {}
        }
    }
    agents.into_values().collect()
}

impl Throughput {
    fn of(finished: &[FinishedItem], points: i64, window: &Range<Time>) -> Self {
        let (week, period) = (TimeDelta::weeks(1), window.end - window.start);
        let day = window.start.date_naive();
        let monday =
            day.and_time(NaiveTime::MIN).and_utc() - TimeDelta::days(day.weekday().num_days_from_monday().into());
        let mondays = std::iter::successors(Some(monday), |start| start.checked_add_signed(week));
        let before = |time: Time| finished.partition_point(|done| done.at < time);
        let weeks = mondays
            .take_while(|start| *start <= window.end)
            .map(|start| Week { start: start.date_naive().to_string(), items: before(start + week) - before(start) });
        let rate = finished.len() as f64 * week.as_seconds_f64() / period.as_seconds_f64();
        let items_per_week = (period >= TimeDelta::days(1)).then(|| (rate * 100.0).round() / 100.0);
        Self { items: finished.len(), points, items_per_week, weeks: weeks.collect() }
    }
}

impl Spread {
    fn of(seconds: impl Iterator<Item = i64>) -> Self {
        let mut sorted: Vec<i64> = seconds.collect();
        sorted.sort_unstable();
        let items = sorted.len();
        let ranked = |rank: usize| sorted.get(rank.checked_sub(1)?).copied();
        Self {
            items,
            median_seconds: ranked(items.div_ceil(2)).zip(ranked(items / 2 + 1)).map(|(low, high)| low.midpoint(high)),
            p85_seconds: ranked((items * 85).div_ceil(100)),
            total_seconds: sorted.iter().copied().fold(0, i64::saturating_add),
        }
    }
}

impl Rework {
    fn of(timelines: &[&Timeline], statuses: &[String], window: &Range<Time>) -> Self {
        let mut rework = Self { times: 0, items: Vec::new() };
        for line in timelines {
            let steps = line.spans.windows(2).filter(|pair| pair[1].time.start >= window.start);
            let times = steps.filter(|pair| is_sent_back(&pair[0].item, &pair[1], statuses)).count();
            if times > 0 {
                rework.times += times;
                rework.items.push(line.id.clone());
            }
        }
        rework
    }
}

fn is_sent_back(before: &Summary, next: &Span, statuses: &[String]) -> bool {
    let after = &next.item;
    let was_handed_in = before.card.stage == Stage::InReview || before.is_delivered() && !before.is_archived();
    if !was_handed_in || after.card.stage >= before.card.stage {
        return false;
    }
    // A status that says nothing of itself, such as `testing`, reads as backlog wherever the board has it.
    let column = |item: &Summary| statuses.iter().position(|status| status.eq_ignore_ascii_case(&item.status));
    let is_onwards = after.card.stage == Stage::Backlog && column(after) > column(before);
    let is_by_holder =
        before.holder.as_ref().zip(next.actor.as_ref()).is_some_and(|(holder, actor)| same_handle(holder, actor));
    let is_own_release = is_by_holder && before.card.stage.is_open() && after.holder.is_none();
    !is_onwards && !is_own_release
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let figures = |spread: Spread| (spread.median_seconds, spread.p85_seconds);
        assert_eq!(figures(Spread::of(1..=20)), (Some(10), Some(17)));
        assert_eq!(figures(Spread::of([30, 10].into_iter())), (Some(20), Some(30)));
        assert_eq!(figures(Spread::of([7].into_iter())), (Some(7), Some(7)));
        assert_eq!(figures(Spread::of([].into_iter())), (None, None));
    }
}
