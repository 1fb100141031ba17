//! Which of a branch's commits are stale work, and the two branches that they are sorted into.
//!
//! ```text
//! o---S1---K---S2    HEAD: S1 and S2 are stale, and K was made under another claim
//! |\
//! | S1---S2'         the salvage branch
//!  \
//!   K'               HEAD afterwards
//! ```

use std::time::Instant;

use crate::act::Landed;
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::{Commit, Graph, Oid, OidSet, short};
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};
use crate::snapshot::ClaimAtCommit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Stale,
    Kept,
    /// It merges nothing stale, and both branches keep it.
    Merge,
}

/// Whose work the commits without a claim line are, and the uncommitted changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unstamped {
    /// The user never held the item, and has only merged or picked another's work on it.
    Unrelated,
    /// The work tree has gone on to another item. A commit goes with the stamped one before it.
    FollowsStamps,
    /// The same, but the uncommitted changes are stale too, as is a branch that has no claim line at all.
    AllStale,
}

/// The commits of HEAD that no remote branch has, along first parents. Only these may be rewritten.
pub struct History {
    /// The commit below them.
    pub base: Oid,
    /// Oldest first.
    pub commits: Vec<(Commit, Kind)>,
    /// There are stale commits below `base` too, which have been pushed but have not landed.
    pub has_pushed_stale_work: bool,
}

impl History {
    pub fn read(landed: &Landed<'_>, head: Oid, item: &ClaimAtCommit, unstamped: Unstamped) -> Result<Self> {
        let (repo, landed_tips) = (landed.guard.repo, [landed.tip.commit, landed.code_tip()]);
        let (objects, in_hand) = (&repo.objects, repo.current_branch()?);
        let mut fixed = Vec::from(landed_tips);
        for (name, tip) in repo.refs_under("refs/remotes/")? {
            let branch = name.split_once('/').map_or("", |(_, branch)| branch);
            fixed.extend((!branch.starts_with("salvage/") || in_hand.as_deref() == Some(branch)).then_some(tip));
        }
        let mut graph = Graph::new(objects);
        let local = graph.exclusive(&[head], &fixed)?;
        let (mut chain, mut base) = (Vec::new(), head);
        while local.contains(&base) {
            let commit = objects.commit(base)?;
            let unrelated = || Error::usage("this branch shares no history with the default branch");
            base = *commit.parents.first().ok_or_else(unrelated)?;
            chain.push(commit);
        }
        let kinds_in = |commits: OidSet| -> Result<Vec<Kind>> {
            commits.into_iter().filter_map(|id| objects.commit(id).map(|it| stamped(&it, item)).transpose()).collect()
        };
        let is_unstamped = chain.iter().all(|commit| stamped(commit, item).is_none());
        let mut running = if is_unstamped && unstamped == Unstamped::AllStale { Kind::Stale } else { Kind::Kept };
        let mut commits = Vec::new();
        for commit in chain.into_iter().rev() {
            let kind = match commit.parents.as_slice() {
                [_] if unstamped == Unstamped::Unrelated => stamped(&commit, item).unwrap_or(Kind::Kept),
                [parent] => {
                    running = stamped(&commit, item).unwrap_or(running);
                    let file = |tree: Oid| objects.file(tree, &item.path);
                    let edits_item = file(objects.commit(*parent)?.tree)? != file(commit.tree)?;
                    if edits_item && stamped(&commit, item).is_none() { Kind::Stale } else { running }
                }
                parents => {
                    let brought = graph.exclusive(&parents[1..], &[&parents[..1], &landed_tips[..]].concat())?;
                    of_merge(&commit, &kinds_in(brought)?)?
                }
            };
            commits.push((commit, kind));
        }
        let pushed = match graph.exclusive(&[base], &landed_tips) {
            Err(error) if error.kind == ErrorKind::Shallow => OidSet::from_iter([base]),
            other => other?,
        };
        Ok(Self { base, commits, has_pushed_stale_work: kinds_in(pushed)?.contains(&Kind::Stale) })
    }

    pub fn stale(&self) -> impl Iterator<Item = &Commit> {
        self.commits.iter().filter(|(_, kind)| *kind == Kind::Stale).map(|(commit, _)| commit)
    }

    /// The tip of the branch without the commits of one kind. The inner error is a commit that needs them.
    pub fn without(&self, unwanted: Kind, landed: &Landed<'_>, deadline: Instant) -> Result<Result<Oid, Oid>> {
        let mut tip = self.base;
        for (commit, _) in self.commits.iter().filter(|(_, kind)| *kind != unwanted) {
            match landed.guard.repo.replay(commit, tip, landed.must_sign()?, deadline)? {
                Some(replayed) => tip = replayed,
                None => return Ok(Err(commit.id)),
            }
        }
        Ok(Ok(tip))
    }
}

/// What a commit's claim lines make it, if it has any.
fn stamped(commit: &Commit, item: &ClaimAtCommit) -> Option<Kind> {
    let lines: Vec<ClaimLine> = trailers::values(&commit.message, CLAIM_KEY).filter_map(ClaimLine::parse).collect();
    let own: Vec<&ClaimLine> = lines.iter().filter(|line| line.item == item.id).collect();
    let is_current = |line: &&ClaimLine| item.state.claim.is_some() && line.names(&item.state.line(&item.id));
    let is_stale = !own.is_empty() && !own.iter().any(is_current);
    (!lines.is_empty()).then_some(if is_stale { Kind::Stale } else { Kind::Kept })
}

fn of_merge(merge: &Commit, brought: &[Kind]) -> Result<Kind> {
    match (brought.contains(&Kind::Stale), brought.contains(&Kind::Kept)) {
        (false, _) => Ok(Kind::Merge),
        (true, false) => Ok(Kind::Stale),
        (true, true) => {
            Err(Error::usage(format!("the merge {} brings in both stale and current work", short(merge.id)))
                .hint("undo that merge, and salvage on the branch that it merged."))
        }
    }
}
