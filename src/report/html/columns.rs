//! A board's columns, the face of a card, and the filters above them.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::text;
use crate::boards::Stage;
use crate::document::Time;
use crate::query::board::OpenBoard;
use crate::query::cards::{Cards, Listed};
use crate::report::reading::remark;
use crate::report::table::points;

/// The style sheet has a class `cN` for each, and one more for done.
const COLOURS: usize = 7;

pub struct Column {
    pub status: String,
    /// A class of the style sheet.
    pub colour: String,
}

impl Column {
    /// Done is green on every board. With nothing done yet, the last status is taken for it.
    pub fn all(board: &OpenBoard<'_>) -> Vec<Self> {
        let statuses = board.statuses();
        let delivered =
            board.cards.iter().map(|item| &item.summary).find(|item| item.is_delivered() && !item.is_archived());
        let done = delivered.map(|item| &item.status).or(statuses.last()).cloned().unwrap_or_default();
        let column = |(place, status): (usize, String)| {
            let colour =
                if status.eq_ignore_ascii_case(&done) { "done".into() } else { format!("c{}", place % COLOURS) };
            Self { status, colour }
        };
        statuses.into_iter().enumerate().map(column).collect()
    }

    pub fn is(&self, status: &str) -> bool {
        self.status.eq_ignore_ascii_case(status)
    }

    pub fn render(&self, count: usize, cards: &Markup) -> Markup {
        html! {
            section class={ "column " (self.colour) } {
                h4 { bdi { (text(&self.status)) } " " span.count { (count) } }
                (cards)
            }
        }
    }
}

/// What a closed card shows.
pub fn face(cards: &Cards, item: &Listed, now: Time) -> Markup {
    let (summary, card) = (&item.summary, &item.summary.card);
    let priority = card.priority.as_ref().map(|priority| priority.name.clone()).unwrap_or_default();
    // The remark names the holder of an open item.
    let is_named = |handle: &&str| card.stage.is_open() && summary.holder.as_deref() == Some(handle);
    let assignees: Vec<&str> = card.assignees.iter().map(String::as_str).filter(|handle| !is_named(handle)).collect();
    let tags = [priority, points(card.points), assignees.join(", "), remark(cards, item, now)];
    let tags: Vec<String> = tags.iter().filter(|tag| !tag.is_empty()).map(|tag| text(tag)).collect();
    html! { b { (text(&summary.id)) } " " bdi { (text(&card.title)) } " " small { (tags.join(" · ")) } }
}

/// The class that marks a card on which work has stopped.
pub fn stuck(item: &Listed, now: Time) -> Option<&'static str> {
    let card = &item.summary.card;
    (card.stage < Stage::Done && card.blocker.is_some() || item.summary.has_expired(now)).then_some("stuck")
}

/// A filter that offers `values`, and has `chosen` selected.
pub fn choice<'a>(label: &str, name: &str, values: impl Iterator<Item = &'a str>, chosen: Option<&'a str>) -> Markup {
    let values: BTreeSet<&str> = values.chain(chosen).collect();
    html! {
        label { (label) select name=(name) {
            option value="" { "All" }
            @for value in values { option value=(text(value)) selected[Some(value) == chosen] { (text(value)) } }
        } }
    }
}
