//! Where the work on each board stands. The names of these fields are the keys of `status --format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cards::{Cards, Filter, Summary};
use crate::base::error::{Error, Result};
use crate::boards::{Blocker, Stage};
use crate::document::time;
use crate::git::join;
use crate::judge::{Guard, Source, load_source};
use crate::model::SETTINGS_FILE;
use crate::settings::Settings;
use crate::snapshot::{BoardAt, Reader};

#[derive(Default, Serialize)]
pub struct BoardStatus {
    pub format: &'static str,
    pub path: String,
    /// Why the board's items are not read, if so.
    pub note: Option<String>,
    pub columns: Vec<Column>,
    pub claims: Vec<Held>,
    pub in_review: Vec<InReview>,
    pub blocked: Vec<Blocked>,
    pub claimable: Vec<Named>,
    pub sprints: Vec<Sprint>,
    /// The files that are left out of all the rest.
    pub unreadable: Vec<String>,
}

#[derive(Serialize)]
pub struct Column {
    pub status: String,
    pub count: usize,
}

#[derive(Clone, Serialize)]
pub struct Named {
    pub item: String,
    pub title: String,
}

#[derive(Serialize)]
pub struct Held {
    #[serde(flatten)]
    pub named: Named,
    pub holder: String,
    pub generation: u64,
    pub lease_until: Option<String>,
    /// Negative once the lease has run out.
    pub seconds_left: Option<i64>,
    pub expired: bool,
}

#[derive(Serialize)]
pub struct InReview {
    #[serde(flatten)]
    pub named: Named,
    /// Only where acceptance is required.
    pub acceptance_owner: Option<String>,
}

#[derive(Serialize)]
pub struct Blocked {
    #[serde(flatten)]
    pub named: Named,
    pub owner: Option<String>,
    pub action_needed: Option<String>,
}

#[derive(Serialize)]
pub struct Sprint {
    pub sprint: String,
    pub accepted_points: i64,
}

pub fn status(guard: &Guard<'_>, source: Source) -> Result<Vec<BoardStatus>> {
    let (scope, tree) = load_source(guard, source)?;
    if let Some(why) = &scope.broken_settings {
        return Err(Error::usage(format!("{SETTINGS_FILE}:{} cannot be read: {}", why.line, why.cause)).hint(&why.help));
    }
    let reader = Reader::new(&guard.repo.objects, &scope.formats, guard.threads);
    reader
        .boards(tree)
        .filter_map(|board| board.and_then(|board| board_status(guard, &scope.settings, board)).transpose())
        .collect()
}

fn board_status(guard: &Guard<'_>, settings: &Settings, board: BoardAt<'_>) -> Result<Option<BoardStatus>> {
    let Some(board_config) = board.config()? else { return Ok(None) };
    let (format, rules) = (board.format(), &*board_config.rules.board);
    let future =
        board_config.rules.from_future.then(|| "its schema version is newer than this kanban-guard".to_owned());
    let mut status = BoardStatus {
        format: format.name(),
        path: format.root().to_owned(),
        note: rules.not_judged().or(future),
        ..BoardStatus::default()
    };
    if status.note.is_some() {
        return Ok(Some(status));
    }
    status
        .unreadable
        .extend(board_config.rules.faults.iter().filter_map(|fault| Some(join(format.root(), fault.path.as_ref()?))));
    status.columns.extend(rules.columns().into_iter().map(|status| Column { status, count: 0 }));
    let cards = Cards::read(guard.repo, settings, &board)?;
    let mut sprints = BTreeMap::new();
    for item in cards.iter() {
        add_item(guard, &mut status, &mut sprints, &item.summary);
    }
    status.claimable.extend(cards.claimable(&Filter::default()).iter().map(|item| Named::of(&item.summary)));
    status.sprints.extend(sprints.into_iter().map(|(sprint, accepted_points)| Sprint { sprint, accepted_points }));
    status.unreadable.extend(cards.unreadable);
    Ok(Some(status))
}

impl Named {
    fn of(item: &Summary) -> Self {
        Self { item: item.id.clone(), title: item.card.title.clone() }
    }
}

fn add_item(guard: &Guard<'_>, status: &mut BoardStatus, sprints: &mut BTreeMap<String, i64>, item: &Summary) {
    let card = &item.card;
    match status.columns.iter_mut().find(|column| column.status.eq_ignore_ascii_case(&item.status)) {
        Some(column) => column.count += 1,
        None => status.columns.push(Column { status: item.status.clone(), count: 1 }),
    }
    if let Some(holder) = item.holder.clone().filter(|_| item.in_progress) {
        status.claims.push(Held {
            named: Named::of(item),
            holder,
            generation: item.generation,
            lease_until: item.lease_until.map(time::show),
            seconds_left: item.lease_until.map(|end| (end - guard.now).num_seconds()),
            expired: item.has_expired(guard.now),
        });
    }
    if card.stage == Stage::InReview {
        status.in_review.push(InReview { named: Named::of(item), acceptance_owner: card.acceptance_owner.clone() });
    }
    if let Some(Blocker { owner, action_needed, .. }) = card.blocker.clone() {
        status.blocked.push(Blocked { named: Named::of(item), owner, action_needed });
    }
    if let Some(sprint) = card.sprint.clone() {
        let sum = sprints.entry(sprint).or_default();
        *sum = sum.saturating_add(card.points.filter(|_| item.is_delivered()).unwrap_or(0));
    }
}
