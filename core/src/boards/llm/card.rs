//! Stories and sprints as they are listed and ranked.

use super::config::Schema;
use super::content;
use super::story::{DONE, IN_PROGRESS, READY, Story, is_aside};
use crate::base::error::Result;
use crate::boards::{Blocker, Card, Priority, Sprint, Stage, View};
use crate::document::{Document, Node};

pub fn of(schema: &Schema, story: Story<'_>) -> Card {
    let text = |key: &str| story.text(key).map(str::to_owned);
    let stage = match story.status() {
        READY => Stage::Ready,
        IN_PROGRESS => Stage::InProgress,
        DONE => Stage::Done,
        status if schema.is_review(status) => Stage::InReview,
        _ => Stage::Backlog,
    };
    let unready = (stage == Stage::Ready).then(|| content::unready(story).into_iter().next()).flatten();
    let blocker =
        || Blocker { owner: text("blocked_owner"), action_needed: text("action_needed"), since: text("blocked_since") };
    Card {
        title: text("title").unwrap_or_default(),
        stage,
        kind: text("type"),
        priority: story.text("priority").map(Priority::named),
        points: story.points(),
        epic: text("epic"),
        sprint: text("sprint"),
        depends_on: story.dependencies().into_iter().map(str::to_owned).collect(),
        superseded_by: text("superseded_by"),
        completed: text("completed"),
        flaw: unready.map(|finding| finding.message),
        blocker: story.is_blocked().then(blocker),
        acceptance_owner: text("acceptance_owner").filter(|_| story.is_gated()),
        ..Card::default()
    }
}

/// The sprint files that have frontmatter, by date. A sprint is open until its `status` is `closed`.
pub fn sprints(board: &dyn View) -> Result<Vec<Sprint>> {
    let mut names = Vec::new();
    board.any_entry("sprints", &mut |file, _| {
        names.extend(file.strip_suffix(".md").filter(|_| !is_aside(file)).map(str::to_owned));
        false
    })?;
    names.sort();
    let mut sprints = Vec::new();
    for name in names {
        let path = format!("sprints/{name}.md");
        let Some(Ok(text)) = board.text(&path)? else { continue };
        let Ok(fields) = Document::with_frontmatter(&text).and_then(|document| document.fields()) else { continue };
        sprints.push(Sprint {
            name,
            path,
            is_open: !fields.text("status").is_some_and(|status| status.eq_ignore_ascii_case("closed")),
            goal: fields.text("goal").map(str::to_owned),
            start: fields.get("start").and_then(Node::date),
            end: fields.get("end").and_then(Node::date),
            capacity_points: fields.get("capacity_points").and_then(Node::integer),
            capacity_actions: fields.get("capacity_actions").and_then(Node::integer),
            committed: super::sprints::kept(&fields).map(str::to_owned).collect(),
            carried: fields.texts("carried").map(str::to_owned).collect(),
            carried_points: fields.get("carried_points").and_then(Node::integer),
        });
    }
    // Where dates do not tell, S9 still comes before S10.
    sprints.sort_by_key(|sprint| (sprint.start.or(sprint.end), sprint.end, sprint.name.len()));
    Ok(sprints)
}
