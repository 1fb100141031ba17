//! The list of what waits for a person.

use maud::{Markup, html};

use super::{Href, link, text};
use crate::base::words::{count, duration};
use crate::document::Time;
use crate::query::attention::{Need, Wait};

pub fn list<'a>(waits: impl IntoIterator<Item = &'a Wait>, href: Href<'_>, now: Time) -> Markup {
    html! { ul.alerts { @for wait in waits { (row(wait, href, now)) } } }
}

fn row(wait: &Wait, href: Href<'_>, now: Time) -> Markup {
    html! {
        li {
            span.tag { (label(&wait.need)) }
            span { (link(href, &wait.item)) " " bdi { (text(&wait.title)) } " " bdi.muted { "(" (detail(&wait.need)) ")" } }
            span.muted { @if let Some(since) = wait.since { (duration(now - since.min(now))) } }
        }
    }
}

/// "To accept: 3 · Blocked: 1", so that no kind of wait is out of sight.
pub fn tally<'a>(waits: impl IntoIterator<Item = &'a Wait>) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for label in waits.into_iter().map(|wait| label(&wait.need)) {
        match counts.iter_mut().find(|(known, _)| *known == label) {
            Some((_, count)) => *count += 1,
            None => counts.push((label, 1)),
        }
    }
    counts.iter().map(|(label, count)| format!("{label}: {count}")).collect::<Vec<_>>().join(" · ")
}

fn label(need: &Need) -> &'static str {
    match need {
        Need::Review { owner: Some(_) } => "To accept",
        Need::Review { owner: None } => "To review",
        Need::Blocked { .. } => "Blocked",
        Need::LeaseRanOut { .. } => "Lease ran out",
        Need::Unmerged => "Not merged",
        Need::Failed { .. } => "Failed",
    }
}

fn detail(need: &Need) -> String {
    let known = |words: &Option<String>| text(words.as_deref().unwrap_or("?"));
    match need {
        Need::Review { owner: Some(owner) } => format!("awaits {}", text(owner)),
        Need::Review { owner: None } => "anyone may close it".to_owned(),
        Need::Blocked { owner, action_needed } => format!("{}: {}", known(owner), known(action_needed)),
        Need::LeaseRanOut { holder } => format!("held by {}", text(holder)),
        Need::Unmerged => "done, but the default branch lacks its work".to_owned(),
        Need::Failed { times } => format!("{} in a row", count(*times, "attempt")),
    }
}
