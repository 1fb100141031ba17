//! Running `git` for a board command: in this repository, with none of the user's hooks, and never for ever.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use super::Repo;
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};

/// Hooks and a file system monitor are the user's programs. Housekeeping can wait for the user's own commands.
const SETTINGS: [&str; 4] = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0"];

/// The hooks that git's plumbing runs. Git 2.55 can switch them off even where a parent git's `-c` has set them.
const HOOK_EVENTS: [&str; 4] = ["reference-transaction", "post-index-change", "post-checkout", "pre-push"];

/// What it takes to start git in one repository. Unlike a [`Repo`], threads can share it.
pub(super) struct Launcher {
    git_dir: PathBuf,
    common_dir: PathBuf,
    top: Option<PathBuf>,
    pub environment: Environment,
    /// The hooks that are set in the configuration, which git runs whatever `core.hooksPath` says.
    hooks: Vec<String>,
}

/// A `git` command that has not run yet.
#[must_use]
#[derive(Clone)]
pub struct Git<'a> {
    launcher: &'a Launcher,
    settings: Vec<(String, String)>,
    args: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
    input: Vec<u8>,
    deadline: Option<Instant>,
}

/// A `git` command that has ended.
pub struct Finished {
    pub succeeded: bool,
    /// It was stopped at its deadline.
    pub timed_out: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Repo {
    /// Git runs at the top of the work tree, so paths start there.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git<'_> {
        self.launcher.get_or_init(|| Launcher::of(&self.gix, &self.environment)).git(args)
    }
}

impl Launcher {
    pub fn of(gix: &gix::Repository, environment: &Environment) -> Self {
        let absolute = |path: &Path| dunce::simplified(&environment.here.join(path)).to_owned();
        let git_dir = absolute(gix.git_dir());
        let top = gix.workdir().map(absolute);
        let config = gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("hook").into_iter().flatten();
        Self {
            environment: environment.moved_to(top.as_ref().unwrap_or(&git_dir)),
            hooks: sections.filter_map(|section| Some(section.header().subsection_name()?.to_string())).collect(),
            common_dir: absolute(gix.common_dir()),
            git_dir,
            top,
        }
    }

    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git<'_> {
        let hooks = self.hooks.iter().map(String::as_str).chain(HOOK_EVENTS);
        let settings = hooks.map(|hook| (format!("hook.{hook}.enabled"), "false".to_owned())).collect();
        Git { launcher: self, settings, args: Vec::new(), variables: Vec::new(), input: Vec::new(), deadline: None }
            .args(args)
    }
}

impl Git<'_> {
    /// Like `-c`, but the key may hold `=`, and other users of the machine cannot read the value.
    pub fn setting(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// What it prints, less the final newline. If it fails, `doing` completes "cannot …".
    pub fn run(self, doing: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(doing)?).trim_end_matches('\n').to_owned())
    }

    pub fn bytes(self, doing: &str) -> Result<Vec<u8>> {
        let finished = self.finish()?;
        if finished.succeeded { Ok(finished.stdout) } else { Err(finished.error(doing)) }
    }

    /// Runs it, whatever comes of it.
    pub fn finish(self) -> Result<Finished> {
        // Files, not pipes: an ssh master or a credential cache may keep a pipe open long after git has ended.
        let scratch = || {
            let folder = &self.launcher.common_dir;
            tempfile::tempfile_in(folder).map_err(|error| cannot_write(folder, &error))
        };
        let streams = [scratch()?, scratch()?, scratch()?];
        self.finish_with(streams).map_err(|error| Error::io("run git", error).hint("is `git` on the PATH?"))
    }

    fn finish_with(&self, [mut stdin, stdout, stderr]: [File; 3]) -> io::Result<Finished> {
        stdin.write_all(&self.input)?;
        stdin.rewind()?;
        let mut child = self.command().stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let status = match self.deadline {
            Some(deadline) => wait_until(&mut child, deadline)?,
            None => Some(child.wait()?),
        };
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        };
        Ok(Finished {
            succeeded: status.is_some_and(|status| status.success()),
            timed_out: status.is_none(),
            stdout: read(stdout)?,
            stderr: String::from_utf8_lossy(&read(stderr)?).into_owned(),
        })
    }

    fn command(&self) -> Command {
        let Launcher { git_dir, top, environment, .. } = self.launcher;
        let mut command = Command::new("git");
        command.current_dir(&environment.here).env_clear().envs(&environment.variables);
        // Git's messages are read as well as shown.
        command.env("LANGUAGE", "en").envs(self.variables.iter().cloned());
        command.arg("--no-replace-objects").arg("--git-dir").arg(git_dir);
        if let Some(top) = top {
            command.arg("--work-tree").arg(top);
        }
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        for (number, (key, value)) in self.settings.iter().enumerate() {
            let variable = format!("KANBAN_GUARD_SETTING_{number}");
            command.arg(format!("--config-env={key}={variable}")).env(variable, value);
        }
        command.args(&self.args);
        if !environment.has_terminal {
            command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
            // ssh would open the controlling terminal, which nobody is watching.
            command.env("SSH_ASKPASS_REQUIRE", "force");
            command.env("SSH_ASKPASS", environment.get("SSH_ASKPASS").unwrap_or("false".as_ref()));
            // In a group of its own, git outlives a kill of ours and removes its lock files.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        command
    }
}

impl Finished {
    /// What git said, without its advice and without the `remote:` before a server's lines.
    pub fn words(&self) -> Vec<&str> {
        let lines = self.stderr.split(['\n', '\r']).filter(|line| !line.starts_with("hint:"));
        let lines = lines.map(|line| line.strip_prefix("remote:").unwrap_or(line).trim());
        lines.filter(|line| !line.is_empty() && !line.starts_with("error: failed to push some refs")).collect()
    }

    /// `doing` completes "cannot …".
    pub fn error(&self, doing: &str) -> Error {
        if self.timed_out {
            return Error::io(doing, "git did not finish in time").hint("try again, or give a longer `--timeout`.");
        }
        // Git's words come through a file, so a full disk swallows them.
        if self.stderr.is_empty() {
            return Error::io(doing, "git failed without a word").hint("see whether the disk is full.");
        }
        let words = self.words().into_iter().map(|line| line.trim_start_matches("fatal: "));
        Error::io(doing, words.map(|line| line.trim_start_matches("error: ")).collect::<Vec<_>>().join(" "))
    }
}

/// A timeout too long for the clock is as good as a year.
pub fn deadline_after(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(Duration::from_secs(365 * 24 * 3600))
}

/// The error for a git directory that takes no new files.
pub fn cannot_write(folder: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::io(format_args!("write in {}", folder.display()), error)
        .hint("board commands fetch and commit there, so it must not be read-only or full. A sandbox may make it so.")
}

/// `None` if the child had to be stopped.
fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        // Looking this often adds about a hundredth to the time that git takes.
        std::thread::sleep((start.elapsed() / 50).clamp(Duration::from_micros(100), Duration::from_millis(50)));
    }
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        // Asked like this, git removes its lock files. Its ssh or https helper shares its group, if it has one.
        let pid = Pid::from_child(child);
        if kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM)).is_ok() {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
    #[cfg(windows)]
    {
        // `git.exe` on the PATH only launches the real one, which would go on.
        let mut kill_tree = Command::new("taskkill");
        let _ = kill_tree.args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    }
    child.kill()?;
    child.wait().map(|_| None)
}
