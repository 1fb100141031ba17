//! A change to an item with claims. One commit may hold many entries, so they are played in order.

use super::log::{ClaimEntry, LOG, Lease, Ledger};
use super::{assignees, dropped_log, has_claimed_status, held, is_holder, shows, with_tool};
use crate::base::error::Result;
use crate::base::words::{clip, list, shell};
use crate::boards::event_line::Malformed;
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::dependencies::open_dependencies;
use crate::boards::generic::description::folder_of;
use crate::boards::leases::{ClaimEvent, LeaseChecker, Notation, Written};
use crate::boards::{Step, leases, order};
use crate::document::time::show;
use crate::model::finding::{Finding, Weight};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn check(board: &GenericBoard, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    if !board.claims.is_on {
        return Ok(());
    }
    let start = out.len();
    check_as_shown(board, step, out)?;
    // The claim in the way may have ended without an entry. Only history tells, so it is asked last.
    if out.len() > start
        && let Some(old) = step.old.filter(|old| held(board, old).is_some())
        && let Some(generation) = step.after.ended_generation(old)?
    {
        out.truncate(start);
        let old = Item { ended_generation: Some(generation), ..old.clone() };
        check_as_shown(board, &Step { old: Some(&old), ..*step }, out)?;
    }
    Ok(())
}

fn check_as_shown(board: &GenericBoard, step: &Step<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let before = step.old.and_then(|old| held(board, old));
    let entries = step.events(LOG);
    let (start, mut is_claimed) = (out.len(), false);
    if let Some(new) = step.new
        && !entries.is_empty()
    {
        let ledger = step.old.map(Ledger::of).unwrap_or_default();
        let mut replay = Replay { board, step, new, ledger, is_held: before.is_some(), is_first: true };
        for entry in entries {
            let fault = match ClaimEntry::read(entry) {
                Ok(event) => {
                    is_claimed |= matches!(event, ClaimEntry::Claimed { .. });
                    replay.play(event)?
                }
                Err(Malformed(what, help)) => {
                    Some(new.finding(Rule::InvalidEntry, format!("a new claim entry of {} {what}", new.id), help))
                }
            };
            out.extend(fault.map(|fault| fault.line(entry.line)));
        }
        out.extend(order::backdated(step, LOG, |entry| {
            !matches!(ClaimEntry::read(entry), Ok(ClaimEntry::Heartbeat { .. }))
        }));
        if is_claimed {
            if out.len() == start {
                out.extend(with_tool::taken(board, step));
                out.extend(dropped_log::repeated_generation(step, new)?);
            }
            out.extend(replay.ledger.open.and_then(|lease| unshown(board, new, &lease)));
            out.extend(leases::off_branch(step, &board.description.status_field, "item"));
        } else if before.as_ref().zip(held(board, new)).is_some_and(|(old, new)| old.until < new.until) {
            out.extend(leases::heartbeat_off_branch(step, &board.description.status_field));
        }
    }
    // A new claim has been weighed against the old one already.
    if let Some(lease) = before.filter(|lease| !is_claimed && step.arrived < lease.until && out.len() == start) {
        out.extend(intrusion(board, step, &lease).or_else(|| dropped_log::under_live_lease(board, step, &lease)));
    }
    if !out[start..].iter().any(|fault| fault.rule == Rule::NotHolder) {
        out.extend(super::custody::check(board, step)?);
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
    fn play(&mut self, event: ClaimEntry) -> Result<Option<Finding>> {
        let terms = self.board.claims.terms;
        let checker = LeaseChecker { step: self.step, item: self.new, terms, notation: Notation::Entry };
        let (misplaced, claim_event) = self.read(&event)?;
        let mut found = Vec::from_iter(misplaced);
        found.extend(claim_event.iter().flat_map(|event| checker.check(event)));
        found.extend(checker.in_future("", event.time()));
        if let ClaimEntry::Claimed { lease, .. } = &event {
            if self.ledger.issued.contains(&lease.id) {
                found.push(checker.reused_id(&lease.id));
            }
            // A first lease of the wrong length matters least.
            found.sort_by_key(|fault| fault.rule == Rule::LeaseInvalid);
            self.is_held = true;
        }
        self.is_first = false;
        self.ledger.record(event);
        Ok(found.into_iter().next())
    }

    /// Why the entry is out of place, if it is, and what it does to the lease.
    fn read<'e>(&'e self, event: &'e ClaimEntry) -> Result<(Option<Finding>, Option<ClaimEvent<'e>>)> {
        let current = if self.is_held { self.ledger.open.as_ref() } else { None };
        let intrusion = |lease: &Lease, deed: &str| by_another(self.board, self.step, lease, deed);
        Ok(match (event, current) {
            (ClaimEntry::Claimed { lease, from }, Some(old)) => {
                let is_recorded = from.as_deref().is_some_and(|from| is_holder(from, old));
                let record = || ClaimEntry::Claimed { lease: lease.clone(), from: Some(old.holder.clone()) }.written();
                let missing_record = (!is_recorded).then(record);
                (None, Some(ClaimEvent::Reclaimed { old: old.written(), new: lease.written(), missing_record }))
            }
            (ClaimEntry::Claimed { lease, from: None }, None) => {
                let claimed = ClaimEvent::Claimed { new: lease.written(), waits_for: self.open_dependencies()? };
                (self.unclaimable(lease), Some(claimed))
            }
            (ClaimEntry::Heartbeat { at, until }, Some(lease)) => {
                let old = lease.written();
                let new = Written { heartbeat: Some(*at), until: Some(*until), ..old };
                (intrusion(lease, "changes the lease on"), Some(ClaimEvent::Renewed { old, new }))
            }
            (ClaimEntry::Released { .. } | ClaimEntry::Finished { .. }, Some(lease))
                if self.step.arrived < lease.until =>
            {
                (intrusion(lease, "ends the claim on"), None)
            }
            // The lease has run out, or the entry records an end that the board's own tool brought about.
            (ClaimEntry::Released { .. } | ClaimEntry::Finished { .. }, _) if self.ledger.open.is_some() => {
                (None, None)
            }
            _ => {
                let message = format!("a new claim entry of {} needs a claim, but nobody holds it", self.new.id);
                (Some(self.fault(Rule::InvalidEntry, message, "remove the entry, and claim the item.".into())), None)
            }
        })
    }

    /// Objects if the item's old status or assignees stand in the way of a first claim.
    fn unclaimable(&self, lease: &Lease) -> Option<Finding> {
        if !self.is_first {
            return None;
        }
        let (board, old) = (self.board, self.step.old?);
        let id = &self.new.id;
        let status = board.written_status(old).unwrap_or_default();
        let others: Vec<String> = assignees(board, old).filter(|it| !is_holder(it, lease)).map(clip).collect();
        // Whoever started on an item with the board's own tool may still claim it.
        if has_claimed_status(board, old) && !others.is_empty() {
            let message = format!("{id} is in {} with {}", clip(status), list(others, "and"));
            let help = format!("pick other work. If nobody is at it, `kanban-guard release {}` frees it.", shell(id));
            return Some(self.fault(Rule::ClaimHeld, message, help));
        }
        if !has_claimed_status(board, old) && !board.claims.from.has(status) {
            let from = list(board.claims.from.iter(), "or");
            let message = format!("{id} is in {}, but only an item in {from} can be claimed", clip(status));
            return Some(self.fault(Rule::IllegalTransition, message, "pick other work.".into()));
        }
        None
    }

    fn open_dependencies(&self) -> Result<Vec<String>> {
        let views: Vec<_> = [self.step.after].into_iter().chain(self.step.landed).collect();
        let mut open = Vec::new();
        for version in self.step.old.into_iter().chain([self.new]) {
            open.extend(open_dependencies(self.board, version, &views)?);
        }
        open.sort_unstable();
        open.dedup();
        Ok(open)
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
        Some(new) => {
            let field = with_tool::changed_field(board, old, new)?;
            let finding = by_another(board, step, lease, "takes")?;
            return Some(new.pointing_at(field, finding).weight(Weight::OnArrival));
        }
    };
    let finding = by_another(board, step, lease, deed)?;
    let line = key.zip(step.new).and_then(|(key, new)| new.fields.line(key)).or(finding.line);
    Some(Finding { field: key.cloned(), line, ..finding })
}

/// Objects to `deed` unless the commit's author is the holder or a maintainer.
fn by_another(board: &GenericBoard, step: &Step<'_>, lease: &Lease, deed: &str) -> Option<Finding> {
    let (author, item) = (step.actor.author, step.new.or(step.old)?);
    let custody = lease.custody();
    if custody.admits(author) {
        return None;
    }
    let (id, holder) = (&step.old.unwrap_or(item).id, clip(&lease.holder));
    let status = board.claims.to.as_deref().unwrap_or_default();
    let mut help = format!("leave it in {status} with {holder}. After {} it can be reclaimed.", show(lease.until));
    if author.handle.is_none() {
        help = format!("{help}\n{}", author.mapping_to(&holder));
    }
    Some(custody.intrusion(author, deed, id, item, help))
}
