//! A story's work: where it is, and its diff.

use maud::{Markup, html};

use crate::query::review::Review;
use crate::report::html::{cut, rest, text, visible};
use crate::report::review::summary;

/// Of HTML, for all files together and for one, so that a generated file does not crowd out the code.
const MOST_BYTES: usize = 150_000;
const MOST_BYTES_OF_A_FILE: usize = 50_000;
const MOST_CHARACTERS_OF_A_LINE: usize = 1000;
const MOST_FILES: usize = 200;

pub fn render(review: &Review) -> Markup {
    // A line of a file's content starts with a sign or a space, so it cannot pass for a header.
    let patches: Vec<&str> = review.diff.as_deref().unwrap_or_default().split("\ndiff --git ").collect();
    let mut room = MOST_BYTES;
    html! {
        div.panel {
            h3 { "Work" }
            p { (text(&summary(&review.work))) }
            (rest(patches.len(), MOST_FILES, "first files"))
        }
        @for patch in patches.iter().take(MOST_FILES).filter(|patch| !patch.is_empty()) { (file(patch, &mut room)) }
    }
}

fn file(patch: &str, room: &mut usize) -> Markup {
    let mut lines = patch.trim_start_matches("diff --git ").lines();
    let names = lines.next().unwrap_or_default();
    let is_noise = |line: &&str| ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start));
    let header = lines.clone().take_while(|line| !line.starts_with("@@")).filter(|line| !is_noise(line));
    let all: Vec<&str> = header.chain(lines.skip_while(|line| !line.starts_with("@@"))).collect();

    let mut shown = Vec::new();
    let mut bytes = 0;
    for markup in all.iter().map(|it| line(it)) {
        if bytes + markup.0.len() > MOST_BYTES_OF_A_FILE.min(*room) {
            break;
        }
        bytes += markup.0.len();
        shown.push(markup);
    }
    *room -= bytes;
    html! {
        details.diff open id={ "diff " (text(names)) } {
            summary { bdi { (text(name(names))) } }
            pre {
                @for line in &shown { (line) }
                @if shown.len() < all.len() {
                    b.note { "Cut: " (all.len() - shown.len()) " more lines. `kanban-guard review` has all of them." }
                }
            }
        }
    }
}

/// One path, where a header's `a/PATH b/PATH` has the same twice.
fn name(names: &str) -> &str {
    let halves = names.split_at_checked(names.len() / 2);
    let paths = halves.and_then(|(old, new)| old.strip_prefix("a/").zip(new.strip_prefix(" b/")));
    paths.filter(|(old, new)| old == new).map_or(names, |(path, _)| path)
}

fn line(whole: &str) -> Markup {
    let start = cut(whole, MOST_CHARACTERS_OF_A_LINE);
    let words = html! { (visible(start)) @if start.len() < whole.len() { b.note { " … (this line is cut)" } } };
    match whole.as_bytes().first() {
        Some(b'+') => html! { ins { (words) } },
        Some(b'-') => html! { del { (words) } },
        Some(b' ') => html! { span { (words) } },
        _ if whole.starts_with("Binary files ") => html! { b.note { "A binary file, whose content is not shown." } },
        _ => html! { i { (words) } },
    }
}
