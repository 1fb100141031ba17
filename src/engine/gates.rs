//! An old fork is no way round a newer gate: its commits must also pass under what the board branch has changed since.

use std::rc::Rc;
use std::sync::Arc;

use super::items::{ItemJudge, content_faults};
use super::reader::{BoardAt, Setup};
use crate::boards::{Cycles, Item, Links, State, View};
use crate::document::Node;
use crate::error::Result;
use crate::finding::Finding;

impl ItemJudge<'_> {
    /// What a change would be refused for if the fork had the board branch's gates and configuration.
    pub fn under_newer_gates(&self, old: Option<&Item>, new: Option<&Item>) -> Result<Vec<Finding>> {
        let (context, mut found) = (&self.context, Vec::new());
        let (Some(forks), Some(landed)) = (&context.job.forks, context.landed_board(self.after.place)?) else {
            return Ok(found);
        };
        let forks: Vec<BoardAt<'_>> =
            forks.iter().map(|fork| context.reader.board(landed.place, *fork)).collect::<Result<_>>()?;
        if forks.iter().any(|fork| fork.tree == landed.tree) {
            return Ok(found);
        }
        self.judge_regated(old, new, landed, &forks, &mut found)?;
        if let Some((old, new)) = old.zip(new) {
            self.judge_under_newer_claim(old, new, landed, &forks, &mut found)?;
        }
        found.retain(Finding::is_grave);
        for finding in &mut found {
            finding.message +=
                &format!(" (by what {} has changed since this commit forked from it)", context.scope.branch_label());
        }
        Ok(found)
    }

    /// A gate gives rights over a claim, so a change to one must also pass under a claim that the fork has not seen.
    fn judge_under_newer_claim(
        &self,
        old: &Item,
        new: &Item,
        landed: BoardAt<'_>,
        forks: &[BoardAt<'_>],
        found: &mut Vec<Finding>,
    ) -> Result<()> {
        let gates = self.board.gates();
        if gates.iter().all(|key| Node::same(old.fields.get(key), new.fields.get(key))) {
            return Ok(());
        }
        let Some(current) = landed.item(&old.id)? else { return Ok(()) };
        let (claimed, forked) = (self.board.state(&current), versions_in(forks, &old.id)?);
        let is_seen = |fork: State| {
            fork.in_progress && (fork.generation, fork.issued_to()) == (claimed.generation, claimed.issued_to())
        };
        if !claimed.in_progress || forked.is_empty() || forked.iter().any(|fork| is_seen(self.board.state(fork))) {
            return Ok(());
        }
        let [old, new] = [old, new].map(|source| {
            let mut claimed = Item::clone(&current);
            gates.iter().for_each(|key| claimed.fields.copy_from(&source.fields, key));
            claimed
        });
        self.format_step(self.board, Some(&old), Some(&new), Some(&landed), found)
    }

    /// Judges the change again, with the configuration and the gates that the board branch has changed since.
    fn judge_regated(
        &self,
        old: Option<&Item>,
        new: Option<&Item>,
        landed: BoardAt<'_>,
        forks: &[BoardAt<'_>],
        found: &mut Vec<Finding>,
    ) -> Result<()> {
        let context = &self.context;
        let newer_setup = self.newer_configuration(landed, forks)?;
        let gated = old.map(|old| self.with_newer_gates(old, new, landed, forks)).transpose()?.flatten();
        if newer_setup.is_none() && gated.is_none() {
            return Ok(());
        }
        let (old, new) = gated.as_ref().map_or((old, new), |(old, new)| (Some(old), new.as_ref()));
        let rules = &newer_setup.as_ref().unwrap_or(&self.law.setup).rules;
        let board = &*rules.board;
        found.extend(rules.faults.iter().filter(|_| newer_setup.is_some()).cloned());
        self.format_step(board, old, new, Some(&landed), found)?;
        if newer_setup.is_some() {
            let now = Some(context.scope.now);
            let mut standing = new.map(|new| content_faults(board, old.into_iter(), new)).unwrap_or_default();
            board.links(&Links { old, new, board: &self.after, now, cycles: &Cycles::default() }, &mut standing)?;
            // What also fails under the fork's own configuration is reported there.
            let mut own = new.map(|new| content_faults(self.board, old.into_iter(), new)).unwrap_or_default();
            self.board.links(&Links { old, new, board: &self.after, now, cycles: &self.cycles }, &mut own)?;
            found.extend(standing.into_iter().filter(|fault| !own.iter().any(|known| known.rule == fault.rule)));
        }
        Ok(())
    }

    /// The commit's configuration, with each file that the board branch has changed since replaced by that branch's.
    fn newer_configuration(&self, landed: BoardAt<'_>, forks: &[BoardAt<'_>]) -> Result<Option<Rc<Setup>>> {
        let Some(current) = landed.setup()? else { return Ok(None) };
        let forked: Vec<Rc<Setup>> = forks.iter().filter_map(|fork| fork.setup().transpose()).collect::<Result<_>>()?;
        if forked
            .iter()
            .chain([&self.law.setup])
            .any(|setup| setup.files == current.files || setup.rules.facts == current.rules.facts)
        {
            return Ok(None);
        }
        let mut files = self.law.setup.files.clone();
        for path in landed.format().config_paths() {
            if forked.iter().all(|fork| fork.files.get(path) != current.files.get(path)) {
                files.remove(path);
                files.extend(current.files.get(path).map(|text| (*path, text.clone())));
            }
        }
        // Where either configuration will do, offering the fork's own as the next would let it stand in for the newer.
        let is_offered = |own: &Rc<Setup>| {
            !landed.format().follows_either_configuration() || own.rules.facts != self.law.setup.rules.facts
        };
        Ok(Some(Setup::new(landed.format(), files, self.after.setup()?.filter(is_offered).as_deref())))
    }

    /// Both versions as they would be with the gates that the board branch has changed since.
    fn with_newer_gates(
        &self,
        old: &Item,
        new: Option<&Item>,
        landed: BoardAt<'_>,
        forks: &[BoardAt<'_>],
    ) -> Result<Option<(Item, Option<Item>)>> {
        if self.board.gates().is_empty() {
            return Ok(None);
        }
        // An item that the fork lacks is this branch's own, even if the board branch has issued the same id since.
        let forked = versions_in(forks, &old.id)?;
        let is_same_item =
            |current: &Item| !forked.is_empty() || self.board.identity(current) == self.board.identity(old);
        let Some(current) = landed.item(&old.id)?.filter(|current| is_same_item(current)) else { return Ok(None) };
        let differ = |a: &Item, b: &Item, key: &str| !Node::same(a.fields.get(key), b.fields.get(key));
        let is_newer =
            |key: &&&str| differ(old, &current, key) && forked.iter().all(|fork| differ(fork, &current, key));
        let mut gated: Option<(Item, Option<Item>)> = None;
        for key in self.board.gates().iter().filter(is_newer) {
            let (gated_old, gated_new) = gated.get_or_insert_with(|| (old.clone(), new.cloned()));
            gated_old.fields.copy_from(&current.fields, key);
            if let Some(gated_new) = gated_new.as_mut().filter(|new| !differ(old, new, key)) {
                gated_new.fields.copy_from(&current.fields, key);
            }
        }
        Ok(gated)
    }
}

fn versions_in(boards: &[BoardAt<'_>], id: &str) -> Result<Vec<Arc<Item>>> {
    boards.iter().filter_map(|board| board.item(id).transpose()).collect()
}
