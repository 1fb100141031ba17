//! The command line of the git that called a hook, which is the only sign of an amend.

use std::path::Path;

use super::commit_options::CommitOptions;

/// Hook managers and shells may stand between git and the guard.
const ANCESTORS_SEARCHED: usize = 12;

/// `None` unless the nearest git among this process's ancestors is `git commit`.
pub fn commit_options(repo: &crate::git::Repo) -> Option<CommitOptions> {
    let mut pid = Process::find(std::process::id())?.parent;
    for _ in 0..ANCESTORS_SEARCHED {
        let Process { parent, words } = Process::find(pid)?;
        // Windows and macOS run `Git` as well as `git`.
        let program = words.first().and_then(|program| Path::new(program).file_stem()?.to_str());
        match program.map(str::to_ascii_lowercase).as_deref() {
            Some("git") => return CommitOptions::of_git(&words[1..], &|name| repo.config(&format!("alias.{name}"))),
            Some("git-commit") => return Some(CommitOptions::of_commit(&words[1..])),
            _ => pid = Some(parent).filter(|pid| *pid > 1)?,
        }
    }
    None
}

struct Process {
    parent: u32,
    /// Its command line.
    words: Vec<String>,
}

impl Process {
    #[cfg(target_os = "linux")]
    fn find(pid: u32) -> Option<Self> {
        let read = |file: &str| {
            std::fs::read(format!("/proc/{pid}/{file}")).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        Some(Self { parent, words: read("cmdline")?.split_terminator('\0').map(str::to_owned).collect() })
    }

    #[cfg(not(target_os = "linux"))]
    fn find(pid: u32) -> Option<Self> {
        use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

        let (pid, mut system) = (Pid::from_u32(pid), System::new().ok()?);
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        let words = process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect();
        // On Windows, whatever started git may be gone.
        Some(Self { parent: process.parent().map_or(0, Pid::as_u32), words })
    }
}
