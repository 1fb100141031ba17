//! A proposal as it would land if it were squashed, so that a green pull request cannot turn the board branch red.

use crate::base::error::Result;
use crate::git::{Graph, OidSet, Tip};
use crate::judge::Guard;
use crate::judge::commit::Judged;
use crate::judge::plan::Plan;
use crate::judge::run::judge_each;
use crate::judge::scope::Scope;
use crate::judge::verdict::RawFindings;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Level;
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, OVERRIDE_KEY};

/// What the net change would be refused for as one commit, beyond what its commits are refused for anyway.
pub fn judge_squashed(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    base: Tip,
    head: Tip,
    raw: &RawFindings,
) -> Result<Option<Judged>> {
    let objects = &guard.repo.objects;
    let mut lines = std::collections::BTreeSet::new();
    for job in &raw.plan.jobs {
        let text = objects.commit(job.commit)?.message;
        for key in [CLAIM_KEY, OVERRIDE_KEY] {
            lines.extend(trailers::values(&text, key).map(|value| format!("{key}: {value}\n")));
        }
    }
    let (last, fork) = (objects.commit(head.commit)?, graph.split(&[head.commit], &[base.commit])?.bases);
    let squash = objects.commit_in_memory(
        head.tree,
        fork.get(..1).unwrap_or_default(),
        &last.author,
        &String::from_iter(lines),
    )?;
    let plan = Plan::new(graph, squash, &OidSet::from_iter([squash]), scope.landed, &|_| true)?;
    let Some(Judged { mut findings, lifts, .. }) = judge_each(guard, scope, &plan)?.pop() else { return Ok(None) };
    let refuses = |fault: &Finding| fault.weight == Weight::Full && scope.settings.level(fault.rule) == Level::Error;
    // An override in one of the commits does not survive a squash by someone who is not a maintainer.
    let is_lifted_before = |fault: &Finding| raw.judged.iter().any(|judged| judged.lifts.contains(&fault.rule));
    let reported: Vec<&Finding> = raw
        .judged
        .iter()
        .flat_map(|judged| &judged.findings)
        .filter(|known| refuses(known) && !is_lifted_before(known))
        .collect();
    let is_reported =
        |fault: &Finding| reported.iter().any(|known| known.rule == fault.rule && known.item == fault.item);
    findings.retain(|fault| refuses(fault) && !lifts.contains(&fault.rule) && !is_reported(fault));
    for finding in &mut findings {
        finding.message = format!("once squashed, {}", finding.message);
        finding.help = "these commits would land as one. Land the board's steps one by one, \
                        straight on the board branch or in pull requests of their own."
            .into();
        finding.remedy = Remedy::None;
    }
    // It has no commit of its own, so no override of a real commit lifts it.
    Ok(Some(Judged { commit: squash, ..Judged::new(&last, findings, Vec::new()) }))
}
