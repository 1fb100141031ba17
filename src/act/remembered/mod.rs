//! The claim that a work tree remembers. Agents often share one git identity, so the author alone cannot tell.

mod follow;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::judge::{Guard, scope_under};
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, ClaimLine};
use crate::snapshot::{BoardBranch, Reader, claims_named};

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
        let text = match std::fs::read(path(repo)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::Blank),
            read => read.map_err(|error| Error::io("read the remembered claim", error))?,
        };
        let text = String::from_utf8_lossy(&text);
        match trailers::values(&text, CLAIM_KEY).next().and_then(ClaimLine::parse) {
            Some(line) => Ok(Self::Claim(line)),
            None if text.trim() == NONE => Ok(Self::Declined),
            None => Err(Error::usage(format!("the remembered claim in {} cannot be read", path(repo).display()))
                .hint("set it again with `kanban-guard adopt ID` or `kanban-guard adopt --none`.")),
        }
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        if Self::load(repo).is_ok_and(|stored| stored == *self) {
            return Ok(());
        }
        let write = |text: String| {
            let mut file = tempfile::NamedTempFile::new_in(repo.git_dir())?;
            writeln!(file, "{text}")?;
            file.persist(path(repo)).map(drop).map_err(std::io::Error::from)
        };
        let saved = match self {
            Self::Blank => std::fs::remove_file(path(repo)),
            Self::Declined => write(NONE.into()),
            Self::Claim(line) => write(line.to_string()),
        };
        saved.map_err(|error| Error::io("save the remembered claim", error))
    }

    pub fn into_claim(self) -> Option<ClaimLine> {
        if let Self::Claim(claim) = self { Some(claim) } else { None }
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.git_dir().join(FILE)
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
    let mut seen = claims_named(&reader, tree, id)?;
    seen.extend(landed.map(|landed| claims_named(&reader, landed, id)).transpose()?.into_iter().flatten());
    // At one generation the board branch wins, unless the item is back in progress only in this work tree.
    let current =
        seen.into_iter().max_by_key(|seen| (seen.state.generation, seen.state.in_progress)).ok_or_else(|| {
            Error::usage(format!("there is no item `{id}` on the board"))
                .hint("`kanban-guard status` shows who holds what.")
        })?;
    let holder = current.state.worker().filter(|_| current.state.generation > 0).ok_or_else(|| {
        Error::usage(format!("{id} has no claim in progress to adopt"))
            .hint("claim it, or take it back into progress, first.")
    })?;
    let claim = current.state.line(&current.id);
    RememberedClaim::Claim(claim.clone()).save(guard.repo)?;
    Ok((claim, holder.to_owned()))
}
