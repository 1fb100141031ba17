//! Settling a fault: one commit by a maintainer that puts back what the fault broke, or lets it stand.

mod item;
mod logging;
mod restoring;
mod rewind;

use super::{Draft, Landed, Options, Outcome, Plan, Session, transact_audited};
use crate::act::notes::{Note, RepairNote};
use crate::audit::Reach;
use crate::base::error::{Error, Result};
use crate::base::words::list;
use crate::document::edit::escape;
use crate::git::{Graph, Oid, short};
use crate::model::fault::{Fault, SETTLES_KEY};
use crate::model::finding::Finding;
use crate::model::rules::Rule;

#[derive(Debug, Clone)]
pub struct Repair {
    /// As it was typed.
    pub commit: String,
    /// Let the change stand.
    pub keep: bool,
    pub remark: Option<String>,
}

pub fn repair(session: &Session, request: &Repair, options: &Options) -> Outcome {
    let mut notes = Vec::new();
    let mut outcome = transact_audited(session, options, Reach::WhatIsUnknown, &mut |landed| {
        notes.clear();
        plan(landed, request, &mut notes)
    });
    // Without authority the restored files are illegal moves too, but that is no second cause.
    let lacks_authority = |finding: &Finding| {
        [Rule::OverrideDenied, Rule::SignatureRequired].contains(&finding.rule) && finding.path.is_none()
    };
    if outcome.findings.iter().any(lacks_authority) {
        outcome.findings.retain(lacks_authority);
    }
    if outcome.is_ok() {
        outcome.notes.extend(notes.into_iter().map(Note::Repair));
    }
    outcome
}

fn plan(landed: &Landed<'_>, request: &Repair, notes: &mut Vec<RepairNote>) -> Result<Plan> {
    let audit = landed.audit;
    let commit = landed.guard.repo.resolve(&request.commit)?;
    let Some(fault) = audit.faults.iter().find(|fault| [fault.commit, fault.id()].contains(&commit)) else {
        if audit.has_settled(commit) {
            notes.push(RepairNote::SettledAlready(commit));
            return Ok(Plan::AlreadySo);
        }
        // Some faults show only for a time, so another clone may know one that this clone does not.
        if request.keep && Graph::new(landed.reader.objects).reaches(&[landed.tip.commit], commit)? {
            let subject = format!("Let commit {} stand", short(commit));
            return Ok(Plan::Commits(vec![Draft::new(message(&subject, request, &[commit]), Vec::new())]));
        }
        return Err(Error::usage(format!("{} is no unsettled fault of {}", short(commit), landed.branch.name)).hint(
            "`kanban-guard audit` lists them. If only another clone reports it, run `repair` there, or settle it here \
             with `--keep -m REASON`.",
        ));
    };
    let faults = if request.keep || fault.is_rewind { vec![fault] } else { entangled(fault, &audit.faults) };
    let mut settled: Vec<_> = faults.iter().map(|fault| fault.id()).collect();
    let what = match fault.is_rewind {
        true => format!("the rewind from {}", short(fault.good)),
        false => format!("commit {}", list(settled.iter().map(|id| short(*id)), "and")),
    };
    let mut draft = match (request.keep, fault.is_rewind) {
        (true, true) => {
            // Other clones may have seen any of the lost commits as the tip.
            settled.extend(rewind::lost_commits(landed, fault)?);
            Draft::default()
        }
        (true, false) => Draft::default(),
        (false, true) => rewind::bring_back(landed, fault, notes)?,
        (false, false) => Draft::new("", restoring::edits(landed, &faults, notes)?),
    };
    let (subject, deed) = match request.keep {
        true => (format!("Let {what} stand"), format!("let {what} stand")),
        false => (format!("Repair {what}"), format!("put back what {what} broke")),
    };
    let remark = request.remark.as_deref().map(escape::one_line);
    let entry = remark.as_ref().map_or_else(|| deed.clone(), |remark| format!("{deed}: {remark}"));
    let entry = logging::RepairLine { text: &entry, faults: &faults, restores: !request.keep && !fault.is_rewind };
    draft.edits.extend(logging::edits(landed, &draft, &entry, notes)?);
    // With no edits the commit is still made, for its message's sake.
    if landed.tree_after(landed.tip.tree, &draft)? == landed.tip.tree {
        draft.edits.clear();
    }
    Ok(Plan::Commits(vec![Draft { message: message(&subject, request, &settled), ..draft }]))
}

fn message(subject: &str, request: &Repair, settled: &[Oid]) -> String {
    let reason = request.remark.as_ref().map(|remark| format!("Reason: {}\n\n", escape::subject(remark)));
    let lines: String = settled.iter().map(|id| format!("{SETTLES_KEY}: {id}\n")).collect();
    format!("{subject}\n\n{}{lines}", reason.unwrap_or_default())
}

/// `fault` and the others that changed the same files, oldest first. The last good state lies before all of them.
fn entangled<'a>(fault: &'a Fault, all: &'a [Fault]) -> Vec<&'a Fault> {
    let mut found = vec![fault];
    loop {
        let shares = |other: &&Fault| {
            let meets = |a: &[String], b: &[String]| a.iter().any(|name| b.contains(name));
            let is_linked = |known: &&Fault| meets(&known.paths, &other.paths) || meets(&known.items, &other.items);
            !other.is_rewind && (other.commit == fault.commit || found.iter().any(is_linked))
        };
        let wider: Vec<&Fault> = all.iter().filter(shares).collect();
        if wider.len() <= found.len() {
            return found;
        }
        found = wider;
    }
}

/// Takes the change from `from` to `to` into `current`, line by line. `None` if they conflict, or are not all text.
fn merged_lines(from: Option<&[u8]>, to: Option<&[u8]>, current: Option<&[u8]>) -> Option<Vec<u8>> {
    diffy::merge_bytes(from?, current?, to?).ok()
}
