//! All that judging needs to know of the history's shape, worked out first so that each commit can be judged alone.

mod forks;
mod merge;

use std::sync::Arc;

use self::forks::ForkPoints;
pub use self::merge::{Base, MergePlan};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::MERGE_PARENTS;
use crate::git::{Graph, Oid, OidMap, OidSet, Tip, short};

pub struct Agenda {
    pub head: Oid,
    /// The newest commits of the board branch that `head` contains.
    pub head_forks: Vec<Oid>,
    /// Parents before children.
    pub jobs: Vec<Job>,
    pub merges: Vec<EnclosingMerge>,
}

pub struct Job {
    pub commit: Oid,
    /// Its parents' trees.
    pub parents: Vec<Oid>,
    pub merge: Option<Box<MergePlan>>,
    /// The trees where it forked from the board branch. `None` if it contains that branch's tip.
    pub forks: Option<Arc<[Oid]>>,
    /// The innermost merge that brings it in.
    pub enclosing: Option<usize>,
    /// The tip of a further branch to fence it against.
    pub also_fence: Option<Tip>,
    pub extent: Extent,
}

/// How much of a commit is judged. Only a force-push judges less than the whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    ClaimLines,
    /// It is the tip, and stands in for the old one. It may still lift `board-rewound`.
    Overrides,
    /// The history that was replaced had this commit, so its work landed in time.
    AllButTheFence,
}

/// A merge that brings commits in by its second or later parent.
///
/// ```text
/// o---F---M    M encloses A and B. F is its first parent, and o is where the sides forked
///  \     /
///   A---B
/// ```
pub struct EnclosingMerge {
    pub merge: Oid,
    pub first_parent: Tip,
    /// The trees at which its sides forked.
    pub forks: Vec<Oid>,
    /// The merge that brings this one in.
    pub outer: Option<usize>,
}

impl Agenda {
    /// `range` is the commits that `head` has and the board branch lacks. Each of them that is `wanted` gets a job.
    pub fn new(
        graph: &mut Graph<'_>,
        head: Oid,
        range: &OidSet,
        landed: Option<Tip>,
        wanted: &dyn Fn(Oid) -> bool,
    ) -> Result<Self> {
        let mut plan = Self { head, head_forks: Vec::new(), jobs: Vec::new(), merges: Vec::new() };
        let order = plan.order(graph, head, range)?;
        let commits: Vec<Oid> = order.iter().map(|(commit, _)| *commit).collect();
        graph.rank(&commits, true);
        let filled = plan.fill(graph, order, landed, wanted);
        graph.rank(&commits, false);
        filled.map(|()| plan)
    }

    /// The merges that bring in a job's commit, from the inside out.
    pub fn merges_enclosing(&self, job: &Job) -> impl Iterator<Item = &EnclosingMerge> {
        let at = |index: Option<usize>| self.merges.get(index?);
        std::iter::successors(at(job.enclosing), move |enclosing| at(enclosing.outer))
    }

    /// Depth first and first parents first, so that a commit is met under the merge that brings it in.
    fn order(&mut self, graph: &mut Graph<'_>, head: Oid, range: &OidSet) -> Result<Vec<(Oid, Option<usize>)>> {
        let (mut order, mut seen) = (Vec::with_capacity(range.len()), OidSet::default());
        let mut stack = vec![(head, None, false)];
        while let Some((commit, enclosing, entered)) = stack.pop() {
            if entered {
                order.push((commit, enclosing));
            } else if range.contains(&commit) && seen.insert(commit) {
                stack.push((commit, enclosing, true));
                let parents = graph.parents(commit)?.to_vec();
                if parents.len() > MERGE_PARENTS {
                    return Err(Error::new(
                        ErrorKind::Limit,
                        format!("commit {} has over {MERGE_PARENTS} parents", short(commit)),
                    ));
                }
                let Some((first, others)) = parents.split_first() else { continue };
                if !others.is_empty() {
                    stack.extend(others.iter().rev().map(|parent| (*parent, Some(self.merges.len()), false)));
                    let first_parent = tip(graph, *first)?;
                    self.merges.push(EnclosingMerge {
                        merge: commit,
                        first_parent,
                        forks: Vec::new(),
                        outer: enclosing,
                    });
                }
                stack.push((*first, enclosing, false));
            }
        }
        Ok(order)
    }

    fn fill(
        &mut self,
        graph: &mut Graph<'_>,
        order: Vec<(Oid, Option<usize>)>,
        landed: Option<Tip>,
        wanted: &dyn Fn(Oid) -> bool,
    ) -> Result<()> {
        let mut fork_points = ForkPoints::new(landed.map(|tip| tip.commit));
        let places: OidMap<usize> = self.merges.iter().map(|enclosing| enclosing.merge).zip(0..).collect();
        for (commit, enclosing) in order {
            let parents = graph.parents(commit)?.to_vec();
            let forks = fork_points.add(graph, commit, &parents)?;
            if !wanted(commit) {
                continue;
            }
            let merge = (parents.len() > 1)
                .then(|| MergePlan::new(graph, &parents, &mut fork_points).map(Box::new))
                .transpose()?;
            if let Some((merge, place)) = merge.as_ref().zip(places.get(&commit)) {
                self.merges[*place].forks.clone_from(&merge.common_base().trees);
            }
            let forks = forks.map(|forks| forks.iter().map(|fork| graph.tree(*fork)).collect()).transpose()?;
            let parents = parents.iter().map(|parent| graph.tree(*parent)).collect::<Result<_>>()?;
            self.jobs.push(Job { commit, parents, merge, forks, enclosing, also_fence: None, extent: Extent::Whole });
        }
        self.head_forks = fork_points.of(self.head);
        Ok(())
    }
}

fn tip(graph: &mut Graph<'_>, commit: Oid) -> Result<Tip> {
    Ok(Tip { commit, tree: graph.tree(commit)? })
}
