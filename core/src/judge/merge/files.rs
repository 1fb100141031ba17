//! Each item's file in a merge, its parents and its bases, learnt from differences alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::three_way::ThreeWay;
use crate::base::error::Result;
use crate::git::{Oid, OidMap};
use crate::judge::plan::MergePlan;
use crate::snapshot::{BoardAt, Changes, File};

type ByPath<'a> = BTreeMap<&'a str, &'a File>;

pub struct MergedFiles<'a> {
    after: BoardAt<'a>,
    /// From the board in each other tree to the merged one.
    changes: OidMap<Changes>,
}

/// An item that the merge does not simply take from the side that changed it.
pub struct DivergentItem {
    pub merged: Option<File>,
    pub three_way: ThreeWay<Option<File>>,
}

impl<'a> MergedFiles<'a> {
    pub fn gather(merge: &MergePlan, after: BoardAt<'a>) -> Result<Self> {
        let changes = |tree: Oid| Ok((tree, after.reader.board(after.id, tree)?.changes_to(&after)?));
        Ok(Self { after, changes: merge.trees().into_iter().map(changes).collect::<Result<_>>()? })
    }

    pub fn divergent(&self, merge: &MergePlan) -> Result<Vec<DivergentItem>> {
        let keys: BTreeSet<&String> = merge
            .parents
            .iter()
            .filter_map(|parent| self.changes.get(&parent.tree))
            .flat_map(|changes| changes.items.keys())
            .collect();
        let mut divergent = Vec::new();
        for key in keys {
            let (merged, elsewhere) = self.files(key);
            // An item with several files at once is followed file by file; `duplicate-id` says the rest.
            let is_split = merged.len() > 1 || elsewhere.values().any(|files| files.len() > 1);
            let paths: BTreeSet<Option<&str>> = match is_split {
                true => {
                    elsewhere.values().chain([&merged]).flat_map(|files| files.keys()).map(|path| Some(*path)).collect()
                }
                false => BTreeSet::from([None]),
            };
            for path in paths {
                let pick = |files: &ByPath<'_>| {
                    path.map_or(files.values().next(), |path| files.get(path)).map(|file| (*file).clone())
                };
                let merged = pick(&merged);
                let three_way = ThreeWay::among(merge, &merged, &|tree| Ok(elsewhere.get(&tree).and_then(pick)))?;
                divergent.extend((!three_way.is_taken_as_is(&merged)).then_some(DivergentItem { merged, three_way }));
            }
        }
        Ok(divergent)
    }

    /// The item's files by path, in the merge and in each other tree.
    fn files(&self, key: &str) -> (ByPath<'_>, HashMap<Oid, ByPath<'_>>) {
        let changed = || self.changes.iter().map(|(tree, changes)| (*tree, changes.items.get(key)));
        let merged: ByPath<'_> = changed()
            .filter_map(|(_, files)| files)
            .flat_map(|files| &files.new)
            .map(|file| (file.path.as_str(), file))
            .collect();
        let mut elsewhere = HashMap::new();
        for (tree, files) in changed() {
            let mut theirs = merged.clone();
            for file in files.iter().flat_map(|files| &files.new) {
                theirs.remove(file.path.as_str());
            }
            theirs.extend(files.into_iter().flat_map(|files| &files.old).map(|file| (file.path.as_str(), file)));
            elsewhere.insert(tree, theirs);
        }
        (merged, elsewhere)
    }

    /// The tree of the parent that the merge differs least from; of equals, a binding one.
    pub fn nearest_parent(&self, merge: &MergePlan) -> Oid {
        let distance = |at: &usize| {
            (
                self.changes.get(&merge.parents[*at].tree).map_or(0, |changes| changes.items.len()),
                !merge.is_binding(*at),
            )
        };
        (0..merge.parents.len()).min_by_key(distance).map_or(self.after.tree, |at| merge.parents[at].tree)
    }

    /// Each item's file in `tree` and in the merge, where they differ.
    pub fn differing_from(&self, tree: Oid) -> impl Iterator<Item = (Option<&File>, Option<&File>)> {
        let items = self.changes.get(&tree).into_iter().flat_map(|changes| changes.items.values());
        items.flat_map(|files| {
            (0..files.old.len().max(files.new.len())).map(|at| (files.old.get(at), files.new.get(at)))
        })
    }

    pub fn paths_differing_from(&self, tree: Oid) -> Vec<&str> {
        self.changes.get(&tree).into_iter().flat_map(|changes| &changes.paths).map(String::as_str).collect()
    }

    /// The paths in which the merge differs from every parent.
    pub fn own_paths(&self, merge: &MergePlan) -> Vec<&str> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for path in
            merge.parents.iter().filter_map(|parent| self.changes.get(&parent.tree)).flat_map(|changes| &changes.paths)
        {
            *counts.entry(path).or_default() += 1;
        }
        counts.into_iter().filter(|(_, count)| *count == merge.parents.len()).map(|(path, _)| path).collect()
    }
}
