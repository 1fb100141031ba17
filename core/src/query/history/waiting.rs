//! Since when items have been as they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::commits::time_of;
use super::{Event, Question, history};
use crate::base::error::Result;
use crate::boards::{Card, View};
use crate::document::Time;
use crate::git::Oid;
use crate::model::identity::Roster;
use crate::query::board::OpenBoard;
use crate::query::cards::{Listed, Summary};

/// Most waits began lately. Walking this far back takes about as long as reading the index of a year's history.
const RECENT_COMMITS: usize = 1_000;

/// For each of `items`, the time of the commit from which `holds` has been true of it, on the way to `head`.
/// There is none if it is not true at `head`, or if that commit is out of reach.
pub fn since(
    board: &OpenBoard<'_>,
    head: Oid,
    items: &[&Listed],
    holds: fn(&Card) -> bool,
) -> Result<Vec<Option<Time>>> {
    let (reader, mut times) = (board.at.reader, vec![None; items.len()]);
    let holds_in = |tree: Oid, item: &Listed| -> Result<bool> {
        let at = reader.board(board.at.id, tree)?;
        Ok(reader.objects.file(at.tree, &item.file.path)? == Some(item.file.entry)
            || at.item(&item.summary.id)?.is_some_and(|item| holds(&board.rules().card(&item))))
    };
    // Items that reach one commit go on together, newest commit first, so that each tree is read once.
    let mut reached: BTreeMap<(Time, Oid), Vec<usize>> = BTreeMap::new();
    let head = reader.objects.commit(head)?;
    for (place, item) in items.iter().enumerate() {
        if holds_in(head.tree, item)? {
            reached.entry((time_of(head.author_date), head.id)).or_default().push(place);
        }
    }
    for _ in 0..RECENT_COMMITS {
        let Some(((time, id), mut places)) = reached.pop_last() else { break };
        let commit = reader.objects.commit(id)?;
        let parents = reader.objects.parents_of(&commit)?;
        for parent in &parents {
            for place in std::mem::take(&mut places) {
                if holds_in(parent.tree, items[place])? {
                    reached.entry((time_of(parent.author_date), parent.id)).or_default().push(place);
                } else {
                    places.push(place);
                }
            }
        }
        if parents.len() == commit.parents.len() {
            places.into_iter().for_each(|place| times[place] = Some(time));
        }
    }
    // A partial clone would have to download every version of every item.
    if !reached.is_empty() && !reader.objects.is_partial() && !reader.objects.is_shallow() {
        let began = last_beginnings(board, head.id, holds)?;
        for place in reached.into_values().flatten() {
            times[place] = began.get(&items[place].summary.id).copied();
        }
    }
    Ok(times)
}

/// When `holds` last became true of each item.
fn last_beginnings(board: &OpenBoard<'_>, tip: Oid, holds: fn(&Card) -> bool) -> Result<HashMap<String, Time>> {
    let roster = &Roster { actors: &[], maintainers: &[], registry: Vec::new() };
    let question = Question { boards: &[board.at], tip, code_tip: None, roster, item: None, is_detailed: false };
    let holds_of = |item: &Option<Arc<Summary>>| item.as_ref().is_some_and(|item| holds(&item.card));
    let begins = |event: &Event| holds_of(&event.after) && !holds_of(&event.before);
    let events = history(&question)?.events.into_iter().map(|(_, event)| event);
    Ok(events.filter(begins).map(|event| (event.item, event.time)).collect())
}
