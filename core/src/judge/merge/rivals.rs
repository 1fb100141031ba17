//! A commit that is about to be made, against claims that have been fetched but not merged.
//!
//! ```text
//! o---R    origin/main: R claims a story
//!  \
//!   P      P would claim it too. Its own parent allows that, but it can never land
//! ```

use crate::base::error::Result;
use crate::git::{Graph, Tip};
use crate::judge::Guard;
use crate::judge::commit::Judged;
use crate::judge::plan::{Agenda, MergePlan};
use crate::judge::scope::Scope;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::snapshot::{claims_named, same_boards};

/// What a push would say of the states that the `pending` commit changes. What HEAD has changed already is left to the
/// push, so that the commits which put it right can be made.
pub fn lost_to_rivals(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    pending: Tip,
    plan: &Agenda,
) -> Result<Option<Judged>> {
    let is_behind = plan.jobs.last().is_some_and(|job| job.forks.is_some()) && scope.board_tree.is_none();
    let Some((landed, head)) = scope.landed.filter(|_| is_behind).zip(guard.repo.find_ref("HEAD")?) else {
        return Ok(None);
    };
    let (reader, head) = (scope.reader(&guard.repo.objects, guard.threads), guard.tip(head)?);
    if same_boards(&reader, head.tree, pending.tree)? {
        return Ok(None);
    }
    let mut findings = Vec::new();
    for lost in MergePlan::unmerged(graph, pending, landed, &plan.head_forks)?.lost_claims(scope, &reader)? {
        let claim_in = |tip: Tip| Ok(claims_named(&reader, tip.tree, lost.item.as_deref().unwrap_or_default())?.pop());
        let [before, after]: [Result<_>; 2] = [head, pending].map(claim_in);
        if let Some((before, _)) = before?.zip(after?).filter(|(before, after)| before.state != after.state) {
            let former_path = Some(before.path).filter(|path| Some(path) != lost.path.as_ref());
            findings.push(Finding { former_path, ..lost }.remedy(Remedy::Undo));
        }
    }
    Ok(Some(Judged::new(&guard.repo.objects.commit(pending.commit)?, findings, Vec::new())))
}
