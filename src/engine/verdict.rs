//! From findings to a verdict. Levels, warn mode and overrides are applied here and nowhere else.

use std::borrow::Cow;
use std::collections::HashSet;

use super::branch::Remote;
use super::commit::Judged;
use super::plan::Plan;
use super::remedy::Remedies;
use super::scope::Scope;
use super::{Guard, Verdict};
use crate::error::Result;
use crate::finding::{Finding, Remedy, Weight};
use crate::git::{Graph, Oid, OidMap, OidSet};
use crate::rules::{Level, Rule};
use crate::settings::Settings;

/// The findings for one ref, as the rules gave them.
pub struct Draft {
    pub plan: Plan,
    pub judged: Vec<Judged>,
    /// It is a force-push to the board branch.
    pub is_forced: bool,
}

/// What follows for a commit that a guarded branch held before the push.
pub enum Held<'a> {
    /// There is no push.
    Unknown,
    /// It is judged again, but whoever pushes it now does not answer for it.
    ExcusesPusher(&'a Remote<'a>),
    ExcusesAll(&'a Remote<'a>),
}

impl Guard<'_> {
    pub(super) fn conclude(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        draft: Draft,
        held: &Held<'_>,
    ) -> Result<Verdict> {
        let Draft { plan, mut judged, is_forced } = draft;
        self.excuse_held(scope, graph, &mut judged, held, is_forced)?;
        let mut lifts: OidMap<Vec<Rule>> = OidMap::default();
        for judged in &judged {
            if !judged.findings.iter().any(|finding| finding.rule == Rule::OverrideDenied && finding.blames_pusher) {
                lifts.entry(judged.commit).or_default().extend(&judged.lifts);
            }
        }
        lifts.retain(|_, rules| !rules.is_empty());
        let jobs: OidMap<usize> =
            plan.jobs.iter().enumerate().filter(|_| !lifts.is_empty()).map(|(at, job)| (job.commit, at)).collect();

        let settings = self.levelling(scope, &judged)?;
        let (mut remedies, mut all) = (Remedies::new(self, scope, plan.head), Vec::new());
        for Judged { commit, findings, .. } in judged {
            let merges = jobs
                .get(&commit)
                .into_iter()
                .flat_map(|at| plan.bringers_of(&plan.jobs[*at]))
                .map(|bringer| bringer.merge);
            let lifted: HashSet<&Rule> =
                merges.chain([commit]).filter_map(|commit| lifts.get(&commit)).flatten().collect();
            let mut findings = apply_levels(&settings, findings);
            for finding in
                findings.iter_mut().filter(|finding| finding.level == Level::Error && lifted.contains(&finding.rule))
            {
                finding.level = Level::Warning;
                finding.help = "a maintainer's override lets this pass; there is nothing to do.".into();
            }
            remedies.word(&mut findings)?;
            all.extend(findings);
        }
        deduplicate(&mut all);
        if scope.pending.is_some() {
            all.iter_mut().for_each(|finding| finding.commit = None);
        }
        Ok(scope.verdict(all, plan.jobs.len()))
    }

    /// The settings that give levels. The local hooks go by the index's, unless the commit has no right to change them.
    fn levelling<'s>(&self, scope: &'s Scope<'_>, judged: &[Judged]) -> Result<Cow<'s, Settings>> {
        let mut findings = judged.iter().flat_map(|judged| &judged.findings);
        let usurps =
            scope.pending.is_some() && findings.any(|fault| fault.rule == Rule::PolicyChange && fault.is_grave());
        Ok(match scope.landed.filter(|_| usurps) {
            Some(landed) => Cow::Owned(self.scope(landed.tree, &[])?.settings),
            None => Cow::Borrowed(&scope.settings),
        })
    }

    /// Looks at the other branches only when a finding hangs on them, as a server may have thousands.
    fn excuse_held(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        judged: &mut [Judged],
        held: &Held<'_>,
        is_forced: bool,
    ) -> Result<()> {
        let (remote, excuses_all) = match held {
            Held::Unknown => return Ok(()),
            Held::ExcusesPusher(remote) => (remote, false),
            Held::ExcusesAll(remote) => (remote, true),
        };
        // Whoever forces answers for the overrides, or an old one could be replayed from a side branch.
        let is_excusable = |finding: &Finding| {
            excuses_all || finding.blames_pusher && !(is_forced && finding.rule == Rule::OverrideDenied)
        };
        let in_doubt =
            judged.iter().filter(|judged| judged.findings.iter().any(is_excusable)).map(|judged| judged.commit);
        let in_doubt: OidSet = in_doubt.filter(|commit| !self.repo.objects.is_only_quarantined(*commit)).collect();
        if in_doubt.is_empty() {
            return Ok(());
        }
        let is_guarded = |name: &str| Some(name) == scope.branch.as_deref() || !scope.is_unguarded(name);
        let tips: Vec<Oid> =
            remote.branches()?.into_iter().filter(|(name, _)| is_guarded(name)).map(|(_, tip)| tip).collect();
        let fresh = graph.exclusive(&in_doubt.iter().copied().collect::<Vec<_>>(), &tips)?;
        for judged in
            judged.iter_mut().filter(|judged| in_doubt.contains(&judged.commit) && !fresh.contains(&judged.commit))
        {
            judged.findings.retain(|finding| !is_excusable(finding));
        }
        Ok(())
    }
}

/// Gives the findings of one commit their levels and their order, and drops those that are off.
pub fn apply_levels(settings: &Settings, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        let is_soft = finding.weight == Weight::Capped
            || finding.weight == Weight::Light && !settings.rules.contains_key(&finding.rule);
        finding.level = settings.level(finding.rule).min(if is_soft { Level::Warning } else { Level::Error });
        if settings.warn_only && finding.level == Level::Error {
            finding.level = Level::Warning;
            finding.help += "\nWithout `mode: warn`, this would be refused.";
        }
    }
    findings.retain(|finding| finding.level != Level::Off);
    // What must be taken back comes first: it makes the advice for the rest of the file moot.
    let is_mendable = |finding: &Finding| !matches!(finding.remedy, Remedy::Undo | Remedy::TakeFrom(_));
    findings
        .sort_by(|a, b| (&a.path, b.level, is_mendable(a), a.line).cmp(&(&b.path, a.level, is_mendable(b), b.line)));
    findings
}

/// Keeps the first of the findings that report one fault in one commit. A warning never stands in for an error: two
/// refs of a push may judge one commit differently.
pub fn deduplicate(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        // These faults belong to several files at once.
        let path = finding
            .path
            .clone()
            .filter(|_| ![Rule::DependencyCycle, Rule::ClaimLimit, Rule::DuplicateId].contains(&finding.rule));
        let commit = finding.commit.as_ref().map(|commit| commit.id);
        seen.insert((
            commit,
            finding.rule,
            finding.level,
            path,
            finding.message.clone(),
            finding.excerpt.first().filter(|_| finding.path.is_none()).cloned(),
        ))
    });
}
