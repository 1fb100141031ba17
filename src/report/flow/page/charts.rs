//! The charts.

use maud::{Markup, html};

use super::Section;
use super::plot::{Plot, legend, percent, samples, stretched};
use crate::document::Time;
use crate::report::flow::{span, unit};
use crate::report::html::columns::Column;
use crate::report::html::{link, rest, text};

const MOST_DOTS: usize = 400;
const MOST_BARS: usize = 10;

fn figure(title: &str, caption: &str, content: &Markup) -> Markup {
    html! { figure.panel { figcaption { h3 { (title) } p.muted { (caption) } } (content) } }
}

fn nothing(why: &str) -> Markup {
    html! { p.empty { (why) } }
}

pub fn cumulative_flow(section: &Section<'_>) -> Markup {
    let times = samples(&section.flow.window);
    // For each moment, the items in each status and all later ones.
    let stack = |time: &Time| {
        let mut counts = vec![0.0; section.columns.len() + 1];
        let items = section.flow.timelines.iter().filter_map(|line| line.at(*time));
        items.filter_map(|item| section.column_of(&item.status)).for_each(|column| counts[column] += 1.0);
        (0..section.columns.len()).rev().for_each(|column| counts[column] += counts[column + 1]);
        counts
    };
    let stacks: Vec<Vec<f64>> = times.iter().map(stack).collect();
    let plot = Plot::new(&section.flow.window, stacks.iter().map(|stack| stack[0]).fold(0.0, f64::max));
    let edge = |column: usize| times.iter().zip(&stacks).map(move |(time, stack)| (*time, stack[column]));
    let now = |column: usize| stacks.last().map_or(0.0, |stack| stack[column] - stack[column + 1]);
    let bands = html! {
        @for (column, Column { status, colour }) in section.columns.iter().enumerate() {
            polygon class=(colour) points=(plot.points(edge(column).chain(edge(column + 1).rev()))) { title { (text(status)) } }
        }
    };
    let names = section.columns.iter().enumerate();
    let content = html! {
        (plot.render("Items", "Items in each status over time", &stretched(&bands)))
        (legend(names.map(|(column, Column { status, colour })| (colour.as_str(), format!("{} ({})", text(status), now(column))))))
    };
    figure("Cumulative flow", "A band that widens is a queue that grows.", &content)
}

pub fn cycle_times(section: &Section<'_>) -> Markup {
    let (flow, title, caption) =
        (section.flow, "Cycle time", "From the start of work to done, for each finished item.");
    let all: Vec<_> = flow.finished.iter().filter_map(|done| Some((done, done.cycle_seconds?))).collect();
    let dots = &all[all.len().saturating_sub(MOST_DOTS)..];
    let (Some(median), Some(p85)) = (flow.cycle_time.median_seconds, flow.cycle_time.p85_seconds) else {
        return figure(title, caption, &nothing("Nothing has been started and finished yet."));
    };
    let longest = dots.iter().map(|(_, seconds)| *seconds).fold(p85, i64::max) as f64;
    let (length, unit) = unit(longest);
    let start = dots.first().filter(|_| dots.len() < all.len()).map_or(flow.window.start, |(done, _)| done.at);
    let plot = Plot::new(&(start..flow.window.end), longest / length);
    let marks = html! {
        @for (done, seconds) in dots {
            // The same items can be reached from the board, without hundreds of tab stops.
            a href=[(section.href)(&done.item)] tabindex="-1" {
                circle.done cx=(percent(plot.x(done.at))) cy=(percent(plot.y(*seconds as f64 / length))) r="4" {
                    title { (text(&done.item)) ": " (span(Some(*seconds))) }
                }
            }
        }
        (plot.level(median as f64 / length, "median"))
        (plot.level(p85 as f64 / length, "limit"))
    };
    let names = [
        ("done", "finished item".to_owned()),
        ("median", format!("median, {}", span(Some(median)))),
        ("limit", format!("85%, {}", span(Some(p85)))),
    ];
    let content = html! {
        (plot.render(&format!("Cycle time ({unit})"), "Cycle time of each item by when it was finished", &marks))
        (legend(names))
        (rest(all.len(), MOST_DOTS, "latest"))
    };
    figure(title, caption, &content)
}

pub fn burn_up(section: &Section<'_>) -> Markup {
    const CAPTION: &str = "Points done against points planned.";
    let burn_up = section.flow.burn_up.as_ref();
    let sprint =
        burn_up.and_then(|shown| section.board.cards.sprints.iter().find(|sprint| sprint.name == shown.sprint));
    let Some((burn_up, sprint)) = burn_up.zip(sprint) else {
        return figure("Sprint burn-up", CAPTION, &nothing("The board has no sprint."));
    };
    let planned: Vec<(Time, f64)> = burn_up.steps.iter().map(|step| (step.at, step.points as f64)).collect();
    let done: Vec<(Time, f64)> = burn_up.steps.iter().map(|step| (step.at, step.done_points as f64)).collect();
    let capacity = sprint.capacity_points.map(|points| points as f64).filter(|points| *points > 0.0);
    let plot =
        Plot::new(&burn_up.period, planned.iter().map(|(_, points)| *points).chain(capacity).fold(0.0, f64::max));
    let marks = html! {
        @if let Some(capacity) = capacity { (plot.level(capacity, "limit")) }
        (stretched(&html! { polyline.c1 points=(plot.stairs(&planned)) {} polyline.done points=(plot.stairs(&done)) {} }))
    };
    let latest = |name: &str, values: &[(Time, f64)]| format!("{name} ({})", values.last().map_or(0.0, |last| last.1));
    let names = [("c1", latest("planned", &planned)), ("done", latest("done", &done))];
    let content = html! {
        (plot.render("Points", "Points planned and done over the sprint", &marks))
        (legend(names.into_iter().chain(capacity.map(|points| ("limit", format!("capacity ({points})"))))))
    };
    let caption = text(sprint.goal.as_deref().unwrap_or(CAPTION));
    figure(&format!("Sprint burn-up: {}", text(&sprint.name)), &caption, &content)
}

pub fn ageing(section: &Section<'_>) -> Markup {
    let (title, caption) = ("Ageing of work in progress", "Time since work began, for each item under way.");
    let under_way = section.board.cards.iter().filter(|item| item.summary.card.stage.is_under_way());
    let mut ages: Vec<_> = under_way
        .filter_map(|item| Some(((section.now() - section.timeline(item)?.started()?).num_seconds(), item)))
        .collect();
    ages.sort_by_key(|(age, _)| std::cmp::Reverse(*age));
    let Some((oldest, _)) = ages.first() else { return figure(title, caption, &nothing("Nothing is under way.")) };
    let p85 = section.flow.cycle_time.p85_seconds;
    let longest = (*oldest).max(p85.unwrap_or(0));
    let names = section.colours_of(ages.iter().map(|(_, item)| *item)).into_iter();
    let content = html! {
        ol.bars.titled {
            @for (age, item) in ages.iter().take(MOST_BARS) {
                @let label = html! { (link(section.href, &item.summary.id)) " " bdi { (text(&item.summary.card.title)) } };
                (bar(&label, section.colour(&item.summary.status), *age, p85, longest, &span(Some(*age))))
            }
        }
        (legend(names.chain(p85.map(|_| ("limit", format!("85% finish within {}", span(p85)))))))
        (rest(ages.len(), MOST_BARS, "oldest"))
    };
    figure(title, caption, &content)
}

pub fn throughput(section: &Section<'_>) -> Markup {
    let all = &section.flow.throughput.weeks;
    let weeks = &all[all.len().saturating_sub(MOST_BARS)..];
    let most = weeks.iter().map(|week| week.items as i64).max().unwrap_or(0);
    let content = html! {
        ol.bars {
            @for week in weeks {
                (bar(&html! { (week.start) }, "done", week.items as i64, None, most, &week.items.to_string()))
            }
        }
        (rest(all.len(), MOST_BARS, "latest weeks"))
    };
    figure("Throughput", "Items finished in the week from each Monday.", &content)
}

/// A bar of the length `value`, with a mark at `limit`.
fn bar(label: &Markup, colour: &str, value: i64, limit: Option<i64>, longest: i64, amount: &str) -> Markup {
    let share = |value: i64| percent(100.0 * value as f64 / longest.max(1) as f64);
    html! {
        li {
            span { (label) }
            svg aria-hidden="true" {
                rect class=(colour) width=(share(value)) y="3" height="14" rx="2" {}
                @if let Some(x) = limit.map(share) { line.limit x1=(x) x2=(x) y1="-3" y2="23" {} }
            }
            span { (amount) }
        }
    }
}
