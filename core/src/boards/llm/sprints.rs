//! Sprint files. Their faults are warnings.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::config::Schema;
use super::records::RecordPage;
use super::story::{DONE, Story};
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::boards::{Index, View};
use crate::document::{Document, Map, time};
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const PLAN: [&str; 5] = ["goal", "start", "end", "capacity_points", "capacity_actions"];
const OUTCOME: [&str; 4] = ["completed_points", "accepted_points", "carried_points", "retro"];

static BY_SPRINT: Index = Index {
    name: "sprint",
    prefilter: |_, _| true,
    keys: |item| item.fields.texts("sprint").map(str::to_owned).collect(),
};

pub fn unknown_sprint(story: Story<'_>, board: &dyn View) -> Result<Option<Finding>> {
    let Some(sprint) = story.text("sprint") else { return Ok(None) };
    if board.any_entry("sprints", &mut |name, _| name.rsplit_once('.').is_some_and(|(stem, _)| stem == sprint))? {
        return Ok(None);
    }
    let message = format!("{} is in sprint {}, which has no file", story.id, clip(sprint));
    let help = format!("start it with `kanban-guard sprint open {}`, or correct `sprint`.", shell(&clip(sprint)));
    Ok(Some(story.at("sprint", Rule::SprintRecord, message, help).remedy(Remedy::None)))
}

pub fn check(page: &RecordPage<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let read =
        Document::split(page.text).and_then(|document| document.frontmatter.map(|_| document.fields()).transpose());
    let named: Vec<(&str, u32)> = match &read {
        Err(why) => {
            out.push(Finding { rule: Rule::SprintRecord, ..Finding::unreadable(Rule::SprintRecord, page.path, why) });
            return Ok(());
        }
        Ok(None) => {
            page.text.lines().zip(1..).flat_map(|(text, line)| page.ids_in(text).map(move |id| (id, line))).collect()
        }
        Ok(Some(fields)) => {
            record(page, fields, out)?;
            fields.texts("committed").map(|id| (id, fields.line("committed").unwrap_or(1))).collect()
        }
    };
    let mut seen = HashSet::new();
    for (id, line) in named {
        if seen.insert(id) && page.board.find(id)?.is_empty() {
            let what = format!("names {}, which does not exist", clip(id));
            out.push(page.warning(Rule::SprintRecord, line, &what, "correct the id, or add that story."));
        }
    }
    Ok(())
}

fn record(page: &RecordPage<'_>, fields: &Map, out: &mut Vec<Finding>) -> Result<()> {
    let mut warn = |key: &str, what: String, help: &str| {
        out.push(page.warning(Rule::SprintRecord, fields.line(key).unwrap_or(1), &what, help))
    };
    let is_closed = fields.text("status").is_some_and(|status| status.eq_ignore_ascii_case("closed"));
    let required = PLAN.iter().chain(OUTCOME.iter().filter(|_| is_closed));
    let missing: Vec<String> = required.filter(|key| fields.get(key).is_none()).map(|key| format!("`{key}`")).collect();
    if !missing.is_empty() {
        let help = format!("add what is missing to its frontmatter, with `kanban-guard edit {}`.", shell(page.path));
        warn("", format!("has no {}", list(missing, "or")), &help);
    }
    let date = |key: &str| Some(time::leading_date(fields.text(key)?.trim())?.0);
    if let Some((start, end)) = date("start").zip(date("end")).filter(|(start, end)| end < start) {
        warn("end", format!("ends on {end}, before it starts on {start}"), "correct one of the dates.");
    }
    if !is_closed {
        return Ok(());
    }
    if let Some(retro) = fields.text("retro") {
        // A name, a path or a Markdown link all end in the file's name.
        let name = retro.trim_end_matches([')', ']']).rsplit(['/', '(', '[']).next().unwrap_or(retro);
        if page.board.text(&format!("retros/{}.md", name.trim_end_matches(".md")))?.is_none() {
            warn("retro", format!("names the retro {}, which does not exist", clip(retro)), "add it under retros/.");
        }
    }
    let name = page.path.rsplit('/').next().unwrap_or(page.path).trim_end_matches(".md");
    let tally = SprintTally::of(page.schema, page.board, name, fields)?;
    let carried = carried_points(page.board, name, fields, &tally)?;
    // Stories that have left the sprint may have been in review when it closed.
    let moved_on = carried.end().saturating_sub(points(&tally.unfinished)).max(0);
    let totals = [
        (
            "accepted_points",
            tally.accepted..=tally.accepted,
            "done stories",
            "count only stories that are done and not superseded.",
        ),
        (
            "completed_points",
            tally.accepted..=tally.completed.saturating_add(moved_on),
            "finished stories",
            "count the stories that were done or in review when it closed.",
        ),
        ("carried_points", carried, "unfinished stories", "count the stories that were not done when it closed."),
    ];
    for (key, possible, stories, help) in totals {
        if let Some(stated) =
            fields.get(key).filter(|stated| !stated.integer().is_some_and(|sum| possible.contains(&sum)))
        {
            let (least, most) = possible.into_inner();
            let sum = if least == most { least.to_string() } else { format!("between {least} and {most}") };
            warn(key, format!("has `{key}` {}, but its {stories} add up to {sum}", stated.describe()), help);
        }
    }
    Ok(())
}

/// What a closed sprint can have carried over. Teams differ on stories in review, and one that has gone on to another
/// sprint may have been dropped rather than carried.
fn carried_points(board: &dyn View, name: &str, fields: &Map, tally: &SprintTally) -> Result<RangeInclusive<i64>> {
    let stories = |key: &str| -> Result<Vec<Arc<Item>>> {
        fields.texts(key).collect::<BTreeSet<_>>().into_iter().filter_map(|id| board.item(id).transpose()).collect()
    };
    let unfinished = points(&tally.unfinished);
    if fields.get("carried").is_some() {
        let listed = points(&stories("carried")?);
        return Ok(listed..=listed);
    }
    let committed = stories("committed")?;
    let moved_on = committed.iter().filter(|story| Story(story).text("sprint").is_some_and(|own| own != name));
    Ok(unfinished.saturating_sub(tally.completed.saturating_sub(tally.accepted))
        ..=unfinished.saturating_add(points(moved_on)))
}

/// The ids that a sprint committed to, less those that were carried out of it when it closed.
pub fn kept(fields: &Map) -> impl Iterator<Item = &str> {
    let carried: HashSet<&str> = fields.texts("carried").collect();
    fields.texts("committed").filter(move |id| !carried.contains(id))
}

/// What a sprint's stories add up to as the board stands. A superseded story counts for nothing.
pub struct SprintTally {
    /// The points of those that are done.
    pub accepted: i64,
    /// The same with those in review, whose work is finished too.
    pub completed: i64,
    /// Those that are not done.
    pub unfinished: Vec<Arc<Item>>,
}

impl SprintTally {
    /// A sprint's stories are those that name it, and those it [`kept`] that name no sprint.
    pub fn of(schema: &Schema, board: &dyn View, name: &str, fields: &Map) -> Result<Self> {
        let mut stories = board.indexed(&BY_SPRINT, name)?;
        for id in kept(fields).collect::<BTreeSet<_>>() {
            stories.extend(board.item(id)?.filter(|story| !Story(story).has("sprint")));
        }
        stories.retain(|story| !Story(story).is_superseded());
        let (done, unfinished): (Vec<_>, Vec<_>) = stories.into_iter().partition(|story| Story(story).status() == DONE);
        let in_review = unfinished.iter().filter(|story| schema.is_review(Story(story).status()));
        Ok(Self { accepted: points(&done), completed: points(done.iter().chain(in_review)), unfinished })
    }
}

pub fn points<'a>(stories: impl IntoIterator<Item = &'a Arc<Item>>) -> i64 {
    stories.into_iter().filter_map(|story| Story(story).points()).fold(0, i64::saturating_add)
}
