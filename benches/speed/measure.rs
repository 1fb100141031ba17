//! Running commands, and timing them side by side.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

/// A command line without quoting, in which `kanban-guard` is the one that was just built.
pub fn command(dir: &Path, line: &str) -> Command {
    let mut words =
        line.split(' ').map(|word| if word == "kanban-guard" { env!("CARGO_BIN_EXE_kanban-guard") } else { word });
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(dir).stdout(Stdio::null());
    command.envs([
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_COMMITTER_NAME", "agent-1"),
        ("GIT_COMMITTER_EMAIL", "agent-1@example.com"),
        ("GIT_AUTHOR_NAME", "agent-1"),
        ("GIT_AUTHOR_EMAIL", "agent-1@example.com"),
    ]);
    command
}

pub fn succeed(mut command: Command) -> Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

pub fn output(dir: &Path, line: &str) -> Result<String> {
    Ok(String::from_utf8(command(dir, line).stdout(Stdio::piped()).output()?.stdout)?.trim().to_owned())
}

pub fn commit_id(dir: &Path, revision: &str) -> Result<String> {
    output(dir, &format!("git rev-parse {revision}"))
}

/// A command that must succeed: a refusal could be quick for the wrong reason.
#[derive(Clone)]
pub struct Job<'a> {
    pub dir: &'a Path,
    pub line: &'a str,
    pub input: String,
    /// Runs before each run, and is not timed.
    pub before: &'a dyn Fn(),
}

impl<'a> Job<'a> {
    pub fn new(dir: &'a Path, line: &'a str) -> Self {
        Self { dir, line, input: String::new(), before: &|| () }
    }

    /// One run, in milliseconds.
    pub fn time(&self) -> Result<f64> {
        Ok(self.run(|_| Ok(()))?.as_secs_f64() * 1000.0)
    }

    fn run(&self, watch: impl FnOnce(&mut Child) -> Result<()>) -> Result<Duration> {
        (self.before)();
        let start = Instant::now();
        let mut child = command(self.dir, self.line).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().ok_or("no standard input")?.write_all(self.input.as_bytes())?;
        watch(&mut child)?;
        if child.wait()?.success() {
            Ok(start.elapsed())
        } else {
            Err(format!("`{}` failed in {}", self.line, self.dir.display()).into())
        }
    }

    /// The most anonymous memory, in MiB, that Linux shows the process to have, sampled every millisecond.
    pub fn peak_heap(&self) -> Result<f64> {
        let mut peak = 0_f64;
        self.run(|child| {
            while child.try_wait()?.is_none() {
                peak = peak.max(heap_of(child.id())?);
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(())
        })?;
        Ok(peak)
    }
}

/// The anonymous memory, in MiB, that Linux shows a process to have.
pub fn heap_of(process: u32) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok());
    Ok(kibibytes.unwrap_or(0.0) / 1024.0)
}

/// Each job's median in milliseconds, over rounds in which they take turns. Quick jobs get more rounds.
pub fn medians<const N: usize>(jobs: [Job<'_>; N]) -> Result<[f64; N]> {
    let (start, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    for round in 0..101 {
        if round >= 5 && start.elapsed() > Duration::from_secs(2) {
            break;
        }
        for (job, times) in jobs.iter().zip(&mut times) {
            times.push(job.time()?);
        }
    }
    Ok(times.map(median))
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
