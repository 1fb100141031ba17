//! The claim that a work tree remembers. Agents often share one git identity, so the author alone cannot tell.

mod follow;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::fence::Sighting;
use super::reader::Reader;
use super::{BoardBranch, Guard};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::message::{self, CLAIM_KEY, ClaimLine};

/// In the work tree's git directory. It holds a claim line, or this word.
const FILE: &str = "kanban-guard-claim";
const NONE: &str = "none";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Memory {
    /// Go by the author's only claim in progress.
    Blank,
    /// Stamp nothing until the next claim.
    Declined,
    Claim(ClaimLine),
}

impl Memory {
    pub fn load(repo: &Repo) -> Result<Self> {
        let text = match std::fs::read(path(repo)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::Blank),
            read => read.map_err(|error| Error::io("read the remembered claim", error))?,
        };
        let text = String::from_utf8_lossy(&text);
        match message::values(&text, CLAIM_KEY).next().and_then(ClaimLine::parse) {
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

fn sightings(reader: &Reader<'_>, tree: Oid, id: &str) -> Result<Vec<Sighting>> {
    reader.boards(tree).filter_map(|board| board.and_then(|board| board.sight(id)).transpose()).collect()
}

impl Guard<'_> {
    /// Remembers the current claim on the item `id`, and gives it with its holder.
    pub fn adopt(&self, id: &str) -> Result<(ClaimLine, String)> {
        let tree = self.repo.index_tree()?;
        let landed = BoardBranch::of_clone(self.repo)?
            .and_then(|branch| branch.tip)
            .map(|tip| self.tip(tip))
            .transpose()?
            .map(|tip| tip.tree);
        let scope = self.scope(tree, landed.as_slice())?;
        let reader = Reader::new(&self.repo.objects, &scope.formats, self.threads);
        let mut seen = sightings(&reader, tree, id)?;
        seen.extend(landed.map(|landed| sightings(&reader, landed, id)).transpose()?.into_iter().flatten());
        // Of equals the board branch's counts, unless the item is back in progress only here.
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
        Memory::Claim(claim.clone()).save(self.repo)?;
        Ok((claim, holder.to_owned()))
    }
}
