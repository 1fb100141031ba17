//! A command and every process that it starts.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Handle;

use crate::base::processes;

/// How long processes have between SIGTERM and SIGKILL, and again after SIGKILL.
const GRACE: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(25);

/// The signals that are passed on. They no longer end this process.
pub struct Signals(signal_hook::iterator::Signals);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // A signal that `nohup` or a shell has set to be ignored stays so, for the command too.
        let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        signal_hook::iterator::Signals::new(signals.into_iter().filter(|signal| !processes::ignores(*signal))).map(Self)
    }
}

pub struct Family {
    child: Child,
    relay: Handle,
}

impl Family {
    /// Unless it `shares_terminal`, the command leads a process group of its own, which signals then go to.
    pub fn start(mut command: Command, Signals(mut signals): Signals, shares_terminal: bool) -> io::Result<Self> {
        // Orphans become this process's children, so that not even a daemon gets away.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        if !shares_terminal {
            command.process_group(0);
        }
        let child = command.spawn()?;
        let (pid, relay) = (Pid::from_child(&child), signals.handle());
        std::thread::spawn(move || {
            for signal in signals.forever().filter_map(Signal::from_named_raw) {
                // It may have ended already, and then there is nobody to tell.
                let _ = match shares_terminal {
                    // The terminal has sent these to the command too.
                    true if signal == Signal::INT || signal == Signal::QUIT => Ok(()),
                    true => kill_process(pid, signal),
                    false => kill_process_group(pid, signal),
                };
            }
        });
        Ok(Self { child, relay })
    }

    /// The command's exit status as a shell gives it, once it has ended.
    pub fn exit_code(&mut self) -> io::Result<Option<u8>> {
        let code = self.child.try_wait()?.map(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        Ok(code.map(|code| code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)))
    }

    /// Collects the orphans that have ended. No git command of ours may be running.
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
        self.relay.close();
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
