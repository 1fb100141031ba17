//! Axes for a chart over time. Positions are percentages, so that a chart fits any width and its text keeps its size.

use std::ops::Range;

use chrono::TimeDelta;
use maud::{Markup, html};

use crate::document::Time;

/// As many labels as fit side by side on a phone.
const MOST_TIME_TICKS: i64 = 5;
const MOST_VALUE_TICKS: f64 = 5.0;
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const TIME_STEPS: [i64; 14] = [
    MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    DAY,
    2 * DAY,
    4 * DAY,
    7 * DAY,
    14 * DAY,
    28 * DAY,
    91 * DAY,
    182 * DAY,
];
/// Ticks are counted from the first Monday of 1970.
const MONDAY: i64 = 4 * DAY;

pub struct Plot {
    time: Range<Time>,
    /// The value at the top, and between two grid lines.
    top: f64,
    step: f64,
}

impl Plot {
    /// For values from 0 to `highest`, with grid lines at whole numbers.
    pub fn new(time: &Range<Time>, highest: f64) -> Self {
        let rough = (highest / MOST_VALUE_TICKS).max(1.0);
        let magnitude = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().map(|round| round * magnitude).find(|step| *step >= rough);
        let step = step.unwrap_or(10.0 * magnitude);
        let time = time.start.min(time.end - TimeDelta::minutes(1))..time.end;
        Self { time, top: (highest / step).ceil().max(1.0) * step, step }
    }

    pub fn x(&self, time: Time) -> f64 {
        100.0 * (time - self.time.start).as_seconds_f64() / (self.time.end - self.time.start).as_seconds_f64()
    }

    pub fn y(&self, value: f64) -> f64 {
        100.0 - 100.0 * value / self.top
    }

    /// The `points` of a line or an area inside [`stretched`].
    pub fn points(&self, values: impl Iterator<Item = (Time, f64)>) -> String {
        values.map(|(time, value)| format!("{:.2},{:.2} ", self.x(time), self.y(value))).collect()
    }

    /// The same for values that each hold until the next.
    pub fn stairs(&self, values: &[(Time, f64)]) -> String {
        let corners = values.windows(2).flat_map(|pair| [(pair[1].0, pair[0].1), pair[1]]);
        self.points(values.first().copied().into_iter().chain(corners))
    }

    /// A line across the chart.
    pub fn level(&self, value: f64, class: &str) -> Markup {
        let y = percent(self.y(value));
        html! { line class=(class) x1="0" x2="100%" y1=(y) y2=(y) {} }
    }

    /// The axes around `marks`. `description` says in words what the chart shows.
    pub fn render(&self, unit: &str, description: &str, marks: &Markup) -> Markup {
        let levels = (0..=(self.top / self.step).round() as u32).map(|line| f64::from(line) * self.step);
        html! {
            div.plot {
                svg role="group" aria-label=(description) {
                    text.unit x="-36" y="-14" { (unit) }
                    @for value in levels {
                        (self.level(value, "rule"))
                        text x="-8" y=(percent(self.y(value))) dy="4" text-anchor="end" { (value) }
                    }
                    @for (time, label) in self.ticks() {
                        @let x = percent(self.x(time));
                        line.rule x1=(x) x2=(x) y1="0" y2="100%" {}
                        text x=(x) y="100%" dy="18" text-anchor="middle" { (label) }
                    }
                    text.unit x="100%" y="100%" dy="34" text-anchor="end" { "Time (UTC)" }
                    (marks)
                }
            }
        }
    }

    fn ticks(&self) -> impl Iterator<Item = (Time, String)> {
        let (start, end) = (self.time.start.timestamp(), self.time.end.timestamp());
        let rough = (end - start) / MOST_TIME_TICKS + 1;
        let years = (rough / (365 * DAY) + 1) * 365 * DAY;
        let step = TIME_STEPS.into_iter().find(|step| *step >= rough).unwrap_or(years);
        let layout = match step {
            ..DAY => "%H:%M",
            _ if step < 91 * DAY => "%-d %b",
            _ => "%b %Y",
        };
        let first = start + (MONDAY - start).rem_euclid(step);
        let times = (0..).map(move |tick| first + tick * step).take_while(move |tick| *tick <= end);
        times.filter_map(|tick| Time::from_timestamp(tick, 0)).map(move |time| (time, time.format(layout).to_string()))
    }
}

pub fn percent(position: f64) -> String {
    format!("{position:.1}%")
}

/// Shapes whose coordinates run from 0 to 100, stretched over the chart.
pub fn stretched(shapes: &Markup) -> Markup {
    html! { svg viewBox="0 0 100 100" preserveAspectRatio="none" { (shapes) } }
}

/// Evenly spaced moments, from the first to the last of `time`.
pub fn samples(time: &Range<Time>) -> Vec<Time> {
    const STEPS: i32 = 160;
    let step = (time.end - time.start) / STEPS;
    (0..STEPS).map(|at| time.start + step * at).chain([time.end]).collect()
}

/// Each entry is a swatch's classes and what they mean.
pub fn legend<'a>(entries: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! { ul.legend { @for (class, name) in entries { li { i class=(class) {} bdi { (name) } } } } }
}
