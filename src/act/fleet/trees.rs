//! The work tree of an attempt: an old one where the story goes on, else a new one that starts from the earlier work.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::Crew;
use super::dossier::SupervisedTree;
use crate::act::claims::{Memory, Origin, OwnClaim};
use crate::act::notes::{ClaimNote, Note};
use crate::act::perform::{branch_for, require_vacant};
use crate::act::{Effort, Landed};
use crate::base::error::{Error, Result};
use crate::git::{Graph, Oid, Repo, deadline_after, tracking_ref};
use crate::model::journal::{HandIn, Journal};
use crate::model::trailers::claim_lines;
use crate::query::work::{Code, EarlierWork, SALVAGE_FOLDER};

/// Git can fail to read a work tree that another git is making, and it does not wait for the configuration's lock.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Where an attempt's command runs.
pub struct AttemptSite {
    /// `None` is the user's own checkout.
    pub tree: Option<SupervisedTree>,
    /// It is new, and has nothing of the story yet.
    pub lacks_earlier_work: bool,
    pub notes: Vec<Note>,
}

pub fn prepare(crew: &Crew<'_>, claim: &OwnClaim) -> Result<AttemptSite> {
    let rework = crew.landed(|landed| sent_back_work(crew, landed, claim))?;
    let is_its = |tree: &SupervisedTree| {
        tree.claim.line == claim.line || rework.as_ref().is_some_and(|hand_in| hand_in.branch == tree.branch)
    };
    let old = crew.dossiers.read(&claim.line.item).trees.into_iter().rfind(is_its);
    if crew.checkout.is_some() && !old.as_ref().is_some_and(SupervisedTree::exists) {
        remember(&crew.session.open()?, claim, claim.origin.clone())?;
        return Ok(AttemptSite { tree: None, lacks_earlier_work: false, notes: Vec::new() });
    }
    let pushed = rework.as_ref().map(|hand_in| pushed_tip(crew, hand_in)).transpose()?.flatten();

    let mut notes = Vec::new();
    let mut tree = match old {
        Some(old) if old.exists() => SupervisedTree { claim: claim.clone(), is_open: true, ..old },
        old => {
            let named = old.map(|old| old.branch).or_else(|| rework.as_ref().map(|hand_in| hand_in.branch.clone()));
            crew.landed(|landed| add(crew, landed, claim, named, pushed))?
        }
    };
    notes.push(ClaimNote::WorkTreeMade { folder: tree.folder.clone(), branch: tree.branch.clone() });
    (tree.salvaged_commit, tree.salvaged_index) = (None, None);
    crew.dossiers.keep(&tree)?;

    let inside = crew.session.moved_to(&tree.folder);
    inside.with_guard(|guard| {
        let repo = guard.repo;
        remember(repo, claim, Some(Origin::here(repo, guard.now)?))?;
        if let Some(pushed) = pushed {
            // Another clone may have done a round of rework. If this one has gone its own way, the agent's push will say so.
            repo.git(["merge", "-q", "--ff-only", &pushed.to_string()]).finish()?;
        }
        if Landed::with(guard, |landed| Ok(landed.settings.stamp))? {
            let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
            notes.extend((inside.keep_hooks)(guard, Effort::Install)?.map(ClaimNote::HooksInstalled));
        }
        Ok(())
    })?;
    let lacks_earlier_work = !tree.is_ready && rework.is_none() && claim.line.generation > 1;
    Ok(AttemptSite { tree: Some(tree), lacks_earlier_work, notes: notes.into_iter().map(Note::Claim).collect() })
}

/// What was handed in, if `claim` goes on with that after it was sent back.
fn sent_back_work(crew: &Crew<'_>, landed: &Landed<'_>, claim: &OwnClaim) -> Result<Option<HandIn>> {
    let Some(story) = crew.board(landed)?.claim_on(&claim.line.item)? else { return Ok(None) };
    let journal = Journal::of(&story.item);
    let claims_again = story.board_config.rules().capabilities().replays_log() && journal.is_back_with_holder();
    let is_its = |hand_in: &&HandIn| {
        hand_in.generation.saturating_add(u64::from(claims_again)) == claim.line.generation
            && hand_in.branch != landed.code().branch
    };
    Ok(journal.last_reviewed().filter(is_its).cloned())
}

/// Where the branch of a hand-in stands on the remote, or else the hand-in itself if this clone has it.
fn pushed_tip(crew: &Crew<'_>, HandIn { branch, commit, .. }: &HandIn) -> Result<Option<Oid>> {
    let deadline = deadline_after(crew.options.timeout);
    let (repo, remote) = (crew.session.open()?, crew.landed(|landed| Ok(landed.branch.remote.clone()))?);
    match remote {
        Some(remote) if repo.ask_tip(&remote, branch, deadline)?.is_some() => {
            repo.fetch(&remote, std::slice::from_ref(branch), deadline)?;
            crew.session.open()?.find_ref(&tracking_ref(&remote, branch))
        }
        _ => Ok(repo.objects.contains(*commit).then_some(*commit)),
    }
}

/// Makes a work tree on the branch `named`, if that is free. A new branch starts at `pushed`, or the default branch.
fn add(
    crew: &Crew<'_>,
    landed: &Landed<'_>,
    claim: &OwnClaim,
    named: Option<String>,
    pushed: Option<Oid>,
) -> Result<SupervisedTree> {
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let repo = &crew.session.open()?;
    let mut start = named.as_ref().map(|name| repo.find_ref(&format!("refs/heads/{name}"))).transpose()?.flatten();
    let branch = match named {
        Some(name) if !is_checked_out(repo, &name)? => name,
        _ => branch_for(repo, &claim.line.item, claim.line.generation)?,
    };
    start = start.or(pushed);
    let folder = crew.folder_for(&branch);
    require_vacant(&folder)?;
    let tree = SupervisedTree::new(folder, branch, claim.clone());
    // Recorded first, so that a kill leaves nothing unknown behind.
    crew.dossiers.keep(&tree)?;
    let branch = &tree.branch;
    // `--force` takes the place of a work tree whose folder has been deleted.
    let mut command = repo.git(["worktree", "add", "-q", "--force"]);
    command = if repo.find_ref(&format!("refs/heads/{branch}"))?.is_some() {
        command.args(["--"]).args([&tree.folder]).args([branch])
    } else {
        let start = start.unwrap_or(landed.code_tip()).to_string();
        command.args(["--no-track", "-b", branch, "--"]).args([&tree.folder]).args([start])
    };
    command.run(&format!("make a work tree at {}", tree.folder.display()))?;
    if let Some(remote) = &landed.branch.remote {
        repo.set_branch_setting(branch, "remote", Some(remote))?;
        repo.set_branch_setting(branch, "merge", Some(&format!("refs/heads/{branch}")))?;
    }
    Ok(tree)
}

fn is_checked_out(repo: &Repo, branch: &str) -> Result<bool> {
    for tree in repo.work_trees()? {
        if tree.branch_in_hand()?.as_deref() == Some(branch) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn remember(repo: &Repo, claim: &OwnClaim, origin: Option<Origin>) -> Result<()> {
    Memory::update(repo, |memory| {
        if memory.of_work_tree().is_some_and(|known| known.line == claim.line) {
            return Ok(());
        }
        memory.remember(OwnClaim { origin, ..claim.clone() })
    })
}

/// Removes a work tree, or git's record of one that is gone. Git refuses if it has changes, unless `is_forced`.
pub fn remove(repo: &Repo, folder: &Path, is_forced: bool) -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let force: &[&str] = if is_forced { &["--force"] } else { &[] };
    let removed = repo.git(["worktree", "remove"]).args(force).args(["--"]).args([folder]).finish()?;
    if removed.succeeded || !folder.exists() {
        return Ok(());
    }
    Err(removed.error(&format!("remove {}", folder.display())))
}

/// Git refuses if it is checked out.
pub fn delete_branch(repo: &Repo, branch: &str) -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    repo.git(["branch", "-q", "-D", "--", branch]).run(&format!("delete the branch {branch}")).map(drop)
}

/// Of the branches with earlier work on `id`, that of the latest attempt. Its salvage has more than its own branch.
pub fn latest_work(
    landed: &Landed<'_>,
    code: &Code<'_>,
    id: &str,
    known: &[EarlierWork],
) -> Result<Option<(String, Oid)>> {
    let mut branches = code.shared_branches()?.to_vec();
    branches.retain(|(branch, _)| known.iter().any(|work| work.branch == *branch));
    code.fetch(branches.iter().map(|(_, tip)| *tip))?;
    let mut ranked = Vec::new();
    for (branch, tip) in branches {
        let mut generation = 0;
        let mut date = 0;
        for commit in code.deeply(&[tip], || Graph::new(landed.reader.objects).exclusive(&[tip], &[code.tip]))? {
            let commit = landed.reader.objects.commit(commit)?;
            let lines = claim_lines(&commit.message).filter(|line| line.item == id);
            generation = lines.map(|line| line.generation).fold(generation, Ord::max);
            date = date.max(commit.date);
        }
        ranked.push((generation, branch.starts_with(SALVAGE_FOLDER), date, branch, tip));
    }
    Ok(ranked.into_iter().max().map(|(.., branch, tip)| (branch, tip)))
}

/// The first of `STEM`, `STEM.2` and so on in `folder`, each with `suffix`, that nothing has taken.
pub fn vacant_path(folder: &Path, stem: &str, suffix: &str) -> PathBuf {
    let stem = stem.replace('/', "-");
    let plain = folder.join(format!("{stem}{suffix}"));
    let numbered = (2..).map(|number| folder.join(format!("{stem}.{number}{suffix}")));
    [plain.clone()].into_iter().chain(numbered).find(|path| path.symlink_metadata().is_err()).unwrap_or(plain)
}

/// Creates a folder for logs. In a work tree of the user's, git then ignores all that the fleet puts there.
pub fn make_room(folder: &Path) -> Result<PathBuf> {
    let cannot = |error| Error::io(format_args!("make the folder {}", folder.display()), error);
    let is_new = !folder.exists();
    std::fs::create_dir_all(folder.join(LOGS)).map_err(cannot)?;
    if is_new {
        std::fs::write(folder.join(".gitignore"), "*\n").map_err(cannot)?;
    }
    tempfile::tempfile_in(folder.join(LOGS)).map_err(cannot)?;
    dunce::canonicalize(folder).map_err(cannot)
}

pub const LOGS: &str = "logs";
