//! The claim that each branch keeps. An agent often has one item in review on one branch while it works on the next.

use std::collections::BTreeMap;

use super::stage::Stage;
use super::{read_file, write_file};
use crate::base::error::Result;
use crate::git::Repo;
use crate::judge::Context;
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};

/// In the work tree's git directory. Each line is a branch's name, a space and a claim line.
const FILE: &str = "kanban-guard-branches";
/// How far back a branch is searched for the work that was stamped on it.
const COMMITS_SEARCHED: usize = 256;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct BranchClaims(BTreeMap<String, ClaimLine>);

impl BranchClaims {
    /// A line that cannot be read is left out, so its branch takes the work tree's claim.
    pub fn load(repo: &Repo) -> Result<Self> {
        let entry = |line: &str| {
            let (branch, claim) = line.split_once(' ')?;
            Some((branch.to_owned(), ClaimLine::parse(trailers::values(claim, CLAIM_KEY).next()?)?))
        };
        Ok(Self(read_file(repo, FILE)?.unwrap_or_default().lines().filter_map(entry).collect()))
    }

    /// Branches that have been deleted are dropped.
    pub fn save(&self, repo: &Repo) -> Result<()> {
        if Self::load(repo)? == *self {
            return Ok(());
        }
        let mut lines = Vec::new();
        for (branch, claim) in &self.0 {
            lines.extend(repo.find_ref(&format!("refs/heads/{branch}"))?.map(|_| format!("{branch} {claim}")));
        }
        write_file(repo, FILE, Some(lines.join("\n")).filter(|text| !text.is_empty()))
    }

    /// Lets the branch in hand take the work tree's claim again.
    pub fn release_branch_in_hand(repo: &Repo) -> Result<()> {
        let mut claims = Self::load(repo)?;
        if let Some(branch) = repo.branch_in_hand()? {
            claims.set(&branch, None);
        }
        claims.save(repo)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &ClaimLine)> {
        self.0.iter()
    }

    /// The claim of the branch in hand, if that still has work under it.
    pub fn in_hand(&self, repo: &Repo) -> Result<Option<&ClaimLine>> {
        let Some(claim) = repo.branch_in_hand()?.and_then(|branch| self.0.get(&branch)) else { return Ok(None) };
        Ok(has_work_under(repo, claim)?.then_some(claim))
    }

    pub fn set(&mut self, branch: &str, claim: Option<ClaimLine>) {
        match claim {
            Some(claim) => self.0.insert(branch.to_owned(), claim),
            None => self.0.remove(branch),
        };
    }

    /// The claim of `branch` if it is not the work tree's `latest`, and whether the branch still keeps it.
    pub(in crate::act) fn differing(
        &self,
        repo: &Repo,
        context: &Context<'_>,
        branch: &str,
        latest: Option<&ClaimLine>,
    ) -> Result<Option<(ClaimLine, bool)>> {
        match self.0.get(branch).filter(|claim| Some(*claim) != latest) {
            Some(claim) if has_work_under(repo, claim)? => {
                Ok(Some((claim.clone(), Stage::of(claim, context)? == Stage::Current)))
            }
            _ => Ok(None),
        }
    }
}

/// False if the branch in hand has been reset, or made anew under its old name.
fn has_work_under(repo: &Repo, claim: &ClaimLine) -> Result<bool> {
    let mut next = repo.find_ref("HEAD")?;
    for _ in 0..COMMITS_SEARCHED {
        let Some(id) = next.filter(|id| repo.objects.contains(*id)) else { break };
        let commit = repo.objects.commit(id)?;
        let mut lines = trailers::values(&commit.message, CLAIM_KEY).filter_map(ClaimLine::parse);
        if lines.any(|line| line.names(claim)) {
            return Ok(true);
        }
        next = commit.parents.first().copied();
    }
    Ok(false)
}
