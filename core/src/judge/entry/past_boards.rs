//! The boards that a history once had, and that have since been moved or deleted.

use std::collections::HashSet;
use std::slice::from_ref;
use std::sync::Arc;

use super::range::new_commits;
use crate::base::error::{ErrorKind, Result};
use crate::boards::Format;
use crate::git::{Graph, Objects, Oid, OidSet, Tip};
use crate::judge::Guard;
use crate::judge::scope::Scope;
use crate::model::SETTINGS_FILE;
use crate::settings::Settings;
use crate::snapshot::Reader;

/// A scope knows the boards at its tips. For a whole history, which has only one tip, this adds the earlier ones.
pub fn with_past_boards<'a>(
    guard: &Guard<'_>,
    mut scope: Scope<'a>,
    graph: &mut Graph<'_>,
    head: Tip,
) -> Result<Scope<'a>> {
    if scope.landed.is_some() || scope.settings.branch.is_some() {
        return Ok(scope);
    }
    let mut unseen = match new_commits(guard, &scope, graph, head.commit) {
        // If there is anything to judge, judging will say so.
        Err(error) if error.kind == ErrorKind::Shallow => OidSet::default(),
        other => other?,
    };
    let objects = &guard.repo.objects;
    let mut search = BoardSearch { objects, head: head.tree, named: HashSet::new(), sought: Vec::new() };
    let (mut waiting, mut settings_seen) = (vec![head.commit], HashSet::new());
    while let Some(commit) = waiting.pop() {
        if !unseen.remove(&commit) {
            continue;
        }
        waiting.extend(graph.parents(commit)?.iter().rev());
        let tree = graph.tree(commit)?;
        if settings_seen.insert(objects.file(tree, SETTINGS_FILE)?) {
            let read = guard.reader(&[]).settings(tree)?;
            search.add(&Settings::in_force(&read, guard.overlay.as_ref()).boards)?;
        }
        while let Some(found) = search.find_in(tree)? {
            scope.labels.push(format!("{} at {}/ (in earlier commits)", found.name(), found.root()));
            scope.formats.push(found);
        }
    }
    Ok(scope)
}

struct BoardSearch<'a> {
    objects: &'a Objects,
    head: Oid,
    /// The format and folder of each board that any settings so far have named.
    named: HashSet<(&'static str, String)>,
    /// Those that have not been found yet, each with the folder that last turned out to be no such board.
    sought: Vec<(Arc<dyn Format>, Option<Oid>)>,
}

impl BoardSearch<'_> {
    /// A board that is still there is either in the scope already, or has been unlisted on purpose.
    fn add(&mut self, boards: &[Arc<dyn Format>]) -> Result<()> {
        for format in boards {
            if self.named.insert((format.name(), format.root().to_owned())) && !is_in(self.objects, format, self.head)?
            {
                self.sought.push((Arc::clone(format), None));
            }
        }
        Ok(())
    }

    fn find_in(&mut self, tree: Oid) -> Result<Option<Arc<dyn Format>>> {
        for (at, (format, ruled_out)) in self.sought.iter_mut().enumerate() {
            let folder = self.objects.folder(tree, format.root())?;
            if folder.is_some() && folder != *ruled_out && is_in(self.objects, format, tree)? {
                return Ok(Some(self.sought.remove(at).0));
            }
            *ruled_out = folder;
        }
        Ok(None)
    }
}

fn is_in(objects: &Objects, format: &Arc<dyn Format>, tree: Oid) -> Result<bool> {
    let reader = Reader::new(objects, from_ref(format), Some(1));
    let board = reader.boards(tree).next().transpose()?;
    Ok(board.map(|board| board.config()).transpose()?.flatten().is_some())
}
