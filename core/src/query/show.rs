//! One item, with what it waits on and what may happen to it next. The names of these fields are the keys of the JSON.

use std::collections::HashSet;

use serde::Serialize;

use super::board::OpenBoard;
use super::cards::{Cards, Listed, Summary};
use super::item::ItemView;
use super::work::Work;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::boards::Stage;
use crate::document::{Document, Time};
use crate::model::item::Item;

#[derive(Debug, Serialize)]
pub struct Details {
    pub item: WithBody,
    pub depends_on: Vec<RelatedItem>,
    pub dependents: Vec<RelatedItem>,
    /// The items of an epic.
    pub children: Vec<RelatedItem>,
    pub progress: Option<EpicProgress>,
    pub work: Work,
    /// Why it cannot be claimed, if so.
    pub obstacle: Option<String>,
    pub next: Vec<NextCommand>,
    #[serde(skip)]
    pub summary: Summary,
    /// Whoever asks is at work on it.
    #[serde(skip)]
    pub is_viewers: bool,
}

/// How far an epic's items have come, those of epics inside it too.
#[derive(Debug, Default, Serialize)]
pub struct EpicProgress {
    pub items: usize,
    pub done_items: usize,
    pub points: i64,
    pub done_points: i64,
}

/// A command that may come next. In JSON it is its command line.
#[derive(Debug, Clone, Serialize)]
#[serde(into = "String")]
pub struct NextCommand {
    pub name: &'static str,
    /// Each after a space, with capitals where a value has to be filled in.
    arguments: String,
}

impl From<NextCommand> for String {
    fn from(NextCommand { name, arguments }: NextCommand) -> Self {
        format!("kanban-guard {name}{arguments}")
    }
}

#[derive(Debug, Serialize)]
pub struct WithBody {
    #[serde(flatten)]
    pub view: ItemView,
    pub body: String,
}

#[derive(Debug, Serialize)]
pub struct RelatedItem {
    pub id: String,
    /// `None`, like the title, if there is no such item.
    pub status: Option<String>,
    pub title: Option<String>,
    /// The superseded item that the dependency names in its place.
    pub replaces: Option<String>,
    /// It is done, but not merged.
    pub unmerged: bool,
}

impl RelatedItem {
    fn of(id: &str, item: Option<&Listed>) -> Self {
        Self {
            id: id.to_owned(),
            status: item.map(|item| item.summary.status.clone()),
            title: item.map(|item| item.summary.card.title.clone()),
            replaces: None,
            unmerged: item.is_some_and(|item| item.is_unmerged),
        }
    }
}

/// Whoever asks.
pub struct Viewer<'a> {
    /// Whether a handle is theirs.
    pub is: &'a dyn Fn(&str) -> bool,
    pub is_maintainer: bool,
    /// Their work tree had a claim on the item that has been replaced.
    pub is_overtaken: bool,
}

pub fn details(board: &OpenBoard<'_>, item: &Item, work: Work, viewer: &Viewer<'_>, now: Time) -> Result<Details> {
    let cards = &board.cards;
    let listed = cards.iter().find(|listed| listed.file.path == item.path).ok_or_else(|| {
        let why = board.note().unwrap_or_else(|| "its schema version is not known".to_owned());
        Error::usage(format!("{} is not read: {why}", clip(&item.id))).hint("`kanban-guard check` says more.")
    })?;
    let depends_on = cards.dependencies(listed).map(|on| {
        let named = cards.get(on.named).map(|named| &named.summary.id);
        RelatedItem { replaces: named.filter(|named| *named != on.id()).cloned(), ..RelatedItem::of(on.id(), on.item) }
    });
    let body = Document::split(&item.text).map_or(item.text.as_str(), |document| document.body).to_owned();
    Ok(Details {
        item: WithBody { view: ItemView::of(item, board.rules(), board.root()), body },
        depends_on: depends_on.collect(),
        dependents: cards.dependents(listed).map(|other| RelatedItem::of(&other.summary.id, Some(other))).collect(),
        obstacle: cards.obstacle(listed).map(|obstacle| obstacle.to_string()),
        children: cards.children(listed).map(|child| RelatedItem::of(&child.summary.id, Some(child))).collect(),
        progress: EpicProgress::of(cards, listed),
        next: next_commands(board, listed, &work, viewer, now),
        work,
        is_viewers: !viewer.is_overtaken && listed.summary.holder.as_deref().is_some_and(viewer.is),
        summary: Summary::clone(&listed.summary),
    })
}

impl EpicProgress {
    fn of(cards: &Cards, epic: &Listed) -> Option<Self> {
        cards.children(epic).next()?;
        let is_inside = |item: &&Listed| cards.epics_of(item).any(|other| std::ptr::eq(other, epic));
        let inside: Vec<&Listed> = cards.iter().filter(is_inside).collect();
        let epics: HashSet<&str> =
            inside.iter().filter_map(|item| cards.epics_of(item).next()).map(|it| &*it.summary.id).collect();
        let mut progress = Self::default();
        for item in inside {
            let (summary, card) = (&item.summary, &item.summary.card);
            if epics.contains(&*summary.id) || card.stage == Stage::Dropped || card.superseded_by.is_some() {
                continue;
            }
            let points = card.points.unwrap_or(0);
            progress.items += 1;
            progress.points = progress.points.saturating_add(points);
            if summary.is_delivered() && !item.is_unmerged {
                progress.done_items += 1;
                progress.done_points = progress.done_points.saturating_add(points);
            }
        }
        Some(progress)
    }
}

/// They are suggestions: the judge still decides.
fn next_commands(
    board: &OpenBoard<'_>,
    listed: &Listed,
    work: &Work,
    viewer: &Viewer<'_>,
    now: Time,
) -> Vec<NextCommand> {
    let (summary, card, id) = (&listed.summary, &listed.summary.card, shell(&listed.summary.id));
    if listed.is_in_doubt {
        return vec![NextCommand { name: "audit", arguments: String::new() }];
    }
    let mut commands = Vec::new();
    let mut offer = |is_apt: bool, name: &'static str, rest: &str| {
        if is_apt {
            commands.push(NextCommand { name, arguments: format!(" {id}{rest}") });
        }
    };
    let is = |handle: &Option<String>| handle.as_deref().is_some_and(viewer.is);
    let is_holder = is(&summary.holder) && !viewer.is_overtaken;
    let may_move = card.stage.is_open() && (is_holder || !summary.in_progress || summary.holder.is_none());
    let is_gated = card.stage == Stage::InReview && card.acceptance_owner.is_some();
    offer(viewer.is_overtaken, "salvage", "");
    let is_assigned = card.assignees.iter().any(|handle| (viewer.is)(handle));
    let is_unclaimed = card.stage == Stage::InProgress && summary.holder.is_none() && summary.generation > 0;
    offer(board.cards.obstacle(listed).is_none() || is_unclaimed && is_assigned, "claim", "");
    offer(summary.has_expired(now) && !is_holder, "reclaim", "");
    offer(card.blocker.is_some() && card.stage.is_open(), "unblock", "");
    let merging = if work.state.is_in() { "" } else { " --merge" };
    offer(is_gated && is(&card.acceptance_owner) || listed.is_unmerged, "accept", merging);
    offer(card.stage == Stage::InReview && !is_holder, "review", "");
    offer(summary.in_progress && is_holder && board.rules().capabilities().has_heartbeats, "heartbeat", "");
    offer(summary.holder.is_some() && card.stage.is_open() && (is_holder || viewer.is_maintainer), "release", "");
    let columns = board.rules().columns();
    let place = columns.iter().position(|status| *status == summary.status);
    let to = |place: Option<usize>| Some(format!(" --to {}", shell(columns.get(place?)?)));
    // From a status that can be claimed, the way on is a claim.
    if let Some(onwards) = to(place.map(|place| place + 1)) {
        offer(may_move && card.stage != Stage::Ready && !is_gated, "move", &onwards);
    }
    offer(card.stage == Stage::InReview && !is_holder, "reject", " -m REASON");
    offer(card.stage.is_open(), "note", " -m TEXT");
    commands
}
