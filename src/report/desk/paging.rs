//! Long lists, a page at a time.

use maud::{Markup, html};

use super::address::{Addresses, FormFields, Route};

const PER_PAGE: usize = 100;

/// The part of `all` that `query` asks for, and the links to the parts beside it.
pub fn part<'a, T>(all: &'a [T], links: Addresses<'_>, place: &Route, query: &FormFields) -> (&'a [T], Markup) {
    let pages = all.len().div_ceil(PER_PAGE).max(1);
    let page = query.get("page").and_then(|page| page.parse().ok()).unwrap_or(1_usize).clamp(1, pages);
    let to = |page: usize| links.with_query(place, &query.clone().with("page", &page.to_string()));
    let beside = html! {
        @if pages > 1 {
            nav aria-label="More" {
                @if page > 1 { a href=(to(page - 1)) { "Previous" } }
                span.muted { "Page " (page) " of " (pages) }
                @if page < pages { a href=(to(page + 1)) { "Next" } }
            }
        }
    };
    (all.chunks(PER_PAGE).nth(page - 1).unwrap_or_default(), beside)
}
