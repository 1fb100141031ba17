//! Settling a fault: one commit by a maintainer that puts back what the fault broke, or lets it stand.

mod item;
mod restoring;
mod rewind;

use std::sync::Arc;

use super::{Draft, Landed, Options, Outcome, Plan, Session, transact};
use crate::base::error::{Error, Result};
use crate::base::words::list;
use crate::boards::{Acting, View};
use crate::document::Time;
use crate::document::edit::escape;
use crate::git::{join, short};
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::fault::{Fault, SETTLES_KEY};
use crate::model::finding::Finding;
use crate::model::rules::Rule;
use crate::query::audit::{Audit, Reach};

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
    let mut outcome = transact(session, options, &mut |landed| {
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
        outcome.notes.extend(notes);
    }
    outcome
}

fn plan(landed: &Landed<'_>, request: &Repair, notes: &mut Vec<String>) -> Result<Plan> {
    let whole = (!landed.settings.audit).then(|| Audit::of(landed.guard, landed.branch, None, Reach::Everything));
    let whole = whole.transpose()?;
    let (audit, commit) = (whole.as_ref().unwrap_or(landed.audit), landed.guard.repo.resolve(&request.commit)?);
    let Some(fault) = audit.faults.iter().find(|fault| [fault.commit, fault.id()].contains(&commit)) else {
        if audit.has_settled(commit) {
            notes.push(format!("{} is settled already.", short(commit)));
            return Ok(Plan::AlreadySo);
        }
        return Err(Error::usage(format!("{} is no unsettled fault of {}", short(commit), landed.branch.name))
            .hint("`kanban-guard audit` lists them. Only a clone that saw the old tip knows of a rewind."));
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
    let mut ids: Vec<&String> = faults.iter().flat_map(|fault| &fault.items).collect();
    ids.sort();
    ids.dedup();
    draft.edits.extend(log_entries(landed, &draft, &ids, &entry)?);
    let reason = remark.map(|remark| format!("Reason: {}\n\n", escape::subject(&remark))).unwrap_or_default();
    let lines: String = settled.iter().map(|id| format!("{SETTLES_KEY}: {id}\n")).collect();
    // With no edits the commit is still made, for its message's sake.
    if landed.tree_after(landed.tip.tree, &draft)? == landed.tip.tree {
        draft.edits.clear();
    }
    Ok(Plan::Commits(vec![Draft { message: format!("{subject}\n\n{reason}{lines}"), ..draft }]))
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

/// The edits that say `entry` in the log of each of the items `ids`, as `draft` leaves them. An item that takes no note
/// goes without, because the commit's message says the same.
fn log_entries(landed: &Landed<'_>, draft: &Draft, ids: &[&String], entry: &str) -> Result<Vec<FileEdit>> {
    let (mut edits, now) = (Vec::new(), landed.guard.now);
    for board in landed.reader.boards(landed.tree_after(landed.tip.tree, draft)?) {
        let board = board?;
        let Some(config) = board.config()? else { continue };
        let items: Vec<_> = ids.iter().filter_map(|id| board.item(id).transpose()).collect::<Result<_>>()?;
        landed.with_author(|author| {
            for item in items.iter().map(Arc::as_ref) {
                let proposal = config.rules.board.act(&Acting {
                    action: &Action::Note(Proof::default()),
                    item: Some(item),
                    board: &board,
                    bytes: &|path| landed.bytes(board.tree, path),
                    handle: &escape::one_line(author.label()),
                    author,
                    branch: None,
                    whole_id: &|typed| typed.to_owned(),
                    former_paths: &|| Ok(Vec::new()),
                    remark: Some(entry),
                    now: Time::from_timestamp(now.timestamp(), 0).unwrap_or(now),
                    claim_id: "",
                });
                if let Ok(Proposal::Edits { edits: own, .. }) = proposal {
                    let root = board.format().root();
                    edits.extend(own.into_iter().map(|edit| FileEdit { path: join(root, &edit.path), ..edit }));
                }
            }
            Ok(())
        })?;
    }
    Ok(edits)
}

/// Takes the change from `from` to `to` into `current`, line by line. `None` if they conflict, or are not all text.
fn merged_lines(from: Option<&[u8]>, to: Option<&[u8]>, current: Option<&[u8]>) -> Option<Vec<u8>> {
    diffy::merge_bytes(from?, current?, to?).ok()
}
