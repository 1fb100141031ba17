//! The default branch's pointer to a board branch, and the commit that puts it in the board's place.
//!
//! ```text
//! o---A---P    main: P writes the pointer and deletes the board
//!      \
//!       K      kanban has A, so P loses nothing
//! ```

use super::Context;
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::git::{Graph, Oid, Tip};
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::settings::Settings;
use crate::snapshot::{Reader, same_boards};

/// Judges a commit whose settings are a pointer. True if it is one, so that its board lives on elsewhere.
pub fn check_board_move(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<bool> {
    let Some(destination) = &context.scope.destination else { return Ok(false) };
    if context.reader.pointer(context.commit.tree)?.is_none() {
        return Ok(false);
    }
    // The context's reader may show the board branch's boards for every tree.
    let reader =
        Reader::new(context.reader.objects, context.reader.formats, Some(1)).obeying(&context.reader.stand_ins);
    // After the move, a branch from before it may merge the default branch, and so drop its own old copy of the board.
    let catches_up = context.job.merge.is_some() && context.scope.board_tree.is_some();
    let parents = context.commit.parents.iter().zip(&context.job.parents).filter(|_| !catches_up);
    for earlier in parents.map(|(commit, tree)| Tip { commit: *commit, tree: *tree }).chain(context.scope.landed) {
        if had_the_board(&reader, earlier.tree)? && !has_all_of(&reader, destination.tip, earlier)? {
            out.push(left_behind(&destination.name, destination.tip.is_some()));
            break;
        }
    }
    Ok(true)
}

fn had_the_board(reader: &Reader<'_>, tree: Oid) -> Result<bool> {
    for board in reader.boards(tree) {
        if board?.config()?.is_some() {
            return Ok(reader.pointer(tree)?.is_none());
        }
    }
    Ok(false)
}

/// True if `branch` contains a commit of the history of `commit` that has the same boards and settings.
fn has_all_of(reader: &Reader<'_>, branch: Option<Oid>, Tip { commit, tree }: Tip) -> Result<bool> {
    let Some(branch) = branch else { return Ok(false) };
    let mut graph = Graph::new(reader.objects);
    for base in graph.split(&[commit], &[branch])?.bases {
        if same_boards(reader, graph.tree(base)?, tree)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn left_behind(branch: &str, exists: bool) -> Finding {
    let lack = if exists { "lacks changes that the board has here" } else { "is not there" };
    let message = format!("this commit moves the board to the branch {}, which {lack}", clip(branch));
    let help = format!("carry the board over with `kanban-guard init --branch {}`, then try again.", shell(branch));
    Finding::new(Rule::BoardRewound, message, help).path(SETTINGS_FILE).remedy(Remedy::None)
}

/// Warns of settings beside a pointer, which nothing reads.
pub fn ignored_keys(settings: &Settings) -> Option<Finding> {
    let branch = settings.branch.as_ref()?;
    let keys: Vec<&str> = settings.written.iter().map(|(key, _)| key).filter(|key| *key != "branch").collect();
    let line = settings.written.line(keys.first()?);
    let keys = list(keys.iter().map(|key| format!("`{key}`")), "and");
    let message = format!("a file with `branch` is only a pointer, so {keys} in it count for nothing");
    let help = format!("keep all other settings on {}, with `kanban-guard edit {SETTINGS_FILE}`.", clip(branch));
    Some(
        Finding { line, ..Finding::new(Rule::ConfigInvalid, message, help) }.path(SETTINGS_FILE).weight(Weight::Capped),
    )
}
