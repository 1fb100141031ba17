//! A branch that is not merged yet, against the board branch as it is now.

use super::fork::Fork;
use super::state::{Settlement, StateSide, States};
use crate::boards::{Version, View};
use crate::engine::plan::MergePlan;
use crate::engine::reader::Reader;
use crate::engine::scope::Scope;
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::{Oid, join, short};
use crate::words::shell;

impl MergePlan {
    /// The state that the first parent changed under a claim which the second, the board branch, has replaced or contested.
    pub fn lost_claims(&self, scope: &Scope<'_>, reader: &Reader<'_>) -> Result<Vec<Finding>> {
        let (head, landed, mut found) = (self.parents[0], self.parents[1], Vec::new());
        for ours in reader.boards(head.tree) {
            let ours = ours?;
            let at = |tree: Oid| reader.board(ours.place, tree);
            let (theirs, base) = (at(landed.tree)?, self.common_base());
            let Some(setup) = theirs.setup()?.filter(|setup| setup.rules.board.held_index().is_some()) else {
                continue;
            };
            let Some(forked) = base.trees.first() else { continue };
            for file in at(*forked)?.changes_to(&ours)?.items.into_values().flat_map(|files| files.new) {
                let Ok(item) = ours.read(&file)?.item else { continue };
                let state = |tree: Oid| Ok(at(tree)?.item(&item.id)?.map(|item| setup.rules.board.state(&item)));
                let (fork, Some(current)) = (Fork::at(base, &state)?, theirs.find(&item.id)?.into_iter().next()) else {
                    continue;
                };
                let Some(landed_item) = Version::readable(&current).filter(|_| fork.values.iter().any(Option::is_some))
                else {
                    continue;
                };
                let sides = vec![
                    StateSide { commit: head.commit, binding: false, state: setup.rules.board.state(&item) },
                    StateSide { commit: landed.commit, binding: true, state: setup.rules.board.state(landed_item) },
                ];
                let states = States { board: ours, id: &item.id, sides, fork };
                let rivals = states.rivals()?;
                if let Some(Settlement::Lost { winner, loser }) = (!rivals.is_empty()).then(|| states.loss(&rivals)) {
                    let loss = states.describe_loss(winner, loser, scope.branch_label());
                    let mut paths = vec![&item.path, &current.path];
                    paths.dedup();
                    let paths: Vec<String> =
                        paths.iter().map(|path| shell(&format!(":/{}", join(ours.format().root(), path)))).collect();
                    let help = format!("{}\n{}", loss.help, yield_to(landed.commit, &paths.join(" ")));
                    found.push(ours.place(Finding { help, ..loss }.path(&item.path).remedy(Remedy::None)));
                }
            }
        }
        Ok(found)
    }
}

fn yield_to(landed: Oid, paths: &str) -> String {
    let landed = short(landed);
    format!(
        "To go on with this branch, merge the board branch and take its version:\n    git fetch origin\n    \
         git merge --no-commit --no-ff {landed} || true\n    git checkout --no-overlay {landed} -- {paths}\n    git commit --no-edit"
    )
}
