//! The commit that is about to be made. It is built in memory and judged like any other.

use super::range::judge_plan;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Graph, Oid, OidSet, Tip};
use crate::judge::code_branch::{code_scope, destination};
use crate::judge::commit::{Context, in_context};
use crate::judge::merge::lost_to_rivals;
use crate::judge::plan::Agenda;
use crate::judge::scope::{Occasion, Pending, Scope, scope_under};
use crate::judge::verdict::{AlreadyPushed, conclude};
use crate::judge::{Guard, Verdict, has_work};
use crate::settings::Settings;
use crate::snapshot::{BoardBranch, differ_in_work};

/// How git was called.
#[derive(Debug, Default)]
pub struct Invocation {
    pub amends: bool,
    /// It is `git commit` without `--no-verify`, so `pre-commit` and `commit-msg` both run.
    pub runs_hooks: bool,
    /// No editor was opened, so git keeps the lines that look like comments.
    pub is_unedited: bool,
    /// The text of the commit template, if git will abort unless the message adds to it.
    pub template: Option<String>,
    pub allows_empty_message: bool,
    /// The value of an override line to add.
    pub override_line: Option<String>,
}

pub struct PendingCommit<'a> {
    scope: Scope<'a>,
    tree: Oid,
    parents: Vec<Oid>,
    /// It is on a branch whose commits are not judged.
    is_unguarded: bool,
}

impl<'a> PendingCommit<'a> {
    /// The commit that `pre-commit` is called for, unless there is nothing to guard.
    pub fn for_files(guard: &'a Guard<'_>, invocation: &Invocation) -> Result<Option<Self>> {
        pending_commit(guard, invocation, Pending::Files)
    }

    /// The commit that `commit-msg` is called for, unless there is nothing to guard.
    pub fn for_message(guard: &'a Guard<'_>, invocation: &Invocation) -> Result<Option<Self>> {
        let mut pending = pending_commit(guard, invocation, Pending::Message)?;
        // Git skips `pre-commit` for a clean merge.
        if let Some(merge) = pending.as_mut().filter(|pending| pending.is_merge())
            && let Occasion::Commit { hook, .. } = &mut merge.scope.occasion
        {
            *hook = Pending::Both;
        }
        Ok(pending)
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    pub fn settings(&self) -> &Settings {
        &self.scope.settings
    }

    pub fn judge(&self, guard: &Guard<'_>, message: &str) -> Result<Verdict> {
        if self.is_unguarded { Ok(Verdict::default()) } else { judge_pending(guard, self, message) }
    }

    /// Whether it changes files outside the boards. What a merge takes from its parents does not count.
    pub fn has_work(&self, guard: &Guard<'_>) -> Result<bool> {
        let objects = &guard.repo.objects;
        let reader = self.scope.reader(objects, guard.threads);
        if !self.is_merge() {
            let parent = self
                .parents
                .first()
                .map_or(Ok(objects.empty_tree()), |parent| guard.tip(*parent).map(|tip| tip.tree))?;
            return differ_in_work(&reader, parent, self.tree);
        }
        let (head, plan) = match plan_pending(guard, self, &mut Graph::new(objects), "") {
            // Judging reports this, where the branch is guarded.
            Err(error) if error.kind == ErrorKind::Shallow => return Ok(false),
            planned => planned?,
        };
        let commit = objects.commit(head.commit)?;
        plan.jobs.first().map_or(Ok(false), |job| in_context(&self.scope, &plan, &reader, job, &commit, has_work))
    }

    /// Shows `look` the commit as a change to its first parent.
    pub fn inspect<T>(
        &self,
        guard: &Guard<'_>,
        message: &str,
        look: impl FnOnce(&Context<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let (objects, parent) = (&guard.repo.objects, self.parents.get(..1).unwrap_or_default());
        let commit = objects.commit_in_memory(self.tree, parent, &guard.repo.author(), message)?;
        let plan = Agenda::new(&mut Graph::new(objects), commit, &OidSet::from_iter([commit]), None, &|_| true)?;
        let (reader, commit) = (self.scope.reader(objects, guard.threads), objects.commit(commit)?);
        plan.jobs.first().map(|job| in_context(&self.scope, &plan, &reader, job, &commit, look)).transpose()
    }
}

fn pending_commit<'a>(
    guard: &'a Guard<'_>,
    invocation: &Invocation,
    hook: Pending,
) -> Result<Option<PendingCommit<'a>>> {
    let (repo, tree) = (guard.repo, guard.repo.index_tree()?);
    let head = repo.find_ref("HEAD")?;
    let parents = match head {
        Some(head) if invocation.amends => repo.objects.commit(head)?.parents,
        _ => head.into_iter().chain(repo.merge_heads()?).collect(),
    };
    let board_branch = BoardBranch::for_judging(repo)?;
    let in_hand = repo.branch_in_hand()?;
    let beside_board = board_branch.as_ref().filter(|branch| Some(&branch.name) != in_hand.as_ref());
    let default_tip = beside_board.and_then(|branch| Some(branch.default.as_ref()?.tip));
    let on_code = head.map(|head| code_scope(guard, beside_board, guard.tip(head)?, default_tip)).transpose()?;
    let scope = match on_code.flatten() {
        Some(scope) => scope,
        None => {
            // With no remote, the commit being amended is the local board branch's tip. It does not count as landed.
            let is_amended = |branch: &BoardBranch| invocation.amends && branch.remote.is_none() && branch.tip == head;
            let landed = board_branch.as_ref();
            let landed =
                landed.and_then(|branch| if is_amended(branch) { parents.first().copied() } else { branch.tip });
            scope_of_index(guard, tree, &parents, landed, board_branch.as_ref())?
        }
    };
    let git_signs = !scope.settings.signers.is_empty()
        && repo.config("gpg.format").is_some_and(|format| format == "ssh")
        && repo.config_flag("commit.gpgSign")?;
    let scope = Scope { occasion: Occasion::Commit { hook, git_signs }, ..scope };
    if scope.is_idle() {
        return Ok(None);
    }
    let is_unguarded =
        in_hand.is_some_and(|current| Some(&current) != scope.branch.as_ref() && scope.is_unguarded(&current));
    Ok(Some(PendingCommit { scope, tree, parents, is_unguarded }))
}

fn scope_of_index<'a>(
    guard: &'a Guard<'_>,
    tree: Oid,
    parents: &[Oid],
    landed: Option<Oid>,
    branch: Option<&BoardBranch>,
) -> Result<Scope<'a>> {
    let landed = landed.map(|commit| guard.tip(commit)).transpose()?;
    let mut trees: Vec<Oid> = parents.iter().map(|parent| Ok(guard.tip(*parent)?.tree)).collect::<Result<_>>()?;
    trees.extend(landed.map(|tip| tip.tree));
    let scope = scope_under(guard, tree, &trees)?;
    let moves = branch.filter(|_| scope.settings.branch.is_some());
    let destination =
        moves.map(|branch| destination(guard, branch, &branch.place(guard.repo), tree)).transpose()?.flatten();
    // The commit that moves the board leaves no settings in the index but the pointer.
    let scope = match landed.filter(|_| destination.is_some()) {
        Some(landed) => scope_under(guard, landed.tree, &trees)?,
        None => scope,
    };
    Ok(Scope { landed, destination, ..scope }.naming(branch))
}

fn plan_pending(
    guard: &Guard<'_>,
    pending: &PendingCommit<'_>,
    graph: &mut Graph<'_>,
    message: &str,
) -> Result<(Tip, Agenda)> {
    let commit = guard.repo.objects.commit_in_memory(pending.tree, &pending.parents, &guard.repo.author(), message)?;
    let alone = || OidSet::from_iter([commit]);
    let range = match pending.scope.landed.map(|landed| graph.exclusive(&[commit], &[landed.commit])) {
        // A shallow clone can judge a plain commit against its parent; the server knows where it forked.
        Some(Err(error)) if error.kind == ErrorKind::Shallow && pending.parents.len() < 2 => None,
        range => range.transpose()?,
    };
    let landed = pending.scope.landed.filter(|_| range.is_some());
    let plan = Agenda::new(graph, commit, &range.unwrap_or_else(alone), landed, &|planned| planned == commit)?;
    Ok((Tip { commit, tree: pending.tree }, plan))
}

fn judge_pending(guard: &Guard<'_>, pending: &PendingCommit<'_>, message: &str) -> Result<Verdict> {
    let mut graph = Graph::new(&guard.repo.objects);
    let (head, plan) = plan_pending(guard, pending, &mut graph, message)?;
    let mut judged = judge_plan(guard, &pending.scope, head, plan)?;
    if pending.scope.pending() != Some(Pending::Message) {
        judged.judged.extend(lost_to_rivals(guard, &pending.scope, &mut graph, head, &judged.plan)?);
    }
    conclude(guard, &pending.scope, &mut graph, judged, &AlreadyPushed::Unknown)
}
