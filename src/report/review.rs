//! `review` as text, and an item's work in a few words.

use owo_colors::OwoColorize;

use super::harmless;
use super::table::{row, section, table};
use crate::base::words::{clip, count, list, shell};
use crate::boards::Stage;
use crate::git::{Oid, short};
use crate::query::review::Review;
use crate::query::work::{Work, WorkState};

/// All but the diff.
pub fn text(review: &Review) -> String {
    let Review { item, work, .. } = review;
    let mut facts = vec![row!["Status", status(&item.status, review.stage, work)], row!["Work", summary(work)]];
    if let Some(holder) = &item.holder {
        facts.insert(1, row!["Held by", holder]);
    }
    let files = review.files.iter().map(|file| row![&file.path, format!("+{} -{}", file.insertions, file.deletions)]);
    let changes = if review.is_since_review { "Changed since it was sent back" } else { "Changes" };
    let or_else =
        |text: &str, instead: &'static str| if text.is_empty() { instead.to_owned() } else { text.to_owned() };
    let mut text = format!("{}\n{}", harmless(&format!("{}  {}", item.id, item.title)).bold(), table(facts, "  "));
    text += &titled("Acceptance criteria", &review.criteria);
    text += &titled("Evidence", &or_else(&review.evidence, "None."));
    if let Some(why) = &review.sent_back {
        text += &titled("Last sent back", &or_else(why, "No reason was given."));
    }
    text += &titled("Conflicts", &work.conflicts.join("\n"));
    text += &section(changes, files.collect());
    if review.is_since_review && review.files.is_empty() {
        text += &titled(changes, "Nothing.");
    }
    text += &titled("Next", &next_commands(review).join("\n"));
    text
}

/// What follows [`text`]. It is long, so colour is not added only to be stripped.
pub fn diff(review: &Review, has_colour: bool) -> String {
    let Some(diff) = review.diff.as_deref().filter(|diff| !diff.is_empty()) else { return String::new() };
    let mut text = String::with_capacity(diff.len() + 2);
    text.push('\n');
    for line in diff.lines() {
        text += &if has_colour { coloured(line) } else { with_tabs(line) };
        text.push('\n');
    }
    text
}

/// "done, not merged", where that is so.
pub fn status(status: &str, stage: Stage, work: &Work) -> String {
    if stage == Stage::Done && !work.state.is_in() { format!("{status}, not merged") } else { status.to_owned() }
}

/// "wb-014 at 3f9c2ab, not merged (2 files, +40 -3)".
pub fn summary(work: &Work) -> String {
    let state = match work.state {
        WorkState::None => return "no code".into(),
        WorkState::Unmerged => "not merged".into(),
        WorkState::Conflicts => format!("conflicts in {}", list(work.conflicts.iter().take(3), "and")),
        WorkState::Merged => "merged".into(),
        WorkState::Missing => "missing: that commit cannot be had".into(),
    };
    let place = match (&work.branch, work.commit) {
        (Some(branch), Some(commit)) => place(branch, commit),
        (_, commit) => commit.map(short).unwrap_or_default(),
    };
    if work.files == 0 {
        return format!("{place}, {state}");
    }
    format!("{place}, {state} ({}, +{} -{})", count(work.files, "file"), work.insertions, work.deletions)
}

/// "wb-014 at 3f9c2ab".
pub fn place(branch: &str, commit: Oid) -> String {
    format!("{} at {}", clip(branch), commit.to_hex_with_len(7))
}

fn next_commands(review: &Review) -> Vec<String> {
    let expect = review.expect.get(..10).unwrap_or(&review.expect);
    let command =
        |name: &str, rest: &str| format!("kanban-guard {name} {}{rest} --expect {expect}", shell(&review.item.id));
    match (review.stage, review.work.state) {
        (Stage::InReview, WorkState::None | WorkState::Merged) => {
            vec![command("accept", ""), command("reject", " -m WHY")]
        }
        (Stage::InReview, WorkState::Unmerged) => vec![command("accept", " --merge"), command("reject", " -m WHY")],
        (Stage::InReview, _) => vec![command("reject", " -m WHY")],
        (Stage::Done, WorkState::Unmerged) => vec![command("accept", " --merge")],
        (Stage::Done, WorkState::Conflicts | WorkState::Missing) => vec![command("accept", " --merged-as COMMIT")],
        _ => Vec::new(),
    }
}

fn titled(title: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let lines = text.lines().map(|line| format!("{}\n", format!("  {}", with_tabs(line)).trim_end()));
    format!("\n{}\n{}", title.bold(), lines.collect::<String>())
}

fn coloured(line: &str) -> String {
    let shown = with_tabs(line);
    match line.as_bytes().first() {
        _ if line.starts_with("diff --git ") => shown.bold().to_string(),
        Some(b'@') => shown.cyan().to_string(),
        Some(b'+') => shown.green().to_string(),
        Some(b'-') => shown.red().to_string(),
        _ => shown,
    }
}

/// An agent wrote this, and it goes to a terminal. A tab is the one control character that does no harm there.
fn with_tabs(line: &str) -> String {
    if !line.contains('\t') {
        return harmless(line);
    }
    line.split('\t').map(harmless).collect::<Vec<_>>().join("\t")
}
