//! An item's code: where it is, and whether it is merged. That is worked out from git, never taken from a note.

mod arrival;
mod awaited;
mod code;
mod diff;
mod earlier;
mod effect;
mod reversal;
mod salvaged;
mod search;

use serde::Serialize;

pub use self::awaited::look_at_code;
pub use self::code::Code;
use self::diff::CommitSpan;
pub use self::earlier::EarlierWork;
use self::reversal::{WorkExtent, is_taken_out, reverted_by};
pub use self::salvaged::{SALVAGE_FOLDER, is_salvage_of, salvage_prefix};
pub use self::search::{Found, Stamps};
use crate::base::error::{ErrorKind, Result};
use crate::boards::{Board, Stage};
use crate::git::{Graph, Merged, Oid, join};
use crate::model::item::Item;
use crate::model::journal::{HandIn, Journal};
use crate::model::trailers::claim_lines;
use crate::snapshot::{differ_in_work, same_boards};

/// The names of these fields are the keys of `work` in the JSON.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Work {
    pub state: WorkState,
    pub branch: Option<String>,
    #[serde(serialize_with = "as_text")]
    pub commit: Option<Oid>,
    pub files: usize,
    pub insertions: usize,
    pub deletions: usize,
    /// The paths in which it conflicts with the default branch.
    pub conflicts: Vec<String>,
    #[serde(skip)]
    span: Option<CommitSpan>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkState {
    #[default]
    None,
    Unmerged,
    Conflicts,
    Merged,
    /// Its commit cannot be had, and nothing shows that it was merged.
    Missing,
}

impl WorkState {
    /// Whether the default branch has all the code there is.
    pub fn is_in(self) -> bool {
        matches!(self, Self::None | Self::Merged)
    }
}

fn as_text<S: serde::Serializer>(commit: &Option<Oid>, out: S) -> Result<S::Ok, S::Error> {
    commit.map(|commit| commit.to_string()).serialize(out)
}

impl Code<'_> {
    /// The item's work, with the size of its diff. `root` is the board's folder.
    pub fn work(&self, rules: &dyn Board, root: &str, item: &Item) -> Result<Work> {
        let mut work = self.work_without_size(rules, root, item)?;
        work.measure(&self.diff(&work, false)?);
        Ok(work)
    }

    /// The same for a caller that will get the diff anyway, and [`Work::measure`] that.
    pub fn work_without_size(&self, rules: &dyn Board, root: &str, item: &Item) -> Result<Work> {
        // An item that has been opened again may have more work than was spoken for.
        let is_done = rules.card(item).stage == Stage::Done;
        let merged_as = if is_done { Journal::of(item).merged_as() } else { None };
        let Some(hand_in) = self.locate(rules, item)? else {
            let state = if merged_as.is_some() { WorkState::Merged } else { WorkState::None };
            return Ok(Work { state, commit: merged_as, ..Work::default() });
        };
        let mut state = self.state_of(&item.id, &hand_in)?;
        let is_at_hand = self.repo.objects.contains(hand_in.commit);
        let span = if is_at_hand { self.span(&hand_in, &item.id, join(root, &item.path))? } else { None };
        let mut conflicts = Vec::new();
        if merged_as.is_some() {
            state = WorkState::Merged;
        } else if state == WorkState::Unmerged
            && let Some(span) = &span
        {
            conflicts = self.conflicts(span)?;
            if !conflicts.is_empty() {
                state = WorkState::Conflicts;
            }
        }
        Ok(Work {
            state,
            branch: Some(hand_in.branch),
            commit: Some(hand_in.commit),
            conflicts,
            span,
            ..Work::default()
        })
    }

    /// The hand-in on record, or else what handing in would record from the branches that others can see.
    pub fn locate(&self, rules: &dyn Board, item: &Item) -> Result<Option<HandIn>> {
        let generation = rules.state(item).generation;
        // A hand edit that sends it back leaves no record.
        if rules.card(item).stage >= Stage::InReview
            && let Some(recorded) = Journal::of(item).hand_in(generation)
        {
            return Ok(Some(recorded.clone()));
        }
        if generation == 0 {
            return Ok(None);
        }
        let stamps = Stamps::of(rules, item);
        self.hand_in_among(&self.find_shared(&stamps)?, &stamps)
    }

    /// Merged, unmerged or missing. It does not look for conflicts.
    pub fn state_of(&self, id: &str, hand_in: &HandIn) -> Result<WorkState> {
        if self.obtain(hand_in.commit, &hand_in.branch)? {
            let is_merged = self.has_merged(hand_in.commit)? || self.has_merged_more(hand_in)?;
            let extent = if is_merged { self.extent(hand_in, id)? } else { None };
            let is_reverted = extent.map(|extent| self.is_reverted(&extent)).transpose()? == Some(true);
            return Ok(if is_merged && !is_reverted { WorkState::Merged } else { WorkState::Unmerged });
        }
        let is_merged = self.can_ask_for_all() && self.stamped_since(id, hand_in)?.is_some();
        Ok(if is_merged { WorkState::Merged } else { WorkState::Missing })
    }

    /// Whether the default branch has taken work that it had out again, or may have.
    fn is_reverted(&self, work: &WorkExtent) -> Result<bool> {
        let look = || is_taken_out(self.reader, work, &self.later.since(self.reader, self.tip, &[work.commit])?);
        match self.deeply(&[], look) {
            Err(error) if matches!(error.kind, ErrorKind::Shallow | ErrorKind::Limit) => Ok(true),
            found => found,
        }
    }

    /// A reviewer may have added to the branch before squashing it. This goes by the branch as it was last fetched.
    fn has_merged_more(&self, hand_in: &HandIn) -> Result<bool> {
        let later = self.board.place(self.repo).tip(&hand_in.branch)?;
        let Some(later) = later.filter(|tip| *tip != hand_in.commit && hand_in.branch != self.branch) else {
            return Ok(false);
        };
        Ok(self.fork_of(hand_in.commit, later).is_ok_and(|fork| fork == Some(hand_in.commit))
            && matches!(self.arrival(later, self.tip)?, Some(arrival::Arrival::Copied { .. })))
    }

    /// Code with the item's stamp that has reached the default branch since the hand-in, and has not been reverted.
    fn stamped_since(&self, id: &str, hand_in: &HandIn) -> Result<Option<WorkExtent>> {
        let objects = self.reader.objects;
        let Some(base) = self.base_of(hand_in)? else { return Ok(None) };
        let arrived = match self.deeply(&[], || Graph::new(objects).exclusive(&[self.tip], &[base])) {
            Err(error) if error.kind == ErrorKind::Shallow => return Ok(None),
            arrived => arrived?,
        };
        for commit in arrived {
            let commit = objects.commit(commit)?;
            if claim_lines(&commit.message).any(|line| line.item.eq_ignore_ascii_case(id))
                // Its holder's revert has the stamp too.
                && reverted_by(&commit.message).next().is_none()
                && let Some(parent) = commit.parents.first()
            {
                let code =
                    WorkExtent { base: *parent, commit: commit.id, paths: self.paths_between(*parent, commit.id)? };
                if !code.paths.is_empty() && !self.is_reverted(&code)? {
                    return Ok(Some(code));
                }
            }
        }
        Ok(None)
    }

    /// Git is asked only if both sides have changed something that could conflict.
    fn conflicts(&self, span: &CommitSpan) -> Result<Vec<String>> {
        let tree = |commit: Oid| self.reader.objects.commit(commit).map(|commit| commit.tree);
        let (base, work) = (tree(span.base)?, tree(span.commit)?);
        if !differ_in_work(self.reader, base, tree(self.tip)?)? && same_boards(self.reader, base, work)? {
            return Ok(Vec::new());
        }
        // An old git or a read-only clone cannot tell. The work is unmerged all the same.
        Ok(match self.repo.merge_commits(self.tip, span.commit) {
            Ok(Merged::Conflicts(paths)) => paths,
            Ok(Merged::Clean(_)) | Err(_) => Vec::new(),
        })
    }
}
