//! `status` as a table and as JSON.

use chrono::TimeDelta;
use owo_colors::OwoColorize;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{harmless, json};
use crate::base::error::Result;
use crate::base::words::{clip, duration};
use crate::query::status::{BoardStatus, Held};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    boards: &'a [BoardStatus],
    error: Option<json::Failure<'a>>,
}

pub fn as_json(status: &Result<Vec<BoardStatus>>) -> String {
    let (boards, error) = (status.as_deref().unwrap_or_default(), status.as_ref().err().map(json::Failure::of));
    json::to_line(&Report { version: json::VERSION, boards, error })
}

pub fn as_table(boards: &[BoardStatus]) -> String {
    if boards.is_empty() { "No board found.\n".into() } else { boards.iter().map(board).collect::<Vec<_>>().join("\n") }
}

fn board(status: &BoardStatus) -> String {
    let title = harmless(&format!("{} at {}/", status.format, if status.path.is_empty() { "." } else { &status.path }));
    let claims = |expired: bool| {
        let row =
            |held: &Held| vec![held.named.item.clone(), held.holder.clone(), lease(held), held.named.title.clone()];
        status.claims.iter().filter(|held| held.expired == expired).map(row).collect()
    };
    let blocked = status.blocked.iter().map(|blocked| {
        let known = |text: &Option<String>| text.clone().unwrap_or_else(|| "?".into());
        vec![blocked.named.item.clone(), known(&blocked.owner), known(&blocked.action_needed)]
    });
    let in_review = status.in_review.iter().map(|item| {
        let awaited = item
            .acceptance_owner
            .as_ref()
            .map_or_else(|| "needs no acceptance".into(), |owner| format!("awaits {owner}"));
        vec![item.named.item.clone(), awaited, item.named.title.clone()]
    });
    let tables: [(&str, Vec<Vec<String>>); 9] = [
        ("Not read", status.note.iter().map(|note| vec![note.clone()]).collect()),
        (
            "Columns",
            status.columns.iter().map(|column| vec![column.status.clone(), column.count.to_string()]).collect(),
        ),
        ("Held", claims(false)),
        ("Expired claims", claims(true)),
        ("In review", in_review.collect()),
        ("Blocked", blocked.collect()),
        (
            "Can be claimed now",
            status.claimable.iter().map(|named| vec![named.item.clone(), named.title.clone()]).collect(),
        ),
        (
            "Accepted points",
            status
                .sprints
                .iter()
                .map(|sprint| vec![sprint.sprint.clone(), sprint.accepted_points.to_string()])
                .collect(),
        ),
        (
            "Unreadable (`kanban-guard check` says why)",
            status.unreadable.iter().map(|path| vec![path.clone()]).collect(),
        ),
    ];
    let tables = tables
        .iter()
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(name, rows)| format!("\n{}\n{}", name.bold(), table(rows)));
    format!("{}\n{}", title.bold().underline(), tables.collect::<String>())
}

fn lease(held: &Held) -> String {
    match held.seconds_left.and_then(TimeDelta::try_seconds) {
        Some(left) if held.expired => format!("ran out {} ago", duration(left)),
        Some(left) => format!("{} left", duration(left)),
        None => "no lease".into(),
    }
}

fn table(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| harmless(&clip(cell))).collect()).collect();
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.width())))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
