//! The commit that is about to be made, judged as an imaginary commit by the same engine as any other.

use super::branch::BoardBranch;
use super::commit::in_context;
use super::memory::Memory;
use super::plan::Plan;
use super::range::within_limits;
use super::reader::Reader;
use super::scope::{Pending, Scope, Tip};
use super::verdict::Held;
use super::{Guard, Verdict};
use crate::error::{ErrorKind, Result};
use crate::git::{Graph, Oid, OidSet};
use crate::message::{self, CLAIM_KEY, ClaimLine, OVERRIDE_KEY};
use crate::rules::Level;

/// How git was called.
#[derive(Debug, Default)]
pub struct Invocation {
    pub amends: bool,
    /// It is `git commit`, so `pre-commit` has had its say.
    pub ran_pre_commit: bool,
    /// No editor was opened, so git keeps the lines that look like comments.
    pub is_unedited: bool,
    /// The value of an override line to add.
    pub override_line: Option<String>,
}

struct Draft<'a> {
    scope: Scope<'a>,
    tree: Oid,
    parents: Vec<Oid>,
    /// It is on a branch whose commits are not judged.
    is_unguarded: bool,
}

impl Guard<'_> {
    pub fn pre_commit(&self, invocation: &Invocation) -> Result<Verdict> {
        within_limits(|| match self.pending(invocation, Pending::Files)? {
            Some(draft) if !draft.is_unguarded => {
                let message =
                    invocation.override_line.iter().map(|line| format!("{OVERRIDE_KEY}: {line}\n")).collect::<String>();
                // A revert's message is ready before the hook runs, and its remedy differs.
                let subject = if self.repo.git_dir().join("REVERT_HEAD").exists() { "Revert \"\"" } else { "" };
                self.judge_pending(&draft, &format!("{subject}\n\n{message}"))
            }
            _ => Ok(Verdict::default()),
        })
    }

    /// Stamps `message` and judges it.
    pub fn commit_msg(&self, invocation: &Invocation, message: &mut Vec<u8>) -> Result<Verdict> {
        within_limits(|| {
            let Some(mut draft) = self.pending(invocation, Pending::Message)? else { return Ok(Verdict::default()) };
            let is_merge = draft.parents.len() > 1;
            let mut memory = Memory::load(self.repo)?;
            let claim = self.recall(&draft, &mut memory)?.filter(|_| draft.scope.settings.stamp && !is_merge);
            self.stamp(message, claim, invocation);
            if is_merge {
                draft.scope.pending = Some(Pending::Both);
            }
            let mut verdict = if draft.is_unguarded {
                Verdict::default()
            } else {
                self.judge_pending(&draft, &String::from_utf8_lossy(message))?
            };
            verdict
                .findings
                .retain(|finding| finding.level == Level::Error || !(is_merge && invocation.ran_pre_commit));
            if verdict.is_accepted() {
                memory.save(self.repo)?;
            }
            Ok(verdict)
        })
    }

    fn pending(&self, invocation: &Invocation, hook: Pending) -> Result<Option<Draft<'_>>> {
        let (repo, tree) = (self.repo, self.repo.index_tree()?);
        let head = repo.find_ref("HEAD")?;
        let parents = match head {
            Some(head) if invocation.amends => repo.objects.commit(head)?.parents,
            _ => head.into_iter().chain(repo.merge_heads()?).collect(),
        };
        let board_branch = BoardBranch::of_clone(repo)?;
        // A board branch that is nowhere but here has not landed the commit that is being amended.
        let is_amended = |branch: &BoardBranch| invocation.amends && branch.remote.is_none() && branch.tip == head;
        let landed = board_branch
            .as_ref()
            .and_then(|branch| if is_amended(branch) { parents.first().copied() } else { branch.tip });
        let landed = landed.map(|commit| self.tip(commit)).transpose()?;
        let trees: Vec<Oid> = parents
            .iter()
            .map(|parent| Ok(self.tip(*parent)?.tree))
            .chain(landed.map(|tip| Ok(tip.tree)))
            .collect::<Result<_>>()?;
        let scope = Scope { landed, pending: Some(hook), ..self.scope(tree, &trees)? }.naming(board_branch.as_ref());
        if scope.is_idle() {
            return Ok(None);
        }
        let is_unguarded = repo
            .branch_in_hand()?
            .is_some_and(|current| Some(&current) != scope.branch.as_ref() && scope.is_unguarded(&current));
        Ok(Some(Draft { scope, tree, parents, is_unguarded }))
    }

    fn imagine(&self, draft: &Draft<'_>, graph: &mut Graph<'_>, message: &str) -> Result<(Tip, Plan)> {
        let commit = self.repo.objects.imagine_commit(draft.tree, &draft.parents, &self.repo.author(), message)?;
        let alone = || OidSet::from_iter([commit]);
        let range = match draft.scope.landed.map(|landed| graph.exclusive(&[commit], &[landed.commit])) {
            // A shallow clone can judge a plain commit against its parent; the server knows where it forked.
            Some(Err(error)) if error.kind == ErrorKind::Shallow && draft.parents.len() < 2 => None,
            range => range.transpose()?,
        };
        let landed = draft.scope.landed.filter(|_| range.is_some());
        let plan = Plan::new(graph, commit, &range.unwrap_or_else(alone), landed, &|planned| planned == commit)?;
        Ok((Tip { commit, tree: draft.tree }, plan))
    }

    fn judge_pending(&self, draft: &Draft<'_>, message: &str) -> Result<Verdict> {
        let mut graph = Graph::new(&self.repo.objects);
        let (head, plan) = self.imagine(draft, &mut graph, message)?;
        let judged = self.draft(&draft.scope, head, plan)?;
        self.conclude(&draft.scope, &mut graph, judged, &Held::Unknown)
    }

    /// The claim to stamp this commit with. `memory` becomes what the work tree should remember after it.
    fn recall(&self, draft: &Draft<'_>, memory: &mut Memory) -> Result<Option<ClaimLine>> {
        let objects = &self.repo.objects;
        let commit =
            objects.imagine_commit(draft.tree, draft.parents.get(..1).unwrap_or_default(), &self.repo.author(), "")?;
        let plan = Plan::new(&mut Graph::new(objects), commit, &OidSet::from_iter([commit]), None, &|_| true)?;
        let (reader, commit) = (Reader::new(objects, &draft.scope.formats, self.threads), objects.commit(commit)?);
        let Some(job) = plan.jobs.first() else { return Ok(None) };
        in_context(&draft.scope, &plan, &reader, job, &commit, |context| {
            memory.follow(context, draft.parents.len() > 1)
        })
    }

    fn stamp(&self, message: &mut Vec<u8>, claim: Option<ClaimLine>, invocation: &Invocation) {
        let text = String::from_utf8_lossy(message).into_owned();
        let is_named = |claim: &ClaimLine| {
            message::values(&text, CLAIM_KEY).filter_map(ClaimLine::parse).any(|line| {
                let is_same_claim =
                    line.generation == claim.generation && (line.claim.is_none() || line.claim == claim.claim);
                // An amend does not make one item's work another's.
                if line.item == claim.item { is_same_claim } else { invocation.amends }
            })
        };
        let claim = claim.filter(|claim| !is_named(claim)).map(|claim| claim.to_string());
        let lifting = invocation
            .override_line
            .as_ref()
            .filter(|line| !message::values(&text, OVERRIDE_KEY).any(|known| known == *line));
        let mark = self
            .repo
            .config("core.commentString")
            .or_else(|| self.repo.config("core.commentChar"))
            .filter(|mark| mark != "auto");
        // The text that git offers for editing starts with a blank line.
        let keeps_comments = invocation.is_unedited && !text.starts_with('\n');
        let mark = if keeps_comments { "" } else { mark.as_deref().unwrap_or("#") };
        for trailer in claim.into_iter().chain(lifting.map(|line| format!("{OVERRIDE_KEY}: {line}"))) {
            *message = message::with_trailer(message, &trailer, mark);
        }
    }
}
