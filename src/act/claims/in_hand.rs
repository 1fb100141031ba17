//! The claim in hand: the one that a commit is stamped with, and that a command with no id means.

use super::{Memory, OwnClaim};
use crate::act::Landed;
use crate::base::error::Result;
use crate::base::words::{clip, shell, slug};
use crate::git::{Oid, Person, Repo};
use crate::judge::Context;
use crate::model::finding::Finding;
use crate::model::identity::Identity;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{ClaimHistory, End, Fate, Standing, only_claim_of};

/// A claim of this clone, and what has become of it.
#[derive(Clone)]
pub struct Held {
    pub own: OwnClaim,
    pub fate: Fate,
    /// This work tree never made it. It only goes with the author.
    pub is_guess: bool,
}

impl Held {
    /// What its work is stamped with. After a repair or rework, a later generation carries the claim on.
    pub fn line(&self) -> ClaimLine {
        let item = &self.fate.item;
        if self.fate.standing.is_held() && !item.is_under(&self.own.line) {
            item.state.line(&item.id)
        } else {
            self.own.line.clone()
        }
    }

    pub fn id(&self) -> &str {
        &self.fate.item.id
    }
}

pub enum InHand {
    Nothing,
    Claim(Box<Held>),
    /// The work tree made its `latest` claim while this branch of another was checked out, and has stayed on it.
    Unclear {
        branch: String,
        of_branch: Box<Held>,
        latest: Box<Held>,
    },
}

impl InHand {
    /// Where it is unclear and the settings let that pass, it is the branch's claim.
    pub fn claim(&self) -> Option<&Held> {
        match self {
            Self::Nothing => None,
            Self::Claim(held) | Self::Unclear { of_branch: held, .. } => Some(held),
        }
    }

    /// The refusal of a commit, or of a command with no id, where the guard cannot tell.
    pub fn objection(&self) -> Option<Finding> {
        let Self::Unclear { branch, of_branch, latest } = self else { return None };
        let (old, new) = (clip(of_branch.id()), clip(latest.id()));
        let message =
            format!("{new} was claimed while {}, the branch of {old}, was checked out. Which is meant?", clip(branch));
        let help = format!(
            "to go on with {old} here, run `kanban-guard adopt {}`.\nFor {new}, start a branch of its own:",
            shell(of_branch.id())
        );
        let remedy = Remedy::NewBranch(slug(latest.id()).to_lowercase());
        Some(Finding::new(Rule::ClaimUnclear, message, help).item(latest.id()).remedy(remedy))
    }
}

/// A work tree, beside the board as it knows it.
pub struct Workplace<'a> {
    pub repo: &'a Repo,
    pub history: ClaimHistory<'a>,
    /// The board branch's tip decides, because a commit that ends a claim may never land. The work tree's own commits
    /// come after it, and count only for a claim that has not landed.
    tips: Vec<Oid>,
    /// The branch in hand, unless that is the default branch or the board branch.
    pub topic: Option<String>,
    author: Person,
    /// From `--as` or the environment.
    handle: Option<&'a str>,
}

impl<'a> Workplace<'a> {
    /// For the hooks of the commit that `context` is about.
    pub fn of_commit(repo: &'a Repo, context: &Context<'a>, handle: Option<&'a str>) -> Result<Self> {
        let own = context.commit.parents.iter().copied().chain([context.commit.id]);
        let tips = context.scope.landed.map(|landed| landed.commit).into_iter().chain(own);
        let mut tips: Vec<Oid> = tips.map(|commit| context.board_commit(commit)).collect();
        tips.dedup();
        let topic = repo.branch_in_hand()?.filter(|branch| Some(branch) != context.scope.branch.as_ref());
        Ok(Self { repo, history: context.claim_history(), tips, topic, author: repo.author(), handle })
    }

    /// Shows `look` the work tree of a command, and what it remembers.
    pub fn with<T>(
        landed: &Landed<'_>,
        handle: Option<&str>,
        look: impl FnOnce(&Workplace<'_>, &mut Memory<'_>) -> Result<T>,
    ) -> Result<T> {
        Self::with_tree(landed, landed.guard.repo, handle.or(landed.guard.agent), look)
    }

    /// The same for `repo`, which is any work tree of that clone.
    pub fn with_tree<T>(
        landed: &Landed<'_>,
        repo: &Repo,
        handle: Option<&str>,
        look: impl FnOnce(&Workplace<'_>, &mut Memory<'_>) -> Result<T>,
    ) -> Result<T> {
        let board = landed.branch;
        let is_topic =
            |branch: &String| *branch != board.name && board.default.as_ref().is_none_or(|it| it.name != *branch);
        let mut tips = vec![landed.tip.commit];
        if board.default.is_none() {
            tips.extend(repo.find_ref("HEAD")?.filter(|head| *head != landed.tip.commit));
        }
        landed.with_roster(|roster| {
            let place = Workplace {
                repo,
                history: ClaimHistory { reader: landed.reader, roster },
                tips,
                topic: repo.branch_in_hand()?.filter(is_topic),
                author: repo.author(),
                handle,
            };
            look(&place, &mut Memory::load(repo)?)
        })
    }

    pub fn claim_in_hand(&self, memory: &Memory<'_>) -> Result<InHand> {
        let latest = self.of_work_tree(memory)?;
        if let Some((branch, of_branch)) = self.topic.clone().zip(self.of_topic(memory)?) {
            return Ok(match latest {
                Some(latest) if latest.id() != of_branch.id() && memory.is_at_crossroads(&of_branch.own.line) => {
                    InHand::Unclear { branch, of_branch: Box::new(of_branch), latest: Box::new(latest) }
                }
                _ => InHand::Claim(Box::new(of_branch)),
            });
        }
        let held = match latest {
            Some(latest) if self.is_beside_review(memory, &latest)? => None,
            None if !memory.is_declined() => self.guess(memory)?,
            latest => latest,
        };
        Ok(held.map_or(InHand::Nothing, |held| InHand::Claim(Box::new(held))))
    }

    /// Whether another branch has the work that `held` handed in. The branch of a lost claim on that item does not.
    fn is_beside_review(&self, memory: &Memory<'_>, held: &Held) -> Result<bool> {
        let is_in_review = |held: &Held| held.fate.standing == Standing::InReview;
        if self.topic.is_some() && is_in_review(held) {
            for (_, claim) in memory.branches_with(&|claim| claim.line.item == held.own.line.item) {
                if self.held(claim)?.as_ref().is_some_and(is_in_review) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The claim that this clone has on the item `id`, in hand or not. One that is still held comes first.
    pub fn claim_on(&self, memory: &Memory<'_>, id: &str) -> Result<Option<Held>> {
        let claims = self.own_claims(memory, &|claim| claim.line.item == id)?;
        Ok(claims.into_iter().rev().max_by_key(|held| held.fate.standing.is_held()))
    }

    /// The `wanted` claims of the work tree, and of the branches that it has worked on.
    pub fn own_claims(&self, memory: &Memory<'_>, wanted: &dyn Fn(&OwnClaim) -> bool) -> Result<Vec<Held>> {
        let mut claims = Vec::new();
        if memory.of_work_tree().is_some_and(wanted) {
            claims.extend(self.of_work_tree(memory)?);
        }
        let branches = memory.branches_with(wanted);
        if branches.is_empty() {
            return Ok(claims);
        }
        // The clone's other branches may be other agents'.
        let agent = self.agent(memory)?;
        for (branch, claim) in branches {
            let is_ours = memory.has_worked_on(branch) && self.actor(agent.as_deref()).is(&claim.holder);
            if is_ours || self.topic.as_deref() == Some(branch) {
                claims.extend(self.kept_by_branch(claim)?);
            }
        }
        Ok(claims)
    }

    /// The agent that acts here: the one that was named, else the one that the branch's or the work tree's claim was
    /// made as.
    pub fn agent(&self, memory: &Memory<'_>) -> Result<Option<String>> {
        if let Some(handle) = self.handle {
            return Ok(Some(handle.to_owned()));
        }
        let on_topic = self.topic.as_ref().and_then(|branch| memory.of_branch(branch));
        if !on_topic.into_iter().chain(memory.of_work_tree()).any(|claim| claim.is_agent) {
            return Ok(None);
        }
        let remembered = self.of_topic(memory)?.into_iter().chain(self.of_work_tree(memory)?);
        Ok(remembered.map(|held| held.own).find(|own| own.is_agent).map(|own| own.holder))
    }

    pub fn actor<'s>(&'s self, agent: Option<&'s str>) -> Identity<'s> {
        self.history.roster.actor(&self.author, agent)
    }

    /// The work tree's claim, unless it was closed or its holder gave it up. Any other goes on being stamped, which
    /// is what stops its work once the item is claimed again.
    pub fn of_work_tree(&self, memory: &Memory<'_>) -> Result<Option<Held>> {
        let held = memory.of_work_tree().map(|claim| self.held(claim)).transpose()?.flatten();
        Ok(held.filter(|held| !is_settled(&held.fate)))
    }

    /// The claim of the branch in hand, lost or not, until it is closed.
    pub fn of_topic(&self, memory: &Memory<'_>) -> Result<Option<Held>> {
        let claim = self.topic.as_ref().and_then(|branch| memory.of_branch(branch));
        claim.map_or(Ok(None), |claim| self.kept_by_branch(claim))
    }

    fn kept_by_branch(&self, claim: &OwnClaim) -> Result<Option<Held>> {
        Ok(self.held(claim)?.filter(|held| held.fate.standing.end() != Some(End::Closed)))
    }

    /// `None` if no board has the claim, as after its commit was reset.
    pub fn held(&self, claim: &OwnClaim) -> Result<Option<Held>> {
        for tip in &self.tips {
            if let Some(fate) = self.history.fate(*tip, &claim.line)? {
                return Ok(Some(Held { own: claim.clone(), fate, is_guess: false }));
            }
        }
        Ok(None)
    }

    /// The author's only live claim, else the only lost one that this clone made for them.
    fn guess(&self, memory: &Memory<'_>) -> Result<Option<Held>> {
        let (reader, author) = (self.history.reader, self.actor(self.handle));
        for tip in &self.tips {
            let Some(line) = only_claim_of(reader, &author, reader.objects.commit(*tip)?.tree)? else { continue };
            let own = OwnClaim { line, holder: author.label().to_owned(), is_agent: author.is_agent, origin: None };
            if let Some(held) = self.held(&own)?.filter(|held| !is_settled(&held.fate)) {
                return Ok(Some(Held { is_guess: true, ..held }));
            }
        }
        let mut lost = Vec::new();
        for claim in memory.of_other_work_trees() {
            if author.is(&claim.holder) {
                lost.extend(self.held(&claim)?.filter(|held| held.fate.standing.is_lost() && !is_settled(&held.fate)));
            }
        }
        lost.dedup_by(|a, b| a.own.line == b.own.line);
        Ok(lost.pop().filter(|_| lost.is_empty()).map(|held| Held { is_guess: true, ..held }))
    }
}

fn is_settled(fate: &Fate) -> bool {
    matches!(fate.standing.end(), Some(End::Closed | End::GivenUp))
}
