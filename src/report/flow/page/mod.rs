//! The flow report as one HTML page that loads nothing. maud escapes every text that comes from the repository.

mod board;
mod charts;
mod graph;
mod plot;

use std::collections::HashMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{ABOUT_TIMES, Table, span};
use crate::base::words::{clip, count};
use crate::boards::Stage;
use crate::document::Time;
use crate::git::{Oid, short};
use crate::query::board::OpenBoard;
use crate::query::cards::{Filter, Listed, Summary};
use crate::query::flow::{Flow, Spread, Timeline, awaits_acceptance};
use crate::report::harmless;
use crate::report::reading::minute;
use crate::report::table::board_label;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// With so many cards the page is still under 2 MB.
const MOST_CARDS: usize = 2000;
const MOST_ALERTS: usize = 12;
/// The style sheet has a class `cN` for each, and one more for done.
const COLOURS: usize = 7;

/// Where the figures come from.
pub struct Origin<'a> {
    pub branch: &'a str,
    pub commit: Oid,
    pub now: Time,
    /// Why they may be incomplete.
    pub notes: &'a [String],
}

pub fn render(boards: &[OpenBoard<'_>], flows: &[Flow], origin: &Origin<'_>) -> String {
    let sections = boards.iter().zip(flows).enumerate();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Flow report" }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "Flow report" }
                    p.muted { (text(origin.branch)) " at " code { (short(origin.commit)) } ", " (minute(origin.now)) " UTC" }
                    @for note in origin.notes { p.note { "Note: " (harmless(note)) } }
                }
                main {
                    @for (number, (board, flow)) in sections {
                        (Section::new(number, board, flow, MOST_CARDS / boards.len()).render())
                    }
                }
                footer.muted { (ABOUT_TIMES) " Made by " code { "kanban-guard report" } "." }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}

/// Text from the repository, of a readable length and with nothing that reorders what stands around it.
fn text(written: &str) -> String {
    harmless(&clip(written))
}

/// One board's part of the page.
struct Section<'a> {
    number: usize,
    board: &'a OpenBoard<'a>,
    flow: &'a Flow,
    /// The items that have a card: the open ones best first, then the latest closed ones.
    shown: Vec<&'a Listed>,
    places: HashMap<&'a str, usize>,
    /// Each status with its class of colour.
    statuses: Vec<(String, String)>,
}

impl<'a> Section<'a> {
    fn new(number: usize, board: &'a OpenBoard<'a>, flow: &'a Flow, most_cards: usize) -> Self {
        let mut shown = board.cards.best_first(&Filter::default());
        shown.sort_by_cached_key(|item| {
            let (stage, line) = (item.summary.card.stage, flow.timelines.get(&item.summary.id));
            let closed = line.and_then(|line| line.since(|item| !item.card.stage.is_open()));
            (!stage.is_under_way(), !stage.is_open(), std::cmp::Reverse(closed))
        });
        shown.truncate(most_cards);
        let places = shown.iter().zip(0..).map(|(item, place)| (item.summary.id.as_str(), place)).collect();
        Self { number, board, flow, shown, places, statuses: coloured(board) }
    }

    fn now(&self) -> Time {
        self.flow.window.end
    }

    fn timeline(&self, item: &Listed) -> Option<&'a Timeline> {
        self.flow.timelines.get(&item.summary.id)
    }

    fn column_of(&self, status: &str) -> Option<usize> {
        self.statuses.iter().position(|(name, _)| name.eq_ignore_ascii_case(status))
    }

    fn colour(&self, status: &str) -> &str {
        self.column_of(status).map_or("c0", |column| &self.statuses[column].1)
    }

    /// Ids can hold anything, so a card's anchor is its place.
    fn anchor(&self, place: usize) -> String {
        format!("i{}-{place}", self.number)
    }

    /// Where the card of `id` is, if it has one.
    fn href(&self, id: &str) -> Option<String> {
        self.places.get(id).map(|place| format!("#{}", self.anchor(*place)))
    }

    fn link(&self, id: &str) -> Markup {
        html! { a href=[self.href(id)] { (text(id)) } }
    }

    fn render(&self) -> Markup {
        let (flow, part) = (self.flow, |name: &str| format!("{name}{}", self.number));
        html! {
            section.report {
                div.bar {
                    h2 { (board_label(flow.format, &flow.path)) }
                    @if !flow.timelines.is_empty() {
                        nav aria-label="Sections" {
                            @for name in ["Charts", "Board", "Figures"] { a href={ "#" (part(name)) } { (name) } }
                        }
                    }
                }
                @if flow.timelines.is_empty() {
                    p.panel.empty { "This board has no items yet. Add the first with " code { "kanban-guard new TITLE" } "." }
                } @else {
                    (self.tiles())
                    (self.alerts())
                    div.grid id=(part("Charts")) {
                        (charts::cumulative_flow(self))
                        (charts::cycle_times(self))
                        (charts::burn_up(self))
                        (charts::ageing(self))
                    }
                    (graph::dependencies(self))
                    div id=(part("Board")) { (board::render(self)) }
                    div.grid id=(part("Figures")) {
                        (figures("Where the time goes", super::times(flow)))
                        (charts::throughput(self))
                        (figures("Velocity", super::sprints(flow)))
                        (figures("Claims by agent", super::agents(flow)))
                    }
                }
            }
        }
    }

    fn tiles(&self) -> Markup {
        let flow = self.flow;
        let tile = |name: &str, value: String, detail: String| {
            html! {
                div.panel { dt { (name) } dd.value { (value) } dd.muted { (detail) } }
            }
        };
        let timed = |name: &str, spread: Spread| match spread.p85_seconds {
            Some(_) => {
                tile(name, span(spread.median_seconds), format!("median; 85% within {}", span(spread.p85_seconds)))
            }
            None => tile(name, span(None), "none measured yet".to_owned()),
        };
        let stages = || self.board.cards.iter().map(|item| item.summary.card.stage);
        let claimable = self.board.cards.claimable(&Filter::default()).len();
        let rate = flow.throughput.items_per_week.map(|rate| format!("{rate:.1} a week ")).unwrap_or_default();
        html! {
            dl.tiles {
                (tile("Finished", flow.throughput.items.to_string(), format!("{rate}since {}", flow.window.start.format("%-d %b %Y"))))
                (tile("Under way", stages().filter(|stage| stage.is_under_way()).count().to_string(), format!("{claimable} can be claimed")))
                (timed("Cycle time", flow.cycle_time))
                (timed("Lead time", flow.lead_time))
                (timed("Acceptance wait", flow.time_awaiting_acceptance))
                (tile("Rework", flow.rework.times.to_string(), format!("{} sent back", count(flow.rework.items.len(), "item"))))
            }
        }
    }

    /// What waits for a person, longest wait first.
    fn alerts(&self) -> Markup {
        let mut alerts: Vec<(Time, &Listed, &str, String)> = Vec::new();
        for item in self.board.cards.iter().filter(|item| item.summary.card.stage.is_open()) {
            let (summary, card) = (&item.summary, &item.summary.card);
            let since = |holds: fn(&Summary) -> bool| {
                self.timeline(item).and_then(|line| line.since(holds)).unwrap_or(self.now())
            };
            let known = |name: &Option<String>| text(name.as_deref().unwrap_or("?"));
            if let Some(blocker) = &card.blocker {
                let what = format!("{}: {}", known(&blocker.owner), known(&blocker.action_needed));
                alerts.push((since(|item| item.card.blocker.is_some()), item, "Blocked", what));
            }
            if awaits_acceptance(summary) {
                alerts.push((
                    since(awaits_acceptance),
                    item,
                    "To accept",
                    format!("awaits {}", known(&card.acceptance_owner)),
                ));
            }
            if let Some(end) = summary.lease_until.filter(|_| summary.has_expired(self.now())) {
                alerts.push((end, item, "Lease ran out", format!("held by {}", known(&summary.holder))));
            }
        }
        alerts.sort_by_key(|(since, ..)| *since);
        html! {
            div.panel {
                h3 { "Needs attention" }
                @if alerts.is_empty() { p.muted { "Nothing is blocked, overdue or waiting for acceptance." } }
                ul.alerts {
                    @for (since, item, kind, what) in alerts.iter().take(MOST_ALERTS) {
                        li {
                            span.tag { (kind) }
                            span { (self.link(&item.summary.id)) " " bdi { (text(&item.summary.card.title)) } " " bdi.muted { "(" (what) ")" } }
                            span.muted { (span(Some((self.now() - *since).num_seconds()))) }
                        }
                    }
                }
                (rest(alerts.len(), MOST_ALERTS, "with the longest wait"))
            }
        }
    }
}

/// Done is green on every board. With nothing done yet, the last status is taken for it.
fn coloured(board: &OpenBoard<'_>) -> Vec<(String, String)> {
    let statuses = board.statuses();
    let done = board.cards.iter().find(|item| item.summary.card.stage == Stage::Done).map(|item| &item.summary.status);
    let done = done.or(statuses.last()).cloned().unwrap_or_default();
    let class = |place: usize, status: &str| match status.eq_ignore_ascii_case(&done) {
        true => "done".to_owned(),
        false => format!("c{}", place % COLOURS),
    };
    statuses.iter().enumerate().map(|(place, status)| (status.clone(), class(place, status))).collect()
}

/// Says that a list is cut, if it is. `which` completes "the 12 …".
fn rest(all: usize, shown: usize, which: &str) -> Markup {
    html! { @if all > shown { p.muted { "Showing the " (shown) " " (which) ", of " (all) "." } } }
}

fn figures(title: &str, table: Table<'_>) -> Markup {
    html! {
        @if !table.rows.is_empty() {
            div.panel {
                h3 { (title) }
                table {
                    thead { tr { @for name in table.heading { th scope="col" { (name) } } } }
                    tbody { @for row in &table.rows { tr { @for cell in row { td { (text(cell)) } } } } }
                }
            }
        }
    }
}
