//! kanban-guard enforces the rules of a kanban board that is kept as Markdown files in git.
//!
//! Its interface is the command line; this library only lets the binary, and the fuzz targets, in.

mod act;
mod audit;
mod base;
mod boards;
mod cli;
mod document;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod git;
mod install;
mod judge;
mod mcp;
mod model;
mod query;
mod report;
mod serve;
mod settings;
mod snapshot;

pub use cli::run;

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
