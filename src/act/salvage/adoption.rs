//! `adopt --from`: another branch's work as one commit under the current claim.

use std::collections::HashSet;
use std::time::Instant;

use super::{Handover, head_of, with_item};
use crate::act::claims::{Workplace, adopt, adoptable};
use crate::act::notes::{Note, SalvageNote};
use crate::act::transaction::deadline_after;
use crate::act::{Ending, Landed, Options, Outcome, Session};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::document::edit::escape;
use crate::git::{Graph, NewCommit, Oid, tracking_ref};
use crate::model::trailers;
use crate::snapshot::{ClaimAtCommit, any_work};

/// `from` is a branch of the board's remote, or else anything that names a commit here.
pub fn adopt_from(session: &Session, handover: &Handover, from: &str, options: &Options) -> Outcome {
    let adopted = with_item(session, handover, options, "adopt", |landed, item, _| {
        let Handover { handle, board, .. } = handover;
        Workplace::with(landed, handle.as_deref(), |place, memory| {
            adoptable(landed, place, memory, &item.id, board.as_deref())
        })?;
        let deadline = deadline_after(options.timeout);
        let source = fetch_source(landed, from, deadline)?;
        // What the fetch brought shows only in a fresh view.
        session.with_guard(|guard| {
            Landed::with(guard, |landed| Adoption { landed, item, handover, source: &source, deadline }.run(options))
        })
    });
    adopted.unwrap_or_else(Outcome::failed)
}

/// The revision that stands for `from`.
fn fetch_source(landed: &Landed<'_>, from: &str, deadline: Instant) -> Result<String> {
    let (repo, Some(remote)) = (landed.guard.repo, &landed.branch.remote) else { return Ok(from.to_owned()) };
    let branch = from.strip_prefix(&format!("{remote}/")).unwrap_or(from).to_owned();
    // As for git, a local branch comes first: it may have commits that were never pushed.
    let is_local = repo.find_ref(&format!("refs/heads/{from}"))?.is_some();
    if is_local || !repo.ask_branches(remote, &branch, deadline)?.contains(&branch) {
        return Ok(from.to_owned());
    }
    repo.fetch(remote, std::slice::from_ref(&branch), deadline)?;
    Ok(tracking_ref(remote, &branch))
}

struct Adoption<'a> {
    landed: &'a Landed<'a>,
    item: &'a ClaimAtCommit,
    handover: &'a Handover,
    source: &'a str,
    deadline: Instant,
}

impl Adoption<'_> {
    fn run(&self, options: &Options) -> Result<Outcome> {
        let (guard, repo) = (self.landed.guard, self.landed.guard.repo);
        let (head, source) = (guard.tip(head_of(repo, false)?)?, guard.tip(repo.resolve(self.source)?)?);
        let split = Graph::new(&repo.objects).split(&[source.commit], &[head.commit, self.landed.code_tip()])?;
        let base = split.bases.first().map(|base| guard.tip(*base)).transpose()?;
        let base = base.ok_or_else(|| Error::usage(format!("{} shares no history with this branch", self.name())))?;
        let tree = repo.apply_changes(head.tree, base.tree, source.tree, &self.board_files(base.tree, source.tree)?)?;
        let tree = tree.ok_or_else(|| self.conflict())?;
        let files = repo.objects.diff(head.tree, tree)?.len();
        if !options.dry_run {
            adopt(self.landed, &self.item.id, self.handover.board.as_deref())?;
        }
        let (ending, note) = match options.dry_run {
            _ if tree == head.tree => (Ending::AlreadySo, SalvageNote::AlreadyAdopted { source: self.name() }),
            true => (Ending::WouldLand, SalvageNote::WouldAdopt { source: self.name(), files }),
            false => {
                let message = trailers::with_agent(&self.message(&split.ours)?, self.landed.agent()?.as_deref());
                let new =
                    NewCommit { tree, parents: &[head.commit], message: &message, sign: self.landed.must_sign()? };
                let commit = repo.write_commit(new, self.deadline)?;
                let moved = repo.move_checkout(head.commit, commit, "adopt");
                moved.map_err(|error| error.hint("commit or stash your own changes to those files first."))?;
                (Ending::AlreadySo, SalvageNote::Adopted { source: self.name(), commit, files })
            }
        };
        Ok(Outcome { notes: vec![Note::Salvage(note)], ..Outcome::of(ending) })
    }

    fn name(&self) -> String {
        clip(self.source.strip_prefix("refs/remotes/").unwrap_or(self.source))
    }

    /// The old holder's edits to the board are stale, and stay behind.
    fn board_files(&self, old: Oid, new: Oid) -> Result<Vec<String>> {
        let mut work = HashSet::new();
        any_work(self.landed.reader, old, new, &mut |change| {
            work.insert(change.path.clone());
            Ok(false)
        })?;
        let changed = self.landed.reader.objects.diff(old, new)?.into_iter().map(|change| change.path);
        Ok(changed.filter(|path| !work.contains(path)).collect())
    }

    fn message(&self, commits: &[Oid]) -> Result<String> {
        let commits = commits.iter().map(|id| self.landed.reader.objects.commit(*id));
        let mut commits = commits.collect::<Result<Vec<_>>>()?;
        commits.sort_by_key(|commit| (commit.author_date, commit.id));
        let mut message = escape::subject(&format!("Adopt earlier work on {}", self.item.id)) + "\n\n";
        let remark = self.handover.remark.as_deref().map(|remark| format!(" ({})", escape::subject(remark)));
        message += &format!("From {}{}:\n\n", escape::subject(&self.name()), remark.unwrap_or_default());
        for commit in commits.iter().filter(|commit| commit.parents.len() == 1) {
            message += &format!("- {} ({})\n", escape::subject(commit.subject()), escape::subject(&commit.author.name));
        }
        Ok(format!("{message}\n{}", self.item.state.line(&self.item.id)))
    }

    fn conflict(&self) -> Error {
        Error::usage(format!("the work on {} conflicts with this branch", self.name())).hint(format!(
            "nothing has changed. Merge it by hand, then resolve the conflicts and commit:\n    \
             kanban-guard adopt {}\n    git merge --squash {}",
            shell(&self.item.id),
            shell(self.source)
        ))
    }
}
