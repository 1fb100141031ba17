//! The figures of `docs/performance.md`, as Markdown tables. `cargo bench -- WORD` runs the parts that WORD names.

#![allow(clippy::print_stdout)]

mod awkward;
mod boards;
mod commands;
mod fleet;
mod history;
mod measure;
mod review;
mod trust;
mod year;

use boards::Format;
use history::{Shape, large_checkout};
use measure::{Job, commit_id, medians};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Part = fn() -> Result<()>;

const USUAL: Shape = Shape { format: Format::Llm, items: 2000, commits: 5000, merges: false, refs: 0 };
const WHOLE: &str = "kanban-guard check-range main";

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: &[(&str, Part)] = &[
        ("git", beside_git),
        ("shapes", awkward::shapes),
        ("commands", commands::commands),
        ("year", year::year),
        ("review", review::review),
        ("fleet", fleet::fleet),
        ("trust", trust::trust),
        ("scaling", scaling),
    ];
    for (name, part) in parts.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name)) {
        println!("\n## {name}\n");
        part()?;
    }
    Ok(())
}

fn beside_git() -> Result<()> {
    let (usual, board, plain) = (USUAL.repository()?, large_checkout(true)?, large_checkout(false)?);
    let push = format!("{} {} refs/heads/main\n", commit_id(&plain, "main")?, commit_id(&plain, "staged")?);
    let contests = [
        ("The whole history", Job::new(&usual, WHOLE), "git log -p main"),
        ("One heartbeat", Job::new(&usual, "kanban-guard check-range main~4..main~3"), "git diff main~4 main~3"),
        ("One claim", Job::new(&usual, "kanban-guard check-range main~5..main~4"), "git grep -l agent-0 main~4"),
        ("`pre-commit` among 100,000 files", Job::new(&board, "kanban-guard pre-commit"), "git diff --cached"),
        (
            "`pre-receive` with no board",
            Job { input: push, ..Job::new(&plain, "kanban-guard pre-receive") },
            "git rev-parse main",
        ),
    ];
    println!("| Work | kanban-guard | git | Ratio |\n|---|---|---|---|");
    for (work, job, peer) in contests {
        let dir = job.dir;
        let [ours, theirs] = medians([job, Job::new(dir, peer)])?;
        println!("| {work} | {ours:.1} ms | `{peer}` {theirs:.1} ms | {:.2} |", ours / theirs);
    }
    Ok(())
}

fn scaling() -> Result<()> {
    let small = Shape { items: 1000, commits: 500, ..USUAL };
    println!(
        "| History | 1,000 items, 500 commits | Ten times the commits | Ten times the items | Heap |\n|---|--:|--:|--:|--:|"
    );
    let formats =
        Format::ALL.into_iter().flat_map(|format| [false, true].map(|merges| Shape { format, merges, ..small }));
    for shape in formats.chain([Shape { refs: 10_000, ..small }]) {
        let dirs = [shape, Shape { commits: 10 * shape.commits, ..shape }, Shape { items: 10 * shape.items, ..shape }]
            .map(Shape::repository);
        let [a, b, c] = dirs;
        let dirs = [a?, b?, c?];
        let job = |at: usize| -> Result<Job<'_>> {
            let push =
                format!("{} {} refs/heads/main\n", commit_id(&dirs[at], "start")?, commit_id(&dirs[at], "main")?);
            Ok(if shape.refs == 0 {
                Job::new(&dirs[at], WHOLE)
            } else {
                Job { input: push, ..Job::new(&dirs[at], "kanban-guard pre-receive") }
            })
        };
        let [base, commits, items] = medians([job(0)?, job(1)?, job(2)?])?;
        let heap = job(1)?.peak_heap()?.max(job(2)?.peak_heap()?);
        let variant = if shape.merges {
            ", a third merges"
        } else if shape.refs > 0 {
            ", pushed among 10,000 refs"
        } else {
            ""
        };
        println!(
            "| {}{variant} | {base:.0} ms | {:.1}x | {:.1}x | {heap:.0} MiB |",
            shape.format.name(),
            commits / base,
            items / base
        );
    }
    Ok(())
}
