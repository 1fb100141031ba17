//! An item's claim as some commit has it, and where that claim came from.

use std::rc::Rc;
use std::sync::Arc;

use super::{BoardAt, BoardConfig, Reader};
use crate::base::error::Result;
use crate::base::words::duration;
use crate::boards::{HELD, Stage, View};
use crate::document::Time;
use crate::git::{Oid, join};
use crate::model::finding::Finding;
use crate::model::identity::Identity;
use crate::model::item::{Fingerprint, Item, State};
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;

/// An item's state in some commit.
#[derive(Clone)]
pub struct ClaimAtCommit {
    pub id: String,
    /// From the top of the repository.
    pub path: String,
    pub state: State,
    pub item: Arc<Item>,
    pub board_config: Rc<BoardConfig>,
}

/// The signs that a claim was issued on an item, the strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    has_the_claim: bool,
    mentions_its_id: bool,
    has_come_so_far: bool,
    is_open: bool,
}

impl BoardAt<'_> {
    pub fn claim_on(&self, id: &str) -> Result<Option<ClaimAtCommit>> {
        let Some(board_config) = self.config()? else { return Ok(None) };
        Ok(self.item(id)?.map(|item| ClaimAtCommit::of(&item, join(self.format().root(), &item.path), board_config)))
    }

    /// The item that `line` names. One that has been archived still answers for its claims, even if its id has been
    /// issued again.
    pub fn claim_named(&self, line: &ClaimLine) -> Result<Option<ClaimAtCommit>> {
        let on_board = self.claim_on(&line.item)?;
        let has_come_so_far = |seen: &ClaimAtCommit| seen.state.generation >= line.generation;
        if on_board.as_ref().is_some_and(has_come_so_far) || self.format().paths_for(&line.item, self)?.is_some() {
            return Ok(on_board);
        }
        let Some(config) = self.config()? else { return Ok(None) };
        let ids = self.format().ids();
        let versions = self.indexed(&ids.index, &(ids.key)(&line.item))?;
        let mut versions = versions
            .iter()
            .map(|item| ClaimAtCommit::of(item, join(self.format().root(), &item.path), Rc::clone(&config)));
        Ok(versions.find(has_come_so_far).or(on_board))
    }
}

impl ClaimAtCommit {
    pub fn of(item: &Arc<Item>, path: String, board_config: Rc<BoardConfig>) -> Self {
        Self {
            id: item.id.clone(),
            path,
            state: board_config.rules().state(item),
            item: Arc::clone(item),
            board_config,
        }
    }

    /// What tells it from another item that was issued the same id.
    pub fn identity(&self) -> Fingerprint {
        self.board_config.rules().identity(&self.item)
    }

    pub fn stage(&self) -> Stage {
        self.board_config.rules().card(&self.item).stage
    }

    pub fn is_superseded(&self) -> bool {
        self.board_config.rules().card(&self.item).superseded_by.is_some()
    }

    /// True until the item is done or released, so through review too.
    pub fn is_open(&self) -> bool {
        // In review the claim may have been erased, and once done it may have been kept.
        let stage = self.stage();
        stage == Stage::InReview || self.state.claim.is_some() && stage.is_open()
    }

    /// True if `line` names the item's latest claim, whether or not that has ended.
    pub fn is_under(&self, line: &ClaimLine) -> bool {
        self.state.generation == line.generation && !self.state.replaces(line.generation, line.claim.as_deref())
    }

    /// True if nothing differs that could change where a claim stands.
    pub(super) fn stands_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.item, &other.item)
            || self.state == other.state && self.is_superseded() == other.is_superseded()
    }

    /// Among items of one id on several boards, the one that `line` was issued on has the greatest likeness to it.
    pub fn likeness_to(&self, line: &ClaimLine) -> Likeness {
        Likeness {
            has_the_claim: self.state.line(&self.id) == *line,
            mentions_its_id: line.claim.as_ref().is_some_and(|claim| self.item.text.contains(claim)),
            has_come_so_far: self.state.generation >= line.generation,
            is_open: self.is_open(),
        }
    }

    pub fn lapse(&self, now: Time) -> Option<Finding> {
        let claim = self.state.claim.as_ref().filter(|_| self.state.in_progress)?;
        let end = claim.expires.filter(|end| *end < now)?;
        let message = format!("the lease of {} on {} ran out {} ago", claim.holder, self.id, duration(now - end));
        Some(
            Finding::new(Rule::LeaseExpired, message, self.board_config.rules().capabilities().renewal_advice)
                .path(&self.path)
                .item(&self.id),
        )
    }
}

/// The item `id` on each board of `tree` that has it.
pub fn claims_named(reader: &Reader<'_>, tree: Oid, id: &str) -> Result<Vec<ClaimAtCommit>> {
    reader.boards(tree).filter_map(|board| board.and_then(|board| board.claim_on(id)).transpose()).collect()
}

/// The live claim of `who`, if there is exactly one.
pub fn only_claim_of(reader: &Reader<'_>, who: &Identity<'_>, tree: Oid) -> Result<Option<ClaimLine>> {
    let mut claims = Vec::new();
    for board in reader.boards(tree) {
        let board = board?;
        let Some(config) = board.config()? else { continue };
        let Some(index) = config.rules().capabilities().held_index else { continue };
        for item in board.indexed(index, HELD)? {
            let state = config.rules().state(&item);
            if state.worker().is_some_and(|worker| who.is(worker))
                && config.rules().card(&item).stage != Stage::InReview
            {
                claims.push(state.line(&item.id));
            }
        }
    }
    Ok(claims.pop().filter(|line| claims.is_empty() && line.generation > 0))
}
