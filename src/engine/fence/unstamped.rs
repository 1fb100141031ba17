//! Work without a claim line.

use std::rc::Rc;

use super::Sighting;
use super::standing::Reference;
use crate::actors::Identity;
use crate::boards::{HELD, Role, View};
use crate::engine::commit::Context;
use crate::engine::reader::{BoardAt, Reader};
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::{Change, Oid};
use crate::message::{CLAIM_KEY, ClaimLine};
use crate::rules::{Level, Rule};

impl Context<'_> {
    pub(super) fn fence_unstamped(&self, out: &mut Vec<Finding>) -> Result<()> {
        // No claim can have been replaced on a branch that the commit has whole.
        let references = self.references(self.job.forks.is_some());
        let needs_line =
            self.actor.author.is_registered && self.scope.settings.level(Rule::ClaimRequired) != Level::Off;
        if references.is_empty() && !needs_line || !self.has_work()? {
            return Ok(());
        }
        let mut stale: Vec<Finding> = Vec::new();
        for own in self.reader.boards(self.commit.tree) {
            let own = own?;
            for reference in &references {
                for (held, current) in self.replaced_claims(own, *reference)? {
                    if !stale.iter().any(|known| known.item.as_ref() == Some(&held.item)) {
                        stale.push(self.stale_work(&held, &current)?);
                    }
                }
            }
        }
        if needs_line && stale.is_empty() {
            out.push(self.claim_required()?);
        }
        out.extend(stale);
        Ok(())
    }

    /// Each claim that the author has in progress on `own` and that `reference` has replaced, with what stands there.
    fn replaced_claims(&self, own: BoardAt<'_>, reference: Reference<'_>) -> Result<Vec<(ClaimLine, Sighting)>> {
        let mut replaced = Vec::new();
        let Some(setup) = own.setup()?.filter(|setup| setup.rules.board.held_index().is_some()) else {
            return Ok(replaced);
        };
        let there = self.reader.board(own.place, reference.tip.tree)?;
        for Change { path, old, .. } in self.reader.objects.diff(own.tree, there.tree)? {
            let Some(entry) = old.filter(|entry| own.format().role(&path, entry.kind) == Role::Item) else { continue };
            let Ok(item) = own.version(&path, entry)?.item else { continue };
            let sighting = Sighting::of(&item, path, Rc::clone(&setup));
            let held = &sighting.state;
            if held.worker().is_some_and(|worker| self.actor.author.is(worker))
                && let Some(current) = self.sight(reference, own.place, &item.id, Some(&sighting))?
                && (self.has_lost(held, reference, own.place, &current)?
                    || current.state.replaces(held.generation, held.claim_id.as_deref())
                        && !self.is_excused(reference, own.place, &current)?)
            {
                replaced.push((held.line(&item.id), current));
            }
        }
        Ok(replaced)
    }

    /// Whether the commit changes files outside the boards. What a merge takes from its parents is not its own work.
    pub fn has_work(&self) -> Result<bool> {
        let objects = self.reader.objects;
        self.reader.any_work(self.parent, self.commit.tree, &mut |change| {
            let Some(merge) = &self.job.merge else { return Ok(true) };
            let in_trees =
                |trees: &[Oid]| trees.iter().map(|tree| objects.file(*tree, &change.path)).collect::<Result<Vec<_>>>();
            let (parents, bases) = (in_trees(&self.job.parents)?, in_trees(&merge.common_base().trees)?);
            let changed = parents.iter().filter(|parent| {
                if bases.is_empty() { parent.is_some() } else { bases.iter().any(|base| base != *parent) }
            });
            Ok(!parents.contains(&change.new) && changed.count() < 2)
        })
    }

    fn claim_required(&self) -> Result<Finding> {
        let message = format!("{} changes files outside the board without naming a claim", self.actor.author.label());
        Ok(match self.reader.only_claim_of(&self.actor.author, self.commit.tree)? {
            Some(line) if self.scope.pending.is_none() => Finding::new(
                Rule::ClaimRequired,
                message,
                "name your claim in the message; after `kanban-guard install`, a hook adds it for you.",
            )
            .remedy(Remedy::AddTrailer(line.to_string())),
            _ => {
                let help = format!(
                    "claim an item first, and name it with a line `{CLAIM_KEY}: ID generation=NUMBER`.\nIf you hold one, `kanban-guard adopt ID` has the line added for you."
                );
                Finding::new(Rule::ClaimRequired, message, help).remedy(Remedy::None)
            }
        })
    }
}

impl Reader<'_> {
    /// The claim that `who` has in progress, if there is exactly one.
    pub fn only_claim_of(&self, who: &Identity<'_>, tree: Oid) -> Result<Option<ClaimLine>> {
        let mut claims = Vec::new();
        for board in self.boards(tree) {
            let board = board?;
            let Some(setup) = board.setup()? else { continue };
            let Some(index) = setup.rules.board.held_index() else { continue };
            for item in board.indexed(index, HELD)? {
                let state = setup.rules.board.state(&item);
                claims.extend(state.worker().is_some_and(|worker| who.is(worker)).then(|| state.line(&item.id)));
            }
        }
        Ok(claims.pop().filter(|line| claims.is_empty() && line.generation > 0))
    }
}
