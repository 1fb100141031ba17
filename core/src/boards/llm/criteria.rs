//! The acceptance criteria of a gated story are its owner's question, so an agent may not change what is asked.

use std::collections::HashSet;

use super::story::{CRITERIA, Story};
use crate::base::words::clip;
use crate::document::markdown;
use crate::model::finding::{ExcerptLine, Finding, Weight};
use crate::model::identity::Identity;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(author: Identity<'_>, old: Story<'_>, new: Story<'_>) -> Option<Finding> {
    let owner = old.text("acceptance_owner");
    let is_entitled = author.is_maintainer || owner.is_some_and(|owner| author.speaks_for(owner));
    if !old.is_gated() || !author.is_registered || is_entitled {
        return None;
    }
    let section = new.section(CRITERIA);
    let before = &old.section(CRITERIA)?.text;
    let after = section.map_or("", |section| &section.text);
    if before == after {
        return None;
    }
    let lost = first_lost(before, after)?;
    let owner = clip(owner.unwrap_or("its acceptance owner"));
    let message = format!(
        "{} removes or rewords a criterion of {}, but only {owner} or a maintainer may do that",
        author.label(),
        new.id
    );
    let help = format!("put it back. You may add and tick criteria. If one is wrong, say so in a note for {owner}.");
    let finding = new.finding(Rule::AcceptanceRequired, message, help).line(section.map_or(1, |section| section.line));
    Some(finding.show(ExcerptLine::Removed(clip(lost))).remedy(Remedy::Undo).weight(Weight::OnArrival))
}

/// A checklist item, with the lines up to the next one.
struct Criterion<'a> {
    written: &'a str,
    /// The words of its first line, less the box.
    first: String,
    rest: String,
}

/// The first line of a criterion that the section had and no longer has.
fn first_lost<'a>(before: &'a str, after: &str) -> Option<&'a str> {
    let kept = criteria(after);
    let whole: HashSet<String> = kept.iter().map(|it| [&*it.first, &it.rest].concat()).collect();
    let starts: HashSet<&str> = kept.iter().map(|it| it.first.as_str()).collect();
    let text = words(after);
    // Blank lines are gone, so a paragraph below the list looks like a part of whichever criterion is the last.
    let is_kept = |old: &Criterion<'_>| {
        whole.contains(&[&*old.first, &old.rest].concat()) || starts.contains(&*old.first) && text.contains(&old.rest)
    };
    criteria(before).into_iter().find(|old| !old.first.is_empty() && !is_kept(old)).map(|old| old.written)
}

fn criteria(section: &str) -> Vec<Criterion<'_>> {
    let mut all: Vec<Criterion<'_>> = Vec::new();
    for line in markdown::lines(section, 1) {
        if line.checkbox.is_some() {
            let text = line.text.split_once(']').map_or("", |(_, text)| text);
            let first = if markdown::is_placeholder(text) { String::new() } else { words(text) };
            all.push(Criterion { written: line.text, first, rest: String::new() });
        } else if let Some(last) = all.last_mut()
            && !line.commented
        {
            last.rest += &words(line.text);
        }
    }
    all
}

/// The text less all that a Markdown formatter may change: spacing, escapes and marks of emphasis.
fn words(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\\' | '*' | '_')).collect()
}
