//! Where the work on each board stands. The names of these fields are the keys of `status --format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::boards::Board;
use crate::document::time;
use crate::git::join;
use crate::judge::{Guard, Source, load_source};
use crate::model::SETTINGS_FILE;
use crate::model::item::Item;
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
    reader.boards(tree).filter_map(|board| board.and_then(|board| board_status(guard, board)).transpose()).collect()
}

fn board_status(guard: &Guard<'_>, board: BoardAt<'_>) -> Result<Option<BoardStatus>> {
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
    let mut files: Vec<_> = board.emptied().changes_to(&board)?.items.into_iter().collect();
    // WB-999 comes before WB-1000.
    files.sort_by_cached_key(|(key, _)| (key.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(), key.len()));
    let mut sprints = BTreeMap::new();
    for file in files.iter().flat_map(|(_, files)| &files.new) {
        match board.read(file)?.readable().filter(|item| rules.version_fault(Some(item), Some(item)).is_none()) {
            Some(item) => add_item(guard, &mut status, &mut sprints, rules, item, &board)?,
            None => status.unreadable.push(join(format.root(), &file.path)),
        }
    }
    status.sprints.extend(sprints.into_iter().map(|(sprint, accepted_points)| Sprint { sprint, accepted_points }));
    Ok(Some(status))
}

fn add_item(
    guard: &Guard<'_>,
    status: &mut BoardStatus,
    sprints: &mut BTreeMap<String, i64>,
    rules: &dyn Board,
    item: &Item,
    board: &BoardAt<'_>,
) -> Result<()> {
    let (state, card) = (rules.state(item), rules.card(item, board)?);
    match status.columns.iter_mut().find(|column| column.status.eq_ignore_ascii_case(&state.status)) {
        Some(column) => column.count += 1,
        None => status.columns.push(Column { status: state.status.clone(), count: 1 }),
    }
    let named = Named { item: item.id.clone(), title: card.title };
    if let Some(claim) = state.claim.filter(|_| state.in_progress) {
        status.claims.push(Held {
            named: named.clone(),
            holder: claim.holder,
            generation: state.generation,
            lease_until: claim.expires.map(time::show),
            seconds_left: claim.expires.map(|end| (end - guard.now).num_seconds()),
            expired: claim.expires.is_some_and(|end| end <= guard.now),
        });
    }
    if card.in_review {
        status.in_review.push(InReview { named: named.clone(), acceptance_owner: card.acceptance_owner });
    }
    status.blocked.extend(card.blocker.map(|(owner, action_needed)| Blocked {
        named: named.clone(),
        owner,
        action_needed,
    }));
    status.claimable.extend(card.claimable.then_some(named));
    if let Some((sprint, points)) = card.accepted {
        let sum = sprints.entry(sprint).or_default();
        *sum = sum.saturating_add(points);
    }
    Ok(())
}
