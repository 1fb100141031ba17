//! The system's table of processes.

use rustix::process::Pid;

pub struct Process {
    pub id: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    /// It only waits for its parent to collect its exit status.
    pub has_ended: bool,
}

impl Process {
    /// Reads `ID STATE PARENT GROUP`.
    fn parse<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let pid = |field: Option<&str>| Pid::from_raw(field?.parse().ok().filter(|number| *number > 0)?);
        let (id, has_ended) = (pid(fields.next())?, fields.next()?.starts_with('Z'));
        Some(Self { id, has_ended, parent: pid(fields.next()), group: pid(fields.next()) })
    }
}

#[cfg(target_os = "linux")]
pub fn all() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let stat = String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?).into_owned();
        // The program's name stands in parentheses after the id, and may hold anything.
        let (id, rest) = (stat.split_once(' ')?.0, stat.rsplit_once(')')?.1);
        Process::parse([id].into_iter().chain(rest.split_whitespace()))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn all() -> Vec<Process> {
    let mut ps = std::process::Command::new("/bin/ps");
    ps.args(["-A", "-o", "pid=", "-o", "stat=", "-o", "ppid=", "-o", "pgid="]).stdout(std::process::Stdio::piped());
    let Ok(child) = ps.spawn() else { return Vec::new() };
    let own = Pid::from_child(&child);
    let listing = child.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let processes = listing.lines().filter_map(|line| Process::parse(line.split_whitespace()));
    processes.filter(|process| process.id != own).collect()
}

/// Whether this process ignores a signal. Only Linux tells without `unsafe`.
pub fn ignores(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
