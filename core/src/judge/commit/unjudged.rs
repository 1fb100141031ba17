//! Files and folders that look like part of a board but are not judged. Each gets a warning that says why.

use crate::base::error::Result;
use crate::boards::{Board, Role};
use crate::git::{EntryKind, Objects, Oid, join};
use crate::judge::scope::Scope;
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::BoardAt;

/// What editors and file dialogs make of `.md`, in any case.
const ENDINGS: [&str; 3] = [".md.txt", ".markdown", ".md"];
/// If a folder can hold items at all, it takes one of these names for one.
const LIKELY_NAMES: [&str; 3] = ["T-0001.md", "0001-item.md", "task-1 - Item.md"];

/// Warns of those of `added`, which are no items, that were probably meant to be or to hold some.
pub fn passed_over(board: BoardAt<'_>, rules: &dyn Board, added: &[(String, EntryKind)], out: &mut Vec<Finding>) {
    let is_item = |path: &String| board.format().role(path, EntryKind::File) == Role::Item;
    for (path, kind) in added {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        if *kind == EntryKind::File {
            let Some(name) = as_markdown(name) else { continue };
            let meant = [join(folder, &name), join(&folder.to_lowercase(), &name)].into_iter().find(is_item);
            out.extend(
                meant.map(|meant| warning(path, "it is not named as items are", format!("rename it to {meant}."))),
            );
        // A board whose claimed items leave git may well keep them behind a link.
        } else if !name.contains('.')
            && !rules.capabilities().hides_claims
            && LIKELY_NAMES.map(|name| join(path, name)).iter().any(is_item)
        {
            out.push(link(path, *kind, "if it holds items, put the folder itself in its place.".into()));
        }
    }
}

/// Warns of each place for a board where `tree` has a link or a submodule.
pub fn linked_boards(objects: &Objects, scope: &Scope<'_>, tree: Oid) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for format in &scope.settings.boards {
        let root = format.root();
        // The link then most likely leads to that board.
        if scope.formats.iter().any(|found| found.name() == format.name())
            && scope.settings.written.get("boards").is_none()
        {
            continue;
        }
        for path in root.match_indices('/').map(|(end, _)| &root[..end]).chain([root]) {
            let entry = objects.file(tree, path)?.filter(|entry| entry.kind != EntryKind::File);
            if let Some(entry) = entry.filter(|_| !findings.iter().any(|known| known.path.as_deref() == Some(path))) {
                let help = match entry.kind {
                    EntryKind::Submodule => "if it holds a board, guard that in its own repository.".into(),
                    _ => format!("if it leads to a board, list the real folder under `boards` in {SETTINGS_FILE}."),
                };
                findings.push(link(path, entry.kind, help));
            }
        }
    }
    Ok(findings)
}

fn as_markdown(name: &str) -> Option<String> {
    let name = name.trim();
    ENDINGS.iter().find_map(|ending| {
        let (stem, own) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        own.eq_ignore_ascii_case(ending).then(|| format!("{stem}.md"))
    })
}

fn link(path: &str, kind: EntryKind, help: String) -> Finding {
    warning(path, if kind == EntryKind::Symlink { "it is a symlink" } else { "it is a submodule" }, help)
}

fn warning(path: &str, why: &str, help: String) -> Finding {
    let finding = Finding::new(Rule::Unreadable, format!("{path} is not judged: {why}"), help);
    finding.path(path).weight(Weight::Light).remedy(Remedy::None)
}
