//! Pushes and ranges, merges, the fence and authority, written once for every format.
//!
//! An entry point (`push`, `range`, `pending`) makes a [`scope::Scope`] and a [`plan::Plan`] of the commits to judge.
//! `run` judges each by itself, on as many threads as pay, and `verdict` applies levels, overrides and remedies.

mod authority;
mod branch;
mod changes;
mod commit;
mod fence;
mod gates;
mod index;
mod inspect;
mod items;
mod lineage;
mod memory;
mod merge;
mod overrides;
mod pending;
mod plan;
mod push;
mod range;
mod reader;
mod remedy;
mod rewrite;
mod run;
mod scope;
mod squash;
pub mod status;
mod survey;
mod verdict;

pub use branch::{BoardBranch, Remote};
pub use inspect::Source;
pub use memory::Memory;
pub use pending::Invocation;
pub use push::Update;
pub use range::Range;
pub use survey::{Survey, SurveyedBoard};

use crate::document::Time;
use crate::finding::Finding;
use crate::git::Repo;
use crate::rules::Level;
use crate::settings::Settings;

/// The judge, with all that it knows from outside the repository.
pub struct Guard<'a> {
    pub repo: &'a Repo,
    pub now: Time,
    /// The administrator's settings, which override the repository's.
    pub overlay: Option<Settings>,
    /// The most threads to use, if not as many as there are cores.
    pub threads: Option<usize>,
    /// Told how many commits have been judged, and how many there are.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// The boards looked at, as in "llm-kanban at kanban/".
    pub boards: Vec<String>,
    pub commits: Option<usize>,
    pub items: Option<usize>,
}

impl Verdict {
    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    pub fn is_accepted(&self) -> bool {
        self.count(Level::Error) == 0
    }

    /// Adds the verdict on another ref of the same push, which may have judged some of the same commits.
    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        verdict::deduplicate(&mut self.findings);
        let new_boards: Vec<String> = other.boards.into_iter().filter(|board| !self.boards.contains(board)).collect();
        self.boards.extend(new_boards);
        self.commits = Some(self.commits.unwrap_or(0) + other.commits.unwrap_or(0));
    }
}
