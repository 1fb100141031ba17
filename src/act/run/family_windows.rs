//! A command and every process that it starts, where there are no signals and no process groups.

use std::io;
use std::process::{Child, Command, Stdio};

/// The console sends Ctrl-C to the command by itself.
pub struct Signals;

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self)
    }
}

pub struct Family {
    child: Child,
}

impl Family {
    pub fn start(mut command: Command, _: Signals, _shares_terminal: bool) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }

    pub fn exit_code(&mut self) -> io::Result<Option<u8>> {
        let code = self.child.try_wait()?.map(|status| status.code().and_then(|code| u8::try_from(code).ok()));
        Ok(code.map(|code| code.unwrap_or(u8::MAX)))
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
