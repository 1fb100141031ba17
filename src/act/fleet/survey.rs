//! One look at the board for all workers: what the schedule needs, and how each attempt's story stands.

use std::collections::HashMap;
use std::sync::Arc;

use super::Crew;
use super::dossier::Dossier;
use super::schedule::{Holding, LeaseTimes, Offer, Stories, Tie};
use crate::act::Landed;
use crate::act::claims::{Memory, OwnClaim, Workplace};
use crate::base::error::Result;
use crate::boards::Stage;
use crate::git::Oid;
use crate::model::item::Item;
use crate::model::journal::Journal;
use crate::query::board::OpenBoard;
use crate::query::cards::Listed;
use crate::snapshot::{ClaimAtCommit, End, Standing};

#[derive(Default)]
pub struct Survey {
    /// The board branch's and the default branch's.
    pub tips: Option<(Oid, Oid)>,
    pub stories: Stories,
    /// For the stories in hand, and those that wait for a worker. By id.
    pub sights: HashMap<String, Sight>,
    /// The claims that wait for a worker, by id.
    pub waiting: HashMap<String, OwnClaim>,
}

/// A story, as it stands for one claim.
#[derive(Debug, Clone)]
pub struct Sight {
    pub watched: Watched,
    pub title: String,
    pub status: String,
    pub is_blocked: bool,
    pub lease: Option<LeaseTimes>,
    pub times_sent_back: usize,
    pub failures: usize,
    /// Who is asked when it fails too often.
    pub owner: String,
    pub item: Option<Arc<Item>>,
}

/// What a claim's standing means for its command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Watched {
    Held,
    /// It is in review or closed, or back with no lease.
    HandedIn,
    /// The command itself has ended the claim. Nobody has made another, if it `is_free`.
    GivenUp {
        is_free: bool,
    },
    /// It says how.
    Lost(String),
}

impl Sight {
    pub fn mentions(&self, text: &str) -> bool {
        self.item.as_ref().is_some_and(|item| item.text.contains(text))
    }

    fn of_nothing() -> Self {
        Self {
            watched: Watched::Lost("the item is gone".into()),
            title: String::new(),
            status: String::new(),
            is_blocked: false,
            lease: None,
            times_sent_back: 0,
            failures: 0,
            owner: String::new(),
            item: None,
        }
    }
}

/// `in_hand` are the claims of the attempts that are under way.
pub fn survey(crew: &Crew<'_>, landed: &Landed<'_>, in_hand: &[&OwnClaim]) -> Result<Survey> {
    let board = &landed.open(crew.board(landed)?)?;
    Workplace::with(landed, None, |place, memory| {
        let surveyor = Surveyor { crew, landed, board, place, memory };
        let mut survey = Survey { tips: Some((landed.tip.commit, landed.code_tip())), ..Survey::default() };
        for claim in in_hand {
            survey.sights.insert(claim.line.item.clone(), surveyor.sight(claim)?);
        }
        for listed in board.cards.iter() {
            match listed.summary.card.stage {
                Stage::InReview => survey.stories.in_review += 1,
                Stage::InProgress => surveyor.add_holding(listed, &mut survey)?,
                _ => {}
            }
        }
        survey.stories.offers = surveyor.offers(&survey);
        Ok(survey)
    })
}

struct Surveyor<'a, 'm> {
    crew: &'a Crew<'a>,
    landed: &'a Landed<'a>,
    board: &'a OpenBoard<'a>,
    place: &'a Workplace<'a>,
    memory: &'a Memory<'m>,
}

impl Surveyor<'_, '_> {
    fn sight(&self, claim: &OwnClaim) -> Result<Sight> {
        let fate = self.place.history.fate_on(self.board.at.id, self.landed.tip.commit, &claim.line)?;
        let Some(fate) = fate else { return Ok(Sight::of_nothing()) };
        let ClaimAtCommit { id, item, state, .. } = &fate.item;
        let journal = Journal::of(item);
        let is_taken = |mark: &str| self.crew.dossiers.read(id).mark.as_deref() != Some(mark);
        let watched = match (&fate.standing, fate.standing.end()) {
            (Standing::Live, _) if journal.taken_up_by(state.generation).is_some_and(is_taken) => {
                Watched::Lost("it was sent back, and another supervisor took it up".into())
            }
            (Standing::Live, _) => Watched::Held,
            (Standing::InReview | Standing::Ended(End::SentBack), _) | (_, Some(End::Closed)) => Watched::HandedIn,
            (standing, Some(End::GivenUp)) => Watched::GivenUp { is_free: !standing.is_lost() },
            _ => Watched::Lost(fate.whereabouts()),
        };
        let card = self.board.rules().card(item);
        let owner = item.fields.get("owner").and_then(|node| node.text()).map(str::to_owned).or(card.acceptance_owner);
        let owner = owner.or_else(|| self.landed.settings.maintainers.first().cloned());
        Ok(Sight {
            lease: if watched == Watched::Held { lease_of(&fate.item) } else { None },
            watched,
            title: card.title,
            status: state.status.clone(),
            is_blocked: state.blocked || card.blocker.is_some(),
            times_sent_back: journal.records().filter(|record| record.sends_back()).count(),
            failures: journal.marks().failures,
            owner: owner.unwrap_or_else(|| self.place.actor(None).label().to_owned()),
            item: Some(Arc::clone(item)),
        })
    }

    fn is_worker(&self, worker: usize, handle: &str) -> bool {
        self.crew.workers[worker].is(handle, self.place)
    }

    fn worker_named(&self, handle: &str) -> Option<usize> {
        (0..self.crew.workers.len()).find(|worker| self.is_worker(*worker, handle))
    }

    fn add_holding(&self, listed: &Listed, survey: &mut Survey) -> Result<()> {
        let (id, summary) = (&listed.summary.id, &listed.summary);
        let may_be_ours = summary.holder.as_ref().map_or(summary.generation > 0, |it| self.worker_named(it).is_some());
        let story = if may_be_ours { self.board.at.claim_on(id)? } else { None };
        let Some(story) = story else { return Ok(()) };
        let Some(holder) = self.holder_of(&story)? else { return Ok(()) };
        let Some(worker) = self.worker_named(&holder) else { return Ok(()) };
        let is_agent = self.crew.workers[worker].agent.is_some();
        let claim = OwnClaim { line: story.state.line(id), holder, is_agent, origin: None };

        let tie = match survey.sights.get(id) {
            Some(sight) if sight.watched == Watched::Held => Tie::InHand,
            Some(_) => return Ok(()),
            None => self.tie(listed, &story, &self.crew.dossiers.read(id))?,
        };
        if tie == Tie::Elsewhere && summary.holder.is_none() {
            return Ok(());
        }
        if matches!(tie, Tie::Waiting | Tie::SentBack) {
            survey.sights.insert(id.clone(), self.sight(&claim)?);
            survey.waiting.insert(id.clone(), claim);
        }
        survey.stories.held.push(Holding { id: id.clone(), worker, tie, lease: lease_of(&story) });
        Ok(())
    }

    /// Where a hand-in ends the lease, it is whoever had that.
    fn holder_of(&self, story: &ClaimAtCommit) -> Result<Option<String>> {
        if let Some(claim) = &story.state.claim {
            return Ok(Some(claim.holder.clone()));
        }
        let (history, board, line) = (self.place.history, self.board.at.id, &story.state.line(&story.id));
        let fate = history.fate_on(board, self.landed.tip.commit, line)?;
        if fate.is_none_or(|fate| fate.standing != Standing::Ended(End::SentBack)) {
            return Ok(None);
        }
        let claiming = history.claiming_commit(board, self.landed.tip.commit, line)?;
        history.holder_at(board, claiming.id, line)
    }

    fn tie(&self, listed: &Listed, story: &ClaimAtCommit, dossier: &Dossier) -> Result<Tie> {
        let (state, checkout) = (&story.state, self.crew.checkout.as_ref());
        let is_other_story = self.crew.only.as_ref().is_some_and(|only| *only != story.id);
        let cannot_be_renewed =
            !self.board.rules().capabilities().has_heartbeats && listed.summary.has_expired(self.landed.guard.now);
        // A fleet frees its worker from a blocked story. For `run` that would be no story at all.
        let is_stuck = listed.summary.card.blocker.is_some() && (self.crew.is_alone() || state.claim.is_none());
        if is_other_story || cannot_be_renewed || is_stuck || listed.is_in_doubt {
            return Ok(Tie::Elsewhere);
        }
        if state.claim.is_none() {
            return Ok(Tie::SentBack);
        }
        let journal = Journal::of(&story.item);
        if let Some(mark) = journal.taken_up_by(state.generation)
            && dossier.mark.as_deref() != Some(mark)
        {
            return Ok(Tie::Elsewhere);
        }
        let is_recorded = dossier.claim.as_ref().is_some_and(|claim| story.is_under(&claim.line));
        let is_remembered =
            checkout.is_some() && self.memory.of_work_tree().is_some_and(|own| own.line == state.line(&story.id));
        let was_reviewed = journal.last_reviewed().is_some_and(|hand_in| hand_in.generation == state.generation);
        // Where rework needs a new claim, that claim has taken it up.
        let is_back = journal.is_back_with_holder() && !self.board.rules().capabilities().replays_log();
        Ok(if is_back && (was_reviewed || is_recorded || is_remembered) {
            Tie::SentBack
        } else if is_remembered || is_recorded && dossier.checkout.as_ref().is_none_or(|it| Some(it) == checkout) {
            Tie::Waiting
        } else {
            Tie::Elsewhere
        })
    }

    fn offers(&self, survey: &Survey) -> Vec<Offer> {
        let (cards, now) = (&self.board.cards, self.landed.guard.now);
        let is_untouched = |listed: &&Listed| !survey.sights.contains_key(&listed.summary.id);
        let offer = |listed: &Listed| Offer {
            id: listed.summary.id.clone(),
            is_reclaim: listed.summary.has_expired(now),
            failures: listed.summary.work.failures,
            reserved_for: None,
        };
        // A story that is named is asked for whatever is in its way, so that the refusal says what that is.
        if let Some(only) = &self.crew.only {
            return cards.get(only).into_iter().filter(is_untouched).map(offer).collect();
        }
        let may_reclaim = |listed: &Listed| {
            let summary = &listed.summary;
            let is_sound = summary.card.blocker.is_none() && !listed.is_in_doubt;
            !self.crew.is_alone() && summary.card.stage == Stage::InProgress && summary.has_expired(now) && is_sound
        };
        let mut offers = Vec::new();
        for listed in cards.best_first(&self.crew.job.filter).into_iter().filter(is_untouched) {
            if may_reclaim(listed) {
                offers.push(offer(listed));
            } else if cards.obstacle(listed).is_none() {
                let may_take = |worker: &usize| !listed.is_reserved_for_others(&|it| self.is_worker(*worker, it));
                let is_reserved = listed.is_reserved_for_others(&|_| false);
                let reserved_for = is_reserved.then(|| (0..self.crew.workers.len()).filter(may_take).collect());
                offers.push(Offer { reserved_for, ..offer(listed) });
            }
        }
        offers
    }
}

fn lease_of(story: &ClaimAtCommit) -> Option<LeaseTimes> {
    let claim = story.state.claim.as_ref()?;
    let end = claim.expires?;
    // A lease that cannot be renewed is due only at its end.
    let has_heartbeats = story.board_config.rules().capabilities().has_heartbeats;
    Some(LeaseTimes { renewed: if has_heartbeats { claim.heartbeat? } else { end }, end })
}
