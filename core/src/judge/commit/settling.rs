//! The commit in which a maintainer settles a fault. It may put back what the named commit broke, though that is no
//! legal move.
//!
//! ```text
//! G---B---o---R    B closed a story without review. R names B, and gives the story the state that it had in G
//! ```

use super::Context;
use super::overrides::is_unsigned;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Board, Group, Stage, Version, View};
use crate::document::Node;
use crate::git::{Graph, Oid, join};
use crate::model::fault::{SETTLES_KEY, is_commit_id};
use crate::model::finding::{ExcerptLine, Finding};
use crate::model::item::{Item, LogEntry};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::BoardAt;

/// The commits that this one settles, as its lines name them.
pub fn check_settling(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<Vec<String>> {
    let (author, mut settled) = (context.actor.author, Vec::new());
    for value in context.directives(SETTLES_KEY)? {
        let denied = |message: String, help: String| {
            let line = ExcerptLine::Unchanged(format!("{SETTLES_KEY}: {}", clip(value)));
            Finding::new(Rule::OverrideDenied, message, help).remedy(Remedy::Reword).show(line)
        };
        match author.handle.filter(|_| author.is_maintainer) {
            None => {
                let help = match context.roster.maintainers {
                    [] => "only a maintainer can, and the settings name none.".to_owned(),
                    maintainers => format!("leave it to {}.", list(maintainers, "or")),
                };
                out.push(denied(format!("{} settles a fault, but is not a maintainer", author.label()), help));
            }
            Some(_) if !is_commit_id(value) => {
                let help = format!("write `{SETTLES_KEY}: COMMIT`, with 7 or more digits of the commit's id.");
                out.push(denied("the line that settles a fault names no commit".into(), help));
            }
            Some(handle) => {
                let doubt = context.actor.doubt(Rule::OverrideDenied, handle, "a fault is settled", &[]);
                settled
                    .extend(doubt.as_ref().is_none_or(|doubt| !is_unsigned(context, doubt)).then(|| value.to_owned()));
                out.extend(doubt);
            }
        }
    }
    Ok(settled)
}

/// Drops the findings on the files that go back to how they were before one of the `settled` commits.
pub fn excuse_restoring(context: &Context<'_>, settled: &[String], out: &mut Vec<Finding>) -> Result<()> {
    let (objects, mut restored) = (context.reader.objects, Vec::new());
    if settled.is_empty() || out.is_empty() {
        return Ok(());
    }
    for commit in settled.iter().filter_map(|id| objects.commit_by_prefix(id)) {
        let trees = if context.job.merge.is_some() && context.commit.parents.contains(&commit) {
            // It brings back a tip that was lost in a rewind, so either side is a good state.
            context.job.parents.iter().map(|tree| (*tree, None)).collect()
        } else if Graph::new(objects).reaches(&context.commit.parents, commit)? {
            let bad = objects.commit(commit)?;
            let before = |parent: &Oid| Ok((objects.commit(*parent)?.tree, Some(bad.tree)));
            bad.parents.iter().map(before).collect::<Result<_>>()?
        } else {
            Vec::new()
        };
        for (good, bad) in trees {
            for after in context.reader.boards(context.commit.tree) {
                restored.extend(restored_paths(context, after?, good, bad)?);
            }
        }
    }
    out.retain(|finding| finding.path.as_ref().is_none_or(|path| !restored.contains(path)));
    Ok(())
}

/// The paths on one board that differ between the trees `good` and `bad`, and that this commit puts back.
fn restored_paths(context: &Context<'_>, after: BoardAt<'_>, good: Oid, bad: Option<Oid>) -> Result<Vec<String>> {
    let board = |tree: Oid| context.reader.board(after.id, tree);
    let (before, good, bad) = (board(context.parent)?, board(good)?, bad.map(board).transpose()?);
    let file = |board: &BoardAt<'_>, path: &str| context.reader.objects.file(board.tree, path);
    let was_broken = |path: &str| bad.as_ref().map_or(Ok(true), |bad| Ok(file(bad, path)? != file(&good, path)?));
    let (changes, mut paths) = (before.changes_to(&after)?, Vec::new());
    let is_item =
        |path: &String| changes.items.values().flat_map(|it| it.old.iter().chain(&it.new)).any(|it| it.path == *path);
    for path in changes.paths.iter().filter(|path| !is_item(path)) {
        if was_broken(path)? && file(&after, path)? == file(&good, path)? {
            paths.push(path.clone());
        }
    }
    let Some(config) = good.config()?.or(after.config()?) else { return Ok(Vec::new()) };
    for pair in after.pair(changes.items)? {
        let (old, new) = (before.read_some(pair.old.as_ref())?, after.read_some(pair.new.as_ref())?);
        let is_restored = match (&new, &pair.old) {
            (None, Some(gone)) => file(&good, &gone.path)?.is_none() && was_broken(&gone.path)?,
            _ => match new.as_ref().and_then(Version::readable) {
                Some(new) => match good.item(&new.id)? {
                    Some(good) => {
                        let old = old.as_ref().and_then(Version::readable);
                        was_broken(&good.path)? && restores(config.rules(), &good, old.unwrap_or(&good), new)
                    }
                    None => {
                        let was_created = bad.as_ref().map(|bad| bad.item(&new.id)).transpose()?.flatten().is_some();
                        let old = old.as_ref().and_then(Version::readable);
                        was_created && old.is_some_and(|old| sets_back(config.rules(), old, new))
                    }
                },
                None => false,
            },
        };
        paths.extend(pair.old.into_iter().chain(pair.new).filter(|_| is_restored).map(|file| file.path));
    }
    Ok(paths.iter().map(|path| join(after.format().root(), path)).collect())
}

/// True if each field of `new` stays as in `old` or goes back to `good`, and nothing is lost.
fn restores(rules: &dyn Board, good: &Item, old: &Item, new: &Item) -> bool {
    let is_known = |key: &str| [good, old].iter().any(|it| Node::same(it.fields.get(key), new.fields.get(key)));
    [&good.path, &old.path].contains(&&new.path)
        && changes_only(rules, old, new, &is_known)
        && [good, old].iter().all(|earlier| loses_nothing(rules, earlier, new))
}

/// True if an item that has no good version goes to where nobody has started on it, and nothing is lost.
fn sets_back(rules: &dyn Board, old: &Item, new: &Item) -> bool {
    let may_change =
        |key: &str| matches!(rules.group(key), Group::Status | Group::Claim) || new.fields.get(key).is_none();
    rules.card(new).stage <= Stage::Ready
        && changes_only(rules, old, new, &may_change)
        && loses_nothing(rules, old, new)
}

/// Dates, logs and the generation may always change.
fn changes_only(rules: &dyn Board, old: &Item, new: &Item, may_change: &dyn Fn(&str) -> bool) -> bool {
    let is_free = |key: &str| {
        rules.group(key) == Group::Bookkeeping
            || Some(key) == rules.capabilities().generation.field()
            || new.logs.iter().any(|log| log.name == key)
    };
    let is_same = |key: &str| Node::same(old.fields.get(key), new.fields.get(key));
    new.fields.iter().chain(old.fields.iter()).all(|(key, _)| is_same(key) || is_free(key) || may_change(key))
}

/// No log entry is lost, and the generation does not fall.
fn loses_nothing(rules: &dyn Board, earlier: &Item, new: &Item) -> bool {
    earlier.logs.iter().all(|log| LogEntry::surplus(&log.entries, new.log(&log.name)).is_empty())
        && rules.state(new).generation >= rules.state(earlier).generation
}
