//! The claim that a work tree remembers. Agents often share one git identity, so the author alone cannot tell.

mod branches;
mod follow;
mod stage;

use std::io::{ErrorKind, Write};

pub use self::branches::BranchClaims;
use crate::base::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::judge::{Guard, scope_under};
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, ClaimLine};
use crate::snapshot::{BoardBranch, Reader, boards_meant, claims_named, find_item};

/// In the work tree's git directory. It holds a claim line, or this word.
const FILE: &str = "kanban-guard-claim";
const NONE: &str = "none";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RememberedClaim {
    /// Go by the author's only claim in progress.
    Blank,
    /// Stamp nothing until the next claim.
    Declined,
    Claim(ClaimLine),
}

impl RememberedClaim {
    pub fn load(repo: &Repo) -> Result<Self> {
        let Some(text) = read_file(repo, FILE)? else { return Ok(Self::Blank) };
        match trailers::values(&text, CLAIM_KEY).next().and_then(ClaimLine::parse) {
            Some(line) => Ok(Self::Claim(line)),
            None if text.trim() == NONE => Ok(Self::Declined),
            None => Err(Error::usage(format!(
                "the remembered claim in {} cannot be read",
                repo.git_dir().join(FILE).display()
            ))
            .hint("set it again with `kanban-guard adopt ID` or `kanban-guard adopt --none`.")),
        }
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        if Self::load(repo).is_ok_and(|stored| stored == *self) {
            return Ok(());
        }
        let text = match self {
            Self::Blank => None,
            Self::Declined => Some(NONE.into()),
            Self::Claim(line) => Some(line.to_string()),
        };
        write_file(repo, FILE, text)
    }

    /// Stamps nothing, on any branch, until the next claim.
    pub fn decline(repo: &Repo) -> Result<()> {
        Self::Declined.save(repo)?;
        BranchClaims::default().save(repo)
    }

    pub fn into_claim(self) -> Option<ClaimLine> {
        if let Self::Claim(claim) = self { Some(claim) } else { None }
    }
}

/// A file in the work tree's git directory, if it exists.
pub(super) fn read_file(repo: &Repo, name: &str) -> Result<Option<String>> {
    match std::fs::read(repo.git_dir().join(name)) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read the remembered claim", error)),
    }
}

/// Replaces that file in one step, or removes it.
pub(super) fn write_file(repo: &Repo, name: &str, text: Option<String>) -> Result<()> {
    let path = repo.git_dir().join(name);
    let write = |text: String| {
        let mut file = tempfile::NamedTempFile::new_in(repo.git_dir())?;
        writeln!(file, "{text}")?;
        file.persist(&path).map(drop).map_err(std::io::Error::from)
    };
    match text.map_or_else(|| std::fs::remove_file(&path), write) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("save the remembered claim", error)),
        _ => Ok(()),
    }
}

/// Remembers the current claim on the item `id`, and gives it with its holder.
pub fn adopt(guard: &Guard<'_>, id: &str) -> Result<(ClaimLine, String)> {
    let tree = guard.repo.index_tree()?;
    let landed = BoardBranch::of_clone(guard.repo)?
        .and_then(|branch| branch.tip)
        .map(|tip| guard.tip(tip))
        .transpose()?
        .map(|tip| tip.tree);
    let scope = scope_under(guard, tree, landed.as_slice())?;
    let reader = Reader::new(&guard.repo.objects, &scope.formats, guard.threads);
    let whole_id = |tree: Oid| Some(find_item(&boards_meant(&reader, tree, None).ok()?, id).ok()?.1.id.clone());
    let id = &whole_id(tree).or_else(|| whole_id(landed?)).unwrap_or_else(|| id.to_owned());
    let mut seen = claims_named(&reader, tree, id)?;
    seen.extend(landed.map(|landed| claims_named(&reader, landed, id)).transpose()?.into_iter().flatten());
    // At one generation the board branch wins, unless the item is back in progress only in this work tree.
    let current = seen.into_iter().max_by_key(|seen| (seen.state.generation, seen.is_open())).ok_or_else(|| {
        Error::usage(format!("there is no item `{id}` on the board"))
            .hint("`kanban-guard status` shows who holds what.")
    })?;
    if !current.is_open() || current.state.generation == 0 {
        return Err(
            Error::usage(format!("{id} has no claim in progress or in review to adopt")).hint("claim it first.")
        );
    }
    let claim = current.state.line(&current.id);
    RememberedClaim::Claim(claim.clone()).save(guard.repo)?;
    BranchClaims::release_branch_in_hand(guard.repo)?;
    Ok((claim, current.state.claim.map_or_else(|| "its last holder".into(), |claim| claim.holder)))
}
