//! One story beside its work, with all that a decision needs.

use maud::{Markup, PreEscaped, html};

use super::{Frame, complaint, forms, work};
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::Document;
use crate::document::html::from_markdown;
use crate::model::item::Item;
use crate::query::cards::Listed;
use crate::query::history::{Event, Kind};
use crate::query::offers::Offers;
use crate::query::review::Review;
use crate::query::work::WorkState;
use crate::report::html::{cut, link, rest, text, visible};
use crate::report::reading::{minute, remark, step};
use crate::report::table::points;

const MOST_CHARACTERS: usize = 40_000;
const MOST_ROWS: usize = 100;

pub struct StoryView<'a> {
    pub item: &'a Item,
    pub listed: &'a Listed,
    pub review: Option<&'a Result<Review>>,
    pub offers: Offers,
    /// Oldest first.
    pub events: &'a [&'a Event],
}

pub fn story(frame: &Frame<'_>, story: &StoryView<'_>) -> String {
    let (summary, card) = (&story.listed.summary, &story.listed.summary.card);
    let title = format!("{} {}", text(&summary.id), text(&card.title));
    let content = html! {
        // The script tells by the file's id that the story has changed.
        h1 data-story=(story.listed.file.entry.id.to_string()) { (text(&summary.id)) " " bdi { (text(&card.title)) } }
        p.muted { (facts(frame, story.listed)) }
        div.desk {
            div.stack {
                @if let Some(blocker) = card.blocker.as_ref().filter(|_| card.stage.is_open()) {
                    p.notice { "Needs: " bdi { (text(blocker.action_needed.as_deref().unwrap_or("?"))) } }
                }
                div.panel.prose { (body(story.item)) }
                div #decisions .panel { (forms::decisions(frame, story)) }
            }
            @match story.review {
                Some(Ok(review)) if review.work.state != WorkState::None => div.stack.work { (work::render(review)) },
                Some(Err(error)) => div.stack.work { (complaint(error)) },
                _ => @if card.stage >= Stage::InReview { p.panel.muted { "It has no code." } },
            }
            div.stack { (relations(frame, story.listed)) (history(story.events)) }
        }
    };
    frame.page(None, &title, &content)
}

fn facts(frame: &Frame<'_>, item: &Listed) -> String {
    let card = &item.summary.card;
    let facts = [
        item.summary.status.clone(),
        card.kind.clone().unwrap_or_default(),
        card.priority.as_ref().map(|priority| priority.name.clone()).unwrap_or_default(),
        points(card.points),
        card.sprint.clone().unwrap_or_default(),
        card.assignees.join(", "),
        remark(&frame.board.cards, item, frame.now),
    ];
    facts.iter().filter(|fact| !fact.is_empty()).map(|fact| text(fact)).collect::<Vec<_>>().join(" · ")
}

fn body(item: &Item) -> Markup {
    let whole = Document::split(&item.text).map_or(item.text.as_str(), |document| document.body);
    let shown = cut(whole, MOST_CHARACTERS);
    html! {
        (PreEscaped(from_markdown(shown, visible)))
        @if shown.len() < whole.len() { p.note { "The text is cut here. " code { "kanban-guard show" } " has all of it." } }
    }
}

fn relations(frame: &Frame<'_>, item: &Listed) -> Markup {
    let cards = &frame.board.cards;
    let groups: [(&str, Vec<&str>); 4] = [
        ("Epic", item.summary.card.epic.as_deref().into_iter().collect()),
        ("Depends on", cards.dependencies(item).map(|on| on.id()).collect()),
        ("Needed by", cards.dependents(item).map(|other| other.summary.id.as_str()).collect()),
        ("Its stories", cards.children(item).map(|child| child.summary.id.as_str()).collect()),
    ];
    let group = |name: &str, mut ids: Vec<&str>| {
        ids.sort_by_key(|id| cards.get(id).is_some_and(|other| !other.summary.card.stage.is_open()));
        html! {
            div.panel {
                h3 { (name) }
                ul { @for id in ids.iter().take(MOST_ROWS) { li {
                    @if let Some(other) = cards.get(id).map(|other| &other.summary) {
                        (link(&|id| frame.href(id), id)) " " bdi { (text(&other.card.title)) } " " small { (text(&other.status)) }
                    } @else {
                        (text(id)) " " small { "missing" }
                    }
                } } }
                (rest(ids.len(), MOST_ROWS, "first"))
            }
        }
    };
    html! { @for (name, ids) in groups { @if !ids.is_empty() { (group(name, ids)) } } }
}

fn history(events: &[&Event]) -> Markup {
    let told: Vec<&&Event> = events.iter().rev().filter(|event| event.kind != Kind::Heartbeat).collect();
    html! {
        div.panel {
            h3 { "History" }
            ol.history { @for event in told.iter().take(MOST_ROWS) {
                @let (kind, what) = step(event);
                li { span.muted { (minute(event.time)) } " " bdi { (text(&event.actor)) } ": " (kind) " " bdi { (text(&what)) } }
            } }
            (rest(told.len(), MOST_ROWS, "latest steps"))
        }
    }
}
