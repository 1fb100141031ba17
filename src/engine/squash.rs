//! A proposal as it would land if it were squashed, so that a green pull request cannot turn the board branch red.

use super::Guard;
use super::commit::Judged;
use super::plan::Plan;
use super::scope::{Scope, Tip};
use super::verdict::Draft;
use crate::error::Result;
use crate::finding::{Finding, Remedy, Weight};
use crate::git::{Graph, OidSet};
use crate::message::{self, CLAIM_KEY, OVERRIDE_KEY};
use crate::rules::Level;

impl Guard<'_> {
    /// What the net change would be refused for as one commit, beyond what its commits are refused for anyway.
    pub(super) fn squashed(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        base: Tip,
        head: Tip,
        draft: &Draft,
    ) -> Result<Option<Judged>> {
        let objects = &self.repo.objects;
        let mut lines = std::collections::BTreeSet::new();
        for job in &draft.plan.jobs {
            let text = objects.commit(job.commit)?.message;
            for key in [CLAIM_KEY, OVERRIDE_KEY] {
                lines.extend(message::values(&text, key).map(|value| format!("{key}: {value}\n")));
            }
        }
        let (last, fork) = (objects.commit(head.commit)?, graph.split(&[head.commit], &[base.commit])?.bases);
        let squash = objects.imagine_commit(
            head.tree,
            fork.get(..1).unwrap_or_default(),
            &last.author,
            &String::from_iter(lines),
        )?;
        let plan = Plan::new(graph, squash, &OidSet::from_iter([squash]), scope.landed, &|_| true)?;
        let Some(Judged { mut findings, lifts, .. }) = self.run(scope, &plan)?.pop() else { return Ok(None) };
        let refuses =
            |fault: &Finding| fault.weight == Weight::Full && scope.settings.level(fault.rule) == Level::Error;
        // An override in one of the commits does not survive a squash by someone who is not a maintainer.
        let is_lifted_before = |fault: &Finding| draft.judged.iter().any(|judged| judged.lifts.contains(&fault.rule));
        let reported: Vec<&Finding> = draft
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
}
