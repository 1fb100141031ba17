//! What every judging command shares: the repository, the clock, the administrator's settings and the report.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::progress::ProgressLine;
use super::{ExitOutcome, output};
use crate::act::Session;
use crate::act::claims::{self, Memory};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::document::edit::escape;
use crate::document::{Time, time};
use crate::git::Repo;
use crate::judge::{Guard, Verdict};
use crate::report::OutputFormat;
use crate::settings::Settings;
use crate::snapshot::StandIns;
use crate::{document, report};

#[derive(clap::Args, Default)]
pub struct GuardArgs {
    /// The judge's clock, as in 2026-06-01T09:00:00Z
    #[arg(long, env = "KANBAN_GUARD_NOW", value_name = "TIME", hide_env_values = true)]
    now: Option<String>,
    /// Settings that override the repository's, key by key [default: git config kanban-guard.config]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct JudgeArgs {
    /// How findings are written [default: human]
    #[arg(long, value_enum)]
    pub format: Option<OutputFormat>,
    #[command(flatten)]
    pub guard_args: GuardArgs,
}

/// Who reads a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Findings go to stderr, and nothing is said when all is well.
    Hook,
    /// Findings go to stdout, with a line that says what was looked at.
    Command,
}

impl GuardArgs {
    /// Each call opens the repository afresh and reads the clock again.
    pub fn with_guard<T>(&self, act: impl FnOnce(&Guard<'_>) -> Result<T>) -> Result<T> {
        self.despite_overlay(|guard, fault| fault.map_or_else(|| act(guard), Err))
    }

    /// Where the administrator's settings cannot be read, `act` is told why, and gets a guard without them.
    pub fn despite_overlay<T>(&self, act: impl FnOnce(&Guard<'_>, Option<Error>) -> Result<T>) -> Result<T> {
        let repo = open_repository()?;
        let progress = ProgressLine::default();
        let overlay = self.overlay_path(&repo).map(|path| read_overlay(&path)).transpose();
        let (overlay, fault) = overlay.map_or_else(|fault| (None, Some(fault)), |overlay| (overlay, None));
        let (now, threads) = (self.fixed_time()?.unwrap_or_else(chrono::Utc::now), threads()?);
        let remembered = Memory::load(&repo).ok().and_then(|memory| Some(memory.of_work_tree()?.line.clone()));
        let agent = agent();
        let guard = Guard {
            repo: &repo,
            now,
            overlay,
            stand_ins: StandIns::default(),
            threads,
            agent: agent.as_deref(),
            remembered,
            progress: &|done, total| progress.show(done, total),
        };
        act(&guard, fault)
    }

    /// For a command that looks at the repository more than once.
    pub fn session(&self) -> Result<Session> {
        let repo = open_repository()?;
        let overlay = self.overlay_path(&repo).map(|path| read_overlay(&path)).transpose()?;
        let has_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let environment = Environment { has_terminal, ..repo.environment.clone() };
        Ok(Session {
            environment,
            fixed_time: self.fixed_time()?,
            overlay,
            threads: threads()?,
            agent: agent(),
            keep_hooks: super::install::keep_hooks,
        })
    }

    /// The administrator's settings file. In git config, a relative path starts at the git directory.
    pub fn overlay_path(&self, repo: &Repo) -> Option<PathBuf> {
        self.config.clone().or_else(|| Some(repo.common_dir().join(repo.config_path("kanban-guard.config")?)))
    }

    fn fixed_time(&self) -> Result<Option<Time>> {
        let Some(text) = self.now.as_ref().filter(|text| !text.is_empty()) else { return Ok(None) };
        time::date_or_timestamp(text).map(Some).ok_or_else(|| {
            Error::usage(format!("`{text}` is not a time"))
                .hint("give `--now` or KANBAN_GUARD_NOW as in 2026-06-01T09:00:00Z.")
        })
    }
}

impl JudgeArgs {
    /// False if a program reads the output.
    pub fn is_for_people(&self) -> bool {
        self.format.is_none_or(|format| format == OutputFormat::Human)
    }

    pub fn judge(&self, audience: Audience, act: impl FnOnce(&Guard<'_>) -> Result<Verdict>) -> Result<ExitOutcome> {
        let annotates = audience == Audience::Command && variable("GITHUB_ACTIONS").is_some_and(|flag| flag == "true");
        let format = self.format.unwrap_or(if annotates { OutputFormat::Github } else { OutputFormat::Human });
        let write = if audience == Audience::Hook { output::to_stderr } else { output::to_stdout };
        let verdict =
            self.guard_args.with_guard(act).inspect_err(|error| drop(write(&report::render_failure(error, format))))?;
        write(&report::render(&verdict, format, audience == Audience::Command))?;
        Ok(if verdict.is_accepted() { ExitOutcome::Accepted } else { ExitOutcome::Refused })
    }
}

/// The repository that git would use here, as it is now.
pub fn open_repository() -> Result<Repo> {
    let here = std::env::current_dir().map_err(|error| Error::io("find the current folder", error))?;
    let (home, variables) = (std::env::home_dir(), std::env::vars_os().collect());
    claims::open_repository(&Environment { here, home, variables, ..Environment::default() })
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

fn agent() -> Option<String> {
    variable("KANBAN_GUARD_AS").map(|handle| escape::one_line(handle.trim())).filter(|handle| !handle.is_empty())
}

fn threads() -> Result<Option<usize>> {
    let threads = variable("KANBAN_GUARD_THREADS").map(|threads| threads.parse()).transpose();
    threads.map_err(|_| Error::usage("KANBAN_GUARD_THREADS must be a number"))
}

fn read_overlay(path: &Path) -> Result<Settings> {
    let bytes = std::fs::read(path).map_err(|error| {
        Error::io(format_args!("read the settings in {}", path.display()), error)
            .hint("create that file, or mend the path in `--config` or git config kanban-guard.config.")
    })?;
    document::decode(&bytes).and_then(|text| Settings::parse(&text)).map_err(|why| {
        Error::usage(format!("the settings in {}:{} cannot be read: {}", path.display(), why.line, why.cause))
            .hint(why.help)
    })
}
