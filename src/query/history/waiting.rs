//! Since when items have been as they are. The walk goes back only as far as the longest wait.

use std::collections::BTreeMap;

use super::commits::time_of;
use crate::base::error::Result;
use crate::boards::{Card, View};
use crate::document::Time;
use crate::git::Oid;
use crate::query::board::OpenBoard;
use crate::query::cards::Listed;

const MOST_COMMITS: usize = 10_000;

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
            reached.entry((time_of(&head), head.id)).or_default().push(place);
        }
    }
    for _ in 0..MOST_COMMITS {
        let Some(((time, id), mut places)) = reached.pop_last() else { break };
        for parent in reader.objects.commit(id)?.parents {
            if !reader.objects.contains(parent) {
                places.clear();
                continue;
            }
            let parent = reader.objects.commit(parent)?;
            for place in std::mem::take(&mut places) {
                match holds_in(parent.tree, items[place])? {
                    true => reached.entry((time_of(&parent), parent.id)).or_default().push(place),
                    false => places.push(place),
                }
            }
        }
        places.into_iter().for_each(|place| times[place] = Some(time));
    }
    Ok(times)
}
