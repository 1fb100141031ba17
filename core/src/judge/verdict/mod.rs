//! From findings to a verdict. Levels, warn mode and overrides are applied here and nowhere else.

mod levels;
mod sites;

use std::borrow::Cow;
use std::collections::HashSet;

pub use self::levels::{apply_levels, deduplicate};
use self::sites::Sites;
use super::commit::Judged;
use super::plan::Agenda;
use super::scope::{Scope, scope_under};
use super::{Guard, Verdict};
use crate::base::error::Result;
use crate::git::{Graph, Oid, OidMap, OidSet};
use crate::model::finding::{Finding, Leniency, Weight};
use crate::model::rules::{Level, Rule};
use crate::settings::Settings;
use crate::snapshot::Remote;

/// The findings for one ref, as the rules gave them.
pub struct RawFindings {
    pub plan: Agenda,
    pub judged: Vec<Judged>,
    /// It is a force-push to the board branch.
    pub is_forced: bool,
}

/// How a commit is treated if a guarded branch had it before this push.
pub enum AlreadyPushed<'a> {
    /// There is no push.
    Unknown,
    /// It is judged again, but the pusher is not blamed for it.
    ExcusesPusher(&'a Remote<'a>),
    ExcusesAll(&'a Remote<'a>),
}

pub fn conclude(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    raw: RawFindings,
    held: &AlreadyPushed<'_>,
) -> Result<Verdict> {
    let RawFindings { plan, mut judged, is_forced } = raw;
    excuse_already_pushed(guard, scope, graph, &mut judged, held, is_forced)?;
    let mut lifts: OidMap<Vec<Rule>> = OidMap::default();
    for judged in &judged {
        if !judged.findings.iter().any(|finding| finding.rule == Rule::OverrideDenied && finding.blames_pusher) {
            lifts.entry(judged.commit).or_default().extend(&judged.lifts);
        }
    }
    lifts.retain(|_, rules| !rules.is_empty());
    let jobs: OidMap<usize> =
        plan.jobs.iter().enumerate().filter(|_| !lifts.is_empty()).map(|(at, job)| (job.commit, at)).collect();

    let settings = settings_for_levels(guard, scope, &judged)?;
    let (mut sites, mut all) = (Sites::new(guard, scope, plan.head), Vec::new());
    for Judged { commit, findings, .. } in judged {
        let merges = jobs
            .get(&commit)
            .into_iter()
            .flat_map(|at| plan.merges_enclosing(&plan.jobs[*at]))
            .map(|enclosing| enclosing.merge);
        let lifted: HashSet<&Rule> = merges.chain([commit]).filter_map(|commit| lifts.get(&commit)).flatten().collect();
        let mut findings = apply_levels(&settings, findings);
        for finding in findings.iter_mut().filter(|finding| finding.level == Level::Error) {
            if lifted.contains(&finding.rule) {
                finding.leniency = Some(Leniency::Overridden);
            } else if finding.weight == Weight::OnArrival && scope.is_hindsight() {
                finding.leniency = Some(Leniency::Landed);
            } else {
                continue;
            }
            finding.level = Level::Warning;
        }
        sites.locate(&mut findings)?;
        all.extend(findings);
    }
    deduplicate(&mut all);
    if scope.pending().is_some() {
        all.iter_mut().for_each(|finding| finding.commit = None);
    }
    Ok(scope.verdict(all, plan.jobs.len()))
}

/// The settings that decide each rule's level. Local hooks use those in the index, unless the author may not change
/// them; then the board branch's count.
fn settings_for_levels<'s>(guard: &Guard<'_>, scope: &'s Scope<'_>, judged: &[Judged]) -> Result<Cow<'s, Settings>> {
    let mut findings = judged.iter().flat_map(|judged| &judged.findings);
    let usurps = scope.pending().is_some() && findings.any(|fault| fault.rule == Rule::PolicyChange && fault.refuses());
    Ok(match scope.landed_board().filter(|_| usurps) {
        Some(landed) => Cow::Owned(scope_under(guard, landed, &[])?.settings),
        None => Cow::Borrowed(&scope.settings),
    })
}

/// Drops the findings that being already pushed excuses. A server may have thousands of branches, so they are read only
/// if there is such a finding.
fn excuse_already_pushed(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    judged: &mut [Judged],
    held: &AlreadyPushed<'_>,
    is_forced: bool,
) -> Result<()> {
    let (remote, excuses_all) = match held {
        AlreadyPushed::Unknown => return Ok(()),
        AlreadyPushed::ExcusesPusher(remote) => (remote, false),
        AlreadyPushed::ExcusesAll(remote) => (remote, true),
    };
    // In a force-push the pusher needs authority for every override. Otherwise anyone could reuse a maintainer's old
    // override from a side branch.
    let is_excusable = |finding: &Finding| {
        excuses_all || finding.blames_pusher && !(is_forced && finding.rule == Rule::OverrideDenied)
    };
    let in_doubt = judged.iter().filter(|judged| judged.findings.iter().any(is_excusable)).map(|judged| judged.commit);
    let in_doubt: OidSet = in_doubt.filter(|commit| !guard.repo.objects.is_only_quarantined(*commit)).collect();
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
