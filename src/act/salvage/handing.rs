//! `salvage` from start to end. Nothing leaves the checkout until the work is on the remote and the item's log says where.

use std::collections::BTreeSet;

use super::claim::{OldClaim, Tenure};
use super::commits::ClaimCommits;
use super::tenure::{old_claim, start_of};
use super::uncommitted::{Uncommitted, stashes};
use super::work::{Leaving, Published, Publishing, SalvagedWork};
use super::{Handover, branch, head_of, with_item};
use crate::act::claims::{Held, Memory, Workplace};
use crate::act::notes::{Note, SalvageNote};
use crate::act::{Ending, Landed, Options, Outcome, Request, Session, Target, fetch_board, perform};
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::{GitIndex, Replayer, WorkPath, deadline_after, inside};
use crate::model::action::{Action, Proof};
use crate::snapshot::ClaimAtCommit;

pub fn salvage(session: &Session, handover: &Handover, options: &Options) -> Outcome {
    hand_over(session, handover, Publishing::Staged, options)
}

/// The same, and unstaged edits and untracked files are published too.
pub fn salvage_uncommitted(session: &Session, handover: &Handover, options: &Options) -> Outcome {
    hand_over(session, handover, Publishing::Uncommitted, options)
}

fn hand_over(session: &Session, handover: &Handover, reach: Publishing, options: &Options) -> Outcome {
    let salvaged = fetch_board(session, options.timeout).and_then(|_| {
        with_item(session, handover, "salvage", |landed, item| {
            let claim = &old_claim(landed, item, handover)?;
            let outcome = Handing { session, handover, options, claim, reach }.run()?;
            if outcome.is_ok() && !options.dry_run {
                Memory::update(landed.guard.repo, |memory| memory.salvaged(&item.id))?;
            }
            Ok(outcome)
        })
    });
    salvaged.unwrap_or_else(Outcome::failed)
}

/// Whether `salvage` would find work of the claim in hand, which the next claim's stamp would otherwise cover.
pub fn has_work_here(landed: &Landed<'_>, held: &Held) -> Result<bool> {
    let repo = landed.guard.repo;
    let Some(head) = repo.find_ref("HEAD")? else { return Ok(false) };
    let item = &held.fate.item;
    let start = Workplace::with(landed, None, |place, memory| start_of(landed, place, memory, item, Some(&held.own)))?;
    let line = Some(held.own.line.clone());
    let claim = OldClaim { landed, item, line, tenure: Tenure::InHand, start: start.unwrap_or_default() };
    let replayer = Replayer { repo, sign: false, deadline: deadline_after(Options::default().timeout) };
    let has_commits = match ClaimCommits::sort(&claim, &replayer, head) {
        Ok(commits) => commits.has_work(),
        Err(error) if error.kind == ErrorKind::Shallow => false,
        Err(error) => return Err(error),
    };
    let has_changes = || Uncommitted::sort(&claim, landed.guard.tip(head)?.tree, false).map(|it| it.has_work);
    Ok(has_commits || repo.work_dir().is_some() && (has_changes()? || !stashes(&claim)?.is_empty()))
}

struct Handing<'a> {
    session: &'a Session,
    handover: &'a Handover,
    options: &'a Options,
    claim: &'a OldClaim<'a>,
    reach: Publishing,
}

impl Handing<'_> {
    fn run(&self) -> Result<Outcome> {
        let OldClaim { landed, item, tenure, .. } = self.claim;
        let repo = landed.guard.repo;
        let head = head_of(repo, *tenure == Tenure::InHand)?;
        if GitIndex::of(repo)?.has_conflicts() {
            return Err(Error::usage("the checkout has a conflict that is not resolved")
                .hint("resolve it and `git add` the files, or abort what caused it. Then salvage again."));
        }
        let replayer = Replayer { repo, sign: landed.must_sign()?, deadline: deadline_after(self.options.timeout) };
        let work = SalvagedWork::find(self.claim, &replayer, head, self.reach)?;
        let published = work.branch()?;
        // The new holder gets the work even if it cannot leave the checkout.
        let exit = work.exit();

        let mut outcome = match &published {
            _ if self.options.dry_run => Outcome::of(Ending::WouldLand),
            Some(published) => {
                work.publish(published, self.options.timeout)?;
                name_in_log(self.session, self.handover, landed, item, published, self.options)
            }
            None => Outcome::of(Ending::AlreadySo),
        };
        let mut notes = Vec::from_iter(published.as_ref().map(|it| it.note(&item.id, self.options.dry_run)));
        match exit {
            _ if !outcome.is_ok() => {
                outcome.warnings.push(Note::Salvage(SalvageNote::TryAgain { id: item.id.clone() }))
            }
            Err(error) => outcome.ending = Ending::Failed(error),
            Ok(exit) if published.is_none() && exit.is_empty() => notes.push(self.no_work()?),
            Ok(exit) if self.options.dry_run => notes.extend(self.forecast(&work, &exit)),
            Ok(exit) => {
                let shelf = repo.new_shelf(&branch::shelf_name(&item.id, published.as_ref().map(|it| &*it.branch)));
                if let Err(error) = work.take_out(&exit, published.as_ref(), &shelf) {
                    outcome.ending = Ending::Failed(error);
                    outcome.warnings.push(Note::Salvage(SalvageNote::TryAgain { id: item.id.clone() }));
                } else {
                    notes.extend(left_alone(&work, &exit));
                }
                if work.commits.has_pushed_work {
                    outcome.warnings.push(Note::Salvage(SalvageNote::PushedWorkStays));
                }
            }
        }
        // An earlier run may have been killed before it could name its own.
        let shelves = branch::shelves_of(repo, &item.id);
        notes.extend(shelves.iter().map(|shelf| SalvageNote::shelved(&item.id, shelf)));
        outcome.notes.extend(notes.into_iter().map(Note::Salvage));
        Ok(outcome)
    }

    fn no_work(&self) -> Result<SalvageNote> {
        let OldClaim { landed, item, tenure, .. } = self.claim;
        let in_hand = landed.guard.repo.branch_in_hand()?;
        let memory = Memory::load(landed.guard.repo)?;
        let mut branches = memory.branches_with(&|claim| claim.line.item == item.id).into_iter().map(|it| it.0);
        let elsewhere = branches.find(|branch| Some(*branch) != in_hand.as_deref()).map(str::to_owned);
        Ok(SalvageNote::NoWork { id: item.id.clone(), elsewhere, never_held: *tenure == Tenure::Never })
    }

    fn forecast(&self, work: &SalvagedWork<'_>, exit: &Leaving) -> Vec<SalvageNote> {
        let is_published = |path: &&WorkPath| {
            let has_draft = work.uncommitted.edited.contains(*path);
            let sends_draft = self.reach == Publishing::Uncommitted && work.uncommitted.drafts.contains(path);
            work.commits.paths.contains(*path) && (!has_draft || sends_draft)
        };
        let paths: Vec<String> =
            exit.paths.iter().filter(|path| !is_published(path)).map(WorkPath::to_string).collect();
        let mut notes = left_alone(work, exit);
        if !paths.is_empty() || !exit.stashes.is_empty() {
            notes.insert(0, SalvageNote::WouldShelve { paths, stashes: exit.stashes.len() });
        }
        notes
    }
}

fn left_alone(work: &SalvagedWork<'_>, exit: &Leaving) -> Vec<SalvageNote> {
    let staying = |paths: &BTreeSet<WorkPath>| -> Vec<String> {
        paths.iter().filter(|path| !exit.paths.contains(*path)).map(WorkPath::to_string).collect()
    };
    let (older, unlike_work) = (staying(&work.uncommitted.older), staying(&work.uncommitted.unlike_work));
    let mut notes = Vec::new();
    if !older.is_empty() {
        notes.push(SalvageNote::OlderThanClaim(older));
    }
    if !unlike_work.is_empty() {
        notes.push(SalvageNote::LeftOnDisk(unlike_work));
    }
    notes
}

/// Lands a note that names the branch, unless the item names it already.
fn name_in_log(
    session: &Session,
    handover: &Handover,
    landed: &Landed<'_>,
    item: &ClaimAtCommit,
    published: &Published,
    options: &Options,
) -> Outcome {
    let text = landed.bytes(landed.tip.tree, &item.path).ok().flatten().unwrap_or_default();
    if String::from_utf8_lossy(&text).contains(&published.branch) {
        return Outcome::of(Ending::AlreadySo);
    }
    // Another board may have an item of the same id.
    let roots = landed.reader.formats.iter().map(|format| format.root());
    let board = roots.filter(|root| inside(&item.path, root).is_some()).max().map(str::to_owned);
    let remark = handover.remark.as_ref().map(|remark| format!(": {remark}")).unwrap_or_default();
    let request = Request {
        action: Action::Note(Proof::default()),
        target: Target::Salvaged(item.id.clone()),
        board,
        handle: handover.handle.clone(),
        remark: Some(published.remark() + &remark),
    };
    let mut outcome = perform(session, &request, &Options { updates_checkout: false, ..*options });
    // The listing tells what was done, so the note needs no sentence of its own.
    outcome.items.iter_mut().for_each(|item| item.action = None);
    Outcome { subject: None, ..outcome }
}
