//! The claim that a work tree remembers. Agents often share one git identity, so the author alone cannot tell.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::commit::Context;
use super::fence::Sighting;
use super::reader::Reader;
use super::{BoardBranch, Guard};
use crate::boards::Version;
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

    /// Follows the work tree through a commit, and gives the claim that the commit's work belongs to.
    pub(super) fn follow(&mut self, context: &Context<'_>, is_merge: bool) -> Result<Option<ClaimLine>> {
        let (reader, tree) = (context.reader, context.commit.tree);
        let landed = context.scope.landed.map(|landed| landed.tree);
        let (made, touches_own) = if is_merge { (None, false) } else { claims_in(context)? };
        let has_work = context.has_work()?;
        match made {
            Some(claim) => *self = Self::Claim(claim),
            // The commit that finishes an item is still work under its claim, so the parent decides first.
            None if self.is_over(reader, &[context.parent, tree], landed)? => *self = Self::Blank,
            None => {}
        }
        if *self == Self::Blank && !is_merge && (has_work || touches_own) {
            *self = reader.only_claim_of(&context.actor.author, context.parent)?.map_or(Self::Blank, Self::Claim);
        }
        let stamp = if let Self::Claim(claim) = self { has_work.then(|| claim.clone()) } else { None };
        if self.is_over(reader, &[tree], landed)? {
            *self = Self::Blank;
        }
        Ok(stamp)
    }

    /// Whether the claim has ended in every one of `trees`. A takeover does not end it: that is what the fence is for.
    fn is_over(&self, reader: &Reader<'_>, trees: &[Oid], landed: Option<Oid>) -> Result<bool> {
        let Self::Claim(claim) = self else { return Ok(false) };
        let reached = |tree: Oid| -> Result<Vec<Sighting>> {
            Ok(sightings(reader, tree, &claim.item)?
                .into_iter()
                .filter(|seen| seen.state.generation >= claim.generation)
                .collect())
        };
        for tree in trees {
            let mut seen = reached(*tree)?;
            // A branch from before the claim has not reached it, but the board branch has.
            if let Some(landed) = landed.filter(|_| seen.is_empty()) {
                seen = reached(landed)?;
            }
            if seen
                .iter()
                .any(|seen| seen.state.in_progress || seen.state.replaces(claim.generation, claim.claim.as_deref()))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.git_dir().join(FILE)
}

fn sightings(reader: &Reader<'_>, tree: Oid, id: &str) -> Result<Vec<Sighting>> {
    reader.boards(tree).filter_map(|board| board.and_then(|board| board.sight(id)).transpose()).collect()
}

/// The claim that a commit makes (of several, its author's last), and whether it changes an item its author holds.
fn claims_in(context: &Context<'_>) -> Result<(Option<ClaimLine>, bool)> {
    let (mut made, mut touches_own) = (Vec::new(), false);
    for after in context.reader.boards(context.commit.tree) {
        let after = after?;
        let before = context.reader.board(after.place, context.parent)?;
        // An import brings other people's claims.
        let Some(setup) = before.setup()? else { continue };
        for pair in after.pair(before.changes_to(&after)?.items)? {
            let state = |version: Option<Version>| {
                version.and_then(|version| version.item.ok()).map(|item| (setup.rules.board.state(&item), item))
            };
            let Some((new, item)) = state(after.read_some(pair.new.as_ref())?) else { continue };
            let is_own = new.worker().is_some_and(|worker| context.actor.author.is(worker));
            touches_own |= is_own;
            if new.in_progress
                && new.generation > state(before.read_some(pair.old.as_ref())?).map_or(0, |(old, _)| old.generation)
            {
                made.push((is_own, new.line(&item.id)));
            }
        }
    }
    Ok((made.into_iter().max_by_key(|(is_own, _)| *is_own).map(|(_, line)| line), touches_own))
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
                .hint("claim it first; the commit that does is remembered.")
        })?;
        let claim = current.state.line(&current.id);
        Memory::Claim(claim.clone()).save(self.repo)?;
        Ok((claim, holder.to_owned()))
    }
}
