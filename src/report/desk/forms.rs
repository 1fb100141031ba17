//! The desk's forms. Each button is one action.

use maud::{Markup, html};

use super::{Frame, StoryView, address};
use crate::model::planning::Estimates;
use crate::query::cards::{Listed, Summary};
use crate::query::offers::Offers;
use crate::query::work::WorkState;
use crate::report::html::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Button {
    Accept,
    Merge,
    MergeLater,
    Reject,
    Unblock,
    Release,
    Move,
    Set,
    New,
}

impl Button {
    const NAMES: [(Self, &str); 9] = [
        (Self::Accept, "accept"),
        (Self::Merge, "merge"),
        (Self::MergeLater, "merge-later"),
        (Self::Reject, "reject"),
        (Self::Unblock, "unblock"),
        (Self::Release, "release"),
        (Self::Move, "move"),
        (Self::Set, "set"),
        (Self::New, "new"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, own)| *own == name).map(|(button, _)| *button)
    }

    fn render(self, label: &str, is_main: bool) -> Markup {
        let name = Self::NAMES.iter().find(|(button, _)| *button == self).map(|(_, name)| *name);
        html! { button.main[is_main] name="do" value=[name] { (label) } }
    }
}

/// `id` is the item that it is about.
fn form(frame: &Frame<'_>, id: Option<&str>, content: &Markup) -> Markup {
    html! {
        form.action method="post" action=(frame.links.to_path(address::ACT)) {
            // It tells a double click from a second try.
            input type="hidden" name="once" value=(fastrand::u64(..));
            @if let Some(id) = id {
                input type="hidden" name="id" value=(id);
                input type="hidden" name="expect" value=(frame.commit.to_string());
            }
            (content)
        }
    }
}

fn text_area(frame: &Frame<'_>, id: Option<&str>, label: &str, name: &str) -> Markup {
    html! { label.wide { (label) textarea id=(name) name=(name) rows="3" { (frame.typed(id, name).unwrap_or_default()) } } }
}

pub(super) fn decisions(frame: &Frame<'_>, story: &StoryView<'_>) -> Markup {
    let (offers, id) = (&story.offers, Some(story.item.id.as_str()));
    let has_buttons = offers.accept || offers.reject || offers.unblock || offers.release;
    html! {
        // What was typed stays in sight even if the story has moved on, and has no buttons left.
        @if has_buttons || frame.typed(id, "remark").is_some() {
            (form(frame, id, &html! {
                (text_area(frame, id, "Reason, answer or remark", "remark"))
                @if offers.accept { (ways_to_accept(story)) }
                @if offers.reject { (Button::Reject.render("Send back", false)) }
                @if offers.unblock { (Button::Unblock.render("Unblock", true)) }
                @if offers.release { (Button::Release.render("Release", false)) }
            }))
        }
        (planning(frame, story.listed, offers, &html! {}))
    }
}

/// The forms for an item's priority and points, and for its move between backlog and ready. Each also has `hidden`.
pub(super) fn planning(frame: &Frame<'_>, item: &Listed, offers: &Offers, hidden: &Markup) -> Markup {
    let id = Some(item.summary.id.as_str());
    html! {
        @if let Some(scales) = offers.estimates {
            (form(frame, id, &html! {
                (hidden)
                (estimates(frame, scales, Some(&item.summary)))
                (Button::Set.render("Save", false))
            }))
        }
        @if let Some(status) = &offers.move_to {
            (form(frame, id, &html! {
                (hidden)
                input type="hidden" name="to" value=(status);
                (Button::Move.render(&format!("Move to {}", text(status)), false))
            }))
        }
    }
}

/// Work that could not be shown is not offered for a merge.
fn ways_to_accept(story: &StoryView<'_>) -> Markup {
    let state = story.review.and_then(|review| review.as_ref().ok()).map(|review| review.work.state);
    let is_open = story.listed.summary.card.stage.is_open();
    html! {
        @if state == Some(WorkState::Unmerged) {
            (Button::Merge.render(if is_open { "Accept and merge" } else { "Merge" }, true))
        }
        @if is_open && state.is_none_or(WorkState::is_in) {
            (Button::Accept.render("Accept", true))
        } @else if is_open {
            (Button::MergeLater.render("Accept, merge later", false))
        }
    }
}

pub(super) fn new_story(frame: &Frame<'_>) -> Markup {
    let fields = html! {
        label.wide { "Title" input #title name="title" required value=[frame.typed(None, "title")] data-kept; }
        (text_area(frame, None, "Story", "story"))
        (text_area(frame, None, "Criteria, one on each line", "criteria"))
        @if let Some(scales) = frame.board.rules().capabilities().estimates { (estimates(frame, scales, None)) }
        (Button::New.render("Add", true))
    };
    html! {
        details #new .panel open[frame.refused(None).is_some()] { summary { "New story" } (form(frame, None, &fields)) }
    }
}

fn estimates(frame: &Frame<'_>, scales: Estimates, item: Option<&Summary>) -> Markup {
    let id = item.map(|item| item.id.as_str());
    let select = |label: &str, name: &str, mut values: Vec<String>, own: Option<String>| {
        let typed = frame.typed(id, name).map(str::to_owned);
        let is_kept = typed.is_some();
        let chosen = typed.or(own);
        values.extend(chosen.clone().filter(|chosen| !values.contains(chosen)));
        html! {
            label { (label) select name=(name) data-kept[is_kept] {
                option value="" { "–" }
                @for value in &values { option value=(value) selected[Some(value) == chosen.as_ref()] { (text(value)) } }
            } }
        }
    };
    let priority = item.and_then(|item| item.card.priority.as_ref()).map(|priority| priority.name.clone());
    let points = item.and_then(|item| item.card.points).map(|points| points.to_string());
    let priorities = scales.priorities.iter().map(|name| (*name).to_owned()).collect();
    html! {
        (select("Priority", "priority", priorities, priority))
        (select("Points", "points", scales.points.iter().map(i64::to_string).collect(), points))
    }
}
