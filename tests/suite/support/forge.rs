use std::cell::Cell;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use super::{Checkout, Ran};

pub const BINARY: &str = env!("CARGO_BIN_EXE_kanban-guard");
pub const ZERO: &str = "0000000000000000000000000000000000000000";

/// A bare repository whose pre-receive hook is the guard.
pub struct Forge {
    home: tempfile::TempDir,
    pub server: PathBuf,
    clock: Cell<DateTime<Utc>>,
    checkouts: Cell<usize>,
}

impl Forge {
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// With more options for the server's `git init`.
    pub fn with(init_options: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let server = home.path().join("server.git");
        let clock = Cell::new("2026-06-01T09:00:00Z".parse().unwrap());
        let forge = Self { home, server, clock, checkouts: Cell::new(0) };
        let config = "[init]\ndefaultBranch = main\ntemplateDir =\n[gc]\nauto = 0\n[maintenance]\nauto = false\n\
                      [receive]\nautogc = false\n[core]\nfsync = none\n[advice]\ndetachedHead = false\n";
        std::fs::write(forge.home().join(".gitconfig"), config).unwrap();
        Ran::of(
            forge
                .command("git", forge.home(), "lead")
                .args(["init", "-q", "--bare"])
                .args(init_options)
                .arg(&forge.server),
        )
        .ok();
        write_script(&forge.hook(), &format!("exec '{BINARY}' pre-receive"));
        forge
    }

    /// Puts files on `main` as if they were older than the guard.
    pub fn seed(&self, files: &[(&str, &str)]) -> &Self {
        let lead = self.checkout("lead");
        for (path, text) in files {
            lead.write(path, text);
        }
        self.unguarded(|| lead.commit("Set up the board").push().ok());
        self
    }

    /// Runs `act` while the server has no hook.
    pub fn unguarded<T>(&self, act: impl FnOnce() -> T) -> T {
        let aside = self.hook().with_extension("off");
        std::fs::rename(self.hook(), &aside).unwrap();
        let result = act();
        std::fs::rename(aside, self.hook()).unwrap();
        result
    }

    /// A fresh clone without hooks, whose commits are by `who`.
    pub fn checkout(&self, who: &str) -> Checkout<'_> {
        let dir = self.home().join(format!("{who}-{}", self.checkouts.replace(self.checkouts.get() + 1)));
        Ran::of(self.command("git", self.home(), who).args(["clone", "-q"]).arg(&self.server).arg(&dir)).ok();
        Checkout { forge: self, dir, who: who.to_owned() }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn hook(&self) -> PathBuf {
        self.server.join("hooks/pre-receive")
    }

    pub fn wait(&self, span: TimeDelta) {
        self.clock.set(self.clock.get() + span);
    }

    pub fn wait_minutes(&self, minutes: i64) {
        self.wait(TimeDelta::minutes(minutes));
    }

    /// The time so many minutes from now.
    pub fn time(&self, minutes: i64) -> String {
        (self.clock.get() + TimeDelta::minutes(minutes)).to_rfc3339_opts(SecondsFormat::Secs, true)
    }

    /// Runs git on the server.
    pub fn git(&self, args: &[&str]) -> Ran {
        Ran::of(self.command("git", &self.server, "admin").args(args))
    }

    /// Where a ref of the server points, or [`ZERO`].
    pub fn tip(&self, name: &str) -> String {
        let found = self.git(&["rev-parse", "-q", "--verify", name]);
        if found.code == 0 { found.stdout.trim().to_owned() } else { ZERO.to_owned() }
    }

    /// A command with nothing of the developer's environment but `PATH`, on which the binary comes first.
    pub fn command(&self, program: &str, dir: &Path, who: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.current_dir(dir).env_clear().env("PATH", path).env("HOME", self.home());
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("LC_ALL", "C")]);
        for (part, value) in [("NAME", who.to_owned()), ("EMAIL", format!("{who}@example.com")), ("DATE", self.time(0))]
        {
            command.env(format!("GIT_AUTHOR_{part}"), &value).env(format!("GIT_COMMITTER_{part}"), value);
        }
        command.env("KANBAN_GUARD_NOW", self.time(0));
        command
    }
}

/// Writes an executable shell script.
pub fn write_script(path: &Path, body: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Written by a child: a file that this process has open when another test forks could not be run ("text file busy").
    let script = format!("#!/bin/sh\n{body}\n");
    Ran::of(Command::new("sh").args(["-c", "printf %s \"$1\" >\"$0\""]).arg(path).arg(script)).ok();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}
