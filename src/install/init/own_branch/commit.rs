//! The commit that starts the board's branch, or carries over what has landed on the default branch since.

use super::board_files;
use crate::act::Landed;
use crate::base::error::{Error, Result};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml};
use crate::git::{Change, Entry, Graph, Oid, Tip};
use crate::install::init::{person, settings};
use crate::judge::{CheckSource, load_source};
use crate::model::SETTINGS_FILE;
use crate::model::action::FileEdit;
use crate::model::rules::{Level, Rule};
use crate::model::trailers::OVERRIDE_KEY;
use crate::query::overview::overview;
use crate::snapshot::any_work;

/// A push starts only the jobs that lie on the pushed branch, so the guard's files in these folders go along.
const CI_FOLDERS: [&str; 3] = [".github/workflows", ".gitea/workflows", ".gitlab"];
const GITLAB_ENTRY: &str = ".gitlab-ci.yml";

pub struct Next {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub message: String,
    pub ci_files: Vec<String>,
}

/// `landed` is the default branch, and `existing` the tip of the branch `name`. `None` if that lacks nothing.
pub fn next(landed: &Landed<'_>, name: &str, existing: Option<Tip>) -> Result<Option<Next>> {
    let (tree, parents, subject) = match existing {
        None => (first_tree(landed)?, vec![landed.tip.commit], "Give the board a branch of its own".to_owned()),
        Some(tip) => {
            let (tree, parents) = carried_over(landed, name, tip)?;
            (tree, parents, format!("Carry the board over from {}", landed.branch.name))
        }
    };
    let ci_files = ci_files(landed, tree)?;
    let tree = landed.tree_with(tree, &ci_files)?;
    if existing.is_some_and(|tip| tip.tree == tree) && parents.len() == 1 {
        return Ok(None);
    }
    // Dropping the code is a change outside the board, and is made under no claim.
    let needs_claim = landed.settings.level(Rule::ClaimRequired) == Level::Error;
    let lifting = needs_claim && landed.with_author(|author| Ok(author.is_registered && author.is_maintainer))?;
    let lifting = lifting.then(|| format!("\n\n{OVERRIDE_KEY}: {} the board moves", Rule::ClaimRequired.name()));
    let (message, ci_files) = (subject + &lifting.unwrap_or_default(), ci_files.into_iter().map(|edit| edit.path));
    Ok(Some(Next { tree, parents, message, ci_files: ci_files.collect() }))
}

/// The boards that have landed, else the one that is new in the work tree.
fn first_tree(landed: &Landed<'_>) -> Result<Oid> {
    let (guard, objects) = (landed.guard, landed.reader.objects);
    let is_new = landed.reader.formats.is_empty();
    let source = if is_new { CheckSource::WorkTree } else { CheckSource::Commit(landed.tip.commit) };
    let (scope, tree) = load_source(guard, source)?;
    let (mut entries, mut edits) = (Vec::new(), vec![FileEdit::write(SETTINGS_FILE, audited(landed, source, tree)?)]);
    for path in board_files(&scope.reader(objects, guard.threads), tree)? {
        // What was read from the work tree is only in memory, so it has to be written.
        match is_new {
            true => edits.push(FileEdit { content: landed.bytes(tree, &path)?, path }),
            false => entries.push((path.clone(), objects.file(tree, &path)?)),
        }
    }
    landed.tree_with(guard.repo.graft(objects.empty_tree(), &entries)?, &edits)
}

/// The settings in `tree` with the audit on. It starts here, unless they say where the history to be judged begins.
fn audited(landed: &Landed<'_>, source: CheckSource, tree: Oid) -> Result<Vec<u8>> {
    let (overview, person) = (overview(landed.guard, source)?, landed.guard.repo.author());
    let handle = || person::handle(&overview, &person);
    let bytes = match landed.bytes(tree, SETTINGS_FILE)? {
        Some(bytes) => bytes,
        None => settings::text(&handle()?, &person, None, None).into_bytes(),
    };
    let unreadable = |why: Unreadable| why.in_file(SETTINGS_FILE);
    let mut editor = Editor::open_yaml(&bytes).map_err(unreadable)?;
    let written = editor.fields().map_err(unreadable)?;
    if written.texts("maintainers").next().is_none() {
        editor.set("maintainers", Yaml::list([handle()?.as_str()])).map_err(unreadable)?;
    }
    if written.get("since").is_none() && !written.is_true("audit") {
        editor.set("since", Yaml::Text(landed.tip.commit.to_string())).map_err(unreadable)?;
    }
    editor.set("audit", true).map_err(unreadable)?;
    Ok(editor.bytes())
}

/// The tree and the parents of the merge that takes the default branch's later changes to the board, and no others.
fn carried_over(landed: &Landed<'_>, name: &str, tip: Tip) -> Result<(Oid, Vec<Oid>)> {
    let (objects, default) = (landed.reader.objects, &landed.branch.name);
    let unfit = |why: String| Error::usage(format!("the branch {name} exists, and {why}"));
    let mut graph = Graph::new(objects);
    let fork =
        graph.split(&[landed.tip.commit], &[tip.commit])?.bases.first().map(|base| graph.tree(*base)).transpose()?;
    let is_code = |change: &Change| change.old.is_none() && !is_ci_file(&change.path);
    let mut is_shared = |change: &Change| Ok(is_code(change) && objects.file(landed.tip.tree, &change.path)?.is_some());
    let has_code = any_work(landed.reader, objects.empty_tree(), tip.tree, &mut is_shared)?;
    if has_code || overview(landed.guard, CheckSource::Commit(tip.commit))?.boards.is_empty() {
        return Err(unfit("is not the board's".into()).hint("name a branch that does not exist yet."));
    }

    let fork = fork.unwrap_or(objects.empty_tree());
    let mut paths = [board_files(landed.reader, fork)?, board_files(landed.reader, landed.tip.tree)?].concat();
    paths.sort();
    paths.dedup();
    let mut entries: Vec<(String, Option<Entry>)> = Vec::new();
    for path in paths {
        let [old, new, own] = [fork, landed.tip.tree, tip.tree].map(|tree| objects.file(tree, &path));
        let (old, new, own) = (old?, new?, own?);
        if old != new && own != old && own != new {
            return Err(unfit(format!("both it and {default} have changed {path}"))
                .hint(format!("merge {default} into {name} by hand, keeping only the board, then run this again.")));
        }
        entries.extend((old != new).then_some((path, new)));
    }
    let mut edits = Vec::new();
    if objects.file(fork, SETTINGS_FILE)? != objects.file(landed.tip.tree, SETTINGS_FILE)? {
        edits.push(FileEdit::write(
            SETTINGS_FILE,
            audited(landed, CheckSource::Commit(landed.tip.commit), landed.tip.tree)?,
        ));
    }
    let brings_any = !entries.is_empty() || !edits.is_empty();
    let parents = [tip.commit].into_iter().chain(brings_any.then_some(landed.tip.commit)).collect();
    Ok((landed.tree_with(landed.guard.repo.graft(tip.tree, &entries)?, &edits)?, parents))
}

fn is_ci_file(path: &str) -> bool {
    let is_own = |(folder, name): (&str, &str)| CI_FOLDERS.contains(&folder) && name.starts_with("kanban-guard");
    path == GITLAB_ENTRY || path.rsplit_once('/').is_some_and(is_own)
}

/// The guard's CI files that the work tree has, where `tree` lacks them or has other versions.
fn ci_files(landed: &Landed<'_>, tree: Oid) -> Result<Vec<FileEdit>> {
    let (objects, here) = (landed.reader.objects, landed.guard.repo.work_tree(&CI_FOLDERS)?);
    let mut files = Vec::new();
    for Change { path, new, .. } in objects.diff(objects.empty_tree(), here)? {
        if is_ci_file(&path) && objects.file(tree, &path)? != new {
            files.push(FileEdit { content: landed.bytes(here, &path)?, path });
        }
    }
    // The default branch's own pipeline would run the project's jobs, on a branch that has no code.
    if let Some(job) = files.iter().find(|file| file.path.starts_with(".gitlab/"))
        && objects.file(tree, GITLAB_ENTRY)?.is_none()
    {
        files.push(FileEdit::write(GITLAB_ENTRY, format!("include: {}\n", job.path)));
    }
    Ok(files)
}
