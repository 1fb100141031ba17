//! A push: which of its refs are judged, and against what.

use super::past_boards::with_past_boards;
use super::range::{judge_side_branch, judge_update, new_commits, plan_commits};
use super::{force_push, within_limits};
use crate::base::error::Result;
use crate::git::{Graph, Oid, OidSet, Tip};
use crate::judge::code_branch::{code_scope, destination};
use crate::judge::commit::Judged;
use crate::judge::fence::stale_squashes;
use crate::judge::scope::{Destination, Occasion, Scope, scope_between, scope_under};
use crate::judge::verdict::{AlreadyPushed, RawFindings, apply_levels, conclude};
use crate::judge::{Guard, Verdict};
use crate::model::finding::Finding;
use crate::model::rules::Rule;
use crate::snapshot::{BoardBranch, Remote};

/// One ref of a push.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Update {
    /// In full, as the server calls it.
    pub name: String,
    pub old: Option<Oid>,
    pub new: Option<Oid>,
}

struct PushJudge<'a> {
    guard: &'a Guard<'a>,
    remote: &'a Remote<'a>,
    pusher: Option<&'a str>,
    only_with_settings: bool,
    /// By their short names.
    updates: &'a [Update],
    board: Option<BoardBranch>,
}

/// With `only_with_settings`, a repository without a settings file is left alone.
pub fn check_push(
    guard: &Guard<'_>,
    remote: &Remote<'_>,
    updates: &[Update],
    pusher: Option<&str>,
    only_with_settings: bool,
) -> Result<Verdict> {
    let mut branches = Vec::new();
    for update in updates {
        let Some(branch) = update.name.strip_prefix("refs/heads/") else { continue };
        branches.push(Update { name: remote.target_of(branch)?, ..*update });
    }
    let pushed: Vec<&str> =
        branches.iter().filter(|update| update.new.is_some()).map(|update| update.name.as_str()).collect();
    let board = remote.find_board_branch(&pushed, None)?;
    let board_branch = board.as_ref().map(|branch| branch.name.clone());
    let push = PushJudge { guard, remote, pusher, only_with_settings, updates: &branches, board };
    let is_board = |update: &&Update| board_branch.as_ref().is_none_or(|name| *name == update.name);
    let mut graph = Graph::new(&guard.repo.objects);
    let mut verdict = Verdict::default();
    for update in branches.iter().filter(is_board) {
        verdict.absorb(within_limits(|| push.board_branch(&mut graph, update, board_branch.is_some()))?);
    }
    if let Some(name) = &board_branch {
        // The board branch moves only if the push names its real tip. Git checks that too, but after this hook.
        let tip = remote.tip(name)?;
        let moved = branches.iter().filter(is_board).find_map(|update| update.new.filter(|_| update.old == tip));
        let others: Vec<&Update> = branches.iter().filter(|update| !is_board(update)).collect();
        // Git may also refuse a forced update after this hook, and accept the other branches. So those are checked
        // against the unmoved board branch too, or they could bring in commits that the pusher had no authority for.
        let may_mislead = match moved.zip(tip).filter(|_| pusher.is_some() && !others.is_empty()) {
            Some((new, old)) => !graph.reaches(&[new], old)?,
            None => false,
        };
        if others.len() > 1 && !push.board.as_ref().is_some_and(|board| board.is_pointed_to) {
            // Whatever goes wrong here is met again, and reported, with the branch that it belongs to.
            push.walk_once_for(&mut graph, &others, moved.or(tip)).ok();
        }
        for update in others {
            verdict.absorb(within_limits(|| push.other_branch(&mut graph, update, name, moved))?);
            if may_mislead {
                let mut alone = push.other_branch(&mut graph, update, name, None)?;
                alone.findings.retain(|finding| finding.blames_pusher);
                verdict.absorb(Verdict { commits: None, ..alone });
            }
        }
    }
    Ok(verdict)
}

impl<'a> PushJudge<'a> {
    /// `is_named` is false if nothing names a board branch, so that the pushed branch is only assumed to be it.
    fn board_branch(&self, graph: &mut Graph<'_>, update: &Update, is_named: bool) -> Result<Verdict> {
        // Git deletes a ref even when the client names an old value that it never had.
        let old = if update.new.is_some() { update.old } else { self.remote.tip(&update.name)?.or(update.old) };
        let (old, new) = (self.tip(old)?, self.tip(update.new)?);
        let Some(head) = new.or(old) else { return Ok(Verdict::default()) };
        if !is_named && self.remote.is_partly_fetched() {
            return self.perhaps_another_branch(graph, update, head);
        }
        let displaced = if old.is_none() { self.displaced_by(&update.name)? } else { None };
        let (name, old) = displaced.clone().map_or((update.name.clone(), old), |(name, tip)| (name, Some(tip)));
        let scope = self.scope(name, scope_between(self.guard, old, head)?);
        if self.is_exempt(&scope) || !is_named && scope.is_unguarded(&update.name) {
            return Ok(Verdict::default());
        }
        if new.is_none() {
            return Ok(scope.verdict(apply_levels(&scope.settings, vec![force_push::deletion(&scope)]), 0));
        }
        let scope = with_past_boards(self.guard, Scope { destination: self.destination(head)?, ..scope }, graph, head)?;
        let raw = self.judge_arrival(&scope, graph, head)?;
        let mut verdict = conclude(self.guard, &scope, graph, raw, &AlreadyPushed::ExcusesPusher(self.remote))?;
        let notice = displaced.map(|(former, _)| force_push::succession(&former, &update.name));
        verdict.findings.extend(apply_levels(&scope.settings, Vec::from_iter(notice)));
        Ok(verdict)
    }

    /// `head` as the new tip of the branch that work is merged into.
    fn judge_arrival(&self, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Tip) -> Result<RawFindings> {
        let mut raw = judge_update(self.guard, scope, graph, head)?;
        if !raw.is_forced {
            let reader = scope.reader(&self.guard.repo.objects, self.guard.threads);
            let is_stale = |commit: Oid| {
                let judged = raw.judged.iter().filter(|judged| judged.commit == commit);
                judged.flat_map(|judged| &judged.findings).any(|finding| finding.rule == Rule::StaleGeneration)
            };
            let mut squashes = stale_squashes(&reader, scope, &raw.plan, self.remote)?;
            squashes.retain(|squash| !is_stale(squash.commit));
            raw.judged.extend(squashes);
        }
        Ok(raw)
    }

    /// A clone of one branch cannot tell whether that is the board branch, so it judges only the commits it adds.
    fn perhaps_another_branch(&self, graph: &mut Graph<'_>, update: &Update, head: Tip) -> Result<Verdict> {
        let fork = self.tip(self.fork_from_fetched(graph, head)?)?;
        let scope = self.scope(update.name.clone(), scope_between(self.guard, fork, head)?);
        if update.new.is_none() || self.is_exempt(&scope) || scope.is_unguarded(&update.name) {
            return Ok(Verdict::default());
        }
        let raw = judge_update(self.guard, &scope, graph, head)?;
        conclude(self.guard, &scope, graph, raw, &AlreadyPushed::Unknown)
    }

    /// The branch that was the board branch while `created` did not exist, as `master` is until `main` is pushed. The
    /// new branch is judged as an update of it.
    fn displaced_by(&self, created: &str) -> Result<Option<(String, Tip)>> {
        let Some(name) = self.remote.board_branch(&[])?.filter(|name| name != created) else { return Ok(None) };
        let Some(tip) = self.tip(self.remote.tip(&name)?)? else { return Ok(None) };
        Ok((!scope_under(self.guard, tip.tree, &[])?.is_idle()).then_some((name, tip)))
    }

    /// Without this, each branch would walk the board branch's history down to its own fork.
    fn walk_once_for(&self, graph: &mut Graph<'_>, branches: &[&Update], landed: Option<Oid>) -> Result<()> {
        let Some(landed) = self.tip(landed)? else { return Ok(()) };
        let scope = scope_under(self.guard, landed.tree, &[])?;
        let judged = branches.iter().filter(|update| !self.is_exempt(&scope) && !scope.is_unguarded(&update.name));
        let tips: Vec<Oid> = judged.flat_map(|update| [update.new, update.new.and(update.old)]).flatten().collect();
        graph.prepare(&tips, landed.commit)
    }

    /// `moved` is where this same push takes the board branch.
    fn other_branch(
        &self,
        graph: &mut Graph<'_>,
        update: &Update,
        board_branch: &str,
        moved: Option<Oid>,
    ) -> Result<Verdict> {
        if let Some(verdict) = self.code_branch(graph, update, moved)? {
            return Ok(verdict);
        }
        let Some(head) = self.tip(update.new)? else { return Ok(Verdict::default()) };
        let (old, moved) = (self.tip(self.remote.tip(board_branch)?)?, self.tip(moved)?);
        let ruling =
            scope_under(self.guard, old.or(moved).unwrap_or(head).tree, &[head.tree, moved.unwrap_or(head).tree])?;
        let landed = moved.or(old);
        let ruling =
            Scope { landed, occasion: Occasion::SideBranch, authority_from_parents: landed.is_none(), ..ruling };
        let scope = self.scope(board_branch.to_owned(), ruling);
        if self.is_exempt(&scope) || scope.is_unguarded(&update.name) {
            return Ok(Verdict::default());
        }
        self.side_branch(graph, &Scope { destination: self.destination(head)?, ..scope }, update, head)
    }

    /// Judges the update if it is to a code branch, beside a board branch of its own.
    fn code_branch(&self, graph: &mut Graph<'_>, update: &Update, moved: Option<Oid>) -> Result<Option<Verdict>> {
        let Some(board) = &self.board else { return Ok(None) };
        let board = BoardBranch { tip: board.tip.or(moved), ..board.clone() };
        let default = board.default.as_ref();
        let is_default = default.is_some_and(|default| default.name == update.name);
        let from = if is_default { default.map(|default| default.tip) } else { update.new };
        let Some(from) = self.tip(from)? else { return Ok(None) };
        let landed = match default {
            Some(default) => Some(default.tip),
            // A clone of one branch judges only the commits that it adds.
            None if board.is_pointed_to => self.fork_from_fetched(graph, from)?,
            None => None,
        };
        let Some(scope) = code_scope(self.guard, Some(&board), from, landed)? else { return Ok(None) };
        let board_tree = self.tip(moved)?.map(|tip| tip.tree).or(scope.board_tree);
        let destination = Some(Destination { name: board.name.clone(), tip: moved.or(board.tip) });
        let scope = Scope { branch: scope.branch.clone(), board_tree, destination, ..self.scope(String::new(), scope) };
        Ok(Some(match self.tip(update.new)? {
            _ if self.is_exempt(&scope) => Verdict::default(),
            Some(head) if is_default => {
                let raw = self.judge_arrival(&scope, graph, head)?;
                conclude(self.guard, &scope, graph, raw, &AlreadyPushed::ExcusesPusher(self.remote))?
            }
            Some(head) if !scope.is_unguarded(&update.name) => self.side_branch(graph, &scope, update, head)?,
            None if board.is_pointed_to => {
                scope.verdict(apply_levels(&scope.settings, vec![force_push::deletion(&scope)]), 0)
            }
            _ => Verdict::default(),
        }))
    }

    /// Where a pointer in `head` would move the board, once this push is done.
    fn destination(&self, head: Tip) -> Result<Option<Destination>> {
        let Some(board) = &self.board else { return Ok(None) };
        let Some(mut found) = destination(self.guard, board, self.remote, head.tree)? else { return Ok(None) };
        if let Some(update) = self.updates.iter().find(|update| update.name == found.name) {
            found.tip = update.new;
        }
        Ok(Some(found))
    }

    fn fork_from_fetched(&self, graph: &mut Graph<'_>, head: Tip) -> Result<Option<Oid>> {
        let fetched: Vec<Oid> = self.remote.branches()?.into_iter().map(|(_, tip)| tip).collect();
        Ok(graph.split(&[head.commit], &fetched)?.bases.first().copied())
    }

    fn side_branch(&self, graph: &mut Graph<'_>, scope: &Scope<'_>, update: &Update, head: Tip) -> Result<Verdict> {
        let (landed, range) = (scope.landed, new_commits(self.guard, scope, graph, head.commit)?);
        // Commits that this branch already had are skipped. Other branches are looked at only if there is a finding.
        let already_pushed = match self.tip(update.old)? {
            Some(before) => graph.exclusive(&[before.commit], landed.map(|tip| tip.commit).as_slice())?,
            None => OidSet::default(),
        };
        let plan =
            plan_commits(self.guard, scope, graph, head.commit, &range, &|commit| !already_pushed.contains(&commit))?;
        let mut raw = judge_side_branch(self.guard, scope, graph, head, &range, plan)?;
        let Some(refusal) = self.forces_default_branch(graph, scope, update, head)? else {
            return conclude(self.guard, scope, graph, raw, &AlreadyPushed::ExcusesAll(self.remote));
        };
        raw.is_forced = true;
        raw.judged.push(Judged::new(&self.guard.repo.objects.commit(head.commit)?, vec![refusal], Vec::new()));
        conclude(self.guard, scope, graph, raw, &AlreadyPushed::ExcusesPusher(self.remote))
    }

    /// The default branch is a side branch where git config names the board branch, and both have a board.
    fn forces_default_branch(
        &self,
        graph: &mut Graph<'_>,
        scope: &Scope<'_>,
        update: &Update,
        head: Tip,
    ) -> Result<Option<Finding>> {
        let default = self.board.as_ref().and_then(|board| board.default.as_ref());
        if default.is_none_or(|default| default.name != update.name) {
            return Ok(None);
        }
        let Some(old) = self.tip(update.old)? else { return Ok(None) };
        match graph.exclusive(&[old.commit], &[head.commit])?.len() {
            0 => Ok(None),
            dropped => Ok(force_push::backward(scope, Some(&update.name), dropped)),
        }
    }

    fn scope(&self, board_branch: String, ruling: Scope<'a>) -> Scope<'a> {
        let (branch, remote) = (Some(board_branch), self.remote.name.to_owned());
        Scope {
            branch,
            remote,
            pusher: self.pusher,
            remembered: self.guard.remembered.clone().filter(|_| self.remote.is_fetched()),
            ..ruling
        }
    }

    fn is_exempt(&self, scope: &Scope<'_>) -> bool {
        scope.is_idle() || self.only_with_settings && !scope.has_settings
    }

    fn tip(&self, id: Option<Oid>) -> Result<Option<Tip>> {
        let commit = id.map(|id| self.guard.repo.objects.peel_to_commit(id)).transpose()?.flatten();
        commit.map(|commit| self.guard.tip(commit)).transpose()
    }
}
