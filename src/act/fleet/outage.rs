//! Telling bad stories from an outage, such as a spent quota, in which every attempt fails.

use std::time::Duration;

const FAILURES_IN_A_ROW: usize = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30 * 60);

/// Its times count from the fleet's start.
#[derive(Debug, Default)]
pub struct Outage {
    /// The stories of the latest failures in a row. `None` is an attempt whose command never ran.
    streak: Vec<Option<String>>,
    pause: Option<Pause>,
    /// The stories that have failed since it began, in that order.
    tried: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
struct Pause {
    length: Duration,
    end: Duration,
}

impl Outage {
    pub fn is_on(&self) -> bool {
        self.pause.is_some()
    }

    pub fn pause_end(&self) -> Option<Duration> {
        self.pause.map(|pause| pause.end)
    }

    /// Whether no command has even run in the failures that make it.
    pub fn is_of_set_up(&self) -> bool {
        self.streak.iter().all(Option::is_none)
    }

    /// How many attempts may begin.
    pub fn room(&self, now: Duration, is_trying: bool) -> usize {
        self.pause.map_or(usize::MAX, |pause| usize::from(pause.end <= now && !is_trying))
    }

    /// A try counts against no story, so one bad story must not get them all. The lowest rank is tried first.
    pub fn rank(&self, id: &str) -> Option<usize> {
        self.tried.iter().position(|tried| tried == id)
    }

    pub fn note_success(&mut self) {
        *self = Self::default();
    }

    /// Gives the length of the pause that begins, if one does. `is_try` if the attempt began during the outage.
    pub fn note_failure(&mut self, story: Option<&str>, is_try: bool, now: Duration) -> Option<Duration> {
        let length = match self.pause {
            Some(_) if !is_try => return None,
            Some(pause) => {
                self.tried.retain(|tried| Some(tried.as_str()) != story);
                self.tried.extend(story.map(str::to_owned));
                (pause.length * 2).min(LONGEST_PAUSE)
            }
            None => {
                if let Some(repeat) = self.streak.iter().position(|it| story.is_some() && it.as_deref() == story) {
                    self.streak.drain(..=repeat);
                }
                self.streak.push(story.map(str::to_owned));
                if self.streak.len() < FAILURES_IN_A_ROW {
                    return None;
                }
                FIRST_PAUSE
            }
        };
        self.pause = Some(Pause { length, end: now + length });
        Some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(failures: &str) -> Outage {
        let mut outage = Outage::default();
        for story in failures.split(' ') {
            match story {
                "ok" => outage.note_success(),
                "set-up" => drop(outage.note_failure(None, false, Duration::ZERO)),
                story => drop(outage.note_failure(Some(story), false, Duration::ZERO)),
            }
        }
        outage
    }

    #[test]
    fn it_takes_three_different_stories_in_a_row() {
        for failures in ["a b c", "a a b a c", "set-up set-up set-up"] {
            assert!(after(failures).is_on(), "{failures}");
        }
        for failures in ["a a a", "a b a b a", "a b ok c", "a b b c", "a b c ok"] {
            assert!(!after(failures).is_on(), "{failures}");
        }
    }

    #[test]
    fn the_pause_doubles_up_to_half_an_hour_and_one_story_is_tried_after_it() {
        let mut outage = after("a b c d");
        let room = |seconds, is_trying| outage.room(Duration::from_secs(seconds), is_trying);
        assert_eq!([room(59, false), room(60, false), room(60, true)], [0, 1, 0]);
        let pauses = ["a", "b", "a", "c", "c", "c"].map(|id| outage.note_failure(Some(id), true, Duration::ZERO));
        assert_eq!(pauses.map(|pause| pause.unwrap().as_secs() / 60), [2, 4, 8, 16, 30, 30]);
        assert_eq!(["d", "b", "a", "c"].map(|id| outage.rank(id)), [None, Some(0), Some(1), Some(2)]);
    }
}
