//! The shape of one merge: which parents bind, and where they forked.

use super::tip;
use crate::base::error::Result;
use crate::git::{Graph, Oid, OidMap, Tip};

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

/// For each commit of a range, the newest commits of the board branch that it has.
#[derive(Default)]
pub(super) struct ForkPoints(OidMap<Vec<Oid>>);

impl ForkPoints {
    /// Records and gives the fork points of `commit`, or `None` if it contains the board branch's tip.
    pub fn add(&mut self, graph: &mut Graph<'_>, commit: Oid, parents: &[Oid], tip: Oid) -> Result<Option<Vec<Oid>>> {
        let mut forks: Vec<Oid> = parents.iter().flat_map(|parent| self.of(*parent)).collect();
        let has_tip = forks.contains(&tip);
        if has_tip {
            forks = vec![tip];
        } else if parents.len() > 1 {
            forks = graph.independent(forks)?;
        }
        self.0.insert(commit, forks.clone());
        Ok((!has_tip).then_some(forks))
    }

    fn of(&self, commit: Oid) -> Vec<Oid> {
        self.0.get(&commit).cloned().unwrap_or_else(|| vec![commit])
    }

    fn is_landed(&self, commit: &Oid) -> bool {
        !self.0.contains_key(commit)
    }

    /// Describes the merge bases `bases` of a merge whose binding parents are `binding`.
    fn base(&self, graph: &mut Graph<'_>, bases: &[Oid], binding: &[Oid]) -> Result<Base> {
        let mut base = Base::new(graph, bases, BASE_LEVELS)?;
        if !binding.is_empty() && !bases.iter().all(|base| self.is_landed(base)) {
            let shared = graph.independent(bases.iter().flat_map(|base| self.of(*base)).collect())?;
            let sides = binding.iter().flat_map(|side| self.of(*side).into_iter().map(|fork| (*side, fork)));
            let sides = sides.map(|(side, fork)| Ok((graph.tree(side)?, graph.tree(fork)?))).collect::<Result<_>>()?;
            base.landed = Some(Box::new(LandedBase { base: Base::new(graph, &shared, BASE_LEVELS)?, sides }));
        }
        Ok(base)
    }
}

impl MergePlan {
    /// A merge in which no parent binds.
    pub fn new(graph: &mut Graph<'_>, parents: &[Oid]) -> Result<Self> {
        Self::among(graph, parents, None)
    }

    pub(super) fn among(graph: &mut Graph<'_>, parents: &[Oid], forks: Option<&ForkPoints>) -> Result<Self> {
        let is_landed = |commit: &Oid| forks.is_some_and(|forks| forks.is_landed(commit));
        let base = |graph: &mut Graph<'_>, commits: &[Oid], binding: &[Oid]| match forks {
            Some(forks) => forks.base(graph, commits, binding),
            None => Base::new(graph, commits, BASE_LEVELS),
        };
        let mut binds = vec![vec![false; parents.len()]; parents.len()];
        let mut bases = Vec::new();
        for (i, parent) in parents.iter().enumerate() {
            let mut row = Vec::new();
            for (j, other) in parents[..i].iter().enumerate() {
                let split = graph.split(&[*parent], &[*other])?;
                binds[i][j] = split.ours.iter().any(is_landed);
                binds[j][i] = split.theirs.iter().any(is_landed);
                let binding = [binds[i][j].then_some(*parent), binds[j][i].then_some(*other)];
                row.push(base(graph, &split.bases, &binding.into_iter().flatten().collect::<Vec<_>>())?);
            }
            bases.push(row);
        }
        let mut common = None;
        if parents.len() > 2 {
            let binding = parents.iter().zip(&binds).filter(|(_, binds)| binds.contains(&true));
            let (shared, binding) =
                (shared_by(graph, parents)?, binding.map(|(parent, _)| *parent).collect::<Vec<_>>());
            common = Some(base(graph, &shared, &binding)?);
        }
        let mut landed_parts = Vec::new();
        if let Some(forks) = forks.filter(|_| binds.iter().filter(|binds| binds.contains(&true)).count() > 1) {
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
