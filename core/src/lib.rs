//! The layers of kanban-guard that read and judge a board, in which a hook spends its time.
//!
//! They are a crate of their own so that a quick build can optimise them alone. Only kanban-guard uses it, and its
//! interface changes freely.

pub mod audit;
pub mod base;
pub mod boards;
pub mod document;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
pub mod git;
pub mod judge;
pub mod model;
pub mod query;
pub mod settings;
pub mod snapshot;

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
