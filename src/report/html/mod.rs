//! What the report's page and the desk share. maud escapes every text that comes from the repository.

pub mod columns;
pub mod waits;

use maud::{DOCTYPE, Markup, html};

use crate::document::edit::escape::is_hazard;

pub const STYLE: &str = include_str!("style.css");

/// Where the page shows the item with an id, if it does.
pub type Href<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn document(title: &str, head: &Markup, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                (head)
                link rel="icon" href="data:,";
            }
            body { (body) }
        }
    };
    page.into_string()
}

/// A field's text on one line. Only what is far longer than anything that people write is cut.
pub fn text(written: &str) -> String {
    const MOST_CHARACTERS: usize = 1000;
    let mut shown = visible(cut(written, MOST_CHARACTERS)).replace('\n', " ");
    if written.chars().nth(MOST_CHARACTERS).is_some() {
        shown.push('…');
    }
    shown
}

/// The first so many characters.
pub fn cut(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

/// Spells out the characters that would hide or reorder what stands around them.
pub fn visible(written: &str) -> String {
    let mut shown = String::with_capacity(written.len());
    for c in written.chars() {
        if is_hazard(c) && !matches!(c, '\n' | '\t') { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

pub fn link(href: Href<'_>, id: &str) -> Markup {
    html! { a href=[href(id)] { (text(id)) } }
}

/// Says that a list is cut, if it is. `which` completes "the 12 …".
pub fn rest(all: usize, shown: usize, which: &str) -> Markup {
    html! { @if all > shown { p.muted { "Showing the " (shown) " " (which) ", of " (all) "." } } }
}
