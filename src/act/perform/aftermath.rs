//! After the transaction: how the item stands, what the work tree remembers, and what the user should know.

use std::cmp::Reverse;

use super::planning::Subject;
use super::{Performance, Request, Target, perform, work_tree};
use crate::act::notes::{ClaimNote, Note};
use crate::act::outcome::ItemAfter;
use crate::act::own_claim::{forget, withdraw_proposal};
use crate::act::{Ending, Landed, Outcome, OwnClaim, RememberedClaim, own_claim, salvaged_branches};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::git::{Graph, Oid};
use crate::model::action::Action;
use crate::model::identity::same_handle;
use crate::model::item::{Item, State};
use crate::model::rules::{Level, Rule};
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine};
use crate::query::item::ItemView;
use crate::snapshot::{boards_meant, find_item};

pub fn finish(performance: &Performance<'_>, subject: Option<Subject>, outcome: &mut Outcome) -> Result<()> {
    let Some(tree) = outcome.tree else { return Ok(()) };
    performance.session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            if repeats_own_claim(performance, landed, outcome)? {
                return withdraw_proposal(guard.repo);
            }
            let Some(subject) = subject else { return Ok(()) };
            let boards = boards_meant(landed.reader, tree, Some(&subject.root))?;
            // An item that was refused may never have come to be.
            let Ok((board, item)) = find_item(&boards, &subject.id) else { return Ok(()) };
            let Some(config) = board.config()? else { return Ok(()) };
            let rules = config.rules();
            let (view, card) = (ItemView::of(&item, rules, &subject.root), rules.card(&item));
            let action = Some(performance.request.action.clone());
            outcome.item = Some(Box::new(ItemAfter { view, card, action, now: guard.now }));
            if performance.options.dry_run {
                return Ok(());
            }
            if outcome.is_ok() {
                Aftermath { performance, landed, subject: &subject, item: &item, state: rules.state(&item) }
                    .follow(outcome)?;
            }
            // Another command's proposal may be waiting for its push to land.
            match performance.request.action {
                Action::Claim | Action::Reclaim | Action::Move { .. } => withdraw_proposal(guard.repo),
                _ => Ok(()),
            }
        })
    })
}

/// A `claim` that names no item and can take no other is a repeat, if this work tree has one to work on.
fn repeats_own_claim(performance: &Performance<'_>, landed: &Landed<'_>, outcome: &mut Outcome) -> Result<bool> {
    let Performance { request, new_work_tree, .. } = performance;
    let mut errors = outcome.findings.iter().filter(|finding| finding.level == Level::Error);
    let is_stopped = !outcome.is_ok() && errors.all(|finding| finding.rule == Rule::ClaimLimit);
    let names_nothing = matches!(&request.target, Target::Best(filter) if *filter == Default::default());
    let is_candidate = is_stopped && names_nothing && new_work_tree.is_none();
    let Some(own) = is_candidate.then(|| own_claim(landed.guard.repo)).transpose()?.flatten() else { return Ok(false) };
    for board in boards_meant(landed.reader, landed.tip.tree, request.board.as_deref())? {
        let Some(seen) = board.claim_on(&own.line.item)? else { continue };
        let is_meant = |holder: &str| request.handle.as_ref().is_none_or(|handle| same_handle(handle, holder));
        if seen.state.line(&seen.id) == own.line && seen.state.worker().is_some_and(is_meant) && !seen.state.blocked {
            let (rules, item) = (seen.board_config.rules(), find_item(&[board], &seen.id)?.1);
            let (view, card) = (ItemView::of(&item, rules, board.format().root()), rules.card(&item));
            let item = Some(Box::new(ItemAfter { view, card, action: Some(Action::Claim), now: landed.guard.now }));
            *outcome = Outcome { item, tree: outcome.tree, ..Outcome::of(Ending::AlreadySo) };
            return Ok(true);
        }
    }
    Ok(false)
}

struct Aftermath<'a> {
    performance: &'a Performance<'a>,
    landed: &'a Landed<'a>,
    subject: &'a Subject,
    item: &'a Item,
    state: State,
}

impl Aftermath<'_> {
    fn follow(&self, outcome: &mut Outcome) -> Result<()> {
        let (repo, action) = (self.landed.guard.repo, &self.performance.request.action);
        let acting_as = &self.subject.acting_as;
        let claim = OwnClaim { line: self.state.line(&self.item.id), handle: acting_as.chosen() };
        let is_holder = self.state.worker().is_some_and(|holder| same_handle(holder, &acting_as.handle));
        if is_holder && self.state.generation > self.subject.generation {
            return self.start_work(&claim, outcome);
        }
        if acting_as.is_chosen {
            // The judge knows only the git identity, and warns of a stranger where the holder itself acts.
            outcome.findings.retain(|finding| finding.rule != Rule::NotHolder);
        }
        if matches!(action, Action::Move { .. }) {
            outcome.warnings.extend(self.unpushed_work().ok().flatten());
        }
        let is_undecided = || RememberedClaim::load(repo).is_ok_and(|stored| stored == RememberedClaim::Blank);
        let ends_claims = matches!(action, Action::Move { .. } | Action::Accept | Action::Release);
        match own_claim(repo)? {
            Some(own) if own.line.item == self.item.id && self.state.claim.is_none() && ends_claims => forget(repo),
            // A holder in a fresh clone carries on.
            None if is_holder && (*action == Action::Heartbeat || is_undecided()) => claim.remember(repo),
            _ => Ok(()),
        }
    }

    fn start_work(&self, claim: &OwnClaim, outcome: &mut Outcome) -> Result<()> {
        let Performance { session, request, options, new_work_tree, .. } = self.performance;
        match new_work_tree {
            None => claim.remember(self.landed.guard.repo)?,
            Some(folder) => match work_tree::add(session, self.landed, folder, claim) {
                Ok(branch) => {
                    let folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
                    outcome.notes.push(Note::Claim(ClaimNote::WorkTreeMade { folder, branch }));
                }
                Err(error) => {
                    *outcome = Outcome { attempts: outcome.attempts, ..Outcome::failed(self.hand_back(error)) };
                    return Ok(());
                }
            },
        }
        if request.action == Action::Reclaim || self.item.text.contains("salvage/") {
            let mut branches = salvaged_branches(self.landed, &self.item.id, options.timeout)?;
            branches.sort_by_key(|branch| Reverse(self.item.text.rfind(branch)));
            for (at, branch) in branches.into_iter().enumerate() {
                outcome.notes.push(Note::Claim(ClaimNote::Salvaged {
                    id: self.item.id.clone(),
                    branch,
                    is_latest: at == 0,
                }));
            }
        }
        Ok(())
    }

    /// Nobody would work on a claim that has no work tree.
    fn hand_back(&self, error: Error) -> Error {
        let Performance { session, options, .. } = self.performance;
        let release = Request {
            action: Action::Release,
            target: Target::Named(self.item.id.clone()),
            board: Some(self.subject.root.clone()),
            handle: self.subject.acting_as.chosen(),
            remark: Some("its work tree could not be made".into()),
        };
        error.hint(match perform(session, &release, options).is_ok() {
            true => format!("{} has been released again.", self.item.id),
            false => format!("the claim has landed. Give it up with `kanban-guard release {}`.", shell(&self.item.id)),
        })
    }

    /// A reviewer cannot see commits that are on no remote branch.
    fn unpushed_work(&self) -> Result<Option<Note>> {
        let repo = self.landed.guard.repo;
        let Some(head) = repo.find_ref("HEAD")?.filter(|_| self.landed.branch.remote.is_some()) else {
            return Ok(None);
        };
        let pushed: Vec<Oid> = repo.refs_under("refs/remotes/")?.into_iter().map(|(_, tip)| tip).collect();
        let mut stamped = 0;
        for commit in Graph::new(&repo.objects).exclusive(&[head], &pushed)? {
            let message = repo.objects.commit(commit)?.message;
            let mut lines = trailers::values(&message, CLAIM_KEY).filter_map(ClaimLine::parse);
            stamped += usize::from(lines.any(|line| line.item == self.item.id));
        }
        Ok((stamped > 0).then(|| Note::Claim(ClaimNote::Unpushed { id: self.item.id.clone(), commits: stamped })))
    }
}
