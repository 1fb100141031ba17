//! Whether one version of an item led to another. A squash or a cherry-pick copies versions, so ancestry cannot tell.

use super::reader::Reader;
use crate::boards::View;
use crate::error::Result;
use crate::git::Oid;

/// How many commits back an item is followed.
pub const COMMITS_FOLLOWED: usize = 10_000;

/// The path and text of an item's files, of which there is one unless it is absent or the board has a fault.
type Copies = Vec<(String, Option<String>)>;

impl Reader<'_> {
    /// Whether the item `id` was as the tree `earlier` has it, after the trees `forks` and up to the commit `start`,
    /// and has changed since only in plain commits. Those are judged one by one; a merge might have dropped it.
    pub fn passed_through(&self, place: usize, id: &str, start: Oid, earlier: Oid, forks: &[Oid]) -> Result<bool> {
        let copies = |tree: Oid| -> Result<Copies> {
            let versions = self.board(place, tree)?.find(id)?.into_iter();
            Ok(versions.map(|version| (version.path, version.item.ok().map(|item| item.text.clone()))).collect())
        };
        let (wanted, forked) = (copies(earlier)?, forks.iter().map(|fork| copies(*fork)).collect::<Result<Vec<_>>>()?);
        let mut commit = self.objects.commit(start)?;
        for _ in 0..COMMITS_FOLLOWED {
            let own = copies(commit.tree)?;
            if forked.contains(&own) || own.iter().any(|(_, text)| text.is_none()) {
                break;
            } else if own == wanted {
                return Ok(true);
            }
            let mut source = None;
            for parent in commit.parents.iter().filter(|parent| self.objects.contains(**parent)) {
                let parent = self.objects.commit(*parent)?;
                if commit.parents.len() == 1 || copies(parent.tree)? == own {
                    source = Some(parent);
                    break;
                }
            }
            let Some(parent) = source else { break };
            commit = parent;
        }
        Ok(false)
    }
}
