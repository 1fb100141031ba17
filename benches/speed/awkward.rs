//! Histories of the shapes that real repositories have, and that a tidy board does not.

use std::path::{Path, PathBuf};

use crate::boards::{Commit, Format};
use crate::history::{Stream, cached, import};
use crate::measure::{Job, command, medians, output, succeed};
use crate::{Result, WHOLE};

/// Writes a history of so many tenths of its full size.
type Write = fn(&mut Stream<'_>, usize) -> Result<()>;

pub fn shapes() -> Result<()> {
    let shapes: [(&str, &str, Write, &str, &str); 3] = [
        ("A branch merged one way, 30,000 commits", "one-way", one_way, WHOLE, "git log --raw -c main"),
        (
            "200 branches on 50,000 commits",
            "branches",
            branches,
            "kanban-guard pre-receive",
            "git rev-list --glob=refs/pushed --not main",
        ),
        ("400 long documents, 4,000 edits", "documents", documents, WHOLE, "git log -p main"),
    ];
    println!("| Work | kanban-guard | git | Ratio | Times a tenth of the size | Heap |\n|---|--:|---|--:|--:|--:|");
    for (work, name, write, line, peer) in shapes {
        let [small, full] = [1, 10].map(|tenths| packed(&format!("{name}-{tenths}"), |stream| write(stream, tenths)));
        let (small, full) = (small?, full?);
        let job = Job { input: pushed(&full)?, ..Job::new(&full, line) };
        let tenth = Job { input: pushed(&small)?, ..Job::new(&small, line) };
        let [ours, theirs, tenth] = medians([job.clone(), Job::new(&full, peer), tenth])?;
        let (ratio, growth, heap) = (ours / theirs, ours / tenth, job.peak_heap()?);
        println!("| {work} | {ours:.0} ms | `{peer}` {theirs:.0} ms | {ratio:.2} | {growth:.1} | {heap:.0} MiB |");
    }
    for with_index in [false, true] {
        let dir = many_packs(with_index)?;
        let jobs = ["kanban-guard check-range main~1..main", "git diff main~1 main"].map(|line| Job::new(&dir, line));
        let [ours, theirs] = medians(jobs)?;
        println!("\nA heartbeat among 2,000 packs, multi-pack index {with_index}: {ours:.1} ms, git {theirs:.1} ms.");
    }
    let dir = packed("brackets", brackets)?;
    println!("\nA story of 4 MiB of brackets: {:.0} MiB of heap.", Job::new(&dir, WHOLE).peak_heap()?);
    Ok(())
}

fn packed(name: &str, write: impl FnOnce(&mut Stream<'_>) -> Result<()>) -> Result<PathBuf> {
    cached(name, |dir| import(dir, write).and_then(|()| succeed(command(dir, "git repack -adfq"))))
}

/// The lines with which a server would be told to create a branch for each of `refs/pushed/*`.
fn pushed(dir: &Path) -> Result<String> {
    let tips = output(dir, "git rev-parse --glob=refs/pushed")?;
    Ok(tips.lines().enumerate().map(|(n, tip)| format!("{:040} {tip} refs/heads/topic-{n}\n", 0)).collect())
}

fn change(path: String, text: impl ToString) -> Commit {
    Commit { message: "Update".into(), files: vec![(path, Some(text.to_string()))] }
}

/// A branch is merged into `main` every ten commits, and `main` is never merged back.
fn one_way(stream: &mut Stream<'_>, tenths: usize) -> Result<()> {
    let mut main = stream.commit(&Format::Llm.import(200), "lead", &[])?;
    let mut side = main;
    for round in 0..300 * tenths {
        for folder in 0..8 {
            main = stream.commit(&change(format!("src/{folder}/{}", round % 50), round), "lead", &[main])?;
        }
        side = stream.commit(&change("fix".into(), round), "lead", &[side])?;
        main = stream.commit(&change("fix".into(), round), "lead", &[main, side])?;
    }
    Ok(())
}

/// Branches of one commit that fork all along `main`.
fn branches(stream: &mut Stream<'_>, tenths: usize) -> Result<()> {
    let mut main = stream.commit(&Format::Llm.import(200), "lead", &[])?;
    for n in 0..5000 * tenths {
        if n % 250 == 0 {
            let topic = stream.commit(&change("topic".into(), n), "lead", &[main])?;
            writeln!(stream.out, "reset refs/pushed/{n}\nfrom :{topic}")?;
        }
        main = stream.commit(&change(format!("src/{}/{}", n % 20, n % 400), n), "lead", &[main])?;
    }
    Ok(())
}

/// Proposals of 25 KB, each edited a paragraph at a time.
fn documents(stream: &mut Stream<'_>, tenths: usize) -> Result<()> {
    let words =
        ["the", "a", "peer", "*frame*", "`digest`", "[draft](./1.md)", "must", "may", "value", "of", "and", "to"];
    let (mut dice, count) = (fastrand::Rng::with_seed(1), 40 * tenths);
    let paragraph =
        |dice: &mut fastrand::Rng| (0..30).map(|_| words[dice.usize(..words.len())]).collect::<Vec<_>>().join(" ");
    let mut body =
        || (0..170).map(|at| if at % 20 == 0 { format!("## Part {at}") } else { paragraph(&mut dice) }).collect();
    let mut bodies: Vec<Vec<String>> = (0..count).map(|_| body()).collect();
    let file = |n: usize, body: &[String]| {
        change(format!("docs/{n}.md"), format!("---\nid: {n}\nstatus: draft\n---\n\n{}\n", body.join("\n\n")))
    };
    let mut first = change(".kanban-guard.yaml".into(), "boards: [{format: generic, path: docs, statuses: [draft]}]\n");
    first.files.extend(bodies.iter().enumerate().flat_map(|(n, body)| file(n, body).files));
    let mut main = stream.commit(&first, "lead", &[])?;
    for _ in 0..10 * count {
        let (n, at) = (dice.usize(..count), dice.usize(1..20));
        bodies[n][at] = paragraph(&mut dice);
        main = stream.commit(&file(n, &bodies[n]), "lead", &[main])?;
    }
    Ok(())
}

/// A server that has kept each push as a pack. The last commit is a heartbeat.
fn many_packs(with_index: bool) -> Result<PathBuf> {
    cached(&format!("packs-{with_index}"), |dir| {
        succeed(command(dir, "git config fastimport.unpackLimit 0"))?;
        import(dir, |stream| {
            let mut main = stream.commit(&Format::Llm.import(200), "lead", &[])?;
            let work = (0..1997).map(|n| change("code".into(), n));
            for commit in work.chain(Format::Llm.life(1).into_iter().take(2)) {
                writeln!(stream.out, "checkpoint")?;
                main = stream.commit(&commit, "agent-1", &[main])?;
            }
            Ok(())
        })?;
        if with_index { succeed(command(dir, "git multi-pack-index write")) } else { Ok(()) }
    })
}

fn brackets(stream: &mut Stream<'_>) -> Result<()> {
    let mut board = Format::Llm.import(1);
    let story = board.files.last_mut().and_then(|(_, text)| text.as_mut()).ok_or("the board has no story")?;
    *story = story.replace("As a shopper", &"[".repeat((4 << 20) - 2000));
    stream.commit(&board, "lead", &[]).map(drop)
}
