//! Changing a story's fields by name, or its whole text in an editor.

use super::scope::Sprints;
use super::{spelt, whole_ids};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, list, nearest, shell};
use crate::boards::Acting;
use crate::boards::llm::actions::{FIELDS, StoryEdit};
use crate::boards::llm::config::Schema;
use crate::boards::llm::merge_story;
use crate::boards::llm::story::{CLAIM_FIELDS, Story};
use crate::document::edit::Yaml;
use crate::document::{Node, time};
use crate::model::action::{FileEdit, Proposal};
use crate::model::planning::{Assignment, FieldEdits, Revision};

const GATE: &str = "requires_acceptance";

pub fn set(schema: &Schema, mut edit: StoryEdit<'_>, changes: &FieldEdits) -> Result<Proposal> {
    let (acting, old, assignments) = (edit.acting, edit.old, &changes.fields);
    let (mut sprints, mut deeds, mut keys) = (Sprints::read(acting)?, Vec::new(), Vec::new());
    for Assignment { key, value } in assignments {
        let key = settable(old, key)?;
        if assignments.iter().filter(|other| settable(old, &other.key).is_ok_and(|other| other == key)).count() > 1 {
            return Err(Error::usage(format!("`{key}` is given twice")).hint("join the entries of a list with commas."));
        }
        let new = match key {
            "sprint" => {
                let sprint = (!value.is_empty()).then(|| sprints.spelt(value));
                sprints.transfer(&old.id, old.text(key), sprint.as_deref())?;
                sprint.into()
            }
            _ => typed(schema, acting, key, value, old.fields.get(key)),
        };
        if !old.fields.get(key).map_or(matches!(new, Yaml::Null), |node| new.is(node)) {
            deeds.push(deed(key, &new));
            keys.push(key);
            edit.set(key, new)?;
        }
    }
    // As with `new --acceptance-owner`: whoever names a first owner means the story to wait for them.
    let names = |key: &str| assignments.iter().any(|given| settable(old, &given.key).is_ok_and(|given| given == key));
    if keys.contains(&"acceptance_owner") && !old.has("acceptance_owner") && !old.is_gated() && !names(GATE) {
        deeds.push(deed(GATE, &Yaml::Typed("true".into())));
        keys.push(GATE);
        edit.set(GATE, true)?;
    }
    if let Some(story) = &changes.story
        && edit.retell(story)?
    {
        deeds.push("rewrote the user story".into());
        keys.push("the user story");
    }
    if let added @ 1.. = edit.add_criteria(&changes.criteria)? {
        deeds.push(if added == 1 { "added a criterion".into() } else { format!("added {added} criteria") });
        keys.push("criteria");
    }
    let mut edits: Vec<FileEdit> = sprints.edits().collect();
    if keys.is_empty() && edits.is_empty() {
        return Ok(Proposal::AlreadySo);
    }
    if keys.is_empty() {
        // The story was in the sprint only by that sprint's own list.
        return Ok(Proposal::edits(format!("Set sprint of {}", old.id), edits));
    }
    edits.push(edit.finish(Some(&deeds.join(", ")))?);
    Ok(Proposal::edits(format!("Set {} of {}", list(keys, "and"), old.id), edits))
}

/// The key that `typed` means, unless another command looks after it or it seems misspelt.
fn settable<'a>(story: Story<'_>, typed: &'a str) -> Result<&'a str> {
    let usual = typed.replace('-', "_").to_lowercase();
    let is_written = story.fields.line(typed).is_some();
    let key = FIELDS.into_iter().find(|key| *key == usual && !is_written).unwrap_or(typed);
    let id = shell(&story.id);
    let hint = match key {
        "status" => format!("`kanban-guard move {id} --to STATUS` changes it, with all that the move needs."),
        "updated" => "every command sets it to today.".into(),
        _ if key == "claim_generation" || CLAIM_FIELDS.contains(&key) => {
            "`claim`, `heartbeat`, `reclaim` and `release` change the claim.".into()
        }
        _ if is_written || FIELDS.contains(&key) => return Ok(key),
        "criterion" | "criteria" | "acceptance_criteria" => "`--criterion TEXT` adds one to the body.".into(),
        "story" | "description" => "`--story TEXT` replaces the user story.".into(),
        "evidence" => format!("`kanban-guard note {id} --evidence TEXT` adds it to the body."),
        _ => match nearest(key, FIELDS) {
            Some(meant) => format!("write `{meant}`. To add a field of this very name, use `kanban-guard edit {id}`."),
            None => return Ok(key),
        },
    };
    Err(Error::usage(format!("`set` does not change `{}`", clip(key))).hint(hint))
}

/// A value of the wrong kind is written as it was typed, for the judge to report.
fn typed(schema: &Schema, acting: &Acting<'_>, key: &str, value: &str, old: Option<&Node>) -> Yaml {
    let entries = || value.split(',').map(str::trim).filter(|entry| !entry.is_empty());
    let looks_typed =
        value.parse::<i64>().is_ok() || matches!(value, "true" | "false") || time::date_or_timestamp(value).is_some();
    match key {
        "depends_on" => Yaml::list(whole_ids(acting, value.trim_matches(['[', ']']).split(','))),
        "blocked" | "requires_acceptance" => match value.to_lowercase().as_str() {
            "true" | "yes" | "on" => true.into(),
            "false" | "no" | "off" | "" => false.into(),
            _ => value.into(),
        },
        _ if old.and_then(Node::list).is_some() => Yaml::list(entries()),
        _ if value.is_empty() => Yaml::Null,
        "epic" | "superseded_by" => (acting.whole_id)(value).into(),
        "type" => spelt(value, &schema.types).into(),
        "priority" => value.to_uppercase().into(),
        "id" | "title" | "action_needed" | "owner" | "acceptance_owner" | "accepted_by" | "blocked_owner" => {
            value.into()
        }
        _ if looks_typed => Yaml::Typed(value.to_owned()),
        _ => value.into(),
    }
}

fn deed(key: &str, value: &Yaml) -> String {
    match value {
        Yaml::Text(text) | Yaml::Typed(text) => format!("set {key} to {text}"),
        Yaml::List(entries) if !entries.is_empty() => {
            let texts = entries.iter().filter_map(|entry| if let Yaml::Text(text) = entry { Some(text) } else { None });
            format!("set {key} to {}", list(texts, "and"))
        }
        _ => format!("cleared {key}"),
    }
}

/// The user's edit, merged with whatever has landed since they were shown the story.
pub fn revise(acting: &Acting<'_>, revision: &Revision) -> Result<Proposal> {
    let story = acting.subject()?;
    let landed = acting.file(&story.path)?;
    let merged = match landed == revision.base {
        true => Some(revision.edited.clone()),
        false => Some(merge_story(&revision.base, &revision.edited, &landed))
            .filter(|merged| !merged.has_conflict)
            .map(|merged| merged.bytes),
    };
    let merged = merged.ok_or_else(|| Revision::conflict(&story.id))?;
    if merged == landed {
        return Ok(Proposal::AlreadySo);
    }
    // A text that takes no Activity line goes to the judge as it is, who says what is wrong with it.
    let logged = StoryEdit::over(acting, Story(story), &merged).and_then(|edit| edit.finish(Some("edited")));
    let edit = logged.unwrap_or_else(|_| FileEdit::write(&story.path, merged));
    Ok(Proposal::edits(format!("Edit {}", story.id), vec![edit]))
}
