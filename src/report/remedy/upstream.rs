//! Commands that bring a branch up to date with the board branch.

use super::pathspecs;
use super::recipe::Recipe;
use super::rewrite::ABORT;
use crate::base::words::shell;
use crate::git::short;
use crate::model::remedy::{BoardRef, GiveWay, Site};

pub fn rebase(site: &Site, upstream: &BoardRef) -> String {
    let onto = shell(&format!("{}/{}", upstream.remote, upstream.branch.as_deref().unwrap_or("HEAD")));
    let mut recipe = Recipe::starting(&site.approach);
    recipe.run([fetch(upstream)]);
    recipe.attempt(vec![format!("git rebase {onto}")], vec![ABORT.into()]);
    format!("To do that:{}", recipe.written())
}

pub fn give_way(site: &Site, lost: &[GiveWay]) -> String {
    let Some(GiveWay { landed, upstream, .. }) = lost.first() else { return String::new() };
    let id = short(*landed);
    let mut merge = Recipe::starting(&site.approach);
    // A conflict is to be expected. Whether the merge has begun at all is checked next.
    merge.run([fetch(upstream), format!("{{ git merge --no-commit --no-ff {id} || true; }}")]);
    let others = pathspecs(lost.iter().flat_map(|item| &item.other_paths));
    let mut steps = Vec::from_iter((!others.is_empty()).then(|| format!("git rm -qf --ignore-unmatch -- {others}")));
    steps.push(format!("git checkout --no-overlay {id} -- {}", pathspecs(lost.iter().map(|item| &item.path))));
    steps.push("git commit --no-edit".into());
    merge.require("MERGE_HEAD", *landed);
    merge.attempt(steps, vec!["git merge --abort".into()]);
    format!("To go on with this branch, merge the board branch and take its version:{}", merge.written())
}

fn fetch(upstream: &BoardRef) -> String {
    format!("git fetch {}", shell(&upstream.remote))
}
