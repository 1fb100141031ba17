//! The branch that work is merged into, and the way to the commits of other branches.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use super::arrival::{Arrival, arrival};
use super::reversal::LaterCommits;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Oid, Repo, deadline_after, join};
use crate::snapshot::{BoardBranch, Reader};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Code<'a> {
    pub(super) repo: &'a Repo,
    pub(super) reader: &'a Reader<'a>,
    pub(super) board: &'a BoardBranch,
    /// The default branch.
    pub branch: &'a str,
    pub tip: Oid,
    pub timeout: Duration,
    is_offline: Cell<bool>,
    listed: OnceCell<Vec<(String, Oid)>>,
    is_shallow: Cell<bool>,
    pub(super) later: LaterCommits,
}

impl<'a> Code<'a> {
    /// `board_tip` is where the board branch stands.
    pub fn new(repo: &'a Repo, reader: &'a Reader<'a>, board: &'a BoardBranch, board_tip: Oid) -> Self {
        let (branch, tip) = board.default.as_ref().map_or((&board.name, board_tip), |it| (&it.name, it.tip));
        let is_shallow = Cell::new(repo.objects.is_shallow());
        let is_offline = Cell::new(repo.environment.is_offline);
        Self {
            repo,
            reader,
            board,
            branch,
            tip,
            timeout: USUAL_TIMEOUT,
            is_offline,
            listed: OnceCell::new(),
            is_shallow,
            later: LaterCommits::default(),
        }
    }

    /// Each question to the remote may take this long.
    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// It goes by what was fetched last.
    pub fn offline(self) -> Self {
        Self { is_offline: Cell::new(true), ..self }
    }

    /// The remote, unless there is none or it is not to be asked.
    pub(super) fn reachable_remote(&self) -> Option<&'a str> {
        if self.is_offline.get() { None } else { self.board.remote.as_deref() }
    }

    /// For reading, which goes on with what was fetched last if the remote does not answer.
    pub fn or_as_fetched<T>(&self, look: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match look(self) {
            Err(error) if error.kind != ErrorKind::Usage && self.reachable_remote().is_some() => {
                self.is_offline.set(true);
                look(self)
            }
            looked => looked,
        }
    }

    /// The default branch as git names it here, as in `origin/main`.
    pub fn revision(&self) -> String {
        join(self.board.remote.as_deref().unwrap_or_default(), self.branch)
    }

    pub fn board_revision(&self) -> String {
        join(self.board.remote.as_deref().unwrap_or_default(), &self.board.name)
    }

    /// Whether a commit that cannot be got now is lost, and not merely out of reach.
    pub(super) fn can_ask_for_all(&self) -> bool {
        self.board.remote.is_none() || self.reachable_remote().is_some()
    }

    fn deadline(&self) -> Instant {
        deadline_after(self.timeout)
    }

    /// The branches that others can see, but the board's and the default one: the remote's as they are now, or as they
    /// were last fetched if it is not to be asked. With no remote they are this clone's own.
    pub fn shared_branches(&self) -> Result<&[(String, Oid)]> {
        if let Some(listed) = self.listed.get() {
            return Ok(listed);
        }
        let mut branches = match self.reachable_remote() {
            Some(remote) => self.repo.ask_tips(remote, "", self.deadline())?,
            None => self.board.place(self.repo).branches()?,
        };
        branches.retain(|(name, _)| name != self.branch && *name != self.board.name);
        Ok(self.listed.get_or_init(|| branches))
    }

    /// Fetches those of `commits` that this clone lacks, if it may.
    pub fn fetch(&self, commits: impl IntoIterator<Item = Oid>) -> Result<()> {
        let mut wanted: Vec<Oid> = commits.into_iter().filter(|id| !self.repo.objects.contains(*id)).collect();
        let Some(remote) = self.reachable_remote().filter(|_| !wanted.is_empty()) else { return Ok(()) };
        // Beside the whole history of another branch, a shallow default branch would seem to lack its own past.
        if self.is_shallow.get() {
            wanted.push(self.tip);
        }
        self.repo.fetch_commits(remote, &wanted, self.is_shallow.get(), self.deadline())?;
        self.is_shallow.set(false);
        Ok(())
    }

    /// Gets a commit that was last seen on `branch`, and tells whether it could be had.
    pub(super) fn obtain(&self, commit: Oid, branch: &str) -> Result<bool> {
        if commit.kind() != self.tip.kind() {
            return Ok(false);
        }
        // A forge keeps the commits of a pull request after its branch is gone. Other servers give only their tips.
        if let Err(error) = self.fetch([commit]) {
            if matches!(error.kind, ErrorKind::Interrupted | ErrorKind::Offline) {
                return Err(error);
            }
            self.fetch(self.shared_branches()?.iter().filter(|(name, _)| name == branch).map(|(_, tip)| *tip))?;
        }
        let objects = &self.repo.objects;
        Ok(objects.contains(commit) && objects.peel_to_commit(commit)? == Some(commit))
    }

    /// Runs `look`, and again with the whole history if a shallow clone lacks what it needs.
    pub fn deeply<T>(&self, tips: &[Oid], look: impl Fn() -> Result<T>) -> Result<T> {
        match (look(), self.reachable_remote()) {
            (Err(error), Some(remote)) if error.kind == ErrorKind::Shallow && self.is_shallow.get() => {
                let shared = self.shared_branches()?.iter().map(|(_, tip)| *tip).filter(|tip| tips.contains(tip));
                let wanted: Vec<Oid> = shared.chain([self.tip]).collect();
                self.repo.fetch_commits(remote, &wanted, true, self.deadline())?;
                self.is_shallow.set(false);
                look()
            }
            (looked, _) => looked,
        }
    }

    /// How the changes that lead to `work` came to be in the history of `tip`, if they are known to have.
    pub(super) fn arrival(&self, work: Oid, tip: Oid) -> Result<Option<Arrival>> {
        match self.deeply(&[work, tip], || arrival(self.repo, self.reader, work, tip)) {
            Err(error) if matches!(error.kind, ErrorKind::Shallow | ErrorKind::Limit) => Ok(None),
            found => found,
        }
    }

    /// Whether the default branch's history has the changes that lead to `commit`, be they reverted since.
    pub fn has_merged(&self, commit: Oid) -> Result<bool> {
        self.has_copy(commit, self.tip)
    }

    /// Whether the history of `tip` has them.
    pub fn has_copy(&self, commit: Oid, tip: Oid) -> Result<bool> {
        Ok(self.arrival(commit, tip)?.is_some())
    }
}
