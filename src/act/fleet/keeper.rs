//! Each command runs under a keeper: a second process of this program, which ends all that the command has started.
//!
//! ```text
//! supervisor --- keeper --- command --- its children
//!      '-- lifeline --'
//! ```
//!
//! The lifeline is a file that the supervisor keeps locked. Once the lock is free, because the supervisor has let go or
//! has been killed, the keeper stops the command. Orphans fall to their own keeper, so no attempt ends another's.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::dossier::Lock;
use super::family::{self, Family, Signals};
use crate::act::review::shell_command;
use crate::base::error::{Error, Result};

const LIFELINE: &str = "lifeline";
/// Why the command could not be started.
const COMPLAINT: &str = "complaint";
const REAPING: Duration = Duration::from_secs(30);

// What a keeper is told on its command line. As a doc comment, this would replace the command's summary.
#[derive(Debug, Clone, clap::Args)]
pub struct Keeping {
    /// The folder with the lifeline
    pub folder: PathBuf,
    /// The file to keep locked
    pub busy_file: PathBuf,
    #[arg(long, value_enum)]
    pub input: Input,
    /// The command is one line for a shell
    #[arg(long)]
    pub shell: bool,
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

/// What a command reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Input {
    Nothing,
    /// The supervisor's own.
    Inherited,
    /// The same, and it is a terminal, so the command must stay in the foreground.
    Terminal,
}

/// The keeper's whole life. Gives the command's exit status.
pub fn keep(keeping: &Keeping) -> u8 {
    watch_over(keeping).unwrap_or_else(|error| {
        // If this fails too, the status still tells of a failure.
        let _ = std::fs::write(keeping.folder.join(COMPLAINT), error.to_string());
        127
    })
}

fn watch_over(Keeping { folder, busy_file, input, shell, command: words }: &Keeping) -> io::Result<u8> {
    let signals = Signals::catch()?;
    let lifeline = File::open(folder.join(LIFELINE))?;
    let busy = loop {
        let busy = Lock::try_take(busy_file).map_err(io::Error::other)?;
        if lifeline.try_lock_shared().is_ok() {
            let _ = std::fs::remove_dir_all(folder);
            return Ok(family::STOPPED);
        }
        match busy {
            Some(busy) => break busy,
            None => std::thread::sleep(Duration::from_millis(100)),
        }
    };
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = if *shell { shell_command(&program.to_string_lossy()) } else { Command::new(program) };
    command.args(arguments);
    if *input == Input::Nothing {
        // The file is empty. With it the command has the lock, even if its keeper is killed.
        command.stdin(if cfg!(unix) { busy.heirloom()?.into() } else { Stdio::null() });
    }
    let mut family = Family::start(command, signals, *input == Input::Terminal)?;

    let (cut, is_cut) = mpsc::channel();
    let alive = cut.clone();
    std::thread::spawn(move || lifeline.lock_shared().map(|()| cut.send(())));
    let start = Instant::now();
    let mut reaped = start;
    let code = loop {
        if let Some(code) = family.exit_code()? {
            break Some(code);
        }
        if is_cut.recv_timeout(glance(start)) != Err(RecvTimeoutError::Timeout) {
            break None;
        }
        if reaped.elapsed() >= REAPING {
            family.reap_orphans();
            reaped = Instant::now();
        }
    };
    drop(alive);
    family.stop();
    let _ = std::fs::remove_dir_all(folder);
    Ok(code.unwrap_or(family::STOPPED))
}

/// How long to wait before asking again whether a process that began at `start` has ended.
pub fn glance(start: Instant) -> Duration {
    (start.elapsed() / 20).clamp(Duration::from_millis(5), Duration::from_millis(200))
}

/// A keeper, as its supervisor sees it.
pub struct KeeperHandle {
    child: Child,
    lifeline: Option<Lock>,
    folder: tempfile::TempDir,
}

impl KeeperHandle {
    /// `keeper` is this program, with the folder, the environment and the output that `words` are to have.
    pub fn start(mut keeper: Command, busy_file: &Path, input: Input, shell: bool, words: &[OsString]) -> Result<Self> {
        let cannot = |error: io::Error| Error::io("start the command's keeper", error);
        let folder = tempfile::Builder::new().prefix("kanban-guard-keeper-").tempdir().map_err(cannot)?;
        let lifeline = Lock::try_take(&folder.path().join(LIFELINE))?;
        let input_name = clap::ValueEnum::to_possible_value(&input).unwrap_or_default();
        keeper.arg("keep").arg(folder.path()).arg(busy_file).args(["--input", input_name.get_name()]);
        if shell {
            keeper.arg("--shell");
        }
        if input == Input::Nothing {
            keeper.stdin(Stdio::null());
        }
        if input != Input::Terminal {
            family::detach(&mut keeper);
        }
        Ok(Self { child: keeper.arg("--").args(words).spawn().map_err(cannot)?, lifeline, folder })
    }

    /// The command's exit status, once it and all that it started have ended. The error says why it never ran.
    pub fn exit_code(&mut self) -> io::Result<Option<u8>> {
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        match std::fs::read_to_string(self.folder.path().join(COMPLAINT)) {
            Ok(complaint) => Err(io::Error::other(complaint)),
            Err(_) => Ok(Some(family::code_of(status))),
        }
    }

    pub fn pass_on(&self, signal: i32) {
        family::pass_on(&self.child, signal);
    }

    pub fn stop(&mut self) {
        self.lifeline = None;
    }
}
