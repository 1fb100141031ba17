//! After the transaction: how the items stand, what the work tree remembers, and what the user should know.

use std::time::Duration;

use super::planning::{Learned, Subject};
use super::{Errand, Performance, Request, Target, closing, creating, perform, work_tree};
use crate::act::claims::{Memory, OwnClaim, Workplace};
use crate::act::notes::{ClaimNote, Note, WorkNote};
use crate::act::outcome::ItemAfter;
use crate::act::review::{advise_reviewer, advise_to_wait, keep_the_cause};
use crate::act::salvage::latest_first;
use crate::act::{Ending, Landed, Options, Outcome};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::boards::Stage;
use crate::document::Time;
use crate::model::action::Action;
use crate::model::identity::same_handle;
use crate::model::journal::Journal;
use crate::model::rules::{Level, Rule};
use crate::query::brief::Brief;
use crate::query::item::ItemView;
use crate::query::work::SALVAGE_FOLDER;
use crate::snapshot::{BoardAt, ClaimAtCommit, Standing, boards_meant, find_item};

/// The rules that ask for a person's authority.
const NEED_AUTHORITY: [Rule; 3] = [Rule::AcceptanceRequired, Rule::PolicyChange, Rule::OverrideDenied];

pub fn finish(performance: &Performance<'_>, progress: Learned, outcome: &mut Outcome) -> Result<()> {
    outcome.notes.extend(progress.hooks.map(|folder| Note::Claim(ClaimNote::HooksInstalled(folder))));
    for warning in progress.warnings {
        if !outcome.findings.iter().any(|known| known.rule == warning.rule && known.item == warning.item) {
            outcome.findings.push(warning);
        }
    }
    if let [errand] = &performance.errands[..]
        && let Action::NewAll(plan) = &errand.request.action
        && !outcome.is_ok()
    {
        let ids: Vec<&str> = progress.subjects.iter().map(|(_, subject)| subject.id.as_str()).collect();
        creating::point_at_plan(plan, &ids, &mut outcome.findings);
        return Ok(());
    }
    let Some(tree) = outcome.tree else { return Ok(()) };
    performance.session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            if let [errand] = &performance.errands[..]
                && repeats_own_claim(errand, landed, outcome)?
            {
                return withdraw_proposal(performance, landed);
            }
            for (at, subject) in &progress.subjects {
                let errand = &performance.errands[*at];
                let boards = boards_meant(landed.reader, tree, Some(&subject.root))?;
                // An item that was refused may never have come to be.
                let Ok((board, item)) = find_item(&boards, &subject.id) else { continue };
                let Some(item) = board.claim_on(&item.id)? else { continue };
                let mut after = item_after(&item, &subject.root, &errand.request.action, landed);
                let is_real = outcome.is_ok() && !performance.options.dry_run;
                if is_real {
                    after.work.clone_from(&subject.notes);
                    if subject.new_claim.is_some() || matches!(errand.request.action, Action::Claim | Action::Reclaim) {
                        after.brief =
                            brief_of(landed, &board, &item, &errand.request.action, performance.options.timeout);
                    }
                }
                outcome.notes.extend(after.brief.iter().flat_map(earlier_branches));
                outcome.items.push(after);
                if !outcome.is_ok() {
                    keep_the_cause(&mut outcome.findings, &subject.id);
                    if item.stage() == Stage::InReview && subject.own.is_none() {
                        advise_reviewer(&mut outcome.findings, &subject.id);
                    }
                    if matches!(errand.request.action, Action::Accept) && subject.own.is_none() {
                        advise_to_wait(&mut outcome.findings, &subject.id);
                    }
                    explain_rights(subject, outcome);
                } else if is_real && !matches!(errand.request.action, Action::NewAll(_)) {
                    Aftermath { performance, errand, landed, subject, item: &item }.follow(outcome)?;
                }
            }
            closing::warn_of_open_dependencies(landed, tree, outcome)?;
            withdraw_proposal(performance, landed)
        })
    })
}

/// For errands whose work trees someone else sees to: only how their items stand.
pub fn describe(performance: &Performance<'_>, progress: Learned, outcome: &mut Outcome) -> Result<()> {
    let Some(tree) = outcome.tree else { return Ok(()) };
    performance.session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            for (at, Subject { root, id, .. }) in &progress.subjects {
                let (board, item) = find_item(&landed.boards_in(tree, Some(root))?, id)?;
                let action = &performance.errands[*at].request.action;
                outcome.items.extend(board.claim_on(&item.id)?.map(|item| item_after(&item, root, action, landed)));
            }
            Ok(())
        })
    })
}

fn item_after(item: &ClaimAtCommit, root: &str, action: &Action, landed: &Landed<'_>) -> ItemAfter {
    let rules = item.board_config.rules();
    let view = ItemView::of(&item.item, rules, root);
    let (card, action) = (rules.card(&item.item), Some(action.clone()));
    ItemAfter { view, card, action, now: landed.guard.now, work: Vec::new(), brief: None }
}

/// The claim has landed, and must be remembered whatever comes of this.
fn brief_of(
    landed: &Landed<'_>,
    board: &BoardAt<'_>,
    item: &ClaimAtCommit,
    action: &Action,
    timeout: Duration,
) -> Option<Brief> {
    // Most claims are spared a question to the remote. A release records any work, but a takeover can only look.
    let journal = Journal::of(&item.item);
    let may_have_work =
        *action == Action::Reclaim || journal.records().next().is_some() || item.item.text.contains(SALVAGE_FOLDER);
    let code = if may_have_work { landed.code().within(timeout) } else { landed.code().offline() };
    let is_first = item.state.generation <= 1 && !may_have_work;
    Brief::of(&code, board, item.board_config.rules(), &item.item, !is_first).ok()
}

/// Salvaged work has notes of its own.
fn earlier_branches(brief: &Brief) -> impl Iterator<Item = Note> {
    let pushed = brief.branches.iter().filter(|work| !work.branch.starts_with(SALVAGE_FOLDER));
    pushed.map(|work| Note::Work(WorkNote::Earlier { id: brief.id.clone(), work: work.clone() }))
}

/// Another command's proposal stays, because its push may still land.
fn withdraw_proposal(performance: &Performance<'_>, landed: &Landed<'_>) -> Result<()> {
    let mut memory = Memory::load(landed.guard.repo)?;
    let proposed = memory.proposed().and_then(|claim| claim.line.claim.as_ref());
    if performance.errands.iter().any(|errand| Some(&errand.claim_id) == proposed) {
        memory.propose(None);
    }
    memory.save()
}

fn explain_rights(subject: &Subject, outcome: &mut Outcome) {
    let lacks_authority = outcome.findings.iter().any(|finding| NEED_AUTHORITY.contains(&finding.rule));
    if subject.acting_as.is_agent && lacks_authority && outcome.warnings.is_empty() {
        outcome.warnings.push(Note::Claim(ClaimNote::ActsAs(subject.acting_as.handle.clone())));
    }
}

/// A `claim` that names no item and can take no other is a repeat, if this work tree has one to work on.
fn repeats_own_claim(errand: &Errand<'_>, landed: &Landed<'_>, outcome: &mut Outcome) -> Result<bool> {
    let request = errand.request;
    let mut errors = outcome.findings.iter().filter(|finding| finding.level == Level::Error);
    let is_stopped = !outcome.is_ok() && errors.all(|finding| finding.rule == Rule::ClaimLimit);
    let names_nothing = matches!(&request.target, Target::Best(filter) if *filter == Default::default());
    if !is_stopped || !names_nothing || errand.new_work_tree.is_some() {
        return Ok(false);
    }
    let own = Workplace::with(landed, None, |place, memory| place.of_work_tree(memory))?;
    let Some(fate) = own.map(|held| held.fate).filter(|fate| fate.standing == Standing::Live) else { return Ok(false) };
    let is_meant = |holder: &str| request.handle.as_ref().is_none_or(|handle| same_handle(handle, holder));
    let boards = landed.boards(request.board.as_deref())?;
    let Some(board) = boards.iter().find(|board| board.id == fate.board) else { return Ok(false) };
    if fate.item.state.blocked || !fate.item.state.worker().is_some_and(is_meant) {
        return Ok(false);
    }
    let brief = brief_of(landed, board, &fate.item, &Action::Claim, Options::default().timeout);
    let items = vec![ItemAfter { brief, ..item_after(&fate.item, board.format().root(), &Action::Claim, landed) }];
    *outcome = Outcome { items, tree: outcome.tree, ..Outcome::of(Ending::AlreadySo) };
    Ok(true)
}

/// One errand that has landed.
struct Aftermath<'a> {
    performance: &'a Performance<'a>,
    errand: &'a Errand<'a>,
    landed: &'a Landed<'a>,
    subject: &'a Subject,
    item: &'a ClaimAtCommit,
}

impl Aftermath<'_> {
    fn follow(&self, outcome: &mut Outcome) -> Result<()> {
        outcome.warnings.extend(self.slow_clock(&outcome.ending)?);
        if let Some(claim) = &self.subject.new_claim {
            return self.start_work(claim, outcome);
        }
        let (action, acting_as) = (&self.errand.request.action, &self.subject.acting_as);
        outcome.warnings.extend(self.subject.warnings.iter().cloned().map(Note::Work));
        let is_holder = self.item.state.worker().is_some_and(|holder| acting_as.is(holder));
        let is_given_up = matches!(action, Action::Move { .. } | Action::Release)
            && matches!(self.item.stage(), Stage::Ready | Stage::Backlog)
            && !self.item.is_open();
        // Opened afresh, because an earlier errand may have changed a branch's settings.
        let repo = self.performance.session.open()?;
        let mut memory = Memory::load(&repo)?;
        if let Some(own) = &self.subject.own
            && is_given_up
        {
            memory.give_up(&own.line);
        } else if is_holder
            && memory.of_work_tree().is_none()
            && (*action == Action::Heartbeat || !memory.is_declined())
        {
            // A holder in a fresh clone carries on.
            let line = self.item.state.line(&self.item.id);
            memory.remember(OwnClaim {
                line,
                holder: acting_as.handle.clone(),
                is_agent: acting_as.is_agent,
                origin: None,
            })?;
        }
        memory.save()
    }

    /// Nobody else's clock can be asked, but the commit before this one has somebody's time.
    fn slow_clock(&self, ending: &Ending) -> Result<Option<Note>> {
        let sets_lease = self.subject.new_claim.is_some() || self.errand.request.action == Action::Heartbeat;
        let end = self.item.state.claim.as_ref().and_then(|claim| claim.expires);
        let (Ending::Landed(commit), Some(end), true) = (ending, end, sets_lease) else { return Ok(None) };
        let objects = self.landed.reader.objects;
        let Some(before) = objects.commit(*commit)?.parents.first().copied() else { return Ok(None) };
        let later = Time::from_timestamp(objects.commit(before)?.date, 0).filter(|board_time| *board_time > end);
        Ok(later.map(|board_time| Note::Claim(ClaimNote::SlowClock { id: self.item.id.clone(), board_time })))
    }

    fn start_work(&self, claim: &OwnClaim, outcome: &mut Outcome) -> Result<()> {
        let Performance { session, options, .. } = self.performance;
        match &self.errand.new_work_tree {
            None => Memory::update(self.landed.guard.repo, |memory| memory.remember(claim.clone()))?,
            Some(folder) => match work_tree::add(session, self.landed, folder, claim) {
                Ok(notes) => outcome.notes.extend(notes.into_iter().map(Note::Claim)),
                Err(error) => {
                    *outcome = Outcome { attempts: outcome.attempts, ..Outcome::failed(self.hand_back(error)) };
                    return Ok(());
                }
            },
        }
        let (id, text) = (&self.item.id, &self.item.item.text);
        if self.errand.request.action == Action::Reclaim || text.contains(SALVAGE_FOLDER) {
            let branches = latest_first(self.landed, self.item, options.timeout)?;
            for (at, branch) in branches.into_iter().enumerate() {
                outcome.notes.push(Note::Claim(ClaimNote::Salvaged { id: id.clone(), branch, is_latest: at == 0 }));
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
            remark: Some("its work tree could not be made".into()),
            ..self.errand.request.clone()
        };
        if perform(session, &release, options).is_ok() {
            return error.hint(format!("{} has been released again.", self.item.id));
        }
        error.hint(format!("the claim has landed. Give it up with `kanban-guard release {}`.", shell(&self.item.id)))
    }
}
