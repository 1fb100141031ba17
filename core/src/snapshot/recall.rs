//! What an item's file cannot say about its last claim, and its history can.
//!
//! A board's own tool writes no entry in our log, and may drop that log:
//!
//! ```text
//! C---T---S    C claims, T puts the item back, and S starts it again. The file at S is the file at C
//! C---F---D    C claims, F finishes, and D replaces the body. The file at D was never claimed
//! ```

use std::rc::Rc;
use std::sync::Arc;

use super::{BoardAt, ClaimAtCommit};
use crate::base::error::Result;
use crate::base::limits::COMMITS_FOLLOWED;
use crate::boards::View;
use crate::git::{Ancestor, Ancestors, Commit, Entry, Oid};
use crate::model::fault::SETTLES_KEY;
use crate::model::item::{Item, State};
use crate::model::trailers;

/// The commits before `commit`.
#[derive(Clone, Copy)]
pub struct Past {
    pub commit: Oid,
    /// That takes all of an item's history, which is too much for each claim of a long one.
    pub seeks_dropped_logs: bool,
}

/// A claim that has ended, though the item does not say so.
pub(super) struct UnloggedEnd {
    pub generation: u64,
    /// A commit whose version of the item still tells.
    pub told_at: Oid,
}

impl UnloggedEnd {
    fn noted_on(&self, item: &Item) -> Arc<Item> {
        Arc::new(Item { ended_generation: Some(self.generation), ..item.clone() })
    }
}

impl ClaimAtCommit {
    /// The same item, with its claim ended.
    pub(super) fn after(&self, end: &UnloggedEnd) -> Self {
        Self::of(&end.noted_on(&self.item), self.path.clone(), Rc::clone(&self.board_config))
    }
}

struct Earlier {
    commit: Commit,
    path: String,
    entry: Entry,
    state: State,
}

impl BoardAt<'_> {
    /// The same board, which can now look at the commits before `commit`.
    pub fn following(self, commit: Oid) -> Self {
        Self { past: Some(Past { commit, seeks_dropped_logs: true }), ..self }
    }

    /// `item`, with what the board's past adds to it.
    pub fn recalled(&self, item: Arc<Item>) -> Result<Arc<Item>> {
        Ok(match self.unlogged_end(&item)? {
            Some(end) => end.noted_on(&item),
            None => item,
        })
    }

    pub(super) fn unlogged_end(&self, item: &Item) -> Result<Option<UnloggedEnd>> {
        let Some(past) = self.past else { return Ok(None) };
        let Some(config) = self.config()? else { return Ok(None) };
        let capabilities = config.rules().capabilities();
        if !capabilities.has_unlogged_ends {
            return Ok(None);
        }
        let now = config.rules().state(item);
        let mut end = None;
        if now.claim.is_some() {
            self.walk(past, item, &now, &mut |child, earlier| {
                // A repair gives back what a fault took. Before the last entry there is nothing to find.
                let is_repair = trailers::values(&child.message, SETTLES_KEY).next().is_some();
                let state = &earlier.state;
                if is_repair || state.generation != now.generation || state.claim.is_some() && state.claim != now.claim
                {
                    return false;
                }
                if state.claim.is_none() {
                    end = Some(UnloggedEnd { generation: now.generation, told_at: earlier.commit.id });
                }
                true
            })?;
        } else if now.generation == 0 && capabilities.droppable_log.is_some() && past.seeks_dropped_logs {
            self.walk(past, item, &now, &mut |_, earlier| {
                if earlier.state.generation > 0 {
                    end = Some(UnloggedEnd { generation: earlier.state.generation, told_at: earlier.commit.id });
                }
                end.is_none()
            })?;
        }
        Ok(end)
    }

    /// Shows `visit` the item in each earlier commit, after that commit's child, for as long as it returns true.
    fn walk(
        &self,
        past: Past,
        item: &Item,
        now: &State,
        visit: &mut dyn FnMut(&Commit, &Earlier) -> bool,
    ) -> Result<()> {
        let mut walk = Ancestors::of(self.reader.objects, past.commit)?.at_most(COMMITS_FOLLOWED);
        let mut last: Option<Earlier> = None;
        while let Some(Ancestor { commit: child, parents }) = walk.advance()? {
            let state = last.as_ref().map_or(now, |last| &last.state);
            let mut versions = Vec::new();
            for parent in parents {
                versions.extend(self.version_in(parent, item, last.as_ref())?);
            }
            // A merge has the state of one side. Of sides that look alike, one that was claimed has more to tell.
            let source = versions.into_iter().rev().max_by_key(|it| (it.state.generation, it.state == *state));
            last = source.filter(|source| visit(&child, source));
            walk.follow(last.as_ref().map(|last| last.commit.clone()));
        }
        Ok(())
    }

    /// `later` is the version that was seen last. Most commits have the same file, which is then not read again.
    fn version_in(&self, commit: Commit, item: &Item, later: Option<&Earlier>) -> Result<Option<Earlier>> {
        let board = self.reader.board_in(self.id, commit.tree)?;
        let path = later.map_or(&item.path, |later| &later.path);
        let entry = self.reader.objects.file(board.tree, path)?;
        if let Some(later) = later.filter(|later| Some(later.entry) == entry) {
            return Ok(Some(Earlier { commit, path: path.clone(), entry: later.entry, state: later.state.clone() }));
        }
        let at_path = entry.map(|entry| board.version(path, entry)).transpose()?.and_then(|it| it.item.ok());
        let found = match at_path.filter(|found| found.id == item.id) {
            Some(found) => Some(found),
            None => board.item(&item.id)?,
        };
        let Some((found, config)) = found.zip(board.config()?) else { return Ok(None) };
        let entry = self.reader.objects.file(board.tree, &found.path)?;
        Ok(entry.map(|entry| Earlier { commit, path: found.path.clone(), entry, state: config.rules().state(&found) }))
    }
}
