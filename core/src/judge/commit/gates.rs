//! A commit on an old fork must also pass under the rules that the board branch has gained since. A gate is a field
//! that guards an item, such as `requires_acceptance`.
//!
//! ```text
//! o---G    main: G makes a story need acceptance
//!  \
//!   C      C closes that story. Its own tree allows that, but it is refused
//! ```

use std::rc::Rc;
use std::sync::Arc;

use chrono::TimeDelta;

use super::item::{ItemJudge, content_faults};
use crate::base::error::Result;
use crate::boards::{Cycles, Links, Step, View};
use crate::document::Node;
use crate::model::finding::{Finding, Weight};
use crate::model::item::{Item, State};
use crate::model::rules::Rule;
use crate::snapshot::{BoardAt, BoardConfig};

/// What a change would be refused for if the fork had the board branch's gates and configuration.
pub fn under_newer_gates(items: &ItemJudge<'_>, old: Option<&Item>, new: Option<&Item>) -> Result<Vec<Finding>> {
    let (context, mut found) = (&items.context, Vec::new());
    let (Some(forks), Some(landed)) = (&context.job.forks, context.landed_board(items.after.id)?) else {
        return Ok(found);
    };
    let forks: Vec<BoardAt<'_>> =
        forks.iter().map(|fork| context.reader.board(landed.id, *fork)).collect::<Result<_>>()?;
    if forks.iter().any(|fork| fork.contents() == landed.contents()) {
        return Ok(found);
    }
    judge_regated(items, old, new, landed, &forks, &mut found)?;
    if let Some((old, new)) = old.zip(new) {
        judge_under_newer_claim(items, old, new, landed, &forks, &mut found)?;
        found.extend(under_newer_heartbeat(items, old, new, landed)?);
    }
    found.retain(Finding::refuses);
    for finding in &mut found {
        finding.message +=
            &format!(" (by what {} has changed since this commit forked from it)", context.scope.branch_label());
    }
    Ok(found)
}

/// If the fork changes a gate while the board branch has a claim that the fork has not seen, judges that change under
/// the claim too. A new acceptance owner, for instance, would gain rights over it.
fn judge_under_newer_claim(
    items: &ItemJudge<'_>,
    old: &Item,
    new: &Item,
    landed: BoardAt<'_>,
    forks: &[BoardAt<'_>],
    found: &mut Vec<Finding>,
) -> Result<()> {
    let gates = items.board.capabilities().gates;
    if gates.iter().all(|key| Node::same(old.fields.get(key), new.fields.get(key))) {
        return Ok(());
    }
    let Some(current) = landed.item(&old.id)? else { return Ok(()) };
    let (claimed, forked) = (items.board.state(&current), versions_in(forks, &old.id)?);
    let is_seen = |fork: State| {
        fork.claim.is_some() && (fork.generation, fork.issued_to()) == (claimed.generation, claimed.issued_to())
    };
    if claimed.claim.is_none() || forked.is_empty() || forked.iter().any(|fork| is_seen(items.board.state(fork))) {
        return Ok(());
    }
    let [old, new] = [old, new].map(|source| {
        let mut claimed = Item::clone(&current);
        gates.iter().for_each(|key| claimed.fields.copy_from(&source.fields, key));
        claimed
    });
    items.format_step(items.board, Some(&old), Some(&new), Some(&landed), found)
}

/// A lease that has run out on the fork may have been renewed since. Where there are maintainers, the change is then
/// judged as if it had come while the lease ran.
fn under_newer_heartbeat(
    items: &ItemJudge<'_>,
    old: &Item,
    new: &Item,
    landed: BoardAt<'_>,
) -> Result<Option<Finding>> {
    let context = &items.context;
    let expiry = |state: &State| state.claim.as_ref()?.expires;
    let forked = items.board.state(old);
    let Some(lapse) = expiry(&forked).filter(|end| *end <= context.arrived()) else { return Ok(None) };
    let Some(current) = landed.item(&old.id)?.map(|item| items.board.state(&item)) else { return Ok(None) };
    let is_same_claim = current.generation == forked.generation && current.issued_to() == forked.issued_to();
    if context.roster.maintainers.is_empty() || !is_same_claim || expiry(&current) <= Some(context.arrived()) {
        return Ok(None);
    }
    let step = Step {
        old: Some(old),
        new: Some(new),
        actor: &context.actor,
        roster: context.roster,
        now: context.scope.now,
        arrived: lapse - TimeDelta::seconds(1),
        after: &items.after,
        landed: Some(&landed),
        bypassed_branch: None,
        other_paths: &|_| Ok(Vec::new()),
        is_claimed_by_another_author: &|| Ok(false),
    };
    let mut found = Vec::new();
    items.board.step(&step, &mut found)?;
    let refusal = found.into_iter().find(|finding| finding.rule == Rule::NotHolder && finding.refuses());
    let help = "its holder has renewed the lease since, so leave the claim alone.";
    Ok(refusal.map(|finding| Finding { help: help.into(), ..finding }.weight(Weight::OnArrival)))
}

/// Judges the change again, with the configuration and the gates that the board branch has changed since.
fn judge_regated(
    items: &ItemJudge<'_>,
    old: Option<&Item>,
    new: Option<&Item>,
    landed: BoardAt<'_>,
    forks: &[BoardAt<'_>],
    found: &mut Vec<Finding>,
) -> Result<()> {
    let context = &items.context;
    let newer_config = newer_configuration(items, landed, forks)?;
    let gated = old.map(|old| with_newer_gates(items, old, new, landed, forks)).transpose()?.flatten();
    if newer_config.is_none() && gated.is_none() {
        return Ok(());
    }
    let (old, new) = gated.as_ref().map_or((old, new), |(old, new)| (Some(old), new.as_ref()));
    let rules = &newer_config.as_ref().unwrap_or(&items.config.in_force).meaning;
    let board = &*rules.board;
    found.extend(rules.faults.iter().filter(|_| newer_config.is_some()).cloned());
    items.format_step(board, old, new, Some(&landed), found)?;
    if newer_config.is_some() {
        let now = Some(context.scope.now);
        let mut newer = new.map(|new| content_faults(board, old.into_iter(), new)).unwrap_or_default();
        board.links(&Links { old, new, board: &items.after, now, cycles: &Cycles::default() }, &mut newer)?;
        // What also fails under the fork's own configuration is reported there.
        let mut own = new.map(|new| content_faults(items.board, old.into_iter(), new)).unwrap_or_default();
        items.board.links(&Links { old, new, board: &items.after, now, cycles: &items.cycles }, &mut own)?;
        found.extend(newer.into_iter().filter(|fault| !own.iter().any(|known| known.rule == fault.rule)));
    }
    Ok(())
}

/// The commit's configuration, with each file that the board branch has changed since replaced by that branch's.
fn newer_configuration(
    items: &ItemJudge<'_>,
    landed: BoardAt<'_>,
    forks: &[BoardAt<'_>],
) -> Result<Option<Rc<BoardConfig>>> {
    let Some(current) = landed.config()? else { return Ok(None) };
    let forked: Vec<Rc<BoardConfig>> =
        forks.iter().filter_map(|fork| fork.config().transpose()).collect::<Result<_>>()?;
    if forked.iter().chain([&items.config.in_force]).any(|board_config| {
        board_config.files == current.files || board_config.meaning.policy == current.meaning.policy
    }) {
        return Ok(None);
    }
    let mut files = items.config.in_force.files.clone();
    for path in landed.format().config_paths() {
        if forked.iter().all(|fork| fork.files.get(path) != current.files.get(path)) {
            files.remove(path);
            files.extend(current.files.get(path).map(|text| (*path, text.clone())));
        }
    }
    // Some formats allow a step that either the old or the new configuration allows. If this commit does not change its
    // configuration, it must not count as the new one, or the fork's old rules would still apply.
    let is_offered = |own: &Rc<BoardConfig>| {
        !landed.format().conventions().follows_either_configuration
            || own.meaning.policy != items.config.in_force.meaning.policy
    };
    Ok(Some(BoardConfig::new(landed.format(), files, items.after.config()?.filter(is_offered).as_deref())))
}

/// Both versions as they would be with the gates that the board branch has changed since.
fn with_newer_gates(
    items: &ItemJudge<'_>,
    old: &Item,
    new: Option<&Item>,
    landed: BoardAt<'_>,
    forks: &[BoardAt<'_>],
) -> Result<Option<(Item, Option<Item>)>> {
    if items.board.capabilities().gates.is_empty() {
        return Ok(None);
    }
    // If the item did not exist at the fork, the board branch may have given its id to another item.
    let forked = versions_in(forks, &old.id)?;
    let is_same_item =
        |current: &Item| !forked.is_empty() || items.board.identity(current) == items.board.identity(old);
    let Some(current) = landed.item(&old.id)?.filter(|current| is_same_item(current)) else { return Ok(None) };
    let differ = |a: &Item, b: &Item, key: &str| !Node::same(a.fields.get(key), b.fields.get(key));
    let is_newer = |key: &&&str| differ(old, &current, key) && forked.iter().all(|fork| differ(fork, &current, key));
    let mut gated: Option<(Item, Option<Item>)> = None;
    for key in items.board.capabilities().gates.iter().filter(is_newer) {
        let (gated_old, gated_new) = gated.get_or_insert_with(|| (old.clone(), new.cloned()));
        gated_old.fields.copy_from(&current.fields, key);
        if let Some(gated_new) = gated_new.as_mut().filter(|new| !differ(old, new, key)) {
            gated_new.fields.copy_from(&current.fields, key);
        }
    }
    Ok(gated)
}

fn versions_in(boards: &[BoardAt<'_>], id: &str) -> Result<Vec<Arc<Item>>> {
    boards.iter().filter_map(|board| board.item(id).transpose()).collect()
}
