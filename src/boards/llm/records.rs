//! The files beside the stories: generated pages and retros. Their faults are warnings.

use std::collections::HashSet;

use super::config::Schema;
use super::story::Story;
use super::{sprints, story};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::{Records, View};
use crate::document::markdown;
use crate::document::markdown::Line;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const ACTION_ITEMS: &str = "action items";

pub fn check(schema: &Schema, records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let board = records.after;
    if records.is_full_check && board.text("AGENTS.md")?.is_none() {
        let help = "add one that tells agents how to claim, send heartbeats and finish.";
        out.push(Finding::new(Rule::NonstandardBoard, "the board has no AGENTS.md", help).path("AGENTS.md"));
    }
    for path in records.changed {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_in = |folder: &str| path.starts_with(folder) && name.ends_with(".md") && !story::is_aside(name);
        let (rule, judge): (Rule, Judge) = match *path {
            "board.md" | "status.md" => (Rule::RenderStale, render),
            _ if is_in("sprints/") => (Rule::SprintRecord, sprints::check),
            _ if is_in("retros/") => (Rule::RetroAction, retro),
            _ => continue,
        };
        match board.text(path)? {
            None => {}
            Some(Ok(text)) => {
                judge(&Page { schema, board, path, text: &text, prefixes: prefixes(schema, board)? }, out)?
            }
            Some(Err(why)) => out.push(Finding { rule, ..Finding::unreadable(rule, path, &why) }),
        }
    }
    Ok(())
}

type Judge = fn(&Page<'_>, &mut Vec<Finding>) -> Result<()>;

pub struct Page<'a> {
    schema: &'a Schema,
    pub board: &'a dyn View,
    pub path: &'a str,
    pub text: &'a str,
    prefixes: HashSet<String>,
}

impl Page<'_> {
    /// The words of `text` that are ids with one of this board's prefixes, which `UTF-8` and `SHA-256` are not.
    pub fn ids_in<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let words = text
            .split(|c: char| !(c.is_alphanumeric() || matches!(c, '-' | '_')))
            .map(|word| word.trim_matches(['-', '_']));
        words.filter(|word| story::prefix_of(word).is_some_and(|prefix| self.prefixes.contains(prefix)))
    }

    pub fn warning(&self, rule: Rule, line: u32, what: &str, help: &str) -> Finding {
        Finding::new(rule, format!("{} {what}", self.path), help).path(self.path).line(line).remedy(Remedy::None)
    }
}

fn prefixes(schema: &Schema, board: &dyn View) -> Result<HashSet<String>> {
    let mut prefixes: HashSet<String> = schema.prefix.iter().cloned().collect();
    if prefixes.is_empty() {
        board.any_entry("stories", &mut |name, _| {
            let prefix = name.strip_suffix(".md").and_then(story::prefix_of);
            prefixes.extend(prefix.filter(|prefix| !prefixes.contains(*prefix)).map(str::to_owned));
            false
        })?;
    }
    Ok(prefixes)
}

fn render(page: &Page<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let help = "generate the page again with the board's own tool; it is never edited by hand.";
    let mut reported = HashSet::new();
    for section in markdown::sections(page.text, 1, &[""; 0]) {
        let column =
            page.schema.statuses.iter().find(|status| {
                words(&section.title).filter(|word| word.contains(char::is_alphabetic)).eq(words(status))
            });
        for line in section.lines.iter().filter(|line| !line.fenced) {
            // A line lists its first story; any others are what that one depends on or belongs to.
            for (place, id) in page.ids_in(line.text).enumerate() {
                let is_listed = place == 0 && !line.text.starts_with([' ', '\t']);
                let found = page.board.find(id)?;
                let status = found.first().and_then(|version| version.readable()).map(|item| Story(item).status());
                let what = match column.zip(status) {
                    _ if found.is_empty() => format!("names {id}, which does not exist"),
                    Some((column, status)) if is_listed && column != status => {
                        format!("lists {id} under {column}, but it is {}", clip(status))
                    }
                    _ => continue,
                };
                if reported.insert(id) {
                    out.push(page.warning(Rule::RenderStale, line.number, &what, help).item(id));
                }
            }
        }
    }
    Ok(())
}

fn retro(page: &Page<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let backlog = plain(&page.board.text("backlog.md")?.and_then(Result::ok).unwrap_or_default());
    let is_bullet = |line: &Line<'_>| !line.fenced && action(line.text).is_some();
    for section in
        markdown::sections(page.text, 1, &[ACTION_ITEMS]).iter().filter(|section| section.title == ACTION_ITEMS)
    {
        for lines in section.lines.chunk_by(|_, next| !is_bullet(next)).filter(|lines| is_bullet(&lines[0])) {
            let mut names_story = false;
            for id in lines.iter().flat_map(|line| page.ids_in(line.text)) {
                names_story |= !page.board.find(id)?.is_empty();
            }
            let text = action(lines[0].text).unwrap_or_default();
            let deed = deed(text);
            if !names_story && !backlog.contains(&deed) && deed != "none" {
                let what = format!("has an action item that is on no list: \"{}\"", clip(text));
                out.push(page.warning(
                    Rule::RetroAction,
                    lines[0].number,
                    &what,
                    "name its story, or add the same words to backlog.md.",
                ));
            }
        }
    }
    Ok(())
}

/// The text of an unindented list item, less its marker and checkbox.
fn action(line: &str) -> Option<&str> {
    let text = markdown::list_item(line)?.trim();
    Some(["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| text.strip_prefix(checkbox)).unwrap_or(text).trim_start())
}

/// What an action item asks for, less who does it and by when.
fn deed(action: &str) -> String {
    let action = action.to_lowercase();
    let bare = markdown::without_remarks(action.trim_end_matches('.'));
    let deed = plain(bare.split("owner:").next().unwrap_or(bare));
    if deed.is_empty() { plain(bare) } else { deed }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Text less its case, punctuation and markup.
fn plain(text: &str) -> String {
    words(text).collect::<Vec<_>>().join(" ")
}
