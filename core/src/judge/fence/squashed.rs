//! A squash that has lost its claim lines, as a forge's does when it keeps only the title. The repository still has the
//! branch that was squashed, with its stamps.
//!
//! ```text
//! o---R---S    main: R reclaims. S has no claim line, but adds just what A and B add
//!  \
//!   A---B      a branch, stamped with the claim that R replaced
//! ```

use super::unstamped::has_work;
use super::validity::loss;
use crate::base::error::Result;
use crate::base::words::{clip, shell};
use crate::boards::{Board, Role, Stage};
use crate::git::{Graph, Oid, Person};
use crate::judge::commit::{Context, Judged, in_context};
use crate::judge::plan::Agenda;
use crate::judge::scope::Scope;
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::model::trailers::{self, ClaimLine};
use crate::snapshot::{Fate, File, Patch, Reader, Remote, digest_items};

/// How far below a branch's tip a stamp is looked for. Merges and changes to the board have none.
const COMMITS_GLANCED_AT: usize = 8;
/// This many branches are read sooner than a board is listed.
const FEW_BRANCHES: usize = 32;
/// A board that has lost claims mostly shows one in its first batch.
const ITEMS_PER_BATCH: usize = 64;

/// A branch whose latest stamp is `line`.
struct Stamped {
    name: String,
    tip: Oid,
    line: ClaimLine,
}

/// Refuses each commit of `plan` that brings the work of a stale branch of `remote` without a claim line.
pub fn stale_squashes(
    reader: &Reader<'_>,
    scope: &Scope<'_>,
    plan: &Agenda,
    remote: &Remote<'_>,
) -> Result<Vec<Judged>> {
    let (mut branches, mut judged) = (None, Vec::new());
    let Some(landed) = scope.landed else { return Ok(judged) };
    for job in plan.jobs.iter().filter(|job| job.parents.len() == 1) {
        let commit = reader.objects.commit(job.commit)?;
        if trailers::claim_lines(&commit.message).next().is_some() {
            continue;
        }
        let finding = in_context(scope, plan, reader, job, &commit, |context| {
            if !has_work(context)? || !has_claims(context)? {
                return Ok(None);
            }
            let branches = match &branches {
                Some(branches) => branches,
                None => branches.insert(stamped_branches(context, landed.tree, remote)?),
            };
            objection(context, landed.commit, branches)
        })?;
        judged.extend(finding.map(|finding| Judged::new(&commit, vec![finding], Vec::new())));
    }
    Ok(judged)
}

fn has_claims(context: &Context<'_>) -> Result<bool> {
    for board in context.reader.boards(context.commit.tree) {
        if board?.config()?.is_some_and(|config| config.rules().capabilities().has_claims()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// True if the boards in `tree` show that no claim was ever lost. It gives up if they have over `most` items.
fn has_lost_no_claim(reader: &Reader<'_>, tree: Oid, most: usize) -> Result<bool> {
    for board in reader.boards(tree) {
        let board = board?;
        let Some(config) = board.config()?.filter(|config| config.rules().capabilities().has_claims()) else {
            continue;
        };
        let mut files = Vec::new();
        for change in reader.objects.diff(board.emptied().tree, board.tree)? {
            if let Some(entry) = change.new
                && matches!(board.format().role(&change.path, entry.kind), Role::Item | Role::Shelved)
            {
                files.push(File { path: change.path, entry });
            }
        }
        if files.len() > most {
            return Ok(false);
        }
        let rules = config.rules();
        for batch in Vec::from_iter(&files).chunks(ITEMS_PER_BATCH) {
            if digest_items(&board, batch, |item| Some(may_have_lost_a_claim(rules, &item)))?.contains(&Some(true)) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Only history tells who ended a claim, so any end but a finish counts.
fn may_have_lost_a_claim(rules: &dyn Board, item: &Item) -> bool {
    let state = rules.state(item);
    if state.generation != 1 {
        return state.generation > 1;
    }
    let card = rules.card(item);
    let is_held = state.claim.is_some() && card.stage.is_under_way() && !rules.capabilities().has_unlogged_ends;
    card.superseded_by.is_some() || !is_held && card.stage != Stage::Done
}

/// The branches that may be stale on the boards in the tree `landed`.
fn stamped_branches(context: &Context<'_>, landed: Oid, remote: &Remote<'_>) -> Result<Vec<Stamped>> {
    let (objects, mut found) = (context.reader.objects, Vec::new());
    let mut branches = remote.branches()?;
    branches.retain(|(name, _)| Some(name) != context.scope.branch.as_ref());
    branches.dedup_by_key(|(_, tip)| *tip);
    // Either the boards or the branches can show that there is nothing to find, so the smaller is read.
    if branches.len() > FEW_BRANCHES && has_lost_no_claim(context.reader, landed, branches.len())? {
        return Ok(found);
    }
    for (name, tip) in branches {
        let mut next = Some(tip);
        for _ in 0..COMMITS_GLANCED_AT {
            let Some(commit) = next.filter(|id| objects.contains(*id)).map(|id| objects.commit(id)).transpose()? else {
                break;
            };
            if let Some(line) = trailers::claim_lines(&commit.message).max_by_key(|line| line.generation) {
                found.push(Stamped { name, tip, line });
                break;
            }
            next = commit.parents.first().copied();
        }
    }
    Ok(found)
}

fn objection(context: &Context<'_>, landed: Oid, branches: &[Stamped]) -> Result<Option<Finding>> {
    let mut squash = None;
    for branch in branches {
        let Some(fate) = lost(context, landed, &branch.line)? else { continue };
        let squash = match &squash {
            Some(patch) => patch,
            None => squash.insert(Patch::of(context.reader, context.commit, &|_| true)?),
        };
        let Some(work) = SquashedWork::in_squash(context, landed, branch, squash)? else { continue };
        // Anyone may happen to make a part of the same change.
        let is_whole = || squash.is_copy_of(&[&work.patch], context.reader.objects, context.parent);
        if !work.authors.contains(&context.commit.author) && !is_whole()? {
            continue;
        }
        let mut is_adopted = fate.item.state.claim.as_ref().is_some_and(|claim| {
            context.actor.author.is(&claim.holder) && !work.authors.contains(&context.commit.author)
        });
        for other in branches.iter().filter(|other| other.line.item == branch.line.item) {
            is_adopted = is_adopted
                || lost(context, landed, &other.line)?.is_none()
                    && SquashedWork::in_squash(context, landed, other, squash)?.is_some();
        }
        if !is_adopted {
            return Ok(Some(refusal(branch, &fate)));
        }
    }
    Ok(None)
}

fn lost(context: &Context<'_>, landed: Oid, line: &ClaimLine) -> Result<Option<Fate>> {
    for board in context.reader.boards(context.reader.objects.commit(landed)?.tree) {
        let board = board?;
        let Some(seen) = board.claim_named(line)?.filter(|seen| seen.state.generation >= line.generation) else {
            continue;
        };
        // Most old branches are of finished items, whose history is not worth a walk.
        let has_ended_well = seen.stage() == Stage::Done && !seen.is_superseded();
        if seen.is_under(line) && has_ended_well {
            return Ok(None);
        }
        return loss(context, board.id, landed, &seen, line);
    }
    Ok(None)
}

/// What some of a branch's stamped commits add up to.
#[derive(Default)]
struct SquashedWork {
    patch: Patch,
    authors: Vec<Person>,
}

impl SquashedWork {
    /// The most of the branch's latest commits that `squash` has. Copies of the earlier ones may have landed before.
    fn in_squash(context: &Context<'_>, landed: Oid, branch: &Stamped, squash: &Patch) -> Result<Option<Self>> {
        let reader = context.reader;
        let unlanded = Graph::new(reader.objects).exclusive(&[branch.tip], &[landed])?;
        let (mut commits, mut next) = (Vec::new(), Some(branch.tip));
        while let Some(id) = next.filter(|id| unlanded.contains(id)) {
            let commit = reader.objects.commit(id)?;
            next = commit.parents.first().copied();
            if trailers::claim_lines(&commit.message).any(|line| line.item == branch.line.item) {
                commits.push((Patch::of(reader, &commit, &|_| true)?, commit.author));
            }
        }
        let (mut sum, mut matched) = (Patch::default(), 0);
        for (count, (patch, _)) in (1..).zip(&commits) {
            sum.extend(patch);
            if sum.is_copy_of(&[squash], reader.objects, context.commit.tree)? {
                matched = count;
            }
        }
        let mut work = Self::default();
        for (patch, author) in commits.into_iter().take(matched) {
            work.patch.extend(&patch);
            work.authors.push(author);
        }
        Ok((matched > 0).then_some(work))
    }
}

fn refusal(branch: &Stamped, fate: &Fate) -> Finding {
    let (id, name) = (&fate.item.id, clip(&branch.name));
    let message = format!(
        "this commit has the work of the branch {name}, which was done under generation {} of {id}, but {}",
        branch.line.generation,
        fate.whereabouts()
    );
    let help = format!(
        "leave that branch unmerged. Whoever holds {id} may take its work up, with `kanban-guard adopt {} --from {}`.",
        shell(id),
        shell(&branch.name)
    );
    let finding = Finding::new(Rule::StaleGeneration, message, help).path(&fate.item.path).item(id);
    finding.remedy(Remedy::None).weight(Weight::OnArrival)
}
