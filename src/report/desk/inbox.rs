//! What waits for the viewer, and below that what waits for others.

use maud::html;

use super::address::{FormFields, Route};
use super::{Frame, paging};
use crate::query::attention::Wait;
use crate::report::html::waits;

pub fn inbox(frame: &Frame<'_>, all: &[Wait], query: &FormFields) -> String {
    let is_mine = |wait: &&Wait| wait.need.owner().is_none_or(|owner| frame.viewer.is(owner));
    let (mine, others): (Vec<&Wait>, Vec<&Wait>) = all.iter().partition(is_mine);
    let shows_others = query.get("for") == Some("others");
    let listed = if shows_others { &others } else { &mine };
    let (shown, more) = paging::part(listed, frame.links, &Route::Inbox, &query.only(&["for", "page"]));
    let content = html! {
        div.bar {
            h1 { @if shows_others { "Waiting for others" } @else { "Waiting for you" } }
            span.muted { (waits::tally(listed.iter().copied())) }
        }
        div.panel {
            @if listed.is_empty() { p.empty { "Nothing waits." } }
            (waits::list(shown.iter().copied(), &|id| frame.href(id), frame.now))
        }
        (more)
        @if !shows_others && !others.is_empty() {
            p { a href=(frame.links.with_query(&Route::Inbox, &FormFields::default().with("for", "others"))) { "Waiting for others: " (others.len()) } }
        }
    };
    let title = if mine.is_empty() { "Inbox".to_owned() } else { format!("({}) Inbox", mine.len()) };
    frame.page(Some(&Route::Inbox), &title, &content)
}
