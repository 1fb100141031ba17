//! One commit's changes to one board, and the configuration that they are judged by.

use std::rc::Rc;

use super::Context;
use super::item::ItemJudge;
use super::policy::check_configuration;
use super::unjudged::passed_over;
use crate::base::error::Result;
use crate::base::words::list;
use crate::boards::{Records, View};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::{BoardAt, BoardConfig};

/// The rules that a commit's changes to one board are judged by.
pub struct EffectiveConfig {
    pub in_force: Rc<BoardConfig>,
    /// The board first appears here, so only content is judged.
    pub is_import: bool,
}

pub fn check_board_change<'a>(context: &Context<'a>, after: BoardAt<'a>, out: &mut Vec<Finding>) -> Result<()> {
    let before = context.reader.board(after.id, context.parent)?;
    if before.contents() == after.contents() {
        return Ok(());
    }
    let Some(config) = effective_config(context, before, after)? else { return Ok(()) };
    check_configuration(context, before, after, config.is_import, out)?;
    let before = if config.is_import { before.emptied() } else { before };
    let changes = before.changes_to(&after)?;
    if !can_judge(&config, after, !changes.items.is_empty(), out)? {
        return Ok(());
    }
    let items = ItemJudge::new(*context, &config, before, after);
    for pair in after.pair(changes.items)? {
        items.pair(&pair, out)?;
    }
    passed_over(after, items.board, &changes.other_additions, out);
    let instructions =
        items.board.capabilities().instructions.filter(|path| changes.paths.iter().any(|changed| changed == path));
    out.extend(instructions.filter(|_| !config.is_import).and_then(|path| instructions_changed(context, path)));
    let changed: Vec<&str> = changes.paths.iter().map(String::as_str).collect();
    let parents: &[&dyn View] = if config.is_import { &[] } else { &[&before] };
    config.in_force.rules().records(
        &Records { changed: &changed, arriving: &changed, before: parents, after: &after, is_full_check: false },
        out,
    )
}

fn instructions_changed(context: &Context<'_>, path: &str) -> Option<Finding> {
    let (author, maintainers) = (context.actor.author, context.roster.maintainers);
    (!maintainers.is_empty() && !author.is_maintainer).then(|| {
        let message = format!("{} changes the agents' instructions in {path}, but is not a maintainer", author.label());
        let help = format!("ask {} to read the change; every agent will follow it.", list(maintainers, "or"));
        Finding::new(Rule::NonstandardBoard, message, help).path(path).remedy(Remedy::None)
    })
}

/// Only an override lets a schema version from the future land, so whoever may override may also undo that.
pub fn may_take_version_back(context: &Context<'_>) -> bool {
    let (actor, deed) = (context.actor, "a schema version is taken back");
    let maintainer = actor.author.handle.filter(|_| actor.author.is_maintainer);
    maintainer.is_some_and(|handle| actor.doubt(Rule::UnknownSchemaVersion, handle, deed, &[]).is_none())
}

/// The configuration to judge by. It is the parent's, so that a commit cannot permit itself. A commit that creates the
/// board, or repairs a broken configuration, is judged by its own.
pub fn effective_config(
    context: &Context<'_>,
    before: BoardAt<'_>,
    after: BoardAt<'_>,
) -> Result<Option<EffectiveConfig>> {
    let own = after.config()?;
    // A fork that is older than the board, or older than its items being in git, uses the board branch's.
    let is_outdated =
        |board_config: &BoardConfig| context.job.forks.is_some() && board_config.rules().not_judged().is_some();
    // The commit that brings a board's first files imports them.
    let parental = if before.contents().is_some() { before.config()? } else { None };
    let inherited = match parental {
        Some(parental) if !is_outdated(&parental) => Some(parental),
        parental => context.landed_board(after.id)?.map(|landed| landed.config()).transpose()?.flatten().or(parental),
    };
    Ok(match (inherited, own) {
        (None, own) => own.map(|in_force| EffectiveConfig { in_force, is_import: true }),
        (Some(old), Some(new)) if old.files != new.files && !old.meaning.from_future => {
            let is_mend = !old.meaning.faults.is_empty() && new.meaning.faults.is_empty();
            let in_force = if is_mend { new } else { BoardConfig::new(after.format(), old.files.clone(), Some(&new)) };
            Some(EffectiveConfig { in_force, is_import: false })
        }
        (Some(old), Some(new))
            if old.meaning.from_future && !new.meaning.from_future && may_take_version_back(context) =>
        {
            Some(EffectiveConfig { in_force: new, is_import: false })
        }
        (Some(in_force), _) => Some(EffectiveConfig { in_force, is_import: false }),
    })
}

/// Reports a broken configuration if the commit changes items under it. False if the items cannot be judged at all.
pub fn can_judge(
    config: &EffectiveConfig,
    after: BoardAt<'_>,
    items_change: bool,
    out: &mut Vec<Finding>,
) -> Result<bool> {
    let rules = &config.in_force.meaning;
    let is_rewritten = rules.from_future && after.config()?.is_none_or(|own| own.files != config.in_force.files);
    if items_change || is_rewritten {
        let unreported = rules.faults.iter().filter(|fault| !out.iter().any(|known| known.is_same_fault(fault)));
        let faults: Vec<Finding> = unreported.cloned().map(mend_first).collect();
        out.extend(faults);
    }
    Ok(!rules.from_future && rules.board.not_judged().is_none())
}

fn mend_first(fault: Finding) -> Finding {
    let help = format!("{}\nNo change to the board can be judged until that has landed.", fault.help);
    Finding { help, ..fault }.remedy(Remedy::None)
}
