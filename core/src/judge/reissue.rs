//! Ids that return after their item was deleted.
//!
//! This is the one rule that needs a board's whole history. So it runs once for a plan, after the others, and reads the
//! index of that history only if the plan adds an item.

use std::collections::HashMap;

use super::Guard;
use super::commit::Judged;
use super::plan::{Agenda, Extent};
use super::scope::{Pending, Scope};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::Version;
use crate::git::{Change, Graph, Oid, OidMap, OidSet, Tip, join, short};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::{BoardAt, Removal, removed_items_up_to};

/// What would object to a restored item, as if it had been created in the state that it had reached.
const RULES_FOR_NEW_ITEMS: [Rule; 4] =
    [Rule::IllegalTransition, Rule::BadGeneration, Rule::AcceptanceRequired, Rule::NotReady];

pub fn check_reissued_ids(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    plan: &Agenda,
    head: Tip,
    judged: &mut Vec<Judged>,
) -> Result<()> {
    if scope.pending() == Some(Pending::Message) || scope.board_tree.is_some() {
        return Ok(());
    }
    let reader = scope.reader(&guard.repo.objects, guard.threads);
    for board in reader.boards(head.tree) {
        let board = board?;
        if board.format().conventions().never_reissues_ids {
            let removals = removals_that_matter(board, scope, plan, judged)?;
            if !removals.is_empty() {
                check_returns(board, scope, plan, &removals, judged)?;
            }
        }
    }
    Ok(())
}

fn removals_that_matter(
    board: BoardAt<'_>,
    scope: &Scope<'_>,
    plan: &Agenda,
    judged: &[Judged],
) -> Result<Vec<Removal>> {
    // No level or override has been applied yet, so each deletion in the plan has a finding.
    let deletes = |judged: &&Judged| judged.findings.iter().any(|finding| finding.rule == Rule::ItemDeleted);
    let deleting: OidSet = judged.iter().filter(deletes).map(|judged| judged.commit).collect();
    if deleting.is_empty() && !adds_to_landed(board, scope, plan)? {
        return Ok(Vec::new());
    }
    let others: OidSet = plan.jobs.iter().map(|job| job.commit).filter(|commit| !deleting.contains(commit)).collect();
    removed_items_up_to(board.reader, board.id, scope.landed.map(|landed| landed.commit), plan.head, &others)
}

/// Whether the plan's commits add an item that the board branch lacks.
fn adds_to_landed(board: BoardAt<'_>, scope: &Scope<'_>, plan: &Agenda) -> Result<bool> {
    let Some((landed, start)) = scope.landed.zip(plan.jobs.first().and_then(|job| job.parents.first())) else {
        return Ok(false);
    };
    let (objects, landed) = (board.reader.objects, board.reader.board(board.id, landed.tree)?);
    for change in objects.diff(board.reader.board(board.id, *start)?.tree, board.tree)? {
        let is_added = change.old.is_none() && board.format().key_in_path(&change.path).is_some();
        if is_added && objects.file(landed.tree, &change.path)?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn check_returns(
    board: BoardAt<'_>,
    scope: &Scope<'_>,
    plan: &Agenda,
    removals: &[Removal],
    judged: &mut Vec<Judged>,
) -> Result<()> {
    let (reader, objects) = (board.reader, board.reader.objects);
    let (mut graph, mut by_path) = (Graph::new(objects), HashMap::<&str, Vec<&Removal>>::new());
    removals.iter().for_each(|removal| by_path.entry(&removal.file.path).or_default().push(removal));
    for job in plan.jobs.iter().filter(|job| job.extent != Extent::ClaimLines) {
        let [parent] = job.parents[..] else { continue };
        let commit = objects.commit(job.commit)?;
        let (before, after) = (reader.board(board.id, parent)?, reader.board(board.id, commit.tree)?);
        let tips: Vec<Oid> = [job.commit].into_iter().chain(scope.landed.map(|landed| landed.commit)).collect();
        for Change { path, old, new } in objects.diff(before.tree, after.tree)? {
            let (None, Some(entry), Some(candidates)) = (old, new, by_path.get(path.as_str())) else { continue };
            let Some(removal) = latest_before(&mut graph, &tips, candidates)? else { continue };
            if removal.file.entry.id == entry.id {
                let rooted = Some(join(board.format().root(), &path));
                let is_moot = |finding: &Finding| finding.path == rooted && RULES_FOR_NEW_ITEMS.contains(&finding.rule);
                let own = judged.iter_mut().filter(|judged| judged.commit == job.commit);
                own.for_each(|judged| judged.findings.retain(|finding| !is_moot(finding)));
            } else if let Some(finding) = reissued(after, removal, &after.version(&path, entry)?)? {
                judged.push(Judged::new(&commit, vec![after.rooted(finding)], Vec::new()));
            }
        }
    }
    let places: OidMap<usize> = plan.jobs.iter().enumerate().map(|(at, job)| (job.commit, at)).collect();
    judged.sort_by_key(|judged| places.get(&judged.commit).copied());
    Ok(())
}

/// The last of `removals` in the history of `tips`.
fn latest_before<'a>(graph: &mut Graph<'_>, tips: &[Oid], removals: &[&'a Removal]) -> Result<Option<&'a Removal>> {
    let commits = removals.iter().map(|removal| removal.commit);
    let earlier = commits.filter(|commit| graph.reaches(tips, *commit).unwrap_or(false)).collect();
    let latest = graph.independent(earlier)?;
    Ok(removals.iter().copied().find(|removal| latest.contains(&removal.commit)))
}

fn reissued(board: BoardAt<'_>, removal: &Removal, new: &Version) -> Result<Option<Finding>> {
    let old = board.read(&removal.file)?;
    let (Some(old), Some(new), Some(config)) = (old.readable(), new.readable(), board.config()?) else {
        return Ok(None);
    };
    // A file that was renamed because it had the wrong name never stood for that id.
    let was_issued = old.fields.text("id") == Some(&old.id);
    Ok((was_issued && config.rules().identity(old) != config.rules().identity(new)).then(|| {
        let title = clip(old.fields.text("title").unwrap_or_default());
        let message =
            format!("{} was \"{title}\" until {} deleted it, and is now issued again", new.id, short(removal.commit));
        let help = "give the new item a number above any that the board has had.\n\
                    To restore the old one, keep its title and its creation date.";
        new.at("id", Rule::IdReused, message, help).remedy(Remedy::Rearrange)
    }))
}
