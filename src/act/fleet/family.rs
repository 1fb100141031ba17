//! A command and every process that it starts.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use crate::base::processes;

/// How long processes have between SIGTERM and SIGKILL, and again after SIGKILL.
pub const GRACE: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(25);

/// The exit status of a command that had to be stopped, as after SIGTERM.
pub const STOPPED: u8 = 143;

/// The signals that are passed on or heeded. They no longer end this process.
pub struct Signals(signal_hook::iterator::Signals);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // A signal that `nohup` or a shell has set to be ignored stays so, for the command too.
        let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        signal_hook::iterator::Signals::new(signals.into_iter().filter(|signal| !processes::ignores(*signal))).map(Self)
    }

    pub fn listen(mut self, listener: impl FnMut(i32) + Send + 'static) {
        std::thread::spawn(move || self.0.forever().for_each(listener));
    }
}

pub fn asks_to_stop(signal: i32) -> bool {
    ![SIGUSR1, SIGUSR2].contains(&signal)
}

/// Keeps the terminal's signals from `command`.
pub fn detach(command: &mut Command) {
    command.process_group(0);
}

pub fn pass_on(keeper: &Child, signal: i32) {
    // It may have ended already, and then there is nobody to tell.
    let _ = Signal::from_named_raw(signal).map(|signal| kill_process(Pid::from_child(keeper), signal));
}

/// An exit status as a shell gives it.
pub fn code_of(status: ExitStatus) -> u8 {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
}

pub struct Family {
    child: Child,
}

impl Family {
    /// Unless it `shares_terminal`, the command leads a process group of its own, which signals then go to.
    pub fn start(mut command: Command, signals: Signals, shares_terminal: bool) -> io::Result<Self> {
        // Orphans become this process's children, so that not even a daemon gets away.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        if !shares_terminal {
            detach(&mut command);
        }
        let child = command.spawn()?;
        let pid = Pid::from_child(&child);
        signals.listen(move |signal| {
            // It may have ended already, and then there is nobody to tell.
            let _ = match Signal::from_named_raw(signal) {
                Some(signal) if !shares_terminal => kill_process_group(pid, signal),
                // The terminal has sent these to the command too.
                Some(signal) if signal != Signal::INT && signal != Signal::QUIT => kill_process(pid, signal),
                _ => Ok(()),
            };
        });
        Ok(Self { child })
    }

    /// The command's exit status, once it has ended.
    pub fn exit_code(&mut self) -> io::Result<Option<u8>> {
        Ok(self.child.try_wait()?.map(code_of))
    }

    /// Collects the orphans that have ended.
    pub fn reap_orphans(&self) {
        let children = processes::all().into_iter().filter(|process| process.parent == Some(std::process::id()));
        let orphans = children.filter(|process| process.has_ended && process.id != self.child.id());
        for orphan in orphans.filter_map(|process| pid(process.id)) {
            let _ = waitpid(Some(orphan), WaitOptions::NOHANG);
        }
    }

    /// Ends every process that is left: by asking, and then by force.
    pub fn stop(mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            let (deadline, mut told) = (Instant::now() + GRACE, Vec::new());
            while let living @ [_, ..] = self.living().as_slice()
                && Instant::now() < deadline
            {
                for pid in living {
                    if !told.contains(pid) {
                        told.push(*pid);
                        let _ = kill_process(*pid, signal);
                    }
                }
                std::thread::sleep(GLANCE);
            }
        }
        self.reap_orphans();
    }

    /// The descendants of this process, and the members of the command's group.
    fn living(&mut self) -> Vec<Pid> {
        let mut all = processes::all();
        all.retain(|process| !process.has_ended);
        let mut family = vec![std::process::id()];
        family.extend(all.iter().filter(|process| process.group == Some(self.child.id())).map(|process| process.id));
        if matches!(self.child.try_wait(), Ok(None)) && !family.contains(&self.child.id()) {
            family.push(self.child.id());
        }
        while let Some(member) = all.iter().find(|process| {
            process.parent.is_some_and(|parent| family.contains(&parent)) && !family.contains(&process.id)
        }) {
            family.push(member.id);
        }
        family.into_iter().skip(1).filter_map(pid).collect()
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok()?)
}
