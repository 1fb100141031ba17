//! A new story.

use std::collections::BTreeMap;

use super::scope::Sprints;
use super::{spelt, whole_ids};
use crate::base::error::{Error, Result};
use crate::boards::Acting;
use crate::boards::llm::actions::{FIELDS, HEADINGS, log_entry};
use crate::boards::llm::config::Schema;
use crate::boards::llm::story::{ACTIVITY, is_aside, prefix_of};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::model::action::{FileEdit, Proposal};
use crate::model::plan_file::PlanFile;
use crate::model::planning::NewItem;

const USUAL_DIGITS: usize = 3;

pub fn new(schema: &Schema, acting: &Acting<'_>, item: &NewItem) -> Result<Proposal> {
    let ids = next_ids(schema, acting, 1)?;
    let edits = stories(schema, acting, std::slice::from_ref(item), &ids)?;
    let id = ids.concat();
    Ok(Proposal::Edits { edits, subject: format!("Add {id}: {}", item.title), created: Some(id) })
}

/// What the plan's items name is a key, or a whole id.
pub fn new_all(schema: &Schema, acting: &Acting<'_>, plan: &PlanFile) -> Result<Proposal> {
    let ids = next_ids(schema, acting, plan.items.len())?;
    let places = plan.places_by_key();
    let whole_id = |name: &str| places.get(&name.to_owned()).map_or(name, |place| &ids[*place]).to_owned();
    let edits = stories(schema, &Acting { whole_id: &whole_id, ..*acting }, &plan.items, &ids)?;
    Ok(Proposal::Creations { edits, ids })
}

/// The file of each of `items`, and those of the sprints that they join.
fn stories(schema: &Schema, acting: &Acting<'_>, items: &[NewItem], ids: &[String]) -> Result<Vec<FileEdit>> {
    let mut sprints = Sprints::read(acting)?;
    let mut joining: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let mut edits = Vec::new();
    for (item, id) in items.iter().zip(ids) {
        let sprint = item.sprint.as_deref().map(|typed| sprints.spelt(typed));
        if let Some(name) = &sprint {
            joining.entry(name.clone()).or_default().push(id);
        }
        let path = format!("stories/{id}.md");
        let text = story(schema, acting, item, id, sprint).map_err(|why| why.in_file(&path))?;
        edits.push(FileEdit::write(path, text));
    }
    for (name, ids) in joining {
        if sprints.find(&name).is_some_and(|sprint| sprint.is_open) {
            sprints.add(&name, &ids)?;
        }
    }
    edits.extend(sprints.edits());
    Ok(edits)
}

/// Above every id that the board has or had, with as many digits as the highest.
fn next_ids(schema: &Schema, acting: &Acting<'_>, count: usize) -> Result<Vec<String>> {
    let mut highest: Option<(u128, usize, String)> = None;
    let mut see = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let Some(id) = name.strip_suffix(".md").filter(|_| !is_aside(name)) else { return };
        let Some(prefix) = prefix_of(id) else { return };
        let digits = &id[prefix.len() + 1..];
        let number = digits.parse().unwrap_or(u128::MAX);
        if highest.as_ref().is_none_or(|(most, ..)| number > *most) {
            highest = Some((number, digits.len(), prefix.to_owned()));
        }
    };
    acting.board.any_entry("stories", &mut |name, _| {
        see(name);
        false
    })?;
    (acting.former_paths)()?.iter().for_each(|path| see(path));
    let (number, digits, prefix) = highest.map_or((0, USUAL_DIGITS, None), |(a, b, prefix)| (a, b, Some(prefix)));
    let prefix = schema.prefix.clone().or(prefix).ok_or_else(|| {
        Error::usage("the board has no story to take the prefix of an id from")
            .hint("add a line such as `prefix: WB` with `kanban-guard edit schema.yaml`.")
    })?;
    let too_high = || Error::usage("a story has a number too high to go on from");
    let last = number.checked_add(count as u128).ok_or_else(too_high)?;
    Ok((number..last).map(|before| format!("{prefix}-{:0digits$}", before + 1)).collect())
}

fn story(
    schema: &Schema,
    acting: &Acting<'_>,
    item: &NewItem,
    id: &str,
    sprint: Option<String>,
) -> Result<Vec<u8>, Unreadable> {
    let usual_kind = schema.types.iter().find(|kind| *kind == "story").or(schema.types.first());
    let kind = item.kind.as_ref().or(usual_kind).map(|kind| spelt(kind, &schema.types));
    let status = item.status.as_deref().or(schema.initial_statuses().first().copied());
    let value = |key: &str| match key {
        "schema_version" => 1.into(),
        "id" => id.into(),
        "title" => (&item.title).into(),
        "type" => kind.into(),
        "status" => status.map(|status| spelt(status, &schema.statuses)).into(),
        "blocked" => false.into(),
        "sprint" => sprint.as_ref().into(),
        "points" => item.points.into(),
        "priority" => item.priority.as_deref().unwrap_or("P2").to_uppercase().into(),
        "owner" => item.owner.as_deref().unwrap_or(acting.handle).into(),
        "acceptance_owner" => item.acceptance_owner.as_ref().into(),
        "requires_acceptance" => item.acceptance_owner.is_some().into(),
        "epic" => item.epic.as_deref().map(acting.whole_id).into(),
        "depends_on" => Yaml::list(whole_ids(acting, item.depends_on.iter().map(String::as_str))),
        "created" | "updated" => Yaml::date(acting.now),
        "claim_generation" => 0.into(),
        _ => Yaml::Null,
    };
    let mut editor = Editor::create(FIELDS.map(|key| (key, value(key))))?.with_headings(&HEADINGS);
    editor.append_to_body(&escape::paragraphs(item.story.as_ref().unwrap_or(&item.title)));
    HEADINGS.iter().try_for_each(|heading| editor.ensure_section(heading))?;
    for criterion in &item.criteria {
        editor.append(HEADINGS[0], &format!("- [ ] {}", escape::line(criterion)))?;
    }
    editor.append(ACTIVITY, &log_entry(acting, "created"))?;
    Ok(editor.bytes())
}
