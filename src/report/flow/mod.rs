//! The flow report as text. `page` has it as HTML.

pub mod page;

use owo_colors::OwoColorize;

use super::reading::minute;
use super::table::{Row, board_label, row, section};
use crate::base::words::{count, list};
use crate::query::flow::{Flow, Spread};

pub const ABOUT_TIMES: &str = "Times are the commits' author dates, which authors choose.";

pub fn as_text(flows: &[Flow]) -> String {
    format!("{}\n{ABOUT_TIMES}\n", flows.iter().map(board).collect::<Vec<_>>().join("\n"))
}

fn board(flow: &Flow) -> String {
    let titled = |title: &str, table: Table<'_>| section(title, table.with_heading());
    let rework = match flow.rework.times {
        0 => "none".to_owned(),
        times => format!("{}: {}", count(times, "time"), list(&flow.rework.items, "and")),
    };
    [
        format!("{}\n", board_label(flow.format, &flow.path).bold().underline()),
        format!("From {} to {} UTC\n", minute(flow.window.start), minute(flow.window.end)),
        section("Flow", vec![row!["Throughput", throughput(flow)], row!["Rework", rework]]),
        titled("Times", times(flow)),
        titled("Agents", agents(flow)),
        titled("Velocity", sprints(flow)),
    ]
    .concat()
}

fn throughput(flow: &Flow) -> String {
    let done = &flow.throughput;
    let points = (done.points != 0).then(|| format!(", {} points", done.points));
    let rate = done.items_per_week.map(|rate| format!(", {rate:.1} a week"));
    format!("{} finished{}{}", count(done.items, "item"), points.unwrap_or_default(), rate.unwrap_or_default())
}

/// Figures that the text and the page both show.
struct Table<'a> {
    heading: &'static [&'static str],
    rows: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    fn with_heading(self) -> Vec<Row<'a>> {
        let heading = (!self.rows.is_empty()).then(|| self.heading.iter().map(|name| (*name).into()).collect());
        heading.into_iter().chain(self.rows).collect()
    }
}

fn times(flow: &Flow) -> Table<'_> {
    let named = |name: &str, spread: Spread| (name.to_owned(), spread);
    let statuses = flow.time_in_status.iter().map(|row| (format!("Status {}", row.status), row.spread));
    let waits = [named("Blocked", flow.time_blocked), named("Awaiting acceptance", flow.time_awaiting_acceptance)];
    let all = [named("Lead time", flow.lead_time), named("Cycle time", flow.cycle_time)]
        .into_iter()
        .chain(statuses)
        .chain(waits);
    let row = |(name, spread): (String, Spread)| {
        let total = (spread.items > 0).then_some(spread.total_seconds);
        row![name, spread.items.to_string(), span(spread.median_seconds), span(spread.p85_seconds), span(total)]
    };
    Table { heading: &["Measure", "Items", "Median", "85%", "Total"], rows: all.map(row).collect() }
}

fn agents(flow: &Flow) -> Table<'_> {
    let rows = flow.agents.iter().map(|agent| {
        row![&agent.agent, agent.claims.to_string(), agent.reclaims.to_string(), agent.overtaken.to_string()]
    });
    Table { heading: &["Agent", "Claims", "Reclaims", "Overtaken"], rows: rows.collect() }
}

fn sprints(flow: &Flow) -> Table<'_> {
    let rows = flow.sprints.iter().map(|load| {
        let name = format!("{}{}", load.sprint, if load.open { " (open)" } else { "" });
        let capacity = load.capacity_points.map_or_else(|| "-".to_owned(), |points| points.to_string());
        let carried = if load.open { "-".to_owned() } else { load.carried_points.to_string() };
        row![name, load.done_points.to_string(), load.points.to_string(), carried, capacity]
    });
    Table { heading: &["Sprint", "Points done", "Planned", "Carried", "Capacity"], rows: rows.collect() }
}

/// The unit that suits so many seconds: its length and its name.
fn unit(seconds: f64) -> (f64, &'static str) {
    match seconds {
        ..5400.0 => (60.0, "minutes"),
        ..172_800.0 => (3600.0, "hours"),
        _ => (86_400.0, "days"),
    }
}

/// "45 min", "3.5 hours", "2.0 days", or a dash.
fn span(seconds: Option<i64>) -> String {
    let Some(seconds) = seconds.map(|seconds| seconds as f64) else { return "-".to_owned() };
    match unit(seconds) {
        (length, "minutes") => format!("{:.0} min", seconds / length),
        (length, name) if seconds / length < 100.0 => format!("{:.1} {name}", seconds / length),
        (length, name) => format!("{:.0} {name}", seconds / length),
    }
}
