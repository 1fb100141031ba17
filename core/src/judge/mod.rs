//! The judge: pushes and ranges, merges, the fence and authority, written once for every format.
//!
//! An `entry` point makes a `Scope` (the settings in force) and a `Plan` (the commits and the shape of their history).
//! `run` judges each commit by itself, and `verdict` applies levels and overrides.

mod code_branch;
mod commit;
mod entry;
mod fence;
mod merge;
mod plan;
mod reissue;
mod run;
mod scope;
mod verdict;

pub use code_branch::{headed_for, is_code};
pub use commit::Context;
pub use entry::check::{CheckSource, check, load_source};
pub use entry::hook_input;
pub use entry::past_push::{PastPush, check_past_push};
pub use entry::pending::{Invocation, PendingCommit};
pub use entry::push::{Update, check_push};
pub use entry::range::{Range, check_range, check_request};
pub use entry::squash::SquashForecast;
pub use entry::within_limits;
pub use fence::has_work;
pub use scope::{Occasion, Scope, scope_between, scope_under};
pub use verdict::apply_levels;

use std::sync::Arc;

use crate::base::error::Result;
use crate::boards::Format;
use crate::document::Time;
use crate::git::{Oid, Repo, Tip};
use crate::model::finding::Finding;
use crate::model::rules::Level;
use crate::model::trailers::ClaimLine;
use crate::settings::Settings;
use crate::snapshot::{Reader, StandIns};

/// The judge, with all that it knows from outside the repository.
#[derive(Clone)]
pub struct Guard<'a> {
    pub repo: &'a Repo,
    pub now: Time,
    /// The administrator's settings, which override the repository's.
    pub overlay: Option<Settings>,
    /// The versions of the rule files that count in place of those which an unsettled fault wrote.
    pub stand_ins: StandIns,
    /// The most threads to use, if not as many as there are cores.
    pub threads: Option<usize>,
    /// The agent that `--as` or the environment names, for the commits that are made here.
    pub agent: Option<&'a str>,
    /// The claim that the work tree remembers. It changes the advice, never the verdict.
    pub remembered: Option<ClaimLine>,
    /// Told how many commits have been judged, and how many there are.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl<'a> Guard<'a> {
    pub fn obeying(&self, stand_ins: StandIns) -> Self {
        Self { stand_ins, ..self.clone() }
    }

    /// A way into the boards of `formats`, or with none, into the settings.
    pub fn reader<'r>(&'r self, formats: &'r [Arc<dyn Format>]) -> Reader<'r> {
        Reader::new(&self.repo.objects, formats, self.threads).obeying(&self.stand_ins)
    }

    pub fn tip(&self, commit: Oid) -> Result<Tip> {
        Ok(Tip { commit, tree: self.repo.objects.commit(commit)?.tree })
    }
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
