//! The loop of a supervisor. It alone talks to the board, so one fetch serves all workers and their changes share pushes.

mod landing;
mod under_way;

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;
use std::time::{Duration, Instant};

use self::under_way::{AttemptPhase, Message, UnderWay};
use super::dossier::Lock;
use super::events::{Doing, FleetEvent, FleetOverview, Hindrance, Tally};
use super::outage::Outage;
use super::schedule::{self, Activity, Clock, Limits, Orders, Tie, Way};
use super::survey::{Survey, Watched, survey};
use super::{Crew, FleetMode, Shift, clean};
use crate::act::perform::best;
use crate::act::{Ending, Landed, Outcome, fetch_board};
use crate::base::error::{Error, Result};
use crate::git::{Oid, deadline_after};

/// How soon a fleet tries again after a fetch or a push has failed.
const LONGEST_RETRY: Duration = Duration::from_secs(15);
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(5);

pub fn supervise(crew: &Crew<'_>) -> Result<Shift> {
    let (sender, messages) = mpsc::channel();
    let waker = sender.clone();
    crew.interrupts.on_each(move || drop(waker.send(Message::Signal)));
    if !crew.is_alone() {
        let workers: Vec<String> = crew.workers.iter().map(|worker| worker.name.clone()).collect();
        crew.observer.tell(&FleetEvent::Began { workers: &workers, folder: &crew.folder });
    }
    std::thread::scope(|scope| Supervisor::new(crew, scope, sender).run(&messages))
}

struct Supervisor<'s, 'a> {
    crew: &'a Crew<'a>,
    scope: &'s Scope<'s, 'a>,
    sender: Sender<Message>,
    start: Instant,
    /// It tells this supervisor's taking up of a story from another's.
    mark: String,
    attempts: Vec<UnderWay<'a>>,
    /// For each worker, when it last became free.
    free_since: Vec<Duration>,
    /// The locks of stories that are about to be started, with the way they were come by.
    reserved: HashMap<String, (Lock, Way)>,
    survey: Survey,
    /// An attempt has finished since.
    is_survey_stale: bool,
    look: Look,
    next_look: Instant,
    outage: Outage,
    /// Stories that could be neither blocked nor released when they had to be. They would fail here for ever.
    hopeless: HashSet<String>,
    /// The troubles that have been told, since things last went well.
    told: HashSet<String>,
    /// Pushes in a row that failed though the remote answers.
    failed_pushes: usize,
    /// The tips when work trees were last seen to, unless an attempt has left one since.
    swept: Option<(Oid, Oid)>,
    stops_seen: usize,
    tally: Tally,
    /// Once it is known, nothing more is started.
    code: Option<u8>,
}

/// What holds from one fetch to the next.
#[derive(Default)]
struct Look {
    is_online: bool,
    /// No attempt has ended since the board was fetched.
    is_fresh: bool,
    /// A push has failed, and the next waits for another look.
    is_stalled: bool,
    passed_over: HashSet<String>,
    renewed: HashSet<String>,
    resting: HashSet<usize>,
}

impl<'s, 'a> Supervisor<'s, 'a> {
    fn new(crew: &'a Crew<'a>, scope: &'s Scope<'s, 'a>, sender: Sender<Message>) -> Self {
        Self {
            crew,
            scope,
            sender,
            start: Instant::now(),
            mark: format!("s-{:08x}", fastrand::u32(..)),
            attempts: Vec::new(),
            free_since: vec![Duration::ZERO; crew.workers.len()],
            reserved: HashMap::new(),
            survey: Survey::default(),
            is_survey_stale: false,
            look: Look { is_online: crew.is_online, is_fresh: crew.is_online, ..Look::default() },
            next_look: deadline_after(crew.job.every),
            outage: Outage::default(),
            hopeless: HashSet::new(),
            told: HashSet::new(),
            failed_pushes: 0,
            swept: None,
            stops_seen: 0,
            tally: Tally::default(),
            code: None,
        }
    }

    fn run(mut self, messages: &Receiver<Message>) -> Result<Shift> {
        let mut is_new_look = true;
        loop {
            self.heed_signals();
            if Instant::now() >= self.next_look {
                self.fetch();
                is_new_look = true;
            }
            let gathers_until = self.turn(std::mem::take(&mut is_new_look));
            self.crew.observer.show(self.overview());
            if self.attempts.is_empty()
                && let Some(code) = self.ending(gathers_until.is_some())?
            {
                self.sweep();
                return Ok(Shift { code, tally: self.tally });
            }
            let pause_end = self.outage.pause_end().filter(|end| *end > self.start.elapsed());
            let wake =
                gathers_until.into_iter().chain(pause_end).map(|at| self.start + at).fold(self.next_look, Ord::min);
            let first = messages.recv_timeout(wake.saturating_duration_since(Instant::now()));
            for message in first.into_iter().chain(messages.try_iter()) {
                self.receive(message);
            }
        }
    }

    fn heed_signals(&mut self) {
        let stops = self.crew.interrupts.stops().min(2);
        if stops > self.stops_seen {
            self.stops_seen = stops;
            self.look.is_stalled = false;
            self.code.get_or_insert(if self.crew.is_alone() { super::family::STOPPED } else { 0 });
            self.crew.observer.tell(&FleetEvent::Stopping { is_at_once: stops > 1 });
        }
    }

    fn fetch(&mut self) {
        let fetched = fetch_board(&self.crew.session, self.timeout());
        if fetched.is_ok() && !self.look.is_online {
            self.told.clear();
            self.crew.observer.tell(&FleetEvent::Reconnected);
        }
        self.look = Look { is_online: fetched.is_ok(), is_fresh: true, ..Look::default() };
        self.next_look = deadline_after(self.crew.job.every);
        if let Err(error) = fetched {
            self.trouble(&Outcome::failed(error));
        }
    }

    /// Does all that can be done now. Gives the time until which claims are held back, if they are.
    fn turn(&mut self, is_new_look: bool) -> Option<Duration> {
        self.survey_again();
        // An attempt fails only by a board that was fetched after it had ended.
        if !self.look.is_fresh && self.attempts.iter().any(|it| it.seems_to_have_failed(&self.survey)) {
            self.fetch();
            self.survey_again();
        }
        if is_new_look && !self.crew.is_alone() && self.look.is_online {
            self.take_in_leftovers();
        }
        let gathers_until = loop {
            self.follow_attempts();
            if std::mem::take(&mut self.is_survey_stale) {
                self.survey_again();
            }
            let locks = self.reserved.len();
            let orders = self.orders(false);
            let resumed: Vec<_> = orders.starts.iter().filter(|start| start.way == Way::Resume).collect();
            if resumed.is_empty() {
                if !self.land(&orders) {
                    break orders.gathers_until;
                }
            } else if self.reserved.len() > locks {
                // Whoever had the lock may have finished the story since the survey.
                self.survey_again();
            } else {
                resumed.into_iter().for_each(|start| self.begin(start));
            }
        };
        self.reserved.clear();
        self.follow_attempts();
        if is_new_look {
            self.sweep();
        }
        self.next_look = self.next_look.min(deadline_after(self.longest_pause()));
        gathers_until
    }

    /// While the board cannot be read, claims stand as they did. Their heartbeats fail, so they are lost in the end.
    fn survey_again(&mut self) {
        if let Err(error) = self.crew.landed(|landed| self.survey_at(landed)) {
            self.stall(error);
        }
    }

    fn survey_at(&mut self, landed: &Landed<'_>) -> Result<()> {
        let in_hand: Vec<_> = self.attempts.iter().map(|it| &it.attempt.claim).collect();
        self.survey = survey(self.crew, landed, &in_hand)?;
        self.survey.stories.offers.sort_by_key(|offer| self.outage.rank(&offer.id));
        Ok(())
    }

    /// The schedule's orders, with a lock on each story that they start.
    fn orders(&mut self, will_push: bool) -> Orders {
        let will_push = will_push || self.attempts.iter().any(|it| matches!(it.phase, AttemptPhase::Reporting(_)));
        self.look.passed_over.extend(self.hopeless.iter().cloned());
        loop {
            let clock = Clock { time: self.crew.session.now(), running: self.start.elapsed() };
            let limits = Limits {
                room: self.room(),
                max_waiting: self.max_waiting(),
                may_hold_several: self.crew.is_alone(),
                passed_over: &self.look.passed_over,
                renewed: &self.look.renewed,
            };
            let orders = schedule::decide(&self.survey.stories, &self.activities(), &limits, clock, will_push);
            let passed_over = self.look.passed_over.len();
            for start in &orders.starts {
                self.reserve(&start.id, start.way);
            }
            if self.look.passed_over.len() == passed_over {
                return orders;
            }
        }
    }

    fn reserve(&mut self, id: &str, way: Way) {
        if self.reserved.contains_key(id) {
            return;
        }
        let error = match self.crew.dossiers.lock_story(id) {
            Ok(Some(lock)) => {
                self.reserved.insert(id.to_owned(), (lock, way));
                return;
            }
            Ok(None) if self.crew.only.is_none() => None,
            Ok(None) => Some(
                Error::usage(format!("another `run` or `fleet` in this clone works on {id}"))
                    .hint("wait for it, or leave out the id to take another story."),
            ),
            Err(error) => Some(error),
        };
        self.look.passed_over.insert(id.to_owned());
        if let Some(error) = error {
            self.start_failed(&Outcome::failed(error));
        }
    }

    fn room(&self) -> usize {
        let has_had_its_story = self.crew.is_alone() && !self.attempts.is_empty();
        if self.code.is_some() || has_had_its_story || !self.look.is_online || self.look.is_stalled {
            return 0;
        }
        self.outage.room(self.start.elapsed(), self.attempts.iter().any(|it| it.is_try))
    }

    fn max_waiting(&self) -> Option<usize> {
        if let FleetMode::Fleet { max_waiting, .. } = self.crew.job.mode { max_waiting } else { None }
    }

    fn ends_when_idle(&self) -> bool {
        !matches!(self.crew.job.mode, FleetMode::Fleet { until_idle: false, .. })
    }

    fn activities(&self) -> Vec<Activity> {
        let mut activities: Vec<Activity> = self.free_since.iter().map(|&since| Activity::Free { since }).collect();
        self.look.resting.iter().for_each(|worker| activities[*worker] = Activity::Resting);
        self.attempts.iter().for_each(|it| activities[it.worker] = Activity::Busy);
        activities
    }

    /// The exit code, if a supervisor with nothing under way is to end.
    fn ending(&mut self, is_gathering: bool) -> Result<Option<u8>> {
        if self.code.is_some() {
            return Ok(self.code);
        }
        if self.crew.is_alone() {
            let outcome = self.crew.landed(|landed| self.why_nothing_starts(landed))?;
            self.crew.observer.tell(&FleetEvent::Step(&outcome));
            return Ok(Some(outcome.exit_code()));
        }
        if !self.ends_when_idle() || is_gathering || !self.look.is_online || self.look.is_stalled {
            return Ok(None);
        }
        if !self.look.is_fresh {
            self.next_look = Instant::now();
            return Ok(None);
        }
        Ok(Some(0))
    }

    fn why_nothing_starts(&self, landed: &Landed<'_>) -> Result<Outcome> {
        let (crew, agent) = (self.crew, self.crew.workers.first().and_then(|worker| worker.agent.as_deref()));
        let why = best(landed, &[crew.board(landed)?], &crew.job.filter, agent)?.err().unwrap_or_else(|| {
            Error::usage("there is nothing to claim that no other supervisor has").hint("try again later.")
        });
        Ok(Outcome::of(Ending::NothingToClaim(why)))
    }

    /// How long the board may go unwatched.
    fn longest_pause(&self) -> Duration {
        let now = self.crew.session.now();
        let has_trouble = !self.look.is_online || self.look.is_stalled;
        let kept = self.survey.stories.held.iter().filter(|held| held.tie != Tie::Elsewhere);
        let leases = kept.filter_map(|held| held.lease).filter(|lease| !lease.has_run_out(now));
        let longest = if has_trouble { LONGEST_RETRY } else { Duration::MAX };
        leases.map(|lease| lease.longest_pause(now)).fold(longest, Ord::min)
    }

    /// A network that hangs must not keep a command running long past its lease.
    fn timeout(&self) -> Duration {
        let now = self.crew.session.now();
        let working = self.attempts.iter().filter(|it| matches!(it.phase, AttemptPhase::Working { .. }));
        let leases = working.filter_map(|it| self.survey.sights.get(it.id())?.lease);
        let bounds = leases.map(|lease| ((lease.end - now) / 3).to_std().unwrap_or_default().max(SHORTEST_TIMEOUT));
        bounds.fold(self.crew.options.timeout, Ord::min)
    }

    /// Removes the work trees that are finished.
    fn sweep(&mut self) {
        if self.crew.is_alone() || self.swept == self.survey.tips {
            return;
        }
        self.swept = self.survey.tips;
        let crew = self.crew;
        match crew.landed(|landed| clean::sweep(landed, crew.board(landed)?, &crew.folder)) {
            Ok(removed) => removed.iter().for_each(|removed| crew.observer.tell(&FleetEvent::Removed(removed))),
            Err(error) => self.trouble(&Outcome::failed(error)),
        }
    }

    fn stall(&mut self, error: Error) {
        self.look.is_stalled = true;
        if self.attempts.is_empty() {
            self.start_failed(&Outcome::failed(error));
        } else {
            self.trouble(&Outcome::failed(error));
        }
    }

    /// That ends `run`. A fleet goes on.
    fn start_failed(&mut self, outcome: &Outcome) {
        self.trouble(outcome);
        if self.crew.is_alone() {
            self.code.get_or_insert(outcome.exit_code());
        }
    }

    fn trouble(&mut self, outcome: &Outcome) {
        // Git's words differ from try to try, and a night of them would drown all else.
        let gist = |error: &Error| error.cause.split(':').next().unwrap_or_default().to_owned();
        let findings = outcome.findings.iter().map(|finding| format!("{:?} {:?}", finding.rule, finding.item));
        if self.told.insert(findings.chain(outcome.error().map(gist)).collect()) {
            self.crew.observer.tell(&FleetEvent::Trouble(outcome));
        }
    }

    fn overview(&self) -> FleetOverview {
        let stories = &self.survey.stories;
        let doing = |worker: usize| match self.attempts.iter().find(|it| it.worker == worker) {
            Some(under_way) => under_way.doing(),
            None => {
                let held = stories.held.iter().find(|held| held.worker == worker);
                held.map_or(Doing::Nothing, |held| Doing::Holding(held.id.clone()))
            }
        };
        let hindrance = if self.code.is_some() {
            Some(Hindrance::Stopping)
        } else if !self.look.is_online || self.look.is_stalled {
            Some(Hindrance::Offline)
        } else if let Some(end) = self.outage.pause_end() {
            Some(Hindrance::Outage { until: self.start + end })
        } else {
            self.max_waiting().is_some_and(|most| stories.in_review >= most).then_some(Hindrance::Review)
        };
        FleetOverview {
            workers: self.crew.workers.iter().enumerate().map(|(at, it)| (it.name.clone(), doing(at))).collect(),
            handed_in: self.tally.handed_in.len(),
            failed: self.tally.failed.len(),
            blocked: self.tally.blocked.len(),
            ready: stories.offers.len(),
            in_review: stories.in_review,
            hindrance,
        }
    }

    fn is_held(&self, id: &str) -> bool {
        self.survey.sights.get(id).is_some_and(|sight| sight.watched == Watched::Held)
    }
}
