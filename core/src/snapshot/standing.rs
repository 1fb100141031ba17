//! Where a claim stands. The fence, the hooks and the commands all ask here, so they cannot disagree.
//!
//! An item alone shows that a claim is live. How one ended, and by whose hand, is read from the commits since:
//!
//! ```text
//! C---H---R---N    C claims, H is a heartbeat, R releases and N claims again. The walk goes back to H
//! ```

use super::recall::UnloggedEnd;
use super::{BoardId, ClaimAtCommit, Reader};
use crate::base::error::Result;
use crate::base::limits::COMMITS_FOLLOWED;
use crate::base::words::clip;
use crate::boards::Stage;
use crate::document::{Time, time};
use crate::git::{Commit, Oid};
use crate::model::fault::SETTLES_KEY;
use crate::model::identity::{Roster, same_handle};
use crate::model::item::{Claim, LogEntry};
use crate::model::journal::Journal;
use crate::model::trailers::{self, ClaimLine};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// The item is in progress under the claim, even if the lease has run out.
    Live,
    InReview,
    /// Its work may land until the item is claimed again.
    Ended(End),
    /// Its work is stale.
    Lost(Loss),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Closed,
    /// Its holder released it.
    GivenUp,
    /// The hand-in ended the lease, and the item is back in progress for its holder to claim again.
    SentBack,
    /// Someone else released it once the lease had run out, or the history that would tell is missing.
    Lapsed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Loss {
    /// There is a newer claim or a rival one. This one may have ended before that.
    Replaced(Option<End>),
    Released {
        by: String,
    },
    /// The item was superseded, or closed without being done.
    Dropped {
        by: String,
    },
}

impl Standing {
    pub fn is_held(&self) -> bool {
        matches!(self, Self::Live | Self::InReview)
    }

    pub fn is_lost(&self) -> bool {
        matches!(self, Self::Lost(_))
    }

    /// How the claim ended, if it did so before anything took it away.
    pub fn end(&self) -> Option<End> {
        match self {
            Self::Ended(end) => Some(*end),
            Self::Lost(Loss::Replaced(end)) => *end,
            _ => None,
        }
    }
}

/// What has become of a claim.
#[derive(Clone)]
pub struct Fate {
    pub standing: Standing,
    pub board: BoardId,
    /// The item as it is now.
    pub item: ClaimAtCommit,
    /// Its holder may claim the item again, and the work that was handed in then stays valid.
    pub may_resume: bool,
}

impl Fate {
    /// Of a claim that has given way to the one that `item` has.
    pub fn replaced(board: BoardId, item: ClaimAtCommit) -> Self {
        Self { standing: Standing::Lost(Loss::Replaced(None)), board, item, may_resume: false }
    }

    /// Says how the item stands now, as in "lead released it".
    pub fn whereabouts(&self) -> String {
        match &self.standing {
            Standing::Lost(Loss::Released { by }) if self.item.state.claim.is_none() => {
                format!("{} released it", clip(by))
            }
            Standing::Lost(Loss::Dropped { by }) => format!("{} closed it unfinished", clip(by)),
            _ => self.item.state.whereabouts(),
        }
    }
}

/// The boards' history, and who is who in it.
#[derive(Clone, Copy)]
pub struct ClaimHistory<'a> {
    pub reader: &'a Reader<'a>,
    pub roster: &'a Roster<'a>,
}

/// A commit that changed an item's state.
struct Transition {
    commit: Commit,
    before: ClaimAtCommit,
    after: ClaimAtCommit,
}

impl ClaimHistory<'_> {
    /// The fate of `line` at the commit `tip`, on the board that most likely issued it. `None` if no board has come
    /// as far as that claim.
    pub fn fate(&self, tip: Oid, line: &ClaimLine) -> Result<Option<Fate>> {
        let tree = self.reader.objects.commit(tip)?.tree;
        let mut boards = Vec::new();
        for board in self.reader.board_ids() {
            boards.extend(self.seen(board, tree, line)?.map(|seen| (seen.likeness_to(line), board)));
        }
        let likeliest = boards.into_iter().rev().max_by_key(|(likeness, _)| *likeness);
        likeliest.map_or(Ok(None), |(_, board)| self.fate_on(board, tip, line))
    }

    pub fn fate_on(&self, board: BoardId, tip: Oid, line: &ClaimLine) -> Result<Option<Fate>> {
        let key = (board, tip, line.clone());
        if let Some(known) = self.reader.fates.borrow_mut().get(&key) {
            return Ok(Some(known));
        }
        let commit = self.reader.objects.commit(tip)?;
        let Some(item) = self.seen(board, commit.tree, line)? else { return Ok(None) };
        let fate = match self.unlogged_end(board, &commit, &item)? {
            Some(end) if item.state.generation < end.generation => {
                self.fate_before_loss_of_log(board, line, &item, &end)?
            }
            _ if item.state.generation < line.generation => None,
            Some(end) => Some(Fate { item: item.after(&end), ..self.fate_shown(board, commit, line, item)? }),
            None => Some(self.fate_shown(board, commit, line, item)?),
        };
        if let Some(fate) = &fate {
            self.reader.fates.borrow_mut().insert(key, fate.clone(), fate.item.item.text.len());
        }
        Ok(fate)
    }

    /// The item has lost its log, so the last version that had it is asked.
    fn fate_before_loss_of_log(
        &self,
        board: BoardId,
        line: &ClaimLine,
        now: &ClaimAtCommit,
        end: &UnloggedEnd,
    ) -> Result<Option<Fate>> {
        let commit = self.reader.objects.commit(end.told_at)?;
        let then = self.seen(board, commit.tree, line)?.filter(|then| then.state.generation >= line.generation);
        let Some(then) = then else { return Ok(None) };
        let item = now.after(end);
        let fate = self.fate_shown(board, commit, line, then)?;
        let standing = match (fate.standing, item.stage()) {
            (Standing::InReview, Stage::InReview) => Standing::InReview,
            (Standing::InReview, Stage::InProgress) => Standing::Ended(End::SentBack),
            (Standing::Live | Standing::InReview, Stage::Done) => Standing::Ended(End::Closed),
            (Standing::Live | Standing::InReview, _) => Standing::Ended(End::Lapsed),
            (standing, _) => standing,
        };
        Ok(Some(Fate { standing, item, ..fate }))
    }

    fn fate_shown(&self, board: BoardId, commit: Commit, line: &ClaimLine, item: ClaimAtCommit) -> Result<Fate> {
        let mut course = Course {
            history: *self,
            board,
            line: line.clone(),
            claim: None,
            standing: Standing::Live,
            was_handed_in: false,
        };
        let (start, turns) = self.turns(board, commit, item.clone(), line)?;
        course.start_at(&start);
        for turn in turns.iter().rev() {
            course.take(turn)?;
        }
        let may_resume = course.may_resume(&item);
        Ok(Fate { standing: course.standing, board, item, may_resume })
    }

    /// `item` as it is at `tip`, with what the commits before add to it.
    pub fn recalled(&self, board: BoardId, tip: Oid, item: ClaimAtCommit) -> Result<ClaimAtCommit> {
        if !item.board_config.rules().capabilities().has_unlogged_ends {
            return Ok(item);
        }
        Ok(match self.unlogged_end(board, &self.reader.objects.commit(tip)?, &item)? {
            Some(end) => item.after(&end),
            None => item,
        })
    }

    /// The commit that made the claim `line`, which the item has at `tip`.
    pub fn claiming_commit(&self, board: BoardId, tip: Oid, line: &ClaimLine) -> Result<Commit> {
        let mut commit = self.reader.objects.commit(tip)?;
        for _ in 0..COMMITS_FOLLOWED {
            let now = self.seen(board, commit.tree, line)?;
            match self.source(board, &commit, now.as_ref(), line)? {
                Some((parent, Some(before))) if before.is_under(line) => commit = parent,
                _ => break,
            }
        }
        Ok(commit)
    }

    /// Who made the claim `line` in the commit `claiming`. A later hand-in may have erased that from the item.
    pub fn holder_at(&self, board: BoardId, claiming: Oid, line: &ClaimLine) -> Result<Option<String>> {
        Ok(self.fate_on(board, claiming, line)?.and_then(|fate| fate.item.state.claim).map(|claim| claim.holder))
    }

    /// The last version of the item that shows `line` as held, else the first that the history has of that generation
    /// or a later one. With it come the changes since, newest first.
    fn turns(
        &self,
        board: BoardId,
        mut commit: Commit,
        mut item: ClaimAtCommit,
        line: &ClaimLine,
    ) -> Result<(ClaimAtCommit, Vec<Transition>)> {
        let mut turns = Vec::new();
        // Back to that end, the item only looks held.
        let mut end: Option<UnloggedEnd> = None;
        for _ in 0..COMMITS_FOLLOWED {
            if item.is_under(line) && item.state.claim.is_some() && item.stage().is_under_way() {
                end = self.unlogged_end(board, &commit, &item)?;
                let Some(end) = &end else { break };
                item = item.after(end);
            }
            let Some((parent, Some(before))) = self.source(board, &commit, Some(&item), line)? else { break };
            if before.state.generation < line.generation {
                break;
            }
            let before = end.as_ref().map_or_else(|| before.clone(), |end| before.after(end));
            end.take_if(|end| end.told_at == parent.id);
            if !before.stands_like(&item) {
                turns.push(Transition { commit, before: before.clone(), after: item });
            }
            (commit, item) = (parent, before);
        }
        Ok((item, turns))
    }

    /// The parent that the item's state came from: one that has the same, else the one with the highest generation.
    fn source(
        &self,
        board: BoardId,
        commit: &Commit,
        item: Option<&ClaimAtCommit>,
        line: &ClaimLine,
    ) -> Result<Option<(Commit, Option<ClaimAtCommit>)>> {
        let mut parents = Vec::new();
        for parent in self.reader.objects.parents_of(commit)? {
            let before = self.seen(board, parent.tree, line)?;
            if before.as_ref().zip(item).is_some_and(|(before, item)| before.stands_like(item)) {
                return Ok(Some((parent, before)));
            }
            parents.push((parent, before));
        }
        Ok(parents.into_iter().rev().max_by_key(|(_, before)| before.as_ref().map(|before| before.state.generation)))
    }

    fn unlogged_end(&self, board: BoardId, commit: &Commit, item: &ClaimAtCommit) -> Result<Option<UnloggedEnd>> {
        self.reader.board_in(board, commit.tree)?.following(commit.id).unlogged_end(&item.item)
    }

    fn seen(&self, board: BoardId, tree: Oid, line: &ClaimLine) -> Result<Option<ClaimAtCommit>> {
        self.reader.board_in(board, tree)?.claim_named(line)
    }
}

/// A claim, followed forward through the changes to its item.
struct Course<'a> {
    history: ClaimHistory<'a>,
    board: BoardId,
    /// The claim, or the one that carries it on.
    line: ClaimLine,
    /// Its holder and lease, as they were last seen.
    claim: Option<Claim>,
    standing: Standing,
    was_handed_in: bool,
}

impl Course<'_> {
    fn start_at(&mut self, item: &ClaimAtCommit) {
        if !item.is_under(&self.line) {
            self.standing = Standing::Lost(Loss::Replaced(None));
            return;
        }
        self.standing = match item.stage() {
            Stage::Done if !item.is_superseded() => Standing::Ended(End::Closed),
            _ if item.is_open() => return self.hold(item),
            _ => Standing::Ended(End::Lapsed),
        };
    }

    fn hold(&mut self, item: &ClaimAtCommit) {
        self.was_handed_in = item.stage() == Stage::InReview;
        self.standing = if self.was_handed_in { Standing::InReview } else { Standing::Live };
        self.line.generation = item.state.generation;
        if let Some(claim) = &item.state.claim {
            self.claim = Some(claim.clone());
            self.line.claim.clone_from(&item.state.claim_id);
        }
    }

    fn take(&mut self, turn: &Transition) -> Result<()> {
        let item = &turn.after;
        let has_same_holder = self
            .claim
            .as_ref()
            .zip(item.state.claim.as_ref())
            .is_some_and(|(ours, now)| same_handle(&ours.holder, &now.holder));
        let is_repair = trailers::values(&turn.commit.message, SETTLES_KEY).next().is_some();
        let is_same_claim = item.is_under(&self.line);
        if has_same_holder && item.is_open() && (is_repair || !is_same_claim && self.may_resume(item)) {
            self.hold(item);
        } else if !is_same_claim {
            self.was_handed_in = false;
            if !self.standing.is_lost() {
                self.standing = Standing::Lost(Loss::Replaced(self.standing.end()));
            }
        } else if self.standing.is_held() || self.standing == Standing::Ended(End::SentBack) {
            self.go_on(turn)?;
        }
        Ok(())
    }

    /// A step under the claim itself.
    fn go_on(&mut self, turn: &Transition) -> Result<()> {
        let (item, stage) = (&turn.after, turn.after.stage());
        let is_dropped = item.is_superseded() || stage == Stage::Dropped;
        if !is_dropped && item.is_open() {
            self.hold(item);
            return Ok(());
        }
        let actor = self.history.roster.actor_of(&turn.commit);
        let by = actor.label().to_owned();
        self.standing = if !is_dropped && stage == Stage::Done {
            Standing::Ended(End::Closed)
        } else if self.waits_for_rework(turn) {
            Standing::Ended(End::SentBack)
        } else if self.is_by_holder(turn)? {
            Standing::Ended(if is_dropped { End::Closed } else { End::GivenUp })
        } else if is_dropped {
            Standing::Lost(Loss::Dropped { by })
        } else if !self.was_handed_in
            && self.claim.as_ref().and_then(|claim| claim.expires).is_some_and(|end| end <= turn.time())
        {
            Standing::Ended(End::Lapsed)
        } else {
            Standing::Lost(Loss::Released { by })
        };
        Ok(())
    }

    /// Some formats have no way back but to the queue, and there only the record tells. That record outlasts a later release.
    fn waits_for_rework(&self, turn: &Transition) -> bool {
        let stage = turn.after.stage();
        let has_moved_on = !self.standing.is_held() && turn.before.stage() != stage;
        self.was_handed_in
            && (stage == Stage::InProgress || !has_moved_on && Journal::of(&turn.after.item).is_back_with_holder())
    }

    fn is_by_holder(&self, turn: &Transition) -> Result<bool> {
        let actor = self.history.roster.actor_of(&turn.commit);
        if self.claim.as_ref().is_some_and(|claim| actor.is(&claim.holder)) {
            return Ok(true);
        }
        if actor.is_agent || actor.is_maintainer || actor.is_registered {
            return Ok(false);
        }
        // Agents that edit by hand under a shared git identity map to no holder, but the claim's commit has their author.
        let claiming = self.history.claiming_commit(self.board, turn.commit.id, &self.line)?;
        Ok(claiming.author == turn.commit.author)
    }

    /// Where a hand-in ends the lease, rework needs a new claim.
    fn may_resume(&self, item: &ClaimAtCommit) -> bool {
        self.was_handed_in && item.board_config.rules().capabilities().replays_log()
    }
}

impl Transition {
    /// The time of its new log entry, else its author date.
    fn time(&self) -> Time {
        let added = self
            .after
            .item
            .logs
            .iter()
            .flat_map(|log| LogEntry::surplus(&log.entries, self.before.item.log(&log.name)));
        let logged = added.filter_map(time_of).max();
        logged.or_else(|| Time::from_timestamp(self.commit.author_date, 0)).unwrap_or_default()
    }
}

fn time_of(entry: &LogEntry) -> Option<Time> {
    match &entry.node {
        Some(node) => node.map()?.get("at")?.timestamp(),
        None => time::timestamp(entry.text.trim_start_matches("- ").split_whitespace().next()?),
    }
}
