//! `edit`: a landed file in the user's editor, and the result through the transaction.

use std::path::{Component, Path};

use super::text_editor::Scratch;
use crate::act::{Draft, Ending, Landed, Options, Outcome, Plan, Request, Session, Target};
use crate::act::{fetch_board, perform, transact};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::boards::{MergeItem, Role};
use crate::document::edit::escape;
use crate::git::{EntryKind, inside, join};
use crate::model::SETTINGS_FILE;
use crate::model::action::{Action, FileEdit};
use crate::model::planning::Revision;
use crate::snapshot::{BoardAt, boards_meant, find_item};

/// Beside an edit stand the path of the file that it is of, and the version that it started from.
const PATH: &str = "path";
const BASE: &str = "base";

pub struct EditRequest<'a> {
    /// An id or a path, as it was typed.
    pub typed: &'a str,
    /// An edit that an earlier command kept.
    pub resume: Option<&'a Path>,
    /// The folder of the board, where there are several.
    pub board: Option<String>,
    pub handle: Option<String>,
    pub remark: Option<String>,
}

/// A file of the board branch.
struct EditedFile {
    /// From the top of the repository.
    path: String,
    /// Empty if there is no such file yet.
    bytes: Vec<u8>,
    story: Option<EditedItem>,
}

/// An item that is merged field by field, and logs the edit.
struct EditedItem {
    /// The board's folder.
    root: String,
    id: String,
    merge: MergeItem,
}

pub fn edit(session: &Session, asked: &EditRequest<'_>, options: &Options) -> Result<Outcome> {
    fetch_board(session, options.timeout)?;
    let find = |landed: &Landed<'_>| subject(landed, asked.typed, asked.board.as_deref());
    let subject = session.with_guard(|guard| Landed::with(guard, find))?;
    let repo = session.open()?;
    let scratch = match asked.resume {
        Some(kept) => resumed(Scratch::kept(&repo, kept)?, &subject)?,
        None => Scratch::new(&repo, subject.path.rsplit('/').next().unwrap_or_default(), &subject.bytes)?,
    };
    scratch.companion(PATH).write(subject.path.as_bytes())?;
    scratch.companion(BASE).write(&subject.bytes)?;
    let edited = scratch.edit(&repo, "or, where the board has that command, change fields with `kanban-guard set`.")?;
    let revision = Revision { base: subject.bytes.clone(), edited };
    let has_marker = |bytes: &[u8]| bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ours"));
    let outcome = match subject.story {
        _ if revision.edited == revision.base || revision.edited.is_empty() => Outcome::of(Ending::AlreadySo),
        _ if has_marker(&revision.edited) && !has_marker(&revision.base) => {
            Outcome::failed(Error::usage("the edit still holds a conflict marker"))
        }
        Some(EditedItem { root, id, .. }) => {
            let (action, target) = (Action::Revise(Box::new(revision)), Target::Named(id));
            let (handle, remark) = (asked.handle.clone(), asked.remark.clone());
            perform(session, &Request { action, target, board: Some(root), handle, remark }, options)
        }
        None => transact(session, options, &mut |landed| plan(landed, &subject.path, &revision, asked)),
    };
    let board = asked.board.iter().map(|board| format!(" --board {}", shell(board))).collect::<String>();
    let again = format!("kanban-guard edit {}{board} --resume {}", shell(asked.typed), scratch.shown());
    Ok(scratch.keep_unless_landed(outcome, &again))
}

fn plan(landed: &Landed<'_>, path: &str, revision: &Revision, asked: &EditRequest<'_>) -> Result<Plan> {
    let theirs = landed.bytes(landed.tip.tree, path)?.unwrap_or_default();
    let merged = diffy::merge_bytes(&revision.base, &revision.edited, &theirs).map_err(|_| Revision::conflict(path))?;
    let remark = asked.remark.iter().map(|remark| format!(": {remark}")).collect::<String>();
    let subject = escape::subject(&format!("Edit {path}{remark}"));
    Ok(Plan::Commits(vec![Draft::new(subject, vec![FileEdit::write(path, merged)])]))
}

/// Brings a kept edit up to what has landed since. A conflict is marked in it, for the user to resolve.
fn resumed(scratch: Scratch, subject: &EditedFile) -> Result<Scratch> {
    if scratch.companion(PATH).read()? != subject.path.as_bytes() {
        return Err(Error::usage(format!("{} is no edit of {}", scratch.shown(), subject.path)));
    }
    let (base, edited) = (scratch.companion(BASE).read()?, scratch.read()?);
    if base != subject.bytes {
        scratch.write(&match &subject.story {
            Some(story) => (story.merge)(&base, &edited, &subject.bytes).bytes,
            None => diffy::merge_bytes(&base, &edited, &subject.bytes).unwrap_or_else(|marked| marked),
        })?;
    }
    Ok(scratch)
}

/// A path is tried from the user's folder, from the top, and from each board's folder. Anything else is an id.
fn subject(landed: &Landed<'_>, typed: &str, only: Option<&str>) -> Result<EditedFile> {
    let boards = boards_meant(landed.reader, landed.tip.tree, only)?;
    let repo = landed.guard.repo;
    let real = |path: &Path| repo.environment.here.join(path).canonicalize().ok();
    let (top, here) = (repo.work_dir().and_then(real), real(Path::new(".")));
    let from_here = top.zip(here).and_then(|(top, here)| plain(here.join(typed).strip_prefix(top).ok()?));
    let starts = [""].into_iter().chain(boards.iter().map(|board| board.format().root()));
    let mut paths: Vec<String> =
        from_here.into_iter().chain(starts.filter_map(|start| plain(&Path::new(start).join(typed)))).collect();
    paths.retain(|path| path == SETTINGS_FILE || owner(&boards, path).is_some());
    for path in &paths {
        if let Some(entry) = landed.reader.objects.file(landed.tip.tree, path)? {
            return match entry.kind {
                EntryKind::File => at(landed, &boards, path),
                _ => Err(Error::usage(format!("{path} is no regular file"))),
            };
        }
    }
    let is_path = typed.contains('/') || [".md", ".yaml", ".yml"].iter().any(|ending| typed.ends_with(ending));
    if !is_path {
        let (board, item) = find_item(&boards, typed)?;
        return at(landed, &boards, &join(board.format().root(), &item.path));
    }
    // A new file needs a folder that is there, so that a mistyped path makes none.
    for path in &paths {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_folder = |path: &str| Ok::<_, Error>(landed.reader.objects.folder(landed.tip.tree, path)?.is_some());
        if is_folder(folder)? && !is_folder(path)? {
            return at(landed, &boards, path);
        }
    }
    Err(Error::usage(format!("`{}` is no file of the board", clip(typed)))
        .hint(format!("name an item, a file in the board's folder, or {SETTINGS_FILE}.")))
}

fn at(landed: &Landed<'_>, boards: &[BoardAt<'_>], path: &str) -> Result<EditedFile> {
    let mut story = None;
    if let Some((board, inner)) = owner(boards, path)
        && let Some(merge) = board.format().conventions().merge_item
        && let Some(entry) = landed.reader.objects.file(board.tree, inner)?
        && board.format().role(inner, entry.kind) == Role::Item
        && let Ok(item) = board.version(inner, entry)?.item
    {
        story = Some(EditedItem { root: board.format().root().to_owned(), id: item.id.clone(), merge });
    }
    Ok(EditedFile { path: path.to_owned(), bytes: landed.bytes(landed.tip.tree, path)?.unwrap_or_default(), story })
}

/// The board that `path` is a file of, and the path from its folder.
fn owner<'a, 'p>(boards: &[BoardAt<'a>], path: &'p str) -> Option<(BoardAt<'a>, &'p str)> {
    boards.iter().find_map(|board| {
        let inner = inside(path, board.format().root()).filter(|inner| !inner.is_empty())?;
        (board.format().role(inner, EntryKind::File) != Role::Foreign).then_some((*board, inner))
    })
}

/// A relative path with slashes and without dots. `None` if it leads out of the folder that it starts in, or into `.git`.
fn plain(path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => names.push(name.to_str()?),
            Component::ParentDir => _ = names.pop()?,
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(names.join("/"))
}
