//! The board and the item that a user means by what they typed.

use std::sync::Arc;

use super::{BoardAt, Reader};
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
            let items = board.emptied().changes_to(board)?.items;
            for file in items.iter().filter(|(id, _)| may_mean(typed, id)).flat_map(|(_, files)| &files.new) {
                found.push((*board, board.read(file)?));
            }
        }
    }
    let path = |(board, version): &(BoardAt<'_>, Version)| join(board.format().root(), &version.path);
    match found.as_slice() {
        [] => Err(Error::usage(format!("there is no item `{}` on the board", clip(typed)))
            .hint("`kanban-guard list --all` shows every id.")),
        [only @ (board, version)] => match &version.item {
            Ok(item) => Ok((*board, Arc::clone(item))),
            Err(why) => Err(Error::usage(format!("{}:{} cannot be read: {}", path(only), why.line, why.cause))
                .hint(format!("{} Then commit and push it.", why.help))),
        },
        several => Err(Error::usage(format!("`{}` may be {}", clip(typed), list(several.iter().map(path), "or")))
            .hint("type the whole id, or name its board with `--board PATH`.")),
    }
}

fn name_a_board(boards: &[BoardAt<'_>]) -> String {
    let roots = boards.iter().map(|board| Some(board.format().root()).filter(|root| !root.is_empty()).unwrap_or("."));
    format!("run the command, or the MCP server, with {}.", list(roots.map(|root| format!("`--board {root}`")), "or"))
}

pub fn may_mean(typed: &str, id: &str) -> bool {
    let parts = |id: &str| {
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        (prefix.to_lowercase(), id[prefix.len()..].parse::<u128>().ok())
    };
    let ((typed_prefix, typed_number), (prefix, number)) = (parts(typed), parts(id));
    typed_number == number && (typed_prefix == prefix || typed_prefix.is_empty() && number.is_some())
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
    }
}
