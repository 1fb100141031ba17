//! The items that were closed before their work was merged. Every list and every claim asks about them, for ever, so
//! what has been found is kept in the git directory. Merged work is then held only against the commits that are new.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::reversal::{WorkExtent, is_taken_out};
use super::{Code, WorkState};
use crate::base::error::Result;
use crate::git::{CacheFile, Graph, Repo, parse_id};
use crate::model::journal::{HandIn, Journal};
use crate::query::cards::Cards;
use crate::snapshot::{BoardAt, BoardBranch};

/// Clears the mark of each item of `cards` whose work has arrived. Whatever cannot be told stays unmerged.
pub fn look_at_code(repo: &Repo, board: &BoardAt<'_>, cards: &mut Cards) {
    if !cards.has_unmerged() {
        return;
    }
    let Ok(Some(branch @ BoardBranch { tip: Some(tip), .. })) = BoardBranch::of_clone(repo) else { return };
    let code = Code::new(repo, board.reader, &branch, tip);
    let before = KnownMerges::load(&code);
    let mut known = before.clone().brought_up_to(&code);
    cards.look_at_code(|file| {
        let Some(item) = board.read(file).ok().and_then(|version| version.item.ok()) else { return false };
        let journal = Journal::of(&item);
        let latest = journal.hand_ins().next_back();
        latest.is_none_or(|hand_in| known.is_merged(&code, &item.id, hand_in).unwrap_or(false))
    });
    if known != before {
        KnownMerges::file(repo).write(&serde_json::to_vec(&known).unwrap_or_default());
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct KnownMerges {
    /// A commit of the default branch that has all of `merged`.
    tip: String,
    /// Commits that were handed in, each with its work if that could be told.
    merged: BTreeMap<String, Option<StoredExtent>>,
    /// Those that the remote does not have. It is not asked for them again.
    lost: BTreeSet<String>,
}

/// A [`WorkExtent`], as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StoredExtent {
    base: String,
    commit: String,
    paths: Vec<String>,
}

impl StoredExtent {
    fn of(WorkExtent { base, commit, paths }: WorkExtent) -> Self {
        Self { base: base.to_string(), commit: commit.to_string(), paths }
    }

    fn extent(&self) -> Option<WorkExtent> {
        Some(WorkExtent { base: parse_id(&self.base)?, commit: parse_id(&self.commit)?, paths: self.paths.clone() })
    }
}

impl KnownMerges {
    fn file(repo: &Repo) -> CacheFile {
        repo.objects.cache_file("merged", "")
    }

    fn load(code: &Code<'_>) -> Self {
        let holds = |known: &Self| {
            let reaches = |tip| Graph::new(code.reader.objects).reaches(&[code.tip], tip).unwrap_or(false);
            parse_id(&known.tip).is_some_and(reaches)
        };
        let bytes = Self::file(code.repo).read().unwrap_or_default();
        serde_json::from_slice(&bytes).ok().filter(holds).unwrap_or_default()
    }

    /// Forgets the work that the default branch has taken out since. Work whose commit is gone cannot be looked for.
    fn brought_up_to(mut self, code: &Code<'_>) -> Self {
        if let Some(tip) = parse_id(&self.tip).filter(|tip| *tip != code.tip && !self.merged.is_empty()) {
            let Ok(later) = code.later.since(code.reader, code.tip, &[tip]) else {
                return Self { tip: code.tip.to_string(), ..Self::default() };
            };
            let is_out = |work: WorkExtent| is_taken_out(code.reader, &work, &later).unwrap_or(false);
            self.merged.retain(|_, work| {
                later.is_empty() || !work.as_ref().and_then(StoredExtent::extent).is_some_and(is_out)
            });
        }
        Self { tip: code.tip.to_string(), ..self }
    }

    fn is_merged(&mut self, code: &Code<'_>, id: &str, hand_in: &HandIn) -> Result<bool> {
        let commit = hand_in.commit.to_string();
        if self.merged.contains_key(&commit) {
            return Ok(true);
        }
        let is_merged = if self.lost.contains(&commit) && !code.repo.objects.contains(hand_in.commit) {
            code.stamped_since(id, hand_in)?.is_some()
        } else {
            let state = code.state_of(id, hand_in)?;
            if state == WorkState::Missing && code.can_ask_for_all() {
                self.lost.insert(commit.clone());
            }
            state == WorkState::Merged
        };
        if is_merged {
            self.lost.remove(&commit);
            let is_at_hand = code.repo.objects.contains(hand_in.commit);
            let work = if is_at_hand { code.extent(hand_in, id)? } else { code.stamped_since(id, hand_in)? };
            self.merged.insert(commit, work.map(StoredExtent::of));
        }
        Ok(is_merged)
    }
}
