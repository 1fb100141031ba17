//! The CI files for a hosted forge, and the settings to switch on there.

use std::path::Path;

use super::{NewFile, quoted};
use crate::base::error::{Error, Result};
use crate::base::words::{chained, clip, shell};
use crate::git::{Repo, parse_id};
use crate::install::{Steps, files};
use crate::snapshot::BoardBranch;

const GITHUB_FILE: &str = ".github/workflows/kanban-guard.yml";
const GITHUB_SCHEDULE: &str = ".github/workflows/kanban-guard-schedule.yml";
const GITLAB_FILE: &str = ".gitlab/kanban-guard.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
/// What the templates call a board branch of its own.
const USUAL_BOARD_BRANCH: &str = "kanban";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Forge {
    GitHub,
    GitLab,
}

pub struct ForgeOptions {
    pub forge: Forge,
    /// Where the job gets the guard.
    pub download: Option<Download>,
}

/// An archive and its SHA-256, or a git URL and a commit.
pub struct Download {
    source: String,
    pin: String,
}

impl Download {
    pub fn new(source: &str, pin: &str) -> Result<Self> {
        // Both forges would expand what follows a `$`.
        if !source.contains("://") || source.contains(|c: char| c == '$' || c.is_whitespace() || c.is_control()) {
            return Err(Error::usage(format!("`{}` is not a URL that a job can fetch", clip(source)))
                .hint("give `--source` as in https://git.example.com/kanban-guard.git, without `$` or spaces."));
        }
        let download = Self { source: source.to_owned(), pin: pin.to_ascii_lowercase() };
        if parse_id(&download.pin).is_none() || download.is_archive() && pin.len() != 64 {
            let wanted = if download.is_archive() { "the archive's SHA-256" } else { "a whole commit id" };
            return Err(Error::usage(format!("`{}` is not {wanted}", clip(pin)))
                .hint("`--pin` fixes what the job runs, so a branch, a tag or a short id will not do."));
        }
        Ok(download)
    }

    fn is_archive(&self) -> bool {
        self.source.ends_with(".tar.gz")
    }
}

pub struct Setup<'a> {
    options: &'a ForgeOptions,
    default_branch: String,
    /// The board's own branch, if it has or is about to have one.
    board_branch: Option<String>,
    /// That branch was made without the CI file.
    is_board_branch_bare: bool,
    /// The repository's path on its forge, as in `team/shop`.
    project: Option<String>,
}

impl<'a> Setup<'a> {
    /// `new_branch` is where the board is about to move.
    pub fn new(repo: &Repo, options: &'a ForgeOptions, new_branch: Option<&str>) -> Result<Self> {
        let (mut default_branch, mut own, mut is_board_branch_bare) = ("main".to_owned(), None, false);
        let found = BoardBranch::of_clone(repo)?;
        let remote = found.as_ref().and_then(|branch| branch.remote.clone()).or(repo.default_remote()?);
        let project = remote.and_then(|remote| repo.path_on_forge(&remote));
        match found {
            Some(BoardBranch { name, tip, default: Some(default), .. }) => {
                let tree = tip.map(|tip| repo.objects.commit(tip)).transpose()?.map(|tip| tip.tree);
                let file = tree.map(|tree| repo.objects.file(tree, job_file(options.forge))).transpose()?;
                (default_branch, own, is_board_branch_bare) = (default.name, Some(name), matches!(file, Some(None)));
            }
            Some(branch) => default_branch = branch.name,
            None => {}
        }
        let board_branch = new_branch.map(str::to_owned).or(own);
        Ok(Self { options, default_branch, board_branch, is_board_branch_bare, project })
    }

    pub(super) fn files(&self) -> Vec<NewFile> {
        let job = NewFile { path: job_file(self.options.forge).into(), text: self.job() };
        let caller = match self.options.forge {
            Forge::GitHub => NewFile {
                path: GITHUB_SCHEDULE.into(),
                text: include_str!("../../../hooks/github-schedule.yml").into(),
            },
            Forge::GitLab => NewFile { path: GITLAB_PIPELINE.into(), text: format!("include: {GITLAB_FILE}\n") },
        };
        vec![job, caller]
    }

    fn job(&self) -> String {
        let board_branch = self.board_branch.as_deref().unwrap_or(USUAL_BOARD_BRANCH);
        let mut changes = Vec::new();
        let template = match self.options.forge {
            Forge::GitHub => {
                let pattern = |branch: &str| quoted(&branch.replace('+', "\\+").replace('!', "\\!"));
                changes.push((
                    "[main, kanban]",
                    format!("[{}, {}]", pattern(&self.default_branch), pattern(board_branch)),
                ));
                include_str!("../../../hooks/github-actions.yml")
            }
            Forge::GitLab => {
                changes.push(("BRANCH: kanban", format!("BRANCH: {}", quoted(&board_branch.replace('$', "$$")))));
                if let Some(project) = &self.project {
                    changes.push(("PROJECT: \"\"", format!("PROJECT: {}", quoted(&project.replace('$', "$$")))));
                }
                include_str!("../../../hooks/gitlab-ci.yml")
            }
        };
        if let Some(download) = &self.options.download {
            changes.push(("PIN: \"\"", format!("PIN: {}", quoted(&download.pin))));
            changes.push(("SOURCE: \"\"", format!("SOURCE: {}", quoted(&download.source))));
            // The smallest official image with git and curl.
            changes.extend(download.is_archive().then(|| ("image: rust:1", "image: buildpack-deps:scm".into())));
        }
        changes.iter().fold(template.to_owned(), |text, (old, new)| text.replacen(old, new, 1))
    }

    /// What is left for the user to do, once the files are in the work tree at `top`.
    pub fn advice(&self, top: &Path) -> Steps {
        let (forge, file) = (self.options.forge, job_file(self.options.forge));
        let mut steps = Steps::new();
        let path = top.join(file);
        let newest_word = if forge == Forge::GitHub { "workflow_call" } else { "KANBAN_GUARD_PROJECT" };
        if path.is_file() && !files::mentions(&path, newest_word) {
            steps.push(format!(
                "{file} is from an earlier version. To renew it, commit its removal and run this again."
            ));
        } else if files::mentions(&path, "KANBAN_GUARD_PIN: \"\"") {
            steps.push(format!("Before you commit, set KANBAN_GUARD_SOURCE and KANBAN_GUARD_PIN in {file}."));
        }
        if forge == Forge::GitLab && !files::mentions(&top.join(GITLAB_PIPELINE), GITLAB_FILE) {
            steps.push(format!(
                "Add {GITLAB_FILE} to `include` in {GITLAB_PIPELINE}, and see that `stages` has `test`."
            ));
        }
        if files::mentions(&path, "KANBAN_GUARD_PROJECT: \"\"") {
            steps.push(format!("Set KANBAN_GUARD_PROJECT in {file}, so that forks are judged by this board."));
        }
        if let Some(branch) = self.board_branch.as_ref().filter(|_| self.is_board_branch_bare) {
            steps.push(format!("Once it is committed, put {file} on {branch} too:"));
            steps.extend(self.copy_to(branch).iter().map(|command| format!("    {command}")));
        }
        let (name, switches) = match forge {
            Forge::GitHub => ("GitHub", self.github_switches()),
            Forge::GitLab => ("GitLab", self.gitlab_switches()),
        };
        steps.push(format!("Then, in the settings on {name}:"));
        steps.extend(switches.iter().map(|switch| format!("  - {switch}")));
        if self.board_branch.is_none() {
            let default = &self.default_branch;
            steps.extend([
                format!("A protected {default} takes no claims, so first give the board a branch of its own:"),
                format!("    kanban-guard init --branch {USUAL_BOARD_BRANCH}"),
            ]);
        }
        steps
    }

    fn copy_to(&self, branch: &str) -> Vec<String> {
        let mut commands = vec![
            format!("git switch {}", shell(branch)),
            "git pull --ff-only".into(),
            format!("git checkout @{{-1}} -- :/{}", job_file(self.options.forge)),
        ];
        if self.options.forge == Forge::GitLab {
            commands.push(format!("echo 'include: {GITLAB_FILE}' >\"$(git rev-parse --show-cdup){GITLAB_PIPELINE}\""));
            commands.push(format!("git add :/{GITLAB_PIPELINE}"));
        }
        commands.extend(["git commit -m 'Audit the board branch'", "git push", "git switch -"].map(String::from));
        chained(commands)
    }

    fn branches(&self) -> (&str, &str) {
        (&self.default_branch, self.board_branch.as_deref().unwrap_or(USUAL_BOARD_BRANCH))
    }

    fn github_switches(&self) -> Vec<String> {
        let (default, board) = self.branches();
        vec![
            format!("For {default}, require a pull request and the check `kanban-guard`, and let nobody bypass them."),
            format!(
                "For {board}, block force-pushes and deletion. Require no check there: it would reject every claim."
            ),
            "Require a code owner's review, and name a maintainer for /.github/ in CODEOWNERS.".into(),
            format!(
                "In a private repository the hourly audit bills 720 minutes a month. {GITHUB_SCHEDULE} sets how often."
            ),
        ]
    }

    fn gitlab_switches(&self) -> Vec<String> {
        let (default, board) = self.branches();
        vec![
            format!("Protect {default} so that nobody may push, and turn on \"Pipelines must succeed\"."),
            format!("Protect {board} so that developers may push, but not force-push."),
            format!("Add an hourly pipeline schedule for {default}, which runs the audit."),
            format!("If your jobs have `rules` for merge requests, see the top of {GITLAB_FILE}."),
        ]
    }
}

fn job_file(forge: Forge) -> &'static str {
    match forge {
        Forge::GitHub => GITHUB_FILE,
        Forge::GitLab => GITLAB_FILE,
    }
}
