//! In a clone of a fork, the board that counts is the one on `upstream`. Otherwise each fork would hand out its stories.

use super::{BoardBranch, Reader, Remote};
use crate::base::error::{ErrorKind, Result};
use crate::git::{Graph, Oid, Repo, digest};
use crate::settings::Settings;

/// In the git directory that all work trees share: `same` or `other`, and which address that holds for. It spares every
/// hook a walk to where the fork began.
const FILE: &str = "kanban-guard-upstream";

pub struct Upstream;

impl Upstream {
    pub const NAME: &str = "upstream";

    /// Upstream's board branch, if the board there is the one on `usual`.
    pub(super) fn board_in_place_of(
        repo: &Repo,
        usual: Option<&BoardBranch>,
        code: Option<Oid>,
    ) -> Result<Option<BoardBranch>> {
        if !is_candidate(repo)? || usual.is_some_and(is_upstreams) {
            return Ok(None);
        }
        let Some(theirs) = Remote::fetched(repo, Self::NAME).find_board_branch(&[], code)? else { return Ok(None) };
        let is_same = match decision(repo) {
            Some(is_same) => is_same,
            None => is_same_board(repo, usual.and_then(|usual| usual.tip), theirs.tip)?,
        };
        Ok(is_same.then_some(theirs))
    }

    /// True until upstream has been fetched and compared with a board of this clone's.
    pub fn is_undecided(repo: &Repo) -> Result<bool> {
        if !is_candidate(repo)? || BoardBranch::without_upstream(repo, None)?.as_ref().is_some_and(is_upstreams) {
            return Ok(false);
        }
        Ok(match decision(repo) {
            Some(true) => fetched_tip(repo)?.is_none(),
            Some(false) => false,
            None => true,
        })
    }

    /// False if what has been fetched of upstream shows another board, or none.
    pub fn may_have_the_board(repo: &Repo) -> Result<bool> {
        Ok(fetched_tip(repo)?.is_none() || BoardBranch::of_clone(repo)?.as_ref().is_some_and(is_upstreams))
    }

    /// To be called when upstream has just been fetched.
    pub fn decide(repo: &Repo) -> Result<()> {
        let own = BoardBranch::without_upstream(repo, None)?.and_then(|usual| usual.tip);
        if has_board(repo, own)? {
            let line = record(repo, is_same_board(repo, own, fetched_tip(repo)?)?);
            // Without the file it is only worked out again.
            let _ = std::fs::write(repo.common_dir().join(FILE), line);
        }
        Ok(())
    }
}

fn is_candidate(repo: &Repo) -> Result<bool> {
    Ok(repo.work_dir().is_some() && address(repo).is_some() && repo.configured_remote()?.is_none())
}

fn is_upstreams(branch: &BoardBranch) -> bool {
    branch.remote.as_deref() == Some(Upstream::NAME)
}

fn address(repo: &Repo) -> Option<String> {
    repo.config("remote.upstream.url")
}

fn fetched_tip(repo: &Repo) -> Result<Option<Oid>> {
    Ok(Remote::fetched(repo, Upstream::NAME).find_board_branch(&[], None)?.and_then(|branch| branch.tip))
}

fn record(repo: &Repo, is_same: bool) -> String {
    let address = digest(address(repo).unwrap_or_default().as_bytes());
    format!("{} {address}\n", if is_same { "same" } else { "other" })
}

fn decision(repo: &Repo) -> Option<bool> {
    let stored = std::fs::read_to_string(repo.common_dir().join(FILE)).ok()?;
    [true, false].into_iter().find(|is_same| stored == record(repo, *is_same))
}

/// True if upstream has a board, and the fork has neither started one of its own nor removed the one that it was given.
/// A repository that was made from a template shares no history with it.
fn is_same_board(repo: &Repo, own: Option<Oid>, theirs: Option<Oid>) -> Result<bool> {
    if !has_board(repo, theirs)? {
        return Ok(false);
    }
    let Some((own, theirs)) = own.zip(theirs) else { return Ok(true) };
    let bases = match Graph::new(&repo.objects).split(&[own], &[theirs]) {
        Err(error) if error.kind == ErrorKind::Shallow => return has_board(repo, Some(own)),
        split => split?.bases,
    };
    Ok(!bases.is_empty() && has_board(repo, bases.first().copied())? == has_board(repo, Some(own))?)
}

fn has_board(repo: &Repo, commit: Option<Oid>) -> Result<bool> {
    let Some(commit) = commit else { return Ok(false) };
    let tree = repo.objects.commit(commit)?.tree;
    let written = Reader::new(&repo.objects, &[], None).settings(tree)?;
    let settings = Settings::in_force(&written, None);
    let reader = Reader::new(&repo.objects, &settings.boards, None);
    for board in reader.boards(tree) {
        if board?.config()?.is_some() {
            return Ok(true);
        }
    }
    // The default branch only points to the board.
    Ok(settings.branch.is_some())
}
