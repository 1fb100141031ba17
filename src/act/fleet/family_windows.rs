//! A command and every process that it starts, where there are no signals and no process groups.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

/// How long processes may take to end.
pub const GRACE: Duration = Duration::from_secs(5);

/// The exit status of a command that had to be stopped.
pub const STOPPED: u8 = 1;

/// The console sends Ctrl-C to the command by itself.
pub struct Signals;

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn listen(self, _listener: impl FnMut(i32) + Send + 'static) {}
}

pub fn asks_to_stop(_signal: i32) -> bool {
    true
}

/// Keeps Ctrl-C from `command`, so that a keeper is still there to stop what it has started.
pub fn detach(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

pub fn pass_on(_keeper: &Child, _signal: i32) {}

pub fn code_of(status: ExitStatus) -> u8 {
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
}

pub struct Family {
    child: Child,
}

impl Family {
    pub fn start(mut command: Command, _: Signals, _shares_terminal: bool) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }

    pub fn exit_code(&mut self) -> io::Result<Option<u8>> {
        Ok(self.child.try_wait()?.map(code_of))
    }

    /// Windows leaves no ended process behind.
    pub fn reap_orphans(&self) {}

    /// Ends the command and its descendants, if it is still running.
    pub fn stop(mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let mut tree_kill = Command::new("taskkill");
            tree_kill.args(["/T", "/F", "/PID", &self.child.id().to_string()]).stdout(Stdio::null());
            let _ = tree_kill.status();
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}
