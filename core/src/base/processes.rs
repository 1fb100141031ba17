//! The system's table of processes.

#[cfg(unix)]
pub use self::system::all;
pub use self::system::{command_line, find};

#[cfg_attr(windows, allow(dead_code))]
pub struct Process {
    pub id: u32,
    /// On Windows, it may be gone.
    pub parent: Option<u32>,
    pub group: Option<u32>,
    /// It only waits for its parent to collect its exit status.
    pub has_ended: bool,
}

/// Whether this process ignores a signal. Only Linux tells without `unsafe`.
#[cfg(unix)]
pub fn ignores(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Every commit hook looks at a few processes, and two small reads are the cheapest way.
#[cfg(target_os = "linux")]
mod system {
    use super::Process;

    pub fn find(id: u32) -> Option<Process> {
        let stat = read(id, "stat")?;
        // The program's name stands in parentheses before these, and may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let has_ended = fields.next()?.starts_with('Z');
        let mut ids = fields.map(|field| field.parse().ok().filter(|id| *id > 0));
        Some(Process { id, has_ended, parent: ids.next()?, group: ids.next()? })
    }

    pub fn all() -> Vec<Process> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| find(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    pub fn command_line(id: u32) -> Option<Vec<String>> {
        Some(read(id, "cmdline")?.split_terminator('\0').map(str::to_owned).collect())
    }

    fn read(id: u32, file: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{id}/{file}")).ok()?).into_owned())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    use super::Process;

    pub fn find(id: u32) -> Option<Process> {
        let id = Pid::from_u32(id);
        read(ProcessesToUpdate::Some(&[id]), ProcessRefreshKind::nothing())?.process(id).map(convert)
    }

    #[cfg(unix)]
    pub fn all() -> Vec<Process> {
        let system = read(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
        system.iter().flat_map(|system| system.processes().values()).map(convert).collect()
    }

    pub fn command_line(id: u32) -> Option<Vec<String>> {
        let id = Pid::from_u32(id);
        let system = read(ProcessesToUpdate::Some(&[id]), ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always))?;
        Some(system.process(id)?.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect())
    }

    fn read(which: ProcessesToUpdate<'_>, what: ProcessRefreshKind) -> Option<System> {
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(which, false, what);
        Some(system)
    }

    fn convert(process: &sysinfo::Process) -> Process {
        Process {
            id: process.pid().as_u32(),
            parent: process.parent().map(Pid::as_u32),
            group: group_of(process.pid().as_u32()),
            has_ended: process.status() == ProcessStatus::Zombie,
        }
    }

    #[cfg(unix)]
    fn group_of(id: u32) -> Option<u32> {
        let pid = rustix::process::Pid::from_raw(i32::try_from(id).ok()?)?;
        u32::try_from(rustix::process::getpgid(Some(pid)).ok()?.as_raw_nonzero().get()).ok()
    }

    #[cfg(not(unix))]
    fn group_of(_: u32) -> Option<u32> {
        None
    }
}
