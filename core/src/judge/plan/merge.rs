//! The shape of one merge: which parents bind, and where they forked.

use super::forks::ForkPoints;
use super::tip;
use crate::base::error::Result;
use crate::git::{Graph, Oid, Tip};

/// How many levels of merge bases of merge bases are looked at. If the deepest still disagree on a value, every side
/// counts as having changed it.
const BASE_LEVELS: usize = 4;

pub struct MergePlan {
    pub parents: Vec<Tip>,
    /// `binds[i][j]`: parent `i` brings commits of the board branch that parent `j` lacks.
    pub binds: Vec<Vec<bool>>,
    /// Where several parents bind: for each parent, the trees of the newest commits of the board branch that it has.
    pub landed_parts: Vec<Vec<Oid>>,
    /// `bases[i][j]` for `j < i`.
    bases: Vec<Vec<Base>>,
    /// What three or more parents have in common.
    common: Option<Base>,
}

/// The merge bases. If there are several, `below` is their own base.
pub struct Base {
    pub commits: Vec<Oid>,
    pub trees: Vec<Oid>,
    pub below: Option<Box<Base>>,
    pub landed: Option<Box<LandedBase>>,
}

/// What a merge is measured from when its merge base is not on the board branch. Such a base may hold a copy of a
/// change that has landed, and would hide that a side undoes it:
///
/// ```text
/// o---C---P---M    C claims a story on main. P merges C' in, so the base of M is C'
///  \     /   /
///   '---C'--X      C' is a copy of C, and X takes it back
/// ```
///
/// Measured from C', only X changed the story. Measured from o, main did too, and main binds.
pub struct LandedBase {
    /// The newest commits of the board branch that the sides share.
    pub base: Base,
    /// For each binding side: its tree, and the tree of the newest commit of the board branch that it contains.
    pub sides: Vec<(Oid, Oid)>,
}

impl MergePlan {
    /// The merge that would bring `head` into the board branch, which it forked from at `forks`.
    pub fn unmerged(graph: &mut Graph<'_>, head: Tip, landed: Tip, forks: &[Oid]) -> Result<Self> {
        let bases = vec![Vec::new(), vec![Base::new(graph, forks, BASE_LEVELS)?]];
        Ok(Self {
            parents: vec![head, landed],
            binds: vec![vec![false; 2]; 2],
            landed_parts: Vec::new(),
            bases,
            common: None,
        })
    }

    pub(super) fn new(graph: &mut Graph<'_>, parents: &[Oid], forks: &mut ForkPoints) -> Result<Self> {
        let mut binds = vec![vec![false; parents.len()]; parents.len()];
        let mut bases = Vec::new();
        for (i, parent) in parents.iter().enumerate() {
            let mut row = Vec::new();
            for (j, other) in parents[..i].iter().enumerate() {
                let compared = forks.compare(graph, *parent, *other)?;
                [binds[i][j], binds[j][i]] = compared.binds;
                let binding = [binds[i][j].then_some(*parent), binds[j][i].then_some(*other)];
                row.push(Base::of_merge(
                    graph,
                    forks,
                    &compared.bases,
                    &binding.into_iter().flatten().collect::<Vec<_>>(),
                )?);
            }
            bases.push(row);
        }
        let mut common = None;
        if parents.len() > 2 {
            let binding = parents.iter().zip(&binds).filter(|(_, binds)| binds.contains(&true));
            let (shared, binding) =
                (shared_by(graph, parents)?, binding.map(|(parent, _)| *parent).collect::<Vec<_>>());
            common = Some(Base::of_merge(graph, forks, &shared, &binding)?);
        }
        let mut landed_parts = Vec::new();
        if binds.iter().filter(|binds| binds.contains(&true)).count() > 1 {
            for parent in parents {
                landed_parts.push(forks.of(*parent).into_iter().map(|fork| graph.tree(fork)).collect::<Result<_>>()?);
            }
        }
        let parents = parents.iter().map(|parent| tip(graph, *parent)).collect::<Result<_>>()?;
        Ok(Self { parents, binds, landed_parts, bases, common })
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
        let mut trees: Vec<Oid> = self.parents.iter().map(|parent| parent.tree).collect();
        trees.extend(self.bases.iter().flatten().chain(&self.common).flat_map(Base::all_trees));
        trees.extend(self.landed_parts.iter().flatten());
        trees.sort();
        trees.dedup();
        trees
    }
}

impl Base {
    /// Describes the merge bases `bases` of a merge whose binding parents are `binding`.
    fn of_merge(graph: &mut Graph<'_>, forks: &ForkPoints, bases: &[Oid], binding: &[Oid]) -> Result<Self> {
        let mut base = Self::new(graph, bases, BASE_LEVELS)?;
        if !binding.is_empty() && !bases.iter().all(|base| forks.is_landed(base)) {
            let shared = graph.independent(bases.iter().flat_map(|base| forks.of(*base)).collect())?;
            let sides = binding.iter().flat_map(|side| forks.of(*side).into_iter().map(|fork| (*side, fork)));
            let sides = sides.map(|(side, fork)| Ok((graph.tree(side)?, graph.tree(fork)?))).collect::<Result<_>>()?;
            base.landed = Some(Box::new(LandedBase { base: Self::new(graph, &shared, BASE_LEVELS)?, sides }));
        }
        Ok(base)
    }

    fn new(graph: &mut Graph<'_>, commits: &[Oid], levels: usize) -> Result<Self> {
        let mut below = None;
        if commits.len() > 1 && levels > 1 {
            let shared = shared_by(graph, commits)?;
            below = Some(Box::new(Self::new(graph, &shared, levels - 1)?));
        }
        let trees = commits.iter().map(|commit| graph.tree(*commit)).collect::<Result<_>>()?;
        Ok(Self { commits: commits.to_vec(), trees, below, landed: None })
    }

    /// Every tree that this base refers to, at any level.
    pub fn all_trees(&self) -> Vec<Oid> {
        let behind = self.below.as_deref().into_iter().chain(self.landed.iter().map(|landed| &landed.base));
        let met = self.landed.iter().flat_map(|landed| &landed.sides).map(|(_, met)| met);
        self.trees.iter().chain(met).copied().chain(behind.flat_map(Self::all_trees)).collect()
    }
}

/// The newest commits that all of `commits` have.
fn shared_by(graph: &mut Graph<'_>, commits: &[Oid]) -> Result<Vec<Oid>> {
    let mut shared = commits.iter().take(1).copied().collect::<Vec<_>>();
    for commit in commits.iter().skip(1) {
        shared = graph.split(&shared, &[*commit])?.bases;
    }
    Ok(shared)
}
