//! `status` as a table and as JSON.

use chrono::TimeDelta;
use owo_colors::OwoColorize;
use serde::Serialize;

use super::table::{Row, board_label, points, row, section};
use super::{harmless, json};
use crate::base::error::Result;
use crate::base::words::{count, duration, list};
use crate::query::sprint::SprintLoad;
use crate::query::status::{BoardStatus, HeldItem, NamedItem, Shown, Status, StatusSource};

/// Of the lists that can be as long as the board, the table shows so many rows.
const MOST_ROWS: usize = 20;

#[derive(Serialize)]
struct StatusJson<'a> {
    version: u32,
    boards: &'a [BoardStatus],
    shown: Option<&'a Shown>,
    behind: Option<&'a str>,
    unsettled_faults: usize,
    error: Option<json::JsonError<'a>>,
}

pub fn as_json(status: &Result<Status>) -> String {
    let (boards, behind) =
        status.as_ref().map(|status| (&status.boards[..], status.behind.as_deref())).unwrap_or_default();
    json::to_line(&StatusJson {
        version: json::VERSION,
        boards,
        shown: status.as_ref().ok().and_then(|status| status.shown.as_ref()),
        behind,
        unsettled_faults: status.as_ref().map_or(0, |status| status.faults),
        error: status.as_ref().err().map(json::JsonError::of),
    })
}

pub fn as_table(status: &Status) -> String {
    let boards: Vec<String> = status.boards.iter().map(board).collect();
    let behind = status.behind.as_deref().map(|branch| {
        format!("{} is ahead of this work tree; `kanban-guard status --landed` shows it.\n\n", harmless(branch))
    });
    let faults = (status.faults > 0).then(|| {
        format!(
            "The board branch has {}; `kanban-guard audit` says what to do.\n\n",
            count(status.faults, "unsettled fault")
        )
    });
    let shown = status.shown.as_ref().map(which_board);
    match (boards.is_empty(), faults) {
        (true, None) => "No board found. `kanban-guard init` starts one.\n".into(),
        (_, faults) => shown.into_iter().chain(faults).chain(behind).chain([boards.join("\n")]).collect(),
    }
}

fn which_board(shown: &Shown) -> String {
    let place = match &shown.place {
        StatusSource::WorkTree => "in this work tree".to_owned(),
        StatusSource::Commit { name } => format!("in the commit {name}"),
        StatusSource::BoardBranch { name, current: true } => format!("on {name}, as it is now"),
        StatusSource::BoardBranch { name, current: false } => format!("on {name}, as it was last fetched"),
    };
    let age = match shown.seconds_old.and_then(TimeDelta::try_seconds) {
        Some(age) if age.num_minutes() == 0 => " Its last change is under a minute old.".to_owned(),
        Some(age) => format!(" Its last change is {} old.", duration(age)),
        None => String::new(),
    };
    format!("{}\n\n", harmless(&format!("This is the board {place}.{age}")))
}

fn board(status: &BoardStatus) -> String {
    let claims = |expired: bool| {
        let held = status.claims.iter().filter(|held| held.expired == expired);
        held.map(|held| about(&held.named, row![&held.holder, lease(held)])).collect()
    };
    let blocked = status.blocked.iter().map(|item| {
        let [owner, action] = [&item.owner, &item.action_needed].map(|text| text.as_deref().unwrap_or("?"));
        about(&item.named, row![owner, action, waited(item.seconds_waited)])
    });
    let in_review = status.in_review.iter().map(|item| {
        let owner = item.acceptance_owner.as_ref();
        let awaited = owner.map_or_else(|| "needs no acceptance".into(), |owner| format!("awaits {owner}"));
        about(&item.named, row![awaited, waited(item.seconds_waited)])
    });
    let claimable = status.claimable.iter().map(|named| about(named, Vec::new()));
    let waiting =
        status.waiting.iter().map(|item| about(&item.named, row![format!("for {}", list(&item.waits_for, "and"))]));
    let sections = [
        section("Not read", status.note.iter().map(|note| row![note]).collect()),
        section(
            "Columns",
            status.columns.iter().map(|column| row![&column.status, column.count.to_string()]).collect(),
        ),
        section("Open sprint", status.open_sprints.iter().flat_map(sprint).collect()),
        section("In doubt", status.in_doubt.iter().map(|named| about(named, Vec::new())).collect()),
        section("Held", claims(false)),
        section("Expired claims", claims(true)),
        section("In review", in_review.collect()),
        section("Blocked", blocked.collect()),
        section("Done, not merged", status.unmerged.iter().map(|named| about(named, Vec::new())).collect()),
        section(
            "Failed before",
            status.failed.iter().map(|it| about(&it.named, row![count(it.failures, "time")])).collect(),
        ),
        shortened("Can be claimed now", claimable, "list --ready"),
        shortened("Waiting", waiting, "list"),
        section(
            "Accepted points",
            status.sprints.iter().map(|done| row![&done.sprint, done.accepted_points.to_string()]).collect(),
        ),
        section(
            "Unreadable (`kanban-guard check` says why)",
            status.unreadable.iter().map(|path| row![path]).collect(),
        ),
    ];
    format!("{}\n{}", board_label(status.format, &status.path).bold().underline(), sections.concat())
}

fn about<'a>(named: &'a NamedItem, middle: Row<'a>) -> Row<'a> {
    let end = row![named.priority.as_deref().unwrap_or_default(), points(named.points), &named.title];
    [row![&named.item], middle, end].concat()
}

fn shortened<'a>(title: &str, rows: impl ExactSizeIterator<Item = Row<'a>>, command: &str) -> String {
    let rest = rows.len().checked_sub(MOST_ROWS).filter(|rest| *rest > 0);
    let rest = rest.map(|rest| format!("  and {rest} more: kanban-guard {command}\n"));
    section(title, rows.take(MOST_ROWS).collect()) + &rest.unwrap_or_default()
}

fn sprint(load: &SprintLoad) -> Vec<Row<'_>> {
    let against = |planned: i64, capacity: Option<i64>| match capacity {
        Some(capacity) if planned > capacity => format!(", over its capacity of {capacity}"),
        Some(capacity) => format!(", of a capacity of {capacity}"),
        None => String::new(),
    };
    let ends = load.end.as_ref().map(|end| format!("until {end}"));
    let heading: Vec<String> = load.goal.iter().cloned().chain(ends).collect();
    vec![
        row![&load.sprint, heading.join(", ")],
        row![
            "points",
            format!("{} done, {} planned{}", load.done_points, load.points, against(load.points, load.capacity_points))
        ],
        row!["acceptances", format!("{} planned{}", load.actions, against(load.actions, load.capacity_actions))],
    ]
}

fn waited(seconds: Option<i64>) -> String {
    seconds.and_then(TimeDelta::try_seconds).map(|span| format!("for {}", duration(span))).unwrap_or_default()
}

fn lease(held: &HeldItem) -> String {
    match held.seconds_left.and_then(TimeDelta::try_seconds) {
        Some(left) if held.expired => format!("ran out {} ago", duration(left)),
        Some(left) => format!("{} left", duration(left)),
        None => "no lease".into(),
    }
}
