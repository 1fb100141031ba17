//! A branch that is not merged yet, against the board branch as it is now.

use super::fork::Fork;
use super::state::{Settlement, StateSide, States};
use crate::base::error::Result;
use crate::boards::{Board, View};
use crate::git::{Oid, join};
use crate::judge::plan::MergePlan;
use crate::judge::scope::Scope;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::{GiveWay, Remedy};
use crate::snapshot::{BoardAt, ItemHistory, Reader};

impl MergePlan {
    /// A finding for each item whose state the branch (the first parent) changed under a claim that the board branch
    /// (the second) has since replaced, or has a rival of.
    pub fn lost_claims(&self, scope: &Scope<'_>, reader: &Reader<'_>) -> Result<Vec<Finding>> {
        let mut found = Vec::new();
        let Some(fork) = self.common_base().trees.first() else { return Ok(found) };
        for ours in reader.boards(self.parents[0].tree) {
            let ours = ours?;
            let board_config = reader.board(ours.id, self.parents[1].tree)?.config()?;
            let Some(board_config) =
                board_config.filter(|board_config| board_config.rules().capabilities().has_claims())
            else {
                continue;
            };
            let changes = reader.board(ours.id, *fork)?.changes_to(&ours)?;
            for (file, forked) in
                changes.items.values().flat_map(|files| files.new.iter().map(|new| (new, files.old.first())))
            {
                if let Some(item) = ours.read(file)?.readable() {
                    found.extend(self.lost_claim(
                        scope,
                        board_config.rules(),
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
        let item_in = |tree: Oid| ours.reader.board(ours.id, tree)?.item(&item.id);
        let fork = Fork::at(self.common_base(), &|tree| Ok(item_in(tree)?.map(|item| rules.state(&item))))?;
        // An id that both sides issued is two items, which the merge will have to tell apart.
        let Some(current) = item_in(landed.tree)?.filter(|_| fork.values.iter().any(Option::is_some)) else {
            return Ok(None);
        };
        // A state that some merge base has is the board branch's own, whatever the other bases have.
        if fork.values.contains(&Some(rules.state(item))) {
            return Ok(None);
        }
        let sides = vec![
            StateSide { commit: head.commit, binding: false, state: rules.state(item) },
            StateSide { commit: landed.commit, binding: true, state: rules.state(&current) },
        ];
        let states = States { board: ours, id: &item.id, sides, fork };
        let rivals = states.rivals()?;
        let Some(Settlement::Lost { winner, loser }) = (!rivals.is_empty()).then(|| states.loss(&rivals)) else {
            return Ok(None);
        };
        if ItemHistory::of(ours, &item.id).had_state(rules, head.commit, landed, &self.common_base().trees)? {
            return Ok(None);
        }
        let rooted = |path: &str| join(ours.format().root(), path);
        let others = [item.path.as_str()].into_iter().chain(forked_path).filter(|path| *path != current.path);
        let mut other_paths: Vec<String> = others.map(rooted).collect();
        other_paths.dedup();
        let give_way =
            GiveWay { landed: landed.commit, path: rooted(&current.path), other_paths, upstream: scope.upstream() };
        let loss = states.describe_loss(winner, loser, scope.branch_label()).path(&item.path);
        Ok(Some(ours.rooted(loss.remedy(Remedy::GiveWay(Box::new(give_way))))))
    }
}
