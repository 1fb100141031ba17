//! `adopt --from`: another branch's work as one commit under the current claim, and what salvage kept of it here.

use std::time::Instant;

use super::attempt::handover_of;
use super::{Handover, branch, head_of, with_item};
use crate::act::claims::{OwnClaim, Workplace, adopt, adoptable};
use crate::act::notes::{AdoptedWork, Note, SalvageNote};
use crate::act::{Ending, Landed, Options, Outcome, Session, fetch_board};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::document::edit::escape;
use crate::git::{Graph, NewCommit, Oid, Shelf, Tip, WorkPath, deadline_after, tracking_ref};
use crate::model::trailers;
use crate::query::work::SALVAGE_FOLDER;
use crate::snapshot::{ClaimAtCommit, is_board_path};

/// `from` is a branch of the board's remote, a shelf's folder, or else anything that names a commit here.
pub fn adopt_from(session: &Session, handover: &Handover, from: &str, options: &Options) -> Outcome {
    let adopted = fetch_board(session, options.timeout).and_then(|_| {
        let deadline = deadline_after(options.timeout);
        let (source, shelves) = with_item(session, handover, "adopt", |landed, item| {
            Workplace::with(landed, handover.handle.as_deref(), |place, memory| {
                adoptable(landed, place, memory, &item.id, handover.board.as_deref())
            })?;
            find_source(landed, &item.id, from, deadline)
        })?;
        // What the fetch brought shows only in a fresh view.
        with_item(session, handover, "adopt", |landed, item| {
            Adoption { landed, item, handover, deadline, is_dry_run: options.dry_run }.run(source.as_deref(), &shelves)
        })
    });
    adopted.unwrap_or_else(Outcome::failed)
}

/// Commits the work on `branch`, whose tip is at hand, to the work tree of `session`, which holds `claim`.
pub fn start_from(
    session: &Session,
    claim: &OwnClaim,
    board: Option<&str>,
    (branch, tip): (String, Oid),
    options: &Options,
) -> Result<AdoptedWork> {
    let handover = &handover_of(claim, board);
    let deadline = deadline_after(options.timeout);
    with_item(session, handover, "adopt", |landed, item| {
        let adoption = Adoption { landed, item, handover, deadline, is_dry_run: false };
        let head = landed.guard.tip(head_of(landed.guard.repo, false)?)?;
        let has_conflict = adoption.commit_work(clip(&branch), tip, head)?.is_none();
        Ok(AdoptedWork { branch, has_conflict })
    })
}

/// The revision that `from` stands for, unless it is a shelf, and the shelves that go with it.
fn find_source(landed: &Landed<'_>, id: &str, from: &str, deadline: Instant) -> Result<(Option<String>, Vec<Shelf>)> {
    let repo = landed.guard.repo;
    let mut shelves = branch::shelves_of(repo, id);
    let real = |folder: &std::path::Path| folder.canonicalize().ok();
    let typed = real(&repo.environment.here.join(from));
    let Some(named) = shelves.iter().find(|shelf| real(&shelf.folder) == typed).cloned() else {
        let salvaged = from.find(SALVAGE_FOLDER).map(|start| &from[start..]);
        let names = [branch::shelf_name(id, salvaged), branch::shelf_name(id, None)];
        shelves.retain(|shelf| salvaged.is_some() && names.contains(&shelf.name()));
        return Ok((Some(fetch_source(landed, from, deadline)?), shelves));
    };
    // Its files build on the work that was published with them.
    let published = format!("{SALVAGE_FOLDER}{}", named.name());
    let exists = branch::salvaged_branches(landed, id, deadline.saturating_duration_since(Instant::now()))?;
    let source = if exists.contains(&published) { Some(fetch_source(landed, &published, deadline)?) } else { None };
    Ok((source, vec![named]))
}

/// The revision that stands for `from`.
fn fetch_source(landed: &Landed<'_>, from: &str, deadline: Instant) -> Result<String> {
    let repo = landed.guard.repo;
    let Some(remote) = &landed.branch.remote else { return Ok(from.to_owned()) };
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
    deadline: Instant,
    is_dry_run: bool,
}

impl Adoption<'_> {
    fn run(&self, source: Option<&str>, shelves: &[Shelf]) -> Result<Outcome> {
        let head = self.landed.guard.tip(head_of(self.landed.guard.repo, false)?)?;
        let mut notes = Vec::new();
        if let Some(source) = source {
            let tip = self.landed.guard.repo.resolve(source)?;
            notes.push(self.commit_work(name_of(source), tip, head)?.ok_or_else(|| self.conflict(source))?);
        }
        let mut ending = Ending::AlreadySo;
        if self.is_dry_run {
            notes.extend(shelves.iter().map(|shelf| SalvageNote::WouldUnshelve(shelf.folder.clone())));
            if !matches!(notes[..], [SalvageNote::AlreadyAdopted { .. }]) {
                ending = Ending::WouldLand;
            }
        } else {
            adopt(self.landed, &self.item.id, self.handover.board.as_deref())?;
            let head = match notes.first() {
                Some(SalvageNote::Adopted { commit, .. }) => *commit,
                _ => head.commit,
            };
            if let Err(error) = shelves.iter().try_for_each(|shelf| self.unshelve(shelf, head, &mut notes)) {
                ending = Ending::Failed(error);
            }
        }
        Ok(Outcome { notes: notes.into_iter().map(Note::Salvage).collect(), ..Outcome::of(ending) })
    }

    /// `None` if the work conflicts with `head`.
    fn commit_work(&self, source: String, tip: Oid, head: Tip) -> Result<Option<SalvageNote>> {
        let (guard, repo) = (self.landed.guard, self.landed.guard.repo);
        let tip = guard.tip(tip)?;
        let split = Graph::new(&repo.objects).split(&[tip.commit], &[head.commit, self.landed.code_tip()])?;
        let base = split.bases.first().map(|base| guard.tip(*base)).transpose()?;
        let base = base.ok_or_else(|| Error::usage(format!("{source} shares no history with this branch")))?;
        let mut work = repo.objects.placements(base.tree, tip.tree)?;
        work.retain(|(path, _)| self.is_work(path));
        let work = repo.tree_with_placements(base.tree, &work)?;
        let Some(tree) = repo.apply_changes(head.tree, base.tree, work)? else { return Ok(None) };
        if tree == head.tree {
            return Ok(Some(SalvageNote::AlreadyAdopted { source }));
        }
        let files = repo.objects.diff(head.tree, tree)?.len();
        if self.is_dry_run {
            return Ok(Some(SalvageNote::WouldAdopt { source, files }));
        }
        let message = trailers::with_agent(&self.message(&source, &split.ours)?, self.landed.agent()?.as_deref());
        let new = NewCommit { tree, parents: &[head.commit], message: &message, sign: self.landed.must_sign()? };
        let commit = repo.write_commit(new, self.deadline)?;
        repo.move_checkout(head.commit, commit, "adopt")?;
        Ok(Some(SalvageNote::Adopted { source, commit, files }))
    }

    fn unshelve(&self, shelf: &Shelf, head: Oid, notes: &mut Vec<SalvageNote>) -> Result<()> {
        let repo = self.landed.guard.repo;
        let paths = repo.unshelve(head, shelf, &|path| self.is_work(path))?;
        let stashes = repo.unshelve_stashes(shelf)?;
        if !paths.is_empty() || stashes > 0 {
            notes.push(SalvageNote::Unshelved { paths: paths.iter().map(WorkPath::to_string).collect(), stashes });
        }
        if !shelf.is_empty() {
            notes.push(SalvageNote::StillShelved { folder: shelf.folder.clone(), paths: shelf.listing() });
        }
        Ok(())
    }

    /// The old holder's edits to the board are stale, and stay behind.
    fn is_work(&self, path: &WorkPath) -> bool {
        !is_board_path(self.landed.reader, &path.to_string())
    }

    fn message(&self, source: &str, commits: &[Oid]) -> Result<String> {
        let commits = commits.iter().map(|id| self.landed.reader.objects.commit(*id));
        let mut commits = commits.collect::<Result<Vec<_>>>()?;
        commits.sort_by_key(|commit| (commit.author_date, commit.id));
        let mut message = escape::subject(&format!("Adopt earlier work on {}", self.item.id)) + "\n\n";
        let remark = self.handover.remark.as_deref().map(|remark| format!(" ({})", escape::subject(remark)));
        message += &format!("From {}{}:\n\n", escape::subject(source), remark.unwrap_or_default());
        for commit in commits.iter().filter(|commit| commit.parents.len() == 1) {
            message += &format!("- {} ({})\n", escape::subject(commit.subject()), escape::subject(&commit.author.name));
        }
        Ok(format!("{message}\n{}", self.item.state.line(&self.item.id)))
    }

    fn conflict(&self, revision: &str) -> Error {
        Error::usage(format!("the work on {} conflicts with this branch", name_of(revision))).hint(format!(
            "nothing has changed. Merge it by hand, then resolve the conflicts and commit:\n    \
             kanban-guard adopt {}\n    git merge --squash {}",
            shell(&self.item.id),
            shell(revision)
        ))
    }
}

fn name_of(revision: &str) -> String {
    clip(revision.strip_prefix("refs/remotes/").unwrap_or(revision))
}
