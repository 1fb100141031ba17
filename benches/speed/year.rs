//! Commands on a board with a year of history, and in a repository whose code has a long one.

use std::path::PathBuf;

use crate::Result;
use crate::boards::{Commit, Format, agent};
use crate::commands::Server;
use crate::history::{cached, import};
use crate::measure::{Job, command, medians, succeed};

const STORIES: usize = 2000;
const CODE_COMMITS: usize = 100_000;
const NEW: &str = "kanban-guard new Another";
const LOG: &str = "kanban-guard log 100 --offline";
const REPORT: &str = "kanban-guard report --offline";
const FIRST: &str = "kanban-guard list";

pub fn year() -> Result<()> {
    println!("| Work | kanban-guard | Beside | Ratio | Heap |\n|---|--:|---|--:|--:|");
    let year = times(STORIES, 0, "A year")?;
    times(STORIES, CODE_COMMITS, "With 100,000 commits of code")?;
    let tenth = times(STORIES / 10, 0, "A tenth")?;
    let growth: Vec<String> = year.iter().zip(tenth).map(|(year, tenth)| format!("{:.1}x", year / tenth)).collect();
    println!("\nTen times the size costs, row by row: {}.", growth.join(", "));
    Ok(())
}

/// Prints each row, and gives kanban-guard's times.
fn times(stories: usize, code_commits: usize, name: &str) -> Result<Vec<f64>> {
    let server = Server::of(&history(stories, code_commits)?)?;
    let lead = server.checkout("lead")?;
    let note = &format!("kanban-guard note {stories} -m Word");
    let story = "git log --format=%h -- kanban/stories/WB-100.md";
    // Each row has the files that a first run would not find.
    let contests: [(&str, &str, &[&str]); 5] = [
        (FIRST, "git log --format=%h -- kanban", &["kanban-guard-audit", "kanban-guard-cache/cards-0"]),
        (LOG, story, &["kanban-guard-cache/history"]),
        (NEW, note, &[]),
        (LOG, story, &[]),
        (REPORT, story, &[]),
    ];
    let mut times = Vec::new();
    for (ours, theirs, forgotten) in contests {
        let before = || forgotten.iter().for_each(|file| drop(std::fs::remove_file(lead.join(".git").join(file))));
        let job = Job { before: &before, ..Job::new(&lead, ours) };
        let [time, peer] = medians([job.clone(), Job::new(&lead, theirs)])?;
        let (when, heap) = (if forgotten.is_empty() { "" } else { ", the first time" }, job.peak_heap()?);
        println!(
            "| {name}: `{ours}`{when} | {time:.0} ms | `{theirs}` {peer:.0} ms | {:.2} | {heap:.0} MiB |",
            time / peer
        );
        times.push(time);
    }
    Ok(times)
}

/// An audited board on which all but a twentieth of the stories are done, each in ten commits.
fn history(stories: usize, code_commits: usize) -> Result<PathBuf> {
    cached(&format!("year-{stories}-{code_commits}"), |dir| {
        import(dir, |stream| {
            let mut start = Format::Llm.import(stories);
            start.files.push((".kanban-guard.yaml".into(), Some("maintainers: [lead]\naudit: true\n".into())));
            let mut tip = stream.commit(&start, "lead", &[])?;
            let done = stories - stories / 20;
            for item in 1..=done {
                for commit in (0..5).rev().map(|draft| Format::Llm.redraft(item, draft)).chain(Format::Llm.life(item)) {
                    tip = stream.commit(&commit, &agent(item), &[tip])?;
                }
                for n in code_commits * (item - 1) / done..code_commits * item / done {
                    let files = vec![(format!("src/{}/{}.txt", n % 20, n % 400), Some(format!("{n}\n")))];
                    tip = stream.commit(&Commit { message: "Change the code".into(), files }, "lead", &[tip])?;
                }
            }
            Ok(())
        })?;
        succeed(command(dir, "git repack -adfq"))
    })
}
