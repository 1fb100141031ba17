//! One attempt's plan: the edits for each request, on the board as the one before leaves it.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::acting_as::ActingAs;
use super::checks::{self, ClaimCheck};
use super::reviewing::{Proposed, Reviews};
use super::{Errand, Performance, Target, choice, creating, work_tree};
use crate::act::claims::{Held, Memory, Origin, OwnClaim, Workplace};
use crate::act::notes::WorkNote;
use crate::act::review::{Ruling, awaited_code, epic_in_the_way, require_unchanged};
use crate::act::transaction::in_doubt;
use crate::act::{Draft, Effort, Landed, Plan};
use crate::base::error::{Error, Result};
use crate::base::words::list;
use crate::boards::Acting;
use crate::document::Time;
use crate::document::edit::escape;
use crate::git::{BranchUpdate, Oid, Tip, join};
use crate::judge::apply_levels;
use crate::model::action::{Action, FileEdit, Proposal};
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::rules::Level;
use crate::model::trailers;
use crate::snapshot::{
    BoardAt, BoardConfig, claims_named, find_item, may_mean, only_board, removed_items, same_boards,
};

/// What planning has found out, for the aftermath.
#[derive(Default)]
pub struct Learned {
    /// What the last attempt's errands were about, each with the errand's place.
    pub subjects: Vec<(usize, Subject)>,
    /// The objections that the settings let pass.
    pub warnings: Vec<Finding>,
    /// Where the hooks were installed, in any attempt.
    pub hooks: Option<PathBuf>,
}

/// The item that an errand is about, and who acts on it.
pub struct Subject {
    /// The board's folder.
    pub root: String,
    pub id: String,
    pub acting_as: ActingAs,
    /// This clone's claim on it before the change.
    pub own: Option<OwnClaim>,
    /// The claim that the change makes.
    pub new_claim: Option<OwnClaim>,
    /// What there is to tell of its code, once the change has landed.
    pub notes: Vec<WorkNote>,
    pub warnings: Vec<WorkNote>,
}

pub(super) fn plan(performance: &Performance<'_>, landed: &Landed<'_>, progress: &mut Learned) -> Result<Plan> {
    let mut reviews = Reviews::new(performance.work, &performance.verifier, performance.options.timeout);
    let mut plan = plan_on(landed.tip.tree, performance, landed, progress, &mut reviews)?;
    let Some(merged) = reviews.merged else { return Ok(plan) };
    let (code, tree) = (landed.code(), landed.guard.tip(merged)?.tree);
    // An edit replaces its whole file, so it must start from what the work has made of that.
    let is_on_board_branch = code.branch == landed.branch.name;
    if is_on_board_branch && !same_boards(landed.reader, landed.tip.tree, tree)? {
        plan = plan_on(tree, performance, landed, progress, &mut reviews)?;
    }
    let Plan::Commits(mut drafts) = plan else { return Ok(plan) };
    if is_on_board_branch {
        drafts.iter_mut().take(1).for_each(|first| first.base = Some(Tip { commit: merged, tree }));
        return Ok(Plan::Commits(drafts));
    }
    Ok(Plan::CommitsAnd(drafts, BranchUpdate { branch: code.branch.to_owned(), old: Some(code.tip), new: merged }))
}

pub(super) fn plan_on(
    mut tree: Oid,
    performance: &Performance<'_>,
    landed: &Landed<'_>,
    progress: &mut Learned,
    reviews: &mut Reviews<'_>,
) -> Result<Plan> {
    progress.subjects.clear();
    progress.warnings.clear();
    let mut drafts = Vec::new();
    let mut refusals = Vec::new();
    for (at, errand) in performance.errands.iter().enumerate() {
        let mut subject = None;
        let step = Workplace::with(landed, errand.request.handle.as_deref(), |place, memory| {
            let mut attempt = Planning { performance, at, errand, landed, place, memory, tree, progress };
            attempt.recover_proposal()?;
            attempt.step(&mut subject, &mut |place, memory, proposed| reviews.rule(at, landed, place, memory, proposed))
        })?;
        progress.subjects.extend(subject.map(|subject| (at, subject)));
        match step {
            Planned::Commit(draft, after) => {
                drafts.push(draft);
                tree = after;
            }
            Planned::AlreadySo => {}
            Planned::Refused(findings) => refusals.extend(findings),
            Planned::NothingToClaim(why) => return Ok(Plan::NothingToClaim(why)),
        }
    }
    Ok(if refusals.is_empty() { Plan::Commits(drafts) } else { Plan::Refused(refusals) })
}

/// The item of the claim in hand, for a `command` that names none.
pub fn item_in_hand<'a>(
    boards: &[BoardAt<'a>],
    held: Option<&Held>,
    command: &str,
) -> Result<(BoardAt<'a>, Arc<Item>)> {
    let held = held.ok_or_else(|| {
        Error::usage("this work tree holds no claim").hint(format!(
            "name the item, as in `kanban-guard {command} ID`. `kanban-guard list --mine` shows what you hold."
        ))
    })?;
    // Two boards may have an item of one id.
    let own_board = boards.iter().find(|board| board.id == held.fate.board);
    find_item(own_board.map_or(boards, std::slice::from_ref), held.id())
}

/// The plan for one errand.
enum Planned {
    /// With the tree that it leaves.
    Commit(Draft, Oid),
    AlreadySo,
    Refused(Vec<Finding>),
    NothingToClaim(Error),
}

struct Planning<'a, 'm> {
    performance: &'a Performance<'a>,
    /// The errand's place.
    at: usize,
    errand: &'a Errand<'a>,
    landed: &'a Landed<'a>,
    place: &'a Workplace<'a>,
    memory: &'a mut Memory<'m>,
    /// The board branch's tree after the errands before this one.
    tree: Oid,
    progress: &'a mut Learned,
}

type Reviewer<'a> = dyn FnMut(&Workplace<'_>, &Memory<'_>, &Proposed<'_>) -> Result<Ruling> + 'a;

/// What an errand's target comes to.
struct Meant<'a> {
    board: BoardAt<'a>,
    item: Option<Arc<Item>>,
    own: Option<Held>,
}

impl<'a> Planning<'a, '_> {
    fn step(&mut self, subject: &mut Option<Subject>, rule: &mut Reviewer<'_>) -> Result<Planned> {
        let (request, landed) = (self.errand.request, self.landed);
        let Meant { board, item, own } = match self.find()? {
            Ok(found) => found,
            Err(step) => return Ok(step),
        };
        if let Some(refusal) = self.refusal(item.as_ref().and_then(|item| in_doubt(landed, &item.id))) {
            return Ok(refusal);
        }
        let config = usable_config(&board)?;
        let agent = self.place.agent(self.memory)?;
        let (acting_as, objection) = ActingAs::of(self.place.actor(None), agent.as_deref(), config.rules());
        if let Some(refusal) = self.refusal(objection) {
            return Ok(refusal);
        }
        // The format is asked first, so that a command that it lacks is reported as such.
        let mut proposal = self.proposal(board, &config, item.as_deref(), &acting_as, &Ruling::default())?;
        let mut objections = Vec::new();
        let about = |id: &str| Subject {
            root: board.format().root().to_owned(),
            id: id.to_owned(),
            acting_as: acting_as.clone(),
            own: own.as_ref().map(|held| OwnClaim { line: held.line(), ..held.own.clone() }),
            new_claim: None,
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        if let Some(item) = &item {
            *subject = Some(about(&item.id));
            if let Some(seen) = &self.performance.work.expect {
                require_unchanged(landed, board, &item.id, seen)?;
            }
            let state = &config.rules().state(item);
            let case =
                ClaimCheck { request, item, state, own: own.as_ref(), acting_as: &acting_as, now: landed.guard.now };
            if case.is_so_already() {
                return Ok(Planned::AlreadySo);
            }
            if let Some(refusal) = self.refusal(case.objection()?.map(|finding| board.rooted(finding))) {
                return Ok(refusal);
            }
            let rules = config.rules();
            let proposed =
                Proposed { request, board, rules, item, proposal: &proposal, own: own.as_ref(), acting_as: &acting_as };
            let ruling = rule(self.place, self.memory, &proposed)?;
            if !ruling.records.is_empty() || ruling.verified.is_some() {
                proposal = self.proposal(board, &config, Some(item), &acting_as, &ruling)?;
            }
            if let Some(Planned::Refused(findings)) =
                self.refusal(ruling.findings.into_iter().map(|it| board.rooted(it)))
            {
                objections = findings;
            }
            *subject = Some(Subject { notes: ruling.notes, warnings: ruling.warnings, ..about(&item.id) });
        }
        let (edits, title) = match proposal {
            Proposal::Edits { edits, subject: title, created } => {
                if let Some(id) = created {
                    *subject = Some(about(&id));
                }
                (edits, title)
            }
            Proposal::Creations { edits, ids } => {
                self.progress.subjects.extend(ids.iter().map(|id| (self.at, about(id))));
                (edits, format!("Add {}", list(&ids, "and")))
            }
            Proposal::AlreadySo if objections.is_empty() => return Ok(Planned::AlreadySo),
            Proposal::AlreadySo => return Ok(Planned::Refused(objections)),
            Proposal::Refused(finding) => return Ok(Planned::Refused(vec![board.rooted(*finding)])),
        };
        let rooted = |edit: FileEdit| FileEdit { path: join(board.format().root(), &edit.path), ..edit };
        let message = trailers::with_agent(&escape::subject(&title), acting_as.agent());
        let draft = Draft::new(message, edits.into_iter().map(rooted).collect());
        let tree = landed.tree_after(self.tree, &draft)?;
        if !objections.is_empty() {
            return Ok(Planned::Commit(Draft { objections, ..draft }, tree));
        }
        if let Some(subject) = subject.as_mut()
            && let Some(item) = &item
        {
            subject.new_claim = self.claim_made(board, tree, subject)?;
            // The best item waits for nothing.
            if subject.new_claim.is_some() && !matches!(request.target, Target::Best(_)) {
                let epic = epic_in_the_way(landed, board, config.rules(), item)?;
                let objections = epic.into_iter().chain(awaited_code(landed, board, config.rules(), item)?);
                if let Some(refusal) = self.refusal(objections.map(|it| board.rooted(it))) {
                    return Ok(refusal);
                }
            }
            if let Some(refusal) =
                subject.new_claim.as_ref().map(|claim| self.prepare_for(claim)).transpose()?.flatten()
            {
                return Ok(refusal);
            }
        }
        Ok(Planned::Commit(draft, tree))
    }

    /// The inner error ends the errand.
    fn find(&mut self) -> Result<Result<Meant<'a>, Planned>> {
        let (request, landed) = (self.errand.request, self.landed);
        // A fault may have deleted the item, or the whole board.
        if let Target::Named(typed) = &request.target
            && let Some(id) = landed.audit.items_in_doubt().find(|id| may_mean(typed, id))
            && claims_named(landed.reader, self.tree, id)?.is_empty()
        {
            return Ok(Err(Planned::Refused(Vec::from_iter(in_doubt(landed, id)))));
        }
        let boards = landed.boards_in(self.tree, request.board.as_deref())?;
        let (board, item) = match &request.target {
            Target::Board => return Ok(Ok(Meant { board: only_board(&boards)?, item: None, own: None })),
            Target::OwnClaim => {
                let in_hand = self.place.claim_in_hand(self.memory)?;
                if let Some(refusal) = self.refusal(in_hand.objection()) {
                    return Ok(Err(refusal));
                }
                let (board, item) = item_in_hand(&boards, in_hand.claim(), request.action.command())?;
                return Ok(Ok(Meant { board, item: Some(item), own: in_hand.claim().cloned() }));
            }
            Target::Named(id) | Target::Salvaged(id) => find_item(&boards, id)?,
            Target::Best(filter) => {
                match choice::best(landed, &boards, filter, self.place.agent(self.memory)?.as_deref())? {
                    Ok(found) => found,
                    Err(why) => return Ok(Err(Planned::NothingToClaim(why))),
                }
            }
        };
        let own = match self.errand.new_work_tree {
            None => self.place.claim_on(self.memory, &item.id)?.filter(|held| held.fate.board == board.id),
            Some(_) => None,
        };
        Ok(Ok(Meant { board, item: Some(item), own }))
    }

    /// `None` if there is no objection, or the settings let it pass.
    fn refusal(&mut self, objections: impl IntoIterator<Item = Finding>) -> Option<Planned> {
        let findings = apply_levels(self.landed.settings, Vec::from_iter(objections));
        if findings.iter().any(|finding| finding.level == Level::Error) {
            return Some(Planned::Refused(findings));
        }
        self.progress.warnings.extend(findings);
        None
    }

    fn proposal(
        &self,
        board: BoardAt<'_>,
        config: &BoardConfig,
        item: Option<&Item>,
        acting_as: &ActingAs,
        ruling: &Ruling,
    ) -> Result<Proposal> {
        let (landed, request) = (self.landed, self.errand.request);
        let (repo, now) = (landed.guard.repo, landed.guard.now);
        let branch = match item {
            Some(item) if self.errand.new_work_tree.is_some() => {
                Some(work_tree::branch_for(repo, &item.id, config.rules().state(item).generation.saturating_add(1))?)
            }
            _ => repo.branch_in_hand()?,
        };
        let acting = Acting {
            action: &request.action,
            item,
            board: &board,
            bytes: &|path| landed.bytes(board.tree, path),
            whole_id: &|typed| find_item(&[board], typed).map_or_else(|_| typed.into(), |(_, item)| item.id.clone()),
            former_paths: &|| {
                let removals = removed_items(landed.reader, board.id, landed.tip.commit)?;
                Ok(removals.into_iter().map(|removal| removal.file.path).collect())
            },
            handle: &acting_as.handle,
            author: self.place.actor(None),
            branch: branch.as_deref(),
            records: &ruling.records,
            verified: ruling.verified.as_deref(),
            remark: request.remark.as_deref(),
            now: Time::from_timestamp(now.timestamp(), 0).unwrap_or(now),
            claim_id: &self.errand.claim_id,
        };
        creating::propose(landed, board, config.rules(), &acting)
    }

    /// The claim that whoever acts has in `tree`, if it is a new one. A move into progress makes one too.
    fn claim_made(&self, before: BoardAt<'_>, tree: Oid, subject: &Subject) -> Result<Option<OwnClaim>> {
        if !matches!(self.errand.request.action, Action::Claim | Action::Reclaim | Action::Move { .. }) {
            return Ok(None);
        }
        let generation = before.claim_on(&subject.id)?.map_or(0, |item| item.state.generation);
        let Some(item) = self.landed.reader.board(before.id, tree)?.claim_on(&subject.id)? else { return Ok(None) };
        let acting_as = &subject.acting_as;
        if item.state.generation <= generation || !item.state.worker().is_some_and(|holder| acting_as.is(holder)) {
            return Ok(None);
        }
        let origin = Some(Origin::here(self.landed.guard.repo, self.landed.guard.now)?);
        let line = item.state.line(&item.id);
        Ok(Some(OwnClaim { line, holder: acting_as.handle.clone(), is_agent: acting_as.is_agent, origin }))
    }

    /// Sees to it that the work under `claim`, and no other, will be stamped with it.
    fn prepare_for(&mut self, claim: &OwnClaim) -> Result<Option<Planned>> {
        let (landed, is_here) = (self.landed, self.errand.new_work_tree.is_none());
        if is_here {
            let objection = checks::stale_work_in_the_way(landed, self.place, self.memory, &claim.line.item)?;
            if let Some(refusal) = self.refusal(objection) {
                return Ok(Some(refusal));
            }
        }
        let is_real = is_here && !self.performance.options.dry_run;
        if landed.settings.stamp {
            let effort = if is_real { Effort::Install } else { Effort::Check };
            let installed = (self.performance.session.keep_hooks)(landed.guard, effort)?;
            self.progress.hooks = installed.or(self.progress.hooks.take());
        }
        // Without an id of its own, the claim could not be told from one that a twin made instead.
        if is_real && claim.line.claim.as_ref() == Some(&self.errand.claim_id) {
            self.memory.propose(Some(claim.clone()));
            self.memory.save()?;
        }
        Ok(None)
    }

    /// Remembers a claim that landed after its command had died or given up.
    fn recover_proposal(&mut self) -> Result<()> {
        let Some(proposed) = self.memory.proposed().cloned() else { return Ok(()) };
        let seen = claims_named(self.landed.reader, self.landed.tip.tree, &proposed.line.item)?;
        if seen.iter().any(|seen| seen.state.line(&seen.id) == proposed.line) {
            self.memory.remember(proposed)?;
            if !self.performance.options.dry_run {
                self.memory.save()?;
            }
        }
        Ok(())
    }
}

fn usable_config(board: &BoardAt<'_>) -> Result<Rc<BoardConfig>> {
    let unusable =
        |why: &str| Error::usage(format!("the board at {}/ takes no commands: {why}", board.format().root()));
    let config = board.config()?.ok_or_else(|| unusable("it is empty"))?;
    config.rules().not_judged().map_or(Ok(config), |why| Err(unusable(&why)))
}
