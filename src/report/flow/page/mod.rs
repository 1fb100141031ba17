//! The flow report as one HTML page that loads nothing, and the parts of it that the desk shows too.

mod board;
mod charts;
mod graph;
mod plot;

use std::collections::HashSet;

use maud::{Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{ABOUT_TIMES, Table, span};
use crate::base::words::count;
use crate::document::Time;
use crate::git::{Oid, short};
use crate::query::attention::Wait;
use crate::query::board::OpenBoard;
use crate::query::cards::{Filter, Listed};
use crate::query::flow::{Flow, Spread, Timeline};
use crate::report::html::columns::Column;
use crate::report::html::{Href, STYLE, document, text, waits};
use crate::report::reading::minute;
use crate::report::table::board_label;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// With so many cards the page is still under 2 MB.
const MOST_CARDS: usize = 2000;
const WAITS_AT_FIRST: usize = 12;

/// Where the figures come from.
pub struct FiguresSource<'a> {
    pub branch: &'a str,
    pub commit: Oid,
    pub now: Time,
    /// Why they may be incomplete.
    pub notes: &'a [String],
}

/// `flows` and `waits` have an entry for each of `boards`.
pub fn render(boards: &[OpenBoard<'_>], flows: &[Flow], waits: &[Vec<Wait>], origin: &FiguresSource<'_>) -> String {
    let head = html! {
        meta http-equiv="Content-Security-Policy" content=(POLICY);
        style { (PreEscaped(STYLE)) }
    };
    let body = html! {
        header {
            h1 { "Flow report" }
            p.muted { (text(origin.branch)) " at " code { (short(origin.commit)) } ", " (minute(origin.now)) " UTC" }
            @for note in origin.notes { p.note { "Note: " (text(note)) } }
        }
        main {
            @for (number, ((board, flow), waits)) in boards.iter().zip(flows).zip(waits).enumerate() {
                (report(number, board, flow, waits, MOST_CARDS / boards.len()))
            }
        }
        footer.muted { (ABOUT_TIMES) " Made by " code { "kanban-guard report" } "." }
        script { (PreEscaped(include_str!("page.js"))) }
    };
    document("Flow report", &head, &body)
}

/// One board's part of the page.
fn report(number: usize, board: &OpenBoard<'_>, flow: &Flow, waits: &[Wait], most_cards: usize) -> Markup {
    let shown = with_cards(board, flow, most_cards);
    let ids: HashSet<&str> = shown.iter().map(|item| item.summary.id.as_str()).collect();
    // Two boards may have one id.
    let anchor = |id: &str| if number == 0 { anchor(id) } else { anchor(&format!("{}/{id}", flow.path)) };
    let href = |id: &str| ids.contains(id).then(|| format!("#{}", anchor(id)));
    let section = Section::new(board, flow, &href);
    let part = |name: &str| format!("{name}{number}");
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
                (section.tiles())
                (attention(waits, &href, section.now()))
                (section.charts(&part("Charts")))
                div id=(part("Board")) { (board::render(&section, &shown, &anchor)) }
                (section.figures(&part("Figures")))
            }
        }
    }
}

/// The items that get a card: the open ones best first, then the latest closed ones.
fn with_cards<'a>(board: &'a OpenBoard<'_>, flow: &Flow, most: usize) -> Vec<&'a Listed> {
    let mut shown = board.cards.best_first(&Filter::default());
    shown.sort_by_cached_key(|item| {
        let stage = item.summary.card.stage;
        let line = flow.timelines.get(&item.summary.id);
        let closed = line.and_then(|line| line.since(|item| !item.card.stage.is_open()));
        (!stage.is_under_way(), !stage.is_open(), std::cmp::Reverse(closed))
    });
    shown.truncate(most);
    shown
}

/// It depends on the id alone, so that a link still holds when the page is made again.
fn anchor(id: &str) -> String {
    const SPELT_OUT: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    format!("item-{}", utf8_percent_encode(id, SPELT_OUT)).replace('%', "_")
}

fn attention(all: &[Wait], href: Href<'_>, now: Time) -> Markup {
    let (first, others) = all.split_at(all.len().min(WAITS_AT_FIRST));
    html! {
        div.panel {
            div.bar { h3 { "Needs attention" } span.muted { (waits::tally(all)) } }
            @if all.is_empty() { p.muted { "Nothing is blocked, overdue or waiting for review." } }
            (waits::list(first, href, now))
            @if !others.is_empty() {
                details.more { summary { "The other " (others.len()) } (waits::list(others, href, now)) }
            }
        }
    }
}

/// One board's charts and figures.
pub(in crate::report) struct Section<'a> {
    board: &'a OpenBoard<'a>,
    flow: &'a Flow,
    href: Href<'a>,
    columns: Vec<Column>,
}

impl<'a> Section<'a> {
    pub fn new(board: &'a OpenBoard<'a>, flow: &'a Flow, href: Href<'a>) -> Self {
        Self { board, flow, href, columns: Column::all(board) }
    }

    fn now(&self) -> Time {
        self.flow.window.end
    }

    fn timeline(&self, item: &Listed) -> Option<&'a Timeline> {
        self.flow.timelines.get(&item.summary.id)
    }

    fn column_of(&self, status: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.is(status))
    }

    fn colour(&self, status: &str) -> &str {
        self.column_of(status).map_or("c0", |column| &self.columns[column].colour)
    }

    /// The entries of a legend for the statuses that `items` have.
    fn colours_of<'b>(&self, items: impl Iterator<Item = &'b Listed> + Clone) -> Vec<(&str, String)> {
        let used = self.columns.iter().filter(|column| items.clone().any(|item| column.is(&item.summary.status)));
        used.map(|column| (column.colour.as_str(), text(&column.status))).collect()
    }

    pub fn charts(&self, anchor: &str) -> Markup {
        html! {
            div.grid id=(anchor) {
                (charts::cumulative_flow(self))
                (charts::cycle_times(self))
                (charts::burn_up(self))
                (charts::ageing(self))
            }
            (graph::dependencies(self))
        }
    }

    pub fn figures(&self, anchor: &str) -> Markup {
        html! {
            div.grid id=(anchor) {
                (figures("Where the time goes", super::times(self.flow)))
                (charts::throughput(self))
                (figures("Velocity", super::sprints(self.flow)))
                (figures("Claims by agent", super::agents(self.flow)))
            }
        }
    }

    pub fn tiles(&self) -> Markup {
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
