//! pi-kanban, maildir, generic and Backlog.md boards.

mod backlog_md;
mod commands;
mod detection;
mod generic;
mod maildir;
mod pi;
mod presets;
mod tools;

use crate::support::{Checkout, Forge, Ran};

const SETTINGS: &str = ".kanban-guard.yaml";

/// A file of a format's fixture: its path in a repository, and its text.
macro_rules! fixture {
    ($format:literal, $path:literal) => {
        ($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/", $format, "/", $path)))
    };
}
use fixture;

/// A server whose `main` has `files`. Of two with one path, the later counts.
fn seeded(files: &[&[(&str, &str)]]) -> Forge {
    let forge = Forge::new();
    forge.seed(&files.concat());
    forge
}

/// Runs the commands that the first finding prints.
#[track_caller]
fn paste(checkout: &Checkout<'_>, refusal: &Ran) {
    let text = refusal.text();
    let first = text.split("\n\n").next().unwrap();
    let commands: Vec<&str> = first.lines().filter_map(|line| line.strip_prefix("            ")).collect();
    assert!(!commands.is_empty(), "{text}");
    checkout.run(&commands.join("\n"));
}

/// One file as different editors save it.
fn savings(text: &str) -> [String; 5] {
    [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        text.replace("---\n", "---  \n"),
        text.replacen("---\n", "---\n# checked by hand\n", 1),
    ]
}
