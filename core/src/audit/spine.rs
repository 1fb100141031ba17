//! The spine: the commits that were the board branch's tip in turn. Git does not record them, so at each merge one
//! parent has to be taken for the branch, and the other for what was brought in.
//!
//! ```text
//! o---L-------M    a forge's merge: the spine runs through the first parent
//!  \         /
//!   A-------'
//!
//! o---A-------M    a pull, pushed afterwards: it runs through the second
//!  \         /
//!   L-------'
//! ```

use crate::base::error::Result;
use crate::git::{Commit, Graph, Objects, Oid, Tip};
use crate::model::SETTINGS_FILE;
use crate::model::fault::SETTLES_KEY;
use crate::model::trailers;

#[derive(Clone, Copy)]
pub struct Link {
    pub tip: Tip,
    /// It has one parent, and settles nothing.
    pub is_plain: bool,
}

/// The spine up to `tip`, oldest first. It starts after `known`, an ancestor that is known to have been the tip.
pub fn spine(
    objects: &Objects,
    graph: &mut Graph<'_>,
    branch: &str,
    known: Option<Oid>,
    tip: Oid,
) -> Result<Vec<Link>> {
    // This fails, with advice, if a shallow clone cuts the history short.
    graph.exclusive(&[tip], known.as_slice())?;
    let (mut links, mut next) = (Vec::new(), Some(tip));
    while let Some(id) = next.filter(|id| Some(*id) != known) {
        let commit = objects.commit(id)?;
        let settles = trailers::values(&commit.message, SETTLES_KEY).next().is_some();
        links
            .push(Link { tip: Tip { commit: id, tree: commit.tree }, is_plain: commit.parents.len() == 1 && !settles });
        next = None;
        for parent in &commit.parents {
            if let Some(known) = known.filter(|_| commit.parents.len() > 1)
                && !graph.reaches(&[*parent], known)?
            {
                continue;
            }
            next = match next {
                Some(earlier) if !outranks(objects, graph, branch, &commit, [earlier, *parent])? => Some(earlier),
                _ => Some(*parent),
            };
        }
    }
    links.reverse();
    Ok(links)
}

/// Whether the later of two parents was the board branch. Each test picks the side that is the worse to undo.
fn outranks(objects: &Objects, graph: &mut Graph<'_>, branch: &str, merge: &Commit, sides: [Oid; 2]) -> Result<bool> {
    let split = graph.split(&sides[..1], &sides[1..])?;
    if split.ours.is_empty() || split.theirs.is_empty() {
        return Ok(split.ours.is_empty());
    }
    let mut settings = |commit: Oid| objects.file(graph.tree(commit)?, SETTINGS_FILE);
    let (forked, merged) =
        (split.bases.first().map(|base| settings(*base)).transpose()?.flatten(), settings(merge.id)?);
    let own = [settings(sides[0])?, settings(sides[1])?];
    let has_others_work = |commits: &[Oid]| -> Result<bool> {
        for commit in commits {
            if objects.commit(*commit)?.author != merge.author {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let tests = [
        own.map(|own| own != forked),
        own.map(|own| own != forked && own != merged),
        [has_others_work(&split.ours)?, has_others_work(&split.theirs)?],
        [false, is_pull(merge.subject(), branch)],
    ];
    Ok(tests.iter().find(|[first, later]| first != later).is_some_and(|[_, later]| *later))
}

/// Git's own subjects for a merge of the board branch, or of its tip by id, into something else.
fn is_pull(subject: &str, branch: &str) -> bool {
    let merged = subject.strip_prefix("Merge ").and_then(|rest| rest.split('\'').nth(1));
    let is_branch = |name: &str| name == branch || name.split_once('/').is_some_and(|(_, name)| name == branch);
    merged.is_some_and(is_branch) || subject.starts_with("Merge commit '")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_is_told_by_gits_own_words() {
        for pull in ["Merge branch 'kanban' of host:board", "Merge remote-tracking branch 'origin/kanban' into x"] {
            assert!(is_pull(pull, "kanban"), "{pull}");
        }
        for other in ["Merge branch 'topic' into 'kanban'", "Merge pull request #1 from lead/kanban", "Claim 'kanban'"]
        {
            assert!(!is_pull(other, "kanban"), "{other}");
        }
    }
}
