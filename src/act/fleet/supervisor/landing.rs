//! A supervisor's changes to the board: all that is due goes in one push.

use super::Supervisor;
use super::under_way::AttemptPhase;
use crate::act::claims::OwnClaim;
use crate::act::fleet::FleetMode;
use crate::act::fleet::events::FleetEvent;
use crate::act::fleet::schedule::{Orders, Start, Tie, Way};
use crate::act::perform::{Answer, Requester, Workplaces, perform_each, require_vacant};
use crate::act::{Landed, Options, Request, Target};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::action::{Action, Proof};
use crate::model::journal::Record;
use crate::model::rules::Rule;

/// After so many in a row, a fleet that is to end when idle stops waiting for the remote to take its pushes.
const MOST_FAILED_PUSHES: usize = 5;

/// A claim that is refused for one of these would be refused on any story.
const OF_THE_WORKER: [Rule; 5] =
    [Rule::ClaimLimit, Rule::WipLimit, Rule::UnknownAgent, Rule::NotHolder, Rule::SignatureRequired];

impl Supervisor<'_, '_> {
    /// False if there was nothing to land, or nothing could be.
    pub(super) fn land(&mut self, orders: &Orders) -> bool {
        let crew = self.crew;
        let has_news =
            !orders.starts.is_empty() || self.attempts.iter().any(|it| matches!(it.phase, AttemptPhase::Reporting(_)));
        if self.look.is_stalled || !has_news && orders.heartbeats.is_empty() {
            return false;
        }
        let is_here = crew.checkout.is_some();
        let is_at_work = self.attempts.iter().any(|it| matches!(it.phase, AttemptPhase::Working { .. }));
        let options = Options {
            timeout: self.timeout(),
            updates_checkout: is_here && has_news && !is_at_work,
            keeps_pages_current: has_news,
            ..crew.options
        };
        let workplaces = if is_here { Workplaces::ThisCheckout } else { Workplaces::Apart };
        let answers = match perform_each(&crew.session, &options, workplaces, self) {
            Ok(answers) => answers,
            Err(error) => {
                self.push_failed(error);
                return false;
            }
        };
        self.failed_pushes = 0;
        self.look.is_fresh = true;
        self.survey_again();
        if answers.is_empty() {
            // The board that was fetched called for nothing. If the clock says otherwise, the next look will tell.
            self.look.renewed.extend(orders.heartbeats.iter().map(|(_, id)| id.clone()));
        }
        answers.into_iter().for_each(|answer| self.heed(answer));
        true
    }

    fn push_failed(&mut self, error: Error) {
        let may_pass = !self.look.is_online || matches!(error.kind, ErrorKind::Offline | ErrorKind::Interrupted);
        self.failed_pushes = if may_pass { 0 } else { self.failed_pushes + 1 };
        self.stall(error);
        let is_hopeless = self.failed_pushes >= MOST_FAILED_PUSHES && self.ends_when_idle();
        if is_hopeless {
            self.code.get_or_insert(2);
        }
        if is_hopeless || self.crew.is_alone() || self.crew.must_stop() {
            let reporting = self.attempts.iter().filter(|it| matches!(it.phase, AttemptPhase::Reporting(_)));
            let ids: Vec<String> = reporting.map(|it| it.id().to_owned()).collect();
            ids.iter().for_each(|id| self.finish(id, false));
        }
    }

    fn heed(&mut self, answer: Answer) {
        let (id, outcome) = (answer.item(), &answer.outcome);
        let is_under_way = self.attempts.iter().any(|it| it.id() == id);
        let action = &answer.request.action;
        if outcome.is_ok() && *action != Action::Heartbeat {
            self.crew.observer.tell(&FleetEvent::Step(outcome));
        }
        match action {
            Action::Heartbeat => drop(self.look.renewed.insert(id.to_owned())),
            Action::Block { owner, .. } => self.note_block(id, outcome.is_ok().then_some(owner)),
            _ if is_under_way => {
                if !outcome.is_ok() && self.is_held(id) {
                    self.hopeless.insert(id.to_owned());
                }
                if !outcome.is_ok() {
                    self.trouble(outcome);
                }
                return self.finish(id, outcome.is_ok());
            }
            _ => return self.heed_start(&answer),
        }
        if !outcome.is_ok() {
            self.trouble(outcome);
        }
    }

    fn heed_start(&mut self, answer: &Answer) {
        let (id, outcome) = (answer.item(), &answer.outcome);
        if !outcome.is_ok() {
            let is_its = |worker: &usize| self.crew.workers[*worker].agent == answer.request.handle;
            match (0..self.crew.workers.len()).find(is_its) {
                Some(worker) if outcome.findings.iter().any(|finding| OF_THE_WORKER.contains(&finding.rule)) => {
                    self.look.resting.insert(worker)
                }
                _ => self.look.passed_over.insert(id.to_owned()),
            };
            return self.start_failed(outcome);
        }
        if self.crew.options.dry_run {
            self.code = Some(0);
            return;
        }
        let is_waiting =
            |this: &Self| this.survey.stories.held.iter().any(|held| held.id == id && held.tie == Tie::Waiting);
        // A claim without an id of its own could not be recorded before it had landed.
        if let Some(claim) = &answer.claim
            && !is_waiting(self)
        {
            match self.propose(claim) {
                Ok(()) => self.survey_again(),
                Err(error) => self.stall(error),
            }
        }
        if !is_waiting(self) {
            self.look.passed_over.insert(id.to_owned());
        }
    }

    fn request(&self, worker: usize, id: &str, action: Action) -> Request {
        let (board, handle) = (Some(self.crew.root.clone()), self.crew.workers[worker].agent.clone());
        Request { action, target: Target::Named(id.to_owned()), board, handle, remark: None }
    }

    /// `None` if nothing has to land for it.
    fn request_to_start(&mut self, Start { worker, id, way }: &Start) -> Result<Option<(Request, Option<Record>)>> {
        let crew = self.crew;
        let action = match (way, self.survey.waiting.get(id)) {
            (Way::Resume, _) => return Ok(None),
            (Way::Rework, Some(claim)) if self.is_held(id) => {
                // Other clones may work under the same handle. Whose note lands first has the story.
                if !crew.options.dry_run {
                    self.record(claim, Some(&self.mark))?;
                }
                let record = Some(Record::TakenUp { generation: claim.line.generation, mark: self.mark.clone() });
                let note = self.request(*worker, id, Action::Note(Proof::default()));
                return Ok(Some((Request { remark: Some("took it up again".into()), ..note }, record)));
            }
            (Way::Reclaim, _) => Action::Reclaim,
            (Way::Claim | Way::Rework, _) => Action::Claim,
        };
        let mut request = self.request(*worker, id, action);
        if let FleetMode::Run { work_tree, remark, .. } = &crew.job.mode {
            if work_tree.is_some() && *way != Way::Rework {
                require_vacant(&crew.folder)?;
            }
            request.remark.clone_from(remark);
        }
        Ok(Some((request, None)))
    }

    pub(super) fn record(&self, claim: &OwnClaim, mark: Option<&str>) -> Result<()> {
        self.crew.dossiers.update(&claim.line.item, |dossier| {
            dossier.claim = Some(claim.clone());
            dossier.checkout.clone_from(&self.crew.checkout);
            dossier.mark = mark.map(str::to_owned).or(dossier.mark.take());
        })
    }
}

impl Requester for Supervisor<'_, '_> {
    fn requests(&mut self, landed: &Landed<'_>) -> Result<Vec<(Request, Option<Record>)>> {
        self.survey_at(landed)?;
        let orders = self.orders(true);
        let mut requests = Vec::new();
        let mut ending = Vec::new();
        for under_way in &self.attempts {
            for entry in under_way.entries(&self.survey, self.crew.job.attempts) {
                let mut request = self.request(under_way.worker, under_way.id(), entry.action);
                if matches!(request.action, Action::Note(_)) {
                    request.target = Target::Salvaged(under_way.id().to_owned());
                }
                request.remark = entry.remark;
                requests.push((request, entry.record));
                ending.push(under_way.id().to_owned());
            }
        }
        for (worker, id) in orders.heartbeats.iter().filter(|(_, id)| !ending.contains(id)) {
            requests.push((self.request(*worker, id, Action::Heartbeat), None));
        }
        for start in &orders.starts {
            if start.way != Way::Resume {
                self.reserved.entry(start.id.clone()).and_modify(|(_, way)| *way = start.way);
            }
            requests.extend(self.request_to_start(start)?);
        }
        Ok(requests)
    }

    fn propose(&mut self, claim: &OwnClaim) -> Result<()> {
        self.record(claim, None)
    }
}
