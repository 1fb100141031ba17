//! The files of the llm-kanban standard's layout, for a new board and for one that lacks some.

use std::collections::BTreeSet;
use std::path::Path;

use super::{NewFile, quoted};
use crate::audit::Audit;
use crate::base::error::{Error, Result};
use crate::base::words::{list, shell};
use crate::boards::{LLM_KANBAN, View};
use crate::document::edit::escape::literal;
use crate::git::join;
use crate::judge::{CheckSource, Guard, load_source};
use crate::model::SETTINGS_FILE;
use crate::model::identity::same_handle;
use crate::query::board::OpenBoard;
use crate::query::cards::by_number;
use crate::query::overview::expected_roots;
use crate::query::pages::{self, Page};
use crate::snapshot::BoardAt;

const SCHEMA: &str = "schema.yaml";
const REGISTRY: &str = "agents.yaml";
/// From the board's folder.
const FILES: [(&str, &str); 6] = [
    ("schema.md", include_str!("starter/schema.md.in")),
    ("AGENTS.md", include_str!("starter/AGENTS.md.in")),
    ("index.md", include_str!("starter/index.md.in")),
    ("backlog.md", include_str!("starter/backlog.md.in")),
    ("kanban.py", include_str!("starter/kanban.py")),
    (REGISTRY, include_str!("starter/agents.yaml.in")),
];
const FOLDERS: [&str; 3] = ["stories", "sprints", "retros"];

/// What the starter files say of one board.
struct Starter<'a> {
    guard: &'a Guard<'a>,
    root: &'a str,
    /// `None` where the stories have none in common.
    prefix: Option<String>,
    /// The maintainer, and then the others who may claim.
    handles: Vec<&'a str>,
}

impl Starter<'_> {
    fn fill(&self, text: &str) -> String {
        let maintainer = self.handles.first().copied().unwrap_or_default();
        let values = [
            ("@PREFIX@", self.prefix.clone().unwrap_or_else(|| "WB".into())),
            ("@PREFIX_LINE@\n", self.prefix.iter().map(|prefix| format!("prefix: {}\n", quoted(prefix))).collect()),
            ("@DATE@", self.guard.now.format("%F").to_string()),
            ("@TIME@", self.guard.now.format("%FT%TZ").to_string()),
            ("@BOARD@", if self.root.is_empty() { ".".into() } else { self.root.to_owned() }),
            ("@HANDLE@", literal(maintainer)),
            ("@QUOTED_HANDLE@", quoted(maintainer)),
            ("@AGENTS@\n", self.handles.iter().map(|handle| format!("  - id: {}\n", quoted(handle))).collect()),
        ];
        values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    fn file(&self, path: &str, text: &str) -> NewFile {
        NewFile { path: join(self.root, &self.fill(path)), text: self.fill(text) }
    }

    /// The story and `schema.yaml` come last. They make the folder a board, so a run that ends before them starts anew.
    fn files(&self, empty_folders: &[&str], first_story: Option<NewFile>) -> Vec<NewFile> {
        let text = self.fill(include_str!("starter/PROJECT_CHARTER.md.in"));
        let mut files = vec![NewFile { path: "PROJECT_CHARTER.md".into(), text }];
        files.extend(FILES.map(|(path, text)| self.file(path, text)));
        files.extend(empty_folders.iter().map(|folder| self.file(&format!("{folder}/.gitkeep"), "")));
        files.extend(first_story);
        files.push(self.file(SCHEMA, include_str!("starter/schema.yaml.in")));
        files
    }
}

/// A board with one story. `top` is the top of the work tree, which gives the prefix if none is given.
pub fn new_board(guard: &Guard<'_>, top: &Path, prefix: Option<&str>, handle: &str) -> Result<Vec<NewFile>> {
    let prefix = prefix.map_or_else(|| Ok(initials(top)), checked_prefix)?;
    let root = expected_roots(guard, LLM_KANBAN)?.into_iter().next().ok_or_else(|| {
        Error::usage(format!("no board was found, and `boards` in {SETTINGS_FILE} has no place for an llm-kanban one"))
            .hint("add `{format: llm-kanban, path: kanban}` to it, then run this again.")
    })?;
    if let Some(head) = guard.repo.find_ref("HEAD")?
        && guard.repo.objects.folder(guard.tip(head)?.tree, &join(&root, "stories"))?.is_some()
    {
        return Err(Error::usage(format!("HEAD has a board in {root}/, but the work tree does not")).hint(format!(
            "commit its removal, or bring it back:\n    git checkout HEAD -- {}",
            shell(if root.is_empty() { "." } else { &root })
        )));
    }
    let starter = Starter { guard, root: &root, prefix: Some(prefix), handles: vec![handle] };
    let story = starter.file("stories/@PREFIX@-001.md", include_str!("starter/story.md.in"));
    Ok(starter.files(&FOLDERS[1..], Some(story)))
}

/// What the llm-kanban boards of the work tree lack, the generated pages included, and remarks on it.
pub fn missing(guard: &Guard<'_>, handle: &str) -> Result<(Vec<NewFile>, Vec<String>)> {
    let (scope, tree) = load_source(guard, CheckSource::WorkTree)?;
    let reader = guard.reader(&scope.formats);
    let (mut files, mut remarks) = (Vec::new(), Vec::new());
    for board in reader.boards(tree) {
        let board = board?;
        if board.format().name() != LLM_KANBAN || board.config()?.is_none_or(|config| config.meaning.from_future) {
            continue;
        }
        // On a code branch the board is read from its own branch, and has no place here.
        if reader.board(board.id, guard.repo.work_tree(&[board.format().root()])?)?.tree == board.tree {
            files.extend(missing_from(guard, &board, handle, &mut remarks)?);
        }
    }
    Ok((files, remarks))
}

fn missing_from(
    guard: &Guard<'_>,
    board: &BoardAt<'_>,
    handle: &str,
    remarks: &mut Vec<String>,
) -> Result<Vec<NewFile>> {
    let Some(open) = OpenBoard::read(guard.repo, *board, &Audit::default())? else { return Ok(Vec::new()) };
    let (root, cards) = (open.root(), &open.cards);
    let prefixes: BTreeSet<&str> = cards.iter().map(|story| by_number(&story.summary.id).0).collect();
    let prefix = prefixes.first().filter(|_| prefixes.len() == 1).and_then(|prefix| prefix.strip_suffix('-'));
    // A registry refuses the claims of anyone who is not in it.
    let holders: BTreeSet<&str> = cards.iter().filter_map(|story| story.summary.holder.as_deref()).collect();
    let handles = [handle].into_iter().chain(holders.into_iter().filter(|holder| !same_handle(holder, handle)));
    let starter = Starter { guard, root, prefix: prefix.map(str::to_owned), handles: handles.collect() };
    if board.text(REGISTRY)?.is_none() {
        let (path, known) = (join(root, REGISTRY), list(&starter.handles, "and"));
        remarks.push(format!("Only those in {path} may claim stories. It lists {known}; add every other agent."));
    }
    let mut empty_folders = Vec::new();
    for folder in FOLDERS {
        empty_folders.extend((!board.any_entry(folder, &mut |_, _| true)?).then_some(folder));
    }
    let mut files = starter.files(&empty_folders, None);
    let pages = Page::all_of(board);
    let texts = pages::render(guard.repo, board, pages, guard.now)?;
    files.extend(pages.iter().zip(texts).map(|(page, text)| NewFile { path: join(root, page.path()), text }));
    Ok(files)
}

/// `web-bazaar` gives WB, and `bazaar` gives BAZ.
fn initials(top: &Path) -> String {
    let name = top.file_name().unwrap_or_default().to_string_lossy().to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    match words[..] {
        [] => "KB".into(),
        [word] => word.chars().take(3).collect(),
        _ => words.iter().filter_map(|word| word.chars().next()).take(3).collect(),
    }
}

fn checked_prefix(given: &str) -> Result<String> {
    let prefix = given.trim_end_matches('-').to_ascii_uppercase();
    if prefix.starts_with(|c: char| c.is_ascii_alphabetic()) && prefix.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Ok(prefix);
    }
    Err(Error::usage(format!("`{given}` cannot start an id")).hint("use letters and digits, as in `--prefix WB`."))
}
