//! Markdown files with a status, before any settings say that they are a board.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::boards::{folder_of, frontmatter_of, is_never_an_item};
use crate::document::Map;
use crate::git::{Entry, EntryKind, Objects, Oid, Repo, inside};
use crate::snapshot::read_text;

pub const STATUS_FIELDS: [&str; 2] = ["status", "state"];
/// How many files of a folder must have a status for it to look like a board, and how many are read to see.
const ENOUGH: usize = 3;
const SAMPLED: usize = 6;
/// What is in these only shows or tests a board.
const NO_BOARDS: [&str; 8] =
    ["test", "tests", "testdata", "fixtures", "examples", "templates", "vendor", "node_modules"];

pub struct SurveyedFile {
    /// From the folder that was surveyed.
    pub path: String,
    /// `None` if it has no frontmatter. Frontmatter that cannot be read has no fields.
    pub fields: Option<Map>,
}

impl SurveyedFile {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.as_ref()?.text(key).map(str::trim)
    }

    fn has_status(&self) -> bool {
        STATUS_FIELDS.iter().any(|key| self.text(key).is_some())
    }
}

/// The Markdown files under `root` in the work tree.
pub fn pages(repo: &Repo, root: &str) -> Result<Vec<SurveyedFile>> {
    let (objects, tree) = (&repo.objects, repo.work_tree(&[root])?);
    let Some(folder) = objects.folder(tree, root)? else { return Ok(Vec::new()) };
    markdown_files(objects, folder)?.into_iter().map(|(path, entry)| page(objects, path, entry)).collect()
}

/// The folder of the first file under `root` that has a status.
pub fn board_inside(repo: &Repo, root: &str) -> Result<Option<String>> {
    let first = pages(repo, root)?.into_iter().find(SurveyedFile::has_status).filter(|_| !root.is_empty());
    Ok(first.map(|page| crate::git::join(root, folder_of(&page.path))))
}

/// The tracked folder that looks like a board and has the most files.
pub fn largest_board(repo: &Repo) -> Result<Option<String>> {
    let mut folders: BTreeMap<String, Vec<(String, Entry)>> = BTreeMap::new();
    for (path, entry) in markdown_files(&repo.objects, repo.index_tree()?)? {
        if !path.split('/').any(|name| NO_BOARDS.contains(&name)) {
            folders.entry(folder_of(&path).to_owned()).or_default().push((path, entry));
        }
    }
    let mut boards: Vec<(&String, usize)> = Vec::new();
    for (folder, files) in folders.iter().filter(|(_, files)| files.len() >= ENOUGH) {
        let sample = files.iter().take(SAMPLED).map(|(path, entry)| page(&repo.objects, path.clone(), *entry));
        if sample.collect::<Result<Vec<_>>>()?.iter().filter(|page| page.has_status()).count() >= ENOUGH {
            // An archive is a part of the board that it is in.
            match boards.iter_mut().find(|(outer, _)| inside(folder, outer).is_some()) {
                Some((_, size)) => *size += files.len(),
                None => boards.push((folder, files.len())),
            }
        }
    }
    Ok(boards.into_iter().max_by_key(|(_, size)| *size).map(|(folder, _)| folder.clone()))
}

fn markdown_files(objects: &Objects, tree: Oid) -> Result<Vec<(String, Entry)>> {
    let files =
        objects.diff(objects.empty_tree(), tree)?.into_iter().filter_map(|change| Some((change.path, change.new?)));
    Ok(files
        .filter(|(path, it)| it.kind == EntryKind::File && path.ends_with(".md") && !is_never_an_item(path))
        .collect())
}

fn page(objects: &Objects, path: String, entry: Entry) -> Result<SurveyedFile> {
    let fields = read_text(objects, entry)?.and_then(|text| frontmatter_of(&text));
    Ok(SurveyedFile { path, fields: fields.unwrap_or_else(|_| Some(Map::default())) })
}
