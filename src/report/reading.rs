//! `list`, `show` and `log` as text and as JSON.

use owo_colors::OwoColorize;
use serde::Serialize;

use super::table::{Row, board_label, points, row, section, table};
use super::{harmless, json, review};
use crate::act::reading::Freshness;
use crate::base::error::Error;
use crate::base::words::{count, duration, list};
use crate::boards::Stage;
use crate::document::{Time, time};
use crate::git::short;
use crate::query::cards::{Cards, Listed, Summary};
use crate::query::history::{Event, History, Kind};
use crate::query::list::Matches;
use crate::query::show::{Details, EpicProgress, RelatedItem};
use crate::query::work::WorkState;

/// The JSON object of a reading command, with the keys of `answer` beside those that all of them have.
pub fn as_json(answer: Result<impl Serialize, &Error>, freshness: &Freshness) -> String {
    #[derive(Serialize)]
    struct Report<'a, T> {
        version: u32,
        #[serde(flatten)]
        answer: Option<T>,
        offline: bool,
        error: Option<json::JsonError<'a>>,
    }
    let (error, offline) =
        (answer.as_ref().err().copied().map(json::JsonError::of), !matches!(freshness, Freshness::Current));
    json::to_line(&Report { version: json::VERSION, answer: answer.ok(), offline, error })
}

/// What to say when the board may have moved on.
pub fn staleness(freshness: &Freshness) -> Option<String> {
    const SHOWN: &str = "this is the board as it was last fetched";
    match freshness {
        Freshness::Current => None,
        Freshness::NotFetched => Some(format!("{SHOWN}.")),
        Freshness::FetchFailed(error) => Some(format!("{SHOWN}: {}", error.cause)),
    }
}

/// A line for stderr.
pub fn note(text: &str) -> String {
    format!("{} {}\n", "note:".bold(), harmless(text))
}

pub fn items(matches: &[Matches<'_>], now: Time) -> String {
    let of_board = |found: &Matches<'_>| {
        let rows = found.items.iter().map(|item| item_row(&found.board.cards, item, now)).collect();
        match matches.len() {
            1 => table(rows, ""),
            _ => section(&board_label(found.board.at.format().name(), found.board.root()), rows),
        }
    };
    matches.iter().map(of_board).collect()
}

fn item_row<'a>(cards: &Cards, item: &'a Listed, now: Time) -> Row<'a> {
    let (summary, card) = (&item.summary, &item.summary.card);
    let priority = card.priority.as_ref().map_or("", |priority| &priority.name);
    row![&summary.id, priority, points(card.points), &summary.status, remark(cards, item, now), &card.title]
}

/// Who has the item, and what it waits for, in a few words.
pub fn remark(cards: &Cards, item: &Listed, now: Time) -> String {
    let (summary, card) = (&item.summary, &item.summary.card);
    let mut remarks: Vec<String> = Vec::new();
    remarks.extend(item.is_in_doubt.then(|| "in doubt".to_owned()));
    remarks.extend(card.superseded_by.as_ref().map(|other| format!("superseded by {other}")));
    if item.is_unmerged {
        remarks.push("not merged".to_owned());
    }
    if let failures @ 1.. = summary.failures() {
        remarks.push(format!("failed {}", count(failures, "time")));
    }
    if card.stage.is_open() {
        if summary.work.is_sent_back && card.stage != Stage::InReview {
            remarks.push("sent back".to_owned());
        }
        remarks.extend(summary.holder.clone());
        remarks.extend(summary.has_expired(now).then(|| "lease ran out".to_owned()));
        let accepter = card.acceptance_owner.as_ref().filter(|_| card.stage == Stage::InReview);
        remarks.extend(accepter.map(|owner| format!("awaits {owner}")));
        let blocker = card.blocker.as_ref().map(|blocker| blocker.owner.as_deref().unwrap_or("?"));
        remarks.extend(blocker.map(|owner| format!("blocked on {owner}")));
        remarks.extend(match cards.awaited(item).as_slice() {
            [] => None,
            [first, _, _, ..] => Some(format!("waits for {first} and more")),
            few => Some(format!("waits for {}", list(few, "and"))),
        });
    }
    remarks.join(", ")
}

pub fn details(details: &Details, now: Time) -> String {
    let (view, card) = (&details.item.view, &details.summary.card);
    let is_handed_in = card.stage >= Stage::InReview && details.summary.generation > 0;
    let has_work = is_handed_in || details.work.state != WorkState::None;
    let facts = [
        ("Status", Some(review::status(&view.status, card.stage, &details.work))),
        ("Held by", claim(&details.summary, now)),
        ("Work", has_work.then(|| review::summary(&details.work))),
        ("Progress", details.progress.as_ref().map(progress)),
        ("Type", card.kind.clone()),
        ("Priority", card.priority.as_ref().map(|priority| priority.name.clone())),
        ("Points", card.points.map(|points| points.to_string())),
        ("Epic", card.epic.clone()),
        ("Sprint", card.sprint.clone()),
        ("Acceptance", card.acceptance_owner.as_ref().map(|owner| format!("by {owner}"))),
        ("Superseded by", card.superseded_by.clone()),
        ("File", Some(view.path.clone())),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some(row![name, value?])).collect();
    let whole_lines = |lines: &mut dyn Iterator<Item = &str>, indent: &str| -> String {
        lines.map(|line| format!("{indent}{}\n", harmless(&line.replace('\t', "    ")))).collect()
    };
    let titled = |title: &str, lines: &[String]| match lines {
        [] => String::new(),
        _ => format!("\n{}\n{}", title.bold(), whole_lines(&mut lines.iter().map(String::as_str), "  ")),
    };
    let blocker = card.blocker.iter().filter(|_| details.summary.holder.is_some()).map(|blocker| {
        let [owner, action] = [&blocker.owner, &blocker.action_needed].map(|text| text.as_deref().unwrap_or("?"));
        format!("{owner}: {action}")
    });
    [
        format!("{}\n", harmless(&format!("{}  {}", view.id, view.title)).bold()),
        table(facts, "  "),
        format!("\n{}", whole_lines(&mut details.item.body.trim_matches('\n').lines(), "")),
        section("Depends on", details.depends_on.iter().map(related).collect()),
        section("Its items", details.children.iter().map(related).collect()),
        section("Needed by", details.dependents.iter().map(related).collect()),
        titled("Blocked on", &blocker.collect::<Vec<_>>()),
        titled("Cannot be claimed", if details.is_viewers { &[] } else { details.obstacle.as_slice() }),
        titled("Next", &details.next.iter().cloned().map(String::from).collect::<Vec<_>>()),
    ]
    .concat()
}

fn claim(item: &Summary, now: Time) -> Option<String> {
    let lease = item.lease_until.filter(|_| item.in_progress).map(|end| match item.has_expired(now) {
        true => format!(", lease ran out {} ago", duration(now - end)),
        false => format!(", {} left", duration(end - now)),
    });
    Some(format!("{} (generation {}){}", item.holder.as_ref()?, item.generation, lease.unwrap_or_default()))
}

fn progress(progress: &EpicProgress) -> String {
    let EpicProgress { items, done_items, points, done_points } = progress;
    let points = if *points > 0 { format!(", {done_points} of {points} points") } else { String::new() };
    format!("{done_items} of {items} done{points}")
}

fn related(item: &RelatedItem) -> Row<'_> {
    let replaces = item.replaces.as_ref().map(|named| format!("replaces {named}")).unwrap_or_default();
    let status =
        [item.status.as_deref().unwrap_or("missing"), if item.unmerged { ", not merged" } else { "" }].concat();
    row![&item.id, status, replaces, item.title.as_deref().unwrap_or_default()]
}

#[derive(Serialize)]
pub struct EventView {
    commit: String,
    time: String,
    actor: String,
    item: String,
    kind: Kind,
    from: Option<String>,
    to: Option<String>,
    holder: Option<String>,
    subject: String,
}

pub fn event_views(history: &History) -> Vec<EventView> {
    let view = |(_, event): &(usize, Event)| EventView {
        commit: event.commit.to_string(),
        time: time::show(event.time),
        actor: event.actor.to_string(),
        item: event.item.clone(),
        kind: event.kind,
        from: event.before.as_ref().map(|item| item.status.clone()),
        to: event.after.as_ref().map(|item| item.status.clone()),
        holder: event.after.as_ref().and_then(|item| item.holder.clone()),
        subject: event.subject.to_string(),
    };
    history.events.iter().map(view).collect()
}

pub fn events(history: &History) -> String {
    let rows = history.events.iter().map(|(_, event)| {
        let (kind, what) = step(event);
        row![minute(event.time), short(event.commit), &*event.actor, &event.item, kind, what]
    });
    table(rows.collect(), "")
}

/// "2026-06-01 09:00", in UTC.
pub fn minute(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

pub fn step(event: &Event) -> (&'static str, String) {
    let (before, after) = (event.before.as_deref(), event.after.as_deref());
    let status = |item: Option<&Summary>| item.map_or_else(|| "off the board".to_owned(), |item| item.status.clone());
    let holder = |item: Option<&Summary>| item.and_then(|item| item.holder.clone()).unwrap_or_default();
    let claim = || format!("{}, generation {}", holder(after), after.map_or(0, |item| item.generation));
    let lease = after.and_then(|item| item.lease_until).map(|end| format!("until {}", minute(end)));
    match event.kind {
        Kind::Create => ("create", format!("in {}", status(after))),
        Kind::Claim => ("claim", format!("for {}", claim())),
        Kind::Reclaim => ("reclaim", format!("from {} for {}", holder(before), claim())),
        Kind::Heartbeat => ("heartbeat", lease.unwrap_or_default()),
        Kind::Release => ("release", format!("{} -> {}", status(before), status(after))),
        Kind::Move => ("move", format!("{} -> {}", status(before), status(after))),
        Kind::Edit => ("edit", event.subject.to_string()),
        Kind::Work => ("work", event.subject.to_string()),
    }
}
