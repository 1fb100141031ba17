//! kanban-guard enforces the rules of a kanban board that is kept as Markdown files in git.
//!
//! Its interface is the command line; this library only lets the binary in.

mod act;
mod cli;
mod install;
mod mcp;
mod report;
mod serve;

pub use cli::run;
use kanban_guard_core::{audit, base, boards, document, git, judge, model, query, settings, snapshot};
