//! A branch that is not merged yet, against the board branch as it is now.

use super::fork::Fork;
use super::state::{Settlement, StateSide, States};
use crate::boards::{Board, Item, View};
use crate::engine::lineage::Lineage;
use crate::engine::plan::MergePlan;
use crate::engine::reader::{BoardAt, Reader};
use crate::engine::scope::Scope;
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::{Oid, join, short};
use crate::words::shell;

impl MergePlan {
    /// The state that the first parent changed under a claim which the second, the board branch, has replaced or contested.
    pub fn lost_claims(&self, scope: &Scope<'_>, reader: &Reader<'_>) -> Result<Vec<Finding>> {
        let mut found = Vec::new();
        let Some(fork) = self.common_base().trees.first() else { return Ok(found) };
        for ours in reader.boards(self.parents[0].tree) {
            let ours = ours?;
            let setup = reader.board(ours.place, self.parents[1].tree)?.setup()?;
            let Some(setup) = setup.filter(|setup| setup.rules.board.held_index().is_some()) else { continue };
            let changes = reader.board(ours.place, *fork)?.changes_to(&ours)?;
            for (file, forked) in
                changes.items.values().flat_map(|files| files.new.iter().map(|new| (new, files.old.first())))
            {
                if let Some(item) = ours.read(file)?.readable() {
                    found.extend(self.lost_claim(
                        scope,
                        &*setup.rules.board,
                        ours,
                        item,
                        forked.map(|file| file.path.as_str()),
                    )?);
                }
            }
        }
        Ok(found)
    }

    fn lost_claim(
        &self,
        scope: &Scope<'_>,
        rules: &dyn Board,
        ours: BoardAt<'_>,
        item: &Item,
        forked_path: Option<&str>,
    ) -> Result<Option<Finding>> {
        let (head, landed) = (self.parents[0], self.parents[1]);
        let item_in = |tree: Oid| ours.reader.board(ours.place, tree)?.item(&item.id);
        let fork = Fork::at(self.common_base(), &|tree| Ok(item_in(tree)?.map(|item| rules.state(&item))))?;
        // An id that both sides issued is two items, which the merge will have to tell apart.
        let Some(current) = item_in(landed.tree)?.filter(|_| fork.values.iter().any(Option::is_some)) else {
            return Ok(None);
        };
        let sides = vec![
            StateSide { commit: head.commit, binding: false, state: rules.state(item) },
            StateSide { commit: landed.commit, binding: true, state: rules.state(&current) },
        ];
        let states = States { board: ours, id: &item.id, sides, fork };
        let rivals = states.rivals()?;
        let Some(Settlement::Lost { winner, loser }) = (!rivals.is_empty()).then(|| states.loss(&rivals)) else {
            return Ok(None);
        };
        if Lineage::of(ours, &item.id).had_state(rules, head.commit, landed, &self.common_base().trees)? {
            return Ok(None);
        }
        let pathspec = |path: &str| shell(&format!(":/{}", join(ours.format().root(), path)));
        // Where both sides moved the file, the merge leaves its other places in conflict too.
        let others = [item.path.as_str()].into_iter().chain(forked_path).filter(|path| *path != current.path);
        let mut others: Vec<String> = others.map(pathspec).collect();
        others.dedup();
        let loss = states.describe_loss(winner, loser, scope.branch_label()).path(&item.path);
        Ok(Some(ours.place(yield_to(scope, loss, landed.commit, &pathspec(&current.path), &others))))
    }
}

fn yield_to(scope: &Scope<'_>, loss: Finding, landed: Oid, path: &str, other_paths: &[String]) -> Finding {
    let landed = short(landed);
    let mut commands = vec![scope.fetch_command(), format!("git merge --no-commit --no-ff {landed} || true")];
    if !other_paths.is_empty() {
        commands.push(format!("git rm -qf --ignore-unmatch -- {}", other_paths.join(" ")));
    }
    commands.extend([format!("git checkout --no-overlay {landed} -- {path}"), "git commit --no-edit".to_owned()]);
    loss.remedy(Remedy::None)
        .advise("To go on with this branch, merge the board branch and take its version:")
        .run(&commands)
}
