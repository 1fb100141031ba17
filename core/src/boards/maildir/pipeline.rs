//! The stages of a board, in order.

use crate::base::limits::STATUSES;
use crate::base::words::clip;
use crate::boards::{Policy, Stage};
use crate::document::Unreadable;

pub const TODO: &str = "todo";
pub const DOING: &str = "doing";
pub const DONE: &str = "done";
pub const FAILED: &str = "failed";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Open,
    InFlight,
    Done,
    Failed,
    Unknown,
}

pub struct Pipeline {
    /// They include `todo` and end with `done`.
    stages: Vec<String>,
    /// The stages that a commit leaves, if it changes them. Only those that it adds count.
    next: Vec<String>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self { stages: [TODO, DOING, DONE].map(str::to_owned).into(), next: Vec::new() }
    }
}

impl Pipeline {
    /// Reads the words of a line such as `todo → doing → done`. Whatever follows `done` is prose.
    pub fn parse(text: &str, line: u32) -> Result<Self, Unreadable> {
        let refuse = |cause: String| {
            Err(Unreadable::new(
                line,
                cause,
                "start the section with the stages in order, as in `todo → doing → done`.",
            ))
        };
        let words = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '-' | '_')));
        let mut stages: Vec<String> = Vec::new();
        for word in words.map(|word| word.trim_matches(['-', '_'])).filter(|word| !word.is_empty()).take(STATUSES) {
            if word == FAILED {
                return refuse(format!("its pipeline leads through `{FAILED}`"));
            }
            if stages.iter().any(|stage| stage == word) {
                return refuse(format!("its pipeline has `{}` twice", clip(word)));
            }
            stages.push(word.to_owned());
            if word == DONE && stages.iter().any(|stage| stage == TODO) {
                return Ok(Self { stages, next: Vec::new() });
            }
        }
        refuse(format!("its pipeline does not lead from `{TODO}` to `{DONE}`"))
    }

    pub fn widen(&mut self, next: Self) {
        self.next = next.stages;
    }

    pub fn policy(&self) -> Policy {
        Policy::from([("the pipeline".to_owned(), self.stages.join(" -> "))])
    }

    pub fn stages(&self) -> impl Iterator<Item = &str> + Clone {
        self.stages.iter().map(String::as_str).chain([FAILED])
    }

    pub fn phase(&self, stage: &str) -> Phase {
        let within = |stages: &[String]| Some(place(stages, stage)? <= place(stages, TODO)?);
        match (stage, within(&self.stages).or_else(|| within(&self.next))) {
            (DONE, _) => Phase::Done,
            (FAILED, _) => Phase::Failed,
            (_, Some(true)) => Phase::Open,
            (_, Some(false)) => Phase::InFlight,
            (_, None) => Phase::Unknown,
        }
    }

    /// Whether a task in this stage has been handed in. The first stage in flight is always the work itself.
    pub fn is_review(&self, stage: &str) -> bool {
        self.phase(stage) == Phase::InFlight
            && self.after(TODO) != Some(stage)
            && Stage::under_way_among(self.stages().skip_while(|stage| *stage != TODO), stage) == Stage::InReview
    }

    /// The stages that an `advanced` entry may come from to get to `stage`.
    pub fn before<'a>(&'a self, stage: &'a str) -> impl Iterator<Item = &'a str> {
        let previous = |stages: &'a [String]| stages.get(place(stages, stage)?.checked_sub(1)?).map(String::as_str);
        let is_added = |stage: &str| place(&self.stages, stage).is_none();
        previous(&self.stages).into_iter().chain(previous(&self.next).filter(|from| is_added(from) || is_added(stage)))
    }

    pub fn after(&self, stage: &str) -> Option<&str> {
        self.stages.get(place(&self.stages, stage)? + 1).map(String::as_str)
    }

    /// Whether a task gets from one stage to the other without an entry: by staying, or forward among open stages.
    pub fn drifts(&self, from: &str, to: &str) -> bool {
        let is_forward = |stages: &[String]| Some(place(stages, from)? < place(stages, to)?);
        let are_open = self.phase(from) == Phase::Open && self.phase(to) == Phase::Open;
        from == to || are_open && is_forward(&self.stages).or_else(|| is_forward(&self.next)) == Some(true)
    }
}

fn place(stages: &[String], stage: &str) -> Option<usize> {
    stages.iter().position(|known| known == stage)
}
