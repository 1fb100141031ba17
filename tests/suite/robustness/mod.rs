//! Odd repositories, damaged ones, hostile sizes and odd files.

mod clones;
mod contention;
mod damage;
mod formatters;
mod limits;
mod repositories;
mod saving;
mod threads;
mod unjudged;

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Checkout, Ran};

/// Runs a command with bytes on its standard input.
fn fed(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Checkout<'_> {
    /// Stores an object as it is, however malformed, and gives its id.
    fn store(&self, kind: &str, bytes: &[u8]) -> String {
        fed(self.command("git").args(["hash-object", "-w", "--literally", "--stdin", "-t", kind]), bytes)
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    /// Stores a tree of modes, names and ids, in the order given.
    fn store_tree<'a>(&self, entries: impl IntoIterator<Item = (&'a str, &'a str, &'a str)>) -> String {
        let raw =
            |id: &'a str| (0..id.len()).step_by(2).map(move |at| u8::from_str_radix(&id[at..at + 2], 16).unwrap());
        let entry = |(mode, name, id)| format!("{mode} {name}\0").into_bytes().into_iter().chain(raw(id));
        self.store("tree", &entries.into_iter().flat_map(entry).collect::<Vec<u8>>())
    }

    fn id(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision]).ok().stdout.trim().to_owned()
    }

    /// A commit of `tree` on top of HEAD, which stays where it is.
    fn commit_of(&self, tree: &str) -> String {
        self.git(&["commit-tree", "-p", "HEAD", "-m", "Change", tree]).ok().stdout.trim().to_owned()
    }
}
