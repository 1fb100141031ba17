//! `board.md`: the stories under a heading for each status.

use std::cmp::Reverse;

use super::{Sheet, cell, total};
use crate::base::words::list;
use crate::boards::Stage;
use crate::document::edit::escape::literal;
use crate::document::time::date_or_timestamp;
use crate::query::cards::{Cards, Filter, Listed, by_number};

/// How many closed stories of each kind are listed.
const LATEST_SHOWN: usize = 20;

pub fn write(sheet: &mut Sheet, cards: &Cards, mut statuses: Vec<String>) {
    sheet.block("# Board");
    sheet.block("The best story of each status comes first. [status.md](status.md) shows what needs attention.");
    let (superseded, stories): (Vec<&Listed>, Vec<&Listed>) =
        cards.best_first(&Filter::default()).into_iter().partition(|story| story.summary.card.superseded_by.is_some());
    let mut unknown: Vec<&String> = stories.iter().map(|story| &story.summary.status).collect();
    unknown.retain(|status| !statuses.contains(status));
    unknown.sort();
    unknown.dedup();
    statuses.extend(unknown.into_iter().cloned());
    for status in &statuses {
        sheet.block(&format!("## {}", literal(if status.is_empty() { "no status" } else { status })));
        let column: Vec<&Listed> = stories.iter().copied().filter(|story| story.summary.status == *status).collect();
        match column.first().map(|story| story.summary.card.stage) {
            Some(Stage::Done) => closed(sheet, column, "Points", |story| cell(story.summary.card.points.as_ref())),
            _ => open(sheet, cards, &column),
        }
    }
    if !superseded.is_empty() {
        sheet.block("## superseded");
        closed(sheet, superseded, "By", |story| cell(story.summary.card.superseded_by.as_ref()));
    }
    if !cards.unreadable.is_empty() {
        let paths = list(cards.unreadable.iter().map(|path| literal(path)), "and");
        sheet.block("## unreadable");
        sheet.block(&format!("`kanban-guard check` says why these are left out: {paths}."));
    }
}

fn open(sheet: &mut Sheet, cards: &Cards, stories: &[&Listed]) {
    if !stories.is_empty() {
        sheet.block(&format!("{}.", total(stories)));
    }
    sheet.table(stories, ["Priority", "Points", "Holder", "Notes"], |story| {
        let (card, awaited) = (&story.summary.card, cards.awaited(story));
        let notes = [
            card.kind.clone().filter(|kind| kind != "story"),
            card.sprint.as_ref().map(|sprint| format!("sprint {sprint}")),
            card.blocker.as_ref().map(|_| "blocked".to_owned()),
            (!awaited.is_empty()).then(|| format!("waits for {}", list(awaited, "and"))),
        ];
        [
            cell(card.priority.as_ref().map(|priority| &priority.name)),
            cell(card.points.as_ref()),
            cell(story.summary.holder.as_ref()),
            notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]
    });
}

fn closed(sheet: &mut Sheet, mut stories: Vec<&Listed>, heading: &str, about: impl Fn(&Listed) -> String) {
    let completed = |story: &Listed| story.summary.card.completed.as_deref().and_then(date_or_timestamp);
    let latest =
        if stories.len() > LATEST_SHOWN { format!(" These are the latest {LATEST_SHOWN}.") } else { String::new() };
    sheet.block(&format!("{}.{latest}", total(&stories)));
    stories.sort_by_cached_key(|&story| Reverse((completed(story), by_number(&story.summary.id))));
    stories.truncate(LATEST_SHOWN);
    sheet.table(&stories, [heading, "Completed"], |story| {
        [about(story), cell(completed(story).map(|time| time.date_naive()).as_ref())]
    });
}
