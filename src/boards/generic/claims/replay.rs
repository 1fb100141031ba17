//! A change to an item with claims. One commit may hold many entries, so they are played in order.

use super::log::{Event, LOG, Lease, Ledger};
use super::{assignees, has_claimed_status, held, is_holder, shows};
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::boards::event_line::Malformed;
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::description::folder_of;
use crate::boards::generic::links::open_dependencies;
use crate::boards::{Step, clock, leases, order};
use crate::document::Time;
use crate::document::time::show;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(board: &GenericBoard, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    if !board.claims.is_on {
        return Ok(());
    }
    let before = step.old.and_then(|old| held(board, old));
    let entries = step.events(LOG);
    let (start, mut is_claimed) = (out.len(), false);
    if let Some(new) = step.new.filter(|_| !entries.is_empty()) {
        let ledger = step.old.map(Ledger::of).unwrap_or_default();
        let mut replay = Replay { board, step, new, ledger, is_held: before.is_some(), is_first: true };
        for entry in entries {
            let fault = match Event::read(entry) {
                Ok(event) => {
                    is_claimed |= matches!(event, Event::Claimed { .. });
                    replay.play(event)?
                }
                Err(Malformed(what, help)) => {
                    Some(new.finding(Rule::InvalidEntry, format!("a new claim entry of {} {what}", new.id), help))
                }
            };
            out.extend(fault.map(|fault| fault.line(entry.line)));
        }
        out.extend(order::backdated(step, LOG, |entry| !matches!(Event::read(entry), Ok(Event::Heartbeat { .. }))));
        if is_claimed {
            out.extend(replay.ledger.open.and_then(|lease| unshown(board, new, &lease)));
            out.extend(leases::off_branch(step, &board.description.status_field, "item"));
        } else if before.as_ref().zip(held(board, new)).is_some_and(|(old, new)| old.until < new.until) {
            out.extend(leases::heartbeat_off_branch(step, &board.description.status_field));
        }
    }
    // A new claim has been weighed against the old one already.
    if let Some(lease) = before.filter(|lease| !is_claimed && step.arrived < lease.until && out.len() == start) {
        out.extend(intrusion(board, step, &lease));
    }
    Ok(())
}

struct Replay<'a> {
    board: &'a GenericBoard,
    step: &'a Step<'a>,
    new: &'a Item,
    ledger: Ledger,
    /// False if the open claim has ended without an entry.
    is_held: bool,
    /// No entry has been played yet, so the item still has its old status.
    is_first: bool,
}

impl Replay<'_> {
    /// Gives the first thing that is wrong with the entry.
    fn play(&mut self, event: Event) -> Result<Option<Finding>> {
        let what = format!("a claim entry of {}", self.new.id);
        let early = clock::in_future(&what, event.time(), self.step.now);
        let current = self.ledger.open.as_ref().filter(|_| self.is_held);
        let fault = match (&event, current) {
            (Event::Claimed { lease, from }, Some(old)) => self.takeover(old, lease, from.as_deref()),
            (Event::Claimed { lease, from: None }, None) => self.fresh_claim(lease)?,
            (Event::Heartbeat { at, until }, Some(lease)) => self.heartbeat(lease, *at, *until),
            (Event::Released { .. } | Event::Finished { .. }, Some(lease)) => (self.step.arrived < lease.until)
                .then(|| by_another(self.board, self.step, lease, "ends the claim on"))
                .flatten(),
            // It records an end that the board's own tool brought about.
            (Event::Released { .. } | Event::Finished { .. }, None) if self.ledger.open.is_some() => None,
            (_, None) => {
                let message = format!("a new claim entry of {} needs a claim, but nobody holds it", self.new.id);
                Some(self.fault(Rule::InvalidEntry, message, "remove the entry, and claim the item.".into()))
            }
        };
        let terms = if let Event::Claimed { lease, .. } = &event { self.wrong_terms(lease) } else { None };
        (self.is_held, self.is_first) = (self.is_held || matches!(event, Event::Claimed { .. }), false);
        self.ledger.record(event);
        Ok(fault.or(early.map(|(message, help)| self.fault(Rule::FutureTimestamp, message, help))).or(terms))
    }

    fn fresh_claim(&self, lease: &Lease) -> Result<Option<Finding>> {
        let (board, id) = (self.board, &self.new.id);
        if let Some(old) = self.step.old.filter(|_| self.is_first) {
            let status = board.written_status(old).unwrap_or_default();
            let others: Vec<String> = assignees(board, old).filter(|it| !is_holder(it, lease)).map(clip).collect();
            // Whoever started on an item with the board's own tool may still claim it.
            if has_claimed_status(board, old) && !others.is_empty() {
                let message = format!("{id} is in {} with {}", clip(status), list(others, "and"));
                let help =
                    format!("pick other work. If nobody is at it, `kanban-guard release {}` frees it.", shell(id));
                return Ok(Some(self.fault(Rule::ClaimHeld, message, help)));
            }
            if !has_claimed_status(board, old) && !board.claims.from.has(status) {
                let from = list(board.claims.from.iter(), "or");
                let message = format!("{id} is in {}, but only an item in {from} can be claimed", clip(status));
                return Ok(Some(self.fault(Rule::IllegalTransition, message, "pick other work.".into())));
            }
        }
        let views: Vec<_> = [self.step.after].into_iter().chain(self.step.landed).collect();
        let mut open = Vec::new();
        for version in self.step.old.into_iter().chain([self.new]) {
            open.extend(open_dependencies(board, version, &views)?);
        }
        open.sort_unstable();
        open.dedup();
        Ok((!open.is_empty()).then(|| {
            let message = format!("{id} is claimed while it waits for {}", list(open, "and"));
            let help = "pick an item whose dependencies are finished; `kanban-guard list --ready` shows them.";
            self.fault(Rule::DependencyOpen, message, help.into())
        }))
    }

    fn takeover(&self, old: &Lease, new: &Lease, from: Option<&str>) -> Option<Finding> {
        let (id, holder) = (&self.new.id, clip(&old.holder));
        if let Some((message, help)) = clock::still_held(id, &holder, old.until, Some(new.since), self.step.now) {
            return Some(self.fault(Rule::ClaimHeld, message, help));
        }
        (!from.is_some_and(|from| is_holder(from, old))).then(|| {
            let message = format!("{id} is taken over without an entry that names {holder}");
            let entry = Event::Claimed { lease: new.clone(), from: Some(old.holder.clone()) }.written();
            self.new.finding(Rule::ReclaimUnrecorded, message, format!("write `{entry}`."))
        })
    }

    fn wrong_terms(&self, lease: &Lease) -> Option<Finding> {
        let (id, terms) = (&self.new.id, &self.board.claims.terms);
        if self.ledger.issued.contains(&lease.id) {
            let message = format!("{id} is claimed under the old claim id {}", clip(&lease.id));
            return Some(self.new.finding(Rule::BadGeneration, message, "give each claim an id of its own."));
        }
        let message = terms.wrong_first_lease(id, lease.since, lease.until)?;
        let help = format!("write `until={}`. A heartbeat extends it later.", show(lease.since + terms.first_lease));
        Some(self.new.finding(Rule::LeaseInvalid, message, help))
    }

    fn heartbeat(&self, lease: &Lease, at: Time, until: Time) -> Option<Finding> {
        let (id, terms) = (&self.new.id, &self.board.claims.terms);
        let invalid = |message: String, help: String| self.new.finding(Rule::LeaseInvalid, message, help);
        by_another(self.board, self.step, lease, "changes the lease on").or_else(|| match at < lease.heartbeat {
            true => {
                let message = format!("the heartbeat of {id} goes back from {} to {}", show(lease.heartbeat), show(at));
                Some(invalid(message, "write the current time in UTC.".into()))
            }
            false => {
                Some(invalid(terms.wrong_renewal(id, at, until)?, format!("write `until={}`.", show(at + terms.lease))))
            }
        })
    }

    fn fault(&self, rule: Rule, message: String, help: String) -> Finding {
        self.new.finding(rule, message, help).remedy(Remedy::Undo)
    }
}

/// Objects to a new claim that the board's own tool would not show. A squash may also have moved the item on.
fn unshown(board: &GenericBoard, new: &Item, lease: &Lease) -> Option<Finding> {
    let (status_field, to) = (&board.description.status_field, board.claims.to.as_deref().unwrap_or_default());
    let (key, value) = match &board.claims.holder {
        _ if board.written_status(new).is_none_or(|status| board.claims.from.has(status)) => (status_field, to),
        Some(field) if has_claimed_status(board, new) && !shows(board, new, lease) => (field, &*lease.holder),
        _ => return None,
    };
    let message = format!("{} is claimed, but its `{key}` does not show it", new.id);
    Some(new.at(key, Rule::ClaimIncomplete, message, format!("a claim also sets `{key}` to {}.", clip(value))))
}

/// Objects if someone else takes an item from under a live lease without touching the log.
fn intrusion(board: &GenericBoard, step: &Step<'_>, lease: &Lease) -> Option<Finding> {
    let (description, old) = (&board.description, step.old?);
    let holders = |item: &Item| {
        let mut handles: Vec<String> = assignees(board, item).map(str::to_lowercase).collect();
        handles.sort_unstable();
        handles
    };
    let (key, deed) = match step.new {
        None => (None, "archives or deletes"),
        Some(new) if description.id_key(&new.id) != description.id_key(&old.id) => {
            (Some(&description.id_field), "renumbers")
        }
        Some(new) if !has_claimed_status(board, new) => (Some(&description.status_field), "moves"),
        Some(new) if holders(new) != holders(old) => (board.claims.holder.as_ref(), "reassigns"),
        Some(new) if folder_of(&new.path) != folder_of(&old.path) => (None, "puts away"),
        Some(_) => return None,
    };
    let finding = by_another(board, step, lease, deed)?;
    let line = key.zip(step.new).and_then(|(key, new)| new.fields.line(key)).or(finding.line);
    Some(Finding { field: key.cloned(), line, ..finding })
}

/// Objects to `deed` unless the commit's author is the holder or a maintainer.
fn by_another(board: &GenericBoard, step: &Step<'_>, lease: &Lease, deed: &str) -> Option<Finding> {
    let (author, item) = (step.actor.author, step.new.or(step.old)?);
    if author.is_maintainer || author.is(&lease.holder) || lease.via.as_deref().is_some_and(|via| author.is(via)) {
        return None;
    }
    let (id, holder) = (&step.old.unwrap_or(item).id, clip(&lease.holder));
    let message = format!("{} {deed} {id}, which {holder} holds", author.label());
    let status = board.claims.to.as_deref().unwrap_or_default();
    let mut help = format!("leave it in {status} with {holder}. After {} it can be reclaimed.", show(lease.until));
    if author.handle.is_none() {
        help = format!("{help}\n{}", author.mapping_to(&holder));
    }
    Some(item.finding(Rule::NotHolder, message, help).remedy(Remedy::Undo))
}
