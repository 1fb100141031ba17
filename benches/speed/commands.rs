//! The board commands, alone and in a fleet, against a guarded server on the same disk.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use crate::Result;
use crate::boards::Format;
use crate::history::Shape;
use crate::measure::{Job, command, median, medians, succeed};

const LIST: &str = "kanban-guard list --ready --offline";

/// A guarded server with a board of so many items. Commands change it, so it is a copy.
pub struct Server(tempfile::TempDir);

impl Server {
    pub fn new(format: Format, items: usize) -> Result<Self> {
        Self::of(&Shape { format, items, commits: 0, merges: false, refs: 0 }.repository()?)
    }

    pub fn of(board: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut clone = command(folder.path(), "git clone -q --bare");
        clone.arg(board).arg("server.git");
        succeed(clone)?;
        succeed(command(&folder.path().join("server.git"), "kanban-guard install --server"))?;
        Ok(Self(folder))
    }

    pub fn checkout(&self, name: &str) -> Result<PathBuf> {
        succeed(command(self.0.path(), &format!("git clone -q server.git {name}")))?;
        Ok(self.0.path().join(name))
    }
}

pub fn commands() -> Result<()> {
    println!("| Work | kanban-guard | Beside | Ratio | Heap |\n|---|--:|---|--:|--:|");
    for stories in [2000, 20_000] {
        let server = Server::new(Format::Llm, stories)?;
        let (agent, plain) = (server.checkout("agent")?, server.checkout("plain")?);
        let claim = Job::new(&agent, "kanban-guard claim");
        let (ours, theirs) = claim_beside_git(&claim, &plain)?;
        let row = |work: &str, ours: f64, peer: &str, theirs: f64, heap: f64| {
            println!(
                "| {work}, {stories} stories | {ours:.0} ms | {peer} {theirs:.0} ms | {:.2} | {heap:.0} MiB |",
                ours / theirs
            );
        };
        row("Pick and claim", ours, "`git fetch` and `git push`", theirs, claim.peak_heap()?);
        let [ours, theirs] =
            medians([Job::new(&agent, LIST), Job::new(&agent, "git grep -l status:.ready origin/main")])?;
        row("`list --ready --offline`", ours, "`git grep`", theirs, Job::new(&agent, LIST).peak_heap()?);
        succeed(command(&agent, "kanban-guard render"))?;
        let (ours, theirs) = claim_beside_git(&claim, &plain)?;
        row("Pick, claim and render", ours, "`git fetch` and `git push`", theirs, claim.peak_heap()?);
    }
    plan()?;
    desk()?;
    beside_backlog_md()?;
    fleet()
}

/// Each story of the plan has an epic, and waits for the one before it.
fn plan() -> Result<()> {
    let server = Server::new(Format::Llm, 2000)?;
    let lead = server.checkout("lead")?;
    let story = |n: usize| {
        format!("- {{key: s{n}, title: Story {n}, epic: all, depends_on: s{}, points: 3, criteria: It works}}\n", n - 1)
    };
    let first = "- {key: all, title: All, type: epic}\n- {key: s0, title: First}\n";
    std::fs::write(server.0.path().join("plan.yaml"), first.to_owned() + &(1..199).map(story).collect::<String>())?;
    let (mut plans, mut singles) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        singles.push(Job::new(&lead, "kanban-guard new Story").time()?);
        plans.push(Job::new(&lead, "kanban-guard new --from ../plan.yaml").time()?);
    }
    let (ours, one) = (median(plans), median(singles));
    println!("| A plan of 200, 2000 stories | {ours:.0} ms | one `new` {one:.0} ms | {:.2} | |", ours / one);
    Ok(())
}

/// Each page of `serve`, once the board has been fetched and read.
fn desk() -> Result<()> {
    let server = Server::new(Format::Llm, 2000)?;
    let mut serve = command(&server.checkout("lead")?, "kanban-guard serve --port 0 --every 600");
    serve.env("GIT_AUTHOR_NAME", "lead").env("GIT_AUTHOR_EMAIL", "lead@example.com");
    let mut desk = serve.stdout(Stdio::piped()).spawn()?;
    let mut line = String::new();
    BufReader::new(desk.stdout.take().ok_or("no standard output")?).read_line(&mut line)?;
    let rows = ["/", "/board", "/story/7", "/flow"].into_iter().try_for_each(|path| {
        let runs = (0..11).map(|_| page(&line, path)).collect::<Result<Vec<_>>>()?;
        let time = median(runs.iter().map(|(time, _)| *time).collect());
        println!("| The desk's `{path}`, {} KB, 2000 stories | {time:.0} ms | | | |", runs[0].1 / 1000);
        Ok(())
    });
    desk.kill()?;
    desk.wait()?;
    rows
}

/// Its milliseconds and its bytes. `announced` is the line that `serve` printed.
fn page(announced: &str, path: &str) -> Result<(f64, usize)> {
    let address = announced.trim().split_once("http://").and_then(|(_, address)| address.split_once('/'));
    let (host, key) = address.ok_or("the desk did not start")?;
    let start = Instant::now();
    let mut stream = TcpStream::connect(host)?;
    stream.write_all(format!("GET {path}{key} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    if !answer.starts_with("HTTP/1.1 200") {
        return Err(format!("the desk has no {path}").into());
    }
    Ok((start.elapsed().as_secs_f64() * 1000.0, answer.len()))
}

fn claim_beside_git(claim: &Job<'_>, plain: &Path) -> Result<(f64, f64)> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..11 {
        ours.push(claim.time()?);
        succeed(command(claim.dir, "kanban-guard release"))?;
        std::fs::write(plain.join("code"), round.to_string())?;
        for line in ["git add code", "git commit -qm Work", "git pull -q --rebase"] {
            succeed(command(plain, line))?;
        }
        theirs.push(Job::new(plain, "git fetch -q").time()? + Job::new(plain, "git push -q").time()?);
    }
    Ok((median(ours), median(theirs)))
}

/// It runs if `backlog` is on `PATH`.
fn beside_backlog_md() -> Result<()> {
    let server = Server::new(Format::BacklogMd, 1000)?;
    let dir = server.checkout("agent")?;
    let config = dir.join("backlog/config.yml");
    std::fs::write(&config, std::fs::read_to_string(&config)? + "remote_operations: false\n")?;
    for (ours, theirs) in [("list --offline", "task list --plain"), ("show task-7 --offline", "task 7 --plain")] {
        let (ours, theirs) = (format!("kanban-guard {ours}"), format!("backlog {theirs}"));
        match medians([Job::new(&dir, &ours), Job::new(&dir, &theirs)]) {
            Ok([time, peer]) => {
                println!("| `{ours}`, 1000 tasks | {time:.0} ms | `{theirs}` {peer:.0} ms | {:.2} | |", time / peer)
            }
            Err(error) => println!("| `{ours}` | | `{theirs}` did not run: {error} | | |"),
        }
    }
    Ok(())
}

/// 32 agents start at once, and each lands four changes.
fn fleet() -> Result<()> {
    const STEPS: [&str; 4] = ["claim", "note -m started", "heartbeat", "release"];
    let (server, names) = (Server::new(Format::Llm, 64)?, (0..32).map(|n| format!("agent-{n}")).collect::<Vec<_>>());
    let lead = server.checkout("lead")?;
    std::fs::write(lead.join("kanban/agents.yaml"), format!("[{}]\n", names.join(", ")))?;
    Job::new(&lead, "git commit -qam Register").time()?;
    Job::new(&lead, "git push -q").time()?;
    let dirs = names.iter().map(|name| server.checkout(name)).collect::<Result<Vec<_>>>()?;
    let pushes_of = |name: &str, dir: &Path| -> Option<u64> {
        let attempts = |step: &&str| {
            let mut step = command(dir, &format!("kanban-guard {step} --format json"));
            let done =
                step.env("GIT_AUTHOR_NAME", name).env("GIT_AUTHOR_EMAIL", name).stdout(Stdio::piped()).output().ok()?;
            let said: serde_json::Value = serde_json::from_slice(&done.stdout).ok()?;
            said["attempts"].as_u64().filter(|_| done.status.success())
        };
        STEPS.iter().map(attempts).sum()
    };
    let pushes: Option<u64> = std::thread::scope(|scope| {
        let agents: Vec<_> = names.iter().zip(&dirs).map(|(name, dir)| scope.spawn(|| pushes_of(name, dir))).collect();
        agents.into_iter().map(|agent| agent.join().ok().flatten()).sum()
    });
    let each = pushes.ok_or("an agent failed or timed out")? as f64 / (names.len() * STEPS.len()) as f64;
    println!("\n32 agents at once: {each:.2} pushes for each change.");
    Ok(())
}
