//! The default branch's side of the move, made in the work tree: the pointer in, and the board out.

use std::path::{Path, PathBuf};

use super::board_files;
use crate::act::Landed;
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::boards::config_at_top;
use crate::git::{Graph, WorkPath};
use crate::install::init::forge::Setup;
use crate::install::init::{InitOptions, NewFile, init, quoted};
use crate::install::{Steps, files};
use crate::judge::{CheckSource, load_source};
use crate::model::SETTINGS_FILE;
use crate::snapshot::{Reader, same_boards};

pub struct Checkout {
    top: PathBuf,
    /// An earlier run has changed it already.
    has_pointer: bool,
    /// The default branch has board changes that it lacks.
    is_behind: bool,
    /// Those that this run has written.
    new_files: Vec<String>,
    /// What to switch on at the forge, if that is known.
    advice: Steps,
}

impl Checkout {
    /// Makes sure that the move loses nothing of the work tree's, and starts a board there if there is none anywhere.
    pub fn prepare(landed: &Landed<'_>, name: &str, options: &InitOptions) -> Result<Self> {
        let (guard, repo) = (landed.guard, landed.guard.repo);
        let top = repo.work_dir().map(files::real);
        let top = top.ok_or_else(|| Error::usage("this repository has no work tree").hint("run this in a clone."))?;
        let has_pointer = Reader::new(&repo.objects, &[], None).pointer(repo.work_tree(&[SETTINGS_FILE])?)?.is_some();
        let (head, mut graph) = (guard.tip(repo.resolve("HEAD")?)?, Graph::new(&repo.objects));
        let bases = graph.split(&[head.commit], &[landed.tip.commit])?.bases;
        let fork = bases.first().map_or(Ok(repo.objects.empty_tree()), |base| graph.tree(*base))?;
        let is_behind = !same_boards(landed.reader, fork, landed.tip.tree)?;
        if !has_pointer {
            let unlanded = |what: &str| {
                Error::usage(format!("the board or its settings have {what} here, which the move would leave behind"))
                    .hint(format!("land that on {} or take it back, then run this again.", landed.branch.name))
            };
            let (scope, _) = load_source(guard, CheckSource::Commit(head.commit))?;
            if !same_boards(&scope.reader(&repo.objects, guard.threads), fork, head.tree)? {
                return Err(unlanded("commits that have not landed"));
            }
            if !landed.reader.formats.is_empty() && has_local_edits(landed, &top)? {
                return Err(unlanded("changes that are not committed"));
            }
        }
        let (mut advice, mut new_files) = (Steps::new(), Vec::new());
        if let Some(forge) = &options.forge {
            let setup = Setup::new(repo, forge, Some(name))?;
            for NewFile { path, text } in setup.files() {
                new_files.extend(files::create(&top.join(&path), &text)?.then_some(path));
            }
            advice = setup.advice(&top);
        }
        if !has_pointer && landed.reader.formats.is_empty() {
            let untracked =
                || repo.git(["-C", &top.to_string_lossy(), "ls-files", "-z", "--others", "--exclude-standard"]);
            let before = untracked().run("list the work tree")?;
            init(guard, &InitOptions { prefix: options.prefix.clone(), from: options.from.clone(), forge: None })?;
            let after = untracked().run("list the work tree")?;
            new_files
                .extend(after.split('\0').filter(|path| !before.split('\0').any(|old| old == *path)).map(String::from));
        }
        Ok(Self { top, has_pointer, is_behind, new_files, advice })
    }

    /// Writes the pointer to the branch `name`, which has the whole board by now, and deletes the board's files.
    pub fn point_to(&self, landed: &Landed<'_>, name: &str) -> Result<Steps> {
        let (mut steps, default) = (Steps::new(), &landed.branch.name);
        let pathspec = |path: &str| shell(&format!(":/{path}"));
        let roots = tracked_places(landed)?.into_iter().map(pathspec);
        let roots = roots.collect::<Vec<_>>().join(" ");
        if !self.has_pointer {
            let (scope, tree) = load_source(landed.guard, CheckSource::WorkTree)?;
            let board = board_files(&scope.reader(landed.reader.objects, landed.guard.threads), tree)?;
            let board: Vec<WorkPath> = board.iter().map(|path| path.as_str().into()).collect();
            let pointer = format!(
                "# The board and all other settings are on this branch. `kanban-guard list` shows the board.\nbranch: {}\n",
                quoted(name)
            );
            landed.guard.repo.replace_files(&board, &SETTINGS_FILE.into(), pointer.as_bytes())?;
            let kept = self.new_files.iter().filter(|path| *path != SETTINGS_FILE && self.top.join(path).is_file());
            let added: Vec<String> =
                [SETTINGS_FILE].into_iter().chain(kept.map(String::as_str)).map(pathspec).collect();
            steps.extend([
                format!("Wrote the pointer in {SETTINGS_FILE}, and took the board out of this work tree"),
                format!("The board moves once that is on {default}. Run these, then push or open a pull request:"),
                format!("    git add {}", added.join(" ")),
            ]);
            steps.extend((!roots.is_empty()).then(|| format!("    git add --update -- {roots}")));
            steps.push(format!("    git commit -m {}", shell(&format!("Move the board to {name}"))));
        }
        if self.is_behind {
            steps.push(format!(
                "The board has changed on {default}. Where your pull conflicts with that, delete the file"
            ));
        }
        if self.advice.is_empty() {
            steps.push(format!("On a hosted forge, let {name} take direct pushes but no force-pushes"));
        }
        steps.extend(self.advice.iter().cloned());
        Ok(steps)
    }
}

/// The folders of the boards that have landed, and their configuration files outside those.
fn tracked_places<'a>(landed: &Landed<'a>) -> Result<Vec<&'a str>> {
    let mut places = Vec::new();
    for board in landed.reader.boards(landed.tip.tree) {
        let board = board?;
        places.extend([board.format().root()].into_iter().chain(board.top_config.and(config_at_top(board.format()))));
    }
    Ok(places)
}

/// Git is asked, because it knows which differences its line-end settings explain.
fn has_local_edits(landed: &Landed<'_>, top: &Path) -> Result<bool> {
    let repo = landed.guard.repo;
    let roots = tracked_places(landed)?.into_iter().chain([SETTINGS_FILE]);
    let status = repo.git(["-C", &top.to_string_lossy(), "status", "--porcelain", "--untracked-files=normal", "--"]);
    Ok(!status.args(roots.map(|root| format!(":(top,literal){root}"))).run("look for local edits")?.is_empty())
}
