//! Faults that a story has by itself, whatever came before.

use super::config::Schema;
use super::story;
use super::story::{BACKLOG, CLAIM_FIELDS, CRITERIA, DONE, EVIDENCE, IN_PROGRESS, READY, SECTIONS, Story};
use crate::base::words::{choose, clip, list};
use crate::document::Node;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub const POINTS: [i64; 6] = [1, 2, 3, 5, 8, 13];
const READY_POINTS: i64 = 8;

pub fn check(schema: &Schema, story: Story<'_>, out: &mut Vec<Finding>) {
    out.extend(unknown_version(story));
    fields(schema, story, out);
    out.extend(misplaced(story));
    out.extend(incomplete_blocker(story));
    out.extend(incomplete_claim(story));
    match story.status() {
        READY => out.extend(unready(story)),
        DONE => undone(story, out),
        _ => {}
    }
    out.extend(layout(story));
}

/// A version from the future always refuses. A missing one that is an old fault is left to [`check`].
pub fn version_fault(old: Option<Story<'_>>, new: Option<Story<'_>>) -> Option<Finding> {
    let is_future = |version: &Story<'_>| story::is_from_future(&version.fields);
    if let Some(old) = old.filter(is_future) {
        let version = clip(old.text("schema_version").unwrap_or_default());
        let message =
            format!("{} was written with schema version {version}, and this kanban-guard knows only 1", old.id);
        let help = "leave the story as it is until kanban-guard has been upgraded.";
        return Some(
            new.unwrap_or(old).at("schema_version", Rule::UnknownSchemaVersion, message, help).remedy(Remedy::Undo),
        );
    }
    let new = new?;
    unknown_version(new).filter(|_| is_future(&new) || old.is_none_or(|old| old.differs(new, "schema_version")))
}

fn unknown_version(story: Story<'_>) -> Option<Finding> {
    let (message, help) = match story.fields.get("schema_version") {
        Some(version) if version.integer() == Some(1) => return None,
        Some(version) => (
            format!("{} has schema version {}, and this kanban-guard knows only 1", story.id, version.describe()),
            "if the board has moved to a newer schema, upgrade kanban-guard. Otherwise write `schema_version: 1`.",
        ),
        None => (format!("{} has no `schema_version`", story.id), "add `schema_version: 1`."),
    };
    Some(story.at("schema_version", Rule::UnknownSchemaVersion, message, help))
}

fn fields(schema: &Schema, story: Story<'_>, out: &mut Vec<Finding>) {
    let mut invalid = |key: &str, what: String, help: String| {
        out.push(story.at(key, Rule::InvalidField, format!("{} {what}", story.id), help));
    };
    for key in ["id", "title", "type", "status"].into_iter().filter(|key| !story.has(key)) {
        invalid(key, format!("has no `{key}`"), format!("add `{key}`."));
    }
    for (key, node) in story.fields.iter().filter(|(_, node)| !node.is_null()) {
        if let Some(help) = objection(schema, key, node) {
            invalid(key, format!("has an invalid `{key}`: {}", node.describe()), help);
        }
    }
    if story.is_superseded() && story.status() != DONE {
        let help = "close it with `status: done` and `completed`, or clear `superseded_by`.";
        invalid("superseded_by", "has `superseded_by` but is not done".into(), help.into());
    }
    if story.is_gated() && !story.has("acceptance_owner") {
        invalid(
            "acceptance_owner",
            "requires acceptance but has no `acceptance_owner`".into(),
            "name who accepts it.".into(),
        );
    }
}

/// What to write instead, if `node` is no value for `key`.
fn objection(schema: &Schema, key: &str, node: &Node) -> Option<String> {
    let text = node.text().unwrap_or_default();
    let unless = |valid: bool, help: &str| (!valid).then(|| help.to_owned());
    let among = |names: &[String]| {
        (!names.iter().any(|name| name == text)).then(|| choose(text, names.iter().map(String::as_str)))
    };
    match key {
        "id" => {
            let prefix = schema.prefix.as_deref();
            let fits = story::prefix_of(text).is_some_and(|own| prefix.is_none_or(|prefix| prefix == own));
            (!fits).then(|| match prefix {
                Some(prefix) => format!("write an id like `{prefix}-123`, with the `prefix` of schema.yaml."),
                None => "write an id like `PREFIX-123`.".into(),
            })
        }
        "status" if text.eq_ignore_ascii_case("blocked") && !schema.has_status(text) => Some(
            "blocked is not a status. Keep the status, and set `blocked: true` with `blocked_owner`, `blocked_since` and `action_needed`,\n\
             as `kanban-guard block ID --owner HANDLE --action TEXT` does."
                .into(),
        ),
        "status" => among(&schema.statuses),
        "type" => among(&schema.types),
        "priority" => (!story::PRIORITIES.contains(&text)).then(|| choose(text, story::PRIORITIES)),
        "points" => (!node.integer().is_some_and(|points| POINTS.contains(&points))).then(|| format!("use {}.", list(POINTS, "or"))),
        "claim_generation" => unless(node.integer().is_some_and(|number| number >= 0), "write a whole number, 0 or more."),
        "blocked" | "requires_acceptance" => unless(node.flag().is_some(), "write `true` or `false`."),
        "created" | "updated" | "completed" | "blocked_since" => unless(node.date().is_some(), "write a date like `2026-06-01`."),
        "claimed_at" | "heartbeat_at" | "lease_until" => {
            unless(node.timestamp().is_some(), "write a timestamp like `2026-06-01T09:00:00Z`.")
        }
        "depends_on" => unless(
            node.list().is_some_and(|ids| ids.iter().all(|id| id.text().is_some())),
            "write a list of ids, like `[WB-001, WB-002]`.",
        ),
        "title" | "blocked_owner" | "action_needed" | "sprint" | "owner" | "acceptance_owner" | "accepted_by"
        | "superseded_by" | "epic" | "claimed_by" | "claim_id" => {
            unless(!text.trim().is_empty(), "write a single value, in double quotes if it starts with a bracket.")
        }
        _ => None,
    }
}

fn misplaced(story: Story<'_>) -> Option<Finding> {
    let id = story.text("id").filter(|id| *id != story.id)?;
    let message = format!("the story with id {} is in {}", clip(id), story.path);
    let help = format!("a story is the file `stories/ID.md`. Correct `id`, or name the file stories/{}.md.", clip(id));
    Some(story.at("id", Rule::IdMismatch, message, help).remedy(Remedy::Rearrange))
}

fn lacking(story: Story<'_>, keys: &[&str]) -> Vec<String> {
    keys.iter().filter(|key| !story.has(key)).map(|key| format!("`{key}`")).collect()
}

fn incomplete_blocker(story: Story<'_>) -> Option<Finding> {
    let missing = story.is_blocked().then(|| lacking(story, &["blocked_owner", "blocked_since", "action_needed"]));
    let message =
        format!("{} is blocked but has no {}", story.id, list(missing.filter(|keys| !keys.is_empty())?, "or"));
    let help = "say who must act (`blocked_owner`), since when (`blocked_since`) and what is needed (`action_needed`).";
    Some(story.at("blocked", Rule::BlockedIncomplete, message, help))
}

fn incomplete_claim(story: Story<'_>) -> Option<Finding> {
    let (id, status) = (&story.id, story.status());
    let set = CLAIM_FIELDS.iter().filter(|key| story.has(key)).count();
    let all_fields = || list(CLAIM_FIELDS.map(|key| format!("`{key}`")), "and");
    let (key, message, help) = match (status, set) {
        (IN_PROGRESS, 0) => (
            "status",
            format!("{id} is in-progress but nobody has claimed it"),
            format!("claim it: set {}, and raise `claim_generation` by 1.", all_fields()),
        ),
        (BACKLOG | READY, 1..) => (
            "status",
            format!("{id} is {status} but has a claim"),
            format!("a claim sets `status: in-progress`; a release sets {} to null.", all_fields()),
        ),
        (_, 1..5) => (
            CLAIM_FIELDS.into_iter().find(|key| !story.has(key))?,
            format!("the claim on {id} has no {}", list(lacking(story, &CLAIM_FIELDS), "or")),
            format!("set all of {}, or none.", all_fields()),
        ),
        _ => return None,
    };
    Some(story.at(key, Rule::ClaimIncomplete, message, help))
}

/// What keeps a story from being ready.
pub fn unready(story: Story<'_>) -> Vec<Finding> {
    let fault =
        |what: &str, help: &str| story.at("points", Rule::NotReady, format!("{} is not ready: {what}", story.id), help);
    let mut faults = Vec::new();
    match story.points() {
        None if !story.has("points") => faults.push(fault("it has no points", "estimate it at 8 points or fewer.")),
        Some(points) if points > READY_POINTS && POINTS.contains(&points) => {
            faults.push(fault(&format!("it has {points} points"), "split it into stories of 8 points or fewer."));
        }
        _ => {}
    }
    let criteria = story.section(CRITERIA);
    if criteria.is_none_or(|criteria| criteria.checklist.is_empty()) {
        let message = format!("{} is not ready: it has no acceptance criteria", story.id);
        let help = "add a `- [ ] …` item under `## Acceptance criteria`.";
        faults.push(story.finding(Rule::NotReady, message, help).line(criteria.map_or(1, |criteria| criteria.line)));
    }
    faults
}

fn undone(story: Story<'_>, out: &mut Vec<Finding>) {
    let message = |what: &str| format!("{} does not meet the definition of done: it {what}", story.id);
    if !story.has("completed") {
        out.push(story.at(
            "completed",
            Rule::NotDone,
            message("has no `completed` date"),
            "set `completed` to today's date.",
        ));
    }
    if story.is_superseded() || story.is_epic() {
        return;
    }
    if !story.has("points") {
        out.push(story.at("points", Rule::NotDone, message("has no points"), "set `points`."));
    }
    if story.is_blocked() {
        out.push(story.at(
            "blocked",
            Rule::NotDone,
            message("is still blocked"),
            "clear the blocker first, with `blocked: false`.",
        ));
    }
    if let Some((line, _)) =
        story.section(CRITERIA).and_then(|criteria| criteria.checklist.iter().find(|(_, ticked)| !ticked))
    {
        let help = "meet each criterion and tick it, or leave the story in review.";
        out.push(story.finding(Rule::NotDone, message("has an unticked criterion"), help).line(*line));
    }
    let evidence = story.section(EVIDENCE);
    if evidence.is_none_or(|evidence| crate::document::markdown::is_placeholder(&evidence.text)) {
        let help = "record what shows that it works under `## Evidence`: a test run, a link, a commit.";
        out.push(
            story
                .finding(Rule::NotDone, message("has no evidence"), help)
                .line(evidence.map_or(1, |evidence| evidence.line)),
        );
    }
}

fn layout(story: Story<'_>) -> Option<Finding> {
    let warn = |what: String, line: u32| {
        let help = format!(
            "the body is the user story (\"As a … I want … so that …\"), then {}.",
            list(SECTIONS.map(|(_, name)| name), "and")
        );
        Some(story.finding(Rule::BodyLayout, format!("{} {what}", story.id), help).line(line))
    };
    let body_line = story.prose.first().map_or(1, |prose| prose.line);
    let lines = SECTIONS.map(|(title, _)| story.section(title).map(|section| section.line));
    let missing: Vec<&str> =
        SECTIONS.iter().zip(lines).filter(|(_, line)| line.is_none()).map(|((_, name), _)| *name).collect();
    if !missing.is_empty() {
        return warn(format!("has no {} section", list(missing, "or")), body_line);
    }
    if let Some(early) = (1..lines.len()).find(|at| lines[*at] < lines[at - 1]) {
        return warn(format!("has {} before {}", SECTIONS[early].1, SECTIONS[early - 1].1), lines[early]?);
    }
    // A user story may be in any language, so any text before the first section counts as one.
    if story.prose.iter().take_while(|prose| prose.title != CRITERIA).all(|prose| prose.text.is_empty()) {
        return warn("has no user story before its sections".into(), body_line);
    }
    None
}
