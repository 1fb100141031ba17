//! A range of commits on its way to the board branch.

use super::branch::BoardBranch;
use super::commit::{Judged, beyond_limit};
use super::plan::{MergePlan, Plan};
use super::reader::Reader;
use super::scope::{Scope, Tip, invalid_settings};
use super::verdict::{Draft, Held};
use super::{Guard, Verdict};
use crate::error::{ErrorKind, Result};
use crate::finding::{Finding, Remedy};
use crate::git::{Graph, Oid, OidSet};

#[derive(Debug, Clone, Copy)]
pub struct Range {
    /// Where the board branch stands. Without it, the whole history is judged.
    pub base: Option<Oid>,
    pub head: Oid,
    /// `head` replaced `base`, as in a push, rather than being proposed for it.
    pub is_update: bool,
}

impl Guard<'_> {
    pub fn check_range(&self, range: Range) -> Result<Verdict> {
        within_limits(|| {
            let (base, head) = (range.base.map(|base| self.tip(base)).transpose()?, self.tip(range.head)?);
            let scope = self.scope_between(base, head)?;
            if scope.is_idle() {
                return Ok(scope.verdict(Vec::new(), 0));
            }
            let board_branch = BoardBranch::of_clone(self.repo)?;
            let scope = scope.naming(board_branch.as_ref());
            let mut graph = Graph::new(&self.repo.objects);
            let draft = match base {
                Some(base) if !range.is_update => self.proposal(&scope, &mut graph, base, head, board_branch)?,
                _ => self.update(&scope, &mut graph, head)?,
            };
            self.conclude(&scope, &mut graph, draft, &Held::Unknown)
        })
    }

    /// `head` as the new tip of the board branch.
    pub(super) fn update(&self, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Tip) -> Result<Draft> {
        let range = self.new_commits(scope, graph, head.commit)?;
        match scope.landed {
            Some(old) if !is_fast_forward(graph, &range, old.commit, head.commit)? => {
                self.rewrite(scope, graph, old, head)
            }
            _ => {
                let plan = self.plan(scope, graph, head.commit, &range, &|_| true)?;
                self.draft(scope, head, plan)
            }
        }
    }

    /// `head` as a branch beside the board branch.
    pub(super) fn branch(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        head: Tip,
        range: &OidSet,
        plan: Plan,
    ) -> Result<Draft> {
        let mut draft = self.draft(scope, head, plan)?;
        if let Some(landed) = scope.landed.filter(|_| !draft.plan.jobs.is_empty())
            && !is_fast_forward(graph, range, landed.commit, head.commit)?
        {
            let merge = MergePlan::new(graph, &[head.commit, landed.commit])?;
            let lost = merge.lost_claims(scope, &Reader::new(&self.repo.objects, &scope.formats, self.threads))?;
            draft.judged.push(Judged::new(&self.repo.objects.commit(head.commit)?, lost, Vec::new()));
        }
        Ok(draft)
    }

    fn proposal(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        base: Tip,
        head: Tip,
        board_branch: Option<BoardBranch>,
    ) -> Result<Draft> {
        let range = self.new_commits(scope, graph, head.commit)?;
        let mut plan = self.plan(scope, graph, head.commit, &range, &|_| true)?;
        // A stacked pull request reaches the board branch in the end, so its work must not be stale there either.
        if let Some(tip) =
            board_branch.and_then(|branch| branch.tip).filter(|tip| ![base.commit, head.commit].contains(tip))
        {
            let unlanded = match graph.exclusive(&[head.commit], &[tip]) {
                Err(error) if error.kind == ErrorKind::Shallow => OidSet::default(),
                other => other?,
            };
            let tip = self.tip(tip)?;
            plan.jobs
                .iter_mut()
                .filter(|job| unlanded.contains(&job.commit))
                .for_each(|job| job.also_fence = Some(tip));
        }
        let mut draft = self.branch(scope, graph, head, &range, plan)?;
        if scope.settings.squash && draft.plan.jobs.len() > 1 {
            let squashed = self.squashed(scope, graph, base, head, &draft)?;
            draft.judged.extend(squashed);
        }
        Ok(draft)
    }

    /// The commits that `head` has and the board branch lacks. A whole history starts after `since`.
    pub(super) fn new_commits(&self, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Oid) -> Result<OidSet> {
        let hidden = scope.landed.map(|landed| landed.commit).or_else(|| self.since(scope));
        graph.exclusive(&[head], hidden.as_slice())
    }

    fn since(&self, scope: &Scope<'_>) -> Option<Oid> {
        self.repo.objects.commit_by_prefix(scope.settings.since.as_ref()?)
    }

    pub(super) fn plan(
        &self,
        scope: &Scope<'_>,
        graph: &mut Graph<'_>,
        head: Oid,
        range: &OidSet,
        wanted: &dyn Fn(Oid) -> bool,
    ) -> Result<Plan> {
        let exempt = match scope.landed.zip(self.since(scope).filter(|since| range.contains(since))) {
            Some((landed, since)) => graph.exclusive(&[since], &[landed.commit])?,
            None => OidSet::default(),
        };
        Plan::new(graph, head, range, scope.landed, &|commit| wanted(commit) && !exempt.contains(&commit))
    }

    pub(super) fn draft(&self, scope: &Scope<'_>, head: Tip, plan: Plan) -> Result<Draft> {
        let mut judged = self.run(scope, &plan)?;
        // Only a push that mends broken settings passes.
        if scope.broken_settings.is_some()
            && let Err(why) = &*Reader::new(&self.repo.objects, &[], None).settings(head.tree)?
        {
            let fault = invalid_settings(why).remedy(Remedy::None);
            if !judged.iter().flat_map(|judged| &judged.findings).any(|known| known.is_same_fault(&fault)) {
                let help = format!("{}\nUntil the settings are mended, no other change passes.", fault.help);
                judged.push(Judged::new(
                    &self.repo.objects.commit(head.commit)?,
                    vec![Finding { help, ..fault }],
                    Vec::new(),
                ));
            }
        }
        Ok(Draft { plan, judged, is_forced: false })
    }
}

/// Whether `new`, which has the commits of `range` beyond `old`, has all of `old`.
fn is_fast_forward(graph: &mut Graph<'_>, range: &OidSet, old: Oid, new: Oid) -> Result<bool> {
    for commit in range {
        if graph.parents(*commit)?.contains(&old) {
            return Ok(true);
        }
    }
    Ok(old == new)
}

/// A limit met while reading the history refuses, like one met while judging a commit.
pub fn within_limits(judge: impl FnOnce() -> Result<Verdict>) -> Result<Verdict> {
    match judge() {
        Err(error) if error.kind == ErrorKind::Limit => {
            Ok(Verdict { findings: vec![beyond_limit(error)], commits: Some(0), ..Verdict::default() })
        }
        other => other,
    }
}
