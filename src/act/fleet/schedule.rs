//! Who takes which story, and which leases are renewed: a pure function of the board, the workers and the clock.

use std::collections::HashSet;
use std::time::Duration;

use crate::document::Time;

/// How long a free worker waits for busy ones, so that their claims share a push.
const GATHERING: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

/// What scheduling needs of a board. Workers are named by their place in the fleet.
#[derive(Debug, Clone, Default)]
pub struct Stories {
    /// Those in progress under a worker's handle.
    pub held: Vec<Holding>,
    /// Those that can be claimed or reclaimed, best first.
    pub offers: Vec<Offer>,
    pub in_review: usize,
}

#[derive(Debug, Clone)]
pub struct Holding {
    pub id: String,
    pub worker: usize,
    pub tie: Tie,
    pub lease: Option<LeaseTimes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// An attempt at it is under way here.
    InHand,
    /// This clone made the claim, and nobody works under it.
    Waiting,
    /// It has come back from review, and no supervisor has taken it up.
    SentBack,
    /// The handle holds it in another clone.
    Elsewhere,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LeaseTimes {
    pub renewed: Time,
    pub end: Time,
}

impl LeaseTimes {
    fn after(self, sixths: i32) -> Time {
        self.renewed + (self.end - self.renewed) / 6 * sixths
    }

    pub fn has_run_out(self, now: Time) -> bool {
        self.end <= now
    }

    /// How long the board may go unwatched: until a heartbeat is due, and then so that several more tries fit in.
    pub fn longest_pause(self, now: Time) -> Duration {
        let span = if now < self.after(3) { self.after(3) - now } else { (self.end - now) / 4 };
        span.to_std().unwrap_or_default().max(SHORTEST_PAUSE)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Offer {
    pub id: String,
    /// Its lease has run out.
    pub is_reclaim: bool,
    pub failures: usize,
    /// Only these workers may take it, if it is assigned.
    pub reserved_for: Option<Vec<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Free {
        since: Duration,
    },
    Busy,
    /// Its last claim was refused for who it is, so it waits for the next look at the board.
    Resting,
}

#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// Leases go by this.
    pub time: Time,
    /// How long the fleet has run.
    pub running: Duration,
}

pub struct Limits<'a> {
    /// How many attempts may begin.
    pub room: usize,
    pub max_waiting: Option<usize>,
    /// A worker claims even while its handle holds another story, and the judge decides.
    pub may_hold_several: bool,
    /// No attempt begins at these.
    pub passed_over: &'a HashSet<String>,
    /// These have had their heartbeat, or its refusal, since the last look.
    pub renewed: &'a HashSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Start {
    pub worker: usize,
    pub id: String,
    pub way: Way,
}

/// How a worker comes by a story.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Claim,
    Reclaim,
    /// It says on the board that it takes up what was sent back.
    Rework,
    /// It has the claim already, so nothing has to land.
    Resume,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Orders {
    pub starts: Vec<Start>,
    /// Each with its worker.
    pub heartbeats: Vec<(usize, String)>,
    /// When to ask again, if claims are being held back.
    pub gathers_until: Option<Duration>,
}

/// `will_push` if something else has to land, so that a push costs nothing more.
pub fn decide(stories: &Stories, workers: &[Activity], limits: &Limits<'_>, clock: Clock, will_push: bool) -> Orders {
    let mut starts = own_stories(stories, workers, limits, clock.time);
    if limits.max_waiting.is_none_or(|most| stories.in_review < most) {
        add_new_stories(&mut starts, stories, workers, limits, clock.time);
    }
    starts.truncate(limits.room);

    let will_push = will_push || !heartbeats(stories, limits, clock.time, 3).is_empty();
    let waited_since = |start: &Start| match workers.get(start.worker) {
        Some(Activity::Free { since }) if start.way != Way::Resume => Some(*since),
        _ => None,
    };
    let first_claim = starts.iter().filter_map(waited_since).min();
    if let Some(until) = first_claim.map(|since| since + GATHERING)
        && clock.running < until
        && workers.contains(&Activity::Busy)
        && !will_push
    {
        starts.retain(|start| start.way == Way::Resume);
        return Orders { starts, heartbeats: Vec::new(), gathers_until: Some(until) };
    }
    // A heartbeat that will soon be due goes along, so that leases come to be renewed together.
    let sixths = if will_push || first_claim.is_some() { 2 } else { 3 };
    Orders { starts, heartbeats: heartbeats(stories, limits, clock.time, sixths), gathers_until: None }
}

fn free(workers: &[Activity]) -> impl Iterator<Item = usize> {
    (0..workers.len()).filter(|worker| matches!(workers[*worker], Activity::Free { .. }))
}

fn own_stories(stories: &Stories, workers: &[Activity], limits: &Limits<'_>, now: Time) -> Vec<Start> {
    // One whose lease has run out gets its heartbeat first.
    let can_begin = |held: &&Holding| {
        !limits.passed_over.contains(&held.id) && !held.lease.is_some_and(|lease| lease.has_run_out(now))
    };
    let mut starts = Vec::new();
    for (tie, way) in [(Tie::Waiting, Way::Resume), (Tie::SentBack, Way::Rework)] {
        for worker in free(workers) {
            let own = stories.held.iter().filter(can_begin).find(|held| held.worker == worker && held.tie == tie);
            if let Some(held) = own
                && !starts.iter().any(|start: &Start| start.worker == worker)
            {
                starts.push(Start { worker, id: held.id.clone(), way });
            }
        }
    }
    starts
}

fn add_new_stories(starts: &mut Vec<Start>, stories: &Stories, workers: &[Activity], limits: &Limits<'_>, now: Time) {
    let mut offers: Vec<&Offer> = stories.offers.iter().filter(|it| !limits.passed_over.contains(&it.id)).collect();
    offers.sort_by_key(|offer| offer.failures > 0);
    let ties_down = |held: &Holding| {
        let has_run_out = held.lease.is_some_and(|lease| lease.has_run_out(now));
        if held.tie == Tie::Elsewhere || limits.passed_over.contains(&held.id) || limits.renewed.contains(&held.id) {
            !has_run_out && !limits.may_hold_several
        } else {
            true
        }
    };
    for worker in free(workers) {
        if starts.iter().any(|start| start.worker == worker)
            || stories.held.iter().any(|held| held.worker == worker && ties_down(held))
        {
            continue;
        }
        let suits = |offer: &&Offer| offer.reserved_for.as_ref().is_none_or(|workers| workers.contains(&worker));
        if let Some(at) = offers.iter().position(suits) {
            let offer = offers.remove(at);
            let way = if offer.is_reclaim { Way::Reclaim } else { Way::Claim };
            starts.push(Start { worker, id: offer.id.clone(), way });
        }
    }
}

/// The leases of this fleet of which so many sixths are spent.
fn heartbeats(stories: &Stories, limits: &Limits<'_>, now: Time, sixths: i32) -> Vec<(usize, String)> {
    let is_kept = |held: &&Holding| match held.tie {
        Tie::InHand => true,
        Tie::Waiting | Tie::SentBack => !limits.passed_over.contains(&held.id),
        Tie::Elsewhere => false,
    };
    let is_due = |held: &&Holding| {
        held.lease.is_some_and(|lease| lease.after(sixths) <= now) && !limits.renewed.contains(&held.id)
    };
    stories.held.iter().filter(is_kept).filter(is_due).map(|held| (held.worker, held.id.clone())).collect()
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    const FREE: Activity = Activity::Free { since: Duration::ZERO };

    fn minute(minute: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::minutes(minute)
    }

    fn offers(ids: &[&str]) -> Stories {
        let offers = ids.iter().map(|id| Offer { id: (*id).into(), ..Offer::default() }).collect();
        Stories { offers, ..Stories::default() }
    }

    /// With an hour's lease that was renewed at the minute `renewed`.
    fn holding(id: &str, worker: usize, tie: Tie, renewed: i64) -> Holding {
        let lease = Some(LeaseTimes { renewed: minute(renewed), end: minute(renewed + 60) });
        Holding { id: id.into(), worker, tie, lease }
    }

    /// At minute 0, when the fleet has run for `millis`.
    fn orders(stories: &Stories, workers: &[Activity], millis: u64, limit: impl Fn(&mut Limits<'_>)) -> Orders {
        let passed_over = &HashSet::from(["refused".to_owned()]);
        let renewed = &HashSet::new();
        let mut limits = Limits { room: usize::MAX, max_waiting: None, may_hold_several: false, passed_over, renewed };
        limit(&mut limits);
        decide(stories, workers, &limits, Clock { time: minute(0), running: Duration::from_millis(millis) }, false)
    }

    fn started(orders: &Orders) -> Vec<(usize, &str, Way)> {
        orders.starts.iter().map(|start| (start.worker, start.id.as_str(), start.way)).collect()
    }

    #[test]
    fn a_worker_takes_its_own_story_first_and_a_failed_one_last() {
        let mut stories = offers(&["failed", "refused", "expired", "new"]);
        stories.offers[0].failures = 1;
        stories.offers[2].is_reclaim = true;
        stories.held = vec![holding("back", 0, Tie::SentBack, 0), holding("left", 1, Tie::Waiting, 0)];
        let expected = [
            (1, "left", Way::Resume),
            (0, "back", Way::Rework),
            (2, "expired", Way::Reclaim),
            (3, "new", Way::Claim),
            (4, "failed", Way::Claim),
        ];
        assert_eq!(started(&orders(&stories, &[FREE; 6], 0, |_| {})), expected);
        assert_eq!(started(&orders(&stories, &[FREE; 6], 0, |limits| limits.room = 1)), expected[..1]);

        stories.in_review = 2;
        assert_eq!(started(&orders(&stories, &[FREE; 6], 0, |limits| limits.max_waiting = Some(2))), expected[..2]);
        assert_eq!(started(&orders(&stories, &[FREE; 6], 0, |limits| limits.max_waiting = Some(3))), expected);
    }

    #[test]
    fn a_handle_that_works_elsewhere_takes_nothing_until_that_lease_has_run_out() {
        let at = |renewed| Stories { held: vec![holding("far", 0, Tie::Elsewhere, renewed)], ..offers(&["new"]) };
        assert_eq!(orders(&at(-59), &[FREE], 0, |_| {}), Orders::default());
        assert_eq!(started(&orders(&at(-60), &[FREE], 0, |_| {})), [(0, "new", Way::Claim)]);
    }

    #[test]
    fn an_assigned_story_goes_to_its_assignee() {
        let mut stories = offers(&["assigned", "open"]);
        stories.offers[0].reserved_for = Some(vec![1]);
        let expected = [(0, "open", Way::Claim), (1, "assigned", Way::Claim)];
        assert_eq!(started(&orders(&stories, &[FREE; 2], 0, |_| {})), expected);
    }

    #[test]
    fn a_free_worker_waits_a_second_for_busy_ones_unless_a_push_is_due() {
        let (mut stories, workers) = (offers(&["new"]), [FREE, Activity::Busy]);
        let waiting = Orders { gathers_until: Some(GATHERING), ..Orders::default() };
        assert_eq!(orders(&stories, &workers, 999, |_| {}), waiting);
        assert_eq!(orders(&stories, &workers, 1000, |_| {}).starts.len(), 1);
        assert_eq!(orders(&stories, &[FREE, Activity::Resting], 0, |_| {}).starts.len(), 1);
        stories.held.push(holding("due", 1, Tie::InHand, -30));
        assert_eq!(orders(&stories, &workers, 0, |_| {}).starts.len(), 1);
    }

    #[test]
    fn leases_are_renewed_together_and_also_while_their_worker_is_busy() {
        let renewed = |oldest| {
            let held = vec![
                holding("back", 0, Tie::SentBack, oldest),
                holding("soon", 0, Tie::InHand, -20),
                holding("fresh", 1, Tie::InHand, -19),
                holding("far", 1, Tie::Elsewhere, -50),
            ];
            orders(&Stories { held, ..Stories::default() }, &[Activity::Busy; 2], 0, |_| {}).heartbeats
        };
        assert_eq!(renewed(-29), []);
        assert_eq!(renewed(-30), [(0, "back".into()), (0, "soon".into())]);
    }

    #[test]
    fn a_lease_that_has_run_out_is_renewed_before_its_work_goes_on() {
        let stories = Stories { held: vec![holding("left", 0, Tie::Waiting, -61)], ..offers(&["new"]) };
        let expected = Orders { heartbeats: vec![(0, "left".into())], ..Orders::default() };
        assert_eq!(orders(&stories, &[FREE], 0, |_| {}), expected);
    }

    #[test]
    fn no_story_gets_two_workers_and_no_worker_two_stories() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let kinds = [FREE, FREE, Activity::Busy, Activity::Resting];
            let workers: Vec<Activity> = (0..dice.usize(1..8)).map(|_| kinds[dice.usize(..4)]).collect();
            let mut stories = offers(&["a", "b", "refused", "c", "d"][..dice.usize(..6)]);
            for number in 0..dice.usize(..6) {
                let tie = [Tie::InHand, Tie::Waiting, Tie::SentBack, Tie::Elsewhere][dice.usize(..4)];
                stories.held.push(holding(&number.to_string(), dice.usize(..workers.len()), tie, dice.i64(-90..0)));
            }
            let starts = orders(&stories, &workers, 5000, |_| {}).starts;
            let ids: HashSet<&str> = starts.iter().map(|start| start.id.as_str()).collect();
            let takers: HashSet<usize> = starts.iter().map(|start| start.worker).collect();
            assert_eq!((ids.len(), takers.len()), (starts.len(), starts.len()));
            assert!(takers.iter().all(|worker| workers[*worker] == FREE) && !ids.contains("refused"));
            let is_taken = |held: &&Holding| ids.contains(held.id.as_str());
            assert!(stories.held.iter().filter(is_taken).all(|held| matches!(held.tie, Tie::Waiting | Tie::SentBack)));
        }
    }
}
