//! All that judging needs to know of the history's shape, worked out first so that each commit can be judged alone.

use std::sync::Arc;

use super::scope::Tip;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{Graph, Oid, OidMap, OidSet, short};
use crate::limits::MERGE_PARENTS;

/// How many levels of merge bases of merge bases are looked at. Below that, what they disagree on stays disputed.
const BASE_LEVELS: usize = 4;

#[derive(Default)]
pub struct Plan {
    /// Parents before children.
    pub jobs: Vec<Job>,
    pub bringers: Vec<Bringer>,
}

pub struct Job {
    pub commit: Oid,
    /// Its parents' trees.
    pub parents: Vec<Oid>,
    pub merge: Option<Box<MergePlan>>,
    /// The trees at which it forked from the board branch, unless it has all of that branch.
    pub forks: Option<Arc<[Oid]>>,
    /// The innermost merge that brings it in.
    pub bringer: Option<usize>,
    /// The tip of a further branch to fence it against.
    pub also_fence: Option<Tip>,
    /// It belongs to a rewritten history, and only its claim lines are judged.
    pub fence_only: bool,
}

/// A merge, as seen from the commits on its other side.
pub struct Bringer {
    pub merge: Oid,
    pub first_parent: Tip,
    /// The merge that brings this one in.
    pub outer: Option<usize>,
}

pub struct MergePlan {
    pub parents: Vec<Tip>,
    /// `binds[i][j]`: parent `i` brings commits of the board branch that parent `j` lacks.
    pub binds: Vec<Vec<bool>>,
    /// `bases[i][j]` for `j < i`.
    bases: Vec<Vec<Base>>,
    /// What three or more parents have in common.
    common: Option<Base>,
}

/// The trees of the merge bases. If there are several, `below` is their own base.
#[derive(Default)]
pub struct Base {
    pub trees: Vec<Oid>,
    pub below: Option<Box<Base>>,
}

impl Plan {
    /// Plans those of `range`, the commits that `head` has and the board branch lacks, for which `wanted` holds.
    pub fn new(
        graph: &mut Graph<'_>,
        head: Oid,
        range: &OidSet,
        landed: Option<Tip>,
        wanted: &dyn Fn(Oid) -> bool,
    ) -> Result<Self> {
        let mut plan = Self::default();
        let order = plan.order(graph, head, range)?;
        let commits: Vec<Oid> = order.iter().map(|(commit, _)| *commit).collect();
        graph.rank(&commits, true);
        let filled = plan.fill(graph, order, range, landed, wanted);
        graph.rank(&commits, false);
        filled.map(|()| plan)
    }

    /// The merges that bring in a job's commit, from the inside out.
    pub fn bringers_of(&self, job: &Job) -> impl Iterator<Item = &Bringer> {
        let at = |index: Option<usize>| self.bringers.get(index?);
        std::iter::successors(at(job.bringer), move |bringer| at(bringer.outer))
    }

    /// Depth first and first parents first, so that a commit is met under the merge that brings it in.
    fn order(&mut self, graph: &mut Graph<'_>, head: Oid, range: &OidSet) -> Result<Vec<(Oid, Option<usize>)>> {
        let (mut order, mut seen) = (Vec::with_capacity(range.len()), OidSet::default());
        let mut stack = vec![(head, None, false)];
        while let Some((commit, bringer, entered)) = stack.pop() {
            if entered {
                order.push((commit, bringer));
            } else if range.contains(&commit) && seen.insert(commit) {
                stack.push((commit, bringer, true));
                let parents = graph.parents(commit)?.to_vec();
                if parents.len() > MERGE_PARENTS {
                    return Err(Error::new(
                        ErrorKind::Limit,
                        format!("commit {} has over {MERGE_PARENTS} parents", short(commit)),
                    ));
                }
                let Some((first, others)) = parents.split_first() else { continue };
                if !others.is_empty() {
                    stack.extend(others.iter().rev().map(|parent| (*parent, Some(self.bringers.len()), false)));
                    self.bringers.push(Bringer { merge: commit, first_parent: tip(graph, *first)?, outer: bringer });
                }
                stack.push((*first, bringer, false));
            }
        }
        Ok(order)
    }

    fn fill(
        &mut self,
        graph: &mut Graph<'_>,
        order: Vec<(Oid, Option<usize>)>,
        range: &OidSet,
        landed: Option<Tip>,
        wanted: &dyn Fn(Oid) -> bool,
    ) -> Result<()> {
        let mut fork_points = ForkPoints::default();
        for (commit, bringer) in order {
            let parents = graph.parents(commit)?.to_vec();
            let forks =
                landed.map(|landed| fork_points.add(graph, commit, &parents, landed.commit)).transpose()?.flatten();
            if !wanted(commit) {
                continue;
            }
            let is_landed = |commit: &Oid| landed.is_some() && !range.contains(commit);
            let merge =
                (parents.len() > 1).then(|| MergePlan::new(graph, &parents, &is_landed).map(Box::new)).transpose()?;
            let forks = forks.map(|forks| forks.iter().map(|fork| graph.tree(*fork)).collect()).transpose()?;
            let parents = parents.iter().map(|parent| graph.tree(*parent)).collect::<Result<_>>()?;
            self.jobs.push(Job { commit, parents, merge, forks, bringer, also_fence: None, fence_only: false });
        }
        Ok(())
    }
}

/// For each commit of a range, the newest commits of the board branch that it has.
#[derive(Default)]
struct ForkPoints(OidMap<Vec<Oid>>);

impl ForkPoints {
    /// `None` if the commit has the branch's tip.
    fn add(&mut self, graph: &mut Graph<'_>, commit: Oid, parents: &[Oid], tip: Oid) -> Result<Option<Vec<Oid>>> {
        let of_parent = |parent: &Oid| self.0.get(parent).cloned().unwrap_or_else(|| vec![*parent]);
        let mut forks: Vec<Oid> = parents.iter().flat_map(of_parent).collect();
        let has_tip = forks.contains(&tip);
        if has_tip {
            forks = vec![tip];
        } else if parents.len() > 1 {
            forks = graph.independent(forks)?;
        }
        self.0.insert(commit, forks.clone());
        Ok((!has_tip).then_some(forks))
    }
}

impl MergePlan {
    pub fn new(graph: &mut Graph<'_>, parents: &[Oid], is_landed: &dyn Fn(&Oid) -> bool) -> Result<Self> {
        let mut binds = vec![vec![false; parents.len()]; parents.len()];
        let mut bases = Vec::new();
        for (i, parent) in parents.iter().enumerate() {
            let mut row = Vec::new();
            for (j, other) in parents[..i].iter().enumerate() {
                let split = graph.split(&[*parent], &[*other])?;
                binds[i][j] = split.ours.iter().any(is_landed);
                binds[j][i] = split.theirs.iter().any(is_landed);
                row.push(Base::new(graph, &split.bases, BASE_LEVELS)?);
            }
            bases.push(row);
        }
        let common = match parents.len() {
            ..=2 => None,
            _ => Some(Base::of(graph, parents, BASE_LEVELS)?),
        };
        let parents = parents.iter().map(|parent| tip(graph, *parent)).collect::<Result<_>>()?;
        Ok(Self { parents, binds, bases, common })
    }

    /// The base of two different parents.
    pub fn base(&self, i: usize, j: usize) -> &Base {
        &self.bases[i.max(j)][i.min(j)]
    }

    pub fn common_base(&self) -> &Base {
        self.common.as_ref().unwrap_or_else(|| self.base(0, 1))
    }

    pub fn is_binding(&self, parent: usize) -> bool {
        self.binds[parent].contains(&true)
    }

    /// The trees of the parents and of every base.
    pub fn trees(&self) -> Vec<Oid> {
        let levels = self
            .bases
            .iter()
            .flatten()
            .chain(&self.common)
            .flat_map(|base| std::iter::successors(Some(base), |base| base.below.as_deref()));
        let mut trees: Vec<Oid> =
            levels.flat_map(|base| &base.trees).copied().chain(self.parents.iter().map(|parent| parent.tree)).collect();
        trees.sort();
        trees.dedup();
        trees
    }
}

impl Base {
    fn new(graph: &mut Graph<'_>, commits: &[Oid], levels: usize) -> Result<Self> {
        let below = (commits.len() > 1 && levels > 1)
            .then(|| Self::of(graph, commits, levels - 1).map(Box::new))
            .transpose()?;
        Ok(Self { trees: commits.iter().map(|commit| graph.tree(*commit)).collect::<Result<_>>()?, below })
    }

    /// What all of `commits` have in common.
    fn of(graph: &mut Graph<'_>, commits: &[Oid], levels: usize) -> Result<Self> {
        let mut shared = commits.iter().take(1).copied().collect::<Vec<_>>();
        for commit in commits.iter().skip(1) {
            shared = graph.split(&shared, &[*commit])?.bases;
        }
        Self::new(graph, &shared, levels)
    }
}

fn tip(graph: &mut Graph<'_>, commit: Oid) -> Result<Tip> {
    Ok(Tip { commit, tree: graph.tree(commit)? })
}
