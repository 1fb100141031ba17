//! Opening a sprint, changing its scope, and closing it with its retro.

use std::sync::Arc;

use super::scope::{Sprints, path_of};
use super::{backlog, whole_ids};
use crate::base::error::{Error, Result};
use crate::base::files::is_device_name;
use crate::base::words::{clip, list, shell};
use crate::boards::llm::actions::StoryEdit;
use crate::boards::llm::config::Schema;
use crate::boards::llm::records::{self, RecordPage};
use crate::boards::llm::sprints::{self, SprintTally};
use crate::boards::llm::story::{Story, is_aside};
use crate::boards::{Acting, Sprint};
use crate::document::Document;
use crate::document::edit::{Yaml, escape};
use crate::model::action::{FileEdit, Proposal};
use crate::model::item::Item;
use crate::model::planning::{SprintChange, SprintPlan};

pub fn change(schema: &Schema, acting: &Acting<'_>, typed: &str, change: &SprintChange) -> Result<Proposal> {
    let mut sprints = Sprints::read(acting)?;
    let (subject, mut edits) = match change {
        SprintChange::Open(plan) => (format!("Open sprint {typed}"), open(acting, &mut sprints, typed, plan)?),
        SprintChange::Add(ids) => {
            let (name, stories) = (still_open(sprints.require(typed)?)?.name, stories(acting, ids)?);
            (format!("Add {} to sprint {name}", named(&stories)), add(acting, &mut sprints, &name, &stories)?)
        }
        SprintChange::Drop(ids) => {
            let (sprint, stories) = (still_open(sprints.require(typed)?)?, stories(acting, ids)?);
            let edits = take_out(acting, &mut sprints, &sprint, &stories)?;
            (format!("Drop {} from sprint {}", named(&stories), sprint.name), edits)
        }
        SprintChange::Close(retro) => {
            let sprint = sprints.require(typed)?;
            (format!("Close sprint {}", sprint.name), close(schema, acting, &mut sprints, sprint, retro)?)
        }
    };
    edits.extend(sprints.edits());
    Ok(if edits.is_empty() { Proposal::AlreadySo } else { Proposal::edits(subject, edits) })
}

fn open(acting: &Acting<'_>, sprints: &mut Sprints<'_>, name: &str, plan: &SprintPlan) -> Result<Vec<FileEdit>> {
    let is_file_name = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && name.len() <= 100;
    let is_special = is_device_name(name) || is_aside(&format!("{name}.md"));
    if !is_file_name || !name.starts_with(char::is_alphanumeric) || is_special {
        return Err(Error::usage(format!("`{}` cannot name a sprint's file", clip(name)))
            .hint("use letters, digits and hyphens, as in 2026-S01."));
    }
    let start = plan.start.unwrap_or(acting.now);
    if let Some(end) = plan.end.filter(|end| end.date_naive() < start.date_naive()) {
        let (start, end) = (start.date_naive(), end.date_naive());
        return Err(Error::usage(format!("the sprint would end on {end}, before it starts on {start}")));
    }
    let stories = stories(acting, &plan.stories)?;
    if sprints.find(name).is_some_and(|sprint| is_opened_as(sprint, plan, &stories)) {
        return Ok(Vec::new());
    }
    let path = path_of(&sprints.spelt(name));
    if acting.board.text(&path)?.is_some() {
        return Err(Error::usage(format!("{path} exists already")).hint(format!(
            "choose another name, or change it with `kanban-guard sprint add` or `kanban-guard edit {}`.",
            shell(&path)
        )));
    }
    let fields: [(&str, Yaml); 8] = [
        ("id", name.into()),
        ("status", "open".into()),
        ("goal", plan.goal.as_ref().into()),
        ("start", Yaml::date(start)),
        ("end", plan.end.map(Yaml::date).into()),
        ("capacity_points", plan.capacity_points.into()),
        ("capacity_actions", plan.capacity_actions.into()),
        ("committed", Yaml::list(stories.iter().map(|story| &story.id))),
    ];
    sprints.edit(name, |editor| {
        fields.into_iter().try_for_each(|(key, value)| editor.set(key, value))?;
        editor.append_to_body(&format!("# Sprint {}", escape::literal(name)));
        Ok(())
    })?;
    sprints.log(name, &format!("opened with {}", named(&stories)))?;
    add(acting, sprints, name, &stories)
}

/// Whether `sprint` is what a repeat of the command that opened it asks for.
fn is_opened_as(sprint: &Sprint, plan: &SprintPlan, stories: &[Arc<Item>]) -> bool {
    let capacity = [plan.capacity_points, plan.capacity_actions].map(|most| most.map(i64::from));
    sprint.is_open
        && (&sprint.goal, sprint.end) == (&plan.goal, plan.end)
        && plan.start.is_none_or(|start| sprint.start == Some(start))
        && [sprint.capacity_points, sprint.capacity_actions] == capacity
        && stories.iter().all(|story| sprint.committed.contains(&story.id))
}

fn add(acting: &Acting<'_>, sprints: &mut Sprints<'_>, name: &str, stories: &[Arc<Item>]) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for story in stories.iter().map(|story| Story(story)) {
        sprints.transfer(&story.id, story.text("sprint"), Some(name))?;
        if story.text("sprint") != Some(name) {
            edits.push(with_sprint(acting, story, Some(name), &format!("added to sprint {name}"))?);
        }
    }
    Ok(edits)
}

fn take_out(
    acting: &Acting<'_>,
    sprints: &mut Sprints<'_>,
    sprint: &Sprint,
    stories: &[Arc<Item>],
) -> Result<Vec<FileEdit>> {
    let (name, mut edits) = (&sprint.name, Vec::new());
    for story in stories.iter().map(|story| Story(story)) {
        if story.text("sprint") == Some(name) {
            sprints.transfer(&story.id, Some(name), None)?;
            edits.push(with_sprint(acting, story, None, &format!("dropped from sprint {name}"))?);
        } else if sprint.committed.contains(&story.id) {
            sprints.drop(name, &story.id)?;
        }
    }
    Ok(edits)
}

/// The unfinished stories leave the sprint, so that finishing one later does not change what the sprint achieved.
fn close(
    schema: &Schema,
    acting: &Acting<'_>,
    sprints: &mut Sprints<'_>,
    sprint: Sprint,
    retro: &str,
) -> Result<Vec<FileEdit>> {
    let (path, retro_path) = (path_of(&sprint.name), format!("retros/{}.md", sprint.name));
    if !sprint.is_open && acting.board.text(&retro_path)?.and_then(Result::ok).is_some_and(|filed| filed == retro) {
        return Ok(Vec::new());
    }
    let Sprint { name, committed, .. } = still_open(sprint)?;
    let text = acting.board.text(&path)?.and_then(Result::ok).unwrap_or_default();
    let fields = Document::split(&text).and_then(|document| document.fields()).map_err(|why| why.in_file(&path))?;
    let SprintTally { accepted, completed, unfinished: mut carried } =
        SprintTally::of(schema, acting.board, &name, &fields)?;

    let mut edits = vec![FileEdit::write(&retro_path, retro)];
    edits.extend(backlog::with_ideas(acting, &action_items(schema, acting, retro)?, &format!("retro {name}"))?);
    for story in carried.iter().map(|story| Story(story)).filter(|story| story.has("sprint")) {
        edits.push(with_sprint(acting, story, None, &format!("carried over from sprint {name}"))?);
    }
    let has_moved_on = |story: Story<'_>| story.text("sprint").is_some_and(|own| own != name) && !story.is_superseded();
    for id in &committed {
        carried.extend(acting.board.item(id)?.filter(|story| has_moved_on(Story(story))));
    }
    carried.sort_by(|a, b| (a.id.len(), &a.id).cmp(&(b.id.len(), &b.id)));
    carried.dedup_by(|a, b| a.id == b.id);
    let outcome: [(&str, Yaml); 6] = [
        ("status", "closed".into()),
        ("completed_points", completed.into()),
        ("accepted_points", accepted.into()),
        ("carried_points", sprints::points(&carried).into()),
        ("carried", Yaml::list(carried.iter().map(|story| &story.id))),
        ("retro", retro_path.into()),
    ];
    sprints.edit(&name, |editor| outcome.into_iter().try_for_each(|(key, value)| editor.set(key, value)))?;
    let link = format!("../retros/{}.md", name.replace(' ', "%20"));
    sprints.log(&name, &format!("closed, with [a retro]({link})"))?;
    Ok(edits)
}

/// The words of each action item of `retro` that is on no list yet.
fn action_items(schema: &Schema, acting: &Acting<'_>, retro: &str) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for lines in records::unlisted_actions(&RecordPage::new(schema, acting.board, "", retro)?)? {
        let wrapped = lines[1..].iter().take_while(|line| !line.text.trim().is_empty() && !line.fenced);
        let words = records::action(lines[0].text).into_iter().chain(wrapped.map(|line| line.text.trim()));
        items.push(words.collect::<Vec<_>>().join(" "));
    }
    Ok(items)
}

fn still_open(sprint: Sprint) -> Result<Sprint> {
    if sprint.is_open {
        return Ok(sprint);
    }
    let hint = format!("to correct its record, use `kanban-guard edit {}`.", shell(&path_of(&sprint.name)));
    Err(Error::usage(format!("sprint {} is closed", clip(&sprint.name))).hint(hint))
}

fn stories(acting: &Acting<'_>, typed: &[String]) -> Result<Vec<Arc<Item>>> {
    let story = |id: String| {
        acting.board.item(&id)?.ok_or_else(|| {
            Error::usage(format!("there is no story `{}` that can be read", clip(&id)))
                .hint("`kanban-guard list --all` shows every id.")
        })
    };
    whole_ids(acting, typed.iter().map(String::as_str)).into_iter().map(story).collect()
}

fn named(stories: &[Arc<Item>]) -> String {
    list(stories.iter().map(|story| &story.id), "and")
}

fn with_sprint(acting: &Acting<'_>, story: Story<'_>, sprint: Option<&str>, deed: &str) -> Result<FileEdit> {
    let mut edit = StoryEdit::over(acting, story, &acting.file(&story.path)?)?;
    edit.set("sprint", sprint)?;
    edit.finish(Some(deed))
}
