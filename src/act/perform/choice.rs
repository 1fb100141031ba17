//! Choosing the item for a claim that names none.

use std::sync::Arc;

use crate::act::Landed;
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::model::identity::same_handle;
use crate::model::item::Item;
use crate::query::cards::Filter;
use crate::snapshot::{BoardAt, only_board};

type ChosenItem<'a> = Result<(BoardAt<'a>, Arc<Item>)>;

/// `handle` is that of `--as`. The inner error says why nothing can be claimed.
pub fn best<'a>(
    landed: &Landed<'_>,
    boards: &[BoardAt<'a>],
    filter: &Filter,
    handle: Option<&str>,
) -> Result<ChosenItem<'a>> {
    let board = board_with_claims(boards)?;
    let cards = landed.open(board)?.cards;
    filter.check(std::iter::once(&cards))?;
    let best = landed.with_author(|author| {
        let is_me = |other: &str| handle.map_or_else(|| author.is(other), |handle| same_handle(handle, other));
        Ok(cards.claimable(filter).into_iter().find(|item| !item.is_reserved_for_others(&is_me)))
    })?;
    if let Some(best) = best
        && let Ok(item) = board.read(&best.file)?.item
    {
        return Ok(Ok((board, board.recalled(item)?)));
    }
    let why = cards.nothing_to_claim(filter, landed.guard.now);
    let hint = match why.expired.first() {
        Some(id) => format!("`kanban-guard reclaim {}` takes over a claim that has run out.", shell(id)),
        None => "try again later. `kanban-guard list` shows what is open.".to_owned(),
    };
    Ok(Err(Error::usage(format!("there is nothing to claim: {why}")).hint(hint)))
}

/// The only one of `boards` that has claims.
pub fn board_with_claims<'a>(boards: &[BoardAt<'a>]) -> Result<BoardAt<'a>> {
    let mut with_claims = Vec::new();
    for board in boards {
        with_claims.extend(board.config()?.and_then(|config| config.rules().capabilities().held_index).map(|_| *board));
    }
    if with_claims.is_empty() {
        return Err(Error::usage("this board has no claims").hint(
            "a maintainer turns them on in .kanban-guard.yaml, with `claims` in the board's entry under `boards`.",
        ));
    }
    only_board(&with_claims)
}
