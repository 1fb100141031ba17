//! The board and the item that a user means by what they typed.

use std::sync::Arc;

use super::{BoardAt, File, Reader};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, list};
use crate::boards::{Version, View};
use crate::git::{Oid, join};
use crate::model::item::Item;

/// The boards in `tree`, or just the one in the folder `only`. There is at least one.
pub fn boards_meant<'a>(reader: &'a Reader<'_>, tree: Oid, only: Option<&str>) -> Result<Vec<BoardAt<'a>>> {
    let all: Vec<BoardAt<'a>> = reader.boards(tree).collect::<Result<_>>()?;
    if all.is_empty() {
        return Err(Error::usage("the board branch has no board")
            .hint("start one with `kanban-guard init`, then commit and push it."));
    }
    let Some(only) = only else { return Ok(all) };
    let names: Vec<&str> = only.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    match all.iter().find(|board| board.format().root() == names.join("/")) {
        Some(board) => Ok(vec![*board]),
        None => Err(Error::usage(format!("there is no board at {}", clip(only))).hint(name_a_board(&all))),
    }
}

/// The one of `boards`, for a command that names no item.
pub fn only_board<'a>(boards: &[BoardAt<'a>]) -> Result<BoardAt<'a>> {
    match boards {
        [board] => Ok(*board),
        _ => Err(Error::usage("there are several boards").hint(name_a_board(boards))),
    }
}

/// The item whose id is `typed`: exactly, else in any case and with any leading zeros, else by its number alone.
pub fn find_item<'a>(boards: &[BoardAt<'a>], typed: &str) -> Result<(BoardAt<'a>, Arc<Item>)> {
    let typed = typed.trim();
    let mut found: Vec<(BoardAt<'a>, Version)> = Vec::new();
    for board in boards {
        found.extend(board.find(typed)?.into_iter().map(|version| (*board, version)));
    }
    if found.is_empty() {
        for board in boards {
            for file in files_that_may_be(board, typed)? {
                found.push((*board, board.read(&file)?));
            }
        }
    }
    let path = |(board, version): &(BoardAt<'_>, Version)| join(board.format().root(), &version.path);
    match found.as_slice() {
        [] => Err(Error::usage(format!("there is no item `{}` on the board", clip(typed)))
            .hint("`kanban-guard list --all` shows every id.")),
        [only @ (board, version)] => match &version.item {
            Ok(item) => Ok((*board, board.recalled(Arc::clone(item))?)),
            Err(why) => Err(Error::usage(format!("{}:{} cannot be read: {}", path(only), why.line, why.cause))
                .hint(format!("{} Then commit and push it.", why.help))),
        },
        several => Err(Error::usage(format!("`{}` may be {}", clip(typed), list(several.iter().map(path), "or")))
            .hint("type the whole id, or name its board with `--board PATH`.")),
    }
}

fn files_that_may_be(board: &BoardAt<'_>, typed: &str) -> Result<Vec<File>> {
    let mut everything = board.reader.objects.diff(board.emptied().tree, board.tree)?;
    // Where paths tell ids, no other file need be read or fetched.
    everything.retain(|change| board.format().key_in_path(&change.path).is_none_or(|id| may_mean(typed, &id)));
    let items = board.changes_in(everything)?.items;
    Ok(items.into_iter().filter(|(id, _)| may_mean(typed, id)).flat_map(|(_, files)| files.new).collect())
}

fn name_a_board(boards: &[BoardAt<'_>]) -> String {
    let roots = boards.iter().map(|board| Some(board.format().root()).filter(|root| !root.is_empty()).unwrap_or("."));
    format!("run the command, or the MCP server, with {}.", list(roots.map(|root| format!("`--board {root}`")), "or"))
}

/// Whether `typed` is `id` in any case and with any leading zeros, or is all of it but its prefix.
pub fn may_mean(typed: &str, id: &str) -> bool {
    let (typed_prefix, typed_rest) = split_prefix(typed);
    let (prefix, rest) = split_prefix(id);
    let numbers = |rest| str::split(rest, '.').map(|number| number.parse::<u128>().ok());
    let is_same_number = numbers(rest).all(|number| number.is_some()) && numbers(rest).eq(numbers(typed_rest));
    let is_alike = |a: &str, b: &str| a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase));
    is_alike(typed, id)
        || is_same_number && (typed_prefix.is_empty() || is_alike(typed_prefix, prefix))
        || !rest.is_empty() && typed.eq_ignore_ascii_case(rest)
}

/// `TASK-` and `1.3`, `shop-` and `a1b2`, or `T` and `14`. An id without a digit in its last part is all prefix.
fn split_prefix(id: &str) -> (&str, &str) {
    let last_part = id.rfind(['-', '_', ' ', '/']).map(|joint| joint + 1);
    let start = last_part.or(id.find(|c: char| c.is_ascii_digit()));
    id.split_at(start.filter(|start| id[*start..].contains(|c: char| c.is_ascii_digit())).unwrap_or(id.len()))
}

#[cfg(test)]
mod tests {
    use super::may_mean;

    #[test]
    fn ids_are_typed_in_any_case_or_as_a_number() {
        for typed in ["wb-014", "WB-14", "14", "014"] {
            assert!(may_mean(typed, "WB-014"), "{typed}");
        }
        for typed in ["4", "140", "XB-014", "WB-", ""] {
            assert!(!may_mean(typed, "WB-014"), "{typed}");
        }
        assert!(may_mean("Login-Plan", "login-plan") && !may_mean("", "login-plan"));
        assert!(may_mean("14", "K8S-014") && may_mean("14", "T14") && !may_mean("plan", "login-plan"));
    }

    #[test]
    fn a_part_of_a_number_or_of_a_random_id_names_nothing() {
        for typed in ["1.3", "task-1.03", "01.3"] {
            assert!(may_mean(typed, "TASK-1.3"), "{typed}");
        }
        for typed in ["1", "3", "task-3", "1.3.1"] {
            assert!(!may_mean(typed, "TASK-1.3"), "{typed}");
        }
        assert!(may_mean("AB12", "shop-ab12") && !may_mean("12", "shop-ab12"));
    }
}
