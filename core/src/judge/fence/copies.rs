//! Work that landed in time stays valid for ever, and so does a copy of it. Copies are looked for only once the fence
//! has found stale work, and for all such commits at once.
//!
//! ```text
//!   X'          stable: X' is a backport of X
//!  /
//! o---X---S---R    main: S is a squash of A and B, and R reclaims
//!      \
//!       A---B---C    a branch stacked on A and B
//! ```

use std::collections::{BTreeMap, HashSet};

use super::validity::fenced_against;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Commit, Graph, Oid, OidMap, Tip};
use crate::judge::commit::Judged;
use crate::judge::plan::{Agenda, Job};
use crate::judge::scope::Scope;
use crate::model::finding::Finding;
use crate::model::rules::Rule;
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};
use crate::snapshot::{Patch, Reader, is_listed_in, picked_from};

/// Drops the findings of stale work from the commits that only copy what has landed. `judged` has parents first.
pub fn excuse_copies(reader: &Reader<'_>, scope: &Scope<'_>, plan: &Agenda, judged: &mut [Judged]) -> Result<()> {
    if !judged.iter().flat_map(|judged| &judged.findings).any(|finding| stale_item(finding).is_some()) {
        return Ok(());
    }
    let jobs: OidMap<&Job> = plan.jobs.iter().map(|job| (job.commit, job)).collect();
    let mut stale: BTreeMap<(String, Oid), Vec<Oid>> = BTreeMap::new();
    for (judged, job) in judged.iter().filter_map(|judged| Some((judged, jobs.get(&judged.commit)?))) {
        for item in judged.findings.iter().filter_map(stale_item) {
            for tip in fenced_against(scope, plan, job) {
                stale.entry((item.to_owned(), tip.commit)).or_default().push(judged.commit);
            }
        }
    }
    let (mut graph, mut excused) = (Graph::new(reader.objects), HashSet::new());
    for ((item, tip), mut commits) in stale {
        commits.dedup();
        let tip = Tip { commit: tip, tree: graph.tree(tip)? };
        match (OriginalSearch { reader, graph: &mut graph, item: &item, tip }).copies_among(&commits) {
            Err(error) if matches!(error.kind, ErrorKind::Shallow | ErrorKind::Limit) => {}
            copies => excused.extend(copies?.into_iter().map(|commit| (commit, item.clone()))),
        }
    }
    for Judged { commit, findings, .. } in judged {
        findings
            .retain(|finding| stale_item(finding).is_none_or(|item| !excused.contains(&(*commit, item.to_owned()))));
    }
    Ok(())
}

/// A copy's claim is unknown where a merge let the original in and left its claim out.
fn stale_item(finding: &Finding) -> Option<&str> {
    let is_stale = finding.rule == Rule::StaleGeneration && finding.remedy.is_for_stale_work();
    finding.item.as_deref().filter(|_| is_stale || finding.rule == Rule::UnknownClaim)
}

/// A search for the originals of one item's stale work in the history of `tip`.
struct OriginalSearch<'a, 'g> {
    reader: &'a Reader<'a>,
    graph: &'a mut Graph<'g>,
    item: &'a str,
    tip: Tip,
}

struct PatchedCommit {
    commit: Commit,
    patch: Patch,
}

impl OriginalSearch<'_, '_> {
    fn copies_among(&mut self, commits: &[Oid]) -> Result<Vec<Oid>> {
        let read = |id: &Oid| self.work(self.reader.objects.commit(*id)?, &|_| true);
        let stale: Vec<PatchedCommit> = commits.iter().map(read).collect::<Result<_>>()?;
        let originals = self.originals(&stale)?;
        // A squash has none of the lines that one of its commits adds and a later one removes, so runs are compared too.
        let (mut copies, mut run, mut sum) = (Vec::new(), Vec::new(), Patch::default());
        for work in &stale {
            run.push(work.commit.id);
            sum.extend(&work.patch);
            if self.is_copy(&sum, run[0], &originals)? {
                copies.append(&mut run);
                sum = Patch::default();
            } else if self.is_copy(&work.patch, work.commit.id, &originals)? || self.is_named_copy(work, &originals)? {
                copies.push(work.commit.id);
            }
        }
        Ok(copies)
    }

    /// What has landed since the fork, in the same files and under the same claim. A squash may have lost its claim
    /// lines, so a commit without one counts if it has the same author.
    fn originals(&mut self, stale: &[PatchedCommit]) -> Result<Vec<PatchedCommit>> {
        let Some(first) = stale.first() else { return Ok(Vec::new()) };
        let paths: HashSet<&str> = stale.iter().flat_map(|work| work.patch.paths()).map(String::as_str).collect();
        let authors: HashSet<_> = stale.iter().map(|work| &work.commit.author).collect();
        let generation = stale.iter().filter_map(|work| self.generation(&work.commit)).max();
        let mut originals = Vec::new();
        for id in self.graph.exclusive(&[self.tip.commit], &[first.commit.id])? {
            let commit = self.reader.objects.commit(id)?;
            let is_same_claim = match self.generation(&commit).zip(generation) {
                Some((theirs, ours)) => theirs <= ours,
                None => authors.contains(&commit.author),
            };
            if is_same_claim {
                originals.push(self.work(commit, &|path| paths.contains(path))?);
            }
        }
        originals.retain(|work| work.patch.paths().next().is_some());
        Ok(originals)
    }

    /// An original that `commit` builds on does not count: to do the same again on top of it is new work.
    fn is_copy(&mut self, patch: &Patch, commit: Oid, originals: &[PatchedCommit]) -> Result<bool> {
        let (objects, tip) = (self.reader.objects, self.tip.tree);
        if !patch.is_copy_of(&originals.iter().map(|work| &work.patch).collect::<Vec<_>>(), objects, tip)? {
            return Ok(false);
        }
        let mut beside = Vec::new();
        for work in originals.iter().filter(|work| work.patch.paths().any(|path| patch.touches(path))) {
            beside.extend((!self.graph.reaches(&[commit], work.commit.id)?).then_some(&work.patch));
        }
        patch.is_copy_of(&beside, objects, tip)
    }

    /// A copy may differ after a conflict. Git's own record then counts: `merge --squash` lists its originals, and
    /// `cherry-pick -x` names its one.
    fn is_named_copy(&mut self, work: &PatchedCommit, originals: &[PatchedCommit]) -> Result<bool> {
        if originals.iter().any(|original| is_listed_in(&original.commit, work.commit.id)) {
            return Ok(true);
        }
        let objects = self.reader.objects;
        for id in picked_from(&work.commit).filter(|id| objects.contains(*id)) {
            if objects.peel_to_commit(id)? == Some(id) && self.graph.reaches(&[self.tip.commit], id)? {
                let original = self.work(objects.commit(id)?, &|_| true)?;
                if self.generation(&original.commit) == self.generation(&work.commit)
                    && work.commit.parents.len() == 1
                    && work.patch.paths().all(|path| original.patch.touches(path))
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn work(&self, commit: Commit, wanted: &dyn Fn(&str) -> bool) -> Result<PatchedCommit> {
        Ok(PatchedCommit { patch: Patch::of(self.reader, &commit, wanted)?, commit })
    }

    /// The highest generation of the item that the commit's claim lines name.
    fn generation(&self, commit: &Commit) -> Option<u64> {
        let lines = trailers::values(&commit.message, CLAIM_KEY).filter_map(ClaimLine::parse);
        lines.filter(|line| line.item.eq_ignore_ascii_case(self.item)).map(|line| line.generation).max()
    }
}
