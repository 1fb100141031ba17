//! Generated repositories. They are kept under `target`, as the large ones take minutes to pack.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::Result;
use crate::boards::{COMMITS_PER_LIFE, Commit, EPOCH, Format, agent};
use crate::measure::{command, succeed};

#[derive(Clone, Copy)]
pub struct Shape {
    pub format: Format,
    pub items: usize,
    /// Besides the import and any merges.
    pub commits: usize,
    /// Every third commit is a merge of two that were made side by side.
    pub merges: bool,
    /// Branches at commits all over the history.
    pub refs: usize,
}

impl Shape {
    /// A packed, bare repository whose `main` has this history. The tag `start` is its first commit.
    pub fn repository(self) -> Result<PathBuf> {
        let Self { format, items, commits, merges, refs } = self;
        cached(&format!("{}-{items}-{commits}-{merges}-{refs}", format.name()), |dir| {
            import(dir, |stream| self.write(stream))?;
            succeed(command(dir, "git repack -adfq"))?;
            succeed(command(dir, "git pack-refs --all"))
        })
    }

    fn write(self, stream: &mut Stream<'_>) -> Result<()> {
        let mut main = stream.commit(&self.format.import(self.items), "lead", &[])?;
        for item in (1..=self.commits / COMMITS_PER_LIFE).step_by(2) {
            let (ours, theirs) = (self.format.life(item), self.format.life(item + 1));
            if !self.merges {
                for (commit, item) in
                    ours.iter().map(|commit| (commit, item)).chain(theirs.iter().map(|commit| (commit, item + 1)))
                {
                    main = stream.commit(commit, &agent(item), &[main])?;
                }
                continue;
            }
            for (ours, theirs) in ours.iter().zip(theirs) {
                let sides =
                    [stream.commit(ours, &agent(item), &[main])?, stream.commit(&theirs, &agent(item + 1), &[main])?];
                main = stream.commit(&Commit { message: "Merge".into(), ..theirs }, "lead", &sides)?;
            }
        }
        writeln!(stream.out, "reset refs/tags/start\nfrom :1")?;
        for branch in 0..self.refs {
            writeln!(stream.out, "reset refs/heads/topic-{branch}\nfrom :{}", 1 + branch * main / self.refs)?;
        }
        Ok(())
    }
}

/// A clone with 100,000 files beside a board of 100 stories (or none), and a heartbeat (or a change to a file) staged.
pub fn large_checkout(with_board: bool) -> Result<PathBuf> {
    cached(&format!("checkout-{with_board}"), |dir| {
        let files =
            (0..100_000).map(|n| (format!("code/{}/{}/{n}.txt", n / 1000, n / 50 % 20), Some(format!("{}\n", n % 50))));
        let life = Format::Llm.life(1);
        let (board, steps) =
            if with_board { (Format::Llm.import(100).files, &life[..2]) } else { (Vec::new(), &life[2..3]) };
        import(dir, |stream| {
            let mut tip = stream.commit(
                &Commit { message: "Import".into(), files: files.chain(board).collect() },
                "lead",
                &[],
            )?;
            for commit in steps {
                tip = stream.commit(commit, &agent(1), &[tip])?;
            }
            Ok(())
        })?;
        [
            "git repack -adfq",
            "git config core.bare false",
            "git read-tree main",
            "git tag staged",
            "git update-ref refs/heads/main main~",
        ]
        .iter()
        .try_for_each(|line| succeed(command(dir, line)))
    })
}

pub fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed").join(name);
    if !dir.exists() {
        let partial = dir.with_extension("partial");
        std::fs::remove_dir_all(&partial).ok();
        std::fs::create_dir_all(partial.join(".git"))?;
        succeed(command(&partial.join(".git"), "git init -q --bare -b main"))?;
        make(&partial)?;
        std::fs::rename(partial, &dir)?;
    }
    Ok(dir)
}

pub fn import(dir: &Path, write: impl FnOnce(&mut Stream<'_>) -> Result<()>) -> Result<()> {
    let mut git = command(dir, "git fast-import --quiet").stdin(Stdio::piped()).spawn()?;
    let mut out = BufWriter::new(git.stdin.take().ok_or("git has no standard input")?);
    write(&mut Stream { out: &mut out, marks: 0 })?;
    drop(out.into_inner()?);
    if git.wait()?.success() { Ok(()) } else { Err("git fast-import failed".into()) }
}

pub struct Stream<'a> {
    pub out: &'a mut dyn Write,
    marks: usize,
}

impl Stream<'_> {
    /// Gives the commit's mark.
    pub fn commit(&mut self, commit: &Commit, author: &str, parents: &[usize]) -> Result<usize> {
        self.marks += 1;
        let (out, mark) = (&mut self.out, self.marks);
        writeln!(
            out,
            "commit refs/heads/main\nmark :{mark}\ncommitter {author} <{author}@example.com> {} +0000",
            EPOCH + 60 * mark
        )?;
        writeln!(out, "data {}\n{}", commit.message.len(), commit.message)?;
        for (verb, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(out, "{verb} :{parent}")?;
        }
        for (path, text) in &commit.files {
            match text {
                Some(text) => writeln!(out, "M 100644 inline {path}\ndata {}\n{text}", text.len())?,
                None => writeln!(out, "D {path}")?,
            }
        }
        Ok(mark)
    }
}
