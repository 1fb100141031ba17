//! The board: a column for each status, and a card for each item that opens to its details.

use std::collections::HashMap;

use maud::{Markup, html};

use super::Section;
use crate::query::cards::Listed;
use crate::query::flow::Timeline;
use crate::report::flow::span;
use crate::report::html::columns::{choice, face, stuck};
use crate::report::html::{link, rest, text};
use crate::report::reading::minute;

/// A card shows its latest steps.
const MOST_STEPS: usize = 6;
/// Of its links, it shows the open ones first.
const MOST_LINKS: usize = 30;

/// `anchor` gives the id of an item's element.
pub fn render(section: &Section<'_>, shown: &[&Listed], anchor: &dyn Fn(&str) -> String) -> Markup {
    let cards = &section.board.cards;
    let mut dependents: HashMap<&str, Vec<&str>> = HashMap::new();
    for item in cards.iter() {
        cards.dependencies(item).for_each(|on| dependents.entry(on.id()).or_default().push(&item.summary.id));
    }
    let summaries = || shown.iter().map(|item| &*item.summary);
    html! {
        div.bar {
            h3 { "Board" }
            // The script shows it, since it does nothing without one.
            form.filters role="search" autocomplete="off" hidden {
                label { "Text" input type="search" name="text"; }
                (choice("Holder", "holder", summaries().flat_map(|item| item.people()), None))
                (choice("Sprint", "sprint", summaries().filter_map(|item| item.card.sprint.as_deref()), None))
                output.muted aria-live="polite" {}
            }
        }
        (rest(cards.iter().count(), shown.len(), "items that are open or latest"))
        div.columns {
            @for column in &section.columns {
                @let items: Vec<&&Listed> = shown.iter().filter(|item| column.is(&item.summary.status)).collect();
                (column.render(items.len(), &html! {
                    @for item in &items {
                        @let id = item.summary.id.as_str();
                        (card(section, &anchor(id), item, dependents.get(id).map_or(&[], Vec::as_slice)))
                    }
                    button type="button" hidden {}
                }))
            }
        }
    }
}

fn card(section: &Section<'_>, anchor: &str, item: &Listed, dependents: &[&str]) -> Markup {
    let (summary, card, cards) = (&item.summary, &item.summary.card, &section.board.cards);
    let about: Vec<String> = [&card.kind, &card.sprint].into_iter().flatten().map(|word| text(word)).collect();
    let depends_on: Vec<&str> = cards.dependencies(item).map(|on| on.id()).collect();
    let people = summary.people().map(text).reduce(|all, next| format!("{all}\n{next}"));
    html! {
        details.card.(stuck(item, section.now()).unwrap_or_default()) id=(anchor)
            data-holder=[people] data-sprint=[card.sprint.as_deref().map(text)] {
            summary { (face(cards, item, section.now())) }
            @if !about.is_empty() { p { (about.join(" · ")) } }
            @if let Some(action) = card.blocker.as_ref().and_then(|blocker| blocker.action_needed.as_ref()) {
                p { "Needs: " bdi { (text(action)) } }
            }
            (links(section, "Epic", card.epic.as_deref().as_slice()))
            (links(section, "Depends on", &depends_on))
            (links(section, "Needed by", dependents))
            @if let Some(timeline) = section.timeline(item) { (steps(timeline)) }
        }
    }
}

fn links(section: &Section<'_>, name: &str, ids: &[&str]) -> Markup {
    let is_closed = |id: &str| section.board.cards.get(id).is_some_and(|item| !item.summary.card.stage.is_open());
    let mut ids = ids.to_vec();
    ids.sort_by_key(|id| is_closed(id));
    html! {
        @if !ids.is_empty() {
            p {
                (name)
                @for id in ids.iter().take(MOST_LINKS) {
                    " " @if is_closed(id) { s { (link(section.href, id)) } } @else { (link(section.href, id)) }
                }
                @if ids.len() > MOST_LINKS { " and " (ids.len() - MOST_LINKS) " more" }
            }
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
