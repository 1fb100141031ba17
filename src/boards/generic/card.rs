//! An item as `list`, `show` and `report` see it. Where the settings do not say what a status means, its name does.

use super::board::GenericBoard;
use super::claims::assignees;
use super::names::{Names, same_name};
use super::presets::Tool;
use super::read::title;
use super::references::mentions_in;
use crate::boards::{Card, Priority, Stage};
use crate::model::item::Item;

const FINISHED: [&str; 9] =
    ["done", "completed", "complete", "closed", "finished", "resolved", "accepted", "final", "archived"];
const WORKED_ON: [&str; 5] = ["progress", "doing", "active", "started", "wip"];
const TO_DO: [&str; 6] = ["todo", "do", "open", "ready", "pending", "new"];

pub fn card(board: &GenericBoard, item: &Item) -> Card {
    let text = |keys: &[&str]| keys.iter().find_map(|key| item.fields.text(key)).map(str::to_owned);
    let named = |field: &str| mentions_in(item, field).into_iter().map(|mention| mention.name.to_owned());
    let is_blocked = item.fields.is_true("blocked");
    Card {
        title: title(item).unwrap_or_default().to_owned(),
        stage: board.written_status(item).map_or(Stage::Backlog, |status| stage(board, status)),
        kind: text(&["type"]),
        priority: item.fields.text("priority").map(Priority::named),
        points: item.fields.get("points").and_then(|points| points.integer()),
        epic: text(&["epic", "parent", "parent_task_id"]),
        sprint: text(&["sprint", "milestone"]),
        depends_on: board.description.depends_on.iter().flat_map(|field| named(field)).collect(),
        blocks: named("blocking").filter(|_| board.description.tool == Tool::Beans).collect(),
        assignees: assignees(board, item).map(str::to_owned).collect(),
        // A dependency waits for the item that it names, and not for its successor.
        superseded_by: named("superseded_by").next().filter(|_| board.description.depends_on.is_none()),
        flaw: is_blocked.then(|| "it is marked as blocked".to_owned()),
        ..Card::default()
    }
}

fn stage(board: &GenericBoard, status: &str) -> Stage {
    let (description, claims) = (&board.description, &board.claims);
    let is_final = description.transitions.is_some() && description.exits(status).is_none();
    let is_first = || description.initial.as_ref().is_some_and(|initial: &Names| initial.has(status));
    match () {
        () if board.is_finished(status) => Stage::Done,
        () if claims.from.has(status) => Stage::Ready,
        () if claims.to.as_deref().is_some_and(|to| same_name(to, status)) => Stage::InProgress,
        () if is_final || Stage::sounds_dropped(status) => Stage::Dropped,
        () if Stage::under_way(status) == Stage::InReview => Stage::InReview,
        () if has_word(status, &WORKED_ON) => Stage::InProgress,
        () if follows_work(board, status) => Stage::InReview,
        () if claims.from.is_empty() && (is_first() || has_word(status, &TO_DO)) => Stage::Ready,
        () => Stage::Backlog,
    }
}

/// Whether the board lists `status` after the one in which work is done, and before one that finishes it.
fn follows_work(board: &GenericBoard, status: &str) -> bool {
    let is_work =
        |name: &str| board.claims.to.as_deref().map_or_else(|| sounds_worked_on(name), |to| same_name(to, name));
    let mut later = board.statuses.iter().flat_map(Names::iter).skip_while(|name| !is_work(name));
    later.by_ref().take_while(|name| !board.is_finished(name)).any(|name| same_name(name, status))
        && later.any(|name| board.is_finished(name))
}

pub fn sounds_finished(status: &str) -> bool {
    FINISHED.iter().any(|word| status.eq_ignore_ascii_case(word))
}

pub fn sounds_worked_on(status: &str) -> bool {
    has_word(status, &WORKED_ON)
}

fn has_word(status: &str, words: &[&str]) -> bool {
    status.split(|c: char| !c.is_alphanumeric()).any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}
