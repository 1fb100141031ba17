//! An attempt as its supervisor follows it:
//!
//! ```text
//! working -> ended -> salvaging -> reporting -> finished
//!              '--------- handed in -------------^
//! ```

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::Supervisor;
use crate::act::claims::OwnClaim;
use crate::act::fleet::attempt::Attempt;
use crate::act::fleet::conclusion::{Account, BoardEntry, Cause, Conclusion, Exit, conclude};
use crate::act::fleet::dossier::{Lock, SupervisedTree};
use crate::act::fleet::events::{Doing, EndedAttempt, FleetEvent, WorkerStep};
use crate::act::fleet::schedule::{Start, Tie, Way};
use crate::act::fleet::survey::{Sight, Survey, Watched, survey};
use crate::act::fleet::trees::{LOGS, vacant_path};
use crate::act::notes::{ClaimNote, Note, SalvageNote};
use crate::act::salvage::Published;
use crate::act::{Ending, Outcome};
use crate::base::error::{Error, Result};
use crate::base::words::slug;
use crate::model::identity::same_handle;

pub enum Message {
    /// The command on this story has started.
    Running(String),
    Ended(String, Exit),
    Salvaged(String, Result<Option<Published>>),
    Signal,
}

pub struct UnderWay<'a> {
    pub attempt: Attempt<'a>,
    pub worker: usize,
    pub phase: AttemptPhase,
    /// It began during an outage.
    pub is_try: bool,
    /// The story as the attempt found it.
    first: Sight,
    since: Instant,
    _lock: Lock,
}

pub enum AttemptPhase {
    Working {
        is_running: bool,
    },
    Ended(Exit),
    Salvaging(AttemptReport),
    /// The board is still to be told.
    Reporting(AttemptReport),
}

#[derive(Clone)]
pub struct AttemptReport {
    exit: Exit,
    conclusion: Conclusion,
    /// The story's failures with this one, if it counts.
    failures: Option<usize>,
    /// The branch with its work, and what the log is to say of that.
    salvaged: Option<(String, String)>,
    is_work_unpublished: bool,
    cannot_block: bool,
    blocked_for: Option<String>,
}

impl UnderWay<'_> {
    pub fn id(&self) -> &str {
        &self.attempt.claim.line.item
    }

    pub fn seems_to_have_failed(&self, survey: &Survey) -> bool {
        let (AttemptPhase::Ended(exit), Some(last)) = (&self.phase, survey.sights.get(self.id())) else { return false };
        conclude(exit, &self.first, last) != Conclusion::HandedIn
    }

    /// What must land before it is finished. So many `attempts` block a story.
    pub fn entries(&self, survey: &Survey, attempts: usize) -> Vec<BoardEntry> {
        let (AttemptPhase::Reporting(report), Some(story)) = (&self.phase, survey.sights.get(self.id())) else {
            return Vec::new();
        };
        let account = Account {
            reason: report.reason(story),
            salvaged: report.salvaged.as_ref().map(|(branch, remark)| (branch.as_str(), remark.clone())),
            failures: report.failures,
            limit: (!report.cannot_block).then_some(attempts),
            log: self.attempt.log.as_deref(),
        };
        account.entries(story)
    }

    pub fn doing(&self) -> Doing {
        let step = match self.phase {
            AttemptPhase::Working { is_running: false } => WorkerStep::SettingUp,
            AttemptPhase::Working { is_running: true } => WorkerStep::Working,
            _ => WorkerStep::WindingUp,
        };
        Doing::Attempt { id: self.id().to_owned(), title: self.first.title.clone(), step, since: self.since }
    }
}

impl Drop for UnderWay<'_> {
    /// No command may outlive its supervision, even after a panic.
    fn drop(&mut self) {
        self.attempt.is_halted.store(true, Ordering::Relaxed);
    }
}

impl AttemptReport {
    fn reason(&self, story: &Sight) -> String {
        match (self.conclusion, &story.watched) {
            (Conclusion::Blocked, _) => "it is blocked".into(),
            (Conclusion::Lost, Watched::Lost(how)) => how.clone(),
            _ => self.exit.reason(),
        }
    }
}

impl<'a> Supervisor<'_, 'a> {
    pub(super) fn begin(&mut self, Start { worker, id, .. }: &Start) {
        let crew = self.crew;
        let waiting = self.survey.waiting.get(id).cloned().zip(self.survey.sights.get(id).cloned());
        let Some(((claim, first), (lock, way))) = waiting.zip(self.reserved.remove(id)) else {
            self.look.passed_over.insert(id.clone());
            return;
        };
        if crew.options.dry_run {
            crew.observer.tell(&FleetEvent::Step(&Outcome::of(Ending::WouldLand)));
            self.code = Some(0);
            return;
        }
        for held in self.survey.stories.held.iter_mut().filter(|held| held.id == *id) {
            held.tie = Tie::InHand;
        }
        if first.is_blocked && !crew.is_alone() {
            return self.take_in(*worker, claim, first, lock);
        }
        let stem = format!("{}-{}", slug(id).to_lowercase(), claim.line.generation);
        let log = (!crew.is_alone()).then(|| vacant_path(&crew.folder.join(LOGS), &stem, ".log"));
        let (name, title) = (&crew.workers[*worker].name, &first.title);
        crew.observer.tell(&FleetEvent::Started { worker: name, id, title, way, log: log.as_deref() });
        if matches!(way, Way::Resume | Way::Rework) {
            let note = ClaimNote::Resumed { id: id.clone(), is_rework: way == Way::Rework };
            crew.observer.tell(&FleetEvent::Step(&Outcome::noting(Note::Claim(note))));
        }
        self.told.clear();

        let attempt = Attempt { crew, claim, log, is_halted: Arc::default() };
        let (own, sender, id) = (attempt.clone(), self.sender.clone(), id.clone());
        let work = move || {
            let on_start = || drop(sender.send(Message::Running(id.clone())));
            let exit = without_panic(|| Ok(own.work(&on_start)));
            let exit = exit.unwrap_or_else(|error| Exit::never_ran("its supervisor failed", error));
            drop(sender.send(Message::Ended(id, exit)));
        };
        let phase = match std::thread::Builder::new().spawn_scoped(self.scope, work) {
            Ok(_) => AttemptPhase::Working { is_running: false },
            Err(error) => {
                AttemptPhase::Ended(Exit::never_ran("its supervisor failed", Error::io("start a thread", error)))
            }
        };
        let (is_try, since) = (self.outage.is_on(), Instant::now());
        self.attempts.push(UnderWay { attempt, worker: *worker, phase, is_try, first, since, _lock: lock });
    }

    /// Sees to the attempts of a supervisor that was killed, where they cannot simply go on.
    pub(super) fn take_in_leftovers(&mut self) {
        let crew = self.crew;
        for dossier in crew.dossiers.all() {
            let Some(SupervisedTree { claim, .. }) = dossier.trees.into_iter().rfind(|tree| tree.is_open) else {
                continue;
            };
            let id = &claim.line.item;
            let worker = crew.workers.iter().position(|worker| same_handle(&worker.name, &claim.holder));
            let Some(worker) = worker else { continue };
            if self.survey.sights.contains_key(id) {
                continue;
            }
            let Ok(Some(lock)) = crew.dossiers.lock_story(id) else { continue };
            let seen = crew.landed(|landed| survey(crew, landed, &[&claim]));
            match seen.ok().and_then(|mut seen| seen.sights.remove(id)) {
                Some(Sight { watched: Watched::Held, .. }) | None => {}
                Some(Sight { watched: Watched::HandedIn, .. }) => self.close_tree(&claim),
                Some(story) => {
                    self.survey.stories.offers.retain(|offer| offer.id != *id);
                    self.survey.sights.insert(id.clone(), story.clone());
                    self.take_in(worker, claim, story, lock);
                }
            }
        }
    }

    fn take_in(&mut self, worker: usize, claim: OwnClaim, first: Sight, lock: Lock) {
        let attempt = Attempt { crew: self.crew, claim, log: None, is_halted: Arc::default() };
        let phase = AttemptPhase::Ended(Exit { code: 1, cause: Cause::Abandoned });
        let since = Instant::now();
        self.attempts.push(UnderWay { attempt, worker, phase, is_try: false, first, since, _lock: lock });
    }

    fn under_way(&mut self, id: &str) -> Option<&mut UnderWay<'a>> {
        self.attempts.iter_mut().find(|it| it.id() == id)
    }

    pub(super) fn receive(&mut self, message: Message) {
        match message {
            Message::Running(id) => self.enter(&id, AttemptPhase::Working { is_running: true }),
            Message::Ended(id, exit) => {
                self.look.is_fresh = false;
                self.enter(&id, AttemptPhase::Ended(exit));
            }
            Message::Salvaged(id, salvaged) => self.note_salvage(&id, salvaged),
            Message::Signal => {}
        }
    }

    fn enter(&mut self, id: &str, phase: AttemptPhase) {
        if let Some(under_way) = self.under_way(id) {
            under_way.phase = phase;
        }
    }

    /// Takes each attempt as far as the latest survey lets it go.
    pub(super) fn follow_attempts(&mut self) {
        let now = self.crew.session.now();
        let ids: Vec<String> = self.attempts.iter().map(|it| it.id().to_owned()).collect();
        for id in &ids {
            let Some(under_way) = self.attempts.iter().find(|it| it.id() == id) else { continue };
            let Some(story) = self.survey.sights.get(id) else { continue };
            match &under_way.phase {
                AttemptPhase::Working { .. } => {
                    let was_not_renewed = self.look.is_stalled || self.look.renewed.contains(id);
                    let has_lapsed = was_not_renewed && story.lease.is_some_and(|lease| lease.has_run_out(now));
                    if has_lapsed || matches!(story.watched, Watched::Lost(_)) {
                        under_way.attempt.is_halted.store(true, Ordering::Relaxed);
                    }
                }
                AttemptPhase::Ended(exit) => {
                    let (exit, conclusion) = (exit.clone(), conclude(exit, &under_way.first, story));
                    self.wind_up(id, exit, conclusion, story.failures);
                }
                AttemptPhase::Reporting(_) if under_way.entries(&self.survey, self.crew.job.attempts).is_empty() => {
                    self.finish(id, true);
                }
                AttemptPhase::Salvaging(_) | AttemptPhase::Reporting(_) => {}
            }
        }
    }

    fn wind_up(&mut self, id: &str, exit: Exit, conclusion: Conclusion, earlier_failures: usize) {
        // An agent that cannot push says nothing about its story.
        let counts = conclusion == Conclusion::Failed && !self.outage.is_on() && self.look.is_online;
        let report = AttemptReport {
            exit,
            conclusion,
            failures: counts.then_some(earlier_failures + 1),
            salvaged: None,
            is_work_unpublished: false,
            cannot_block: false,
            blocked_for: None,
        };
        let (sender, scope) = (self.sender.clone(), self.scope);
        let Some(under_way) = self.under_way(id) else { return };
        if conclusion == Conclusion::HandedIn {
            under_way.phase = AttemptPhase::Reporting(report);
            self.outage.note_success();
            return self.finish(id, true);
        }
        under_way.phase = AttemptPhase::Salvaging(report);
        let (attempt, is_try, own_id) = (under_way.attempt.clone(), under_way.is_try, id.to_owned());
        let salvage = move || drop(sender.send(Message::Salvaged(own_id, without_panic(|| attempt.salvage()))));
        if let Err(error) = std::thread::Builder::new().spawn_scoped(scope, salvage) {
            self.note_salvage(id, Err(Error::io("start a thread", error)));
        }
        match conclusion {
            Conclusion::Blocked => self.outage.note_success(),
            Conclusion::Failed if self.look.is_online => self.note_failure(Some(id), is_try),
            Conclusion::NeverRan => self.note_failure(None, is_try),
            _ => {}
        }
    }

    fn note_failure(&mut self, story: Option<&str>, is_try: bool) {
        let Some(pause) = self.outage.note_failure(story, is_try, self.start.elapsed()) else { return };
        if self.ends_when_idle() {
            self.code.get_or_insert(if self.outage.is_of_set_up() { 2 } else { 1 });
        }
        self.crew.observer.tell(&FleetEvent::Outage { pause: self.code.is_none().then_some(pause) });
    }

    fn note_salvage(&mut self, id: &str, salvaged: Result<Option<Published>>) {
        let observer = self.crew.observer;
        self.look.is_stalled = false;
        let Some(under_way) = self.under_way(id) else { return };
        let AttemptPhase::Salvaging(report) = &under_way.phase else { return };
        let mut report = report.clone();
        match salvaged {
            Ok(None) => {}
            Ok(Some(published)) => {
                observer.tell(&FleetEvent::Step(&Outcome::noting(Note::Salvage(published.note(id, false)))));
                report.salvaged = Some((published.branch.clone(), published.remark()));
            }
            Err(error) => {
                report.is_work_unpublished = true;
                let unpublished =
                    |tree: SupervisedTree| SalvageNote::NotPublished { id: id.to_owned(), folder: tree.folder };
                let warnings = under_way.attempt.tree().map(unpublished).map(Note::Salvage).into_iter().collect();
                observer.tell(&FleetEvent::Trouble(&Outcome { warnings, ..Outcome::failed(error) }));
            }
        }
        under_way.phase = AttemptPhase::Reporting(report);
    }

    /// `owner` is whom the story now waits for, unless it could not be blocked.
    pub(super) fn note_block(&mut self, id: &str, owner: Option<&String>) {
        if owner.is_none() {
            self.hopeless.insert(id.to_owned());
        }
        if let Some(UnderWay { phase: AttemptPhase::Reporting(report), .. }) = self.under_way(id) {
            report.cannot_block = true;
            report.blocked_for = owner.cloned();
        }
    }

    /// Frees the worker. `is_reported` unless the board could not be told.
    pub(super) fn finish(&mut self, id: &str, is_reported: bool) {
        let crew = self.crew;
        let Some(at) = self.attempts.iter().position(|it| it.id() == id) else { return };
        let under_way = self.attempts.remove(at);
        let AttemptPhase::Reporting(report) = &under_way.phase else { return };
        let (claim, story) = (&under_way.attempt.claim, self.survey.sights.get(id).unwrap_or(&under_way.first));
        let reason = report.reason(story);
        // The next supervisor here sees to what this one gives up on.
        if is_reported && !(report.is_work_unpublished && crew.must_stop()) {
            self.close_tree(claim);
        }
        self.explain(&under_way, report, &reason, is_reported);

        let is_cut_off = report.conclusion == Conclusion::Lost || matches!(report.exit.cause, Cause::Halted);
        let finished = EndedAttempt {
            worker: crew.workers[under_way.worker].name.clone(),
            id: id.to_owned(),
            conclusion: report.conclusion,
            reason,
            error: if let Cause::NeverRan(_, error) = &report.exit.cause { Some(error.clone()) } else { None },
            took: under_way.since.elapsed(),
            salvaged: report.salvaged.as_ref().map(|(branch, _)| branch.clone()),
            log: under_way.attempt.log.clone().filter(|log| log.exists()),
            blocked_for: report.blocked_for.clone(),
        };
        self.tally.add(&finished);
        crew.observer.tell(&FleetEvent::Ended(&finished));
        if crew.is_alone() {
            self.code = Some(if is_cut_off { 1 } else { report.exit.code });
        }
        self.free_since[under_way.worker] = self.start.elapsed();
        self.is_survey_stale = true;
        self.swept = None;
    }

    /// What a person who watches one attempt needs to hear at its end.
    fn explain(&self, under_way: &UnderWay<'_>, report: &AttemptReport, reason: &str, is_reported: bool) {
        let (crew, id) = (self.crew, under_way.id().to_owned());
        let error = match (&report.exit.cause, report.conclusion) {
            (_, Conclusion::HandedIn) => return,
            (_, Conclusion::Lost) => Some(Error::usage(format!("the claim on {id} is lost: {reason}"))),
            (Cause::Halted | Cause::OutOfTime(_), _) => Some(Error::usage(format!("{id} is not finished: {reason}"))),
            (Cause::NeverRan(_, error), _) => Some(error.clone()),
            _ => None,
        };
        if let Some(error) = error {
            crew.observer.tell(&FleetEvent::Step(&Outcome::failed(error)));
        }
        let tree = under_way.attempt.tree().filter(SupervisedTree::exists).map(|tree| tree.folder);
        if !is_reported && self.is_held(&id) {
            let folder = tree.unwrap_or_else(|| crew.session.environment.here.clone());
            return crew
                .observer
                .tell(&FleetEvent::Trouble(&Outcome::noting(Note::Claim(ClaimNote::NotReleased { id, folder }))));
        }
        let note = match tree {
            Some(folder) if !report.is_work_unpublished => Note::Salvage(SalvageNote::LeftInWorkTree(folder)),
            None if crew.checkout.is_some() => Note::Claim(ClaimNote::NotSalvaged { id }),
            _ => return,
        };
        crew.observer.tell(&FleetEvent::Step(&Outcome::noting(note)));
    }

    /// If this fails, the next supervisor salvages once more, which does no harm.
    fn close_tree(&self, claim: &OwnClaim) {
        let _ = self.crew.dossiers.update(&claim.line.item, |dossier| {
            dossier.trees.iter_mut().filter(|tree| tree.claim.line == claim.line).for_each(|tree| tree.is_open = false);
        });
    }
}

/// The supervisor waits for each thread's message, so one must come whatever happens.
fn without_panic<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err(Error::io("go on with the attempt", "internal error")))
}
