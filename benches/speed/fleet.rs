//! One `fleet`, busy and idle, against a guarded server on the same disk. Its agents hand in at once.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::Result;
use crate::boards::Format;
use crate::commands::Server;
use crate::measure::{Job, command, heap_of, output, succeed};

pub fn fleet() -> Result<()> {
    println!("| Work | Figure | Target |\n|---|---|---|");
    let busy = Site::new(128, 32)?;
    let (night, took) = busy.night("")?;
    let each = busy.count("pushes") as f64 / (2 * night.handed_in) as f64;
    println!("| 32 workers, {} stories | {each:.2} pushes for each change, in {took:.0?} | 0.75 |", night.handed_in);

    let (Night { workers, failed, .. }, took) = Site::new(100, 100)?.night("sleep 1")?;
    println!(
        "| 100 workers, a second for each push | {workers} got a story and {failed} failed, in {took:.0?} | 100 and 0 |"
    );
    idle()
}

/// A clone whose fetches and pushes each add a line to a file beside it.
struct Site {
    _server: Server,
    clone: PathBuf,
}

struct Night {
    workers: usize,
    handed_in: usize,
    failed: usize,
}

impl Site {
    fn new(stories: usize, workers: usize) -> Result<Self> {
        let server = Server::new(Format::Llm, stories)?;
        let clone = server.checkout("fleet")?;
        let names: Vec<String> = (0..workers).map(|number| format!("worker-{number}")).collect();
        std::fs::write(clone.join("kanban/agents.yaml"), format!("[{}]\n", names.join(", ")))?;
        Job::new(&clone, "git commit -qam Register").time()?;
        Job::new(&clone, "git push -q").time()?;
        Ok(Self { _server: server, clone })
    }

    /// `before` is a shell command that delays each call.
    fn watch(&self, program: &str, file: &str, before: &str) -> Result<()> {
        let mut config = command(&self.clone, &format!("git config remote.origin.{}", program.replace('-', "")));
        config.arg(format!("echo >>'{}'\n{before}\ngit {program}", self.file(file).display()));
        succeed(config)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.clone.with_extension(name)
    }

    fn count(&self, file: &str) -> usize {
        std::fs::read(self.file(file)).map_or(0, |lines| lines.len())
    }

    fn night(&self, before_each_push: &str) -> Result<(Night, Duration)> {
        self.watch("receive-pack", "pushes", before_each_push)?;
        let line = "kanban-guard fleet --until-idle --format json -- kanban-guard move --to in-review --tick all --evidence Tested";
        let start = Instant::now();
        let said = output(&self.clone, line)?;
        let events: Vec<serde_json::Value> =
            said.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?;
        let named = |name: &'static str| events.iter().filter(move |event| event["event"] == name);
        let workers: std::collections::HashSet<_> = named("started").map(|event| event["worker"].as_str()).collect();
        let night =
            Night { workers: workers.len(), handed_in: named("handed-in").count(), failed: named("failed").count() };
        Ok((night, start.elapsed()))
    }
}

/// 100 workers look at a board of 2,000 stories ten times a second. None is of the type that they want.
fn idle() -> Result<()> {
    let site = Site::new(2000, 100)?;
    site.watch("upload-pack", "fetches", "")?;
    let mut fleet =
        command(&site.clone, "kanban-guard fleet --type none --every 0.1 -- true").stdin(Stdio::null()).spawn()?;
    let measured = watch_idle(&site, fleet.id());
    fleet.kill()?;
    fleet.wait()?;
    measured
}

fn watch_idle(site: &Site, process: u32) -> Result<()> {
    std::thread::sleep(Duration::from_secs(5));
    let (fetches, heap) = (site.count("fetches"), heap_of(process)?);
    std::thread::sleep(Duration::from_secs(60));
    let each = (site.count("fetches") - fetches) as f64 / 600.0;
    let heaps = format!("{heap:.1} MiB, then {:.1} MiB", heap_of(process)?);
    println!("| 100 idle workers, 600 intervals | {each:.2} fetches for each; {heaps} | 1, and no growth |");
    Ok(())
}
