//! The board: a column for each status, and a card for each item that opens to its details.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};

use super::{Section, rest, text};
use crate::query::cards::Listed;
use crate::query::flow::Timeline;
use crate::report::flow::span;
use crate::report::reading::{minute, remark};
use crate::report::table::points;

/// A card shows its latest steps, and the first few of its links.
const MOST_STEPS: usize = 6;
const MOST_LINKS: usize = 8;

pub fn render(section: &Section<'_>) -> Markup {
    let cards = &section.board.cards;
    let mut dependents: HashMap<&str, Vec<&str>> = HashMap::new();
    for item in cards.iter() {
        cards.dependencies(item).for_each(|on| dependents.entry(on.id()).or_default().push(&item.summary.id));
    }
    let mut columns: Vec<Vec<(usize, &Listed)>> = vec![Vec::new(); section.statuses.len()];
    for (place, item) in section.shown.iter().enumerate() {
        section.column_of(&item.summary.status).into_iter().for_each(|column| columns[column].push((place, item)));
    }
    let summaries = || section.shown.iter().map(|item| &*item.summary);
    html! {
        div.bar {
            h3 { "Board" }
            // The script shows it, since it does nothing without one.
            form.filters role="search" hidden {
                label { "Text" input type="search" name="text"; }
                (choice("Holder", "holder", summaries().filter_map(|item| item.holder.as_deref()).collect()))
                (choice("Sprint", "sprint", summaries().filter_map(|item| item.card.sprint.as_deref()).collect()))
                output.muted aria-live="polite" {}
            }
        }
        (rest(cards.iter().count(), section.shown.len(), "items that are open or latest"))
        div.columns {
            @for ((status, colour), items) in section.statuses.iter().zip(&columns) {
                section class={ "column " (colour) } {
                    h4 { bdi { (text(status)) } " " span.count { (items.len()) } }
                    @for (place, item) in items {
                        (card(section, *place, item, dependents.get(item.summary.id.as_str()).map_or(&[], Vec::as_slice)))
                    }
                    button type="button" hidden {}
                }
            }
        }
    }
}

fn choice(label: &str, name: &str, values: BTreeSet<&str>) -> Markup {
    html! {
        label { (label) select name=(name) {
            option value="" { "All" }
            @for value in values { option value=(text(value)) { (text(value)) } }
        } }
    }
}

fn card(section: &Section<'_>, place: usize, item: &Listed, dependents: &[&str]) -> Markup {
    let (summary, card, cards) = (&item.summary, &item.summary.card, &section.board.cards);
    let priority = card.priority.as_ref().map(|priority| priority.name.clone()).unwrap_or_default();
    let tags = [priority, points(card.points), remark(cards, item, section.now())];
    let tags: Vec<String> = tags.iter().filter(|tag| !tag.is_empty()).map(|tag| text(tag)).collect();
    let about: Vec<String> = [&card.kind, &card.sprint].into_iter().flatten().map(|word| text(word)).collect();
    let depends_on: Vec<&str> = cards.dependencies(item).map(|on| on.id()).collect();
    let links = |name: &str, ids: &[&str]| {
        html! {
            @if !ids.is_empty() {
                p { (name) @for id in ids.iter().take(MOST_LINKS) { " " (section.link(id)) } @if ids.len() > MOST_LINKS { " …" } }
            }
        }
    };
    let is_stuck = card.stage.is_open() && card.blocker.is_some() || summary.has_expired(section.now());
    html! {
        details id=(section.anchor(place)) class=[is_stuck.then_some("stuck")]
            data-holder=[summary.holder.as_deref().map(text)] data-sprint=[card.sprint.as_deref().map(text)] {
            summary { b { (text(&summary.id)) } " " bdi { (text(&card.title)) } " " small { (tags.join(" · ")) } }
            @if !about.is_empty() { p { (about.join(" · ")) } }
            @if let Some(action) = card.blocker.as_ref().and_then(|blocker| blocker.action_needed.as_ref()) {
                p { "Needs: " bdi { (text(action)) } }
            }
            (links("Epic", card.epic.as_deref().as_slice()))
            (links("Depends on", &depends_on))
            (links("Needed by", dependents))
            @if let Some(timeline) = section.timeline(item) { (steps(timeline)) }
        }
    }
}

fn steps(timeline: &Timeline) -> Markup {
    let mut steps: Vec<_> = Vec::new();
    for stretch in &timeline.spans {
        let item = &stretch.item;
        let holder = item.holder.as_ref().filter(|_| item.in_progress).map(|holder| format!(", {holder}"));
        let blocked = if item.card.blocker.is_some() { ", blocked" } else { "" };
        steps.push((stretch.time.start, text(&format!("{}{}{blocked}", item.status, holder.unwrap_or_default()))));
    }
    steps.dedup_by(|later, earlier| later.1 == earlier.1);
    let cycle = timeline.finished().zip(timeline.started()).map(|(end, start)| (end - start).num_seconds());
    html! {
        @if cycle.is_some() { p { "Cycle time " (span(cycle)) } }
        ol { @for (time, what) in &steps[steps.len().saturating_sub(MOST_STEPS)..] { li { (minute(*time)) " " (what) } } }
    }
}
