//! Work whose claim has ended: `salvage` hands it over, and `adopt --from` takes it up.
//!
//! Nothing leaves the checkout until the work is on the remote and the item's log says where.

mod adoption;
mod branch;
mod history;
mod holder;

use std::collections::BTreeSet;
use std::time::Instant;

pub use self::adoption::adopt_from;
pub use self::branch::salvaged_branches;
use self::history::{History, Kind, Unstamped};
use self::holder::Asker;
use super::claims::{Memory, OwnClaim, Workplace};
use super::perform::item_in_hand;
use super::transaction::deadline_after;
use super::{Ending, Landed, Options, Outcome, Request, Session, Target, fetch_board, perform};
use crate::act::notes::{Note, SalvageNote};
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::document::edit::escape;
use crate::git::{NewCommit, Oid, Repo, Uncommitted, inside, short};
use crate::model::action::{Action, Proof};
use crate::snapshot::{ClaimAtCommit, boards_meant, claims_named, find_item};

/// A larger untracked file is more likely a build product or a data set than work.
const LARGEST_UNTRACKED_FILE: u64 = 1 << 20;

/// Whose work is meant.
#[derive(Debug, Clone, Default)]
pub struct Handover {
    /// As it was typed. `None` is this work tree's claim.
    pub id: Option<String>,
    pub board: Option<String>,
    pub handle: Option<String>,
    pub remark: Option<String>,
}

pub fn salvage(session: &Session, handover: &Handover, options: &Options) -> Outcome {
    let salvaged = with_item(session, handover, options, "salvage", |landed, item, own| {
        Salvage { session, handover, options, landed, item, own, deadline: deadline_after(options.timeout) }.run()
    });
    salvaged.unwrap_or_else(Outcome::failed)
}

/// Fetches, and shows `act` the item that is meant and this work tree's claim.
fn with_item(
    session: &Session,
    handover: &Handover,
    options: &Options,
    command: &str,
    act: impl FnOnce(&Landed<'_>, &ClaimAtCommit, Option<&OwnClaim>) -> Result<Outcome>,
) -> Result<Outcome> {
    fetch_board(session, options.timeout)?;
    session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            let boards = boards_meant(landed.reader, landed.tip.tree, handover.board.as_deref())?;
            let (board, item, own) = Workplace::with(landed, handover.handle.as_deref(), |place, memory| {
                let in_hand = place.claim_in_hand(memory)?;
                let (board, item) = match &handover.id {
                    Some(id) if in_hand.claim().is_none_or(|held| held.id() != id) => find_item(&boards, id)?,
                    _ => item_in_hand(&boards, in_hand.claim(), command)?,
                };
                let held = place.claim_on(memory, &item.id)?.map(|held| OwnClaim { line: held.line(), ..held.own });
                Ok((board, item, held.or_else(|| memory.of_work_tree().cloned())))
            })?;
            let seen = board.claim_on(&item.id)?.ok_or_else(|| Error::usage(format!("{} cannot be read", item.id)))?;
            act(landed, &seen, own.as_ref())
        })
    })
}

/// HEAD's commit, if the checkout is free to be changed.
fn head_of(repo: &Repo, may_be_merging: bool) -> Result<Oid> {
    let is_excused = may_be_merging && !repo.merge_heads()?.is_empty();
    if let Some((doing, _)) = repo.unfinished_operation()?.filter(|_| !is_excused) {
        return Err(Error::usage(format!("the checkout cannot change while git is {doing} its branch"))
            .hint("finish or abort that first."));
    }
    let head = repo.find_ref("HEAD")?.filter(|_| repo.work_dir().is_some());
    head.ok_or_else(|| Error::usage("nothing is checked out here").hint("run this in the work tree that has the work."))
}

struct Salvage<'a> {
    session: &'a Session,
    handover: &'a Handover,
    options: &'a Options,
    landed: &'a Landed<'a>,
    item: &'a ClaimAtCommit,
    own: Option<&'a OwnClaim>,
    deadline: Instant,
}

impl Salvage<'_> {
    fn run(&self) -> Result<Outcome> {
        let (repo, id) = (self.landed.guard.repo, &self.item.id);
        let asker =
            Asker { landed: self.landed, item: self.item, own: self.own, handle: self.handover.handle.as_deref() };
        if self.item.is_open() && asker.is_holder()? {
            return Err(self.still_held());
        }
        let unstamped = self.unstamped_work(&asker)?;
        let is_in_hand = unstamped == Unstamped::AllStale;
        // The commit of a merge may be the one that was refused, so an unfinished merge goes along.
        let head = head_of(repo, is_in_hand)?;
        let mut history = History::read(self.landed, head, self.item, unstamped)?;
        let kept = history.without(Kind::Stale, self.landed, self.deadline)?;
        let top = repo.work_dir().filter(|_| is_in_hand);
        let uncommitted = top.map(|top| Uncommitted::record(repo, top, goes_along)).transpose()?;
        let whole = self.commit_uncommitted(head, uncommitted.as_ref(), &mut history)?;
        let left_out = uncommitted.as_ref().map(|work| work.left_out.as_slice()).filter(|paths| !paths.is_empty());
        let left_out = left_out.map(|paths| Note::Salvage(SalvageNote::LeftOnDisk(paths.to_vec())));

        if history.stale().next().is_none() && !history.has_pushed_stale_work {
            let notes = [self.nothing_here(unstamped)?].into_iter().chain(left_out).collect();
            self.forget_claim()?;
            return Ok(Outcome { notes, ..Outcome::of(Ending::AlreadySo) });
        }
        // Stale work that needs the other commits takes them along.
        let tip = history.without(Kind::Kept, self.landed, self.deadline)?.unwrap_or(whole);
        let name = branch::name_for(self.landed, id, tip)?;
        let mut notes = vec![self.listing(&history, &name)?];
        notes.extend(left_out);
        if self.options.dry_run {
            return Ok(Outcome { notes, ..Outcome::of(Ending::WouldLand) });
        }
        branch::publish(self.landed, id, &name, tip, self.options.timeout)?;
        let mut outcome = Outcome { notes, ..self.name_in_log(&name) };
        if !outcome.is_ok() {
            outcome.warnings.push(Note::Salvage(SalvageNote::TryAgain { id: id.clone() }));
        } else if let Err(error) = self.take_out(head, kept, uncommitted, history.base) {
            outcome.ending = Ending::Failed(error);
        } else if history.has_pushed_stale_work {
            outcome.warnings.push(Note::Salvage(SalvageNote::PushedWorkStays));
        }
        Ok(outcome)
    }

    fn unstamped_work(&self, asker: &Asker<'_>) -> Result<Unstamped> {
        let head = self.landed.guard.repo.find_ref("HEAD")?;
        if !asker.has_held(head.unwrap_or(self.landed.tip.commit)) {
            return Ok(Unstamped::Unrelated);
        }
        let other = self.own.filter(|own| own.line.item != self.item.id);
        let seen = other.map(|own| claims_named(self.landed.reader, self.landed.tip.tree, &own.line.item));
        let has_gone_on = seen.transpose()?.into_iter().flatten().any(|seen| seen.state.in_progress);
        Ok(if has_gone_on { Unstamped::FollowsStamps } else { Unstamped::AllStale })
    }

    fn nothing_here(&self, unstamped: Unstamped) -> Result<Note> {
        let (repo, id) = (self.landed.guard.repo, &self.item.id);
        let (memory, in_hand) = (Memory::load(repo)?, repo.branch_in_hand()?);
        let mut branches = memory.branches_with(&|claim| claim.line.item == *id).into_iter();
        let elsewhere =
            branches.find(|(branch, _)| Some(*branch) != in_hand.as_deref()).map(|(branch, _)| branch.to_owned());
        Ok(Note::Salvage(SalvageNote::NoWork {
            id: id.clone(),
            elsewhere,
            never_held: unstamped == Unstamped::Unrelated,
        }))
    }

    /// Adds the uncommitted changes to `history` as stale commits on `head`, and gives the last of them.
    fn commit_uncommitted(&self, head: Oid, work: Option<&Uncommitted<'_>>, history: &mut History) -> Result<Oid> {
        let (repo, mut tip) = (self.landed.guard.repo, self.landed.guard.tip(head)?);
        let Some(work) = work else { return Ok(head) };
        let stamp = self.own.filter(|own| own.line.item == self.item.id).map(|own| own.line.to_string());
        let mut merged = repo.merge_heads()?;
        for (tree, what) in [(work.staged, "Staged"), (work.tree, "Unfinished")] {
            let parents: Vec<Oid> = [tip.commit].into_iter().chain(merged.drain(..)).collect();
            if tree != tip.tree || parents.len() > 1 {
                let subject = escape::subject(&format!("{what} work on {}", self.item.id));
                let message = format!("{subject}\n\n{}", stamp.as_deref().unwrap_or_default());
                let new = NewCommit { tree, parents: &parents, message: &message, sign: self.landed.must_sign()? };
                (tip.commit, tip.tree) = (repo.write_commit(new, self.deadline)?, tree);
                history.commits.push((repo.objects.commit(tip.commit)?, Kind::Stale));
            }
        }
        Ok(tip.commit)
    }

    fn listing(&self, history: &History, branch: &str) -> Result<Note> {
        let (objects, mut paths) = (self.landed.reader.objects, BTreeSet::new());
        for commit in history.stale() {
            let parent = objects.commit(commit.parents.first().copied().unwrap_or(commit.id))?;
            paths.extend(objects.diff(parent.tree, commit.tree)?.into_iter().map(|change| change.path));
        }
        Ok(Note::Salvage(SalvageNote::Published {
            id: self.item.id.clone(),
            branch: branch.to_owned(),
            paths: Vec::from_iter(paths),
            is_dry_run: self.options.dry_run,
        }))
    }

    fn name_in_log(&self, branch: &str) -> Outcome {
        let Handover { handle, remark, .. } = self.handover.clone();
        // Another board may have an item of the same id.
        let roots = self.landed.reader.formats.iter().map(|format| format.root());
        let board = roots.filter(|root| inside(&self.item.path, root).is_some()).max().map(str::to_owned);
        let text = self.landed.bytes(self.landed.tip.tree, &self.item.path).ok().flatten().unwrap_or_default();
        if String::from_utf8_lossy(&text).contains(branch) {
            return Outcome::of(Ending::AlreadySo);
        }
        let remark = remark.map(|remark| format!(": {remark}")).unwrap_or_default();
        let remark = Some(format!("salvaged unfinished work to {branch}{remark}"));
        let (action, target) = (Action::Note(Proof::default()), Target::Salvaged(self.item.id.clone()));
        let options = Options { updates_checkout: false, ..*self.options };
        let mut outcome = perform(self.session, &Request { action, target, board, handle, remark }, &options);
        // The listing tells what was done, so the note needs no sentence of its own.
        outcome.items.iter_mut().for_each(|item| item.action = None);
        Outcome { subject: None, ..outcome }
    }

    /// The branch moves first. If the command dies after that, the work shows as uncommitted, and can be salvaged again.
    fn take_out(&self, head: Oid, kept: Result<Oid, Oid>, work: Option<Uncommitted<'_>>, base: Oid) -> Result<()> {
        let (repo, reason) = (self.landed.guard.repo, "salvage");
        let kept = kept.map_err(|commit| {
            Error::usage(format!("the work is salvaged, but stays here: {} builds on it", short(commit))).hint(format!(
                "drop the stale commits by hand, and resolve the conflicts:\n    git rebase -i {}",
                short(base)
            ))
        })?;
        match work {
            Some(work) => {
                (kept != head).then(|| repo.swap_ref("HEAD", Some(head), kept, reason)).transpose()?;
                work.replace_with(repo.objects.commit(kept)?.tree)?;
            }
            None if kept != head => repo.move_checkout(head, kept, reason)?,
            None => {}
        }
        self.forget_claim()
    }

    fn forget_claim(&self) -> Result<()> {
        if self.options.dry_run {
            return Ok(());
        }
        Memory::update(self.landed.guard.repo, |memory| memory.salvaged(&self.item.id))
    }

    fn still_held(&self) -> Error {
        let id = shell(&self.item.id);
        Error::usage(format!("you hold {} now, so there is nobody to hand its work to", self.item.id)).hint(format!(
            "adopt the work instead: `kanban-guard adopt {id}` stamps new commits with the claim, \
             and `kanban-guard adopt {id} --from BRANCH` brings in a branch.\n\
             To give the item up with its work, run `kanban-guard release {id}` first."
        ))
    }
}

/// Whether an untracked file is salvaged. A hidden one, such as `.env`, may hold a secret.
fn goes_along(path: &str, size: u64) -> bool {
    size <= LARGEST_UNTRACKED_FILE && !path.split('/').any(|name| name.starts_with('.'))
}
