//! What every layer speaks of: items, findings and their remedies, people, trailers and the rules.

pub mod action;
pub mod fault;
pub mod finding;
pub mod identity;
pub mod item;
pub mod journal;
pub mod plan_file;
pub mod planning;
pub mod remedy;
pub mod rules;
pub mod signing;
pub mod trailers;

/// The settings, at the top of the repository.
pub const SETTINGS_FILE: &str = ".kanban-guard.yaml";
