//! Putting an errand to the rules about an item's code, which are in [`crate::act::review`].

use std::collections::HashMap;
use std::time::Duration;

use super::Request;
use super::acting_as::ActingAs;
use crate::act::Landed;
use crate::act::claims::{Held, Memory, Workplace};
use crate::act::review::{Case, Ruling, Verifier, WorkOptions};
use crate::base::error::Result;
use crate::boards::{Board, View};
use crate::git::{Oid, Repo};
use crate::model::action::{Action, Proposal};
use crate::model::item::Item;
use crate::snapshot::BoardAt;

/// The rulings of one attempt.
pub struct Reviews<'a> {
    work: &'a WorkOptions,
    verifier: &'a Verifier,
    timeout: Duration,
    /// By the errand's place. They stand when the errands are planned again on the board that their merges leave.
    rulings: HashMap<usize, Ruling>,
    /// The default branch with the work of all errands so far, if any of them merges.
    pub merged: Option<Oid>,
}

/// An errand about an item, as far as it has been planned.
pub struct Proposed<'a> {
    pub request: &'a Request,
    pub board: BoardAt<'a>,
    pub rules: &'a dyn Board,
    pub item: &'a Item,
    pub proposal: &'a Proposal,
    pub own: Option<&'a Held>,
    pub acting_as: &'a ActingAs,
}

impl<'a> Reviews<'a> {
    pub fn new(work: &'a WorkOptions, verifier: &'a Verifier, timeout: Duration) -> Self {
        Self { work, verifier, timeout, rulings: HashMap::new(), merged: None }
    }

    pub fn rule(
        &mut self,
        at: usize,
        landed: &Landed<'_>,
        place: &Workplace<'_>,
        memory: &Memory<'_>,
        proposed: &Proposed<'_>,
    ) -> Result<Ruling> {
        if let Some(ruling) = self.rulings.get(&at) {
            return Ok(ruling.clone());
        }
        let Proposed { request, board, rules, item, proposal, own, acting_as } = *proposed;
        let is_about_code = matches!(
            request.action,
            Action::Move { .. } | Action::Accept | Action::Reject { .. } | Action::Release | Action::Unblock
        );
        let after = match proposal {
            Proposal::Edits { edits, .. } if is_about_code => {
                let edits: Vec<_> = edits.iter().map(|edit| (edit.path.as_str(), edit.content.as_deref())).collect();
                BoardAt { tree: landed.guard.repo.write_tree(board.tree, &edits)?, ..board }.item(&item.id)?
            }
            _ => None,
        };
        if !is_about_code || matches!(proposal, Proposal::Refused(_)) {
            return Ok(Ruling { records: Vec::from_iter(self.work.record.clone()), ..Ruling::default() });
        }
        let works_on_it = |tree: &Repo| -> Result<bool> {
            let here = landed.guard.repo;
            let in_hand = if tree.git_dir().canonicalize().ok() == here.git_dir().canonicalize().ok() {
                place.claim_in_hand(memory)?
            } else {
                Workplace::with_tree(landed, tree, None, |place, memory| place.claim_in_hand(memory))?
            };
            let is_latest =
                |held: &&Held| held.id() == item.id && held.line().generation == rules.state(item).generation;
            let Some(held) = in_hand.claim().filter(is_latest) else { return Ok(false) };
            // Beside other work trees, one that made no claim is nobody's.
            Ok(!held.is_guess || here.work_trees()?.len() == 1)
        };
        let mut code = landed.code().within(self.timeout);
        code.tip = self.merged.unwrap_or(code.tip);
        let ruling = Case {
            landed,
            code,
            rules,
            action: &request.action,
            options: self.work,
            verifier: self.verifier,
            before: item,
            after: after.as_deref().unwrap_or(item),
            is_by_holder: rules.state(item).claim.is_some_and(|claim| acting_as.is(&claim.holder)),
            agent: acting_as.agent(),
            works_on_it: &works_on_it,
            origin: own.and_then(|held| held.own.origin.as_ref()),
        }
        .rule()?;
        self.merged = ruling.merge.or(self.merged);
        self.rulings.insert(at, ruling.clone());
        Ok(ruling)
    }
}
