//! An item as `list`, `show` and `report` see it.

use super::blocking::blocker;
use super::board::GenericBoard;
use super::claims::{self, assignees};
use super::ids::title;
use super::references::mentions_in;
use super::tool::{By, Reached};
use crate::boards::{Card, Priority, Rank, Stage, Taken};
use crate::model::item::Item;

/// Sorts after any text.
const LAST: char = char::MAX;

pub fn card(board: &GenericBoard, item: &Item) -> Card {
    let text = |keys: &[&str]| keys.iter().find_map(|key| item.fields.text(key)).map(str::to_owned);
    let named = |field: &str| mentions_in(item, field).into_iter().map(|mention| mention.name.to_owned());
    let (description, tool) = (&board.description, board.tool);
    let stage = board.stage_of(item);
    let sprint_field = tool.writing.options.iter().find(|(option, _)| *option == "--sprint");
    let mut card = Card {
        title: title(item).unwrap_or_default().to_owned(),
        stage,
        kind: text(&["type"]),
        priority: item.fields.text("priority").map(|name| priority(board, name)),
        points: item.fields.get("points").and_then(|points| points.integer()),
        epic: text(&["epic", "parent", "parent_task_id"]),
        sprint: text(&["sprint", "milestone"]).or_else(|| text(&[sprint_field?.1])),
        depends_on: description.depends_on.iter().flat_map(|field| named(field)).collect(),
        blocks: tool.choosing.blocks.into_iter().flat_map(named).collect(),
        assignees: assignees(board, item).map(str::to_owned).collect(),
        is_reserved: !tool.choosing.assigns_author,
        frees_dependents: stage == Stage::Dropped && board.frees_dependents(item) && description.is_item(&item.path),
        is_prose: description.is_page(item),
        place: place(board, item),
        ..Card::default()
    };
    // A dependency waits for the item that it names, and not for its successor.
    if description.depends_on.is_none() {
        card.superseded_by = named("superseded_by").next();
    }
    if stage.is_open() {
        card.blocker = blocker(board, item);
        card.taken = claims::made_with_tool(board, item)
            .map(|claim| Taken { by: claim.holder.to_owned(), until: claim.until.map(|until| until.timestamp()) });
    } else {
        let mut stamps = tool.writing.stamps.iter().filter(|(_, reached)| *reached != Reached::Started);
        card.completed = stamps.find_map(|(field, _)| text(&[field]));
    }
    card
}

fn priority(board: &GenericBoard, name: &str) -> Priority {
    match board.config.values("priority") {
        Some(known) => Priority { name: name.to_owned(), rank: known.place(name).map_or(i64::MAX, |at| at as i64) },
        None => Priority::named(name),
    }
}

/// Its place in the tool's order, as far as the item alone tells.
fn place(board: &GenericBoard, item: &Item) -> Option<Rank> {
    let choosing = &board.tool.choosing;
    if choosing.order.is_empty() {
        return None;
    }
    let place_of = |field: &str, value: Option<&str>| board.config.values(field)?.place(value?);
    let points = |(field, points): &(&str, &[i64])| points.get(place_of(field, item.fields.text(field))?).copied();
    let mut key = String::new();
    for by in choosing.order {
        match *by {
            By::Value { field, otherwise } => {
                let place = place_of(field, item.fields.text(field)).or_else(|| place_of(field, otherwise));
                key += &place.map_or(LAST.into(), |place| format!("{place:05}"));
            }
            By::Text { field, only } => {
                if only.is_none_or(|(other, value)| item.fields.text(other) == Some(value)) {
                    key += &item.fields.text(field).map_or(LAST.into(), str::to_owned);
                }
            }
            By::Title => key += &title(item).unwrap_or_default().to_lowercase(),
            By::IdText => key += &item.id,
            By::IdNumbers => {
                for number in item.id.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()) {
                    let number = number.trim_start_matches('0');
                    key += &format!("{:02}{number}", number.len());
                }
            }
        }
        key.push('\0');
    }
    Some(Rank { score: choosing.score.iter().flat_map(|score| score.values).filter_map(points).sum(), key })
}
