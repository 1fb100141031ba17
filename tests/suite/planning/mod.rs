//! The planning commands and the generated pages.

mod editing;
mod epics;
mod manual;
mod many;
mod pages;
mod sprints;
mod stories;

use crate::support::{Checkout, Forge, Ran};

/// A file of the board as it has landed.
fn landed(forge: &Forge, path: &str) -> String {
    forge.git(&["show", &format!("main:kanban/{path}")]).ok().stdout
}

/// Runs kanban-guard with the words of a shell's command line. Its editor is `core.editor`.
fn ask(who: &Checkout<'_>, line: &str) -> Ran {
    who.sh(&format!("unset GIT_EDITOR; kanban-guard {line}"))
}

/// Asks for something that must not land.
#[track_caller]
fn in_vain(who: &Checkout<'_>, line: &str) -> Ran {
    let tip = who.forge.tip("main");
    let ran = ask(who, line);
    assert_eq!(who.forge.tip("main"), tip, "{line}");
    ran
}
